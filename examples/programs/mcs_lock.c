// Mellor-Crummey and Scott's queue lock. Each of three threads waits on a node in its own frame.
#include <assert.h>
#include <pthread.h>
#include <stdatomic.h>

#ifndef THREADS
#define THREADS 3
#endif

struct node {
  _Atomic(struct node *) next;
  atomic_int waiting;
};

static _Atomic(struct node *) tail;
static int counter;

static void lock(struct node *self) {
  atomic_init(&self->next, NULL);
  atomic_init(&self->waiting, 1);
  struct node *before = atomic_exchange_explicit(&tail, self, memory_order_acq_rel);
  if (!before) return;
  atomic_store_explicit(&before->next, self, memory_order_release);
  while (atomic_load_explicit(&self->waiting, memory_order_acquire)) {
  }
}

static void unlock(struct node *self) {
  struct node *after = atomic_load_explicit(&self->next, memory_order_acquire);
  if (!after) {
    struct node *last = self;
    if (atomic_compare_exchange_strong_explicit(&tail, &last, NULL, memory_order_release, memory_order_relaxed))
      return;
    while (!(after = atomic_load_explicit(&self->next, memory_order_acquire))) {
    }
  }
  atomic_store_explicit(&after->waiting, 0, memory_order_release);
}

static void *work(void *unused) {
  struct node self;
  lock(&self);
  counter++;
  unlock(&self);
  return unused;
}

int main(void) {
  pthread_t threads[THREADS];
  for (int i = 0; i < THREADS; i++) pthread_create(&threads[i], NULL, work, NULL);
  for (int i = 0; i < THREADS; i++) pthread_join(threads[i], NULL);
  assert(counter == THREADS);
}
