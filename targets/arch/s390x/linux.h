/* Linux on IBM Z, for the freestanding library. */

#define SYS_read 3
#define SYS_write 4
#define SYS_clone 120
#define SYS_sched_yield 158
#define SYS_prctl 172
#define SYS_rt_sigaction 174
#define SYS_sigaltstack 186
#define SYS_gettid 236
#define SYS_tkill 237
#define SYS_futex 238
#define SYS_sched_setaffinity 239
#define SYS_sched_getaffinity 240
#define SYS_exit_group 248
#define SYS_timer_create 254
#define SYS_timer_settime 255
#define SYS_timer_delete 258
#define SYS_clock_gettime 260
#define SYS_clock_nanosleep 262
#define SYS_ppoll 302
#define SYS_getcpu 311

#define CLONE_ARGUMENTS(flags, stack) stack, flags

/* A caller provides 160 bytes in which to save registers. The linker removes every call of __tls_get_offset. */
#define ENTRY "lgr %r2, %r15; aghi %r15, -160; brasl %r14, c4py_start; .globl __tls_get_offset; __tls_get_offset: jg abort"
#define TLS_OFFSET(size, align) -(long)((size + align - 1) & -align)

static inline long system_call(long number, long a, long b, long c, long d)
{
    register long r1 __asm__("r1") = number, r2 __asm__("r2") = a, r3 __asm__("r3") = b;
    register long r4 __asm__("r4") = c, r5 __asm__("r5") = d;
    __asm__ volatile("lgr %%r7, %%r15; svc 0; cgr %%r7, %%r15; jgne _start"
                     : "+r"(r2)
                     : "r"(r1), "r"(r3), "r"(r4), "r"(r5)
                     : "r7", "cc", "memory");
    return r2;
}

static inline void set_thread_pointer(void *pointer)
{
    unsigned long bits = (unsigned long)pointer;
    __asm__ volatile("sar %%a0, %0; sar %%a1, %1" : : "d"(bits >> 32), "d"(bits) : "memory");
}
