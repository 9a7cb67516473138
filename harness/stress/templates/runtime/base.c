/* What every part needs: the processor's hints, time, random numbers, memory and output. */

#define _GNU_SOURCE
#include <errno.h>
#include <poll.h>
#include <pthread.h>
#include <sched.h>
#include <semaphore.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

#define COUNT(array) (sizeof(array) / sizeof *(array))
#define MIN(a, b) ((a) < (b) ? (a) : (b))
#define MAX(a, b) ((a) > (b) ? (a) : (b))
#define MICROSECOND UINT64_C(1000)
#define MILLISECOND UINT64_C(1000000)

enum { EXIT_BROKEN = 70, EXIT_TEST_FAILED = 71 };

__extension__ typedef unsigned __int128 value;
typedef void thread_body(void *const *locations, void *out);

/* Two lines of 64 bytes are often fetched together, so flags stand this far apart on every processor. */
enum { APART = 128 };

#if defined(__powerpc64__)
enum { LINE = 128 };
#else
enum { LINE = 64 };
#endif

/* Only a hint: where a user program has no such instruction, nothing happens. */
static inline void flush_line(void *address)
{
#if defined(__x86_64__)
    __asm__ volatile("clflush (%0)" : : "r"(address));
#elif defined(__aarch64__)
    __asm__ volatile("dc civac, %0" : : "r"(address));
#elif defined(__powerpc64__)
    __asm__ volatile("dcbf 0, %0" : : "r"(address));
#else
    (void)address;
#endif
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
    fprintf(stderr, "c4py runtime: %s\n", why);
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

/* Output is held back, since waking its reader would take a core from the workers. It does without stdio,
   so that a signal handler can send what is left. */
static struct {
    char text[1 << 18];
    size_t length;
} output;

static void send_output(void)
{
    for (size_t sent = 0; sent < output.length;) {
        ssize_t count = write(STDOUT_FILENO, output.text + sent, output.length - sent);
        if (count < 0 && errno != EINTR)
            _exit(EXIT_BROKEN);
        sent += (size_t)MAX(count, 0);
    }
    output.length = 0;
}

static void put(const char *text)
{
    size_t length = strlen(text);
    if (output.length + length > sizeof output.text)
        send_output();
    memcpy(output.text + output.length, text, length);
    output.length += length;
}

static void put_value(value number, bool is_signed)
{
    char text[48], *start = text + sizeof text;
    bool negative = is_signed && number >> 127;
    if (negative)
        number = -number;
    *--start = '\0';
    do
        *--start = (char)('0' + number % 10);
    while (number /= 10);
    if (negative)
        *--start = '-';
    *--start = ' ';
    put(start);
}

static void put_number(uint64_t number)
{
    put_value(number, false);
}
