"""The ``check`` method: compile a batch, and explore what the processor's model allows its machine code."""

from c4py.checking.evidence import reproducer
from c4py.checking.verdicts import Checked, check, observe

__all__ = ["Checked", "check", "observe", "reproducer"]
