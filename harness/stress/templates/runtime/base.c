/* What every part needs: the processor's hints, time, random numbers and memory. */

#if __STDC_HOSTED__
#define _GNU_SOURCE
#include <errno.h>
#include <poll.h>
#include <pthread.h>
#include <sched.h>
#include <semaphore.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>
#endif
#include <stdatomic.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define COUNT(array) (sizeof(array) / sizeof *(array))
#define MIN(a, b) ((a) < (b) ? (a) : (b))
#define MAX(a, b) ((a) > (b) ? (a) : (b))
#define MICROSECOND UINT64_C(1000)
#define MILLISECOND UINT64_C(1000000)

enum { EXIT_BROKEN = 70, EXIT_TEST_FAILED = 71 };

typedef void thread_body(void *const *locations, void *out);

/* An architecture's stress.h may give the size of a cache line and an instruction that flushes one, and may say
   that a test cannot go on after a signal. */
#ifndef CAN_INTERRUPT
#define CAN_INTERRUPT 1
#endif
#ifndef LINE
#define LINE 64
#endif
#ifndef FLUSH_LINE
#define FLUSH_LINE ""
#endif

/* Two lines of 64 bytes are often fetched together, so flags stand at least this far apart. */
enum { APART = MAX(LINE, 128) };

static inline void flush_line(void *address)
{
    __asm__ volatile(FLUSH_LINE : : "r"(address));
}

/* Passes about a cycle a step, without touching memory. */
static inline void delay(unsigned steps)
{
    while (steps--)
        __asm__ volatile("");
}

static uint64_t read_clock(clockid_t clock)
{
    struct timespec time = {0};
    clock_gettime(clock, &time);
    return (uint64_t)time.tv_sec * 1000 * MILLISECOND + (uint64_t)time.tv_nsec;
}

static uint64_t now(void)
{
    return read_clock(CLOCK_MONOTONIC);
}

static void nap(uint64_t nanoseconds)
{
    nanosleep(&(struct timespec){.tv_nsec = (long)nanoseconds}, NULL);
}

/* One to one in `word`, so that a state of one word is its own key. */
static inline uint64_t mix(uint64_t key, uint64_t word)
{
    key = (key ^ word) * UINT64_C(0x9e3779b97f4a7c15);
    return key ^ key >> 32;
}

static inline uint32_t below(uint64_t *random, uint32_t bound)
{
    *random = *random * UINT64_C(6364136223846793005) + UINT64_C(1442695040888963407);
    return (uint32_t)((*random >> 32) * bound >> 32);
}

static size_t round_up(size_t size, size_t unit)
{
    return (size + unit - 1) / unit * unit;
}

static _Noreturn void give_up(const char *why)
{
    const char *parts[] = {"c4py runtime: ", why, "\n"};
    for (size_t at = 0; at < COUNT(parts) && write(STDERR_FILENO, parts[at], strlen(parts[at])) > 0;)
        at++;
    _exit(EXIT_BROKEN);
}

static void *allocate_aligned(size_t align, size_t size)
{
    void *memory = aligned_alloc(align, round_up(size + 1, align));
    if (!memory)
        give_up("out of memory");
    return memory;
}

/* On lines of its own, so that one worker's data never slows another. */
static void *allocate(size_t count, size_t size)
{
    return allocate_aligned(APART, count * size);
}

static void *zeroed(size_t count, size_t size)
{
    return memset(allocate(count, size), 0, count * size);
}
