import random
import subprocess

import pytest

from litmus.unknown import Cause
from targets.code.unwritten import PATTERN

_INTEGERS = "add sub mul udiv urem shl lshr ashr and or xor"
_BINARY_INTRINSICS = "smax smin umax umin sadd.sat ssub.sat uadd.sat usub.sat"
_RANGES = "!0 = !{i32 1, i32 5}\n!1 = !{i32 7, i32 9, i32 -2, i32 1}"
_UPDATES = {
    "xchg": 250,
    "add": 1,
    "sub": 13,
    "and": 2,
    "nand": 253,
    "or": 255,
    "xor": 253,
    "max": 7,
    "min": 250,
    "umax": 250,
    "umin": 7,
    "uinc_wrap": 8,
    "udec_wrap": 6,
    "usub_cond": 7,
    "usub_sat": 0,
}


def thread(body, head=""):
    lines = body.replace(";", "\n")
    return f"{head}\n@r = global i32 0\ndefine void @P0() {{\n{lines}\nret void\n}}\n{_RANGES}"


def _drawn(rng):
    """Instructions on constants that give %v, and its type."""
    bits = rng.choice([1, 8, 16, 32, 64, 128])
    t, wide = f"i{bits}", f"i{max(bits, 16)}"
    a, b, c = (rng.choice([rng.randint(-4, 9), rng.getrandbits(bits), 1 << bits - 1]) for _ in range(3))
    x, y = (rng.choice(["0.0", "-0.0", "1.5", "-3.25", "1.0e+10", "0x7FF0000000000000"]) for _ in range(2))
    real, overflow = rng.choice(["float", "double"]), rng.choice("su") + rng.choice(["add", "sub", "mul"])
    pair, vector = f"{{ {t}, i1 }}", f"<4 x i8> <i8 {a % 256}, i8 {b % 256}, i8 {c % 256}, i8 1>"

    def pick(names):
        return rng.choice(names.split())

    def call(type, names, suffix, *arguments):
        return f"call {type} @llvm.{pick(names)}.{suffix}({', '.join(arguments)})"

    ta, tb, tc, nan = f"{t} {a}", f"{t} {b}", f"{t} {c}", "0x7FF8000000000000"
    single = [
        (f"{pick(_INTEGERS)} {ta}, {b | 1}", t),
        (f"{pick('sdiv srem')} i64 {a % 2**62}, {pick('-3 7 -1')}", "i64"),
        (f"icmp {pick('eq ne ult ule ugt uge slt sle sgt sge')} {ta}, {b}", "i1"),
        (f"{pick('sext zext')} i8 {a % 256} to i64", "i64"),
        (
            f"fcmp {pick('oeq one olt oge ueq une ugt ule ord uno true')} {real} {x}, {pick(f'{y} {nan}')}",
            "i1",
        ),
        (f"{pick('fptosi fptoui')} {real} {x} to {wide}", wide),
        (call(t, _BINARY_INTRINSICS, t, ta, tb), t),
        (call(t, "fshl fshr", t, ta, tb, tc), t),
        (call(t, "abs ctlz cttz", t, ta, f"i1 {pick('true false')}"), t),
        (call(wide, "bswap ctpop bitreverse", wide, f"{wide} {a}"), wide),
        (call("i8", "scmp ucmp", f"i8.{t}", ta, tb), "i8"),
        (call("i32", "fptosi fptoui", "sat.i32.f64", f"double {x}"), "i32"),
        (call("i8", "vector.reduce", f"{pick('add mul xor smax umin')}.v4i8", vector), "i8"),
    ]
    extreme = call("double", "maximum minimum copysign", "f64", f"double {x}", f"double {y}")
    mask = f"<2 x i32> <i32 {a % 8}, i32 {b % 8}>"
    double = [
        (call(pair, overflow, f"with.overflow.{t}", ta, tb), f"extractvalue {pair} %f, 1", "i1"),
        (f"{pick('fadd fsub fmul fdiv')} double {x}, 2.5", "bitcast double %f to i64", "i64"),
        (f"fpext {real} {x} to fp128", "bitcast fp128 %f to i128", "i128"),
        (extreme, "bitcast double %f to i64", "i64"),
        (f"{pick('sitofp uitofp')} {ta} to float", "bitcast float %f to i32", "i32"),
        (f"shufflevector {vector}, {vector}, {mask}", "bitcast <2 x i8> %f to i16", "i16"),
        (f"insertelement {vector}, i8 9, i32 {a % 4}", f"extractelement <4 x i8> %f, i32 {b % 5}", "i8"),
    ]
    return rng.choice(
        [(f"%v = {text}", type) for text, type in single]
        + [(f"%f = {first};%v = {second}", type) for first, second, type in double]
    )


@pytest.mark.parametrize("order", "eE")
def test_operations_agree_with_llvms_constant_folder(need, explore, order):
    rng, names, body = random.Random(order), [f"r{number}" for number in range(300)], []
    for name in names:
        text, type = _drawn(rng)
        cast = "bitcast" if type == "i128" else "zext"
        body.append(
            f"{text};%u = {cast} {type} %v to i128;store i128 %u, ptr @{name}".replace("%", f"%{name}")
        )
    head = "\n".join([f'target datalayout = "{order}"', *(f"@{name} = global i128 0" for name in names)])
    text = thread(";".join(body), head)
    argv = [need("opt-19"), "-S", "-passes=instcombine<no-verify-fixpoint>"]
    folded = subprocess.run(argv, input=text, capture_output=True, text=True, check=True).stdout
    (ours,), (theirs,) = (explore(each, *names).states for each in (text, folded))
    assert folded.count(" = ") < len(names) + 30
    assert [line for line, a, b in zip(body, ours, theirs, strict=True) if a != b and a != PATTERN] == []
    assert ours.count(PATTERN) < len(names) // 8


@pytest.mark.parametrize(
    ("operation", "poison"),
    [
        ("add nsw i32 2147483647, 1", True),
        ("add nuw i32 2147483647, 1", False),
        ("sub nuw i32 0, 1", True),
        ("mul nsw i32 65536, 32768", True),
        ("shl nsw i32 1, 31", True),
        ("shl nuw i32 1, 31", False),
        ("lshr i32 1, 32", True),
        ("lshr exact i32 3, 1", True),
        ("or disjoint i32 3, 1", True),
        ("zext nneg i8 -1 to i32", True),
        ("trunc nuw i64 -1 to i32", True),
        ("trunc nsw i64 -1 to i32", False),
        ("load i32, ptr @r, !range !0", True),
        ("load i32, ptr @r, !range !1", False),
        ("and i32 poison, 0", True),
        ("and i32 undef, 0", False),
        ("select i1 true, i32 1, i32 poison", False),
        ("select i1 poison, i32 1, i32 1", True),
    ],
)
def test_poison_matters_only_where_it_is_used(explore, operation, poison):
    assert not explore(thread(f"%v = {operation}"), "r").unknown
    stored = explore(thread(f"%v = {operation};%w = and i32 %v, 0;store i32 %w, ptr @r"), "r")
    tested = thread(f"%v = {operation};%c = icmp eq i32 %v, 0;br i1 %c, label %on, label %on;on:")
    assert bool(stored.unknown) == bool(explore(tested, "r").unknown) == poison


def test_frozen_poison_is_some_value(explore):
    found = explore(thread("%v = freeze i32 poison;%w = and i32 %v, 0;store i32 %w, ptr @r"), "r")
    assert (found.states, found.unknown) == ({(0,)}, None)


@pytest.mark.parametrize(("name", "result"), _UPDATES.items())
def test_each_atomicrmw(explore, name, result):
    body = f"%v = atomicrmw volatile {name} ptr @x, i8 250 monotonic;store i8 %v, ptr @old"
    assert explore(thread(body, "@x = global i8 7\n@old = global i8 0"), "x", "old").states == {(result, 7)}


@pytest.mark.parametrize(
    ("name", "result"), [("fadd", 0x40800000), ("fsub", 0xBF800000), ("fmin", 0x3FC00000)]
)
def test_atomicrmw_of_floats(explore, name, result):
    text = thread(f"%v = atomicrmw {name} ptr @x, float 2.5 seq_cst", "@x = global float 1.5")
    assert explore(text, "x").states == {(result,)}


@pytest.mark.parametrize(("weak", "states"), [("", {(1,)}), ("weak", {(0,), (1,)})])
def test_only_a_weak_cmpxchg_fails_for_no_reason(explore, weak, states):
    assert explore(thread(f"%v = cmpxchg {weak} ptr @r, i32 0, i32 1 acq_rel acquire"), "r").states == states


@pytest.mark.parametrize("layout", ["e", "E-p:32:32", "e-P1-p:16:8", "e-p5:32:32-A5"])
def test_calls_with_recursion_copies_and_wide_values(explore, layout):
    head = f"""target datalayout = "{layout}"
        @table = constant [1 x ptr] [ptr @sum]
        @own = thread_local global i128 100
        define i128 @sum(ptr byval({{ i128 }}) %p) {{
          %n = load i128, ptr %p
          %last = icmp eq i128 %n, 0
          br i1 %last, label %done, label %more
        more:
          %less = sub i128 %n, 1
          store i128 %less, ptr %p
          %rest = invoke i128 @sum(ptr byval({{ i128 }}) %p)
                    to label %added unwind label %thrown
        added:
          %both = add i128 %rest, %n
          br label %done
        thrown:
          %e = landingpad {{ ptr, i32 }}
                 cleanup
          resume {{ ptr, i32 }} %e
        done:
          %v = phi i128 [ 0, %0 ], [ %both, %added ]
          ret i128 %v
        }}"""
    body = """store i128 4, ptr @own;%f = load ptr, ptr @table;%s = call i128 %f(ptr byval({ i128 }) @own)
        %kept = load i128, ptr @own;%t = mul i128 %s, %kept;%u = trunc i128 %t to i32;store i32 %u, ptr @r"""
    found = explore(thread(body, head), "r")
    assert (found.states, found.unknown) == ({(40,)}, None)


def test_phis_take_their_values_at_once(explore):
    body = """br label %loop;loop:;%a = phi i32 [ 1, %0 ], [ %b, %loop ];%b = phi i32 [ 2, %0 ], [ %a, %loop ]
        %i = phi i32 [ 0, %0 ], [ %j, %loop ];%j = add i32 %i, 1
        switch i32 %j, label %loop [ i32 3, label %end ];end:;store i32 %a, ptr @r"""
    assert explore(thread(body), "r").states == {(1,)}


def test_only_assembly_that_does_nothing_has_a_meaning(explore):
    body = '%v = call i32 asm sideeffect "", "=r,0,~{memory}"(i32 5);store i32 %v, ptr @r'
    assert explore(thread(body), "r").states == {(5,)}
    assert explore(thread(body.replace('""', r'"rep\0A\09nop"')), "r").states == {(5,)}
    reason = explore(thread(body.replace('""', '"mfence"')), "r").unknown
    assert (reason.cause, reason.detail, reason.place) == (Cause.UNSUPPORTED, "inline assembly", "t.ll:4")


@pytest.mark.parametrize(
    "body",
    [
        "unreachable;next:",
        "%v = sdiv i32 -2147483648, -1",
        "%v = urem i32 1, 0",
        "call void @llvm.assume(i1 false)",
        "store i32 1, ptr null",
        'fence syncscope("agent") acquire',
        "%v = add i256 1, 1",
        "call void @llvm.unheard.of()",
    ],
)
def test_what_is_undefined_or_has_no_meaning_here_is_unknown(explore, body):
    assert explore(thread(body), "r").unknown.place == "t.ll:4"
