/* Linux on AArch64, for the freestanding library. */

#define ENTRY "mov x0, sp; bl c4py_start"
#define TLS_OFFSET(size, align) (align > 16 ? align : 16)

static inline long system_call(long number, long a, long b, long c, long d)
{
    register long x8 __asm__("x8") = number, x0 __asm__("x0") = a, x1 __asm__("x1") = b;
    register long x2 __asm__("x2") = c, x3 __asm__("x3") = d;
    __asm__ volatile("mov x9, sp; svc 0; cmp sp, x9; b.ne _start"
                     : "+r"(x0)
                     : "r"(x8), "r"(x1), "r"(x2), "r"(x3)
                     : "x9", "cc", "memory");
    return x0;
}

static inline void set_thread_pointer(void *pointer)
{
    __asm__ volatile("msr tpidr_el0, %0" : : "r"(pointer) : "memory");
}
