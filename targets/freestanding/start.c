/* Where the program and each of its threads begin. */

enum { AT_PHDR = 3, AT_PHNUM = 5, PT_TLS = 7 };

struct segment {
    uint32_t type;
#if __SIZEOF_LONG__ == 8
    uint32_t flags;
    size_t offset, address, physical_address, file_size, memory_size, align;
#else
    size_t offset, address, physical_address, file_size, memory_size, flags, align;
#endif
};

static char **environment;

char *getenv(const char *name)
{
    size_t length = strlen(name);
    for (char **entry = environment; *entry; entry++)
        if (!memcmp(*entry, name, length) && (*entry)[length] == '=')
            return *entry + length + 1;
    return NULL;
}

uintptr_t __stack_chk_guard = 0x5ac3e100;

void __stack_chk_fail(void)
{
    abort();
}

void __stack_chk_fail_local(void) __attribute__((alias("__stack_chk_fail")));

static void find_thread_variables(const size_t *auxiliary)
{
    const struct segment *segment = NULL;
    size_t count = 0;
    for (; auxiliary[0]; auxiliary += 2)
        if (auxiliary[0] == AT_PHDR)
            segment = (const void *)auxiliary[1];
        else if (auxiliary[0] == AT_PHNUM)
            count = auxiliary[1];
    for (; count--; segment++)
        if (segment->type == PT_TLS) {
            tls.image = (const void *)segment->address;
            tls.given = segment->file_size;
            tls.size = segment->memory_size;
            tls.align = segment->align;
        }
}

int main(int count, char **arguments);
extern void (*const __init_array_start[])(void), (*const __init_array_end[])(void);

__attribute__((noinline)) static _Noreturn void run_main(long *stack)
{
    for (void (*const *constructor)(void) = __init_array_start; constructor != __init_array_end; constructor++)
        (*constructor)();
    _exit(main((int)stack[0], (char **)stack + 1));
}

__attribute__((used)) _Noreturn void c4py_start(long *stack)
{
    if (stack[0] == NEW_THREAD) {
        become((struct thread *)stack[1]);
        serve((struct thread *)stack[1]);
    }
    char **end = environment = (char **)stack + stack[0] + 2;
    while (*end)
        end++;
    find_thread_variables((const size_t *)(end + 1));
    struct thread *self = new_thread();
    become(self);
    reset_variables(self);
    run_main(stack);
}

__asm__(".pushsection .text\n"
        ".globl _start\n"
        ".hidden _start\n"
        ".type _start, %function\n"
        ".p2align 2\n"
        "_start:\n" ENTRY "\n"
        ".popsection");
