// Uses much of POSIX threads and libc, and has one outcome.
#include <assert.h>
#include <pthread.h>
#include <semaphore.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static pthread_mutex_t mutex, other = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t changed = PTHREAD_COND_INITIALIZER;
static pthread_rwlock_t table = PTHREAD_RWLOCK_INITIALIZER;
static pthread_once_t once = PTHREAD_ONCE_INIT;
static pthread_barrier_t barrier;
static pthread_key_t key;
static sem_t posted;
static int first, ready, entry, made, destroyed;
static _Thread_local int own = 7;

__attribute__((constructor(102))) static void second(void) { first = 10 * first + 2; }
__attribute__((constructor(101))) static void before(void) { first = 1; }
__attribute__((destructor)) static void last(void) { puts("last"); }
static void at_exit(void) { puts("exit"); }
static void make(void) { made++; }
static void destroy(void *value) { destroyed = *(int *)value; }

static void *work(void *text) {
  pthread_once(&once, make);
  pthread_setspecific(key, &own);
  own += made;
  pthread_rwlock_wrlock(&table);
  entry = strlen(text);
  pthread_rwlock_unlock(&table);
  sem_post(&posted);
  pthread_barrier_wait(&barrier);
  pthread_mutex_lock(&other);
  ready = 1;
  pthread_cond_signal(&changed);
  pthread_mutex_unlock(&other);
  pthread_exit(realloc(text, 100));
}

int main(int argc, char **argv) {
  pthread_mutexattr_t kind;
  pthread_mutexattr_init(&kind);
  pthread_mutexattr_settype(&kind, PTHREAD_MUTEX_RECURSIVE);
  pthread_mutex_init(&mutex, &kind);
  pthread_barrier_init(&barrier, NULL, 2);
  pthread_key_create(&key, destroy);
  sem_init(&posted, 0, 0);
  atexit(at_exit);
  pthread_t thread;
  pthread_create(&thread, NULL, work, strdup("four"));
  pthread_once(&once, make);
  sem_wait(&posted);
  pthread_rwlock_rdlock(&table);
  assert(entry == 4);
  pthread_rwlock_unlock(&table);
  pthread_barrier_wait(&barrier);
  pthread_mutex_lock(&other);
  while (!ready) pthread_cond_wait(&changed, &other);
  pthread_mutex_unlock(&other);
  pthread_mutex_lock(&mutex);
  assert(pthread_mutex_trylock(&mutex) == 0);
  void *text;
  pthread_join(thread, &text);
  printf("%d %d %d %d %-5s| %03x %c %lld %d %d\n", first, made, own, destroyed, (char *)text, 26, 'c', -5LL, argc, !argv[1]);
  free(text);
  pthread_mutex_destroy(&other);
  return 3;
}
