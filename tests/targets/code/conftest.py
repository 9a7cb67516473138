import subprocess

import pytest

from litmus.emit import emit
from litmus.syntax import parse_test
from targets.code.binary import Binary
from targets.code.compiled import compiled_program

PASSING = "C t\n{ int a[8] = {0}; } P0(int* a) { a[0] = 1; } P1(int* a) { long r = a[0]; } locations [1:r]"


@pytest.fixture
def assembled(need, tmp_path):
    """The outcomes of two threads in assembly. They share an array, and the second's result is the state."""

    def explore(target, processor, *threads, ints=8, solved=True):
        end = "blr" if "powerpc" in target else "ret"
        lines = (f".globl t_P{n}; t_P{n}:; {code}; {end}\n" for n, code in enumerate(threads))
        (tmp_path / "t.s").write_text("".join(lines).replace("; ", "\n"))
        subprocess.run([need("clang-19"), *target.split(), "-c", "t.s"], cwd=tmp_path, check=True)
        test, binary = (
            parse_test(PASSING.replace("[8]", f"[{ints}]")),
            Binary((tmp_path / "t.o").read_bytes()),
        )
        program = compiled_program(test, emit(test, "t_"), "t_", binary, processor)
        return program.outcomes(seconds=60) if solved else program

    return explore
