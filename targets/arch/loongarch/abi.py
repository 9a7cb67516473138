"""LoongArch's calling conventions, between which an ELF header's flags choose."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from litmus.floats import Format
from targets.arch.loongarch.registers import FLAGS, REGISTERS, SLOTS, VECTORS, padded
from targets.isa.calls import Call
from targets.isa.convention import Convention, Preserved
from targets.isa.floating import IEEE_MODES, FloatAbi, as_integers, stored
from targets.isa.word import Word, concatenate

#: By the flags' lowest three bits: lp64s and lp64f.
_NARROWER = {1: 0, 2: 32}


class Abi(NamedTuple):
    #: The widest value that is passed in a floating-point register, and that a callee keeps in one.
    float_bits: int = 64

    @staticmethod
    def of(elf_flags: int) -> "Abi":
        return Abi(_NARROWER.get(elf_flags & 7, 64))

    @property
    def convention(self) -> Convention:
        preserved = {
            name: Preserved(slot, self.float_bits if slot in VECTORS else 64)
            for name, (slot, _) in REGISTERS.items()
            if re.fullmatch(r"[stf]p|r21|f?s\d", name) and (self.float_bits or slot not in VECTORS)
        }
        high_halves = (slot + 1 for slot in VECTORS)
        return Convention(
            arguments=tuple(range(4, 12)),
            results=(4, 5),
            stack_pointer=SLOTS["sp"],
            scratch=(*range(4, 21), *map(SLOTS.__getitem__, FLAGS), *VECTORS[:24], *high_halves),
            preserved=preserved,
        )

    @property
    def floats(self) -> FloatAbi:
        return FloatAbi(IEEE_MODES, self._arguments, self._results, _in_memory, extends_by_sign=True)

    def _arguments(self, call: Call, format: Format, count: int) -> Sequence[Word]:
        if format.bits > self.float_bits:
            return as_integers(call, format, count)
        return [call.cpu.get(slot, 128).resize(format.bits) for slot in VECTORS[:count]]

    def _results(self, call: Call, format: Format, words: Sequence[Word]) -> dict[int, Word]:
        if format.bits <= self.float_bits:
            return {slot: padded(call.cpu, word) for slot, word in zip(VECTORS, words, strict=False)}
        return stored(call, words) if _in_memory(format, len(words)) else call.placed(concatenate(words))


def _in_memory(format: Format, parts: int) -> bool:
    return format.bits * parts > 128
