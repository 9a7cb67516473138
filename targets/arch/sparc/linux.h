/* Linux on SPARC V9, for the freestanding library. */

#define SYS_read 3
#define SYS_write 4
#define SYS_sigaltstack 28
#define SYS_rt_sigaction 102
#define SYS_futex 142
#define SYS_gettid 143
#define SYS_prctl 147
#define SYS_tkill 187
#define SYS_exit_group 188
#define SYS_clone 217
#define SYS_sched_yield 245
#define SYS_clock_gettime 257
#define SYS_clock_nanosleep 259
#define SYS_sched_getaffinity 260
#define SYS_sched_setaffinity 261
#define SYS_timer_settime 262
#define SYS_timer_delete 265
#define SYS_timer_create 266
#define SYS_ppoll 298
#define SYS_getcpu 308

#define SIGBUS 10
#define SIGSYS 12
#define SIGURG 16
#define SA_ONSTACK 1
#define SA_RESTART 2

/* The stack pointer lies 2047 bytes below the 128 in which a register window is saved. */
#define CLONE_ARGUMENTS(flags, stack) flags, stack - 128 - 2047
#define ENTRY \
    "add %sp, 2047 + 128, %o0; call c4py_start; sub %sp, 64, %sp; c4py_return: mov 101, %g1; ta 0x6d"
#define TLS_OFFSET(size, align) -(long)((size + align - 1) & -align)

/* A handler returns 8 bytes past the fourth argument, to a call of rt_sigreturn. The fifth is a mask's size. */
extern char c4py_return[] __attribute__((visibility("hidden")));
#define SIGACTION_ARGUMENTS(handler, flags) (long)(long[4]){handler, flags}, 0, (long)c4py_return - 8

static inline long system_call(long number, long a, long b, long c, long d)
{
    register long g1 __asm__("g1") = number, o0 __asm__("o0") = a, o1 __asm__("o1") = b;
    register long o2 __asm__("o2") = c, o3 __asm__("o3") = d, o4 __asm__("o4") = 8;
    __asm__ volatile("mov %%sp, %%o5; ta 0x6d; bcs,a %%xcc, 1f; sub %%g0, %%o0, %%o0;"
                     "1: cmp %%sp, %%o5; be %%xcc, 2f; nop; call _start; nop; 2:"
                     : "+r"(o0), "+r"(o1), "+r"(g1)
                     : "r"(o2), "r"(o3), "r"(o4)
                     : "o5", "cc", "memory");
    return o0;
}

static inline void set_thread_pointer(void *pointer)
{
    __asm__ volatile("mov %0, %%g7" : : "r"(pointer) : "memory");
}
