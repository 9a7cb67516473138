// A sequence lock. Two writers each replace a pair, and a reader must never see half of each.
#include <assert.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdint.h>

static atomic_uint sequence;  // odd while a writer is at work
static atomic_int first, second;

static void *writer(void *argument) {
  int value = (int)(intptr_t)argument;
  unsigned seen;
  do seen = atomic_load_explicit(&sequence, memory_order_relaxed) & ~1u;
  while (!atomic_compare_exchange_weak_explicit(&sequence, &seen, seen + 1, memory_order_acquire,
                                                memory_order_relaxed));
  atomic_thread_fence(memory_order_release);
  atomic_store_explicit(&first, value, memory_order_relaxed);
  atomic_store_explicit(&second, -value, memory_order_relaxed);
  atomic_store_explicit(&sequence, seen + 2, memory_order_release);
  return NULL;
}

static void *reader(void *unused) {
  for (;;) {
    unsigned before = atomic_load_explicit(&sequence, memory_order_acquire);
    if (before & 1) continue;
    int a = atomic_load_explicit(&first, memory_order_relaxed);
    int b = atomic_load_explicit(&second, memory_order_relaxed);
    atomic_thread_fence(memory_order_acquire);
    if (atomic_load_explicit(&sequence, memory_order_relaxed) == before) {
      assert(a == -b);
      return unused;
    }
  }
}

int main(void) {
  pthread_t threads[3];
  pthread_create(&threads[0], NULL, writer, (void *)1);
  pthread_create(&threads[1], NULL, writer, (void *)2);
  pthread_create(&threads[2], NULL, reader, NULL);
  for (int i = 0; i < 3; i++) pthread_join(threads[i], NULL);
  assert(atomic_load(&sequence) == 4);
}
