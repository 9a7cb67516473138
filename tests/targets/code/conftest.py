import functools
import subprocess

import pytest

from harness.check.builds import Mix, build
from litmus.cat import load_model
from litmus.emit import emit
from litmus.oracle import outcomes
from litmus.syntax import parse_test
from targets.code.binary import Binary
from targets.code.compiled import compiled_program
from targets.compilers.compiler import identify

PASSING = "C t\n{ int a[8] = {0}; } P0(int* a) { a[0] = 1; } P1(int* a) { long r = a[0]; } locations [1:r]"


@functools.cache
def _source(text):
    test = parse_test(f"C t\n{text}")
    found = outcomes(test, load_model("c11"), 60)
    assert (found.unknown, found.racy) == (None, False)
    return test, found.states


@pytest.fixture
def differences(need):
    """Of some tests by name, those whose code has no answer, or other states than their source."""

    def explore(command, texts, by_contract=False):
        need(command.split()[0])
        sources = [_source(text) for text in texts.values()]
        builds, wrong = build([test for test, _ in sources], [identify(command)], 60), {}
        for name, (test, states), each in zip(texts, sources, builds, strict=True):
            assert not each.failure(), each.failure()[1].messages
            found = each.program(Mix((0,) * len(test.threads), (), by_contract)).outcomes(seconds=60)
            if found.unknown or found.states != states:
                wrong[name] = str(found.unknown or sorted(found.states ^ states))
        return wrong

    return explore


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
