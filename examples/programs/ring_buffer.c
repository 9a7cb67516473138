// A ring buffer for one producer and one consumer. More items pass than it holds, so its slots are used again.
#include <assert.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdbool.h>

#define SLOTS 2
#ifndef ITEMS
#define ITEMS 4
#endif

static int slots[SLOTS];
static atomic_uint pushed, popped;

static bool push(int item) {
  unsigned at = atomic_load_explicit(&pushed, memory_order_relaxed);
  if (at - atomic_load_explicit(&popped, memory_order_acquire) == SLOTS) return false;
  slots[at % SLOTS] = item;
  atomic_store_explicit(&pushed, at + 1, memory_order_release);
  return true;
}

static bool pop(int *item) {
  unsigned at = atomic_load_explicit(&popped, memory_order_relaxed);
  if (at == atomic_load_explicit(&pushed, memory_order_acquire)) return false;
  *item = slots[at % SLOTS];
  atomic_store_explicit(&popped, at + 1, memory_order_release);
  return true;
}

static void *produce(void *unused) {
  for (int item = 1; item <= ITEMS; item++)
    while (!push(item)) {
    }
  return unused;
}

static void *consume(void *unused) {
  for (int expected = 1; expected <= ITEMS; expected++) {
    int item;
    while (!pop(&item)) {
    }
    assert(item == expected);
  }
  return unused;
}

int main(void) {
  pthread_t producer, consumer;
  pthread_create(&producer, NULL, produce, NULL);
  pthread_create(&consumer, NULL, consume, NULL);
  pthread_join(producer, NULL);
  pthread_join(consumer, NULL);
}
