/* Threads that wait: which one runs next, and when a wait can no longer end. */

/* The thread's next action is a read, and it would be blocked by the latest write. */
static int would_wait(Search *x, const Graph *g, int action) {
    const Action *read = &x->actions[action];
    if (read->kind != ACCESS_READ) return 0;
    const int cell = find_cell(g, read->cell), write = cell == NONE ? read->cell : g->at[last_write(g, cell)].action;
    return is_blocked(x, child_of(x, action, x->actions[write].value));
}

/* Whether an older write may let a waiting thread go on. */
static int may_pass(const Search *x, const Graph *g, int thread, int action) {
    const int cell = find_cell(g, x->actions[action].cell);
    if (cell == NONE) return 0;
    for (int e = floor_of(x, g, thread, g->last[thread], cell); e != last_write(g, cell); e = g->at[e].later) {
        const int child = known_child(x, action, action_at(x, g, e)->value);
        if (!child || !is_blocked(x, child)) return 1;
    }
    return 0;
}

/* Any order of threads finds every execution. It finds fewer blocked ones if those that would wait come last. */
enum { OVER, WAITING, WAITING_OR_STALE, RUNNING };

static int readiness(Search *x, const Graph *g, int thread) {
    const int action = next_action(x, g, thread);
    if (action == NONE || x->actions[action].kind > CHOICE) return OVER;
    if (!would_wait(x, g, action)) return RUNNING;
    return may_pass(x, g, thread, action) ? WAITING_OR_STALE : WAITING;
}

static int next_thread(Search *x, const Graph *g) {
    int found = NONE;
    for (int thread = 0, best = OVER; thread < x->threads && best != RUNNING; thread++) {
        const int ready = readiness(x, g, thread);
        if (ready > best) found = thread, best = ready;
    }
    return found;
}

/* Whether the read's source is overwritten by a write that was added before the read, or that is in the set. */
static int is_stale(const Graph *g, int e, int source, const word *seen) {
    for (int write = g->at[source].later; write != g->at[e].cell; write = g->at[write].later)
        if (write < e || has(seen, write)) return 1;
    return 0;
}

/* A blocked thread goes on only if a write revisits its last read, which that write must not see as stale. */
static int is_blocked_for_good(Search *x, const Graph *g, int thread) {
    int read = NONE;
    BACK(e, g->last[thread], g, thread) if (is_read(x, g, e)) { read = e; break; }
    if (read == NONE || action_at(x, g, read)->joined || g->at[read].source == last_write(g, g->at[read].cell)) return 0;
    for (int other = 0; other < x->threads; other++) {
        word prefix[MAX_WORDS];
        if (readiness(x, g, other) <= WAITING) continue;
        prefix_of(x, g, g->last[other], prefix);
        if (!is_stale(g, read, g->at[read].source, prefix)) return 0;
    }
    return 1;
}
