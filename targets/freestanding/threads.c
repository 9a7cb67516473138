/* Threads and their variables. A thread never ends: once joined, it waits for the next function to run. */

enum {
    STACK_BYTES = (1 << 21) - 4096,
    /* On each side of a thread's variables, for the words that an ABI keeps near the thread pointer. */
    CONTROL_BYTES = 256,
    /* CLONE_VM, _FS, _FILES, _SIGHAND, _THREAD and _SYSVSEM: qemu takes no fewer. */
    CLONE_A_THREAD = 0x50f00,
};

struct thread {
    atomic_int id;
    unsigned char *variables;
    void *(*main)(void *);
    void *value; /* its argument, and then its result */
    sem_t started, ended;
    struct thread *next; /* while it is idle */
};

static struct {
    const void *image;
    size_t given, size, align;
} tls = {.align = 1};

static struct {
    atomic_int locked;
    struct thread *first;
} idle_threads;

static _Thread_local struct thread *this_thread;

static struct thread *new_thread(void)
{
    size_t margin = tls.align > CONTROL_BYTES ? tls.align : CONTROL_BYTES, size = tls.size + 3 * margin;
    struct thread *thread = take(1, sizeof *thread);
    unsigned char *room = take(margin, size);
    if (!thread || !room)
        return NULL;
    *thread = (struct thread){.variables = (unsigned char *)memset(room, 0, size) + margin};
    return thread;
}

/* Not inlined, or the thread pointer might be read before it is set. */
__attribute__((noinline)) static void reset_variables(struct thread *self)
{
    memset(self->variables, 0, tls.size);
    memcpy(self->variables, tls.image, tls.given);
    this_thread = self;
}

static void become(struct thread *self)
{
    set_thread_pointer(self->variables - (TLS_OFFSET(tls.size, tls.align)));
    atomic_store(&self->id, (int)syscall(SYS_gettid));
}

__attribute__((noinline)) static _Noreturn void serve(struct thread *self)
{
    for (;;) {
        sem_wait(&self->started);
        reset_variables(self);
        self->value = self->main(self->value);
        sem_post(&self->ended);
    }
}

/* A new thread's stack holds this where the first one's holds the count of its arguments. */
enum { NEW_THREAD = -1 };

static struct thread *spawn(void)
{
    struct thread *thread = new_thread();
    unsigned char *stack = take(1, STACK_BYTES);
    if (!thread || !stack)
        return NULL;
    long *top = (long *)(stack + STACK_BYTES) - 4;
    top[0] = NEW_THREAD;
    top[1] = (long)thread;
    long id = kernel(SYS_clone, CLONE_ARGUMENTS(CLONE_A_THREAD, (long)top), 0, 0);
    atomic_store(&thread->id, (int)id);
    return id < 0 ? NULL : thread;
}

int pthread_create(pthread_t *created, const void *no_attributes, void *(*main)(void *), void *argument)
{
    (void)no_attributes;
    lock(&idle_threads.locked);
    struct thread *thread = idle_threads.first;
    if (thread)
        idle_threads.first = thread->next;
    atomic_store(&idle_threads.locked, 0);
    if (!thread && !(thread = spawn()))
        return EAGAIN;
    thread->main = main;
    thread->value = argument;
    *created = thread;
    return sem_post(&thread->started);
}

int pthread_join(pthread_t thread, void **result)
{
    sem_wait(&thread->ended);
    if (result)
        *result = thread->value;
    lock(&idle_threads.locked);
    thread->next = idle_threads.first;
    idle_threads.first = thread;
    atomic_store(&idle_threads.locked, 0);
    return 0;
}

pthread_t pthread_self(void)
{
    return this_thread;
}

int pthread_setaffinity_np(pthread_t thread, size_t size, const cpu_set_t *set)
{
    return kernel(SYS_sched_setaffinity, thread->id, (long)size, (long)set, 0) < 0 ? errno : 0;
}

int pthread_getcpuclockid(pthread_t thread, clockid_t *clock)
{
    enum { SCHEDULER_TIME_OF_A_THREAD = 6 };
    *clock = (clockid_t)(~(unsigned)thread->id << 3 | SCHEDULER_TIME_OF_A_THREAD);
    return 0;
}

/* Position-independent code calls it with a module and an offset. A static program is one module. */
void *__tls_get_addr(const size_t *index)
{
    return this_thread->variables + (index[1] + TLS_BIAS);
}
