/* Run a compiled model on an execution. See bytecode.py. */

enum { BUILT_IN, FACTS, UNION, INTERSECTION, DIFFERENCE, SEQUENCE, FROM_SET, TO_SET, PRODUCT, INVERSE,
       CLOSURE, IDENTITY, DOMAIN, RANGE, CLEAR, ASSIGN, REPEAT, REQUIRE, SKIP };
enum { SET_ALL, SET_R, SET_W, SET_F, SET_IW, REL_PO, REL_LOC, REL_INT, REL_RF, REL_CO };
enum { EMPTY, IRREFLEXIVE, ACYCLIC };

typedef struct { int code, target, a, b; } Instruction;

/* An instruction runs again only if an operand has changed since it last ran. */
typedef struct {
    int slots, length;
    const int *is_set;
    const Instruction *code;
    word **slot, *spare;
    long clock, *changed_at, *ran_at;
    char *held; /* the last answer of each REQUIRE */
} Model;

/* `fill` gives what a BUILT_IN or FACTS instruction asks for. The events of one of the `lanes` are mostly in
   program order, which only makes the run faster. */
typedef struct {
    int events;
    const char *lanes;
    void (*fill)(const void *execution, const Instruction *i, word *out, int size);
    const void *execution;
} Input;

/* `size` is the words of a relation. False if memory runs out. */
static int load_model(Model *m, const int *code, size_t size, Block **blocks) {
    *m = (Model){.slots = code[0], .length = code[1], .is_set = code + 2,
                 .code = (const Instruction *)(code + 2 + code[0])};
    m->spare = new_block(blocks, sizeof(word) * size * (m->slots + 1));
    m->slot = new_block(blocks, sizeof(word *) * m->slots);
    m->changed_at = new_block(blocks, sizeof(long) * (m->slots + m->length));
    m->held = new_block(blocks, m->length);
    if (!m->spare || !m->slot || !m->changed_at || !m->held) return 0;
    for (int i = 0; i < m->slots; i++) m->slot[i] = m->spare + (i + 1) * size;
    m->ran_at = m->changed_at + m->slots;
    return 1;
}

#define INLINE static inline __attribute__((always_inline))

INLINE int is_empty(const word *a, int size) {
    word any = 0;
    for (int i = 0; i < size; i++) any |= a[i];
    return !any;
}

/* Peels off events with no edge to the rest. Most edges lead to later events, so it starts from the end. */
INLINE int is_acyclic(const word *a, const int n, const int W) {
    word left[MAX_WORDS] = {0};
    for (int e = 0; e < n; e++) if (!is_empty(a + e * W, W)) put(left, e);
    for (int peeled = 1; peeled;) {
        peeled = 0;
        for (int e = n - 1; e >= 0; e--) {
            if (!has(left, e)) continue;
            word onward = 0;
            for (int k = 0; k < W; k++) onward |= a[e * W + k] & left[k];
            if (!onward) drop(left, e), peeled = 1;
        }
    }
    return is_empty(left, W);
}

INLINE int meets(int demand, const word *a, int size, const int n, const int W) {
    if (demand == EMPTY) return is_empty(a, size);
    if (demand == ACYCLIC) return is_acyclic(a, n, W);
    for (int e = 0; e < n; e++) if (has(a + e * W, e)) return 0;
    return 1;
}

/* Rows of later events are closed already, and stand for everything that they reach. */
INLINE void close_up(word *restrict out, const word *a, const int n, const int W) {
    for (int e = n - 1; e >= 0; e--) {
        word row[MAX_WORDS], done[MAX_WORDS];
        for (int k = 0; k < W; k++) row[k] = a[e * W + k], done[k] = 0;
        for (int at = 0; at < W;) {
            word open = row[at] & ~done[at];
            if (!open) { at++; continue; }
            int next = at * 64 + __builtin_ctzll(open);
            put(done, next);
            if (next > e) {
                for (int k = 0; k < W; k++) row[k] |= out[next * W + k], done[k] |= out[next * W + k];
            } else {
                for (int k = 0; k < W; k++) row[k] |= a[next * W + k];
                at = 0;
            }
        }
        for (int k = 0; k < W; k++) out[e * W + k] = row[k];
    }
}

/* A row often holds all of the next one in its thread, as in po. It then starts from that row's result. */
INLINE void compose(word *restrict out, const word *a, const word *b, const char *lanes, const int n, const int W) {
    word starts[MAX_WORDS], through[MAX_WORDS], row[MAX_WORDS];
    short below[MAX_THREADS];
    if (W > 1) memset(below, NONE, sizeof below);
    for (int k = 0; k < W; k++) starts[k] = 0;
    for (int e = 0; e < n; e++) starts[e >> 6] |= (word)!is_empty(b + e * W, W) << (e & 63);
    for (int e = n - 1; e >= 0; e--) {
        for (int k = 0; k < W; k++) through[k] = a[e * W + k] & starts[k], row[k] = 0;
        if (W > 1 && !is_empty(through, W)) {
            const int next = below[(int)lanes[e]];
            word extra = next == NONE;
            if (!extra) for (int k = 0; k < W; k++) extra |= a[next * W + k] & starts[k] & ~through[k];
            if (!extra) for (int k = 0; k < W; k++) row[k] = out[next * W + k], through[k] &= ~a[next * W + k];
            below[(int)lanes[e]] = e;
        }
        EACH(m, through, W) for (int k = 0; k < W; k++) row[k] |= b[m * W + k];
        for (int k = 0; k < W; k++) out[e * W + k] = row[k];
    }
}

INLINE void operate(int code, word *restrict out, const word *a, const word *b, int size, const char *lanes,
                    const int n, const int W) {
    switch (code) {
    case UNION: for (int i = 0; i < size; i++) out[i] = a[i] | b[i]; return;
    case INTERSECTION: for (int i = 0; i < size; i++) out[i] = a[i] & b[i]; return;
    case DIFFERENCE: for (int i = 0; i < size; i++) out[i] = a[i] & ~b[i]; return;
    case SEQUENCE: compose(out, a, b, lanes, n, W); return;
    case ASSIGN: memcpy(out, a, sizeof(word) * size); return;
    case CLOSURE: close_up(out, a, n, W); return;
    case TO_SET:
        for (int e = 0; e < n; e++) for (int k = 0; k < W; k++) out[e * W + k] = a[e * W + k] & b[k];
        return;
    }
    memset(out, 0, sizeof(word) * size);
    switch (code) {
    case FROM_SET: EACH(e, b, W) for (int k = 0; k < W; k++) out[e * W + k] = a[e * W + k]; return;
    case PRODUCT: EACH(e, a, W) for (int k = 0; k < W; k++) out[e * W + k] = b[k]; return;
    case INVERSE: for (int e = 0; e < n; e++) EACH(m, a + e * W, W) put(out + m * W, e); return;
    case IDENTITY: EACH(e, a, W) put(out + e * W, e); return;
    case DOMAIN: for (int e = 0; e < n; e++) if (!is_empty(a + e * W, W)) put(out, e); return;
    case RANGE: for (int e = 0; e < n; e++) for (int k = 0; k < W; k++) out[k] |= a[e * W + k]; return;
    }
}

/* The first requirement that is not met, or NULL. */
INLINE const Instruction *run_model(Model *m, const Input *input, const int W) {
    const int n = input->events;
    for (int pc = 0; pc < m->length; pc++) {
        const Instruction *i = &m->code[pc];
        const int size = m->is_set[i->target] ? W : n * W;
        const long ran = m->ran_at[pc];
        switch (i->code) {
        case BUILT_IN:
        case FACTS: input->fill(input->execution, i, m->spare, size); break;
        case CLEAR: memset(m->spare, 0, sizeof(word) * size); break;
        case REQUIRE:
            if (m->changed_at[i->target] >= ran) m->held[pc] = meets(i->a, m->slot[i->target], size, n, W);
            m->ran_at[pc] = ++m->clock;
            if (m->held[pc] != i->b) return i;
            continue;
        case SKIP: /* to a, if the target is empty */
            if (is_empty(m->slot[i->target], size)) pc = i->a - 1;
            continue;
        case REPEAT: { /* to b, if one of the a slots from the target on has changed in this round */
            int again = 0;
            for (int k = 0; k < i->a; k++) again |= m->changed_at[i->target + k] >= m->ran_at[i->b];
            if (again) pc = i->b - 1;
            continue;
        }
        default:
            if (i->code != ASSIGN && m->changed_at[i->a] < ran && m->changed_at[i->b] < ran) {
                m->ran_at[pc] = ++m->clock;
                continue;
            }
            operate(i->code, m->spare, m->slot[i->a], m->slot[i->b], size, input->lanes, n, W);
        }
        m->ran_at[pc] = ++m->clock;
        if (!ran || memcmp(m->spare, m->slot[i->target], sizeof(word) * size)) {
            word *old = m->slot[i->target];
            m->slot[i->target] = m->spare;
            m->spare = old;
            m->changed_at[i->target] = m->clock;
        }
    }
    return NULL;
}
