"""Which threads use and change each piece of shared memory.

What nothing changes is a constant, and a thread knows the value of what it alone writes. Knowing that, the
oracle never enters most dead code. The estimate starts from above, dead code included, and only then
shrinks: starting from nothing would miss code that justifies itself through a cycle.
"""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field

from pycparser import c_ast

from litmus.atomics import Kind
from litmus.oracle.c.objects import BYTE, Object, Objects
from litmus.oracle.graph import NO_THREAD, Access, Graph
from litmus.oracle.values import Node, Op
from litmus.test import Test
from litmus.tree import children
from litmus.typed import TypedTree
from litmus.types import Array, CType, Pointer, Struct


@dataclass(slots=True)
class Use:
    users: set[int] = field(default_factory=set)
    #: Empty also if every write leaves the value as it was.
    writers: set[int] = field(default_factory=set)


#: By the address of a unit.
Usage = defaultdict[int, Use]


def by_everyone(test: Test) -> Usage:
    everyone = {NO_THREAD, *range(len(test.threads))}
    return defaultdict(lambda: Use(everyone, everyone))


@dataclass(frozen=True)
class _Part:
    """An lvalue, or a pointer, that stays within ``size`` bytes from ``address``."""

    owner: Object
    address: int
    size: int
    type: CType
    is_pointer: bool
    exact: bool = True


class _Scan:
    def __init__(self, usage: Usage, typed: TypedTree, names: dict[object, Object], thread: int) -> None:
        self.usage, self.typed, self.names, self.thread = usage, typed, names, thread

    def note(self, part: _Part | None, writes: bool) -> None:
        if part:
            units = part.owner.units
            whole = part.size > 16 or not part.exact or isinstance(part.type, Array | Struct)
            for address in units if whole else (part.address,):
                if part.address <= address < part.address + part.size:
                    self.usage[address].users.add(self.thread)
                    if writes:
                        self.usage[address].writers.add(self.thread)

    def visit(self, node: c_ast.Node) -> None:
        """A pointer that goes anywhere but into an access may be written through."""
        part = self.part(node)
        self.note(part, bool(part and part.is_pointer))

    def part(self, node: c_ast.Node) -> _Part | None:
        match type(node):
            case c_ast.ID:
                found = self.names.get(self.typed.variables.get(node))
                return _Part(found, found.address, found.type.size, found.type, True) if found else None
            case c_ast.Constant:
                return None
            case c_ast.Cast:
                return self.part(node.expr)
            case c_ast.Decl:
                if node.init:
                    self.visit(node.init)
                return None
            case c_ast.UnaryOp if node.op in ("*", "&"):
                return self._through(self.part(node.expr), node.op == "&")
            case c_ast.UnaryOp if node.op in ("++", "--", "p++", "p--"):
                self.note(self.part(node.expr), True)
                return None
            case c_ast.ArrayRef:
                self.visit(node.subscript)
                return self._element(self.part(node.name), self.typed.types.constant(node.subscript))
            case c_ast.StructRef:
                part = self.part(node.name)
                return self._member(
                    self._through(part, False) if node.type == "->" else part, node.field.name
                )
            case c_ast.Assignment:
                self.note(self.part(node.lvalue), True)
                self.visit(node.rvalue)
                return None
            case c_ast.FuncCall if (atomic := self.typed.atomics.get(node)) and atomic.operands:
                self.note(self.part(atomic.operands[0]), atomic.kind is not Kind.LOAD)
                rest = node.args.exprs[1:]
            case _:
                rest = children(node)
        for child in rest:
            self.visit(child)
        return None

    def _through(self, part: _Part | None, address_of: bool) -> _Part | None:
        if part and part.is_pointer != address_of:
            return _Part(part.owner, part.address, part.size, part.type, address_of, part.exact)
        self.note(part, address_of)
        return None

    def _element(self, part: _Part | None, index: int | None) -> _Part | None:
        if not part or not part.is_pointer:
            self.note(part, False)
            return None
        if not part.exact or index is None or not isinstance(part.type, Array):
            return _Part(part.owner, part.address, part.size, part.type, False, exact=False)
        element = part.type.element
        address = part.address + index * element.size
        return _Part(part.owner, address, element.size, element, isinstance(element, Array))

    def _member(self, part: _Part | None, name: str) -> _Part | None:
        if not part:
            return None
        member = part.type.by_name.get(name) if part.exact and isinstance(part.type, Struct) else None
        if not member:
            return _Part(part.owner, part.address, part.size, part.type, False, exact=False)
        size = member.unit.size if member.unit else member.type.size
        return _Part(
            part.owner, part.address + member.offset, size, member.type, isinstance(member.type, Array)
        )


def estimate(test: Test, objects: Objects) -> Usage:
    """From the text alone. It may be too low, as with pointer arithmetic: ``measure`` then shows that."""
    shared = objects.locations
    if len(shared) < len(objects.shared) or any(
        item.groups or isinstance(unit.type, Pointer)
        for item in shared.values()
        for unit in item.units.values()
    ):
        return by_everyone(test)
    usage: Usage = defaultdict(Use)
    for thread, function in enumerate(test.typed.threads):
        names: dict[object, Object] = {each: shared[each.name] for each in function.parameters}
        _Scan(usage, test.typed, names, thread).visit(function.node.body)
    return usage


def likely_uses(test: Test) -> Iterator[tuple[int, int, int, Use]]:
    """The estimate for each integer of a location: that location's index, the offset and the size."""
    objects = Objects()
    owners = [objects.add_location(each.name, each.type) for each in test.locations]
    usage = estimate(test, objects)
    for index, owner in enumerate(owners):
        for address, unit in owner.units.items():
            if address in usage and not unit.mask and unit.type is not BYTE:
                yield index, unit.offset, unit.size, usage[address]


def measure(graph: Graph, addresses: list[int], coherent: bool) -> Usage:
    """What the graph's events do. ``addresses`` are those of its cells."""
    nodes, known, events = graph.values.nodes, graph.values.known, graph.events

    def keeps(value: Node, cell: int) -> bool:
        op, a, b, c = nodes[value]
        if op is Op.CONSTANT:
            _, bits, initial = graph.cells[cell]
            return (a - known[events[initial].value]) % (1 << bits) == 0
        if op is Op.SELECT:
            return value in graph.values.cases and keeps(b, cell) and keeps(c, cell)
        return coherent and op is Op.READ and events[a].cell == cell

    usage: Usage = defaultdict(Use)
    changed = set()
    for access, thread, _, cell, _, value, _ in events:
        if access is not Access.FENCE and thread != NO_THREAD:
            use = usage[addresses[cell]]
            use.users.add(thread)
            if access is Access.WRITE:
                use.writers.add(thread)
                if cell not in changed and not keeps(value, cell):
                    changed.add(cell)
    for cell, address in enumerate(addresses):
        if cell not in changed:
            usage[address].writers.clear()
    return usage
