"""RV32: its pairs of registers, the extensions that reuse encodings, and its ABIs."""

import pytest

from litmus.unknown import Cause
from targets.arch.riscv import RISCV32
from tests.targets.isa.threads import answered, explored

#: The array is at t0, and the result in a0.
FRAME = "lw t0, 0(a0); mv t1, a1; li a0, 0; {}; sw a0, 0(t1); ret"
SWAP = "li a2, 0; li a3, 0; li a4, 1; li a5, 1; amocas.d a2, a4, (t0)"
ZACAS = "-menable-experimental-extensions -march=rv32gc_zacas1p0"


@pytest.fixture
def outcomes(need):
    def explore(flags, first, second="nop"):
        return explored(RISCV32, f"{need('clang-19')} {flags}", FRAME, (first, second))

    return explore


@pytest.mark.parametrize(
    ("load", "torn"),
    [
        ("li a2, 0; li a3, 0; amocas.d a2, a2, (t0)", False),
        ("fld ft0, 0(t0); fsd ft0, -8(sp); lw a2, -8(sp); lw a3, -4(sp)", True),
        pytest.param(".word 0x0002b603", True, id="Zilsd's ld a2, 0(t0)"),
    ],
)
def test_when_eight_bytes_are_torn(outcomes, load, torn):
    assert answered(outcomes(ZACAS, SWAP, f"{load}; xor a0, a2, a3")) == {(0, 0), (0, int(torn))}


@pytest.mark.parametrize(
    ("extension", "code", "result"),
    [
        ("zacas1p0", "li a2, 0; li a3, 0; li a4, 3; li a5, 4; amocas.d a2, a4, (t0); lw a0, 4(t0)", 4),
        ("zbb", "li a0, 0x1234; rev8 a0, a0; srli a0, a0, 8; zext.h a0, a0", 0x1200),
        ("zfa", "li a2, 3; li a3, 4; fmvp.d.x ft0, a2, a3; fmvh.x.d a0, ft0", 4),
        ("zca", "mv t2, ra; c.jal 1f; j 2f; 1: li a0, -3; mulhsu a0, a0, a0; ret; 2: mv ra, t2", -3),
    ],
)
def test_what_differs_from_rv64(outcomes, extension, code, result):
    flags = f"-menable-experimental-extensions -march=rv32gc_{extension}"
    assert answered(outcomes(flags, code)) == {(result, 0)}


def test_zcmp_is_not_read_as_a_store_of_a_double(outcomes):
    callee = "cm.push {ra, s0-s2}, -32; cm.mvsa01 s2, s0; cm.mva01s s0, s2; cm.popret {ra, s0-s2}, 32"
    code = f"mv t2, ra; li a1, 9; jal 1f; j 2f; 1: {callee}; 2: mv ra, t2"
    assert answered(outcomes("-march=rv32imac_zcmp -mabi=ilp32", code)) == {(9, 0)}


def test_floats_in_integer_registers_have_no_answer(outcomes):
    assert outcomes("-march=rv32imac_zfinx -mabi=ilp32", "fcvt.s.w a0, a0").unknown.cause is Cause.UNDECODED


@pytest.mark.parametrize(("abi", "kept"), [("ilp32", True), ("ilp32f", True), ("ilp32d", False)])
def test_the_abi_says_how_much_of_a_float_register_is_saved(outcomes, abi, kept):
    found = outcomes(f"-march=rv32gc -mabi={abi}", "fsw fs0, -4(sp); flw fs0, -4(sp)")
    assert (found.unknown is None) == kept


@pytest.mark.parametrize(
    ("abi", "argument"),
    [("ilp32", "mv a0, a2"), ("ilp32f", "fmv.w.x fa0, a2"), ("ilp32d", "fmv.w.x fa0, a2")],
)
def test_the_abi_says_where_a_routine_finds_a_float(outcomes, abi, argument):
    save, restore = (
        "addi sp, sp, -16; sw ra, 0(sp); sw t1, 4(sp)",
        "lw ra, 0(sp); lw t1, 4(sp); addi sp, sp, 16",
    )
    code = f"{save}; li a2, 0x40e00000; {argument}; call __fixsfdi; {restore}"
    assert answered(outcomes(f"-march=rv32gc -mabi={abi}", code)) == {(7, 0)}
