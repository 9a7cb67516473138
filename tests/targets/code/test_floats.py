"""Floating-point code in two threads, and what has no answer."""

import pytest

ARM = "--target=aarch64"
RISCV, POWER, X86 = (
    "--target=riscv64 -march=rv64gc_zfa",
    "--target=powerpc64le -mcpu=power9",
    "--target=x86_64",
)
#: The reader saw the flag, and not the data.
REORDERED = (1,)
_WRITERS = {
    ARM: "ldr x0, [x0]; mov w2, #1; str w2, [x0]; dmb ish; str w2, [x0, #4]",
    RISCV: "ld a0, (a0); li t0, 1; sw t0, (a0); fence w, w; sw t0, 4(a0)",
    POWER: "ld 3, 0(3); li 5, 1; stw 5, 0(3); lwsync; stw 5, 4(3)",
}
#: Each makes a zero of the flag, or of another register, and adds it to the address of the data.
_READERS = {
    ARM: "ldr x0, [x0]; ldr w2, [x0, #4]; mov w3, #1; scvtf d0, {}; fsub d0, d0, d0; fcvtzs x4, d0; "
    "ldr w5, [x0, x4]; stp w2, w5, [x1]",
    RISCV: "ld a0, (a0); lw t0, 4(a0); li t1, 1; fcvt.s.w ft0, {}; flt.s t2, ft0, ft0; add a0, a0, t2; "
    "lw t3, (a0); sw t0, (a1); sw t3, 4(a1)",
    POWER: "ld 3, 0(3); lwz 5, 4(3); li 6, 1; mtfprd 0, {}; fcfid 0, 0; fsub 0, 0, 0; fctidz 0, 0; "
    "mffprd 7, 0; lwzx 8, 3, 7; stw 5, 0(4); stw 8, 4(4)",
}


@pytest.mark.parametrize(("target", "flag", "other"), [(ARM, "w2", "w3"), (RISCV, "t0", "t1"), (POWER, 5, 6)])
def test_a_dependency_passes_through_floating_point(assembled, target, flag, other):
    for source in (flag, other):
        found = assembled(target, None, _WRITERS[target], _READERS[target].format(source))
        assert found.unknown is None and (REORDERED in found.states) == (source == other)


@pytest.mark.parametrize(("acquires", "reorders"), [(0, True), (1, False)])
def test_lsfe_updates_in_one_instruction(assembled, acquires, reorders):
    """``ldfadd s0, s1, [x3]`` adds zero to the flag, which is a subnormal number."""
    update = f".inst {0xBC200061 | acquires << 23:#x}"
    reader = (
        f"ldr x0, [x0]; add x3, x0, #4; fmov s0, wzr; {update}; ldr w5, [x0]; str s1, [x1]; str w5, [x1, #4]"
    )
    found = assembled(ARM, None, _WRITERS[ARM], reader)
    assert found.unknown is None and (REORDERED in found.states) == reorders


def test_the_x87_stores_ten_bytes_in_two_parts_in_any_order(assembled):
    writer = "movq (%rdi), %rdi; fld1; fstpt (%rdi)"
    reader = (
        "movq (%rdi), %rdi; movzwl 8(%rdi), %eax; movzwl 6(%rdi), %ecx; movl %eax, (%rsi); movl %ecx, 4(%rsi)"
    )
    found = assembled(X86, None, writer, reader)
    assert found.unknown is None and len(found.states) == 4


@pytest.mark.parametrize(
    ("target", "code", "result"),
    [
        (
            RISCV,
            "fli.d ft0, 2.5; fli.d ft1, -1.0; fminm.d ft0, ft0, ft1; fcvt.l.d a2, ft0, rtz; sd a2, (a1)",
            -1,
        ),
        (RISCV, "fli.s ft0, min; fmv.x.w a2, ft0; sd a2, (a1)", 1 << 23),
        (RISCV, "fli.s ft0, 1.75; fround.s ft1, ft0, rtz; fltq.s a2, ft1, ft0; sd a2, (a1)", 1),
        (f"{ARM} -march=armv9-a", "index z0.s, #-4, #-3; str d0, [x1]", -(6 << 32) - 4),
        (f"{ARM} -march=armv9-a", "mov z0.s, #100; str d0, [x1]", 100 << 32 | 100),
        (
            X86,
            "movl $2, %eax; kmovw %eax, %k1; vpcmpeqd %xmm0, %xmm0, %xmm0; "
            "vmovaps %xmm0, %xmm1 {%k1} {z}; vmovq %xmm1, (%rsi)",
            -(1 << 32),
        ),
        (
            X86,
            "vpcmpeqd %xmm0, %xmm0, %xmm0; vcmpunordsd %xmm0, %xmm0, %k1; kmovw %k1, %eax; movq %rax, (%rsi)",
            1,
        ),
        (
            X86,
            "movq $-1, %rax; vcvtusi2sd %eax, %xmm0, %xmm0; vcvttsd2usi %xmm0, %rax; movq %rax, (%rsi)",
            2**32 - 1,
        ),
    ],
)
def test_what_qemu_lacks_as_the_manual_has_it(assembled, target, code, result):
    found = assembled(target, None, "nop", code)
    assert (found.unknown, found.states) == (None, {(result,)})


@pytest.mark.parametrize(
    ("target", "code", "reason"),
    [
        (X86, "movl $0x3f80, -4(%rsp); ldmxcsr -4(%rsp)", "the code may change the floating-point mode"),
        (
            X86,
            "movw $0x27f, -2(%rsp); fldcw -2(%rsp); fld1; fadd %st, %st",
            "the code may change the floating",
        ),
        (X86, "stmxcsr (%rsi); movl $0, 4(%rsi)", "the code may use a value that nothing wrote"),
        (X86, "fld1; movq $0, (%rsi)", "the code may return without restoring the x87 stack"),
        (X86, "fstp %st", "an empty x87 register is used"),
        (ARM, "mov x2, #0xc00000; msr fpcr, x2", "the code may change the floating-point mode"),
        (ARM, "movi v0.2d, #-1; movi v1.2d, #0; b __addtf3", "a library routine may give a NaN"),
        (
            ARM,
            "fmov d0, #1.0; fmov d1, #1.0; fmov d2, #3.0; fmov d3, #1.0; b __divdc3",
            "a complex result may",
        ),
        (f"{ARM} -march=armv9-a", "mov z0.s, #-2", "vector arithmetic"),
        (RISCV, "fsrmi 1", "the code may change the floating-point mode"),
        (RISCV, "fli.d ft0, 2.5; fcvt.w.d a2, ft0, rup", "a conversion to an integer may round"),
        (POWER, "mtfsb1 30", "the code may change the floating-point mode"),
        (
            POWER,
            "li 5, 3; mtfprd 3, 5; fcfid 3, 3; fmul 1, 3, 3; fadd 3, 1, 3; fadd 3, 3, 1; "
            "fsub 2, 1, 1; fmr 4, 2; b __gcc_qdiv",
            "double-double arithmetic",
        ),
    ],
)
def test_what_has_no_answer(assembled, target, code, reason):
    assert str(assembled(target, None, "nop", code).unknown).startswith(reason)
