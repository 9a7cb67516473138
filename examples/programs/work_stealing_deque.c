// Chase and Lev's deque, of a fixed size. Its owner pushes and takes at the bottom, two thieves steal at the
// top, and every task must be done exactly once.
#include <assert.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdint.h>

#define TASKS 2
#define THIEVES 2

static atomic_int top, bottom;
static int tasks[TASKS];  // 0 stands for no task

static int claim(int at) {
  return atomic_compare_exchange_strong_explicit(&top, &at, at + 1, memory_order_seq_cst, memory_order_relaxed);
}

static void push(int task) {
  int end = atomic_load_explicit(&bottom, memory_order_relaxed);
  tasks[end] = task;
  atomic_store_explicit(&bottom, end + 1, memory_order_release);
}

static int take(void) {
  int last = atomic_load_explicit(&bottom, memory_order_relaxed) - 1;
  atomic_store_explicit(&bottom, last, memory_order_release);
  atomic_thread_fence(memory_order_seq_cst);
  int first = atomic_load_explicit(&top, memory_order_relaxed);
  if (first < last) return tasks[last];
  int task = first == last && claim(first) ? tasks[last] : 0;
  atomic_store_explicit(&bottom, last + 1, memory_order_release);
  return task;
}

static int steal(void) {
  int first = atomic_load_explicit(&top, memory_order_acquire);
  atomic_thread_fence(memory_order_seq_cst);
  if (first >= atomic_load_explicit(&bottom, memory_order_acquire)) return 0;
  int task = tasks[first];
  return claim(first) ? task : 0;
}

static void *thief(void *unused) {
  (void)unused;
  return (void *)(intptr_t)steal();
}

int main(void) {
  pthread_t thieves[THIEVES];
  for (int i = 0; i < THIEVES; i++) pthread_create(&thieves[i], NULL, thief, NULL);
  push(1);
  push(10);
  int done = take();
  done += take();
  for (int i = 0; i < THIEVES; i++) {
    void *stolen;
    pthread_join(thieves[i], &stolen);
    done += (int)(intptr_t)stolen;
  }
  assert(done == 11);
}
