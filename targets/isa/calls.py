"""A library routine's side of a call."""

from collections.abc import Mapping

from targets.isa.cpu import Cpu
from targets.isa.word import Word, concatenate


class Call:
    """Takes the arguments in turn. With ``in_memory``, a hidden first one says where the result goes."""

    def __init__(self, cpu: Cpu, in_memory: bool = False) -> None:
        self.cpu, self._next = cpu, int(in_memory)
        self._convention, self._bits = cpu.convention, cpu.layout.pointer_bits

    @staticmethod
    def giving(cpu: Cpu, bits: int) -> "Call":
        """Of a routine whose result is an integer this wide."""
        return Call(cpu, _by_address(cpu, bits) and cpu.convention.pair_result is None)

    @property
    def result_address(self) -> Word:
        return self.cpu.argument(0)

    def skip(self) -> int:
        """The position of the next argument, which is taken but not read."""
        self._next += 1
        return self._next - 1

    def word(self, bits: int | None = None) -> Word:
        """An argument that takes one word."""
        return self.cpu.argument(self.skip(), bits)

    def integer(self, bits: int, variadic: bool = False) -> Word:
        if bits <= self._bits:
            return self.word(bits)
        if _by_address(self.cpu, bits):
            return self.cpu.load(self.word(), bits, atom=self._bits)
        if self._convention.even_pairs or (variadic and self._convention.even_variadic_pairs):
            self._next += self._next % 2
        return self.words(bits)

    def words(self, bits: int) -> Word:
        """An argument in as many words as it needs, from the next on."""
        parts = [self.word() for _ in range(-(-bits // self._bits))]
        return concatenate(parts, self.cpu.layout.byte_order).resize(bits)

    def give(self, result: Word | None, signed: bool = True) -> None:
        """Puts an integer in its place, extended to a whole register."""
        self.finish(self.placed(result, signed) if result else {})

    def placed(self, result: Word, signed: bool = True) -> dict[int, Word]:
        """What the registers are to hold for this integer result. One that goes to memory is stored."""
        if _by_address(self.cpu, result.bits):
            if (slot := self._convention.pair_result) is not None:
                return {slot: result}
            self.cpu.store(self.result_address, result, atom=self._bits)
            return {self._convention.results[0]: self.result_address}
        parts = result.resize(max(self._bits, result.bits), signed).lanes(self._bits)
        in_order = parts if self.cpu.layout.byte_order == "little" else parts[::-1]
        return dict(zip(self._convention.results, in_order, strict=False))

    def finish(self, registers: Mapping[int, Word]) -> None:
        """The other scratch registers are left undefined."""
        self.cpu.forget(*self._convention.scratch)
        for slot, word in registers.items():
            self.cpu.put(slot, word)


def _by_address(cpu: Cpu, bits: int) -> bool:
    return bits > cpu.layout.pointer_bits * (
        1 if cpu.convention.pairs_by_address else len(cpu.convention.results)
    )
