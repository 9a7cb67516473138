/* Linked into a program, this runs it again and again, each time in a child that starts from before its
   constructors. It reads its limits from standard input.
   For each ending that is new it prints "new LENGTH LENGTH" with the child's output and error
   output, and at the end "count RUNS STATUS SIGNAL" for each, in the same order. */
#define _GNU_SOURCE
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

enum { MOST_ENDINGS = 256, MOST_OUTPUT = 1 << 16, MOST_ERRORS = 1 << 10, LONGEST_DELAY_NS = 400000 };

static struct ending {
  int status;
  long length;
  char *output;
  long long runs;
} endings[MOST_ENDINGS];
static int known;
static long long start_together;
static unsigned jitter;

static long long now(void) {
  struct timespec time;
  clock_gettime(CLOCK_MONOTONIC, &time);
  return time.tv_sec * 1000000000LL + time.tv_nsec;
}

/* Starting a thread takes longer than most do to end, so new threads wait for one moment. */
struct start {
  void *(*function)(void *);
  void *argument;
  long long time;
};

static void *start_late(void *given) {
  struct start start = *(struct start *)given;
  free(given);
  while (now() < start.time) {
  }
  return start.function(start.argument);
}

int __real_pthread_create(pthread_t *, const pthread_attr_t *, void *(*)(void *), void *);

int __wrap_pthread_create(pthread_t *thread, const pthread_attr_t *attributes, void *(*function)(void *),
                          void *argument) {
  struct start *start = malloc(sizeof *start);
  if (!start) return __real_pthread_create(thread, attributes, function, argument);
  *start = (struct start){function, argument, start_together + ((unsigned)now() * jitter >> 24)};
  return __real_pthread_create(thread, attributes, start_late, start);
}

static int scratch_file(const char *name) {
  FILE *file = fopen(name, "a+");
  if (!file) _exit(2);
  return fileno(file);
}

static long take(int file, char *buffer, long most) {
  long length = pread(file, buffer, most, 0);
  if (length < 0 || ftruncate(file, 0)) _exit(2);
  return length;
}

/* Returns whether there is room for another. */
static int record(int status, int out, int err) {
  static char output[MOST_OUTPUT], errors[MOST_ERRORS];
  long length = take(out, output, MOST_OUTPUT), said = take(err, errors, MOST_ERRORS);
  if (!WIFEXITED(status)) length = 0;
  struct ending *each = endings;
  while (each < endings + known &&
         (each->status != status || each->length != length || memcmp(each->output, output, length)))
    each++;
  if (each == endings + known) {
    endings[known++] = (struct ending){status, length, memcpy(malloc(length + 1), output, length), 0};
    dprintf(1, "new %ld %ld\n", length, said);
    if (write(1, output, length) != length || write(1, errors, said) != said) _exit(2);
  }
  each->runs++;
  return known < MOST_ENDINGS;
}

__attribute__((constructor(101))) static void repeat(void) {
  long long runs, milliseconds;
  unsigned seed, hang_seconds;
  if (scanf("%lld %lld %u %u", &runs, &milliseconds, &seed, &hang_seconds) != 4) _exit(2);
  int out = scratch_file("output"), err = scratch_file("errors");
  setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0});
  for (long long end = now() + milliseconds * 1000000; runs-- > 0;) {
    int status, delay = rand_r(&seed) % LONGEST_DELAY_NS;
    jitter = rand_r(&seed);
    pid_t child = fork();
    if (child == 0) {
      dup2(out, 1);
      dup2(err, 2);
      setrlimit(RLIMIT_FSIZE, &(struct rlimit){1 << 26, 1 << 26});
      alarm(hang_seconds);
      start_together = now() + delay;
      return;
    }
    if (child < 0 || waitpid(child, &status, 0) < 0) _exit(2);
    if (!record(status, out, err) || now() > end || (WIFSIGNALED(status) && WTERMSIG(status) == SIGALRM)) break;
  }
  for (struct ending *each = endings; each < endings + known; each++) {
    int status = each->status;
    dprintf(1, "count %lld %d %d\n", each->runs, WIFEXITED(status) ? WEXITSTATUS(status) : 0,
            WIFSIGNALED(status) ? WTERMSIG(status) : 0);
  }
  _exit(0);
}
