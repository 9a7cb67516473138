"""The newer extensions order what their manuals say, and no more."""

import pytest

from targets.code.processor import Processor

RISCV = "--target=riscv64-linux-gnu -menable-experimental-extensions -march=rv64gc_zalasr0p1"
ZTSO = "--target=riscv64-linux-gnu -march=rv64gc_ztso"
ARM = "--target=aarch64-linux-gnu -march=armv8.9-a+rcpc3"
X86 = "--target=x86_64-linux-gnu"
#: The result of the second thread that shows a reordering: it read 1 and then 0.
REORDERED = (1,)


def riscv(code):
    return f"ld a0, (a0); addi a2, a0, 4; li t0, 1; {code}"


def result(first, second):
    return f"sw {first}, (a1); sw {second}, 4(a1)"


@pytest.mark.parametrize(
    ("target", "store", "load", "reorders"),
    [
        (RISCV, "sw", "lw.aq", True),
        (RISCV, "sw.rl", "lw", True),
        (RISCV, "sw.rl", "lw.aq", False),
        (ZTSO, "sw", "lw", False),
    ],
)
def test_riscv_passes_a_message(assembled, target, store, load, reorders):
    writer = riscv(f"sw t0, (a0); {store} t0, (a2)")
    reader = riscv(f"{load} t1, (a2); lw t2, (a0); {result('t1', 't2')}")
    found = assembled(target, None, writer, reader)
    assert found.unknown is None and (REORDERED in found.states) == reorders


@pytest.mark.parametrize(
    ("target", "store", "load", "reorders"),
    [
        (RISCV, "sw.rl", "lw.aq", False),
        (RISCV, "sw.rl", "lw", True),
        (ZTSO, "sw", "lw", True),
        (ZTSO, "amoswap.w zero,", "lw", False),
    ],
)
def test_riscv_buffers_a_store(assembled, target, store, load, reorders):
    """The first thread leaves a 1 in the third word if it read 0."""
    first = riscv(f"{store} t0, (a0); {load} t1, (a2); xori t1, t1, 1; sw t1, 8(a0)")
    second = riscv(f"{store} t0, (a2); {load} t2, (a0); lw t1, 8(a0); {result('t1', 't2')}")
    found = assembled(target, None, first, second)
    assert found.unknown is None and (REORDERED in found.states) == reorders


@pytest.mark.parametrize(
    ("store", "load", "reorders"),
    [
        ("stlur d0, [x0, #8]", "ldapur d1, [x0, #8]", False),
        ("stur d0, [x0, #8]", "ldapur d1, [x0, #8]", True),
        ("stl1 {v0.d}[0], [x3]", "ldap1 {v1.d}[0], [x3]", False),
        ("add x3, x3, #8; stlr x2, [x3, #-8]!", "ldapr x4, [x3], #8; fmov d1, x4", False),
    ],
)
def test_rcpc3_passes_a_message(assembled, store, load, reorders):
    start = "ldr x0, [x0]; add x3, x0, #8; mov x2, #1; fmov d0, x2"
    reader = f"{start}; {load}; ldr w5, [x0]; str s1, [x1]; str w5, [x1, #4]"
    found = assembled(ARM, None, f"{start}; str w2, [x0]; {store}", reader)
    assert found.unknown is None and (REORDERED in found.states) == reorders


@pytest.mark.parametrize(
    ("code", "reorders"),
    [
        ("aaddl %eax, (%rdi); movl %eax, 4(%rdi)", True),
        ("movl %eax, (%rdi); aorl %eax, 4(%rdi)", True),
        ("axorl %eax, (%rdi); lfence; movl %eax, 4(%rdi)", True),
        ("axorl %eax, (%rdi); sfence; movl %eax, 4(%rdi)", False),
        ("movl %eax, (%rdi); mfence; aaddl %eax, 4(%rdi)", False),
        ("aaddl %eax, (%rdi); xchgl %eax, 4(%rdi)", False),
    ],
)
def test_a_remote_update_is_ordered_only_by_a_fence(assembled, code, reorders):
    reader = "movq (%rdi), %rdi; movl 4(%rdi), %eax; movl (%rdi), %ecx; movl %eax, (%rsi); movl %ecx, 4(%rsi)"
    found = assembled(X86, None, f"movq (%rdi), %rdi; movl $1, %eax; {code}", reader)
    assert found.unknown is None and (REORDERED in found.states) == reorders


@pytest.mark.parametrize("copy", ["cpyf", "cpy"])
def test_a_block_is_set_and_copied_in_any_order(assembled, copy):
    def parts(name, operands):
        return "; ".join(f"{name}{part} {operands}" for part in "pme")

    writer = f"ldr x0, [x0]; mov x2, #2; mov x3, #0x107; {parts('set', '[x0]!, x2!, x3')}"
    reader = f"ldr x0, [x0]; str xzr, [x1]; mov x2, #3; {parts(copy, '[x1]!, [x0]!, x2!')}"
    found = assembled(ARM, None, writer, reader)
    assert (found.unknown, found.states) == (None, {(0,), (7,), (0x700,), (0x707,)})


@pytest.mark.parametrize(
    ("target", "code", "present", "missing"),
    [
        (RISCV, riscv("lw.aq t1, (a0); sd t1, (a1)"), "zacas", "zalasr"),
        (f"{RISCV}_zabha_zacas1p0", riscv("amocas.b t0, t0, (a0); sd t0, (a1)"), "zacas", "zabha"),
        (ARM, "ldr x0, [x0]; ldapur d1, [x0]; str d1, [x1]", "ilrcpc", "lrcpc3"),
        (X86, "movq (%rdi), %rdi; movq $0, (%rsi); movl $1, %eax; aandl %eax, (%rdi)", "cx16", "raoint"),
    ],
)
def test_an_extension_must_be_promised(assembled, target, code, present, missing):
    assert f"without {missing}" in str(assembled(target, Processor.having({present}), "", code).unknown)
    assert assembled(target, Processor.having({present, missing}), "", code).unknown is None
