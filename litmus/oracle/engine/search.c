/* Search a graph for executions that a model allows: one of them, or one for each final state.

   It first decides what the final state rests on. If that state is new, it looks for any one way to decide
   the rest. After each decision the model runs on what is known so far, and prunes. */

#define _POSIX_C_SOURCE 200809L
#include <setjmp.h>
#include <time.h>

#include "sets.h"

#include "model.h"
#include "problem.h"

#include "bounds.h"
#include "floating.h"
#include "propagate.h"

#include "decide.h"

enum { FINISHED, OUT_OF_TIME, OUT_OF_MEMORY, TOO_MANY_STATES };

typedef struct { number *rows; int count, capacity, *buckets; } Table;

typedef struct {
    int outcome;
    int found;     /* states, or whether there is an execution */
    int thin_air;  /* an execution may exist with values that rest on themselves, and with a state not found */
    number *rows;  /* the states; or the value of each event, then of each output */
    int *sources;  /* of each event: -2 if it does not happen, a read's write, or the writes before a write */
    Block *blocks;
} Answer;

typedef struct Level { State state; struct Level *deeper; int *choices; } Level;

typedef struct {
    Problem p;
    Model model;
    Chooser chooser;
    Answer *answer;
    Table states, doubtful;
    number *row;
    size_t state_size;
    int max_states; /* 0 to find one execution */
    long steps;
    double deadline;
    jmp_buf stop;
} Search;

static _Noreturn void give_up(Search *x, int outcome) {
    x->answer->outcome = outcome;
    longjmp(x->stop, 1);
}

static void *allocate(Search *x, size_t size) {
    void *data = new_block(&x->answer->blocks, size);
    if (!data) give_up(x, OUT_OF_MEMORY);
    return data;
}

static double cpu_seconds(void) {
    struct timespec now;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
    return now.tv_sec + now.tv_nsec * 1e-9;
}

static int *bucket(const Table *t, const number *row, int width) {
    word hash = 0;
    for (int i = 0; i < width; i++) hash = (hash ^ hash >> 29 ^ (word)row[i] ^ (word)(row[i] >> 64) << 1) * 0x9E3779B97F4A7C15u;
    for (word at = hash >> 32;; at++) {
        int *b = &t->buckets[at & (2 * t->capacity - 1)];
        if (!*b || !memcmp(t->rows + (size_t)(*b - 1) * width, row, sizeof(number) * width)) return b;
    }
}

static int contains(const Table *t, const number *row, int width) { return t->count && *bucket(t, row, width); }

static void insert(Search *x, Table *t, const number *row) {
    const size_t width = x->p.outputs;
    if (contains(t, row, width)) return;
    if (t->count == x->max_states) give_up(x, TOO_MANY_STATES);
    if (t->count == t->capacity) {
        Table larger = {.capacity = t->capacity ? 2 * t->capacity : 16};
        larger.rows = allocate(x, sizeof(number) * width * larger.capacity);
        larger.buckets = allocate(x, sizeof(int) * 2 * larger.capacity);
        for (int i = 0; i < t->count; i++) insert(x, &larger, t->rows + i * width);
        *t = larger;
    }
    memcpy(t->rows + t->count * width, row, sizeof(number) * width);
    *bucket(t, row, width) = ++t->count;
}

static Level *new_level(Search *x) {
    const Problem *p = &x->p;
    Level *level = allocate(x, sizeof(Level));
    State *s = &level->state;
    s->value = allocate(x, x->state_size);
    s->must = (word *)(s->value + p->nodes);
    s->may = s->must + p->words;
    s->co = s->may + p->words;
    s->rf = (int *)(s->co + p->events * p->words);
    s->last = s->rf + p->events;
    s->status = (char *)(s->last + p->cells);
    level->choices = allocate(x, sizeof(int) * (p->events + 2));
    return level;
}

static int options(const Problem *p, const State *s, Decision d, int *out) {
    if (d.kind == READS_FROM) return candidates(p, s, d.a, out);
    if (d.kind != LAST_WRITE) return out[0] = 0, out[1] = 1, 2;
    int count = 0;
    for (int i = 0; i < p->writes[d.a].count; i++) {
        int write = p->writes[d.a].at[i];
        if (has(s->may, write) && is_empty(s->co + write * p->words, p->words)) out[count++] = write;
    }
    return count;
}

/* Makes the next level's state from this one's and one more decision. False if that is contradictory. */
static int descend(Search *x, Level *level, Decision d, int option) {
    if (++x->steps % 128 == 0 && cpu_seconds() > x->deadline) give_up(x, OUT_OF_TIME);
    if (!level->deeper) level->deeper = new_level(x);
    State *s = &level->deeper->state;
    memcpy(s->value, level->state.value, x->state_size);
    Work w = {&x->p, s, 0, 0};
    if (d.kind == READS_FROM) take(&w, &s->rf[d.a], option);
    else if (d.kind == LAST_WRITE) take(&w, &s->last[d.a], option);
    else if (d.kind == TRUTH) assume(&w, d.a, option);
    else order(&w, option ? d.b : d.a, option ? d.a : d.b);
    return propagate(&w);
}

/* Fills `row`. False if some output is not known yet. */
static int read_outputs(Search *x, const State *s) {
    for (int i = 0; i < x->p.outputs; i++) {
        if (!s->status[x->p.output[i]]) return 0;
        x->row[i] = s->value[x->p.output[i]];
    }
    return 1;
}

static void keep_execution(Search *x, const State *s) {
    const Problem *p = &x->p;
    Answer *answer = x->answer;
    answer->rows = allocate(x, sizeof(number) * (p->events + p->outputs));
    answer->sources = allocate(x, sizeof(int) * p->events);
    for (int e = 0; e < p->events; e++) {
        answer->rows[e] = s->value[p->event[e].value];
        answer->sources[e] = !has(s->must, e) ? -2 : p->event[e].access == ACCESS_READ ? s->rf[e] : 0;
    }
    for (int e = 0; e < p->events; e++) EACH(later, s->co + e * p->words, p->words) answer->sources[later]++;
    for (int i = 0; i < p->outputs; i++) answer->rows[p->events + i] = s->value[p->output[i]];
    answer->found = 1;
}

/* If the last requirement is that a term is not empty, the events of one pair that it may hold. */
static const word *sought_events(const Search *x, word *out) {
    const Model *m = &x->model;
    const Instruction *last = m->length ? &m->code[m->length - 1] : NULL;
    if (!last || last->b || last->a != EMPTY) return NULL;
    const int W = x->p.words;
    if (m->is_set[last->target]) return m->slot[last->target];
    for (int e = 0; e < x->p.events; e++) {
        if (is_empty(m->slot[last->target] + e * W, W)) continue;
        memcpy(out, m->slot[last->target] + e * W, sizeof(word) * W);
        put(out, e);
        break;
    }
    return out;
}

/* Whether the execution, which the model has just passed, can be finished. */
static int complete(Search *x, Level *level) {
    const State *s = &level->state;
    word sought[MAX_WORDS] = {0};
    Decision d = for_completion(&x->chooser, s, sought_events(x, sought));
    if (!d.kind && x->chooser.stuck) {
        if (x->max_states && read_outputs(x, s)) return insert(x, &x->doubtful, x->row), 0;
        x->answer->thin_air = 1;
        return x->max_states; /* there is no state to look for any longer */
    }
    if (!d.kind) {
        if (!x->max_states) keep_execution(x, s);
        else if (read_outputs(x, s)) insert(x, &x->states, x->row);
        return 1;
    }
    int count = options(&x->p, s, d, level->choices);
    for (int i = 0; i < count; i++) {
        if (!descend(x, level, d, level->choices[i]) || !may_satisfy(&x->p, &x->model, &level->deeper->state))
            remember_failure(&x->chooser, d);
        else if (complete(x, level->deeper))
            return 1;
    }
    return 0;
}

static void enumerate(Search *x, Level *level) {
    const State *s = &level->state;
    int whole = read_outputs(x, s);
    if (whole && contains(&x->states, x->row, x->p.outputs)) return;
    if (!may_satisfy(&x->p, &x->model, s)) return;
    Decision d = whole ? NO_DECISION : for_outputs(&x->chooser, s);
    if (!d.kind) {
        if (whole || !x->answer->thin_air) complete(x, level);
        return;
    }
    int count = options(&x->p, s, d, level->choices);
    for (int i = 0; i < count; i++)
        if (descend(x, level, d, level->choices[i])) enumerate(x, level->deeper);
}

static void index_events(Search *x) {
    Problem *p = &x->p;
    const int n = p->events, W = p->words;
    p->po = allocate(x, sizeof(word) * 3 * n * W);
    p->loc = p->po + n * W;
    p->same_thread = p->loc + n * W;
    p->writes = allocate(x, sizeof(List) * 2 * p->cells);
    p->accesses = p->writes + p->cells;
    int *room = allocate(x, sizeof(int) * 2 * n);
    for (int cell = 0; cell < p->cells; cell++) {
        for (int all = 0; all < 2; all++) {
            List *list = all ? &p->accesses[cell] : &p->writes[cell];
            list->at = room;
            for (int e = 0; e < n; e++)
                if (p->event[e].cell == cell && (all || p->event[e].access == ACCESS_WRITE)) list->at[list->count++] = e;
            room += list->count;
        }
    }
    for (int e = 0; e < n; e++) {
        const Event *a = &p->event[e];
        put(p->of_access[a->access], e);
        if (a->thread == NONE) put(p->initial, e);
        for (int f = 0; f < n; f++) {
            const Event *b = &p->event[f];
            if (a->cell != NONE && a->cell == b->cell) put(p->loc + e * W, f);
            if (a->thread == NONE || a->thread != b->thread) continue;
            put(p->same_thread + e * W, f);
            if (a->step < b->step) put(p->po + e * W, f);
        }
    }
}

static void load(Search *x, const int *graph, const char *constants, const int *model) {
    Problem *p = &x->p;
    *p = (Problem){.events = graph[0], .nodes = graph[1], .cells = graph[2], .facts = graph[3], .outputs = graph[4],
                   .coherent = graph[5], .atomic = graph[6], .words = graph[0] ? (graph[0] + 63) / 64 : 1,
                   .event = (const Event *)(graph + 7), .constants = constants};
    p->node = (const Node *)(p->event + p->events);
    p->fact = (const Fact *)(p->node + p->nodes);
    p->output = (const int *)(p->fact + p->facts);
    index_events(x);

    if (!load_model(&x->model, model, (size_t)(p->events + 1) * p->words, &x->answer->blocks)) give_up(x, OUT_OF_MEMORY);
    x->chooser = (Chooser){.p = p, .walked_at = allocate(x, sizeof(long) * p->nodes)};
    x->row = allocate(x, sizeof(number) * p->outputs);
    x->state_size = (sizeof(number) + 1) * p->nodes + sizeof(word) * (p->events + 2) * p->words
                    + sizeof(int) * (p->events + p->cells);
}

static void run(Search *x, const int *assumptions, int count) {
    Level *level = new_level(x);
    State *s = &level->state;
    for (int e = 0; e < x->p.events; e++) put(s->may, e), s->rf[e] = NONE;
    for (int cell = 0; cell < x->p.cells; cell++) s->last[cell] = NONE;
    Work w = {&x->p, s, 0, 0};
    for (int i = 0; i < count; i++) assume(&w, assumptions[2 * i], assumptions[2 * i + 1]);
    if (!propagate(&w)) return;
    if (x->max_states) enumerate(x, level);
    else if (may_satisfy(&x->p, &x->model, s)) complete(x, level);
}

static void guarded(Search *x, const int *graph, const char *constants, const int *model, const int *assumptions, int count) {
    if (setjmp(x->stop)) return;
    load(x, graph, constants, model);
    run(x, assumptions, count);
}

/* `assumptions` holds `count` pairs of a condition and its value. Call `release` on the answer afterwards. */
void search(const int *graph, const char *constants, const int *model, const int *assumptions, int count,
            int max_states, double seconds, Answer *answer) {
    Search x = {.answer = answer, .max_states = max_states, .deadline = cpu_seconds() + seconds};
    guarded(&x, graph, constants, model, assumptions, count);
    if (!max_states) return;
    answer->found = x.states.count;
    answer->rows = x.states.rows;
    for (int i = 0; i < x.doubtful.count; i++)
        answer->thin_air |= !contains(&x.states, x.doubtful.rows + (size_t)i * x.p.outputs, x.p.outputs);
}

void release(Answer *answer) { free_blocks(&answer->blocks); }
