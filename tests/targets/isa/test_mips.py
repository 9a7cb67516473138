"""What SLEIGH leaves open or has wrong for MIPS, and the ABIs that have no floating registers."""

import subprocess

import pytest

import c4py
from litmus.emit import emit
from litmus.syntax import parse_test
from targets.code.binary import Binary
from targets.code.compiled import compiled_program

TARGET = "--target=mips64el-linux-gnuabi64"
VALUE, ALL = 0x8000_0000_0000_0106, 2**64 - 1


@pytest.mark.parametrize(
    ("mnemonic", "expected"),
    [
        ("dsllv", VALUE << 4 & ALL),
        ("dsrlv", VALUE >> 4),
        ("dsrav", VALUE >> 4 | 0xF << 60),
        ("drotrv", VALUE >> 4 | 6 << 60),
    ],
)
def test_a_shift_takes_six_bits_of_its_count(need, tmp_path, mnemonic, expected):
    code = f"ld $4, 0($4); ld $2, 0($4); li $3, 68; {mnemonic} $2, $2, $3; sd $2, 0($4); jr $31"
    (tmp_path / "t.s").write_text("\n".join([".globl t_P0", "t_P0:", *code.split(";"), ""]))
    subprocess.run([need("clang-19"), TARGET, "-c", "t.s"], cwd=tmp_path, check=True)
    test = parse_test(f"C t\n{{ x = {VALUE}; }} P0(unsigned long* x) {{ *x += 1; }} locations [x]")
    found = compiled_program(test, emit(test, "t_"), "t_", Binary((tmp_path / "t.o").read_bytes())).outcomes()
    assert (found.unknown, found.states) == (None, {(expected,)})


@pytest.mark.parametrize("level", ["-O0", "-O2"])
def test_a_nan_whose_bits_are_open_is_still_a_nan(need, level):
    """With a padded atomic, the code is also explored with chosen bits for all that nothing wrote."""
    test = c4py.parse(
        "C t\n{ x = nan; } struct s { char a; int b; };\n"
        "P0(double* x, _Atomic struct s* y) { float r0 = *x; struct s r1 = atomic_load(y); } locations [0:r0]"
    )
    result = c4py.check(test, cc=f"{need('clang-19')} {TARGET} {level}")
    assert result.verdict in ("ok", "unknown") and not result.forbidden


@pytest.mark.parametrize(("flag", "verdict"), [("", "ok"), ("-msoft-float", "unknown")])
def test_a_float_routine_is_followed_only_with_floating_registers(need, flag, verdict):
    test = c4py.parse("C t\n{ x = 3; } P0(int* x) { long double r0 = *x; } locations [0:r0]")
    assert c4py.check(test, cc=f"{need('clang-19')} {TARGET} -O2 {flag}").verdict == verdict
