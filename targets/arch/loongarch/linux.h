/* Linux on LoongArch, for the freestanding library. */

#define ENTRY "move $a0, $sp; bl c4py_start"
#define TLS_OFFSET(size, align) 0

static inline long system_call(long number, long a, long b, long c, long d)
{
    register long a7 __asm__("$r11") = number, a0 __asm__("$r4") = a, a1 __asm__("$r5") = b;
    register long a2 __asm__("$r6") = c, a3 __asm__("$r7") = d;
    /* The kernel keeps no temporary register. */
    __asm__ volatile("move $s0, $sp; syscall 0; beq $s0, $sp, 1f; b _start; 1:"
                     : "+r"(a0)
                     : "r"(a7), "r"(a1), "r"(a2), "r"(a3)
                     : "$r12", "$r13", "$r14", "$r15", "$r16", "$r17", "$r18", "$r19", "$r20", "$r23", "memory");
    return a0;
}

static inline void set_thread_pointer(void *pointer)
{
    __asm__ volatile("move $tp, %0" : : "r"(pointer) : "memory");
}
