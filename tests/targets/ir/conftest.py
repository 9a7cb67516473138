from functools import partial

import pytest

from litmus.types import integer
from targets.code.passes import Thread
from targets.code.program import Observed
from targets.ir.code import IrCode
from targets.ir.module import Module
from targets.ir.program import IrProgram


def _program(text, *observed):
    """The threads are the functions P0, P1 and so on. Each observed global is an unsigned integer."""
    code = IrCode(Module(text, "t.ll"))
    code.verify()
    entries = [code.symbols[name] for name in sorted(code.symbols) if name[0] == "P"]
    threads = [Thread(code, at, partial(lambda at, cpu: cpu.enter(at, ()), at)) for at in entries]
    sizes = {name: len(code.extent(code.symbols[name])) for name in observed}
    items = [Observed(name, None, code.symbols[name], n, integer(8 * n, False)) for name, n in sizes.items()]
    return IrProgram(threads, [], items)


@pytest.fixture
def program():
    return _program


@pytest.fixture
def explore():
    return lambda text, *observed: _program(text, *observed).outcomes()
