// Room for a counter and a stub for each function, which call_counters.py fills in after linking.
// The counters are a shared mapping of the file C4PY_CALLS, so they survive however the process ends.

#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#define TEXT(number) #number
#define STUBS(count) ".pushsection .text.c4py_stubs,\"axR\"\n.balign 16\nc4py_stubs: .fill " TEXT(count) "*16,1,0xcc\n"
asm(STUBS(CAPACITY) ".size c4py_stubs, .-c4py_stubs\n.popsection");

extern "C" {
alignas(4096) unsigned long c4py_counters[8 * CAPACITY];

// Each basic block of a file with lines has a guard, and the first counters are theirs, in the same order.
extern unsigned __start___sancov_guards[] __attribute__((weak));
void __sanitizer_cov_trace_pc_guard(unsigned *guard) { ++c4py_counters[guard - __start___sancov_guards]; }

int __real_main(int count, char **words, char **variables);

// Static initialisers have run by now. They are the same in every compile, and are not counted.
int __wrap_main(int count, char **words, char **variables) {
  if (const char *path = getenv("C4PY_CALLS")) {
    struct stat about;
    int file = open(path, O_RDWR);
    if (file < 0 || fstat(file, &about) || about.st_size > (off_t)sizeof c4py_counters ||
        mmap(c4py_counters, about.st_size, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_FIXED, file, 0) == MAP_FAILED) {
      fprintf(stderr, "error: C4PY_CALLS=%s: cannot keep counters in this file\n", path);
      return 2;
    }
    close(file);
  }
  return __real_main(count, words, variables);
}
}
