/* Load buffering: find the executions that have cycles of po and rf.

   Take a read, and a write that it leads to by po and rf but not by the model's causal order. The read's thread is
   cut off there and runs again, with the read taking that write. What the thread wrote after the cut, others may have
   read. Those writes stay as promises, which it must fulfil by writing the same values again.

   If it does, the cycles and all that leads to them are a seed. The search later goes on from each distinct seed,
   and never changes it. A read of a seed takes a later write in this same way, which gives another seed. */

static int is_owed(const Search *x, const Graph *g, int promise) {
    if (g->at[promise].role != PROMISE) return 0;
    if (promise == x->goal.write) return 1;
    for (int e = 0; e < g->count; e++) if (g->at[e].source == promise && is_read(x, g, e)) return 1;
    return 0;
}

/* The entries that lead to a cycle: what is left when those that lead to nothing are taken off. */
static void find_cycles(const Search *x, const Graph *g, word *left) {
    for (int e = 0; e < g->count; e++) if (g->at[e].role == ORDINARY) put(left, e);
    for (int peeled = 1; peeled;) {
        word needed[MAX_WORDS] = {0};
        EACH(e, left, MAX_WORDS) if (is_read(x, g, e) && g->at[e].source > e) put(needed, g->at[e].source);
        peeled = 0;
        for (int e = g->count - 1; e >= 0; e--) {
            if (!has(left, e)) continue;
            if (!has(needed, e)) { drop(left, e), peeled = 1; continue; }
            if (g->at[e].before != NONE) put(needed, g->at[e].before);
            if (is_read(x, g, e)) put(needed, g->at[e].source);
        }
    }
}

static NOINLINE void add_seed(Search *x, const Graph *g) {
    word kept[MAX_WORDS] = {0};
    short moved[MAX_EVENTS];
    find_cycles(x, g, kept);
    if (is_empty(kept, MAX_WORDS)) return;
    close_prefix(x, g, kept);
    Graph *base = restricted(x, g, kept, moved);
    if (is_new(x, &x->seeds_seen, key_of(x, base)) && is_consistent(x, base)) {
        Seed *seed = allocate(x, &x->blocks, sizeof(Seed) + sizeof(Entry) * base->count);
        memcpy(seed->at, base->at, sizeof(Entry) * (seed->count = base->count));
        *x->last_seed = seed, x->last_seed = &seed->next;
    }
    give_back(x, base);
}

static Continuation run_again;

static void read_again(Search *x, Graph *g, int thread, int action) {
    const int read = push(x, g, thread, action), cell = g->at[read].cell;
    if (thread == x->goal.thread && x->actions[action].number == x->goal.number) {
        const Entry *write = &g->at[x->goal.write];
        g->at[read].source = write->role == FULFILLED ? write->source : x->goal.write;
        if (write->cell == cell && is_consistent(x, g)) run_again(x, g);
    } else {
        const int floor = earliest_source(x, g, read), last = last_write(g, cell);
        for (int write = last;; write = g->at[write].earlier) {
            g->at[read].source = write;
            if (floor == last || is_consistent(x, g)) run_again(x, g);
            if (write == floor) break;
        }
        for (int e = 0; e < read; e++) {
            if (g->at[e].role != PROMISE || g->at[e].cell != cell || g->at[e].thread == thread) continue;
            g->at[read].source = e;
            if (is_consistent(x, g)) run_again(x, g);
        }
    }
    pop(x, g);
}

static void redirect(const Search *x, Graph *g, int from, int to) {
    for (int e = 0; e < g->count; e++) if (g->at[e].source == from && is_read(x, g, e)) g->at[e].source = to;
}

static void write_again(Search *x, Graph *g, int thread, int action) {
    const int write = push(x, g, thread, action);
    int is_the_same = 0;
    for (int e = 0; e < write; e++) {
        Entry *promise = &g->at[e];
        if (promise->thread != thread || promise->cell != g->at[write].cell || !is_owed(x, g, e)) continue;
        if (action_at(x, g, e)->value != x->actions[action].value) continue;
        is_the_same |= action_at(x, g, e)->number == x->actions[action].number;
        redirect(x, g, e, write);
        promise->role = FULFILLED, promise->source = write;
        place_write(x, g, write, ANY_READERS, run_again);
        promise->role = PROMISE, promise->source = NONE;
        redirect(x, g, write, e);
    }
    if (!is_the_same) place_write(x, g, write, ANY_READERS, run_again);
    pop(x, g);
}

/* The goal's write comes first if it is at hand, so that its read finds all its pieces. The read's thread is next,
   so that the others find its new writes. */
static int owing_thread(Search *x, const Graph *g) {
    const Entry *write = &g->at[x->goal.write];
    if (write->role == PROMISE && next_action(x, g, write->thread) == write->action) return write->thread;
    const int own = x->goal.thread, next = next_action(x, g, own);
    if (next == NONE || x->actions[next].number <= x->goal.number) return own;
    int found = NONE;
    for (int e = 0; e < g->count && found != own; e++) if (is_owed(x, g, e)) found = g->at[e].thread;
    return found;
}

static void run_again(Search *x, Graph *g) {
    spend(x, 16);
    int thread = urgent_thread(x, g);
    if (thread == NONE && (thread = owing_thread(x, g)) == NONE) return add_seed(x, g);
    const int action = next_action(x, g, thread);
    if (action == NONE || x->actions[action].kind > CHOICE) return;
    if (x->actions[action].kind == ACCESS_READ) read_again(x, g, thread, action);
    else if (x->actions[action].kind == ACCESS_WRITE) write_again(x, g, thread, action);
    else add_choice(x, g, thread, action, run_again);
}

static const word *row_of(const Graph *g, const word *order, int e) { return order + e * ((g->count + 63) / 64); }

/* Adds what the causal order puts after the set, and the other pieces of those accesses. */
static void spread_influence(const Search *x, const Graph *g, const word *order, word *set) {
    word done[MAX_WORDS] = {0};
    for (int grown = 1; grown;) {
        grown = 0;
        for (int e = 0; e < g->count; e++) {
            const int before = g->at[e].before;
            if (action_at(x, g, e)->joined && has(set, e) != has(set, before)) put(set, e), put(set, before), grown = 1;
            if (!has(set, e) || has(done, e)) continue;
            for (int k = 0; k * 64 < g->count; k++) set[k] |= row_of(g, order, e)[k];
            put(done, e), grown = 1;
        }
    }
}

/* Whether a write that is cut off may come back with another value or address, or not at all. */
static int may_change(const Search *x, const Graph *g, const word *cut, int write) {
    const int depends = action_at(x, g, write)->depends;
    int first = write;
    BACK(e, write, g, g->at[write].thread) {
        if (!has(cut, e)) return 0;
        if (action_at(x, g, e)->number <= depends) return 1;
        first = e;
    }
    return g->at[first].before != NONE && has(cut, g->at[first].before);
}

/* What else must run again: the rest of each thread and access, and each read of a write that may change. */
static void spread_cut(const Search *x, const Graph *g, const word *kept, const word *influenced, word *cut) {
    for (int grown = 1; grown;) {
        grown = 0;
        EACH(e, kept, MAX_WORDS) {
            const Entry *entry = &g->at[e];
            if (has(cut, e)) {
                if (action_at(x, g, e)->joined && !has(cut, entry->before)) put(cut, entry->before), grown = 1;
            } else if ((entry->before != NONE && has(cut, entry->before))
                       || (is_read(x, g, e) && has(cut, entry->source) && has(influenced, entry->source)
                           && may_change(x, g, cut, entry->source))) {
                put(cut, e), grown = 1;
            }
        }
    }
}

/* The writes that are cut off and that another thread has read, with all their pieces. */
static void find_promises(const Search *x, const Graph *g, const word *kept, const word *cut, word *promises) {
    EACH(e, kept, MAX_WORDS) {
        const int source = g->at[e].source;
        if (is_read(x, g, e) && g->at[source].thread != g->at[e].thread && action_at(x, g, source)->starts == NONE)
            put(promises, source);
    }
    for (int e = g->count - 1; e >= 0; e--)
        if (has(promises, e) && action_at(x, g, e)->joined) put(promises, g->at[e].before);
    EACH(e, kept, MAX_WORDS) if (action_at(x, g, e)->joined && has(promises, g->at[e].before)) put(promises, e);
    for (int k = 0; k < MAX_WORDS; k++) promises[k] &= cut[k];
}

/* The `write` may have no place in coherence order yet. */
static NOINLINE void try_cycle(Search *x, const Graph *g, int read, int write, const word *prefix,
                                                const word *order) {
    word kept[MAX_WORDS], influenced[MAX_WORDS], cut[MAX_WORDS] = {0}, promises[MAX_WORDS] = {0};
    short moved[MAX_EVENTS];
    memcpy(kept, prefix, sizeof kept);
    for (int e = 0; e < g->frozen; e++) put(kept, e);
    const int rival = g->at[write].later == NONE ? write : updater_of(x, g, write);
    if (rival != NONE && has(kept, rival)) put(cut, rival);
    put(cut, read);
    memcpy(influenced, cut, sizeof cut);
    spread_influence(x, g, order, influenced);
    spread_cut(x, g, kept, influenced, cut);
    put(promises, write);
    find_promises(x, g, kept, cut, promises);

    Graph *marked = take_graph(x);
    memcpy(marked->at, g->at, sizeof(Entry) * (marked->count = g->count));
    EACH(e, promises, MAX_WORDS) {
        if (marked->at[e].later != NONE) unlink_write(marked, e);
        marked->at[e].role = PROMISE, marked->at[e].before = NONE;
    }
    for (int k = 0; k < MAX_WORDS; k++) kept[k] = (kept[k] & ~cut[k]) | promises[k];
    Graph *start = restricted(x, marked, kept, moved);
    give_back(x, marked);

    x->goal = (Goal){g->at[read].thread, action_at(x, g, read)->number, moved[write]};
    Key key = key_of(x, start);
    add_part(&key, identity_of(g, read), identity_of(g, write), 1);
    spend(x, g->count);
    if (is_new(x, &x->goals_seen, key)) run_again(x, start);
    give_back(x, start);
}

/* Tries each read of an execution that is over with each later write of its cell. */
static NOINLINE void seek_cycles(Search *x, const Graph *g) {
    if (!x->host->code[ORDER]) return;
    const word *order = causal_order(x, g);
    for (int read = 0; read < g->count; read++) {
        const Entry *entry = &g->at[read];
        if (!is_read(x, g, read)) continue;
        for (int write = g->at[entry->source].later; write != entry->cell; write = g->at[write].later) {
            word prefix[MAX_WORDS];
            if (entry->thread == g->at[write].thread || has(row_of(g, order, read), write)) continue;
            if (action_at(x, g, write)->starts != NONE) continue;
            prefix_of(x, g, write, prefix);
            if (read < g->frozen || has(prefix, read)) try_cycle(x, g, read, write, prefix, order);
        }
    }
}

/* An update that has lost its place to another one is in no execution that is over. If it cannot revisit that
   other's read, this is its chance. */
static void seek_cycle_of_updates(Search *x, const Graph *g, int write, const word *prefix) {
    const int own = read_half(x, g, write), read = own == NONE ? NONE : updater_of(x, g, g->at[own].source);
    if (!x->host->code[ORDER] || read == NONE || (read >= g->frozen && !has(prefix, read))) return;
    const word *order = causal_order(x, g);
    if (!has(row_of(g, order, read), write)) try_cycle(x, g, read, write, prefix, order);
}
