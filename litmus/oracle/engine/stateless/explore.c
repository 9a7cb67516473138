/* Visit each execution of a program once, and keep none of them. The method is that of Kokologiannakis, Marmanis,
   Gladstein and Vafeiadis, "Truly stateless, optimal dynamic partial order reduction" (POPL 2022).

   Events are added one at a time. A read takes each write that is there. A write also revisits the reads that were
   added before it: the read takes it, and what was added since is dropped unless it leads to the write. Many graphs
   would give the same result, so only one revisits: that in which all that is dropped took the latest write. */

#include <setjmp.h>

#include "../sets.h"

#include "../model.h"

#include "host.h"
#include "keys.h"

#include "graph.h"

#include "checks.h"

#include "extend.h"
#include "report.h"
#include "waits.h"

#include "cycles.h"

/* So many take about 3 MiB of stack. */
enum { MAX_DEPTH = 8000 };

static Continuation visit;

static void add_read(Search *x, Graph *g, int thread, int action) {
    const Action *read = &x->actions[action];
    const int e = push(x, g, thread, action), floor = earliest_source(x, g, e), last = last_write(g, g->at[e].cell);
    for (int write = last;; write = g->at[write].earlier) {
        const int child = known_child(x, action, action_at(x, g, write)->value);
        int allowed = 1;
        g->at[e].source = write;
        if (write != last && child && is_blocked(x, child) && !read->joined) {
            /* The thread would be blocked for good, but the read may be in a race. */
            if (evaluate(x, g, CHECKS) && (allowed = is_consistent(x, g))) judge(x, g);
        } else if ((allowed = (write == last && !read->joined) || is_consistent(x, g))) {
            visit(x, g);
        }
        if (write == floor || (!allowed && is_monotone(x, read))) break;
    }
    pop(x, g);
}

/* Whether the entry is as it would be if it were added again, after what is older and the `prefix`. */
static int is_maximal(const Search *x, const Graph *g, int e, const word *prefix) {
    const Entry *entry = &g->at[e];
    if (entry->cell == NONE) return entry->source == 0;
    return !entry->pinned && !is_stale(g, e, is_read(x, g, e) ? entry->source : e, prefix);
}

/* The next piece of a read, or NONE. */
static int next_piece(const Search *x, const Graph *g, int read) {
    for (int e = read + 1; e < g->count; e++) if (g->at[e].before == read) return action_at(x, g, e)->joined ? e : NONE;
    return NONE;
}

/* The pieces of a read are revisited together. Those before the one that takes the last entry choose again. */
static void revisit_pieces(Search *x, Graph *g, int piece) {
    const int write = g->count - 1, cell = g->at[piece].cell;
    if (cell == g->at[write].cell) {
        g->at[piece].source = write;
        return place_write(x, g, write, action_at(x, g, piece)->joined ? ANY_READERS : ONE_READER, visit);
    }
    const int next = next_piece(x, g, piece);
    for (int source = earliest_source(x, g, piece), more = 1; more; more = (source = g->at[source].later) != cell) {
        if (g->at[source].thread == g->at[write].thread && action_at(x, g, write)->joined
            && action_at(x, g, source)->step == action_at(x, g, write)->step)
            continue; /* that piece of the write made its own revisit */
        g->at[piece].source = source;
        g->at[next].action = child_of(x, g->at[piece].action, action_at(x, g, source)->value);
        revisit_pieces(x, g, next);
    }
}

/* The graph without what was added since the read and is not in the `prefix`. NULL if no piece is of the cell. */
static NOINLINE Graph *cut_back(Search *x, const Graph *g, int *read, int cell, const word *prefix) {
    word kept[MAX_WORDS];
    short moved[MAX_EVENTS];
    memcpy(kept, prefix, sizeof kept);
    for (int piece = *read; g->at[piece].cell != cell; put(kept, piece))
        if ((piece = next_piece(x, g, piece)) == NONE) return NULL;
    for (int e = 0; e <= *read; e++) put(kept, e);
    Graph *to = restricted(x, g, kept, moved);
    to->at[to->count - 1].pinned = 1;
    *read = moved[*read];
    return to;
}

static void revisit_reads(Search *x, const Graph *g, int write) {
    const int cell = g->at[write].cell;
    int first = write; /* the earliest entry that may be revisited */
    for (int e = write - 1; e > cell; e--)
        if (g->at[e].cell == cell && g->at[e].thread != g->at[write].thread && is_read(x, g, e))
            for (int piece = e;; piece = g->at[piece].before) {
                if (piece < first) first = piece;
                if (!action_at(x, g, piece)->joined) break;
            }
    if (first == write) return;
    word prefix[MAX_WORDS];
    prefix_of(x, g, write, prefix);
    seek_cycle_of_updates(x, g, write, prefix);
    /* If a piece has been revisited by a write outside the prefix, the later pieces are revisited without it.
       It may keep them from the latest writes, and their update too. That is excused, in one `thread`. */
    for (int e = write - 1, thread = NONE; e >= first && e >= g->frozen; e--) {
        const Entry *entry = &g->at[e];
        const Action *action = action_at(x, g, e);
        if (has(prefix, e) || entry->role == INITIAL) continue;
        const int reads = action->kind == ACCESS_READ;
        if (!is_maximal(x, g, e, prefix)) {
            if (entry->pinned || (reads ? !action->joined : action->updates == NONE)) return;
            if (thread != NONE && thread != entry->thread) return;
            thread = entry->thread;
        }
        if (!reads || (thread != NONE && thread != entry->thread)) continue;
        if (!action->joined && thread != NONE) return;
        if (action->joined && (g->at[entry->before].source < entry->before || has(prefix, g->at[entry->before].source)))
            continue;
        int read = e;
        Graph *other = cut_back(x, g, &read, cell, prefix);
        if (!other) continue;
        revisit_pieces(x, other, read);
        give_back(x, other);
    }
}

static void add_next(Search *x, Graph *g, int thread) {
    const int action = next_action(x, g, thread);
    if (x->actions[action].kind == ACCESS_READ) return add_read(x, g, thread, action);
    if (x->actions[action].kind != ACCESS_WRITE) return add_choice(x, g, thread, action, visit);
    const int write = push(x, g, thread, action);
    place_write(x, g, write, NO_READER, visit);
    revisit_reads(x, g, write);
    pop(x, g);
}

/* Reports the threads that have gone wrong. False if nothing is to be gained from the graph. */
static NOINLINE int review_ends(Search *x, const Graph *g) {
    for (int thread = 0; thread < x->threads; thread++) {
        const int end = next_action(x, g, thread), kind = end == NONE ? NONE : x->actions[end].kind;
        if (kind == FAILED || kind == DOUBT) report_end(x, g, thread, kind == FAILED ? TELL_FAILURE : TELL_DOUBT);
        if ((kind == IDLE || kind == EXCLUDED) && is_blocked_for_good(x, g, thread)) {
            judge(x, g);
            x->host->blocked++;
            return 0;
        }
    }
    return 1;
}

static void visit(Search *x, Graph *g) {
    spend(x, 8);
    if (x->depth == MAX_DEPTH) give_up(x, TELL_NO_MEMORY);
    int thread = urgent_thread(x, g);
    if (thread == NONE && !review_ends(x, g)) return;
    if (thread == NONE && (thread = next_thread(x, g)) == NONE) {
        report_execution(x, g);
        return seek_cycles(x, g);
    }
    x->depth++;
    add_next(x, g, thread);
    x->depth--;
}

static void run(Search *x) {
    if (setjmp(x->stop)) return;
    x->base = allocate(x, &x->blocks, sizeof(Base));
    visit(x, take_graph(x));
    for (const Seed *seed = x->seeds; seed; seed = seed->next) {
        Graph *g = take_graph(x);
        memcpy(g->at, seed->at, sizeof(Entry) * (g->count = g->frozen = seed->count));
        for (int e = 0; e < g->count; e++) advance(x, g, e);
        visit(x, g);
        give_back(x, g);
    }
}

void explore(Host *host) {
    Search x = {.host = host, .actions = host->actions, .threads = host->roots, .version = NONE};
    x.last_seed = &x.seeds;
    run(&x);
    free_blocks(&x.blocks);
    free_blocks(&x.model_blocks);
}
