/* The compiler's own <stdatomic.h>, and no header of libc, so that a cross compiler needs no sysroot.
   Clang's turns to libc's headers unless it takes the program to be freestanding. */
#if defined(__clang__) && __STDC_HOSTED__
#pragma clang diagnostic push
#pragma clang diagnostic ignored "-Wbuiltin-macro-redefined"
#undef __STDC_HOSTED__
#define __STDC_HOSTED__ 0
#include <stdatomic.h>
#undef __STDC_HOSTED__
#define __STDC_HOSTED__ 1
#pragma clang diagnostic pop
#else
#include <stdatomic.h>
#endif
#ifdef __clang__
#if !__has_builtin(__builtin_complex)
#define __builtin_complex(re, im) (__extension__(__typeof__((re) * 1.0fi)){re, im})
#endif
#endif
char *getenv(const char *);
void *aligned_alloc(__SIZE_TYPE__, __SIZE_TYPE__);
