/* Linux on MIPS, for the freestanding library. */

#ifdef _ABI64
#define SYS_BASE 5000
#define SYS_read 0
#define SYS_write 1
#define SYS_rt_sigaction 13
#define SYS_sched_yield 23
#define SYS_clone 55
#define SYS_sigaltstack 129
#define SYS_prctl 153
#define SYS_gettid 178
#define SYS_tkill 192
#define SYS_futex 194
#define SYS_sched_setaffinity 195
#define SYS_sched_getaffinity 196
#define SYS_exit_group 205
#define SYS_timer_create 216
#define SYS_timer_settime 217
#define SYS_timer_delete 220
#define SYS_clock_gettime 222
#define SYS_clock_nanosleep 224
#define SYS_ppoll 261
#define SYS_getcpu 271
#define SYS_set_thread_area 242
#else
#define SYS_BASE 4000
#define SYS_read 3
#define SYS_write 4
#define SYS_clone 120
#define SYS_sched_yield 162
#define SYS_prctl 192
#define SYS_rt_sigaction 194
#define SYS_sigaltstack 206
#define SYS_gettid 222
#define SYS_tkill 236
#define SYS_sched_setaffinity 239
#define SYS_sched_getaffinity 240
#define SYS_exit_group 246
#define SYS_timer_create 257
#define SYS_timer_delete 261
#define SYS_getcpu 312
#define SYS_set_thread_area 283
#endif

#define SIGBUS 10
#define SIGSYS 12
#define SIGURG 21
#define STACK_T_FIELDS void *ss_sp; size_t ss_size; int ss_flags;
#define SIGACTION_ARGUMENTS(handler, flags) (long)&(struct { int how; long to; char mask[16]; }){flags, handler, {0}}, 0, 16

/* A function finds its global pointer from $25, and may store its arguments above the stack pointer. */
#define ENTRY \
    "move $4, $sp; li $2, -32; and $sp, $sp, $2; " ADD " $sp, $sp, $2;" \
    "lui $25, %hi(c4py_start); addiu $25, $25, %lo(c4py_start); jalr $25; nop"
#ifdef _ABI64
#define ADD "daddu"
#else
#define ADD "addu"
#endif
#define TLS_OFFSET(size, align) -0x7000
#define TLS_BIAS 0x8000

static inline long system_call(long number, long a, long b, long c, long d)
{
    register long v0 __asm__("$2"), a0 __asm__("$4") = a, a1 __asm__("$5") = b;
    register long a2 __asm__("$6") = c, a3 __asm__("$7") = d;
    /* To restart a call, older kernels go back to the instruction that loads its number. */
    __asm__ volatile("move $16, $sp; move $2, %2; syscall; beq $16, $sp, 1f; nop;"
                     "lui $25, %%hi(_start); addiu $25, $25, %%lo(_start); jr $25; nop; 1:"
                     : "=&r"(v0), "+r"(a3)
                     : "r"(number), "r"(a0), "r"(a1), "r"(a2)
                     : "$1", "$3", "$8", "$9", "$10", "$11", "$12", "$13", "$14", "$15", "$16", "$24", "$25",
#if __mips_isa_rev < 6
                       "hi", "lo",
#endif
                       "memory");
    return a3 ? -v0 : v0;
}

static inline void set_thread_pointer(void *pointer)
{
    system_call(SYS_BASE + SYS_set_thread_area, (long)pointer, 0, 0, 0);
}
