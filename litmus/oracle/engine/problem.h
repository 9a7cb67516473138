/* A graph as the engine sees it, and a partly decided execution of it. */

typedef __int128 number;
typedef unsigned __int128 unumber;

enum { CONSTANT, READ, FINAL, CHOICE, WRAP, SELECT, ADD, SUB, MUL, DIV, MOD, UDIV, UMOD,
       AND, OR, XOR, SHL, SHR, USHR, EQ, LT, ULT, FLOAT };
/* An assumed value is in use already, and is checked once its operands are known. */
enum { UNKNOWN, ASSUMED, DERIVED };
enum { FACT_RMW };

typedef struct { int access, thread, step, cell, guard, value; } Event;
typedef struct { int op, a, b, c; } Node;
typedef struct { int name, source, target, guard; } Fact;
typedef struct { int *at, count; } List;

typedef struct {
    int events, nodes, cells, facts, outputs;
    int coherent, atomic; /* what the model is known to imply */
    int words;            /* in a set of events */
    const Event *event;
    const Node *node;
    const Fact *fact; /* sorted by name */
    const int *output;
    const char *constants;
    List *writes, *accesses; /* of each cell, in order; the initial write is first */
    word *po, *loc, *same_thread;
    word of_access[3][MAX_WORDS], initial[MAX_WORDS];
} Problem;

typedef struct {
    number *value;
    word *must, *may; /* the events that happen */
    word *co;         /* transitive, over writes that must happen */
    int *rf, *last;   /* the write that a read takes, and the one that a cell ends with */
    char *status;
} State;

static inline int is_before(const Problem *p, const State *s, int a, int b) {
    return has(s->co + a * p->words, b);
}

static inline int is_true(const State *s, int node) { return s->status[node] && s->value[node]; }
static inline int is_false(const State *s, int node) { return s->status[node] && !s->value[node]; }
