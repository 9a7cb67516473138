#include <atomic>
#include <stdlib.h>

/* What C has and C++ lacks. A test that needs none of it instantiates none. */

/* Converts to any pointer, as a void * does in C. */
struct c4_pointer {
  void *address;
  template <class T> operator T *() const { return (T *)address; }
};

/* C copies a struct that is volatile. */
template <class T> T &c4_plain(volatile T &object) { return const_cast<T &>(object); }

/* C copies a struct that has atomic members, and not atomically. This is the value of one. */
template <class T> struct __attribute__((may_alias)) c4_bytes { alignas(T) unsigned char bytes[sizeof(T)]; };
template <class T> c4_bytes<T> c4_get(const volatile T &object) {
  c4_bytes<T> value;
  __builtin_memcpy(&value, (const void *)&object, sizeof value);
  return value;
}
template <class T> c4_bytes<T> c4_put(volatile T &object, c4_bytes<T> value) {
  __builtin_memcpy((void *)&object, &value, sizeof value);
  return value;
}
template <class T> T &c4_view(const c4_bytes<T> &value) { return *(T *)&value; }

/* Initialises an object anew. An array cannot be assigned to, and an assignment to an atomic would add ordering. */
template <class T> struct c4_fresh { T value; };
template <class T> T &c4_renew(volatile T &object, const c4_fresh<T> &fresh) {
  __builtin_memcpy((void *)&object, (const void *)&fresh.value, sizeof(T));
  return const_cast<T &>(object);
}

/* The updates for which std::atomic has no member. */
#define C4_OPERATOR(name, op) \
  struct name { template <class T, class V> T operator()(T left, V right) const { return (T)(left op right); } };
C4_OPERATOR(c4_add, +) C4_OPERATOR(c4_sub, -) C4_OPERATOR(c4_mul, *) C4_OPERATOR(c4_div, /) C4_OPERATOR(c4_rem, %)
C4_OPERATOR(c4_and, &) C4_OPERATOR(c4_or, |) C4_OPERATOR(c4_xor, ^) C4_OPERATOR(c4_shl, <<) C4_OPERATOR(c4_shr, >>)
template <class T> struct c4_change { T before, after; };
template <class T, class Atomic, class Operator, class V>
inline __attribute__((always_inline)) c4_change<T>
c4_update(Atomic &object, Operator apply, V operand, std::memory_order order) {
  T before = object.load(std::memory_order_relaxed), after;
  do after = apply(before, operand);
  while (!object.compare_exchange_weak(before, after, order, std::memory_order_relaxed));
  return {before, after};
}
