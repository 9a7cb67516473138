// Double-checked initialisation. Three threads ask for one object, which the first of them makes under a mutex.
#include <assert.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>

#ifndef THREADS
#define THREADS 3
#endif

struct settings {
  int width, height;
};

static _Atomic(struct settings *) instance;
static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static int made;

static struct settings *get(void) {
  struct settings *found = atomic_load_explicit(&instance, memory_order_acquire);
  if (found) return found;
  pthread_mutex_lock(&mutex);
  found = atomic_load_explicit(&instance, memory_order_relaxed);
  if (!found) {
    found = malloc(sizeof *found);
    found->width = 80;
    found->height = 24;
    made++;
    atomic_store_explicit(&instance, found, memory_order_release);
  }
  pthread_mutex_unlock(&mutex);
  return found;
}

static void *work(void *unused) {
  struct settings *settings = get();
  assert(settings->width == 80 && settings->height == 24);
  return unused;
}

int main(void) {
  pthread_t threads[THREADS];
  for (int i = 0; i < THREADS; i++) pthread_create(&threads[i], NULL, work, NULL);
  for (int i = 0; i < THREADS; i++) pthread_join(threads[i], NULL);
  assert(made == 1);
  free(get());
}
