// A ticket lock. Three threads enter in the order of their tickets.
#include <assert.h>
#include <pthread.h>
#include <stdatomic.h>

#ifndef THREADS
#define THREADS 3
#endif

static atomic_uint next_ticket, serving;
static unsigned entered;

static unsigned lock(void) {
  unsigned ticket = atomic_fetch_add_explicit(&next_ticket, 1, memory_order_relaxed);
  while (atomic_load_explicit(&serving, memory_order_acquire) != ticket) {
  }
  return ticket;
}

static void unlock(unsigned ticket) { atomic_store_explicit(&serving, ticket + 1, memory_order_release); }

static void *work(void *unused) {
  unsigned ticket = lock();
  assert(entered == ticket);
  entered++;
  unlock(ticket);
  return unused;
}

int main(void) {
  pthread_t threads[THREADS];
  for (int i = 0; i < THREADS; i++) pthread_create(&threads[i], NULL, work, NULL);
  for (int i = 0; i < THREADS; i++) pthread_join(threads[i], NULL);
  assert(entered == THREADS);
}
