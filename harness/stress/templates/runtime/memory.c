/* Places the locations of many instances of a test, resets them, and reads their final states.

   The end of each line of the arena is noise: no location ever lies there, so it may be written at any time
   without disturbing a value. */

enum { USABLE = LINE - 16, ARENA_LINES = 1 << 16, MAX_LARGE_BYTES = 1 << 23 };

static struct line {
    _Alignas(LINE) unsigned char bytes[USABLE];
    atomic_ulong noise;
} arena[ARENA_LINES];

/* The instances of the test that is running. */
static struct {
    _Alignas(APART) const struct test *test;
    size_t capacity;
    size_t columns;                  /* its locations, rounded up to a power of two */
    void **address;                  /* a row of locations for each instance */
    unsigned char *out[MAX_THREADS + 1]; /* each thread's registers, for each instance */
    unsigned char *large;
    size_t large_size;               /* of one instance */
} memory;

static void prepare_memory(struct test *test)
{
    free(memory.address);
    free(memory.large);
    for (size_t thread = 0; memory.test && thread < memory.test->threads + memory.test->named; thread++)
        free(memory.out[thread]);
    memory.test = test;
    memory.large_size = 0;
    size_t align = 16;
    for (struct location *at = test->location; at < test->location + test->locations; at++)
        if (at->room > USABLE) {
            align = MAX(align, at->align);
            at->large_offset = round_up(memory.large_size, align);
            memory.large_size = at->large_offset + at->room;
        }
    memory.large_size = round_up(memory.large_size, align);
    for (memory.columns = 1; memory.columns < test->locations;)
        memory.columns *= 2;
    if (memory.columns > ARENA_LINES / 2)
        give_up("a test has too many locations");
    for (memory.capacity = MAX_ROUND; memory.capacity > 1; memory.capacity /= 2)
        if ((memory.capacity + 1) * memory.columns <= ARENA_LINES &&
            memory.capacity * memory.large_size <= MAX_LARGE_BYTES)
            break;
    memory.address = allocate(memory.capacity * test->locations, sizeof *memory.address);
    memory.large = allocate_aligned(MAX(align, APART), memory.capacity * memory.large_size);
    for (size_t thread = 0; thread < test->threads + test->named; thread++)
        memory.out[thread] = allocate(memory.capacity, test->out_size[thread]);
}

/* Shuffles the numbers below a power of two: each step is one to one. */
static size_t shuffle(size_t number, size_t bound, uint64_t seed)
{
    number = (number * (seed | 1) + (seed >> 40)) & (bound - 1);
    number ^= number >> 4;
    return number * (seed >> 20 | 1) & (bound - 1);
}

/* How many things of this size go on one line. */
static uint32_t density(const struct setting *setting, size_t size)
{
    uint32_t fit = (uint32_t)(USABLE / size);
    return setting->knob[DENSITY] < 2 ? MIN(fit, 2u << setting->knob[DENSITY]) : fit;
}

/* The room that the small locations of an instance need side by side, in any order, up to a whole line. */
static size_t room_together(const struct test *test)
{
    size_t align = 1, room = 0;
    for (const struct location *at = test->location; at < test->location + test->locations; at++)
        align = at->room > USABLE ? align : MAX(align, at->align);
    for (const struct location *at = test->location; at < test->location + test->locations; at++)
        room += at->room > USABLE ? 0 : round_up(at->room, align);
    return MIN(MAX(room, 1), USABLE);
}

/* Gives addresses to instances `first` to `last` of `span`, which is a power of two. */
static void place(const struct setting *setting, size_t span, uint64_t seed, size_t first, size_t last)
{
    static const size_t strides[] = {1, 3, 17, 61};
    const struct test *test = memory.test;
    size_t count = test->locations, stride = strides[setting->knob[STRIDE]];
    size_t shared_line = 0, shared_end = 0, together = room_together(test);
    uint32_t dense_shared = density(setting, together);
    for (size_t turn = 0; turn < count; turn++) {
        size_t column = (turn + (seed >> 8)) % count;
        const struct location *location = &test->location[column];
        void **address = &memory.address[first * count + column];
        if (location->room > USABLE) {
            for (size_t at = first; at < last; at++, address += count)
                *address = memory.large + at * memory.large_size + location->large_offset;
            continue;
        }
        size_t shared_offset = round_up(shared_end, location->align);
        if (shared_offset + location->room > USABLE)
            shared_line++, shared_offset = 0;
        shared_end = shared_offset + location->room;
        uint32_t fit = (uint32_t)(USABLE / location->room), dense = density(setting, location->room);
        /* The extra line keeps an instance's locations out of one cache set. */
        struct line *own = &arena[turn * (span + 1)], *shared = &arena[shared_line * (span + 1)];
        for (size_t at = first; at < last; at++, address += count) {
            uint32_t row = (uint32_t)(at * stride & (span - 1));
            switch (setting->knob[PLACEMENT]) {
            case OWN_LINE:
                *address = own[row].bytes;
                break;
            case SHARED_LINE:
                *address = shared[row].bytes + shared_offset;
                break;
            case PACKED:
                *address = own[row / dense].bytes + row % dense * location->room;
                break;
            case PACKED_SHARED:
                *address = shared[row / dense_shared].bytes + row % dense_shared * together + shared_offset;
                break;
            default: {
                size_t line = shuffle(turn * span + row, memory.columns * span, seed);
                *address = arena[line].bytes + ((mix(seed, line) >> 32) * fit >> 32) * location->room;
            }
            }
        }
    }
}

/* Inlined with a constant size, so that it becomes a loop of single stores. */
static inline void fill(void *const *address, size_t step, size_t count, const void *bytes, size_t size)
{
    for (; count--; address += step)
        memcpy(*address, bytes, size);
}

static void reset(size_t first, size_t last)
{
    const struct test *test = memory.test;
    size_t step = test->locations, count = last - first;
    void *const *row = memory.address + first * step;
    for (size_t column = 0; column < step; column++) {
        const struct location *location = &test->location[column];
        switch (location->size) {
        case 1: fill(row + column, step, count, location->initial, 1); break;
        case 2: fill(row + column, step, count, location->initial, 2); break;
        case 4: fill(row + column, step, count, location->initial, 4); break;
        case 8: fill(row + column, step, count, location->initial, 8); break;
        default: fill(row + column, step, count, location->initial, location->size);
        }
    }
    for (const struct link *link = test->link; link < test->link + test->links; link++)
        for (size_t at = 0; at < count; at++) {
            void *target = (char *)row[at * step + link->target] + link->target_offset;
            memcpy((char *)row[at * step + link->location] + link->offset, &target, sizeof target);
        }
}

/* A pointer is given as its location, counted from 1, above 32 bits of offset. Null is 0. */
static uint64_t name_pointer(uintptr_t pointer, void *const *row)
{
    const struct test *test = memory.test;
    for (size_t column = 0; column < test->locations; column++) {
        uintptr_t offset = pointer - (uintptr_t)row[column];
        if (offset <= test->location[column].size)
            return (uint64_t)(column + 1) << 32 | offset;
    }
    return pointer != 0; /* 1 for any pointer that leads out of the instance */
}

enum { HIGH_BYTE_FIRST = __BYTE_ORDER__ == __ORDER_BIG_ENDIAN__ };

static inline uint64_t read_word(const unsigned char *bytes, size_t size)
{
    uint64_t word = 0;
    memcpy((char *)&word + (HIGH_BYTE_FIRST ? sizeof word - size : 0), bytes, size);
    return word;
}

static bool exceeds(value one, value other)
{
    return one.high != other.high ? one.high > other.high : one.low > other.low;
}

/* POWER's pair of doubles has the larger one first in memory, and in the low half of the plan's constants. */
static value larger_half_low(value pair)
{
    return HIGH_BYTE_FIRST ? (value){pair.high, pair.low} : pair;
}

/* All NaNs are one value. So are the two zeros that the smaller half of a pair may be. */
static value name_float(const struct slot *slot, value bits)
{
    value magnitude = {bits.low & ~slot->sign.low, bits.high & ~slot->sign.high};
    if (!slot->sign.low || !slot->sign.high)
        return exceeds(magnitude, slot->infinity) ? slot->nan : bits;
    magnitude = larger_half_low(magnitude);
    if (magnitude.low > slot->infinity.low)
        return larger_half_low(slot->nan);
    return magnitude.high ? bits : larger_half_low((value){larger_half_low(bits).low, 0});
}

static inline value with_bits(value number, size_t count, unsigned bits)
{
    return (value){number.low << count | bits, number.high << count | number.low >> (64 - count)};
}

static inline uint64_t extended(uint64_t word, size_t bits, bool is_signed)
{
    uint64_t top = UINT64_C(1) << (bits - 1);
    word &= top * 2 - 1;
    return is_signed ? (word ^ top) - top : word;
}

static inline value read_bits(const struct slot *slot, const unsigned char *bytes)
{
    if (!slot->shift && !slot->is_signed && (slot->bits == 32 || slot->bits == 64))
        return (value){slot->bits == 32 ? read_word(bytes, 4) : read_word(bytes, 8), 0};
    size_t last = (slot->shift + slot->bits - 1) / 8;
    value number = {0};
    for (size_t byte = last; byte; byte--)
        number = with_bits(number, 8, bytes[HIGH_BYTE_FIRST ? last - byte : byte]);
    number = with_bits(number, 8 - slot->shift, (unsigned)bytes[HIGH_BYTE_FIRST ? last : 0] >> slot->shift);
    if (slot->bits > 64) {
        number.high = extended(number.high, slot->bits - 64, slot->is_signed);
    } else {
        number.low = extended(number.low, slot->bits, slot->is_signed);
        number.high = slot->is_signed ? -(number.low >> 63) : 0;
    }
    return number;
}

static value read_slot(const struct slot *slot, size_t instance)
{
    const struct test *test = memory.test;
    void *const *row = memory.address + instance * test->locations;
    const unsigned char *bytes =
        slot->in_thread ? memory.out[slot->owner] + instance * test->out_size[slot->owner] : row[slot->owner];
    bytes += slot->offset;
    value number = read_bits(slot, bytes);
    if (slot->is_pointer)
        return (value){name_pointer((uintptr_t)number.low, row), 0};
    return slot->is_float ? name_float(slot, number) : number;
}

static inline void mix_words(uint64_t *restrict keys, const struct slot *slot, size_t first, size_t count,
                             size_t size)
{
    const struct test *test = memory.test;
    size_t offset = slot->offset, step = slot->in_thread ? test->out_size[slot->owner] : test->locations;
    if (slot->in_thread) {
        const unsigned char *out = memory.out[slot->owner] + first * step + offset;
        for (size_t at = 0; at < count; at++)
            keys[at] = mix(keys[at], read_word(out + at * step, size));
    } else {
        void *const *address = memory.address + first * step + slot->owner;
        for (size_t at = 0; at < count; at++)
            keys[at] = mix(keys[at], read_word((const unsigned char *)address[at * step] + offset, size));
    }
}

/* Goes a variable at a time, which keeps the loops tight. A state is read in full only when it is new. */
static void tally(struct histogram *histogram, size_t first, size_t last)
{
    const struct test *test = memory.test;
    size_t count = last - first;
    uint64_t keys[MAX_ROUND];
    memset(keys, 0, count * sizeof *keys);
    for (const struct slot *slot = test->slot; slot < test->slot + test->slots; slot++)
        switch (is_word(slot) ? slot->bits : 0) {
        case 8: mix_words(keys, slot, first, count, 1); break;
        case 16: mix_words(keys, slot, first, count, 2); break;
        case 32: mix_words(keys, slot, first, count, 4); break;
        case 64: mix_words(keys, slot, first, count, 8); break;
        default:
            for (size_t at = 0; at < count; at++)
                keys[at] = mix_value(keys[at], slot, read_slot(slot, first + at));
        }
    for (size_t at = 0; at < count; at++) {
        struct bin *bin = find_bin(histogram, keys[at]);
        if (!bin->state) {
            value state[test->slots + 1];
            for (size_t slot = 0; slot < test->slots; slot++)
                state[slot] = read_slot(&test->slot[slot], first + at);
            bin = bin_of(histogram, keys[at], state, test->slots);
        }
        bin->count++;
    }
}
