/* Reads the plan: decimal numbers that describe the run and each of its tests. */

enum { MAX_ALIGN = 4096 };

struct location {
    size_t size, align;
    unsigned char *initial;
    size_t room;         /* what it takes up in memory */
    size_t large_offset; /* for one that does not fit on a line */
};

/* Part of a location that starts as the address of part of another. */
struct link {
    size_t location, offset, target, target_offset;
};

/* Where one variable of the final state is found: in a thread's output or in a location. */
struct slot {
    bool in_thread, is_signed, is_pointer, is_float;
    size_t owner, offset, shift, bits;
    value sign, infinity, nan; /* the bits of these in a floating variable */
};

/* A state that no serial order of the threads gives, so that they must overlap to show it. */
struct rare_state {
    uint64_t count; /* in this epoch */
    struct setting champion;
};

struct test {
    thread_body *const *body;
    size_t threads, locations, links, slots;
    /* Its threads share variables by name, so instances take turns. After the threads, `body` then has a function
       that reads those variables, with an output like a thread's, and one that resets them. */
    bool named;
    size_t out_size[MAX_THREADS + 1];
    struct location *location;
    struct link *link;
    struct slot *slot;
    bool waits; /* a thread may spin until another acts */

    struct histogram histogram;
    struct rare_state *rare;
    uint64_t iterations, nanoseconds;
    uint64_t last_news; /* its nanoseconds when it last showed a new state */
    uint64_t hits;      /* iterations that ended in a forbidden state */
    uint32_t expected_states, rare_states;
    uint32_t favourite; /* the rare state that matters most, counted from 1 */
    uint64_t trials; /* epochs since its first rare state */
    uint64_t most_at_once; /* the instances of an epoch */
};

static struct {
    uint64_t seed, cores, iterations, nanoseconds, budget, stop_after, hang;
    size_t tests;
    struct test *test;
} plan;

static thread_body *const *linked_test(size_t index);

static uint64_t read_number(void)
{
    return read_value().low;
}

static size_t read_below(size_t bound)
{
    value number = read_value();
    if (number.high || number.low >= bound)
        give_up("a number in the plan is out of range");
    return (size_t)number.low;
}

/* The common case, which is read with one load and no extension. */
static bool is_word(const struct slot *slot)
{
    return !slot->is_pointer && !slot->is_float && !slot->shift &&
           (slot->bits == 8 || slot->bits == 16 || slot->bits == 32 || slot->bits == 64);
}

static inline uint64_t mix_value(uint64_t key, const struct slot *slot, value number)
{
    if (slot->bits > 64)
        return mix(mix(key, number.low), number.high);
    return mix(key, number.low & UINT64_MAX >> (64 - slot->bits));
}

static void read_states(struct test *test, unsigned mark)
{
    value *state = allocate(test->slots, sizeof *state);
    for (uint64_t left = read_number(); left; left--) {
        uint64_t key = 0;
        for (size_t at = 0; at < test->slots; at++)
            key = mix_value(key, &test->slot[at], state[at] = read_value());
        bin_of(&test->histogram, key, state, test->slots)->marks |= mark;
    }
    free(state);
}

static void read_test(struct test *test)
{
    if (!(test->body = linked_test(read_number())))
        give_up("the plan names a test that is not in the program");
    test->waits = read_below(2);
    test->threads = read_below(MAX_THREADS + 1);
    test->named = read_below(2);
    for (size_t thread = 0; thread < test->threads + test->named; thread++) {
        size_t size = read_number(), align = 1;
        while (align < size && align < 16)
            align *= 2;
        test->out_size[thread] = round_up(size, align);
    }
    test->location = zeroed(test->locations = read_number(), sizeof *test->location);
    for (struct location *at = test->location; at < test->location + test->locations; at++) {
        at->size = read_number();
        at->align = read_below(MAX_ALIGN + 1);
        at->initial = zeroed(at->size, 1);
        for (size_t byte = 0, given = read_below(at->size + 1); byte < given; byte++)
            at->initial[byte] = (unsigned char)read_below(256);
    }
    test->link = zeroed(test->links = read_number(), sizeof *test->link);
    for (struct link *at = test->link; at < test->link + test->links; at++) {
        at->location = read_below(test->locations);
        at->offset = read_number();
        at->target = read_below(test->locations);
        at->target_offset = read_number();
    }
    bool shows_pointers = false;
    test->slot = zeroed(test->slots = read_number(), sizeof *test->slot);
    for (struct slot *at = test->slot; at < test->slot + test->slots; at++) {
        at->in_thread = read_below(2);
        at->owner = read_below(at->in_thread ? test->threads + test->named : test->locations);
        at->offset = read_number();
        at->shift = read_below(8);
        at->bits = read_below(129);
        at->is_signed = read_below(2);
        shows_pointers |= at->is_pointer = read_below(2);
        at->sign = read_value();
        if ((at->is_float = at->sign.low || at->sign.high)) {
            at->infinity = read_value();
            at->nan = read_value();
        }
    }
    /* A gap tells a pointer just past one location from a pointer to the next. */
    for (struct location *at = test->location; at < test->location + test->locations; at++)
        at->room = round_up(MAX(at->size + shows_pointers, 1), at->align);
    test->histogram = new_histogram(16);
    read_states(test, ALLOWED);
    read_states(test, WITNESS); /* those that the test's own condition asks about */
}

static void read_plan(void)
{
    if (read_number() != FORMAT_VERSION)
        give_up("the plan is for another version of the runtime");
    plan.seed = read_number();
    plan.cores = read_number();
    plan.iterations = read_number();
    plan.nanoseconds = read_number();
    plan.budget = read_number();
    plan.stop_after = read_number();
    plan.hang = read_number();
    for (unsigned goal = 0; goal < GOALS; goal++)
        start_pool(&machine_pool[goal]);
    for (uint64_t left = read_number(); left; left--) {
        struct pool *pool = &machine_pool[read_number() % GOALS];
        struct setting setting = {.score = (float)(read_number() % 100000) / 1000};
        for (unsigned knob = 0; knob < KNOBS; knob++)
            setting.knob[knob] = (uint8_t)(read_number() % choices[knob]);
        pool->niche[niche_of(&setting)] = setting;
    }
    plan.test = zeroed(plan.tests = read_number(), sizeof *plan.test);
    for (size_t at = 0; at < plan.tests; at++)
        read_test(&plan.test[at]);
}
