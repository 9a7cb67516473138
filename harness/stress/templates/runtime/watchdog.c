/* Names the test that was running when the program crashed or stopped making progress. */

static atomic_size_t running_test;

/* Only the first thread to call it returns. */
static void begin_report(const char *what)
{
    static atomic_flag reporting = ATOMIC_FLAG_INIT;
    while (atomic_flag_test_and_set(&reporting))
        pause();
    put("\n");
    put(what);
    put_number(atomic_load(&running_test));
}

static _Noreturn void end_report(void)
{
    put("\n");
    send_output();
    _exit(EXIT_TEST_FAILED);
}

/* They are reported by name, since MIPS and SPARC have numbers of their own. */
static const struct {
    int number;
    const char *name;
} crashes[] = {
    {SIGSEGV, " SIGSEGV"}, {SIGBUS, " SIGBUS"},   {SIGILL, " SIGILL"}, {SIGFPE, " SIGFPE"},
    {SIGABRT, " SIGABRT"}, {SIGTRAP, " SIGTRAP"}, {SIGSYS, " SIGSYS"},
};

static void on_crash(int signal)
{
    begin_report("crash");
    for (size_t at = 0; at < COUNT(crashes); at++)
        if (crashes[at].number == signal)
            put(crashes[at].name);
    end_report();
}

/* A test has called a routine that no library has. */
void c4py_missing(const char *name)
{
    begin_report("missing");
    put(" ");
    put(name);
    end_report();
}

/* The handler gets a stack of its own, since the crash may be an overflow. */
static void start_watching(struct worker *self)
{
    static char stacks[MAX_THREADS][1 << 16];
    clockid_t clock;
    sigaltstack(&(stack_t){.ss_sp = stacks[self - workers], .ss_size = sizeof *stacks}, NULL);
    if (!pthread_getcpuclockid(pthread_self(), &clock))
        atomic_store(&self->clock, clock);
    prctl(PR_SET_TIMERSLACK, 10 * MICROSECOND);
}

/* A round hangs when every worker still in it has had the limit in processor time, or has been blocked for ten
   times as many ticks. The clock on the wall plays no part, so a busy or stopped machine is not a hang. */
static void *watchdog_main(void *unused)
{
    static struct {
        unsigned long stage;
        uint64_t clock, burnt, blocked;
    } seen[MAX_THREADS];
    const uint64_t tick = MIN(50 * MILLISECOND, plan.hang / 4 + 1);
    for (;;) {
        /* Asking for no event reports only a closed pipe: nobody is left to read the results. */
        if (poll(&(struct pollfd){.fd = STDOUT_FILENO}, 1, (int)(tick / MILLISECOND) + 1) > 0)
            _exit(EXIT_BROKEN);
        size_t inside = 0, stuck = 0;
        for (size_t index = 0; index < MAX_THREADS; index++) {
            unsigned long stage = atomic_load_explicit(&workers[index].stage, memory_order_relaxed);
            if (stage % 2 == 0)
                continue;
            uint64_t clock = read_clock(atomic_load(&workers[index].clock));
            if (stage != seen[index].stage) {
                seen[index].burnt = seen[index].blocked = 0;
            } else {
                seen[index].burnt += MIN(clock - seen[index].clock, 2 * tick);
                seen[index].blocked = clock == seen[index].clock ? seen[index].blocked + tick : 0;
            }
            seen[index].stage = stage;
            seen[index].clock = clock;
            inside++;
            stuck += seen[index].burnt >= plan.hang || seen[index].blocked >= 10 * plan.hang;
        }
        if (inside && stuck == inside) {
            begin_report("hang");
            put_number(plan.hang);
            end_report();
        }
    }
    return unused;
}

static void start_watchdog(void)
{
    start_watching(workers);
    for (size_t at = 0; at < COUNT(crashes); at++)
        sigaction(crashes[at].number, &(struct sigaction){.sa_handler = on_crash, .sa_flags = SA_ONSTACK}, NULL);
    start_thread(watchdog_main, NULL);
}
