import pytest

from litmus.condition import one_of_states
from litmus.explain import as_text
from litmus.unknown import Cause

ONE = 'syncscope("singlethread")'


def threads(*bodies):
    functions = (f"define void @P{n}() {{\n{body};ret void\n}}" for n, body in enumerate(bodies))
    variables = (f"@{name} = global i32 0" for name in "xyab")
    return "\n".join([*variables, *functions]).replace(";", "\n")


def store(name, order, value=1):
    return f"store {'atomic' if order else ''} i32 {value}, ptr @{name} {order}"


def load(name, order, into=""):
    kept = f";store i32 %{into}, ptr @{into}" if into else ""
    return f"%{into or name} = load {'atomic' if order else ''} i32, ptr @{name} {order}{kept}"


@pytest.mark.parametrize(
    ("writes", "reads", "stale"),
    [
        ("release", "acquire", False),
        ("release", "monotonic", True),
        ("seq_cst", "unordered", True),
        (f"{ONE} release", "acquire", True),
        ("seq_cst", f"{ONE} seq_cst", True),
    ],
)
def test_message_passing(explore, writes, reads, stale):
    writer = f"{store('x', 'monotonic')};{store('y', writes)}"
    found = explore(threads(writer, f"{load('y', reads, 'a')};{load('x', 'monotonic', 'b')}"), "a", "b")
    assert ((1, 0) in found.states, found.racy, found.unknown) == (stale, False, None)


@pytest.mark.parametrize(
    ("fence", "order", "both_miss"),
    [("seq_cst", "monotonic", False), ("acq_rel", "monotonic", True), (f"{ONE} seq_cst", "monotonic", True)],
)
def test_store_buffering(explore, fence, order, both_miss):
    bodies = (f"{store(w, order)};fence {fence};{load(r, order, into)}" for w, r, into in ("xya", "yxb"))
    assert ((0, 0) in explore(threads(*bodies), "a", "b").states) == both_miss


@pytest.mark.parametrize(("order", "backward"), [("monotonic", False), ("unordered", True)])
def test_unordered_reads_are_not_coherent(explore, order, backward):
    text = threads(store("x", order), f"{load('x', order, 'a')};{load('x', order, 'b')}")
    assert ((1, 0) in explore(text, "a", "b").states) == backward


def test_unordered_reads_obey_happens_before(explore):
    writer = f"{store('x', 'unordered')};{store('x', 'unordered', 2)};{store('y', 'release')}"
    text = threads(writer, f"{load('y', 'acquire', 'a')};{load('x', 'unordered', 'b')}")
    assert explore(text, "a", "b", "x").states == {(0, 0, 2), (0, 1, 2), (0, 2, 2), (1, 2, 2)}


@pytest.mark.parametrize(
    ("expected", "orders", "stale"),
    [(1, "acquire monotonic", False), (2, "acquire monotonic", True), (1, "monotonic acquire", True)],
)
def test_a_cmpxchg_reads_with_the_order_of_its_outcome(explore, expected, orders, stale):
    swap = f"%p = cmpxchg ptr @y, i32 {expected}, i32 3 {orders};%a = extractvalue {{ i32, i1 }} %p, 0"
    reader = f"{swap};store i32 %a, ptr @a;{load('x', 'monotonic', 'b')}"
    text = threads(f"{store('x', 'monotonic')};{store('y', 'release')}", reader)
    assert ((1, 0) in explore(text, "a", "b").states) == stale


@pytest.mark.parametrize(("order", "stale"), [(0, True), (2, False)])
def test_a_call_of_libatomic_is_one_access_with_its_order(explore, order, stale):
    head = """@big = global [10 x i32] zeroinitializer
        @ones = constant <10 x i32> splat (i32 1)
        declare void @__atomic_load(i64, ptr, ptr, i32)
        declare void @__atomic_store(i64, ptr, ptr, i32)
        """
    writer = f"{store('x', 'monotonic')};call void @__atomic_store(i64 40, ptr @big, ptr @ones, i32 3)"
    reader = f"""%t = alloca [10 x i32];call void @__atomic_load(i64 40, ptr @big, ptr %t, i32 {order})
        %e = getelementptr i32, ptr %t, i64 9;%first = load i32, ptr %t;%last = load i32, ptr %e
        %a = add i32 %first, %last;store i32 %a, ptr @a;{load("x", "monotonic", "b")}"""
    states = explore(head + threads(writer, reader), "a", "b").states
    assert states == {(0, 0), (0, 1), (2, 1)} | ({(2, 0)} if stale else set())


PUBLISH = f"{store('x', '')};{store('y', 'release')}"
SPECULATE = f"{load('y', 'acquire')};{load('x', '')};%set = icmp ne i32 %y, 0;%big = icmp ugt i32 %x, 5"


@pytest.mark.parametrize(
    "use",
    [
        "%v = select i1 %set, i32 %x, i32 7;store i32 %v, ptr @a",
        "%c = select i1 %set, i1 %big, i1 false;br i1 %c, label %on, label %on;on:",
        "%s = add nsw i32 %x, 1;br i1 %set, label %yes, label %on;yes:;store i32 %s, ptr @a;br label %on;on:",
    ],
)
def test_a_racing_load_whose_value_is_dropped_is_no_fault(explore, use):
    found = explore(threads(PUBLISH, f"{SPECULATE};{use}"), "a")
    assert (found.racy, found.unknown) == (False, None)


@pytest.mark.parametrize(
    "use", ["store i32 %x, ptr @a", "br i1 %big, label %on, label %on;on:", store("x", "")]
)
def test_a_use_of_its_undef_and_a_racing_store_are(program, use):
    racing = program(threads(PUBLISH, f"{SPECULATE};{use}"), "a")
    found = racing.outcomes()
    assert found.racy and racing.garbage in found.states
    _, picture = racing.picture("", one_of_states(("a",), [racing.garbage]))
    assert "'race'" in as_text(picture)


def test_a_racing_value_that_is_frozen_is_neither_a_fault_nor_passed(explore):
    found = explore(
        threads(PUBLISH, f"{SPECULATE};%c = freeze i1 %big;br i1 %c, label %on, label %on;on:"), "a"
    )
    assert (found.racy, found.unknown.cause) == (False, Cause.UNWRITTEN)


def test_a_race_is_not_its_own_cause(explore):
    def copy(source, target):
        test = f"{load(source, '')};%c = icmp ne i32 %{source}, 0;br i1 %c, label %yes, label %on"
        return f"{test};yes:;{store(target, '')};br label %on;on:"

    racing = threads(copy("x", "y"), copy("y", "x"))
    found = explore(racing, "x", "y")
    assert (found.states, found.racy) == ({(0, 0)}, False)
