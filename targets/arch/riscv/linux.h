/* Linux on RISC-V, for the freestanding library. */

#define ENTRY "mv a0, sp; call c4py_start"
#define TLS_OFFSET(size, align) 0
#define TLS_BIAS 0x800

static inline long system_call(long number, long a, long b, long c, long d)
{
    register long a7 __asm__("a7") = number, a0 __asm__("a0") = a, a1 __asm__("a1") = b;
    register long a2 __asm__("a2") = c, a3 __asm__("a3") = d;
    __asm__ volatile("mv t0, sp; ecall; beq t0, sp, 1f; j _start; 1:"
                     : "+r"(a0)
                     : "r"(a7), "r"(a1), "r"(a2), "r"(a3)
                     : "t0", "memory");
    return a0;
}

static inline void set_thread_pointer(void *pointer)
{
    __asm__ volatile("mv tp, %0" : : "r"(pointer) : "memory");
}
