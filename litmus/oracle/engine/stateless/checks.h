/* Run the model on a graph. An event's number is its entry's. Choices are no events, and a promise is a write with
   no tags, no thread and no place in coherence order. */

enum { RELATION_WORDS = (MAX_EVENTS + 1) * MAX_WORDS };

typedef struct Base {
    const Search *x;
    const Graph *g;
    int W;
    word sets[SET_IW + 1][MAX_WORDS], of_thread[MAX_THREADS][MAX_WORDS];
    short numbered[MAX_THREADS][MAX_EVENTS]; /* the entry of each of a thread's events */
    char lanes[MAX_EVENTS];
    word order[RELATION_WORDS]; /* a copy of the causal order, which outlives the code */
} Base;

static int is_event(const Search *x, const Graph *g, int e) {
    return g->at[e].role != FULFILLED && action_at(x, g, e)->kind != CHOICE;
}

static void gather_facts(const Base *base, int e, int from, int to) {
    const Search *x = base->x;
    for (const uint32_t *fact = x->host->facts + from; fact < x->host->facts + to; fact += 2 + fact[1]) {
        word *out = x->facts + (size_t)fact[0] * RELATION_WORDS;
        if (!fact[1]) put(out, e);
        for (uint32_t k = 0; k < fact[1]; k++)
            for (uint32_t left = fact[2 + k]; left; left &= left - 1)
                put(out + base->numbered[base->g->at[e].thread][32 * k + __builtin_ctz(left)] * base->W, e);
    }
}

static void retag(const Base *base, int read, const Action *write) {
    const Search *x = base->x;
    const Action *old = action_at(x, base->g, read);
    for (const uint32_t *fact = x->host->facts + old->facts; fact < x->host->facts + old->facts_end && !fact[1]; fact += 2)
        drop(x->facts + (size_t)fact[0] * RELATION_WORDS, read);
    gather_facts(base, read, write->retags, write->retags_end);
}

static void gather(Search *x, const Graph *g, int W) {
    Base *base = x->base;
    base->x = x, base->g = g, base->W = W;
    memset(base->sets, 0, sizeof base->sets);
    memset(base->of_thread, 0, sizeof base->of_thread[0] * x->threads);
    for (int name = 0; name < x->host->names; name++)
        memset(x->facts + (size_t)name * RELATION_WORDS, 0, sizeof(word) * (g->count + 1) * W);
    for (int e = 0; e < g->count; e++) {
        const Entry *entry = &g->at[e];
        const Action *action = action_at(x, g, e);
        base->lanes[e] = entry->thread & (MAX_THREADS - 1);
        if (!is_event(x, g, e)) continue;
        put(base->sets[SET_ALL], e);
        put(base->sets[SET_R + action->kind], e);
        if (entry->role == PROMISE) continue;
        if (entry->role == INITIAL) put(base->sets[SET_IW], e);
        else put(base->of_thread[entry->thread], e), base->numbered[entry->thread][action->number] = e;
        gather_facts(base, e, action->facts, action->facts_end);
        if (action->retags != NONE) retag(base, base->numbered[entry->thread][action->updates], action);
    }
}

static void fill_po(const Base *base, word *out) {
    const Graph *g = base->g;
    const int W = base->W;
    for (int thread = 0; thread < base->x->threads; thread++) {
        word later[MAX_WORDS] = {0}, seen[MAX_WORDS] = {0};
        int step = NONE;
        BACK(e, g->last[thread], g, thread) {
            const Action *action = action_at(base->x, g, e);
            if (action->kind == CHOICE) continue;
            for (int k = 0; k < W; k++) out[e * W + k] = later[k] = action->step == step ? later[k] : seen[k];
            put(seen, e);
            step = action->step;
        }
    }
}

static void fill_relation(const Base *base, int which, word *out) {
    const Graph *g = base->g;
    const int W = base->W;
    if (which == REL_PO) return fill_po(base, out);
    if (which == REL_LOC) EACH(e, base->sets[SET_ALL], W) if (g->at[e].cell != NONE) put(out + g->at[e].cell * W, e);
    if (which == REL_RF) EACH(e, base->sets[SET_R], W) put(out + g->at[e].source * W, e);
    if (which == REL_CO)
        EACH(cell, base->sets[SET_IW], W)
            for (int e = last_write(g, cell); e != cell; e = g->at[e].earlier) {
                word *row = out + g->at[e].earlier * W;
                for (int k = 0; k < W; k++) row[k] = out[e * W + k];
                put(row, e);
            }
    if (which != REL_LOC && which != REL_INT) return;
    EACH(e, base->sets[SET_ALL], W) {
        const Entry *entry = &g->at[e];
        if (which == REL_LOC ? entry->cell == NONE : entry->role != ORDINARY) continue;
        const word *row = which == REL_LOC ? out + entry->cell * W : base->of_thread[entry->thread];
        for (int k = 0; k < W; k++) out[e * W + k] = row[k];
    }
}

/* Actions have its edges in one direction only. */
static void complete_si(const Base *base, word *out) {
    const int W = base->W;
    EACH(e, base->sets[SET_ALL], W) {
        EACH(other, out + e * W, W) put(out + other * W, e);
        put(out + e * W, e);
    }
}

static void fill(const void *execution, const Instruction *i, word *out, int size) {
    const Base *base = execution;
    if (i->code == FACTS) {
        memcpy(out, base->x->facts + (size_t)i->a * RELATION_WORDS, sizeof(word) * size);
        if (i->a == base->x->host->si) complete_si(base, out);
    } else if (i->a <= SET_IW) {
        memcpy(out, base->sets[i->a], sizeof(word) * size);
    } else {
        memset(out, 0, sizeof(word) * size);
        fill_relation(base, i->a, out);
    }
}

/* Python leaves out of the code the tags that no action has yet, and the checks that were raised already. */
static void reload(Search *x) {
    const Host *host = x->host;
    free_blocks(&x->model_blocks);
    x->version = host->version;
    x->facts = allocate(x, &x->model_blocks, sizeof(word) * RELATION_WORDS * host->names);
    for (int part = 0; part < CODES; part++)
        if (host->code[part] && !load_model(&x->evaluators[part].model, host->code[part], RELATION_WORDS, &x->model_blocks))
            give_up(x, TELL_NO_MEMORY);
}

/* The requirement that the graph does not meet, or NULL. */
static const Instruction *evaluate(Search *x, const Graph *g, int part) {
    if (!x->host->code[part]) return NULL;
    spend(x, g->count * (1 + g->count / 64));
    if (x->version != x->host->version) reload(x);
    Evaluator *evaluator = &x->evaluators[part];
    Model *m = &evaluator->model;
    if (evaluator->events != g->count) memset(m->ran_at, 0, sizeof(long) * m->length);
    evaluator->events = g->count;
    x->host->model_runs++;
    const int W = g->count <= 64 ? 1 : (g->count + 63) / 64;
    gather(x, g, W);
    const Input input = {g->count, x->base->lanes, fill, x->base};
    return W == 1 ? run_model(m, &input, 1) : W == 2 ? run_model(m, &input, 2) : run_model(m, &input, W);
}

static int is_consistent(Search *x, const Graph *g) { return !evaluate(x, g, AXIOMS); }

/* The rows of the model's causal order, until it is asked for again. */
static const word *causal_order(Search *x, const Graph *g) {
    const Instruction *holds = evaluate(x, g, ORDER);
    const size_t size = sizeof(word) * g->count * x->base->W;
    if (!holds) return memset(x->base->order, 0, size);
    return memcpy(x->base->order, x->evaluators[ORDER].model.slot[holds->target], size);
}
