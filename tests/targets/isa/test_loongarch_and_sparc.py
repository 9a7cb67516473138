"""LoongArch's and SPARC's ordering instructions, delay slots and relocations."""

import subprocess

import pytest

from litmus.cat import load_model
from litmus.emit import emit
from litmus.oracle import outcomes
from litmus.syntax import parse_test
from litmus.unknown import Cause
from targets.arch.loongarch import LOONGARCH64
from targets.arch.sparc import SPARC64
from targets.code.binary import Binary
from targets.code.compiled import compiled_program
from targets.code.processor import Processor
from tests.targets.test_every_target import explored

#: A thread gets the address of ``a`` in its first argument's register, and leaves its result in the third's.
FRAMES = {
    LOONGARCH64: "ld.d $a0, $a0, 0; move $a2, $zero; li.d $t0, 1; {}; st.d $a2, $a1, 0; ret",
    SPARC64: "ldx [%o0], %o0; mov 0, %o2; mov 1, %g1; {}; retl; stx %o2, [%o1]",
}
TEST = """C t
    { _Alignas(16) long a[2] = {0}; } P0(long* a) { long r = a[0]; } P1(long* a) { long r = a[0]; }
    locations [0:r; 1:r]"""


@pytest.fixture
def explore(need, tmp_path):
    def explore(arch, *threads, features=("lsx", "scq", "lamcas", "lam_bh")):
        lines = (f".globl t_P{n}; t_P{n}: {FRAMES[arch].format(code)}\n" for n, code in enumerate(threads))
        (tmp_path / "t.s").write_text("".join(lines))
        subprocess.run([need("clang-19"), f"--target={arch.triple}", "-c", "t.s"], cwd=tmp_path, check=True)
        test, binary = parse_test(TEST, layout=arch.layout), Binary((tmp_path / "t.o").read_bytes())
        program = compiled_program(test, emit(test, "t_"), "t_", binary, Processor.having(features))
        return program.outcomes(seconds=60)

    return explore


def loop(load, store):
    return f"1: {load}; li.d $t2, 1; {store}; beqz $t2, 1b"


SET, GET = "st.d $t0, $t3, 0", "ld.d $a2, $t3, 0"
RELEASE, ACQUIRE = f"dbar 0x12; {SET}", f"{GET}; dbar 0x14"


@pytest.mark.parametrize(
    ("sets", "gets", "ordered"),
    [
        (RELEASE, ACQUIRE, True),
        (f"dbar 0x14; {SET}", ACQUIRE, False),
        (RELEASE, f"{GET}; dbar 0x12", False),
        (RELEASE, f"{GET}; dbar 0x700", False),
        ("amswap_db.b $zero, $t0, $t3", "amcas_db.d $a2, $zero, $t3", True),
        ("amswap.d $zero, $t0, $t3", ACQUIRE, False),
        (RELEASE, "amcas.d $a2, $zero, $t3", False),
        (loop("ll.d $t2, $t3, 0", "sc.d $t2, $t3, 0"), loop("ll.d $a2, $t3, 0", "sc.d $t2, $t3, 0"), True),
        pytest.param(RELEASE, "ll.d $a2, $t3, 0", False, id="an ll alone acquires nothing"),
        (loop("llacq.d $t2, $t3", "screl.d $t2, $t3"), "llacq.d $a2, $t3", True),
    ],
)
def test_what_orders_a_message_on_loongarch(explore, sets, gets, ordered):
    found = explore(
        LOONGARCH64,
        f"addi.d $t3, $a0, 8; st.d $t0, $a0, 0; {sets}",
        f"addi.d $t3, $a0, 8; {gets}; ld.d $t1, $a0, 0; alsl.d $a2, $a2, $t1, 4",
    )
    assert found.unknown is None
    assert ((0, 0x10) not in found.states) == ordered


@pytest.mark.parametrize(
    ("barrier", "features", "cause"),
    [("dbar 0x700", (), None), ("nop", ("ld_seq_sa",), None), ("nop", (), Cause.PROCESSOR)],
)
def test_a_load_after_an_ll_needs_a_barrier_or_a_promise(explore, barrier, features, cause):
    reader = f"ll.d $t1, $a0, 0; {barrier}; ld.d $a2, $a0, 0"
    found = explore(LOONGARCH64, "st.d $t0, $a0, 0", reader, features=features)
    assert (found.unknown and found.unknown.cause) == cause


HALVES = "ll.d $t1, $a0, 0; dbar 0x14; ld.d $t2, $a0, 8; xor $a2, $t1, $t2"


@pytest.mark.parametrize(
    ("reader", "torn"),
    [
        (HALVES, True),
        (f"1: {HALVES}; sc.q $t1, $t2, $a0; beqz $t1, 1b", False),
        ("vld $vr0, $a0, 0; vpickve2gr.d $t1, $vr0, 0; vpickve2gr.d $t2, $vr0, 1; xor $a2, $t1, $t2", False),
    ],
)
def test_what_reads_sixteen_bytes_at_once(explore, reader, torn):
    found = explore(LOONGARCH64, "vreplgr2vr.d $vr0, $t0; vst $vr0, $a0, 0", reader)
    assert (found.unknown, (0, 1) in found.states) == (None, torn)


@pytest.mark.parametrize(
    ("between", "ordered"),
    [
        ("membar #StoreLoad", True),
        ("membar #Sync", True),
        ("membar #LoadLoad | #LoadStore | #StoreStore", False),
        ("ldstub [%sp + 2040], %g0", True),
        pytest.param("cas [%o1], %g1, %g2", True, id="a cas that fails"),
        ("brnz,a %g1, 1f; membar #StoreLoad; 1:", True),
        ("brz,a %g1, 1f; membar #StoreLoad; 1:", False),
        ("ba,a 1f; membar #StoreLoad; 1:", False),
    ],
)
def test_what_drains_a_store_on_sparc(explore, between, ordered):
    thread = "stx %g0, [%o1]; stx %g1, [%o0 + {}]; " + between + "; ldx [%o0 + {}], %o2"
    found = explore(SPARC64, thread.format(0, 8), thread.format(8, 0))
    assert found.unknown is None
    assert ((0, 0) not in found.states) == ordered


@pytest.mark.parametrize(
    ("code", "result"),
    [
        pytest.param(
            "cmp %g1, 1; be 1f; cmp %g1, 2; mov 5, %o2; 1:", 0, id="a slot cannot change the condition"
        ),
        pytest.param(
            "mov %o7, %g2; call 1f; nop; ba 3f; mov %g2, %o7;"
            "1: save %sp, -176, %sp; call 2f; restore %g0, 6, %o2; 2: retl; inc %o2; 3:",
            7,
            id="a tail call",
        ),
    ],
)
def test_delay_slots_on_sparc(explore, code, result):
    found = explore(SPARC64, "nop", code)
    assert (found.unknown, found.states) == (None, {(0, result)})


def test_a_misaligned_access_has_no_answer_on_sparc(explore):
    assert explore(SPARC64, "nop", "ldx [%o0 + 4], %o2").unknown.cause is Cause.UNDEFINED


def test_soft_float_is_followed_on_loongarch_and_has_no_answer_on_sparc(need):
    text = "{ x = 1.5; } P0(_Atomic double* x) { double r = *x * *x; } locations [0:r]"
    ((test, found),) = explored(need, LOONGARCH64, "-O2 -msoft-float", [text])
    assert (found.unknown, found.states) == (None, outcomes(test, load_model("c11"), 60).states)
    ((_, found),) = explored(need, SPARC64, "-O2 -msoft-float", [text])
    assert found.unknown.cause is Cause.UNSUPPORTED


LINKED = """{ x = 2; } int counter = 4; static long table[700] = {1, 2, 3};
    _Thread_local int shown = 3; static _Thread_local int first = 5, second = 6;
    __attribute__((noinline, weak)) int twice(int n) { return 2 * n; }
    __attribute__((noinline)) int onward(int n) { return twice(n + first++ + second++); }
    P0(atomic_int* x) {
      int r = *x;
      switch (r) {
        case 0: r = shown--; break;
        case 1: r = onward(1); break;
        case 2: r = onward(table[r]++) + shown++ + counter++; break;
        case 3: r = table[r + 600]++; break;
        case 4: r = counter; break;
        case 5: r = first; break;
      }
    } locations [0:r]"""


@pytest.mark.parametrize(
    ("arch", "flags"),
    [
        (LOONGARCH64, "-fPIC"),
        (LOONGARCH64, "-fPIC -mcmodel=extreme"),
        (LOONGARCH64, "-fPIC -mcmodel=medium -mtls-dialect=desc"),
        (LOONGARCH64, "-fno-pic -Xclang -target-feature -Xclang +relax"),
        (SPARC64, "-fPIC"),
        (SPARC64, "-fpic -ftls-model=initial-exec"),
        (SPARC64, "-fno-pic -mcmodel=medany"),
    ],
    ids=str,
)
def test_each_code_model_is_linked(need, arch, flags):
    ((test, found),) = explored(need, arch, f"-O2 {flags}", [LINKED])
    assert (found.unknown, found.states) == (None, outcomes(test, load_model("c11"), 60).states)
