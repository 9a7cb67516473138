/* Linux on Hexagon, for the freestanding library. */

#define SYS_futex 98 /* qemu 7.2 has only the older call */

#define ENTRY "r0 = r29\n r29 = and(r29, #-16)\n call c4py_start"
#define TLS_OFFSET(size, align) -(long)((size + align - 1) & -align)

static inline long system_call(long number, long a, long b, long c, long d)
{
    register long r6 __asm__("r6") = number, r0 __asm__("r0") = a, r1 __asm__("r1") = b;
    register long r2 __asm__("r2") = c, r3 __asm__("r3") = d;
    __asm__ volatile("r16 = r29\n trap0(#1)\n p0 = cmp.eq(r16, r29)\n if (!p0) jump _start"
                     : "+r"(r0)
                     : "r"(r6), "r"(r1), "r"(r2), "r"(r3)
                     : "r16", "p0", "memory");
    return r0;
}

static inline void set_thread_pointer(void *pointer)
{
    __asm__ volatile("ugp = %0" : : "r"(pointer) : "memory");
}
