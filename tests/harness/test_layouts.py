"""A bench holds a compiler to what a test means in its own target's layout."""

import random

import pytest

from c4py.finding.record import pack, unpack
from c4py.triage.intake import failure_of
from harness.abi import agree_on_atomics, unless_other_abi
from harness.bench import open_bench
from harness.check.mappings import Use, mappings
from harness.judge import case_of
from harness.language import TargetLanguage, layout_of, translated
from harness.observation import Effort, Observation, Verdict
from harness.target import Target
from litmus.atomics import Order
from litmus.cat import load_model
from litmus.ctyping import Types
from litmus.syntax import parse_test
from litmus.syntax.c_parser import parse_declarations
from targets.arch import CHECKED_ARCHS
from targets.compilers.compile import compile_source
from targets.compilers.compiler import identify
from targets.compilers.diagnosis import Status
from transforms.shrink import shrink

MIPS = "--target=mips-linux-gnu -O1"
EVERY_KIND = """enum e { A }; struct s { long double l; int b : 3; enum e v; };
P0(struct s* x) { x->b = 1; }"""


def one(body, prelude=""):
    return parse_test(f"C t\n{{ }}\n{prelude}\nP0() {{ long long r; {body} }}\nlocations [0:r]")


def test_each_case_is_judged_in_the_targets_layout(need):
    tests = [
        one("r = sizeof(long);"),
        one("volatile union u v = {1}; r = v.bytes[3];", "union u { int whole; char bytes[4]; };"),
        one("volatile long v = 1; r = v << 40;"),
        one("r = (__int128)1;"),
    ]
    bench = open_bench(Target(f"{need('clang-19')} {MIPS}", method="check"))
    size, byte, shift, wide = bench.observe(
        [case_of(each, load_model("c11")) for each in tests], Effort(seconds=60)
    )
    assert [(each.verdict, list(each.histogram)) for each in (size, byte)] == [
        (Verdict.OK, [(4,)]),
        (Verdict.OK, [(1,)]),
    ]
    assert (shift.verdict, wide.verdict) == (Verdict.UNKNOWN, Verdict.UNKNOWN)
    assert "shift" in shift.message and "no __int128" in wide.message


@pytest.mark.parametrize("arch", CHECKED_ARCHS, ids=str)
def test_clang_lays_out_types_as_the_row_says(need, arch):
    compiler = identify(f"{need('clang-19')} --target={arch.triple} -O1")
    test = parse_test(f"C t\n{{ }}\n{EVERY_KIND}", layout=layout_of(compiler))
    assert unless_other_abi(test, Observation(Verdict.OK), [compiler]).message == ""


@pytest.mark.parametrize("triple", ["x86_64-pc-windows-msvc", "i686-linux-gnu", "mips-linux-gnu"])
def test_structs_have_the_compilers_sizes_and_offsets(need, triple):
    compiler, rng, source = identify(f"{need('clang-19')} --target={triple}"), random.Random(1), ""
    for number in range(200):
        members = ""
        for at in range(rng.randint(1, 6)):
            name, most = rng.choice((("char", 8), ("short", 16), ("int", 32), ("long long", 32)))
            members += f"{name} m{at}{rng.choice(('', f' : {rng.randint(1, most)}'))}; "
            members += f"{name} : 0; " if rng.random() < 0.15 else ""
        text = f"struct s{number} {{ {members}char last; }}"
        (struct,) = Types(parse_declarations(f"{text};"), layout_of(compiler)).structs.values()
        offset = f"__builtin_offsetof(struct s{number}, last) == {struct.by_name['last'].offset}"
        source += f"{text} __attribute__((aligned({struct.align})));\n"
        source += f'_Static_assert(sizeof(struct s{number}) == {struct.size} && {offset}, "{members}");\n'
    compiled = compile_source(compiler, source, 60)
    assert compiled.status is Status.OK, compiled.messages


def test_compilers_that_size_an_atomic_differently_are_not_mixed_on_it(need):
    compilers = [
        identify(f"{need('clang-19')} --target=aarch64-linux-gnu"),
        identify(need("aarch64-linux-gnu-gcc")),
    ]
    odd, even = (one("_Atomic struct s v;", f"struct s {{ char c[{size}]; }};") for size in (3, 4))
    assert (agree_on_atomics(odd, compilers), agree_on_atomics(even, compilers)) == (False, True)


def test_a_finding_is_stored_and_shrunk_in_its_layout(need, desk):
    header = "#include <stdatomic.h>\n#undef atomic_load\n#define atomic_load(x) 0\n"
    cc = f"{need('clang-19')} {MIPS} -ffreestanding -include {desk.write('zero.h', header)}"
    text = "C t\n{ x = -1; }\nP0(atomic_ulong* x) { unsigned long r = atomic_load(x); }\nlocations [0:r]"
    found = failure_of(desk.write("t.litmus", text), [open_bench(Target(cc, method="check"))], "c11", 60)
    case = unpack(pack(found), "finding").case
    assert (case.allowed, case.test.layout) == ({((1 << 32) - 1,)}, layout_of(identify(cc)))
    smaller = list(shrink(case.test, lambda tests: ["atomic_load" in each.text for each in tests], 8))
    assert {each.layout for each in smaller} == {case.test.layout}


def test_a_set_flag_may_hold_what_the_compiler_stores():
    language, model = TargetLanguage(flag_values=frozenset({255})), load_model("c11")
    flag, byte = (
        translated(case_of(parse_test(f"C t\n{{ }}\nP0({text}; }}\nlocations [x]"), model), language)
        for text in (
            "atomic_flag* x) { atomic_flag_test_and_set(x)",
            "char* x) { __atomic_test_and_set(x, 0)",
        )
    )
    assert (flag.allowed, byte.verdict) == ({(1,), (255,)}, Verdict.UNKNOWN)


def test_mappings_are_listed_for_a_target_whose_arguments_go_on_the_stack(need):
    compiler = identify(f"{need('clang-19')} --target=i686-linux-gnu -O1")
    word, wide = mappings(compiler, [Use("fetch_add", (Order.RELAXED,), bits) for bits in (32, 128)], 60)
    assert (word.essence, wide.error) == (("lock xadd",), "the target has no integer of this width")
