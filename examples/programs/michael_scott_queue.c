// Michael and Scott's queue. Each thread adds a value and takes one. No node is freed, so none comes back.
#include <assert.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdlib.h>

#ifndef THREADS
#define THREADS 2
#endif

struct node {
  int value;
  _Atomic(struct node *) next;
};

static _Atomic(struct node *) head, tail;

static struct node *follow(_Atomic(struct node *) *link) {
  return atomic_load_explicit(link, memory_order_acquire);
}

static bool swing(_Atomic(struct node *) *link, struct node *from, struct node *to) {
  return atomic_compare_exchange_strong_explicit(link, &from, to, memory_order_release, memory_order_relaxed);
}

static struct node *new_node(int value) {
  struct node *node = malloc(sizeof *node);
  node->value = value;
  atomic_init(&node->next, NULL);
  return node;
}

static void enqueue(int value) {
  struct node *node = new_node(value);
  for (;;) {
    struct node *last = follow(&tail), *next = follow(&last->next);
    if (next) {
      swing(&tail, last, next);
    } else if (swing(&last->next, NULL, node)) {
      swing(&tail, last, node);
      return;
    }
  }
}

// Gives 0 if the queue is empty.
static int dequeue(void) {
  for (;;) {
    struct node *first = follow(&head), *last = follow(&tail), *next = follow(&first->next);
    if (!next) return 0;
    if (first == last)
      swing(&tail, last, next);
    else if (swing(&head, first, next))
      return next->value;
  }
}

static void *work(void *argument) {
  enqueue((int)(intptr_t)argument);
  return (void *)(intptr_t)dequeue();
}

int main(void) {
  struct node *dummy = new_node(0);
  atomic_init(&head, dummy);
  atomic_init(&tail, dummy);
  pthread_t threads[THREADS];
  for (int i = 0; i < THREADS; i++) pthread_create(&threads[i], NULL, work, (void *)(intptr_t)(1 << i));
  int sum = 0;
  for (int i = 0; i < THREADS; i++) {
    void *taken;
    pthread_join(threads[i], &taken);
    sum += (int)(intptr_t)taken;
  }
  for (int left; (left = dequeue());) sum += left;
  assert(sum == (1 << THREADS) - 1);
}
