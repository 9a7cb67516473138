"""The lives of blocks, locals and threads, and the faults that only a second search finds."""

import pytest

from litmus.oracle.stateless.results import Raised
from litmus.unknown import Cause
from tests.targets.stepping.test_program import IR, program, results

SCOPED = f"{IR} -Xclang -fsanitize-address-use-after-scope"
DECLARATIONS = """#define RELAXED memory_order_relaxed
    int *_Atomic lent; pthread_cond_t c = PTHREAD_COND_INITIALIZER;
    static void lend(void) { int own = 1; lent = &own; }
    static int take(void) { int other[2] = {2, 2}; return other[0] + *lent; }
    static void await(void) {
        pthread_mutex_lock(&m); while (!plain) pthread_cond_wait(&c, &m); pthread_mutex_unlock(&m); }
    static void *waiter(void *unused) { await(); return 0; }
    static void set(void) { pthread_mutex_lock(&m); plain = 1; pthread_mutex_unlock(&m); }
"""


@pytest.fixture
def explored(stepped):
    def explore(*parts, command=SCOPED):
        source = program(*parts).replace("static void *run", f"\n{DECLARATIONS} static void *run")
        return stepped(command, source).explore()

    return explore


def failure(found):
    return found.fault.trace.ends[found.fault.thread].detail.text


@pytest.mark.parametrize(
    "parts",
    [
        ("lend(); take()", ""),
        ("", "lend()", "*lent = 2"),
        ("", "int own; lent = &own; pthread_exit(0)", "take()"),
        ("", "take()", "", "lend()"),
        ("{ int own = 1; lent = &own; } x = 1", "while (!x); take()"),
    ],
)
def test_a_local_is_used_after_its_life(explored, parts):
    assert "local variable" in failure(explored(*parts))


def test_a_local_may_be_lent_again_and_again(explored):
    lender = "for (int i = 1; i < 3; i++) { int own = i; lent = &own; while (lent); assert(own == -i); }"
    assert results(explored(lender, "for (int i = 0; i < 2; i++) { while (!lent); *lent *= -1; lent = 0; }"))


def test_a_local_starts_unwritten_each_time(explored):
    lender = "for (int i = 0; i < 2; i++) { int own; if (!i) own = 1; lent = &own; while (lent); }"
    found = explored(lender, 'for (int i = 0; i < 2; i++) { while (!lent); printf("%d", *lent); lent = 0; }')
    assert found.unknown.cause is Cause.UNWRITTEN


def test_unwritten_memory_of_another_thread_reaches_the_exit_status(explored):
    assert (
        explored("", "lent = malloc(4)", "plain = *lent + 1; return plain").unknown.cause is Cause.UNWRITTEN
    )


@pytest.mark.parametrize("command", [IR, "gcc -O0"])
def test_a_write_to_a_block_that_another_thread_freed(explored, command):
    found = explored("", "free(block)", "*block = 1", "block = malloc(4)", command=command)
    assert "after it was freed" in failure(found)


@pytest.mark.parametrize(("block", "use"), [("malloc(4)", "*p = 1"), ("calloc(1, 4)", "plain = *p")])
def test_an_allocation_races_with_a_use(explored, block, use):
    found = explored(f"int *p = atomic_load_explicit(&lent, RELAXED); if (p) {use}", f"lent = {block}")
    assert isinstance(found.fault, Raised)


def test_a_processor_may_show_a_block_before_its_zeros(explored):
    parts = "int *p = lent; if (p) assert(!*p)", "atomic_store_explicit(&lent, calloc(1, 4), RELAXED)"
    assert explored(*parts, command="aarch64-linux-gnu-gcc -O1").fault


@pytest.mark.parametrize("command", [IR, "aarch64-linux-gnu-gcc -O1"])
@pytest.mark.parametrize(
    ("signals", "hangs"),
    [
        ("set(); pthread_cond_broadcast(&c)", False),
        ("set(); pthread_cond_signal(&c)", True),
    ],
)
def test_a_lost_signal_is_a_hang(explored, command, signals, hangs):
    first = "pthread_t u; pthread_create(&u, 0, waiter, 0); await(); pthread_join(u, 0)"
    found = explored(first, signals, command=command)
    assert (found.fault, found.unknown, bool(found.hang)) == (None, None, hangs)


def test_a_race_of_a_read_in_an_idle_turn(explored):
    first = "while (!x) { int seen = plain; } atomic_store_explicit(&y, 1, {})"
    second = "x = 1; while (!y); plain = 1"
    assert isinstance(explored(first.replace("{})", "RELAXED)"), second).fault, Raised)
    assert results(explored(first.replace("{})", "memory_order_release)"), second))


def test_an_exit_ends_the_waits_of_other_threads(explored):
    assert {result.status for result in results(explored("while (!x)", "exit(3)"))} == {3}


def test_the_program_outlives_a_main_that_ends_only_its_thread(explored):
    assert explored("pthread_exit(0)", "while (!x)").hang
    assert results(explored("x = 1; pthread_exit(0)", "while (!x)"))
