import subprocess

import pytest

from targets.code.binary import Binary
from targets.ir.code import IrCode
from targets.ir.module import Module
from targets.stepping.program import SteppedProgram


@pytest.fixture
def stepped(need, tmp_path):
    """A program from its source, as an object file or as IR."""

    def build(command, source, language="c"):
        words = [*command.split(), "-w", "-c", "-x", language, "-", "-o", tmp_path / "out"]
        need(words[0])
        subprocess.run(words, input=source.encode(), check=True)
        output = words[-1].read_bytes()
        return SteppedProgram(IrCode(Module(output.decode())) if "-emit-llvm" in words else Binary(output))

    return build
