"""What lifted instructions do beyond computing values, shown on MIPS."""

import subprocess

import pytest

from litmus.emit import emit
from litmus.syntax import parse_test
from litmus.unknown import Cause
from targets.arch.mips import MIPS64
from targets.code.binary import Binary
from targets.code.compiled import compiled_program

#: The first thread writes ``a[0]`` and then ``a[1]``. The second's result has a digit for each that it read.
WRITER = "li $3, 1; sw $3, 0($4); {}; sw $3, 4($4)"
READER = "lw $2, 4($4); {}; lw $3, 0($4); sll $2, $2, 4; or $2, $2, $3; sd $2, 0($5)"
STALE = (0x10,)


@pytest.fixture
def explored(need, tmp_path):
    def explore(*threads):
        text = (
            "C t\n{ int a[2] = {0}; } P0(int* a) { a[0] = 1; } P1(int* a) { long r = a[0]; } locations [1:r]"
        )
        test = parse_test(text, layout=MIPS64.layout)
        lines = (
            f".globl t_P{n}; t_P{n}: ld $4, 0($4); {code}; jr $31; nop\n" for n, code in enumerate(threads)
        )
        (tmp_path / "t.s").write_text(".set noreorder\n" + "".join(lines))
        subprocess.run([need("clang-19"), f"--target={MIPS64.triple}", "-c", "t.s"], cwd=tmp_path, check=True)
        binary = Binary((tmp_path / "t.o").read_bytes())
        return compiled_program(test, emit(test, "t_"), "t_", binary).outcomes(seconds=60)

    return explore


@pytest.mark.parametrize(
    ("between_writes", "between_reads", "ordered"),
    [
        ("sync", "sync", True),
        ("nop", "sync", False),
        ("sync", "nop", False),
        ("sync 18", "sync 17", True),
        ("sync 17", "sync 18", False),
        pytest.param("sync", "xor $6, $2, $2; daddu $4, $4, $6", True, id="a dependency that folds"),
        pytest.param("sync", "beqz $2, 1f; nop; 1:", False, id="a branch orders no load"),
        pytest.param("b 1f; sync; 1:", "sync", True, id="a fence in a delay slot"),
        pytest.param("beqzl $3, 1f; sync; 1:", "sync", False, id="a slot that is annulled"),
    ],
)
def test_what_orders_a_message(explored, between_writes, between_reads, ordered):
    found = explored(WRITER.format(between_writes), READER.format(between_reads))
    assert found.unknown is None
    assert (STALE not in found.states) == ordered


@pytest.mark.parametrize(("move", "cycle"), [("movn $3, $3, $2", False), ("move $3, $3", True)])
def test_a_conditional_move_depends_on_its_condition(explored, move, cycle):
    """The first thread copies ``a[0]`` to ``a[1]``, where the second can see its own later write."""
    found = explored(
        "lw $2, 0($4); sw $2, 4($4)", f"lw $2, 4($4); li $3, 1; {move}; sw $3, 0($4); sd $2, 0($5)"
    )
    assert ((1,) in found.states) == cycle


def test_an_unaligned_store_writes_only_its_own_bytes(explored):
    found = explored("li $3, -1; swl $3, 2($4)", "li $3, 7; sh $3, 0($4); sync; lhu $2, 0($4); sd $2, 0($5)")
    assert (found.unknown, found.states) == (None, {(7,)})


@pytest.mark.parametrize(
    ("code", "cause"),
    [
        ("mfc0 $2, $12", Cause.UNSUPPORTED),
        ("syscall", Cause.UNSUPPORTED),
        ("lw $2, 0($4); tne $2, $0", Cause.UNDEFINED),
    ],
)
def test_what_is_opaque_or_may_trap_has_no_answer(explored, code, cause):
    assert explored(WRITER.format("nop"), f"{code}; sd $0, 0($5)").unknown.cause is cause
