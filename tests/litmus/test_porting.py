"""A test means in each data layout what C means there."""

import itertools
from dataclasses import replace

import pytest

from litmus.capabilities import ALL
from litmus.cat import load_model
from litmus.data_layout import ILP32, LP64
from litmus.emit import emit
from litmus.errors import InputError
from litmus.floats import Format
from litmus.generator import stream
from litmus.oracle import outcomes
from litmus.porting import in_layout, may_differ
from litmus.requirements import required_by
from litmus.syntax import parse_test
from transforms import grow

C11 = load_model("c11")
BIG = replace(LP64, byte_order="big")
I686 = replace(ILP32, max_align=4, long_double=Format.EXTENDED, excess_precision=True)
WINDOWS = replace(
    LP64, long_size=4, long_double=Format.DOUBLE, microsoft_bit_fields=True, enum_is_signed=True
)
PRELUDE = """union u { unsigned whole; unsigned char bytes[4]; };
struct bits { unsigned a : 4; unsigned b : 12; unsigned c : 16; };
struct mixed { char c; int i : 3; short s : 3; };
struct wide { char c; long long l; };
enum e { A };"""


def one_thread(body, layout=LP64):
    return parse_test(
        f"C t\n{{ }}\n{PRELUDE}\nP0() {{ long long r; {body} }}\nlocations [0:r]", layout=layout
    )


@pytest.mark.parametrize(
    ("body", "layout", "usual", "there"),
    [
        ("r = (unsigned long)-1 >> 31;", ILP32, (1 << 33) - 1, 1),
        ("r = -1L < 1U;", WINDOWS, 1, 0),
        ("r = sizeof(size_t);", WINDOWS, 8, 8),
        ("r = sizeof(long double);", I686, 16, 12),
        ("r = sizeof(1.0L + 1.0);", ILP32, 16, 8),
        ("r = sizeof(struct wide);", I686, 16, 12),
        ("r = _Alignof(double _Complex);", I686, 8, 4),
        ("r = sizeof(struct mixed);", WINDOWS, 4, 12),
        ("enum e v = -1; r = v < 0;", WINDOWS, 0, 1),
        ("union u v = {0x01020304}; r = v.bytes[0];", BIG, 4, 1),
        ("short s[2] = {1, 2}; int i; memcpy(&i, s, 4); r = i;", BIG, 0x20001, 0x10002),
        ("struct bits v = {1, 2, 3}; int i; memcpy(&i, &v, 4); r = i;", BIG, 0x30021, 0x10020003),
        ("struct bits v; memset(&v, 0x12, 4); r = v.a;", BIG, 2, 1),
    ],
)
def test_a_moved_test_has_the_targets_values(body, layout, usual, there):
    test = one_thread(body)
    moved = in_layout(test, layout)
    assert may_differ(test, moved)
    assert [outcomes(each, C11).states for each in (test, moved)] == [{(usual,)}, {(there,)}]


@pytest.mark.parametrize(
    ("body", "layout", "cause"),
    [
        ("r = 1L << 40;", ILP32, "shift"),
        ("float f = 1; r = f / 3 * 3 == 1;", I686, "more precisely"),
        ("float f = 0.1f; r = f > 0;", I686, "more precisely"),
        ("struct wide v; r = __atomic_load_n(&v.l, 0);", I686, "misaligned"),
    ],
)
def test_what_is_open_only_there_is_unknown(body, layout, cause):
    test = one_thread(body)
    moved = in_layout(test, layout)
    assert may_differ(test, moved) and not outcomes(test, C11).unknown
    assert cause in str(outcomes(moved, C11).unknown)


@pytest.mark.parametrize("layout", [ILP32, BIG, I686, WINDOWS])
def test_fixed_widths_need_no_second_look(layout):
    test = one_thread("_Atomic uint64_t x = 1; struct bits v = {1, 2, 3}; r = atomic_fetch_add(&x, v.b);")
    assert not may_differ(test, in_layout(test, layout))


def test_a_missing_type_is_named():
    with pytest.raises(InputError, match="the target has no __int128"):
        in_layout(one_thread("r = (__int128)1;"), ILP32)


@pytest.mark.parametrize(
    ("name", "size"), [("long", 4), ("long long", 8), ("atomic_size_t", 4), ("int64_t", 8)]
)
def test_a_location_follows_its_spelling_through_printing_and_moving(name, size):
    text = f"C t\n{{ {name} a[2] = {{1, 2}}; }}\nP0({name}* a) {{ a[0] = 3; }}\nlocations [a[0]]"
    narrow = [in_layout(parse_test(text), ILP32), parse_test(parse_test(text).text, layout=ILP32)]
    assert [each.locations[0].type.size for each in narrow] == [2 * size] * 2
    assert parse_test(narrow[1].text).locations[0].type.size == 16


def test_the_larger_double_of_a_pair_comes_first_in_both_orders():
    test = parse_test("C t\n{ x = 1.0; }\nP0(long double* x) { }\nlocations [x]")
    emitted = emit(test, "t_", target=replace(BIG, long_double=Format.PAIR))
    assert emitted.images[0].data == bytes.fromhex("3ff0").ljust(16, b"\0")
    assert emitted.slots[0].decode(emitted.images[0].data) == "1.0"


def test_generated_and_grown_tests_keep_their_states_on_a_small_target():
    can = replace(ALL, atomic128=False, sync128=False, int128=False, sync64=False)
    made = list(itertools.islice(stream(C11, 1, 0, can, layout=I686), 16))
    assert any(required_by(each.test).atomic64 for each in made)
    for seed, each in enumerate(made):
        grown = grow(each.test, seed, 15, capabilities=can).test
        found = outcomes(parse_test(grown.text, layout=I686), C11, 60)
        assert can.meets(required_by(grown)) and not found.unknown and found.states <= each.states
