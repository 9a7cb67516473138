/* The helpers of Arm's run-time ABI. They take floating values in integer registers under every ABI. */

#define HELPER __attribute__((pcs("aapcs")))
#define ALIAS(name, original) __asm__(".globl " #name "; .type " #name ", %function; .set " #name ", " #original)
#define ROUTINE(name, code) \
    __asm__(".pushsection .text; .globl " #name "; .type " #name ", %function; .p2align 2; " #name ": " code "; .popsection")

/* The remainder follows the quotient in the next registers. */
#define DIVIDE_WORDS(routine) "push {r0, lr}; mov r2, sp; bl " #routine "; pop {r1, pc}"
#define DIVIDE_PAIRS(routine) \
    "push {r0-r4, lr}; add r4, sp, #8; str r4, [sp]; bl " #routine "; add sp, sp, #8; pop {r2-r4, pc}"

ROUTINE(__aeabi_idivmod, DIVIDE_WORDS(__divmodsi4));
ROUTINE(__aeabi_uidivmod, DIVIDE_WORDS(__udivmodsi4));
ROUTINE(__aeabi_ldivmod, DIVIDE_PAIRS(__divmoddi4));
ROUTINE(__aeabi_uldivmod, DIVIDE_PAIRS(__udivmoddi4));
ROUTINE(__aeabi_read_tp, "mrc p15, 0, r0, c13, c0, 3; bx lr");

ALIAS(__aeabi_idiv, __divsi3);
ALIAS(__aeabi_uidiv, __udivsi3);
ALIAS(__aeabi_lmul, __muldi3);
ALIAS(__aeabi_llsl, __ashldi3);
ALIAS(__aeabi_llsr, __lshrdi3);
ALIAS(__aeabi_lasr, __ashrdi3);

/* Tables for unwinding name these, and nothing unwinds. */
ALIAS(__aeabi_unwind_cpp_pr0, abort);
ALIAS(__aeabi_unwind_cpp_pr1, abort);

void __aeabi_memset(void *to, size_t size, int byte) { memset(to, byte, size); }
void __aeabi_memclr(void *to, size_t size) { memset(to, 0, size); }

#define FOR_ALIGNED(name, original) ALIAS(name##4, original); ALIAS(name##8, original)
ALIAS(__aeabi_memcpy, memcpy);
ALIAS(__aeabi_memmove, memmove);
FOR_ALIGNED(__aeabi_memcpy, memcpy);
FOR_ALIGNED(__aeabi_memmove, memmove);
FOR_ALIGNED(__aeabi_memset, __aeabi_memset);
FOR_ALIGNED(__aeabi_memclr, __aeabi_memclr);

HELPER double __aeabi_l2d(signed_pair number) { return __floatdidf(number); }
HELPER double __aeabi_ul2d(pair number) { return __floatundidf(number); }
HELPER float __aeabi_l2f(signed_pair number) { return __floatdisf(number); }
HELPER float __aeabi_ul2f(pair number) { return __floatundisf(number); }
HELPER pair __aeabi_d2lz(double number) { return __fixdfdi(number); }
HELPER pair __aeabi_d2ulz(double number) { return __fixunsdfdi(number); }
HELPER pair __aeabi_f2lz(float number) { return __fixsfdi(number); }
HELPER pair __aeabi_f2ulz(float number) { return __fixunssfdi(number); }
