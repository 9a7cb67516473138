"""Decode instructions with one of SLEIGH's languages."""

import atexit
from collections.abc import Iterator
from functools import cached_property, lru_cache
from typing import TYPE_CHECKING, NamedTuple

from targets.isa.base import Instruction, Meaning, Mode, Unsupported
from targets.isa.decoding import parsed
from targets.isa.pcode.run import run
from targets.isa.pcode.spec import Delayed, Spec
from targets.isa.pcode.translation import NEXT, Operation, Translator, Varnode

if TYPE_CHECKING:
    import pypcode

_WIDTH = 4
#: An instruction that reads alike at both of these does so everywhere.
_SAMPLE_ADDRESSES = (0x1000_0000, 0x2345_6780)
_CACHED = 1 << 15


class Lifted(NamedTuple):
    text: str
    meaning: Meaning


class Sleigh:
    """The library is loaded at the first instruction."""

    def __init__(self, spec: Spec) -> None:
        self.spec = spec
        self._anywhere = lru_cache(_CACHED)(self._lift_anywhere)

    def lift(self, code: bytes, address: int) -> Lifted | None:
        """The one instruction that these bytes are, if it is known."""
        return self._anywhere(code) or self._lift_at(code, address)

    def fixed_width(self, code: bytes, address: int, mode: Mode) -> Iterator[Instruction]:
        """A ``Decoder`` for instructions of four bytes. A branch and its delay slot are one instruction."""
        at = 0
        while at + _WIDTH <= len(code) and (first := self.lift(code[at : at + _WIDTH], address + at)):
            text, meaning, size = first.text, first.meaning, _WIDTH
            if isinstance(meaning, Delayed):
                rest = code[at + _WIDTH : at + 2 * _WIDTH]
                if not (slot := len(rest) == _WIDTH and self.lift(rest, address + at + _WIDTH)):
                    return
                text, size = f"{text}; {slot.text}", 2 * _WIDTH
                meaning = meaning._replace(operands=(*meaning.operands, slot.meaning))
            yield Instruction(address + at, size, text, meaning)
            at += size
            if not meaning.falls_through:
                return

    @cached_property
    def _context(self) -> "pypcode.Context":
        import pypcode

        context = pypcode.Context(self.spec.language)
        for name, value in self.spec.context.items():
            context.setVariableDefault(name, value)
        atexit.register(vars(self).pop, "_context")  # the library complains of objects that outlive it
        return context

    @cached_property
    def _translator(self) -> Translator:
        registers = {name: _varnode(node) for name, node in self._context.registers.items()}
        return Translator(self.spec, registers, "big" if ":BE:" in self.spec.language else "little")

    def _lift_anywhere(self, code: bytes) -> Lifted | None:
        """None also if it depends on its address."""
        first, second = _SAMPLE_ADDRESSES
        if self._text(code, first) != self._text(code, second):
            return None
        found = self._lift_at(code, first)
        if not found or found.meaning.target is not None:
            return None
        same = found.meaning.run is not run or self._operations(code, first) == self._operations(code, second)
        return found if same else None

    def _lift_at(self, code: bytes, address: int) -> Lifted | None:
        if not (text := self._text(code, address)):
            return None

        def parse(mnemonic: str, operands: str) -> Meaning:
            if own := self.spec.own(mnemonic, operands):
                return own
            operations, size = self._operations(code, address)
            meaning = self._translator.meaning(operations, address + size)
            return Delayed(*meaning) if size > len(code) else meaning

        return Lifted(" ".join(text).strip(), parsed(parse, *text))

    def _text(self, code: bytes, address: int) -> tuple[str, str] | None:
        import pypcode

        if own := self.spec.disassemble(code):
            return own
        try:
            (found,) = self._context.disassemble(code, address, max_instructions=1).instructions
        except (pypcode.BadDataError, pypcode.LowlevelError, ValueError):
            return None
        return (found.mnem, found.body) if found.length == len(code) else None

    def _operations(self, code: bytes, address: int) -> tuple[list[Operation], int]:
        """With the size of the instruction and its delay slot."""
        import pypcode

        shown = code + (self.spec.delay_marker[0] if self.spec.delay_marker else b"")
        try:
            mark, *operations = self._context.translate(shown, address, max_instructions=1).ops
        except (pypcode.BadDataError, pypcode.LowlevelError, pypcode.UnimplError):
            raise Unsupported from None
        size = sum(node.size for node in mark.inputs)
        return [_operation(each, address + size) for each in operations], size


def _varnode(node: "pypcode.Varnode") -> Varnode:
    return Varnode(node.space.name, node.offset, node.size)


def _operation(operation: "pypcode.PcodeOp", next_address: int) -> Operation:
    code, nodes = str(operation.opcode).rpartition(".")[2], operation.inputs
    output, inputs = _varnode(operation.output) if operation.output else None, tuple(map(_varnode, nodes))
    if code == "CALLOTHER":
        return Operation(code, output, inputs[1:], nodes[0].getUserDefinedOpName())
    if code in ("LOAD", "STORE"):
        space = nodes[0].getSpaceFromConst().name
        return Operation(code if space == "ram" else f"{code} of {space}", output, inputs[1:])
    if code in ("BRANCH", "CBRANCH", "CALL") and inputs[0][:2] == ("ram", next_address):
        inputs = (Varnode(NEXT, 0, 0), *inputs[1:])
    return Operation(code, output, inputs)
