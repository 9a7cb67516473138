"""Give a module's functions and variables their addresses, and the variables their first contents."""

from contextlib import suppress
from typing import cast

from litmus.errors import InputError
from litmus.layout import round_up
from litmus.oracle.graph import Graph
from targets.code.address_space import AddressSpace
from targets.code.sharing import Region
from targets.ir import tree
from targets.ir.module import Module
from targets.ir.operands import Operands
from targets.ir.tree import Item, Operation
from targets.isa.base import Unsupported
from targets.isa.cpu import Cpu
from targets.isa.word import Word

#: Each function and variable starts at a multiple of this, and a pointer just past one points to no other.
_STEP = 16
#: The first bytes at the thread pointer hold that pointer itself.
_THREAD_HEADER = 16
_NO_CONTENTS = (None, tree.ZERO, tree.UNDEF, tree.POISON)


class _Folder:
    """As much of a ``Cpu`` as constant expressions need."""

    def __init__(self) -> None:
        self._graph = Graph()

    @property
    def thread_pointer(self) -> int:
        raise Unsupported("the address of a thread-local variable is no constant")

    def word(self, number: int, bits: int) -> Word:
        return Word(self._graph, self._graph.values.constant(number), bits)

    def undefined(self, bits: int) -> Word:
        return self.word(0, bits)

    def doubt(self, condition: Word, detail: str) -> None:
        if condition.known:
            raise Unsupported(detail)


class Image:
    """Raises ``InputError``. What the module only declares holds zeros."""

    def __init__(self, module: Module, space: AddressSpace) -> None:
        self.layout, self._module, self._room = module.layout, module, space.code
        self._folder, self._operands = cast(Cpu, _Folder()), Operands(self, {})
        self.data = bytearray()
        self.symbols: dict[str, int] = {}
        self.aliases: dict[str, Item] = {}
        self.thread_locals: dict[str, int] = {}
        self.externals: dict[int, str] = {}
        #: Each function and variable by its address, in order.
        self.objects: dict[int, tuple[str, range]] = {}
        self._labels: dict[tree.BlockAddress, int] = {}
        self._variables: dict[str, Operation] = {}
        #: Those that are named ``llvm.*``, and are no part of the program.
        self._lists: dict[str, Item] = {}
        for name, statement in module.globals.items():
            with module.reading(statement.line):
                self._sort(name, module.parsed(statement)[1])
        start = self._add("", _THREAD_HEADER, gap=False)
        self._place_variables(start)
        self.thread_template = range(start, self._end)
        thread = space.threads[0]
        if len(self.thread_template) > thread.private.stop - thread.thread_pointer:
            raise InputError("the thread-local variables are too large", module.file)
        self._place_variables(None)
        for name in (*module.functions, *module.declared):
            if not name.startswith("llvm.") and name not in self.symbols:
                self.symbols[name] = self._add(name, 1)
                if name not in module.functions:
                    self.externals[self.symbols[name]] = name
        self.addresses = range(start, self._end + _STEP)
        self.data += bytes(_STEP)
        self.variables = [region for name in self._variables if (region := self._fill(name))]
        for name, target in self.aliases.items():
            with module.reading(module.globals[name].line), suppress(Unsupported):
                self.symbols[name] = self._numbers(target)[0]

    def address_of(self, value: tree.Global | tree.BlockAddress) -> int:
        """A block's address is only a number that tells it from the others."""
        if isinstance(value, tree.BlockAddress):
            return self._labels.setdefault(value, len(self._labels) + 1)
        if value.name not in self.symbols:
            raise InputError(f"@{value.name} is not defined")
        return self.symbols[value.name]

    def listed(self, name: str) -> list[int]:
        """The functions of ``llvm.global_ctors`` or its like, the lowest priority first."""
        if name not in self._lists or not isinstance(value := self._lists[name].value, tree.Aggregate):
            return []
        with self._module.reading(self._module.globals[name].line):
            entries = sorted(map(self._numbers, value.items), key=lambda entry: entry[0])
            return [entry[1] for entry in entries if entry[1]]

    def _sort(self, name: str, definition: Operation) -> None:
        if not definition.items:
            raise InputError("expected a type")
        if name.startswith("llvm."):
            self._lists[name] = definition.items[0]
        elif definition.opcode == "alias":
            self.aliases[name] = Item(tree.Pointer(), definition.items[1].value)
        elif definition.opcode == "ifunc":
            self._variables[name] = Operation("constant", (Item(tree.Int(8)),))
        elif definition.opcode in ("global", "constant"):
            self._variables[name] = definition
        else:
            raise InputError("expected 'global', 'constant' or 'alias'")

    @property
    def _end(self) -> int:
        return self._room.start + len(self.data)

    def _add(self, name: str, size: int, align: int = 1, gap: bool = True) -> int:
        start = round_up(self._end + gap, max(align, _STEP))
        if start + size >= self._room.stop:
            raise InputError(
                f"the module's variables and functions are over the limit of {len(self._room)} bytes"
            )
        self.data += bytes(start + size - self._end)
        self.objects[start] = name, range(start, start + max(size, 1))
        return start

    def _place_variables(self, thread_pointer: int | None) -> None:
        """The thread-local ones if a pointer is given, and otherwise the rest."""
        for name, definition in self._variables.items():
            if any(word.startswith("thread_local") for word in definition.words) != bool(thread_pointer):
                continue
            item, size, align = definition.items[0], _STEP, 1
            with self._module.reading(self._module.globals[name].line):
                with suppress(Unsupported):
                    size, align = self.layout.size(item.type), self.layout.align(item.type)
                address = self._add(name, size + -size % _STEP, definition.number("align") or align)
            self.objects[address] = name, range(address, address + max(size, 1))
            if thread_pointer:
                self.thread_locals[name] = address - thread_pointer
            else:
                self.symbols[name] = address
            if item.value is None:
                self.externals[address] = name

    def _fill(self, name: str) -> Region | None:
        """Writes a variable's initial value. Returns its region, if threads may write and share it."""
        definition, offset = self._variables[name], self.thread_locals.get(name)
        address = self.symbols[name] if offset is None else self.thread_template.start + offset
        start, item = address - self._room.start, definition.items[0]
        with self._module.reading(self._module.globals[name].line):
            try:
                self._write(start, item)
            except Unsupported as trouble:
                raise InputError(f"cannot work out the value of @{name}: {trouble}") from None
        if definition.opcode == "constant" or item.value is None or offset is not None:
            return None
        return Region(name, address, bytes(self.data[start : start + len(self.objects[address][1])]))

    def _write(self, start: int, item: Item) -> None:
        value, layout = item.value, self.layout
        if value in _NO_CONTENTS:
            return
        members = value.items if isinstance(value, tree.Aggregate) else value
        if isinstance(members, bytes | tuple) and len(members) != layout.members(item.type):
            raise InputError("the constant does not fit its type")
        if isinstance(value, bytes):
            self.data[start : start + len(value)] = value
        elif isinstance(value, tree.Aggregate):
            for index, member in enumerate(value.items):
                offset, type = layout.member(item.type, index)
                self._write(start + offset, Item(type, member.value))
        else:
            for scalar, number in zip(layout.scalars(item.type), self._numbers(item), strict=True):
                at = start + scalar.offset
                self.data[at : at + scalar.size] = number.to_bytes(scalar.size, layout.byte_order)

    def _numbers(self, item: Item) -> list[int]:
        return [lane.word.known or 0 for lane in self._operands.reader(item)(self._folder, 0)]
