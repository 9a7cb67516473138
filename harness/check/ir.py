"""A test in the LLVM IR that a compiler made of it. The reader of IR is slow to load, and seldom used."""

from typing import TYPE_CHECKING

from harness.language import common_language, in_language
from litmus.emit import Emitted, emit
from litmus.errors import InputError
from litmus.oracle import Outcomes
from litmus.test import Test
from litmus.unknown import Cause, Unknown
from targets.code.compiled import program_of
from targets.code.program import MachineProgram
from targets.compilers.compiler import Compiler

if TYPE_CHECKING:
    from targets.ir.code import IrCode


def ir_code(text: str | bytes, compiler: Compiler) -> "IrCode":
    """Raises ``InputError``."""
    from targets.ir.code import IrCode
    from targets.ir.module import Module

    text = text if isinstance(text, str) else text.decode(errors="surrogateescape")
    return IrCode(Module(text), compiler.arch.layout)


def ir_program(test: Test, emitted: Emitted, prefix: str, code: "IrCode") -> MachineProgram:
    from targets.ir.program import IrProgram

    return program_of(IrProgram, test, emitted, prefix, [code] * len(test.threads))


def ir_outcomes(test: Test, text: str, compiler: Compiler, seconds: float, prefix: str = "t0_") -> Outcomes:
    """The ``text`` is a module with the test's functions, at any stage of this compiler."""
    test = in_language(test, common_language([compiler]))
    try:
        emitted = emit(test, prefix, target=compiler.arch.layout)
        return ir_program(test, emitted, prefix, ir_code(text, compiler)).outcomes(seconds=seconds)
    except InputError as error:
        return Outcomes(test.variables, frozenset(), unknown=Unknown(Cause.UNSUPPORTED, str(error)))
