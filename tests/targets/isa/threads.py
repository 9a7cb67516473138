"""Explore two threads that are written in assembly, for any row."""

from litmus.emit import emit
from litmus.syntax import parse_test
from targets.code.binary import Binary
from targets.code.compiled import compiled_program
from tests.targets.code.test_compiled import built

#: Each thread is given a table that starts with the address of ``a``, and the place of its result.
_TEST = """C t\n{ int a[8] = {0}; } P0(int* a) { int r = a[0]++; } P1(int* a) { int r = a[0]++; }
    locations [0:r; 1:r]"""


def explored(arch, command, frame, threads, processor=None):
    """Each thread's instructions go into the ``{}`` of the frame. Semicolons part them."""
    test = parse_test(_TEST, layout=arch.layout)
    lines = "; ".join(f".globl t_P{n}; t_P{n}:; {frame.format(code)}" for n, code in enumerate(threads))
    source = '__asm__("' + lines.replace(";", "\\n") + '");'
    binary = Binary(built(f"{command} --target={arch.triple}", source))
    return compiled_program(test, emit(test, "t_"), "t_", binary, processor).outcomes(seconds=60)


def answered(found):
    assert found.unknown is None
    return found.states
