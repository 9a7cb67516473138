/* Linux on POWER and PowerPC, for the freestanding library. lld links no 64-bit code of the older ABI, ELFv1. */

#define SYS_read 3
#define SYS_write 4
#define SYS_clone 120
#define SYS_sched_yield 158
#define SYS_prctl 171
#define SYS_rt_sigaction 173
#define SYS_sigaltstack 185
#define SYS_gettid 207
#define SYS_tkill 208
#define SYS_futex 221
#define SYS_sched_setaffinity 222
#define SYS_sched_getaffinity 223
#define SYS_exit_group 234
#define SYS_timer_create 240
#define SYS_timer_settime 241
#define SYS_timer_delete 244
#define SYS_clock_gettime 246
#define SYS_clock_nanosleep 248
#define SYS_ppoll 281
#define SYS_getcpu 302

/* A 64-bit function finds its table of contents from r12. */
#define ENTRY \
    "mr 3, 1; addi 1, 1, -128; li 0, -16; and 1, 1, 0; lis 12, c4py_start@ha; addi 12, 12, c4py_start@l; mtctr 12; bctrl"
#define TLS_OFFSET(size, align) -0x7000
#define TLS_BIAS 0x8000

#ifdef __powerpc64__
#define COMPARE "cmpd"
#define THREAD_POINTER "13"
#else
#define COMPARE "cmpw"
#define THREAD_POINTER "2"
#endif

static inline long system_call(long number, long a, long b, long c, long d)
{
    register long r0 __asm__("r0") = number, r3 __asm__("r3") = a, r4 __asm__("r4") = b;
    register long r5 __asm__("r5") = c, r6 __asm__("r6") = d;
    __asm__ volatile("mr 14, 1; sc; bns 1f; neg 3, 3; 1: " COMPARE " 14, 1; beq 2f; b _start; 2:"
                     : "+r"(r0), "+r"(r3), "+r"(r4), "+r"(r5), "+r"(r6)
                     :
                     : "r7", "r8", "r9", "r10", "r11", "r12", "r14", "cr0", "ctr", "xer", "memory");
    return r3;
}

static inline void set_thread_pointer(void *pointer)
{
    __asm__ volatile("mr " THREAD_POINTER ", %0" : : "r"(pointer) : "memory");
}
