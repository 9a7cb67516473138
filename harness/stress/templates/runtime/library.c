/* What the tests call of the C and C++ libraries.

   A test need not free what it allocates. The linker sends every call of malloc and its kin here, so the compiler
   under test still sees the real names. A worker's blocks come from a heap of its own, with no lock or fence,
   and all go back at the end of a round. */

enum { HEAP_BYTES = 1 << 20, MALLOC_ALIGN = 16, POISON = 0xa5 };

struct block {
    struct block *next;
    void *memory;
};

static _Thread_local struct {
    bool open; /* while this thread runs tests; the runtime's own calls go to the C library */
    unsigned char *bytes;
    size_t used;
    struct block *others; /* those that came from the C library */
} heap;

void *__real_malloc(size_t size);
void *__real_calloc(size_t count, size_t size);
void *__real_aligned_alloc(size_t align, size_t size);
void __real_free(void *memory);
/* AddressSanitizer must know each block, to see an access outside it. */
extern void __asan_init(void) __attribute__((weak));

static void *from_library(size_t align, size_t size)
{
    struct block *block = __real_malloc(sizeof *block);
    if (!block || posix_memalign(&block->memory, align, size))
        give_up("out of memory");
    block->next = heap.others;
    heap.others = block;
    return memset(block->memory, POISON, size);
}

/* A block holds POISON, so a read that overtakes its first write cannot find the last round's value there. */
static void *from_heap(size_t align, size_t size)
{
    align = MAX(align, MALLOC_ALIGN);
    size_t start = (heap.used + align - 1) & -align;
    if (__asan_init || align > APART || size >= HEAP_BYTES || start + size >= HEAP_BYTES)
        return from_library(align, size);
    if (!heap.bytes) {
        if (!(heap.bytes = __real_aligned_alloc(APART, HEAP_BYTES)))
            give_up("out of memory");
        memset(heap.bytes, POISON, HEAP_BYTES);
    }
    heap.used = start + size + 1; /* no block begins where another ends */
    return heap.bytes + start;
}

/* Only once no worker runs a test. */
static void empty_heap(void)
{
    if (heap.used)
        memset(heap.bytes, POISON, heap.used);
    heap.used = 0;
    for (struct block *block; (block = heap.others); __real_free(block)) {
        heap.others = block->next;
        __real_free(block->memory);
    }
}

void *__wrap_malloc(size_t size)
{
    return heap.open ? from_heap(1, size) : __real_malloc(size);
}

void *__wrap_calloc(size_t count, size_t size)
{
    return heap.open ? memset(from_heap(1, count * size), 0, count * size) : __real_calloc(count, size);
}

void *__wrap_aligned_alloc(size_t align, size_t size)
{
    return heap.open ? from_heap(align, size) : __real_aligned_alloc(align, size);
}

void __wrap_free(void *memory)
{
    if (!heap.open)
        __real_free(memory);
}

/* <atomic> refers to these for exceptions and failed assertions, neither of which a valid test meets. With them
   here, C++ tests link with no C++ library. */
static void never_called(void)
{
    abort();
}

#define NEVER_CALLED(name) void name(void) __attribute__((weak, alias("never_called")))
NEVER_CALLED(__gxx_personality_v0);
NEVER_CALLED(__cxa_begin_catch);
NEVER_CALLED(__cxa_call_terminate);
NEVER_CALLED(_ZSt9terminatev);
NEVER_CALLED(_ZSt21__glibcxx_assert_failPKciS0_S0_);
NEVER_CALLED(_ZNSt3__122__libcpp_verbose_abortEPKcz);
