"""Turn an operand into what reads its value."""

from collections.abc import Mapping
from typing import Protocol

from litmus.errors import InputError
from targets.ir import tree
from targets.ir.layout import Layout
from targets.ir.literals import number_of
from targets.ir.operations import PURE
from targets.ir.tree import Item, Operation
from targets.ir.values import Lane, Reader, Register
from targets.isa.base import Unsupported


class Symbols(Protocol):
    """Where a module's names lead."""

    layout: Layout
    aliases: dict[str, Item]
    #: Each with its offset from the thread pointer.
    thread_locals: dict[str, int]

    def address_of(self, value: tree.Global | tree.BlockAddress) -> int: ...


class Operands:
    """Of one function, whose values are in the ``registers``, or of the initialisers."""

    def __init__(self, symbols: Symbols, registers: Mapping[str, Register]) -> None:
        self.symbols, self.layout, self._registers = symbols, symbols.layout, registers
        #: How many slots of the frame are given out. The first keeps the caller's stack pointer.
        self.slots = 1

    def reader(self, item: Item) -> Reader:
        value, layout = item.value, self.layout
        if value is None:
            raise InputError("a value is missing")
        widths = layout.widths(item.type)
        if isinstance(value, tree.Local):
            return self._register(value.name, widths).read
        if isinstance(value, tree.Literal):
            return self._literal(value, item, widths)
        if isinstance(value, tree.Global | tree.BlockAddress):
            return self._address(value, *widths)
        if isinstance(value, bytes):
            return lambda cpu, frame: [Lane(cpu.word(byte, 8)) for byte in value]
        if isinstance(value, Operation) and value.opcode != "splat":
            return self._expression(value)
        if isinstance(value, tree.Assembly):
            raise InputError("inline assembly can only be called")
        items = value.items * len(widths) if isinstance(value, Operation) else value.items
        if tuple(bits for each in items for bits in layout.widths(each.type)) != widths:
            raise InputError("the constant does not fit its type")
        parts = list(map(self.reader, items))
        return lambda cpu, frame: [lane for part in parts for lane in part(cpu, frame)]

    def _register(self, name: str, widths: tuple[int, ...]) -> Register:
        if name not in self._registers:
            raise InputError(f"%{name} is not defined")
        register = self._registers[name]
        if not register.slots:
            step = 2 if register.may_be_poison else 1
            register.slots = tuple((self.slots + step * at, bits) for at, bits in enumerate(widths))
            self.slots += step * len(widths)
        elif tuple(bits for _, bits in register.slots) != widths:
            raise InputError(f"%{name} has another type elsewhere")
        return register

    def _literal(self, value: tree.Literal, item: Item, widths: tuple[int, ...]) -> Reader:
        if value == tree.UNDEF:
            return lambda cpu, frame: [Lane(cpu.undefined(bits)) for bits in widths]
        if value == tree.POISON:
            return lambda cpu, frame: [Lane(cpu.word(0, bits), cpu.word(1, 1)) for bits in widths]
        number = number_of(value.text, self.layout.resolved(item.type), self.layout.byte_order)
        return lambda cpu, frame: [Lane(cpu.word(number, bits)) for bits in widths]

    def _address(self, value: tree.Global | tree.BlockAddress, bits: int) -> Reader:
        symbols = self.symbols
        if isinstance(value, tree.Global) and value.name in symbols.aliases:
            return self.reader(Item(tree.Int(bits), symbols.aliases[value.name].value))
        if isinstance(value, tree.Global) and value.name in symbols.thread_locals:
            offset = symbols.thread_locals[value.name]
            return lambda cpu, frame: [Lane(cpu.word(cpu.thread_pointer + offset, bits))]
        address = symbols.address_of(value)
        return lambda cpu, frame: [Lane(cpu.word(address, bits))]

    def _expression(self, operation: Operation) -> Reader:
        if operation.opcode not in PURE:
            raise Unsupported("unsupported constant expression")
        compute = PURE[operation.opcode](operation, self.layout)
        readers = list(map(self.reader, operation.operands))
        return lambda cpu, frame: compute(cpu, *[read(cpu, frame) for read in readers])
