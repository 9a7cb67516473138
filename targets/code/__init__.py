"""Machine code as a program for the oracle: from object files, or from herd7's litmus files."""

from targets.code.assembly import AssemblyTest, parse_assembly
from targets.code.binary import Binary
from targets.code.compiled import compiled_program
from targets.code.program import MachineProgram
from targets.code.slots import ENDLESS

__all__ = ["ENDLESS", "AssemblyTest", "Binary", "MachineProgram", "compiled_program", "parse_assembly"]
