/* Sets of events, and memory that is freed all at once. Both searches use these. */

#include <stdint.h>
#include <stdlib.h>
#include <string.h>

typedef uint64_t word;

enum { MAX_WORDS = 16, MAX_THREADS = 64, NONE = -1 };
enum { ACCESS_READ, ACCESS_WRITE, ACCESS_FENCE };

static inline int has(const word *set, int e) { return set[e >> 6] >> (e & 63) & 1; }
static inline void put(word *set, int e) { set[e >> 6] |= (word)1 << (e & 63); }
static inline void drop(word *set, int e) { set[e >> 6] &= ~((word)1 << (e & 63)); }

/* Loops over a set of W words. `break` leaves only the current word. */
#define EACH(e, set, W) \
    for (int e##_at = 0, e; e##_at < (W); e##_at++) \
        for (word e##_left = (set)[e##_at]; \
             e##_left && (e = e##_at * 64 + __builtin_ctzll(e##_left), 1); e##_left &= e##_left - 1)

typedef struct Block { struct Block *next; _Alignas(16) char data[]; } Block;

/* Zeroed, or NULL. */
static void *new_block(Block **blocks, size_t size) {
    Block *block = calloc(1, sizeof(Block) + size);
    if (!block) return NULL;
    block->next = *blocks;
    *blocks = block;
    return block->data;
}

static void free_blocks(Block **blocks) {
    for (Block *next; *blocks; *blocks = next) {
        next = (*blocks)->next;
        free(*blocks);
    }
}
