/* Preloaded into a GCC that was built with gcov. It saves the counters of a compile that overflows its
   stack or runs out of time, and tells them apart by pass.

   Under -ftime-report GCC reads the clock as each pass starts and ends, which is our cue. The trace is text:
     O path               the next object, and after it each of its functions that has counters:
     F ident counters
     P type name          a stretch of one pass, and after it the counters that grew, numbered throughout:
     C number growth ...
     S offset program     a frame of the stack at exit */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <execinfo.h>
#include <link.h>
#include <signal.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/times.h>
#include <time.h>
#include <unistd.h>

/* As much of the structures of libgcov and GCC as has stayed the same over their releases. */
struct function { const void *owner; unsigned ident, checksums[2]; struct { unsigned size; int64_t *values; } arcs; };
struct object { unsigned version; struct object *next; uint64_t stamp; const char *path; uintptr_t rest[]; };
struct master { unsigned version; struct object **objects; };
struct pass { const void *methods; int type; const char *name; };

static struct pass **current, *last;
static FILE *trace;
static struct run { int64_t *values; size_t size; } *runs;
static size_t run_count;
static int64_t *before;

static void list_counters(void) {
  struct master *master = dlsym(RTLD_DEFAULT, "__gcov_master");
  size_t total = 0, room = 0;
  for (struct object *object = master && master->objects ? *master->objects : 0; object; object = object->next) {
    /* A merge function for each kind of counter, of which only the first is set; then the functions. */
    uintptr_t *field = object->rest + 1;
    while (!(unsigned)*field && field < object->rest + 12) field++;
    if (!object->rest[0] || field == object->rest + 12 || *field >> 20) continue;
    fprintf(trace, "O %s\n", object->path);
    for (size_t at = 0; at < *field; at++) {
      struct function *function = ((struct function **)field[1])[at];
      if (!function || function->owner != object) continue;
      if (run_count == room && !(runs = realloc(runs, (room = 2 * room + 1024) * sizeof *runs))) _exit(127);
      runs[run_count++] = (struct run){function->arcs.values, function->arcs.size};
      total += function->arcs.size;
      fprintf(trace, "F %u %u\n", function->ident, function->arcs.size);
    }
  }
  if (!(before = calloc(total + 1, sizeof *before))) _exit(127);
}

static void end_stretch(void) {
  if (!before) list_counters();
  fprintf(trace, "P %d %s\nC", last ? last->type : -1, last && last->name ? last->name : "");
  int64_t *old = before;
  for (struct run *run = runs; run < runs + run_count; old += run++->size) {
    if (!memcmp(old, run->values, run->size * sizeof *old)) continue;
    for (size_t at = 0; at < run->size; at++)
      if (old[at] != run->values[at]) fprintf(trace, " %td %ld", old + at - before, run->values[at] - old[at]);
    memcpy(old, run->values, run->size * sizeof *old);
  }
  fputc('\n', trace);
}

static void cue(void) {
  /* What GCC does between two passes is little, and goes to the earlier one. */
  if (!trace || !*current || *current == last) return;
  end_stretch();
  last = *current;
}

clock_t times(struct tms *spent) {
  cue();
  return ((clock_t (*)(struct tms *))dlsym(RTLD_NEXT, "times"))(spent);
}

int clock_gettime(clockid_t clock, struct timespec *now) {
  cue();
  return ((int (*)(clockid_t, struct timespec *))dlsym(RTLD_NEXT, "clock_gettime"))(clock, now);
}

__attribute__((destructor)) static void end(void) {
  void *frames[96];
  Dl_info place;
  struct link_map *program;
  if (!trace) return;
  end_stretch();
  for (int at = 0, depth = backtrace(frames, 96); at < depth; at++)
    if (dladdr1(frames[at], &place, (void **)&program, RTLD_DL_LINKMAP) && !*program->l_name)
      fprintf(trace, "S %lx %s\n", (uintptr_t)frames[at] - program->l_addr - 1, realpath("/proc/self/exe", 0));
  fclose(trace);
  trace = 0;
}

/* GCC's handler ends by exit, which writes the counters, but it needs a stack to run on. */
sighandler_t signal(int number, sighandler_t handler) {
  struct sigaction wanted = {.sa_handler = handler, .sa_flags = SA_RESTART | SA_ONSTACK}, old;
  return sigaction(number, &wanted, &old) ? SIG_ERR : old.sa_handler;
}

static void give_up(int number) { exit(128 + number); }

__attribute__((constructor)) static void begin(void) {
  static char spare[1 << 20];
  const char *path = getenv("C4PY_TRACE"), *limit = getenv("C4PY_SECONDS");
  if (!(current = dlsym(RTLD_DEFAULT, "current_pass"))) return; /* the driver, or the assembler */
  sigaltstack(&(stack_t){.ss_sp = spare, .ss_size = sizeof spare}, 0);
  if (limit) signal(SIGALRM, give_up), alarm(atoi(limit));
  if (path) trace = fopen(path, "w");
}
