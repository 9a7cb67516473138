"""The semantics of ordinary instructions, from Ghidra's SLEIGH specifications by way of their p-code.

SLEIGH knows nothing of ordering, and is careless with some floating-point operations. So an instruction
set's own table is asked first.
"""

from targets.isa.pcode.sleigh import Sleigh
from targets.isa.pcode.spec import Delayed, Spec

__all__ = ["Delayed", "Sleigh", "Spec"]
