/* Compiled to see what a flag does. It is both C and C++, and needs no header. */
#pragma GCC diagnostic ignored "-Wpragmas"
#pragma GCC diagnostic ignored "-Watomic-alignment"
#pragma GCC diagnostic ignored "-Wunknown-warning-option"
#pragma GCC diagnostic ignored "-Wsync-alignment"

/* A change to the instructions of a function whose name has "atomic" is a change to an atomic's code. */
#define ATOMICS(name, T)                                                                                  \
  T atomic_acquire_##name(T *p) { return __atomic_load_n(p, __ATOMIC_ACQUIRE); }                          \
  T atomic_load_##name(T *p) { return __atomic_load_n(p + 1, __ATOMIC_SEQ_CST); }                         \
  void atomic_release_##name(T *p, T v) { __atomic_store_n(p + 1, v, __ATOMIC_RELEASE); }                 \
  void atomic_store_##name(T *p, T v) { __atomic_store_n(p, v, __ATOMIC_SEQ_CST); }                       \
  void atomic_count_##name(T *p) { __atomic_fetch_add(p, 1, __ATOMIC_RELAXED); }                          \
  T atomic_or_##name(T *p, T v) { return __atomic_fetch_or(p, v, __ATOMIC_ACQ_REL); }                     \
  int atomic_cas_##name(T *p, T *e, T v) {                                                                \
    return __atomic_compare_exchange_n(p, e, v, 0, __ATOMIC_SEQ_CST, __ATOMIC_SEQ_CST);                   \
  }

ATOMICS(byte, unsigned char)
ATOMICS(word, int)
#ifdef __SIZEOF_INT128__
ATOMICS(wide, __int128)
int atomic_sync_wide(__int128 *p, __int128 e, __int128 v) { return __sync_bool_compare_and_swap(p, e, v); }
#else
ATOMICS(wide, long long)
#endif
void atomic_fence(void) { __atomic_thread_fence(__ATOMIC_SEQ_CST); }
#if defined __clang__ && __clang_major__ >= 13
float atomic_add_float(float *p, float v) { return __atomic_fetch_add(p, v, __ATOMIC_RELAXED); }
#endif
/* What this has, such as a landing pad, does not count in the others. */
void empty(void) {}

/* What tests do around their atomics. The checker must be able to read this too. */
#ifdef SURROUNDINGS
struct record { long a, b, c, d; };
static long hidden[8];
long exported;
#ifdef __clang__
#if !__has_feature(tls)
#define __thread
#endif
#endif
__thread long own;
long outside(long);

long choose(long a, long b, long c) { return (a < b ? a : b) + (c ? a : 0) + (b == 5 ? c : a); }
long bits(unsigned long a, long b) {
  return ((a >> 7 & 63) + (a << 9 | a >> (8 * sizeof a - 9))) ^ (b & ~a) ^ (a | 1L << 20);
}
long convert(long a, int b, long c) { return (signed char)a + (unsigned short)c * (long)b + (unsigned)b; }
long index_of(long *p, short *q, int i) { return p[i] + p[i + 1] + q[i]; }
void copy(struct record *to, struct record *from) { *to = *from; }
void clear(int *p, long *q) { p[0] = p[1] = p[2] = p[3] = 0, q[0] = q[1] = 1; }
void lanes(unsigned *__restrict p, unsigned *__restrict q) {
  for (int i = 0; i < 8; i++) p[i] = q[i] == 7 ? p[i] : q[i] + 1;
}
void compare(unsigned *__restrict p, unsigned *__restrict q) {
  for (int i = 0; i < 8; i++) p[i] = p[i] < q[i] ? 3 : 9;
}
long long named(long i) { return (hidden[i] += exported) + 0x123456789abc; }
long per_thread(void) { return own++; }
long around_call(long a, long b) { return a == 3 ? outside(a) + b : b & 4 ? outside(b) * a : 0; }
#endif
