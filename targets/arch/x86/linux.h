/* Linux on x86, for the freestanding library. */

#define TLS_OFFSET(size, align) -(long)((size + align - 1) & -align)

#ifdef __x86_64__

#define SYS_read 0
#define SYS_write 1
#define SYS_rt_sigaction 13
#define SYS_sched_yield 24
#define SYS_clone 56
#define SYS_sigaltstack 131
#define SYS_prctl 157
#define SYS_gettid 186
#define SYS_tkill 200
#define SYS_futex 202
#define SYS_sched_setaffinity 203
#define SYS_sched_getaffinity 204
#define SYS_timer_create 222
#define SYS_timer_settime 223
#define SYS_timer_delete 226
#define SYS_clock_gettime 228
#define SYS_clock_nanosleep 230
#define SYS_exit_group 231
#define SYS_ppoll 271
#define SYS_getcpu 309

#define ENTRY "mov %rsp, %rdi; and $-16, %rsp; call c4py_start; c4py_return: mov $15, %eax; syscall"

/* A handler returns to a call of rt_sigreturn, which here the program must bring. */
extern char c4py_return[] __attribute__((visibility("hidden")));
#define SIGACTION_ARGUMENTS(handler, flags) WITH_RESTORER(handler, flags, c4py_return)

static inline long system_call(long number, long a, long b, long c, long d)
{
    register long r10 __asm__("r10") = d;
    __asm__ volatile("mov %%rsp, %%r9; syscall; cmp %%rsp, %%r9; jne _start"
                     : "+a"(number)
                     : "D"(a), "S"(b), "d"(c), "r"(r10)
                     : "rcx", "r9", "r11", "cc", "memory");
    return number;
}

static inline void set_thread_pointer(void *pointer)
{
    enum { SYS_arch_prctl = 158, ARCH_SET_FS = 0x1002 };
    *(void **)pointer = pointer;
    system_call(SYS_arch_prctl, ARCH_SET_FS, (long)pointer, 0, 0);
}

#else

#define SYS_read 3
#define SYS_write 4
#define SYS_clone 120
#define SYS_sched_yield 158
#define SYS_prctl 172
#define SYS_rt_sigaction 174
#define SYS_sigaltstack 186
#define SYS_gettid 224
#define SYS_tkill 238
#define SYS_sched_setaffinity 241
#define SYS_sched_getaffinity 242
#define SYS_exit_group 252
#define SYS_timer_create 259
#define SYS_timer_delete 263
#define SYS_getcpu 318

#define ENTRY "mov %esp, %eax; and $-16, %esp; sub $12, %esp; push %eax; call c4py_start"

static inline long system_call(long number, long a, long b, long c, long d)
{
    __asm__ volatile("mov %%esp, %%edi; int $0x80; cmp %%esp, %%edi; jne _start"
                     : "+a"(number)
                     : "b"(a), "c"(b), "d"(c), "S"(d)
                     : "edi", "cc", "memory");
    return number;
}

/* The kernel chooses a segment descriptor for the first thread, and each later one changes its own copy. */
static inline void set_thread_pointer(void *pointer)
{
    enum { SYS_set_thread_area = 243, ALL_PAGES = 0xfffff, USABLE_32_BIT_PAGES = 0x51 };
    static long entry = -1;
    long descriptor[] = {entry, (long)pointer, ALL_PAGES, USABLE_32_BIT_PAGES};
    *(void **)pointer = pointer;
    system_call(SYS_set_thread_area, (long)descriptor, 0, 0, 0);
    if (entry < 0)
        entry = descriptor[0];
    __asm__ volatile("mov %0, %%gs" : : "r"(entry << 3 | 3) : "memory");
}

#endif
