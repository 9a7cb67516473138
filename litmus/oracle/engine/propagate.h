/* Work out what follows from the decisions so far: values, which events happen, and what coherence forces. */

typedef struct {
    const Problem *p;
    State *s;
    int changed, conflict;
} Work;

static inline number wrap(number v, int bits, int is_signed) {
    unumber high = (unumber)v << (128 - bits);
    return is_signed ? (number)high >> (128 - bits) : (number)(high >> (128 - bits));
}

static number arithmetic(int op, number a, number b) {
    unumber x = a, y = b;
    switch (op) {
    case ADD: return x + y;
    case SUB: return x - y;
    case MUL: return x * y;
    case DIV: return b == 0 ? 0 : b == -1 ? (number)-x : a / b;
    case MOD: return b == 0 || b == -1 ? 0 : a % b;
    case UDIV: return y ? x / y : 0;
    case UMOD: return y ? x % y : 0;
    case AND: return a & b;
    case OR: return a | b;
    case XOR: return a ^ b;
    case SHL: return x << (y & 127);
    case SHR: return a >> (y & 127);
    case USHR: return x >> (y & 127);
    case EQ: return a == b;
    case LT: return a < b;
    default: return x < y;
    }
}

static inline int source_of(const State *s, const Node *n) { return n->op == READ ? s->rf[n->a] : s->last[n->a]; }

static inline int compute(const Problem *p, const State *s, const Node *n, number *out) {
    int from = n->a;
    switch (n->op) {
    case CONSTANT: memcpy(out, p->constants + sizeof(number) * n->a, sizeof(number)); return 1;
    case CHOICE: return 0;
    case READ:
        if (is_false(s, p->event[n->a].guard)) return *out = 0, 1;
        /* fall through */
    case FINAL:
        if (source_of(s, n) == NONE) return 0;
        from = p->event[source_of(s, n)].value;
        /* fall through */
    case WRAP: return s->status[from] && (*out = wrap(s->value[from], n->b, n->c), 1);
    case SELECT:
        if (s->status[n->a]) from = s->value[n->a] ? n->b : n->c;
        else if (s->status[n->c] && s->value[n->b] == s->value[n->c]) from = n->b;
        else return 0;
        return s->status[from] && (*out = s->value[from], 1);
    case FLOAT:
        return s->status[n->a] && s->status[n->b] && (*out = floating(n->c, s->value[n->a], s->value[n->b]), 1);
    default:
        return s->status[n->a] && s->status[n->b] && (*out = arithmetic(n->op, s->value[n->a], s->value[n->b]), 1);
    }
}

static void assume(Work *w, int node, number value) {
    State *s = w->s;
    if (s->status[node]) {
        w->conflict |= s->value[node] != value;
        return;
    }
    s->status[node] = w->p->node[node].op == CHOICE ? DERIVED : ASSUMED;
    s->value[node] = value;
    w->changed = 1;
}

/* What an assumed value says about its operands. */
static void infer(Work *w, const Node *n, number value) {
    const State *s = w->s;
    if (n->op == SELECT) {
        if (s->status[n->a]) assume(w, s->value[n->a] ? n->b : n->c, value);
        else if (s->status[n->b] && s->value[n->b] != value) assume(w, n->a, 0), assume(w, n->c, value);
        else if (s->status[n->c] && s->value[n->c] != value) assume(w, n->a, 1), assume(w, n->b, value);
    } else if (n->op == EQ && value) {
        if (s->status[n->b]) assume(w, n->a, s->value[n->b]);
        else if (s->status[n->a]) assume(w, n->b, s->value[n->a]);
    }
}

static void evaluate(Work *w) {
    const Problem *p = w->p;
    State *s = w->s;
    int assumed = 0;
    for (int i = 0; i < p->nodes; i++) {
        number value;
        if (s->status[i] == DERIVED) continue;
        if (compute(p, s, &p->node[i], &value)) {
            assume(w, i, value);
            s->status[i] = DERIVED;
        }
        assumed |= s->status[i] == ASSUMED;
    }
    for (int i = p->nodes - 1; assumed && i >= 0; i--)
        if (s->status[i] == ASSUMED) infer(w, &p->node[i], s->value[i]);
    for (int e = 0; e < p->events; e++) {
        int guard = p->event[e].guard;
        if (is_true(s, guard)) put(s->must, e);
        else if (s->status[guard]) drop(s->may, e);
    }
}

static void order(Work *w, int a, int b) {
    const Problem *p = w->p;
    State *s = w->s;
    if (is_before(p, s, a, b)) return;
    if (a == b || is_before(p, s, b, a)) {
        w->conflict = 1;
        return;
    }
    const List *writes = &p->writes[p->event[a].cell];
    for (int i = 0; i < writes->count; i++) {
        int x = writes->at[i];
        if (x != a && !is_before(p, s, x, a)) continue;
        for (int k = 0; k < p->words; k++) s->co[x * p->words + k] |= s->co[b * p->words + k];
        put(s->co + x * p->words, b);
    }
    w->changed = 1;
}

/* Whoever takes a value from a write assumes that the write happens. */
static void take(Work *w, int *reader, int write) {
    *reader = write;
    assume(w, w->p->event[write].guard, 1);
    put(w->s->must, write);
    w->changed = 1;
}

static inline int seen_by(const Problem *p, const State *s, int e) {
    return !has(s->must, e) ? NONE : p->event[e].access == ACCESS_WRITE ? e : s->rf[e];
}

/* The writes that a read may still take, the one that its thread saw last first. Returns how many. */
static int candidates(const Problem *p, const State *s, int read, int *out) {
    const Event *r = &p->event[read];
    const List *writes = &p->writes[r->cell], *accesses = &p->accesses[r->cell];
    int earlier = writes->at[0], later = NONE, own = NONE, count = 0;
    for (int i = 0; p->coherent && i < accesses->count && later == NONE; i++) {
        int e = accesses->at[i], seen = seen_by(p, s, e);
        if (p->event[e].thread != r->thread || seen == NONE) continue;
        if (e > read) later = seen;
        else earlier = seen, own = seen == e ? e : own;
    }
    const Node *typed = &p->node[r->value];
    const int wanted = typed->op == READ && typed->a == read && s->status[r->value];
    for (int i = 0; i < writes->count; i++) {
        int write = writes->at[i], value = p->event[write].value;
        if (!has(s->may, write)) continue;
        if (wanted && s->status[value] && wrap(s->value[value], typed->b, typed->c) != s->value[r->value]) continue;
        if (p->coherent) {
            if (p->event[write].thread == r->thread && (write > read || write < own)) continue;
            if (is_before(p, s, write, earlier) || (later != NONE && is_before(p, s, later, write))) continue;
        }
        out[count++] = write;
        if (write == earlier) out[count - 1] = out[0], out[0] = write;
    }
    return count;
}

static void keep_coherent(Work *w, int cell) {
    const Problem *p = w->p;
    State *s = w->s;
    const List *accesses = &p->accesses[cell];
    int thread = NONE, previous = NONE;
    for (int i = 1; i < accesses->count; i++) {
        int e = accesses->at[i], seen = seen_by(p, s, e);
        if (seen == NONE) continue;
        if (seen == e) {
            order(w, accesses->at[0], e);
            if (s->last[cell] != NONE && s->last[cell] != e) order(w, e, s->last[cell]);
        }
        if (p->coherent && p->event[e].thread == thread && (seen == e || seen != previous)) order(w, previous, seen);
        thread = p->event[e].thread;
        previous = seen;
    }
}

/* No other thread's write comes between the write that an update reads and its own. */
static void keep_atomic(Work *w, const Fact *rmw) {
    const Problem *p = w->p;
    State *s = w->s;
    int from = s->rf[rmw->source], to = rmw->target, cell = p->event[to].cell;
    if (from == NONE || !has(s->must, to) || !is_true(s, rmw->guard) || p->event[from].cell != cell) return;
    for (int i = 0; i < p->writes[cell].count; i++) {
        int other = p->writes[cell].at[i];
        if (other == from || p->event[other].thread == p->event[to].thread) continue;
        if (is_before(p, s, from, other)) order(w, to, other);
        else if (is_before(p, s, other, to)) order(w, other, from);
    }
}

/* False if the decisions contradict each other. */
static int propagate(Work *w) {
    const Problem *p = w->p;
    State *s = w->s;
    do {
        w->changed = 0;
        evaluate(w);
        for (int cell = 0; cell < p->cells; cell++) keep_coherent(w, cell);
        for (int i = 0; p->atomic && i < p->facts && p->fact[i].name == FACT_RMW; i++) keep_atomic(w, &p->fact[i]);
        if (w->changed || w->conflict) continue;
        for (int e = 0; e < p->events; e++) {
            if (p->event[e].access != ACCESS_READ || s->rf[e] != NONE || !has(s->must, e)) continue;
            int choices[MAX_WORDS * 64], count = candidates(p, s, e, choices);
            if (count == 0) return 0;
            if (count == 1) take(w, &s->rf[e], choices[0]);
        }
    } while (w->changed && !w->conflict);
    return !w->conflict;
}
