"""Choose a draft's values, so that each write of the forbidden execution can be told from the others."""

import functools
import random

from litmus.atomics import EXTREMES, Kind
from litmus.generator.draft import Cell, Draft, Step
from litmus.types import Int


@functools.cache
def boundaries(ctype: Int) -> list[int]:
    """Values beside the edges of the type and of each narrower one, and one whose bytes all differ."""
    edges = [1 << bits - sign for bits in (8, 16, 32, 64, 128) if bits <= ctype.bits for sign in (0, 1)]
    values = [0, 1, -2, int.from_bytes(bytes(range(0x81, 0x91)), "little")]
    values += [sign * edge + step for edge in edges for sign in (1, -1) for step in (-1, 0)]
    return sorted({ctype.convert(value) for value in values})


def assign_values(draft: Draft, rng: random.Random, extreme: bool) -> None:
    """Small numbers, or if ``extreme`` those at the boundaries."""
    for cell in draft.cells:
        chooser = _Chooser(cell, rng, extreme)
        for step in cell.chain:
            chooser.write(step)
        for step in draft.accesses(cell):
            if step.fails:
                step.expected, step.operand = chooser.unlike(step.read), chooser.unlike(step.read)
            elif step.kind is Kind.CAS:
                step.expected = (
                    chooser.unlike(step.read) if step.retries and rng.random() < 0.5 else step.read
                )


class _Chooser:
    def __init__(self, cell: Cell, rng: random.Random, extreme: bool) -> None:
        self._type = cell.type
        self._rng = rng
        # Test-and-set is defined only on a byte that is clear or set.
        is_flag = any(step.kind in (Kind.TEST_AND_SET, Kind.CLEAR) for step in cell.chain)
        self._extreme = extreme and not cell.type.is_bool and not is_flag
        if self._extreme and rng.random() < 0.7:
            cell.initial = rng.choice(boundaries(cell.type))
        if not cell.initial and any(step.operator == "&" for step in cell.chain):
            cell.initial = cell.type.convert(-1 if self._extreme else 15)  # it needs bits to clear
        if not cell.initial and any(step.operator in ("*", "min") for step in cell.chain):
            cell.initial = 7
        self._taken = {cell.initial}

    def _fresh(self, last: int) -> int:
        if self._type.is_bool:
            return 1 - last
        unused = [value for value in boundaries(self._type) if value not in self._taken]
        if self._extreme and unused:
            return self._rng.choice(unused)
        return next(value for value in range(1, len(self._taken) + 2) if value not in self._taken)

    def unlike(self, value: int) -> int:
        """One that the cell never holds, if it has room for that. At times it differs in only one bit."""
        near = self._type.convert(value ^ 1 << self._rng.randrange(self._type.bits))
        return (
            near
            if self._extreme and near not in self._taken and self._rng.random() < 0.5
            else self._fresh(value)
        )

    def _bits(self, among: int) -> int:
        """One of these bits, or at times all the bits of the type."""
        bits = [1 << bit for bit in range(self._type.bits) if among >> bit & 1]
        if not bits or self._rng.random() < 0.2:
            return -1
        return self._rng.choice(bits if self._extreme else bits[:4])

    def write(self, step: Step) -> None:
        old = step.read
        if step.kind in (Kind.TEST_AND_SET, Kind.CLEAR):
            operand = new = int(step.kind is Kind.TEST_AND_SET)
        elif step.operator == "|":
            new = old | (operand := 0 if step.neutral else self._bits(~old))
        elif step.operator == "&":
            new = old & (operand := -1 if step.neutral else ~self._bits(old))
        elif step.operator in EXTREMES:
            # The operand of one that changes nothing lies on the other side, if the type has room for it.
            pick = min if step.operator == "min" else max
            values = boundaries(self._type) if self._extreme else map(self._type.convert, range(-3, 9))
            fit = [value for value in values if (pick(value, old) == old) == step.neutral]
            operand = self._rng.choice([value for value in fit if value not in self._taken] or [old])
            new = pick(old, operand)
        elif step.operator == "*":
            new = old * (operand := 1 if step.neutral else 3)
        elif step.operator == "nand":
            new = ~(old & (operand := self._fresh(old)))
        elif step.operator == "^" and not step.neutral and self._rng.random() < 0.5:
            new = old ^ (operand := self._bits(-1))
        else:
            new = old if step.neutral else self._fresh(old)
            operand = {"+": new - old, "-": old - new, "^": old ^ new, "": new}[step.operator]
        step.operand, step.written = self._type.convert(operand), self._type.convert(new)
        self._taken.add(step.written)
