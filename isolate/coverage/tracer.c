/* Preloaded into a GCC that was built with gcov. It saves the counters in one file, where gcov would write
   hundreds. It also saves them if the compile overflows its stack or runs out of time.

   Under -ftime-report GCC reads the clock as each pass starts and ends, which lets us tell the counters of
   the passes in C4PY_PASSES from the rest. The file has these lines:
     O path                  the next object
     P rows values type name a stretch of the compile, which ends with that pass. Then come 64-bit numbers:
                             object, ident, checksum and size of each function that ran, and their counters.
     S offset program        a frame of the stack at exit */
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
static struct object **objects;
static const char *wanted;
static FILE *trace;

/* After a merge function for each kind of counter, of which only the first is set: a count and a list. */
static uintptr_t *functions_of(struct object *object) {
  uintptr_t *field = object->rest + 1;
  while (!(unsigned)*field && field < object->rest + 12) field++;
  return !object->rest[0] || field == object->rest + 12 || *field >> 20 ? 0 : field;
}

static const char *name_of(struct pass *pass) {
  const char *name = pass && pass->name ? pass->name : "?", *space = strrchr(name, ' ');
  return space ? space + 1 : name;
}

/* The next stretch counts from zero. */
static void end_stretch(void) {
  char *text[2];
  size_t size[2];
  FILE *rows = open_memstream(text, size), *values = open_memstream(text + 1, size + 1);
  int64_t number = 0;
  if (!rows || !values) _exit(127);
  for (struct object *object = *objects; object; object = object->next, number++) {
    uintptr_t *list = functions_of(object);
    for (size_t at = 0; at < list[0]; at++) {
      struct function *function = ((struct function **)list[1])[at];
      if (!function || function->owner != object) continue;
      int64_t *counters = function->arcs.values, any = 0, count = function->arcs.size;
      for (int64_t each = 0; each < count && !any; each++) any = counters[each];
      if (!any) continue;
      fwrite((int64_t[]){number, function->ident, function->checksums[1], count}, 8, 4, rows);
      fwrite(counters, 8, count, values);
      memset(counters, 0, 8 * count);
    }
  }
  fclose(rows), fclose(values);
  fprintf(trace, "P %zu %zu %d %s\n", size[0], size[1], last ? last->type : -1, name_of(last));
  for (int at = 0; at < 2; at++) fwrite(text[at], 1, size[at], trace), free(text[at]);
}

static void cue(void) {
  /* What GCC does between two passes is little, and goes to the earlier one. */
  if (!trace || !wanted || !*current || *current == last) return;
  if (!last || strstr(wanted, name_of(last)) || strstr(wanted, name_of(*current))) end_stretch();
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

static void end(void) {
  void *frames[96];
  Dl_info place;
  struct link_map *program;
  alarm(0);
  end_stretch();
  *objects = 0; /* so gcov has nothing to write */
  for (int at = 0, depth = backtrace(frames, 96); at < depth; at++)
    if (dladdr1(frames[at], &place, (void **)&program, RTLD_DL_LINKMAP) && !*program->l_name)
      fprintf(trace, "S %lx %s\n", (uintptr_t)frames[at] - program->l_addr - 1, realpath("/proc/self/exe", 0));
  fclose(trace);
  trace = 0;
}

/* If any object is not laid out as we know it, gcov is left to write its own files. */
static void take_over(void) {
  struct master *master = dlsym(RTLD_DEFAULT, "__gcov_master");
  const char *folder = getenv("GCOV_PREFIX");
  char *path;
  if (!folder || !master || !(objects = master->objects)) return;
  for (struct object *object = *objects; object; object = object->next)
    if (!functions_of(object)) return;
  if (asprintf(&path, "%s/%d.trace", folder, getpid()) < 0 || !(trace = fopen(path, "w"))) return;
  for (struct object *object = *objects; object; object = object->next) fprintf(trace, "O %s\n", object->path);
  atexit(end);
}

/* GCC's handler ends by exit, which saves the counters, but it needs a stack to run on.
   GCC sets it at the start of main, when gcov has listed all objects. */
sighandler_t signal(int number, sighandler_t handler) {
  struct sigaction asked = {.sa_handler = handler, .sa_flags = SA_RESTART | SA_ONSTACK}, old;
  if (current && !objects && number == SIGSEGV) take_over();
  return sigaction(number, &asked, &old) ? SIG_ERR : old.sa_handler;
}

static void give_up(int number) { exit(128 + number); }

__attribute__((constructor)) static void begin(void) {
  static char spare[1 << 20];
  const char *limit = getenv("C4PY_SECONDS");
  if (!(current = dlsym(RTLD_DEFAULT, "current_pass"))) return; /* the driver, or the assembler */
  wanted = getenv("C4PY_PASSES");
  sigaltstack(&(stack_t){.ss_sp = spare, .ss_size = sizeof spare}, 0);
  if (limit) signal(SIGALRM, give_up), alarm(atoi(limit));
}
