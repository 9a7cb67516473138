/* Choose what to decide next: only what a wanted value rests on, and what failed last before the rest. */

enum { NOTHING, READS_FROM, LAST_WRITE, TRUTH, ORDER };
typedef struct { int kind, a, b; } Decision;
static const Decision NO_DECISION = {NOTHING, 0, 0};

enum { REMEMBERED = 64 };
typedef struct {
    const Problem *p;
    long walk, *walked_at;
    int guess; /* a condition that a walk could not resolve, because it rests on itself */
    int stuck; /* some value rests on itself */
    Decision failed[REMEMBERED];
    int failures;
} Chooser;

static void start_walk(Chooser *c) {
    c->walk++;
    c->guess = NONE;
    c->stuck = 0;
}

static Decision toward(Chooser *c, const State *s, int node);

static Decision through(Chooser *c, const State *s, int node) {
    return s->status[node] ? NO_DECISION : toward(c, s, node);
}

static Decision through_condition(Chooser *c, const State *s, int node) {
    Decision d = toward(c, s, node);
    if (!d.kind && c->guess == NONE) c->guess = node;
    return d;
}

/* An open decision that the node's value rests on. */
static Decision toward(Chooser *c, const State *s, int node) {
    if (s->status[node] == DERIVED || c->walked_at[node] == c->walk) return NO_DECISION;
    c->walked_at[node] = c->walk;
    const Node *n = &c->p->node[node];
    switch (n->op) {
    case CHOICE: return (Decision){TRUTH, node, 0};
    case READ:
        if (!s->status[c->p->event[n->a].guard]) return through_condition(c, s, c->p->event[n->a].guard);
        /* fall through */
    case FINAL:
        if (source_of(s, n) == NONE) return (Decision){n->op == READ ? READS_FROM : LAST_WRITE, n->a, 0};
        return through(c, s, c->p->event[source_of(s, n)].value);
    case WRAP: return through(c, s, n->a);
    case SELECT:
        if (!s->status[n->a]) return through_condition(c, s, n->a);
        return through(c, s, s->value[n->a] ? n->b : n->c);
    default: {
        Decision d = through(c, s, n->a);
        if (!d.kind) d = through(c, s, n->b);
        if (!d.kind && n->op >= EQ && n->op <= ULT && !s->status[node] && c->guess == NONE) c->guess = node;
        return d;
    }
    }
}

static Decision settle(Chooser *c, const State *s, int node, int is_condition) {
    if (s->status[node] == DERIVED) return NO_DECISION;
    Decision d = is_condition && !s->status[node] ? through_condition(c, s, node) : toward(c, s, node);
    c->stuck |= !d.kind;
    return d;
}

static Decision guessed(const Chooser *c) { return c->guess == NONE ? NO_DECISION : (Decision){TRUTH, c->guess, 0}; }

static Decision for_outputs(Chooser *c, const State *s) {
    start_walk(c);
    for (int i = 0; i < c->p->outputs; i++) {
        if (s->status[c->p->output[i]]) continue;
        Decision d = settle(c, s, c->p->output[i], 0);
        if (d.kind) return d;
    }
    return guessed(c);
}

static int is_open(const Problem *p, const State *s, Decision d) {
    switch (d.kind) {
    case READS_FROM: return has(s->must, d.a) && s->rf[d.a] == NONE;
    case LAST_WRITE: return s->last[d.a] == NONE;
    case TRUTH: return !s->status[d.a];
    default:
        return has(s->must, d.a) && has(s->must, d.b) && !is_before(p, s, d.a, d.b) && !is_before(p, s, d.b, d.a);
    }
}

/* Trying the latest failures first keeps the search from repeating one under unrelated decisions. */
static void remember_failure(Chooser *c, Decision d) {
    int at = 0;
    while (at < c->failures && memcmp(&c->failed[at], &d, sizeof d)) at++;
    if (at == REMEMBERED) at--;
    else if (at == c->failures) c->failures++;
    memmove(c->failed + 1, c->failed, sizeof d * at);
    c->failed[0] = d;
}

/* `sought` holds the events of which the search wants some to happen, or is null. */
static Decision for_completion(Chooser *c, const State *s, const word *sought) {
    const Problem *p = c->p;
    Decision d;
    start_walk(c);
    for (int i = 0; i < c->failures; i++)
        if (is_open(p, s, c->failed[i])) return c->failed[i];
    if (sought) EACH(e, sought, p->words) if ((d = settle(c, s, p->event[e].guard, 1)).kind) return d;
    for (int i = p->nodes - 1; i >= 0; i--)
        if (s->status[i] == ASSUMED && (d = settle(c, s, i, 0)).kind) return d;
    for (int e = 0; e < p->events; e++)
        if ((d = settle(c, s, p->event[e].guard, 1)).kind) return d;
    for (int e = 0; e < p->events; e++)
        if (p->event[e].access == ACCESS_READ && is_open(p, s, d = (Decision){READS_FROM, e, 0})) return d;
    for (int cell = 0; cell < p->cells; cell++) {
        const List *writes = &p->writes[cell];
        for (int j = 2; j < writes->count; j++)
            for (int i = j - 1; i > 0; i--)
                if (is_open(p, s, d = (Decision){ORDER, writes->at[i], writes->at[j]})) return d;
    }
    for (int i = 0; i < p->facts; i++)
        if (has(s->must, p->fact[i].source) && (d = settle(c, s, p->fact[i].guard, 1)).kind) return d;
    EACH(e, s->must, p->words) if ((d = settle(c, s, p->event[e].value, 0)).kind) return d;
    for (int i = 0; i < p->outputs; i++)
        if ((d = settle(c, s, p->output[i], 0)).kind) return d;
    return guessed(c);
}
