/* Add a choice or a write to a graph in each way that the model allows. */

typedef void Continuation(Search *x, Graph *g);

/* Who reads a write that is being placed. Where a whole read cannot take it, it cannot at an earlier place either. */
enum { NO_READER, ONE_READER, ANY_READERS };

/* Whether an access that cannot take or follow some write cannot take or follow an earlier one either. */
static int is_monotone(const Search *x, const Action *action) {
    return x->host->atomic && !action->joined && action->updates == NONE;
}

static void place_write(Search *x, Graph *g, int write, int readers, Continuation *then) {
    const Entry *entry = &g->at[write];
    const Action *action = action_at(x, g, write);
    const int floor = floor_of(x, g, entry->thread, entry->before, entry->cell), last = last_write(g, entry->cell);
    const int read = read_half(x, g, write);
    const int is_plain = !action->joined && (action->updates == NONE || (read != NONE && read == entry->before));
    for (int after = read != NONE && g->at[read].source == floor ? floor : last;; after = g->at[after].earlier) {
        if (updater_of(x, g, after) == NONE) {
            link_after(g, write, after);
            const int allowed = (readers == NO_READER && after == last && is_plain) || is_consistent(x, g);
            if (allowed) then(x, g);
            unlink_write(g, write);
            if (!allowed && readers != ANY_READERS && is_monotone(x, action)) return;
        }
        if (after == floor) return;
    }
}

/* Also for a fence, which has one option. */
static void add_choice(Search *x, Graph *g, int thread, int action, Continuation *then) {
    const int e = push(x, g, thread, action), options = x->actions[action].kind == CHOICE ? x->actions[action].value : 1;
    for (int option = 0; option < options; option++) g->at[e].source = option, then(x, g);
    pop(x, g);
}

/* The earliest write that the last entry may read. A thread's first read takes the write that started it. */
static int earliest_source(const Search *x, const Graph *g, int read) {
    const Entry *entry = &g->at[read];
    const int before = entry->before;
    if (before != NONE && g->at[before].thread != entry->thread && g->at[before].cell == entry->cell) return before;
    return floor_of(x, g, entry->thread, before, entry->cell);
}

/* The thread that is in the middle of an instruction, if there is one. */
static int urgent_thread(Search *x, const Graph *g) {
    int found = NONE, most = 0;
    for (int thread = 0; thread < x->threads; thread++) {
        const int next = next_action(x, g, thread);
        if (next != NONE && x->actions[next].urgency > most) found = thread, most = x->actions[next].urgency;
    }
    return found;
}
