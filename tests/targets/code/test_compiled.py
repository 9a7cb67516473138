"""Compiled tests: the code allows what C does and no more."""

import itertools
import subprocess

import pytest

from benchmarks.check import subjects
from harness.bench import open_bench
from harness.observation import Effort, Verdict
from harness.target import Target
from litmus.cat import load_model
from litmus.condition import one_of_states
from litmus.emit import HEADER, emit
from litmus.errors import InputError
from litmus.explain import as_text
from litmus.oracle import outcomes
from litmus.syntax import parse_test
from litmus.unknown import Cause
from targets.code.binary import Binary
from targets.code.compiled import compiled_program
from targets.code.processor import Processor
from targets.code.slots import ENDLESS
from targets.compilers.compile import compile_source
from targets.compilers.compiler import identify
from tests.samples import HOSTED_ARCHS

ARM = "clang-16 --target=aarch64-linux-gnu"
#: Each has the same states in C as on every processor.
EXACT = {
    "a lock": """{ } P0(atomic_int* l, int* x) { while (atomic_exchange(l, 1)); *x += 1; atomic_store(l, 0); }
        P1(atomic_int* l, int* x) { while (atomic_exchange(l, 1)); *x += 2; atomic_store(l, 0); }
        locations [x]""",
    "a CAS loop": """{ x = 1; }
        P0(atomic_int* x) { int r = *x; while (!atomic_compare_exchange_weak(x, &r, 3 * r)); }
        P1(atomic_int* x) { atomic_fetch_add(x, 1); atomic_fetch_add(x, 5); } locations [x; 0:r]""",
    "a jump table": """{ } P0(atomic_int* x) { *x = 2; *x = 5; *x = 9; }
        P1(atomic_int* x, atomic_int* y, atomic_int* z) { int r = 0; switch (*x) { case 0: r = *y; break;
        case 1: *z = 4; break; case 2: *y = 7; case 3: *z = 1; break; case 4: r = *z; break;
        case 5: r = 8; *z = 3; break; case 6: *y = 1; } } locations [1:r; y; z]""",
    "a pointer": """{ int a[2] = {4, 5}; p = &b; b = 1; }
        P0(int* a, int* _Atomic* p) { a[1] = 6; *p = a; atomic_fetch_add(p, 0); }
        P1(int* _Atomic* p, int* b) { int* q = *p; int r = q == b ? *q : q[1]; } locations [1:q; 1:r; p]""",
    "an index": """{ int a[4] = {4, 5, 6, 7}; } P0(atomic_int* x) { *x = 3; }
        P1(atomic_int* x, int* a) { int own[4] = {9, 8, 7, 6}; int i = *x; own[i] = a[i]; a[3 - i] = own[3];
        int r = own[0]; } locations [1:r; a[0]; a[3]]""",
    "helpers and opaque conditions": """{ } int opaque = 3;
        int bump(atomic_int* x, int by) { return atomic_fetch_add(x, by); }
        P0(atomic_int* x) { if (getenv("C4PY_OFF")) *x = 9; int r = bump(x, opaque); }
        P1(atomic_int* x) { for (int i = 0; i < 2; i++) bump(x, 1); } locations [0:r; x]""",
    "neighbours in a word": """{ } struct s { _Atomic char a; _Atomic char b; short c : 5; };
        P0(struct s* s) { int r = atomic_fetch_add(&s->a, 200); s->c = -3; }
        P1(struct s* s) { char e = 0; atomic_compare_exchange_strong(&s->b, &e, 7); s->a = 1; }
        locations [0:r; s.a; s.b; s.c]""",
}
ONE_STORE = "{ } P0(atomic_long* x) { *x = 1; } locations [x]"


def built(command, source):
    compiled = compile_source(identify(command), HEADER + source, 60)
    assert compiled.output, compiled.messages
    return compiled.output


def program(test, command, **options):
    emitted = emit(test, "t_")
    return compiled_program(test, emitted, "t_", Binary(built(command, emitted.source)), **options)


def assembled(tmp_path, test, *threads, **options):
    """AArch64 code in place of the compiler's."""
    lines = [
        f".globl t_P{n}\nt_P{n}:\n" + "\n".join([*t.split("; "), "ret\n"]) for n, t in enumerate(threads)
    ]
    (tmp_path / "t.s").write_text("".join(lines))
    subprocess.run([*ARM.split(), "-march=armv8.4-a", "-c", "t.s"], cwd=tmp_path, check=True)
    binary = Binary((tmp_path / "t.o").read_bytes())
    return compiled_program(test, emit(test, "t_"), "t_", binary, **options).outcomes(seconds=60)


@pytest.mark.parametrize("arch", HOSTED_ARCHS, ids=str)
@pytest.mark.parametrize(("family", "level"), [("gcc", "-O2"), ("clang-16", "-O0"), ("clang-16", "-O2")])
def test_code_has_the_states_of_its_source(need, arch, family, level):
    command = need(arch.cross_gcc) if family == "gcc" else f"{need(family)} --target={arch.triple}"
    tests = [parse_test(f"C t\n{text}") for text in EXACT.values()]
    emitted = [emit(test, f"t{n}_") for n, test in enumerate(tests)]
    binary = Binary(built(f"{command} {level}", "".join(each.source for each in emitted)))
    for n, (name, test) in enumerate(zip(EXACT, tests, strict=True)):
        found = compiled_program(test, emitted[n], f"t{n}_", binary).outcomes(seconds=60)
        assert (found.unknown, found.states) == (None, outcomes(test, load_model("c11"), 60).states), name


@pytest.fixture(scope="module")
def drawn():
    return [case for case, _ in subjects("generated", 3, 0, 12, None) + subjects("grown", 4, 0, 4, 30)]


@pytest.mark.parametrize("arch", HOSTED_ARCHS, ids=str)
def test_generated_tests_and_grown_subjects_raise_no_alarm(need, drawn, arch):
    bench = open_bench(Target(f"{need('clang-19')} --target={arch.triple} -O1", method="check"))
    rest = [seen for seen in bench.observe(drawn, Effort(seconds=10)) if seen.verdict is not Verdict.OK]
    assert [seen for seen in rest if seen.reason.cause is not Cause.VECTOR] == []
    assert len(rest) <= len(drawn) / 2


def test_threads_and_operations_come_from_the_objects_given(need):
    need("clang-16")
    thread = "(atomic_int* x, atomic_int* y) {{ store({}); int r = load({}); }}"
    test = parse_test(
        "C t\n{ } void store(atomic_int* p) { *p = 1; } int load(atomic_int* p) { return *p; }\n"
        f"P0{thread.format('x', 'y')} P1{thread.format('y', 'x')} locations [0:r; 1:r]"
    )
    emitted = emit(test, "t_")
    main = built(f"{ARM} -O0", emitted.source)
    weak_load = built(f"{ARM} -O2", "int t_g_load(atomic_int *p) { return atomic_load_explicit(p, 0); }")

    def states(binaries):
        return compiled_program(test, emitted, "t_", binaries).outcomes(seconds=60).states

    assert (0, 0) not in states(Binary(main))
    assert (0, 0) in states(Binary(weak_load, main))
    assert (0, 0) not in states(Binary(main, weak_load))
    assert (0, 0) in states([Binary(main), Binary(weak_load, main)])


@pytest.mark.parametrize(
    ("load", "features", "torn"),
    [
        ("ldp x2, x3, [x0]", None, False),
        ("ldp x2, x3, [x0]", frozenset({"atomics"}), True),
        ("ldxp x2, x3, [x0]", None, True),
        ("1: ldxp x2, x3, [x0]; stxp w4, x2, x3, [x0]; cbnz w4, 1b", None, False),
    ],
)
def test_when_a_pair_is_torn(need, tmp_path, load, features, torn):
    need("clang-16")
    test = parse_test(
        "C t\n{ } P0(_Atomic __int128* x) { *x = -1; } P1(_Atomic __int128* x) { __int128 r = *x; }"
        " locations [1:r]"
    )
    store = "ldr x0, [x0]; mov x2, #-1; 1: ldxp x3, x4, [x0]; stxp w5, x2, x2, [x0]; cbnz w5, 1b"
    found = assembled(
        tmp_path,
        test,
        store,
        f"ldr x0, [x0]; {load}; stp x2, x3, [x1]",
        processor=None if features is None else Processor.having(features),
    )
    assert (found.unknown, found.states != {(0,), (-1,)}) == (None, torn)


@pytest.mark.parametrize(
    ("code", "reason"),
    [
        ("svc #0", "unsupported instruction: svc #0 at"),
        ("fsqrt v0.4s, v0.4s", "vector arithmetic: fsqrt"),
        ("b __atomic_fetch_max_16", "a routine that libatomic lacks: __atomic_fetch_max_16"),
        ("bl puts", "call of an unknown function: puts"),
        ("brk #1", "the code may trap"),
        (".inst 0xffffffff", "undecoded instruction: bytes ff ff ff ff"),
        ("ldr x0, [x0]; str x0, [x0, #64]", "an access may be out of bounds"),
        ("movz x0, #:prel_g0:t_P0", "unsupported relocation"),
        ("bl t_P0", "calls are nested"),
        ("br x5", "unknown address"),
        ("bl 1f; 1: nop", "a return may not go to its caller"),
        ("1: b 1b", "the code may loop for ever"),
        ("mov w0, #0x7fffffff; mov w1, #1; b __addvsi3", "the code may abort"),
    ],
)
def test_what_has_no_answer_says_why(need, tmp_path, code, reason):
    need("clang-16")
    found = assembled(tmp_path, parse_test(f"C t\n{ONE_STORE}"), code)
    assert reason in str(found.unknown)
    assert not found.states


def test_a_load_hoisted_out_of_its_loop_is_not_pruned_away(need, tmp_path):
    need("clang-16")
    test = parse_test(
        "C t\n{ } P0(atomic_int* x) { *x = 1; } P1(atomic_int* x) { while (!*x); } locations [x]"
    )
    store = "ldr x0, [x0]; mov w2, #1; str w2, [x0]"
    assert assembled(tmp_path, test, store, "ldr x0, [x0]; 1: ldr w2, [x0]; cbz w2, 1b").unknown is None
    assert ENDLESS in str(
        assembled(tmp_path, test, store, "ldr x0, [x0]; ldr w2, [x0]; 1: cbz w2, 1b").unknown
    )


@pytest.mark.parametrize(
    ("target", "code"),
    [
        ("aarch64", "ldr x0, [x0]; ldr x2, 1f; str x2, [x0]; ret; 1: .quad 1"),
        (
            "aarch64",
            "stp x20, x30, [sp, #-16]!; ldr x20, [x0]; mov x0, #-2; mov x1, #-3; bl __subvdi3; str x0, [x20];"
            "ldp x20, x30, [sp], #16; ret",
        ),
        ("riscv64", "jal t0, 1f; ld a2, (a0); addi a2, a2, 1; sd a2, (a0); ret; 1: ld a0, (a0); jr t0"),
        (
            "riscv64",
            "jal t0, 2f; li s1, 1; jal 1f; ld a0, (a0); sd s1, (a0); tail __riscv_restore_2;"
            "1: call t0, __riscv_save_2; li s1, 7; tail __riscv_restore_2; 2: tail __riscv_save_2",
        ),
    ],
    ids=["a literal", "-ftrapv", "an outlined function", "-msave-restore"],
)
def test_calls_and_constants_of_rarer_flags(need, tmp_path, target, code):
    (tmp_path / "t.s").write_text("\n".join([".globl t_P0", "t_P0:", *code.split(";"), ""]))
    subprocess.run([need("clang-16"), f"--target={target}-linux-gnu", "-c", "t.s"], cwd=tmp_path, check=True)
    test = parse_test(f"C t\n{ONE_STORE}")
    found = compiled_program(test, emit(test, "t_"), "t_", Binary((tmp_path / "t.o").read_bytes())).outcomes()
    assert (found.unknown, found.states) == (None, {(1,)})


def test_an_index_may_bring_the_offset_of_its_array(need, tmp_path):
    need("clang-16")
    test = parse_test(
        "C t\n{ } P0(atomic_int* x) { *x = 3; } P1(atomic_int* x) { int r = *x; } locations [1:r]"
    )
    store = "ldr x0, [x0]; mov w2, #3; str w2, [x0]"
    load = "ldr x0, [x0]; ldr w2, [x0]; mov w3, #7; str w3, [sp, #412]; lsl x2, x2, #2; add x2, x2, #400"
    load = f"sub sp, sp, #512; str wzr, [sp, #400]; {load}; ldr w2, [sp, x2]; str w2, [x1]; add sp, sp, #512"
    found = assembled(tmp_path, test, store, load)
    assert (found.unknown, found.states) == (None, {(0,), (7,)})


def test_unsupported_code_that_cannot_run_does_no_harm(need, tmp_path):
    need("clang-16")
    code = "ldr x0, [x0]; ldr x2, [x0]; cbz x2, 1f; svc #0; 1: mov x2, #1; str x2, [x0]"
    found = assembled(tmp_path, parse_test(f"C t\n{ONE_STORE}"), code, literal=True)
    assert (found.unknown, found.states) == (None, {(1,)})


def test_an_execution_is_drawn_over_the_code(need):
    need("clang-16")
    test = parse_test(f"C t\n{EXACT['a pointer']}")
    _, picture = program(test, f"{ARM} -O2").picture(
        "t", one_of_states(test.variables, [("a[0]", 6, "a[0]")])
    )
    rows = [(row.action, row.code.split()[1]) for row in picture.columns[1].rows if row.action]
    assert rows == [("R p=a[0]", "ldar"), ("R a+4=6", "ldr")]
    assert "rf:" in as_text(picture)


def test_a_thread_without_events_is_drawn_too(need):
    need("clang-16")
    test = parse_test("C t\n{ x = 0; }\nP0(atomic_int* x) { int r0 = 7; }\nexists (0:r0=7)")
    _, picture = program(test, f"{ARM} -O2").picture("t", one_of_states(test.variables, [(7,)]))
    (column,) = picture.columns
    assert column.title == "P0"
    assert any(row.code.endswith("#7") for row in column.rows)


def test_files_that_are_no_objects_are_refused(need):
    good = built(f"{need('clang-16')} --target=aarch64-linux-gnu", "int x;")
    other = built("clang-16 --target=riscv64-linux-gnu", "int x;")
    for objects in ([b"BC\xc0\xde"], [good[:100]], [good[:-70]], [good, other]):
        with pytest.raises(InputError):
            Binary(*objects)
    test = parse_test(f"C t\n{ONE_STORE}")
    with pytest.raises(InputError, match="no code for P0"):
        compiled_program(test, emit(test, "t_"), "t_", Binary(good))


def test_parts_of_a_location_may_be_read_and_written_in_any_order(need, tmp_path):
    parts = [(0, 2), (2, 2), (0, 4), (4, 4), (0, 8)]
    accesses = [(kind, *part) for kind in ("ldr", "str") for part in parts]
    orders = [order for order in itertools.product(accesses, repeat=3) if order[0][0] == "ldr"][::3]
    lines, expected = [], []
    for number, order in enumerate(orders):
        lines += [f".globl t{number}_P0", f"t{number}_P0:", "ldr x0, [x0]"]
        held = bytearray(b"\xff" * 8)
        for value, (kind, at, size) in enumerate(order):
            register = "x2" if size == 8 else "w2"
            lines += [f"mov x2, #{value}", f"{kind}{'h' * (size == 2)} {register}, [x0, #{at}]"]
            if kind == "str":
                held[at : at + size] = value.to_bytes(size, "little")
        lines.append("ret")
        expected.append({(int.from_bytes(held, "little", signed=True),)})
    (tmp_path / "t.s").write_text("\n".join([*lines, ""]))
    subprocess.run([need("clang-16"), "--target=aarch64-linux-gnu", "-c", "t.s"], cwd=tmp_path, check=True)
    binary = Binary((tmp_path / "t.o").read_bytes())
    test = parse_test("C t\n{ x = -1; } P0(long* x) { long r = *x; *x = r + 1; } locations [x]")
    found = [
        compiled_program(test, emit(test, prefix), prefix, binary, literal=True).outcomes().states
        for prefix in (f"t{number}_" for number in range(len(orders)))
    ]
    assert found == expected
