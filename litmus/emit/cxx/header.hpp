#include <atomic>
#include <stdlib.h>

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

constexpr _Complex float c4_complex(float real, float imag) { return {real, imag}; }
constexpr _Complex double c4_complex(double real, double imag) { return {real, imag}; }
constexpr _Complex long double c4_complex(long double real, long double imag) { return {real, imag}; }

/* std::atomic holds a complex number in a class, as it would a std::complex, whose header is slow to parse. */
template <class T> struct __attribute__((may_alias)) c4_boxed {
  T value;
  c4_boxed() = default;
  constexpr c4_boxed(T given) : value(given) {}
  constexpr operator T() const { return value; }
};

/* An update for which std::atomic has no member. */
template <class T> struct c4_change { T before, after; };
template <class T, class Atomic, class V, class Function>
inline __attribute__((always_inline)) c4_change<T>
c4_update(Atomic &object, V operand, std::memory_order order, Function apply) {
  T before = object.load(std::memory_order_relaxed), after;
  do after = apply(before, operand);
  while (!object.compare_exchange_weak(before, after, order, std::memory_order_relaxed));
  return {before, after};
}
