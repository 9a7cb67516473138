// A test-and-test-and-set lock. Three threads add to a plain counter under it.
#include <assert.h>
#include <pthread.h>
#include <stdatomic.h>

#ifndef THREADS
#define THREADS 3
#endif

static atomic_int locked;
static int counter;

static void lock(void) {
  while (atomic_exchange_explicit(&locked, 1, memory_order_acquire))
    while (atomic_load_explicit(&locked, memory_order_relaxed)) {
    }
}

static void unlock(void) { atomic_store_explicit(&locked, 0, memory_order_release); }

static void *work(void *unused) {
  lock();
  counter++;
  unlock();
  return unused;
}

int main(void) {
  pthread_t threads[THREADS];
  for (int i = 0; i < THREADS; i++) pthread_create(&threads[i], NULL, work, NULL);
  for (int i = 0; i < THREADS; i++) pthread_join(threads[i], NULL);
  assert(counter == THREADS);
}
