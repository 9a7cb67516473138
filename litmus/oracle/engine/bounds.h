/* What the base relations of a partly decided execution must hold, and what they may. */

static void built_in(const Problem *p, const State *s, int which, int may, word *out) {
    const int W = p->words;
    const word *live = may ? s->may : s->must;
    if (which <= SET_IW) {
        const word *kind = which == SET_ALL ? live : which == SET_IW ? p->initial : p->of_access[which - SET_R];
        for (int k = 0; k < W; k++) out[k] = live[k] & kind[k];
        return;
    }
    memset(out, 0, sizeof(word) * p->events * W);
    const word *fixed = which == REL_PO ? p->po : which == REL_LOC ? p->loc : p->same_thread;
    EACH(e, live, W) {
        const Event *event = &p->event[e];
        if (which <= REL_INT) {
            for (int k = 0; k < W; k++) out[e * W + k] = fixed[e * W + k] & live[k];
        } else if (which == REL_RF && event->access == ACCESS_READ && s->rf[e] != NONE) {
            put(out + s->rf[e] * W, e);
        } else if (which == REL_CO && !may) {
            for (int k = 0; k < W; k++) out[e * W + k] = s->co[e * W + k];
        } else if (may && event->access == (which == REL_RF ? ACCESS_READ : ACCESS_WRITE)) {
            const List *writes = &p->writes[event->cell];
            for (int i = 0; i < writes->count; i++) {
                int w = writes->at[i];
                if (has(live, w) && w != e && !is_before(p, s, e, w)) put(out + w * W, e);
            }
        }
    }
}

static void from_facts(const Problem *p, const State *s, int name, int may, word *out, int size) {
    const word *live = may ? s->may : s->must;
    int low = 0;
    for (int high = p->facts; low < high;) {
        int middle = (low + high) / 2;
        if (p->fact[middle].name < name) low = middle + 1; else high = middle;
    }
    memset(out, 0, sizeof(word) * size);
    for (const Fact *f = p->fact + low; f < p->fact + p->facts && f->name == name; f++) {
        if (!has(live, f->source) || (may ? is_false(s, f->guard) : !is_true(s, f->guard))) continue;
        if (f->target == NONE) put(out, f->source);
        else if (has(live, f->target)) put(out + f->source * p->words, f->target);
    }
}

typedef struct { const Problem *p; const State *s; } Partial;

static void bound(const void *execution, const Instruction *i, word *out, int size) {
    const Partial *at = execution;
    if (i->code == BUILT_IN) built_in(at->p, at->s, i->a, i->b, out);
    else from_facts(at->p, at->s, i->a, i->b, out, size);
}

/* False if no way to finish the execution meets the requirements. Exact once it is finished. */
static int may_satisfy(const Problem *p, Model *m, const State *s) {
    static const char one_lane[64 * MAX_WORDS];
    const Input input = {p->events, one_lane, bound, &(Partial){p, s}};
    if (p->words == 1) return !run_model(m, &input, 1);
    if (p->words == 2) return !run_model(m, &input, 2);
    return !run_model(m, &input, p->words);
}
