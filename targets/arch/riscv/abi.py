"""RISC-V's calling conventions, between which an ELF header's flags choose."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from litmus.floats import Format
from targets.arch.riscv.floating import boxed
from targets.arch.riscv.registers import FIRST_FLOAT, SLOTS
from targets.isa.calls import Call
from targets.isa.convention import Convention, Preserved
from targets.isa.floating import IEEE_MODES, FloatAbi, as_integers, stored
from targets.isa.word import Word, concatenate

_EMBEDDED = 8
#: By the two bits above the lowest. No compiler has the fourth, for quadruple precision.
_FLOAT_BITS = (0, 32, 64, 64)


class Abi(NamedTuple):
    xlen: int
    #: The widest value that is passed in a floating-point register, and that a callee keeps in one.
    flen: int = 64
    #: Whether it is for RV32E, and so knows only 16 registers.
    embedded: bool = False

    @staticmethod
    def of(xlen: int, elf_flags: int) -> "Abi":
        return Abi(xlen, _FLOAT_BITS[elf_flags >> 1 & 3], bool(elf_flags & _EMBEDDED))

    @property
    def convention(self) -> Convention:
        general = 16 if self.embedded else FIRST_FLOAT
        preserved = {
            name: Preserved(slot, self.xlen if slot < FIRST_FLOAT else self.flen)
            for name, slot in SLOTS.items()
            if re.fullmatch(r"[sgt]p|f?s\d+", name)
            and (slot < general or (slot >= FIRST_FLOAT and self.flen))
        }
        return Convention(
            arguments=tuple(range(SLOTS["a0"], min(SLOTS["a7"] + 1, general))),
            results=(SLOTS["a0"], SLOTS["a1"]),
            stack_pointer=SLOTS["sp"],
            even_variadic_pairs=True,
            scratch=tuple(slot for name, slot in SLOTS.items() if name not in (*preserved, "zero", "ra")),
            preserved=preserved,
        )

    @property
    def floats(self) -> FloatAbi:
        return FloatAbi(IEEE_MODES, self._arguments, self._results, self._in_memory, extends_by_sign=True)

    def _arguments(self, call: Call, format: Format, count: int) -> Sequence[Word]:
        if format.bits > self.flen:
            return as_integers(call, format, count)
        return [call.cpu.get(SLOTS["fa0"] + index, format.bits) for index in range(count)]

    def _results(self, call: Call, format: Format, words: Sequence[Word]) -> dict[int, Word]:
        if format.bits <= self.flen:
            return dict(enumerate(map(boxed, words), SLOTS["fa0"]))
        return stored(call, words) if self._in_memory(format, len(words)) else call.placed(concatenate(words))

    def _in_memory(self, format: Format, parts: int) -> bool:
        return format.bits > self.flen and format.bits * parts > 2 * self.xlen
