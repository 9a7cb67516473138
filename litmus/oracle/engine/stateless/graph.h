/* One execution, as it grows and is cut back. */

static inline const Action *action_at(const Search *x, const Graph *g, int e) { return &x->actions[g->at[e].action]; }
static inline int is_read(const Search *x, const Graph *g, int e) { return action_at(x, g, e)->kind == ACCESS_READ; }
static inline int is_write(const Search *x, const Graph *g, int e) { return action_at(x, g, e)->kind == ACCESS_WRITE; }
static inline int last_write(const Graph *g, int cell) { return g->at[cell].earlier; }

/* Loops over the entries of a thread, backwards from one. */
#define BACK(e, from, g, of) for (int e = (from); e != NONE && (g)->at[e].thread == (of); e = (g)->at[e].before)

static Graph *take_graph(Search *x) {
    Graph *g = x->spare ? x->spare : allocate(x, &x->blocks, sizeof(Graph));
    x->spare = g->spare;
    g->count = g->frozen = 0;
    memset(g->last, NONE, sizeof g->last);
    return g;
}

static void give_back(Search *x, Graph *g) { g->spare = x->spare, x->spare = g; }

/* NONE if the thread has not been started. */
static int next_action(Search *x, const Graph *g, int thread) {
    const int e = g->last[thread];
    if (e == NONE) return thread < x->host->roots ? child_of(x, thread, 0) : NONE;
    const Entry *last = &g->at[e];
    const Action *action = action_at(x, g, e);
    if (last->thread != thread) return child_of(x, action->root, 0);
    if (action->kind == ACCESS_READ) return child_of(x, last->action, action_at(x, g, last->source)->value);
    return action->kind == CHOICE ? child_of(x, last->action, last->source) : last->action + 1;
}

/* NONE if nothing has accessed it. */
static int find_cell(const Graph *g, int initial_write) {
    for (int e = g->count - 1; e >= 0; e--) if (g->at[e].action == initial_write) return e;
    return NONE;
}

static void advance(Search *x, Graph *g, int e) {
    if (g->at[e].role != ORDINARY) return;
    const int child = action_at(x, g, e)->starts;
    g->last[g->at[e].thread] = e;
    if (child == NONE) return;
    g->last[child] = e;
    if (child >= x->threads) x->threads = child + 1;
}

/* A read has no source yet, and a write no place in coherence order. */
static int push(Search *x, Graph *g, int thread, int action) {
    const int initial_write = x->actions[action].cell;
    int cell = NONE;
    if (g->count + 2 > MAX_EVENTS) give_up(x, TELL_TOO_LONG);
    if (initial_write != NONE && (cell = find_cell(g, initial_write)) == NONE) {
        cell = g->count++;
        g->at[cell] = (Entry){initial_write, NONE, NONE, NONE, cell, cell, cell, .role = INITIAL};
    }
    g->at[g->count] = (Entry){action, thread, g->last[thread], NONE, cell, NONE, NONE, .role = ORDINARY};
    advance(x, g, g->count);
    return g->count++;
}

static void pop(const Search *x, Graph *g) {
    const Entry *entry = &g->at[--g->count];
    const int child = x->actions[entry->action].starts;
    g->last[entry->thread] = entry->before;
    if (child != NONE) g->last[child] = NONE;
    if (g->count && entry->cell == g->count - 1) g->count--;
}

static void link_after(Graph *g, int write, int earlier) {
    const int later = g->at[earlier].later;
    g->at[write].earlier = earlier, g->at[write].later = later;
    g->at[earlier].later = g->at[later].earlier = write;
}

static void unlink_write(Graph *g, int write) {
    Entry *entry = &g->at[write];
    g->at[entry->earlier].later = entry->later, g->at[entry->later].earlier = entry->earlier;
    entry->earlier = entry->later = NONE;
}

/* The earliest write that coherence lets a thread's next access take or follow, after the entry `from`. */
static int floor_of(const Search *x, const Graph *g, int thread, int from, int cell) {
    if (x->host->coherent)
        BACK(e, from, g, thread) {
            if (g->at[e].cell != cell) continue;
            const int write = is_read(x, g, e) ? g->at[e].source : e;
            if (g->at[write].role != PROMISE) return write;
        }
    return cell;
}

/* The read of an update, if the model makes updates atomic. */
static int read_half(const Search *x, const Graph *g, int write) {
    const int number = action_at(x, g, write)->updates;
    if (number == NONE || !x->host->atomic) return NONE;
    BACK(e, g->at[write].before, g, g->at[write].thread)
        if (action_at(x, g, e)->number == number && is_read(x, g, e)) return g->at[e].cell == g->at[write].cell ? e : NONE;
    return NONE;
}

/* The read of the update that directly follows a write, so that no other write can. */
static int updater_of(const Search *x, const Graph *g, int write) {
    const int read = read_half(x, g, g->at[write].later);
    return read != NONE && g->at[read].source == write ? read : NONE;
}

/* Adds all that leads to the set by po and rf. The pieces of one write stay together. */
static void close_prefix(const Search *x, const Graph *g, word *set) {
    for (int top = g->count - 1, again; top >= 0; top = again) {
        again = NONE;
        for (int e = top; e >= 0; e--) {
            const Entry *entry = &g->at[e];
            if (!has(set, e)) continue;
            if (entry->before != NONE) put(set, entry->before);
            if (!is_read(x, g, e) || has(set, entry->source)) continue;
            put(set, entry->source);
            if (entry->source > e && entry->source > again) again = entry->source;
        }
        if (again != NONE) continue;
        for (int e = 0; e < g->count; e++)
            if (action_at(x, g, e)->joined && g->at[e].role == ORDINARY && is_write(x, g, e) && has(set, g->at[e].before))
                put(set, e);
    }
}

static void prefix_of(const Search *x, const Graph *g, int e, word *set) {
    memset(set, 0, sizeof(word) * MAX_WORDS);
    if (e != NONE) put(set, e);
    close_prefix(x, g, set);
}

/* A new graph of the `kept` entries, with the initial writes that they need. A read whose source is not kept has
   none. `moved` gets each entry's new place. */
static Graph *restricted(Search *x, const Graph *g, const word *kept, short *moved) {
    Graph *to = take_graph(x);
    word needed[MAX_WORDS] = {0};
    for (int e = 0; e < g->count; e++) {
        if (!has(kept, e) || g->at[e].role == INITIAL) continue;
        put(needed, e);
        if (g->at[e].cell != NONE) put(needed, g->at[e].cell);
    }
    for (int e = 0; e < g->count; e++) {
        moved[e] = has(needed, e) ? to->count++ : NONE;
        if (e < g->frozen) to->frozen = to->count;
    }
    EACH(e, needed, MAX_WORDS) {
        Entry *entry = &to->at[moved[e]];
        *entry = g->at[e];
        if (entry->before != NONE) entry->before = moved[entry->before];
        if (entry->cell != NONE) entry->cell = moved[entry->cell];
        if (is_read(x, g, e)) entry->source = moved[entry->source];
        if (entry->later != NONE) {
            while (moved[entry->later] == NONE) entry->later = g->at[entry->later].later;
            while (moved[entry->earlier] == NONE) entry->earlier = g->at[entry->earlier].earlier;
            entry->later = moved[entry->later], entry->earlier = moved[entry->earlier];
        }
        advance(x, to, moved[e]);
    }
    return to;
}

static word identity_of(const Graph *g, int e) {
    return e == NONE ? 0 : (word)g->at[e].action << 32 | (g->at[e].thread + 1) << 8 | g->at[e].role;
}

/* It does not depend on the order in which entries were added. */
static Key key_of(const Search *x, const Graph *g) {
    Key key = {0, 0};
    for (int e = 0; e < g->count; e++) {
        const Entry *entry = &g->at[e];
        const word source = is_read(x, g, e) ? identity_of(g, entry->source) : (word)entry->source;
        add_part(&key, identity_of(g, e), source, identity_of(g, entry->earlier));
    }
    return key;
}
