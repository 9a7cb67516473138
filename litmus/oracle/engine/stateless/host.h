/* What the search shares with Python: the threads' answers so far, and the questions that it asks.
   See stateless/answers.py and stateless/host.py. */

/* For functions with large frames, which must stay out of the recursion. */
#define NOINLINE __attribute__((noinline))

/* ENDLESS is idle in a loop that reads nothing. */
enum { CHOICE = ACCESS_FENCE + 1, START, FINISHED, IDLE, EXCLUDED, FAILED, DOUBT, ENDLESS };

/* A node of a thread's tree. A write or a fence is followed by the next action in the table, and a read, a choice
   or a start by the child whose key is the value. */
typedef struct {
    int kind;
    int cell;         /* the action that is its initial write */
    int value;        /* of a write or an end; a choice's options; the first event of an idle turn */
    int number, step; /* in its thread */
    int urgency;      /* it completes an instruction, so it goes before other threads */
    int joined;       /* a later piece of one access */
    int updates;      /* the number of the read that it is atomic with */
    int depends;      /* the number of the last event that gives its address or value */
    int starts, root; /* a thread, and its START */
    int observed;     /* on an initial write */
    int facts, facts_end; /* each is a name, a count of words, and a mask of the sources in so many; a tag has 0 */
    int retags, retags_end; /* those that an update's read has once this write follows it, if not NONE */
    int is_last;      /* a write that no other thread may overwrite, or an end that ends every thread */
    int child, sibling, key;
} Action;

enum { ASK_STEP, TELL_PROGRESS, TELL_OUTCOME, TELL_FAILURE, TELL_DOUBT, TELL_HANG, TELL_RAISED, TELL_NOT_EXTENSIBLE,
       TELL_TOO_LONG, TELL_MISUSE, TELL_NO_MEMORY };

/* The parts of the model: its axioms, its other checks, and its causal order. */
enum { AXIOMS, CHECKS, ORDER, CODES };

typedef struct {
    Action *actions; /* the first are the STARTs of the first threads */
    const uint32_t *facts;
    void (*ask)(int question);
    const int *code[CODES]; /* NULL where there is nothing to check, or no load buffering */
    const void *entries; /* of the execution that a question is about */
    long executions, blocked, cyclic, model_runs;
    int roots, names, si, coherent, atomic;
    int version; /* it changes with the code */
    int arguments[3], answer; /* the search stops if there is no answer */
    int count, ends[MAX_THREADS];
} Host;

enum { MAX_EVENTS = 64 * MAX_WORDS };
/* A promise stands for a write that its thread has yet to make again. See cycles.h. */
enum { ORDINARY, INITIAL, PROMISE, FULFILLED };

typedef struct {
    int action;
    short thread;
    short before;         /* in its thread, or the write that started that */
    short source;         /* a read's write, a choice's option, or the write that fulfilled a promise */
    short cell;           /* the initial write */
    short earlier, later; /* in coherence order, which is a ring */
    char role;
    char pinned; /* an earlier read was made to take this write */
    short unused;
} Entry;

/* Entries are in the order that they were added. The first few are `frozen`: they hold the cycles of po and rf. */
typedef struct Graph {
    struct Graph *spare;
    int count, frozen;
    short last[MAX_THREADS]; /* what each thread's next entry comes after */
    Entry at[MAX_EVENTS];
} Graph;

typedef struct { word a, b; } Key;
typedef struct { Key *keys; size_t count, capacity; } Keys;
typedef struct Seed { struct Seed *next; int count; Entry at[]; } Seed;
typedef struct { Model model; int events; } Evaluator;
/* While a part of an execution runs again: the read that is to take the write. */
typedef struct { int thread, number, write; } Goal;

typedef struct {
    Host *host;
    Action *actions;
    int threads; /* no higher number has been seen */
    int version, depth, work;
    int told[TELL_NO_MEMORY];
    Evaluator evaluators[CODES];
    long judged;
    struct Base *base;
    word *facts; /* a relation for each name */
    Graph *spare;
    Keys outcomes, seeds_seen, goals_seen;
    Seed *seeds, **last_seed;
    Goal goal;
    Block *blocks, *model_blocks;
    jmp_buf stop;
} Search;

static int ask(Search *x, int question, int a, int b, int c) {
    Host *host = x->host;
    host->arguments[0] = a, host->arguments[1] = b, host->arguments[2] = c;
    host->answer = NONE;
    host->ask(question);
    if (host->answer == NONE) longjmp(x->stop, 1);
    return host->answer;
}

static _Noreturn void give_up(Search *x, int why) {
    ask(x, why, 0, 0, 0);
    longjmp(x->stop, 1);
}

static void *allocate(Search *x, Block **blocks, size_t size) {
    void *data = new_block(blocks, size);
    if (!data) give_up(x, TELL_NO_MEMORY);
    return data;
}

/* Python checks the limits, and sees Ctrl-C. */
static void spend(Search *x, int work) {
    if ((x->work += work) < 1 << 16) return;
    x->work = 0;
    ask(x, TELL_PROGRESS, 0, 0, 0);
}

/* 0 if the thread has not been asked yet. */
static int known_child(const Search *x, int action, int key) {
    int child = x->actions[action].child;
    while (child && x->actions[child].key != key) child = x->actions[child].sibling;
    return child;
}

static int child_of(Search *x, int action, int key) {
    int child = known_child(x, action, key);
    if (child) return child;
    child = ask(x, ASK_STEP, action, key, 0);
    x->actions[child].key = key;
    x->actions[child].sibling = x->actions[action].child;
    return x->actions[action].child = child;
}

static int is_blocked(const Search *x, int action) {
    return x->actions[action].kind == IDLE || x->actions[action].kind == EXCLUDED;
}
