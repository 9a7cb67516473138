/* Exits with the line of the first check that fails. It is compiled as position-independent code. */

#define CHECK(condition) ((condition) ? (void)0 : _exit(__LINE__))

#ifdef __SIZEOF_INT128__
typedef __int128 widest;
#else
typedef long long widest;
#endif

_Thread_local int given __attribute__((tls_model("global-dynamic"))) = 7;
_Thread_local _Alignas(64) char zeroed[3];
static volatile int signals;

static void count(int signal)
{
    signals += signal == SIGURG;
}

static void *thread_main(void *first)
{
    CHECK(given == 7 && !zeroed[2] && &given != first);
    given = zeroed[2] = 9;
    return pthread_self();
}

int main(void)
{
    void *volatile aligned = zeroed;
    CHECK((uintptr_t)aligned % 64 == 0);
    given++;
    for (int round = 0; round < 2; round++) {
        pthread_t thread;
        void *result;
        CHECK(!pthread_create(&thread, NULL, thread_main, &given) && !pthread_join(thread, &result));
        CHECK(result == thread && given == 8);
    }

    static volatile widest large = -((widest)1000003 << (8 * sizeof(widest) - 24)) - 5, small = 1000003;
    widest power = (widest)1 << (8 * sizeof(widest) - 24);
    CHECK(large / small == -power && large % small == -5 && small * power == -large - 5);
    CHECK((widest)(double)(large + 5) == large + 5 && (widest)(float)(large + 5) == large + 5);
    static volatile int dividend = -47, divisor = 5;
    CHECK(dividend / divisor == -9 && dividend % divisor == -2);

    char *text = realloc(memcpy(malloc(4), "abc", 4), 5000);
    CHECK(strlen(text) == 3 && (uintptr_t)aligned_alloc(256, 1) % 256 == 0);
    CHECK(!memcmp(getenv("LC_ALL"), "C", 2) && !getenv("LC_AL"));
    CHECK(write(-1, text, 1) == -1 && errno == 9);

    static char stack[1 << 16];
    timer_t timer;
    struct sigevent event = {.sigev_notify = SIGEV_THREAD_ID, .sigev_signo = SIGURG};
    event.sigev_notify_thread_id = syscall(SYS_gettid);
    CHECK(!sigaltstack(&(stack_t){.ss_sp = stack, .ss_size = sizeof stack}, NULL));
    CHECK(!sigaction(SIGURG, &(struct sigaction){.sa_handler = count, .sa_flags = SA_ONSTACK}, NULL));
    CHECK(!timer_create(CLOCK_MONOTONIC, &event, &timer));
    CHECK(!timer_settime(timer, 0, &(struct itimerspec){.it_value.tv_nsec = 1000}, NULL));
    while (!signals)
        poll(NULL, 0, 1);

    clockid_t clock;
    struct timespec time = {0};
    cpu_set_t cores;
    CHECK(!pthread_getcpuclockid(pthread_self(), &clock) && !clock_gettime(clock, &time) && time.tv_nsec);
    CHECK(!sched_getaffinity(0, sizeof cores, &cores) && CPU_ISSET(sched_getcpu(), &cores));
    return 0;
}
