/* The functions that are little more than a system call. */

_Thread_local int errno;

static long kernel(long number, long a, long b, long c, long d)
{
    long result = system_call(SYS_BASE + number, a, b, c, d);
    if (result >= 0)
        return result;
    errno = (int)-result;
    return -1;
}

void _exit(int status)
{
    for (;;)
        kernel(SYS_exit_group, status, 0, 0, 0);
}

void abort(void)
{
    kernel(SYS_tkill, syscall(SYS_gettid), SIGABRT, 0, 0);
    _exit(127);
}

/* It knows no limit, and says so as POSIX allows. */
long sysconf(int name)
{
    (void)name;
    return -1;
}

int prctl(int option, unsigned long value)
{
    return (int)kernel(SYS_prctl, option, (long)value, 0, 0);
}

ssize_t read(int file, void *bytes, size_t size)
{
    return kernel(SYS_read, file, (long)bytes, (long)size, 0);
}

ssize_t write(int file, const void *bytes, size_t size)
{
    return kernel(SYS_write, file, (long)bytes, (long)size, 0);
}

int poll(struct pollfd *files, unsigned long count, int milliseconds)
{
    struct timespec time = {milliseconds / 1000, milliseconds % 1000 * 1000000};
    return (int)kernel(SYS_ppoll, (long)files, (long)count, milliseconds < 0 ? 0 : (long)&time, 0);
}

int pause(void)
{
    return poll(NULL, 0, -1);
}

int clock_gettime(clockid_t clock, struct timespec *time)
{
    return (int)kernel(SYS_clock_gettime, clock, (long)time, 0, 0);
}

int nanosleep(const struct timespec *time, struct timespec *left)
{
    return (int)kernel(SYS_clock_nanosleep, CLOCK_MONOTONIC, 0, (long)time, (long)left);
}

int timer_create(clockid_t clock, struct sigevent *event, timer_t *timer)
{
    return (int)kernel(SYS_timer_create, clock, (long)event, (long)timer, 0);
}

int timer_settime(timer_t timer, int flags, const struct itimerspec *time, struct itimerspec *old)
{
    return (int)kernel(SYS_timer_settime, timer, flags, (long)time, (long)old);
}

int timer_delete(timer_t timer)
{
    return (int)kernel(SYS_timer_delete, timer, 0, 0, 0);
}

int sigaction(int signal, const struct sigaction *action, void *no_old_action)
{
    (void)no_old_action;
    return (int)kernel(SYS_rt_sigaction, signal, SIGACTION_ARGUMENTS((long)action->sa_handler, action->sa_flags));
}

int sigaltstack(const stack_t *stack, stack_t *old)
{
    return (int)kernel(SYS_sigaltstack, (long)stack, (long)old, 0, 0);
}

int sched_yield(void)
{
    return (int)kernel(SYS_sched_yield, 0, 0, 0, 0);
}

int sched_getcpu(void)
{
    int core = -1;
    kernel(SYS_getcpu, (long)&core, 0, 0, 0);
    return core;
}

int sched_getaffinity(pid_t task, size_t size, cpu_set_t *set)
{
    memset(set, 0, size); /* the kernel fills only as much as it has cores for */
    return kernel(SYS_sched_getaffinity, task, (long)size, (long)set, 0) < 0 ? -1 : 0;
}

enum { FUTEX_WAIT_PRIVATE = 128, FUTEX_WAKE_PRIVATE = 129 };

int sem_init(sem_t *semaphore, int shared, unsigned count)
{
    (void)shared;
    atomic_init(semaphore, (int)count);
    return 0;
}

int sem_post(sem_t *semaphore)
{
    atomic_fetch_add(semaphore, 1);
    kernel(SYS_futex, (long)semaphore, FUTEX_WAKE_PRIVATE, 1, 0);
    return 0;
}

int sem_wait(sem_t *semaphore)
{
    for (;;) {
        int count = atomic_load(semaphore);
        if (!count)
            kernel(SYS_futex, (long)semaphore, FUTEX_WAIT_PRIVATE, 0, 0);
        else if (atomic_compare_exchange_weak(semaphore, &count, count - 1))
            return 0;
    }
}
