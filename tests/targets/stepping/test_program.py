"""Whole programs: the library, failures, and loops that wait."""

import pytest

from litmus.oracle.stateless.results import Raised
from litmus.unknown import Cause
from targets.stepping.ends import FaultKind, Result
from tests.samples import DATA

IR = "clang-19 -S -emit-llvm"
HEADERS = "".join(f"#include <{name}.h>\n" for name in ("assert", "pthread", "stdatomic", "stdio", "stdlib"))


def program(first, second, after="", before=""):
    """``main`` runs the first part beside a thread that runs the second."""
    return f"""{HEADERS} atomic_int x, y; int plain, *block; pthread_mutex_t m = PTHREAD_MUTEX_INITIALIZER;
        __attribute__((noinline)) static int get(atomic_int *at) {{ return atomic_load(at); }}
        static void *run(void *unused) {{ {second}; return 0; }}
        int main(void) {{ pthread_t t; {before}; pthread_create(&t, 0, run, 0); {first}; pthread_join(t, 0);
        {after}; return 0; }}"""


def results(found):
    assert (found.unknown, found.fault, found.hang) == (None, None, None)
    return {result for outcome in found.outcomes for _, result in outcome.results}


@pytest.mark.parametrize("command", [IR, "gcc -O2", "powerpc64le-linux-gnu-gcc -O1"])
def test_the_library_of_c(stepped, command):
    found = stepped(command, (DATA / "programs" / "library.c").read_text()).explore()
    assert results(found) == {Result((), 3, "12 1 7 8 four | 01a c -5 1 1\nexit\nlast\n")}


def test_the_strings_of_cxx20(stepped):
    source = """#include <iostream>
        int main(int n, char **) { std::cout << "arguments of this program: " + std::to_string(n); }"""
    found = stepped("g++ -std=c++20", source, "c++").explore()
    assert results(found) == {Result((), 0, "arguments of this program: 1")}


def test_the_library_of_cxx(stepped):
    found = stepped("g++ -O1", (DATA / "programs" / "library.cpp").read_text(), "c++").explore()
    assert results(found) == {Result((), 0, "1 12\nglobal 4\n")}


@pytest.mark.parametrize("command", [IR, "aarch64-linux-gnu-gcc -O0"])
@pytest.mark.parametrize(
    "wait",
    [
        "while (!get(&x))",
        "while (!atomic_exchange(&x, 0)) while (!x)",
        "for (int seen = 1; !atomic_compare_exchange_weak(&x, &seen, 2); seen = 1)",
    ],
)
def test_the_first_turn_of_a_wait_is_idle(stepped, command, wait):
    found = stepped(command, program(f"{wait} sched_yield(); assert(plain)", "plain = 1; x = 1")).explore()
    assert results(found) == {Result((), 0, "")}
    assert found.counts.executions == 1


def test_a_turn_that_changes_what_is_read_later_is_not_idle(stepped):
    source = program('int waited = 0; while (!x) waited = 1; get(&y); printf("%d", waited)', "x = 1")
    assert {result.text for result in results(stepped("gcc -O0", source).explore())} == {"0", "1"}


def test_a_failed_compare_exchange_is_not_explored_beside_a_load_of_its_value(stepped):
    add = "for (int old = get(&x); !atomic_compare_exchange_weak(&x, &old, 2 * old + {});)"
    found = stepped(IR, program(add.format(1), add.format(2), "return x")).explore()
    assert ({result.status for result in results(found)}, found.counts.executions) == ({4, 5}, 2)


@pytest.mark.parametrize(
    ("lock", "unlock"),
    [
        ("pthread_mutex_lock(&m)", "pthread_mutex_unlock(&m)"),
        ("while (atomic_exchange(&x, 1)) while (x)", "x = 0"),
    ],
)
def test_a_loop_that_polls_under_a_lock_is_explored_to_its_end(stepped, lock, unlock):
    poll = f"for (int seen = 0; !seen;) {{ {lock}; seen = plain; {unlock}; }}"
    assert results(stepped(IR, program(poll, f"{lock}; plain = 1; {unlock}")).explore())


def test_a_turn_is_not_idle_if_another_thread_can_see_the_lock_held(stepped):
    poll = "for (int seen = 0; !seen; seen = get(&y)) { atomic_exchange(&x, 1); x = 0; } assert(!plain)"
    source = program(poll, "if (x && !x && x) plain = 1; y = 1")
    assert stepped(IR, source).explore().fault


@pytest.mark.parametrize("wait", ["while (!plain)", "if (!x) while (!x)"])
def test_a_wait_that_never_ends_is_a_hang(stepped, wait):
    assert stepped("gcc -O2", program(f"{wait};", "plain = 1")).explore().hang


@pytest.mark.parametrize(
    ("parts", "kind", "text"),
    [
        (("assert(x == 0)", "x = 1"), FaultKind.ASSERTION, "x == 0"),
        (("if (x) abort()", "x = 1"), FaultKind.ABORT, "aborts"),
        (("plain = *block", "block = &plain"), FaultKind.MEMORY, "null"),
        (
            ("", "free(block)", "plain = *block", "block = calloc(1, 4)"),
            FaultKind.MEMORY,
            "after it was freed",
        ),
        (("", "free(block)", "free(block)", "block = malloc(4)"), FaultKind.MEMORY, "freed twice"),
    ],
)
def test_failures(stepped, parts, kind, text):
    fault = stepped("gcc -O0", program(*parts)).explore().fault
    detail = fault.trace.ends[fault.thread].detail
    assert (detail.kind, text in detail.text) == (kind, True)


def test_a_free_races_with_a_use(stepped):
    source = program("plain = *block", "free(block)", "", "block = calloc(1, 4)")
    assert stepped(IR, source).explore().fault
    assert isinstance(stepped(IR, program("plain++", "plain++")).explore().fault, Raised)


@pytest.mark.parametrize(
    ("parts", "cause", "text"),
    [
        (("if (*block) x = 1", "", "", "block = malloc(4)"), Cause.UNWRITTEN, "nothing wrote"),
        (("", "pthread_mutex_lock(&m)", "", "pthread_mutex_destroy(&m)"), Cause.UNDEFINED, "destroyed"),
        (("x = rand()", ""), Cause.UNSUPPORTED, "rand"),
        (("block[100] = 1", "", "", "block = malloc(4)"), Cause.UNDEFINED, "out of bounds"),
        (("for (;; x++) putchar(0)", ""), Cause.LIMIT, "events"),
    ],
)
def test_what_has_no_answer(stepped, parts, cause, text):
    found = stepped("gcc -O0", program(*parts)).explore()
    assert (found.fault, found.unknown.cause, text in str(found.unknown)) == (None, cause, True)


def test_padding_may_be_copied_through_shared_memory(stepped):
    source = f"""{HEADERS} struct s {{ char c; int i; }} shared;
        static void *run(void *unused) {{ struct s own; own.c = 1; own.i = 2; shared = own; return 0; }}
        int main(void) {{ pthread_t t; pthread_create(&t, 0, run, 0); pthread_join(t, 0);
        struct s copy = shared; return copy.c + copy.i; }}"""
    assert results(stepped("gcc -O0", source).explore()) == {Result((), 3, "")}
