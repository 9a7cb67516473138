/* Blocks whose sizes are powers of two, cut from one region. A block that is freed waits for the same size. */

enum { REGION_BITS = 28, SMALLEST_BITS = 5, MALLOC_ALIGN = 16 };

/* Its pages cost nothing until they are used. In .bss it would put other variables out of a short offset's reach. */
__asm__(".pushsection .c4py_heap, \"aw\", %nobits\n"
        ".globl c4py_heap\n"
        "c4py_heap: .zero 1 << 28\n"
        ".popsection");
extern unsigned char c4py_heap[];

/* It lies just before the bytes that the caller is given. */
struct chunk {
    unsigned char *start;
    unsigned bits;
    struct chunk *next; /* while it is free */
};

static struct {
    atomic_int locked;
    size_t used;
    struct chunk *free[REGION_BITS + 1];
} region;

static void lock(atomic_int *locked)
{
    while (atomic_exchange(locked, 1))
        sched_yield();
}

static void *take(size_t align, size_t size)
{
    const size_t all = (size_t)1 << REGION_BITS;
    if (size > all / 2 || align > all / 4)
        return NULL;
    align = align < MALLOC_ALIGN ? MALLOC_ALIGN : align;
    unsigned bits = SMALLEST_BITS;
    while ((size_t)1 << bits < sizeof(struct chunk) + align + size)
        bits++;
    unsigned char *start = NULL;
    lock(&region.locked);
    if (region.free[bits]) {
        start = region.free[bits]->start;
        region.free[bits] = region.free[bits]->next;
    } else if (region.used + ((size_t)1 << bits) <= all) {
        start = c4py_heap + region.used;
        region.used += (size_t)1 << bits;
    }
    atomic_store(&region.locked, 0);
    if (!start)
        return NULL;
    struct chunk *memory = (void *)(((uintptr_t)start + sizeof(struct chunk) + align - 1) & -align);
    memory[-1] = (struct chunk){start, bits, NULL};
    return memory;
}

static void give_back(void *memory)
{
    if (!memory)
        return;
    struct chunk *chunk = (struct chunk *)memory - 1;
    lock(&region.locked);
    chunk->next = region.free[chunk->bits];
    region.free[chunk->bits] = chunk;
    atomic_store(&region.locked, 0);
}

/* None of these calls another by its name, which the linker may have sent elsewhere. */

void *malloc(size_t size)
{
    return take(1, size);
}

void *calloc(size_t count, size_t size)
{
    void *memory = size && count > SIZE_MAX / size ? NULL : take(1, count * size);
    return memory ? memset(memory, 0, count * size) : NULL;
}

void *aligned_alloc(size_t align, size_t size)
{
    return take(align, size);
}

int posix_memalign(void **memory, size_t align, size_t size)
{
    return (*memory = take(align, size)) ? 0 : ENOMEM;
}

void *realloc(void *memory, size_t size)
{
    if (!memory)
        return take(1, size);
    struct chunk *chunk = (struct chunk *)memory - 1;
    size_t room = (size_t)(chunk->start + ((size_t)1 << chunk->bits) - (unsigned char *)memory);
    if (size <= room)
        return memory;
    void *larger = take(1, size);
    if (larger) {
        memcpy(larger, memory, room);
        give_back(memory);
    }
    return larger;
}

void free(void *memory)
{
    give_back(memory);
}
