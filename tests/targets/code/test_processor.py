"""Code is judged on every processor that its command is meant for, and on no better one."""

import shutil
import subprocess

import pytest

from litmus.emit import HEADER, emit
from litmus.syntax import parse_test
from targets.arch.aarch64.helpers import HELPERS
from targets.code.binary import Binary
from targets.code.compiled import compiled_program
from targets.code.processor import Processor
from targets.code.promises import processor_of
from targets.compilers.compile import compile_source
from targets.compilers.compiler import identify

ARM_GCC = "aarch64-linux-gnu-gcc-12"
ARM = "--target=aarch64-linux-gnu"
WIDE = """{ __int128 x = 0; } P0(_Atomic __int128* x) { atomic_store_explicit(x, -1, memory_order_relaxed); }
    P1(_Atomic __int128* x) { __int128 r = atomic_load_explicit(x, memory_order_relaxed); } locations [1:r]"""
#: Both loads give 0 unless the update is a full barrier.
BUFFERED = """{{ }} P0(atomic_int* x, atomic_int* y, int* z) {{
    atomic_store_explicit(x, 1, memory_order_relaxed); {};
    int r = atomic_load_explicit(y, memory_order_relaxed); }}
    P1(atomic_int* x, atomic_int* y) {{ atomic_store(y, 1); int r = atomic_load(x); }} locations [0:r; 1:r]"""


def compiled(command, text, processor):
    test = parse_test(f"C t\n{text}")
    emitted = emit(test, "t_")
    code = compile_source(identify(command), HEADER + emitted.source, 60).output
    return compiled_program(test, emitted, "t_", Binary(code), processor).outcomes(seconds=60)


@pytest.mark.parametrize("program", [ARM_GCC, f"clang-14 {ARM}", f"clang-19 {ARM}"])
@pytest.mark.parametrize(
    ("flag", "promised"),
    [
        ("-mcpu=cortex-a53", set()),
        ("-mcpu=neoverse-n1", {"atomics"}),
        ("-march=armv8.4-a", {"atomics", "uscat"}),
        ("-mcpu=neoverse-v1", {"atomics", "uscat"}),
    ],
)
def test_what_an_arm_command_promises(need, program, flag, promised):
    need(program.split()[0])
    processor = processor_of([identify(f"{program} {flag}")])
    assert [processor.promises(name) for name in ("atomics", "uscat")] == [
        name in promised for name in ("atomics", "uscat")
    ]


def test_mixed_code_runs_where_either_command_does(need):
    commands = [identify(f"{need('clang-19')} {flag}") for flag in ("-mcx16", "-mavx")]
    assert (processor_of(commands[:1]).promises("avx"), processor_of(commands).promises("avx")) == (
        False,
        True,
    )


@pytest.mark.parametrize(
    ("built", "meant", "states", "unknown"),
    [
        (f"{ARM} -march=armv8.4-a", f"{ARM} -mcpu=apple-m1", 2, False),
        (f"{ARM} -march=armv8.4-a", f"{ARM} -march=armv8.3-a", 4, False),
        (f"{ARM} -march=armv8.4-a", f"{ARM} -march=armv8.2-a+rcpc3", 2, True),
        ("-march=x86-64-v3", "-march=x86-64-v3", 2, False),
        ("-march=x86-64-v3", "-march=x86-64-v2", 4, False),
    ],
)
def test_sixteen_bytes_are_whole_only_where_that_is_promised(need, built, meant, states, unknown):
    found = compiled(f"{need('clang-19')} -O2 {built}", WIDE, processor_of([identify(f"clang-19 {meant}")]))
    assert (len(found.states), bool(found.unknown)) == (states, unknown)


def test_an_instruction_that_the_processor_lacks_may_trap(need):
    processor = processor_of([identify(f"{need(ARM_GCC)} -mcpu=cortex-a53")])
    found = compiled(
        f"{ARM_GCC} -O2 -march=armv8.1-a", BUFFERED.format("__sync_fetch_and_add(z, 1)"), processor
    )
    assert str(found.unknown).startswith("the code may trap on a processor without atomics")


@pytest.mark.parametrize("library", [True, False], ids=["libgcc", "built in"])
@pytest.mark.parametrize(
    ("update", "lse", "reordered"),
    [
        ("__sync_fetch_and_add(z, 1)", False, False),
        ("__sync_lock_test_and_set(z, 1)", False, True),  # on the LSE path alone
        ("__atomic_fetch_add(z, 1, __ATOMIC_ACQ_REL)", False, True),  # in the loop alone
        ("__atomic_fetch_add(z, 1, __ATOMIC_ACQ_REL)", True, False),
    ],
)
def test_outline_atomics_are_judged_on_both_paths(need, library, update, lse, reordered):
    command = f"{need(ARM_GCC)} -O2"
    runtime = processor_of([identify(command)]).runtime if library else lambda: None
    found = compiled(command, BUFFERED.format(update), Processor(lambda feature: lse, runtime))
    assert (found.unknown, (0, 0) in found.states) == (None, reordered)


def test_the_runtime_library_has_every_helper(need):
    assert processor_of([identify(need(ARM_GCC))]).runtime().symbols.keys() >= HELPERS.keys()


def test_a_mix_has_the_libatomic_of_its_gcc_wherever_that_stands(need, tmp_path):
    gcc = identify(need(ARM_GCC))
    named = subprocess.check_output([*gcc.command, "-print-file-name=libatomic.a"], text=True)
    shutil.copy(named.strip(), tmp_path)
    clang = identify(f"{need('clang-16')} --target=aarch64-linux-gnu -B{tmp_path}")
    own, other = (processor_of([each]).libatomic() for each in (gcc, clang))
    assert own and other and own is not other
    assert all(processor_of(mix).libatomic() is own for mix in ([gcc, clang], [clang, gcc]))


@pytest.mark.parametrize("kind", ["char", "int", "long"])
def test_built_in_helpers_do_what_libgccs_do(need, kind):
    text = f"""{{ x = 6; }} P0(_Atomic {kind}* x) {{ {kind} e = 6;
        int r = atomic_compare_exchange_strong(x, &e, -3);
        {kind} s = atomic_fetch_xor(x, 9); }} P1(_Atomic {kind}* x) {{ {kind} r = atomic_fetch_and(x, 12);
        atomic_fetch_or(x, 1); {kind} s = atomic_exchange(x, 2); }} locations [x; 0:r; 0:s; 0:e; 1:r; 1:s]"""
    command = f"{need(ARM_GCC)} -O2"
    real = compiled(command, text, processor_of([identify(command)]))
    assert (real.unknown, real.states) == (None, compiled(command, text, Processor.having(())).states)


@pytest.mark.parametrize(
    ("offset", "features", "torn"), [(0, (), False), (3, (), True), (3, ("uscat",), False)]
)
def test_a_misaligned_access_is_torn(assembled, offset, features, torn):
    writer = f"ldr x0, [x0]; mov w2, #0x101; sturh w2, [x0, #{offset}]"
    reader = f"ldr x0, [x0]; ldurh w2, [x0, #{offset}]; str x2, [x1]"
    found = assembled(ARM, Processor.having(features), writer, reader)
    assert found.states == {(0,), (0x101,)} | ({(1,), (0x100,)} if torn else set())


@pytest.mark.parametrize(("load", "ordered"), [("ldp", True), ("ldnp", False)])
def test_an_address_dependency_does_not_order_ldnp(assembled, load, ordered):
    writer = "ldr x0, [x0]; mov w2, #1; str w2, [x0, #8]; stlr w2, [x0]"
    reader = f"ldr x0, [x0]; ldr w2, [x0]; eor x3, x2, x2; add x0, x0, x3; {load} w3, w4, [x0, #8]"
    found = assembled(ARM, None, writer, f"{reader}; stp w2, w3, [x1]")
    assert ((1,) not in found.states) == ordered


@pytest.mark.parametrize(
    ("stores", "ordered"),
    [
        ("stosl; stosl", True),
        ("movl $2, %ecx; rep stosl", False),
        ("movl $1, %esi; movl $8, %edx; call memset", False),
    ],
)
def test_the_stores_of_a_block_are_unordered(assembled, stores, ordered):
    writer = f"movq (%rdi), %rdi; movl $1, %eax; {stores}"
    reader = (
        "movq (%rdi), %rdi; movzbl 4(%rdi), %eax; movzbl (%rdi), %ecx; movl %eax, (%rsi); movl %ecx, 4(%rsi)"
    )
    found = assembled("--target=x86_64-linux-gnu", None, writer, reader)
    assert (found.unknown, (1,) not in found.states) == (None, ordered)


@pytest.mark.parametrize(
    ("update", "ordered"),
    [("lr.w.aq a2, (a0); sc.w a3, a2, (a0)", True), ("lr.w a2, (a0); sc.w.aq a3, a2, (a0)", False)],
)
def test_sc_aq_alone_orders_nothing(assembled, update, ordered):
    writer = "ld a0, (a0); li a2, 1; sw a2, 4(a0); fence w, w; sw a2, (a0)"
    reader = f"ld a0, (a0); 1: {update}; bnez a3, 1b; lw a3, 4(a0); sw a2, (a1); sw a3, 4(a1)"
    found = assembled("--target=riscv64-linux-gnu", None, writer, reader)
    assert (found.unknown, (1,) not in found.states) == (None, ordered)


@pytest.mark.parametrize(
    ("code", "reason"),
    [
        ("ldxr x2, [x0]; stxr w3, w2, [x0]", "a store-conditional may succeed outside its reservation"),
        ("add x0, x0, #2; ldar w2, [x0]", "a misaligned access may trap"),
    ],
)
def test_what_the_architecture_leaves_open_has_no_answer(assembled, code, reason):
    found = assembled(ARM, Processor.having(()), f"ldr x0, [x0]; {code}", "str xzr, [x1]")
    assert str(found.unknown).startswith(reason)
