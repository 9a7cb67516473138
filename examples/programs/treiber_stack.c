// Treiber's stack. Each thread pushes a node and pops one. Nodes are freed only at the end, so none comes back.
#include <assert.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdint.h>
#include <stdlib.h>

#ifndef THREADS
#define THREADS 2
#endif

struct node {
  int value;
  struct node *next;
};

static _Atomic(struct node *) top;

static void push(int value) {
  struct node *node = malloc(sizeof *node);
  node->value = value;
  struct node *old = atomic_load_explicit(&top, memory_order_relaxed);
  do node->next = old;
  while (!atomic_compare_exchange_weak_explicit(&top, &old, node, memory_order_release, memory_order_relaxed));
}

static struct node *pop(void) {
  struct node *old = atomic_load_explicit(&top, memory_order_acquire);
  while (old && !atomic_compare_exchange_weak_explicit(&top, &old, old->next, memory_order_acquire,
                                                       memory_order_acquire)) {
  }
  return old;
}

static void *work(void *argument) {
  push((int)(intptr_t)argument);
  struct node *node = pop();
  assert(node && node->value > 0);
  return node;
}

int main(void) {
  pthread_t threads[THREADS];
  void *popped[THREADS];
  for (int i = 0; i < THREADS; i++) pthread_create(&threads[i], NULL, work, (void *)(intptr_t)(1 << i));
  for (int i = 0; i < THREADS; i++) pthread_join(threads[i], &popped[i]);
  int seen = 0;
  for (int i = 0; i < THREADS; i++) {
    seen |= ((struct node *)popped[i])->value;
    free(popped[i]);
  }
  assert(seen == (1 << THREADS) - 1 && !pop());
}
