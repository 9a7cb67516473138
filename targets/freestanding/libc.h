/* The part of C and POSIX that a freestanding program may use. The architecture's header comes first, with:

   system_call          gives -errno on failure. A thread that returns from it on another stack goes to _start.
   set_thread_pointer
   ENTRY                the assembly of _start, which calls c4py_start with the stack pointer
   TLS_OFFSET           from the thread pointer to thread-local variables of this size and alignment

   and those of the macros below whose defaults do not hold for it. */

#include <stdatomic.h>
#include <stddef.h>
#include <stdint.h>

/* The numbers that all of Linux's newer ports share. */
#ifndef SYS_read
#define SYS_read 63
#define SYS_write 64
#define SYS_ppoll 73
#define SYS_exit_group 94
#define SYS_timer_create 107
#define SYS_timer_settime 110
#define SYS_timer_delete 111
#define SYS_clock_gettime 113
#define SYS_clock_nanosleep 115
#define SYS_sched_setaffinity 122
#define SYS_sched_getaffinity 123
#define SYS_sched_yield 124
#define SYS_tkill 130
#define SYS_sigaltstack 132
#define SYS_rt_sigaction 134
#define SYS_prctl 167
#define SYS_getcpu 168
#define SYS_gettid 178
#define SYS_clone 220
#endif

#ifndef SYS_BASE
#define SYS_BASE 0 /* is added to every number */
#endif

/* With 32 bits, these are the calls that take times of 64. Their numbers are the same on every port. */
#if __SIZEOF_LONG__ == 4
#undef SYS_clock_gettime
#undef SYS_clock_nanosleep
#undef SYS_timer_settime
#undef SYS_ppoll
#define SYS_clock_gettime 403
#define SYS_clock_nanosleep 407
#define SYS_timer_settime 409
#define SYS_ppoll 414
#endif

/* No wait has a time limit, so either call will do. */
#ifndef SYS_futex
#define SYS_futex (sizeof(long) == 4 ? 422 : 98)
#endif

#ifndef CLONE_ARGUMENTS
#define CLONE_ARGUMENTS(flags, stack) flags, stack
#endif

#ifndef TLS_BIAS
#define TLS_BIAS 0 /* what the linker takes from an offset that is meant for __tls_get_addr */
#endif

#ifndef SIGBUS
#define SIGBUS 7
#define SIGURG 23
#define SIGSYS 31
#endif

#ifndef SA_ONSTACK
#define SA_ONSTACK 0x08000000
#define SA_RESTART 0x10000000
#endif

/* The arguments of rt_sigaction after the signal. Whatever follows the flags in the structure is zero. */
#define SA_RESTORER 0x04000000
#define WITH_RESTORER(handler, flags, code) (long)(long[5]){handler, flags | SA_RESTORER, (long)code}, 0, 8
#ifndef SIGACTION_ARGUMENTS
#define SIGACTION_ARGUMENTS(handler, flags) (long)(long[5]){handler, flags}, 0, 8
#endif

#ifndef STACK_T_FIELDS
#define STACK_T_FIELDS void *ss_sp; int ss_flags; size_t ss_size;
#endif

enum { SIGILL = 4, SIGTRAP = 5, SIGABRT = 6, SIGFPE = 8, SIGSEGV = 11, SIGALRM = 14 };
enum { STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO };
enum { EINTR = 4, EAGAIN = 11, ENOMEM = 12 };
enum { CLOCK_MONOTONIC = 1, CLOCK_PROCESS_CPUTIME_ID = 2 };
enum { SIGEV_SIGNAL = 0, SIGEV_THREAD_ID = 4 };
enum { PR_SET_TIMERSLACK = 29, _SC_NPROCESSORS_ONLN = 84, CPU_SETSIZE = 1024, LONG_BIT = 8 * sizeof(long) };

typedef long ssize_t;
typedef int pid_t, clockid_t, timer_t;
typedef struct thread *pthread_t;
typedef atomic_int sem_t;
typedef struct { STACK_T_FIELDS } stack_t;
typedef struct { unsigned long words[CPU_SETSIZE / LONG_BIT]; } cpu_set_t;

struct timespec { int64_t tv_sec, tv_nsec; };
struct itimerspec { struct timespec it_interval, it_value; };
struct pollfd { int fd; short events, revents; };
struct sigaction { void (*sa_handler)(int); int sa_flags; };
struct sigevent { void *sigev_value; int sigev_signo, sigev_notify, sigev_notify_thread_id, unused[12]; };

#define sigev_notify_thread_id sigev_notify_thread_id
#define CPU_ZERO(set) (*(set) = (cpu_set_t){0})
#define CPU_SET(core, set) ((set)->words[(core) / LONG_BIT] |= 1ul << (core) % LONG_BIT)
#define CPU_ISSET(core, set) ((set)->words[(core) / LONG_BIT] >> (core) % LONG_BIT & 1)
#define syscall(number) system_call(SYS_BASE + (number), 0, 0, 0, 0)

extern _Thread_local int errno;

/* A freestanding compiler would not inline these by their own names. */
#define memcpy __builtin_memcpy
#define memset __builtin_memset
int memcmp(const void *one, const void *other, size_t size);
size_t strlen(const char *text);

void *malloc(size_t size);
void *calloc(size_t count, size_t size);
void *realloc(void *memory, size_t size);
void *aligned_alloc(size_t align, size_t size);
int posix_memalign(void **memory, size_t align, size_t size);
void free(void *memory);

_Noreturn void _exit(int status);
_Noreturn void abort(void);
char *getenv(const char *name);
long sysconf(int name);
int prctl(int option, unsigned long value);
ssize_t read(int file, void *bytes, size_t size);
ssize_t write(int file, const void *bytes, size_t size);
int poll(struct pollfd *files, unsigned long count, int milliseconds);
int pause(void);

int clock_gettime(clockid_t clock, struct timespec *time);
int nanosleep(const struct timespec *time, struct timespec *left);
int timer_create(clockid_t clock, struct sigevent *event, timer_t *timer);
int timer_settime(timer_t timer, int flags, const struct itimerspec *time, struct itimerspec *old);
int timer_delete(timer_t timer);
int sigaction(int signal, const struct sigaction *action, void *no_old_action);
int sigaltstack(const stack_t *stack, stack_t *old);

int sched_yield(void);
int sched_getcpu(void);
int sched_getaffinity(pid_t task, size_t size, cpu_set_t *set);
int pthread_create(pthread_t *thread, const void *no_attributes, void *(*main)(void *), void *argument);
int pthread_join(pthread_t thread, void **result);
pthread_t pthread_self(void);
int pthread_setaffinity_np(pthread_t thread, size_t size, const cpu_set_t *set);
int pthread_getcpuclockid(pthread_t thread, clockid_t *clock);
int sem_init(sem_t *semaphore, int shared, unsigned count);
int sem_post(sem_t *semaphore);
int sem_wait(sem_t *semaphore);
