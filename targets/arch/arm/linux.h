/* Linux on 32-bit Arm, for the freestanding library. */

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
#define SYS_exit_group 248
#define SYS_timer_create 257
#define SYS_timer_delete 261
#define SYS_getcpu 345

#define ENTRY "mov r0, sp; bic sp, sp, #7; bl c4py_start; c4py_return: mov r7, #119; svc 0"
#define TLS_OFFSET(size, align) (align > 8 ? align : 8)

/* A handler returns to a call of sigreturn. qemu's own has the wrong byte order in a big-endian program. */
extern char c4py_return[] __attribute__((visibility("hidden")));
#define SIGACTION_ARGUMENTS(handler, flags) WITH_RESTORER(handler, flags, c4py_return)

static inline long system_call(long number, long a, long b, long c, long d)
{
    register long r7 __asm__("r7") = number, r0 __asm__("r0") = a, r1 __asm__("r1") = b;
    register long r2 __asm__("r2") = c, r3 __asm__("r3") = d;
    __asm__ volatile("mov r4, sp; svc 0; cmp sp, r4; bne _start"
                     : "+r"(r0)
                     : "r"(r7), "r"(r1), "r"(r2), "r"(r3)
                     : "r4", "cc", "memory");
    return r0;
}

static inline void set_thread_pointer(void *pointer)
{
    enum { SYS_set_tls = 0xf0005 };
    system_call(SYS_set_tls, (long)pointer, 0, 0, 0);
}
