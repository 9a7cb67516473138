/* Judge an execution that the search has reached, and tell Python what is new. */

/* The search takes for granted that an access can always follow the latest write, and does not run the model then.
   It tests that on each execution that it shows, on the first ones that it reaches, and on a sample of the rest. */
enum { ALL_CONFIRMED = 1024, SAMPLE = 16 };

static void confirm(Search *x, const Graph *g) {
    if (!is_consistent(x, g)) give_up(x, TELL_NOT_EXTENSIBLE);
}

static void show(Search *x, const Graph *g, int question, int a, int b, int c) {
    confirm(x, g);
    for (int thread = 0; thread < MAX_THREADS; thread++) x->host->ends[thread] = next_action(x, g, thread);
    x->host->entries = g->at, x->host->count = g->count;
    ask(x, question, a, b, c);
}

/* Shows only what leads to the entries `a` and `b`. */
static NOINLINE void show_cause(Search *x, const Graph *g, int question, int subject, int a, int b) {
    word kept[MAX_WORDS] = {0};
    short moved[MAX_EVENTS];
    if (a != NONE) put(kept, a), put(kept, b);
    close_prefix(x, g, kept);
    Graph *cause = restricted(x, g, kept, moved);
    show(x, cause, question, subject, a == NONE ? NONE : moved[a], a == NONE ? NONE : moved[b]);
    give_back(x, cause);
}

static void show_raised(Search *x, const Graph *g, const Instruction *check) {
    const Model *m = &x->evaluators[CHECKS].model;
    const int W = x->base->W, is_set = m->is_set[check->target];
    if (check->a == EMPTY)
        for (int a = 0; a < (is_set ? 1 : g->count); a++)
            EACH(b, m->slot[check->target] + a * W, W)
                return show_cause(x, g, TELL_RAISED, check - m->code, is_set ? b : a, b);
    show(x, g, TELL_RAISED, check - m->code, NONE, NONE);
}

/* A write to memory that another thread has freed. */
static void seek_misuse(Search *x, const Graph *g) {
    for (int e = 0; e < g->count && !x->told[TELL_MISUSE]; e++) {
        if (!action_at(x, g, e)->is_last || g->at[e].role != ORDINARY) continue;
        const int next = g->at[e].later;
        if (next == NONE || next == g->at[e].cell || g->at[next].thread == g->at[e].thread) continue;
        x->told[TELL_MISUSE] = 1;
        show_cause(x, g, TELL_MISUSE, g->at[next].thread, e, next);
    }
}

/* Python hears of each check that the graph raises, and takes it out of the code. */
static void judge(Search *x, const Graph *g) {
    for (const Instruction *check; (check = evaluate(x, g, CHECKS));) show_raised(x, g, check);
    seek_misuse(x, g);
}

/* The thread has failed, or is in doubt. A race on the way there is told first. */
static void report_end(Search *x, const Graph *g, int thread, int question) {
    if (x->told[question]) return;
    x->told[question] = 1;
    judge(x, g);
    show_cause(x, g, question, thread, g->last[thread], g->last[thread]);
}

/* Whether each read of an idle thread's last turn would find the same again. */
static int is_stuck(const Search *x, const Graph *g, int thread, int since) {
    BACK(e, g->last[thread], g, thread) {
        if (action_at(x, g, e)->number < since) break;
        if (is_read(x, g, e)
            && action_at(x, g, g->at[e].source)->value != action_at(x, g, last_write(g, g->at[e].cell))->value)
            return 0;
    }
    return 1;
}

/* No thread can go on. */
static void report_execution(Search *x, const Graph *g) {
    Key outcome = {0, 0};
    int hangs = 0, exits = 0;
    if (x->judged++ < ALL_CONFIRMED || x->judged % SAMPLE == 0) confirm(x, g);
    judge(x, g);
    for (int thread = 0; thread < x->threads; thread++) {
        const int next = next_action(x, g, thread);
        if (next == NONE) continue;
        const Action *end = &x->actions[next];
        if (end->kind == FINISHED) {
            add_part(&outcome, 0, thread, end->value);
            exits |= end->is_last;
        } else if (end->kind == ENDLESS || (end->kind == IDLE && is_stuck(x, g, thread, end->value))) {
            hangs |= thread < x->host->roots;
        } else {
            x->host->blocked++;
            return;
        }
    }
    if (hangs && !exits) {
        x->host->blocked++;
        if (!x->told[TELL_HANG]) show(x, g, TELL_HANG, 0, 0, 0);
        x->told[TELL_HANG] = 1;
        return;
    }
    x->host->executions++;
    x->host->cyclic += g->frozen > 0;
    for (int e = 0; e < g->count; e++)
        if (action_at(x, g, e)->observed && last_write(g, e) != e)
            add_part(&outcome, 1, g->at[e].action, action_at(x, g, last_write(g, e))->value);
    if (is_new(x, &x->outcomes, outcome)) show(x, g, TELL_OUTCOME, 0, 0, 0);
}
