"""Give instructions their meaning by their text, as a disassembler or one of herd7's files spells it."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import lru_cache

from litmus.unknown import Cause
from targets.isa.base import Decoder, Instruction, Meaning, Mode, Parser, Unsupported

#: What semantics raise when they are given too few operands, or the wrong kinds.
MISFITS = (TypeError, AttributeError, ValueError, LookupError)
MISFIT = "unsupported operands"


@dataclass(frozen=True)
class Refusal:
    """The semantics of an instruction that has none."""

    detail: str
    cause: Cause

    def __call__(self, cpu: object) -> None:
        raise Unsupported(self.detail, self.cause)


def refusal(detail: str, cause: Cause = Cause.UNSUPPORTED) -> Meaning:
    return Meaning(Refusal(detail, cause), falls_through=False)


def parsed(parse: Parser, mnemonic: str, operands: str) -> Meaning:
    """Never fails: what cannot be parsed is an instruction that refuses to run."""
    try:
        return parse(mnemonic, operands)
    except Unsupported as trouble:
        return refusal(str(trouble), trouble.cause)
    except MISFITS:
        return refusal(MISFIT)


meaning_of = lru_cache(maxsize=1 << 14)(parsed)


def by_text(disassemble: Callable[[bytes, int], Iterable[tuple[int, str, str]]], parse: Parser) -> Decoder:
    """``disassemble`` gives the size, mnemonic and operands of the first instructions at an address."""

    def decode(code: bytes, address: int, mode: Mode) -> Iterator[Instruction]:
        for size, mnemonic, operands in disassemble(code, address):
            text = f"{mnemonic} {operands}".strip()
            yield Instruction(address, size, text, meaning_of(parse, mnemonic, operands))
            address += size

    return decode
