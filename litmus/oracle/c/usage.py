"""Which threads use and change each piece of shared memory.

What nothing changes is a constant, and a thread knows the value of what it alone writes. Knowing that, the
oracle never enters most dead code. The estimate starts from above, dead code included, and only then
shrinks: starting from nothing would miss code that justifies itself through a cycle.
"""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from weakref import WeakKeyDictionary

from pycparser import c_ast

from litmus.atomics import Kind
from litmus.layout import split_path
from litmus.oracle.c.objects import BYTE, Object, Objects
from litmus.oracle.graph import NO_CELL, NO_THREAD, Access, Graph
from litmus.oracle.values import CONSTANT, READ, SELECT, Node
from litmus.test import Test
from litmus.tree import children
from litmus.typed import TypedTree
from litmus.types import VOID, Array, CType, Pointer, Struct, shape, within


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


@dataclass(slots=True)
class _Part:
    """An lvalue, or a pointer, that stays within ``size`` bytes from ``address``."""

    owner: Object
    address: int
    size: int
    type: CType
    is_pointer: bool
    exact: bool = True


class Scan:
    """What the threads' text does with the locations."""

    def __init__(self, test: Test, objects: Objects) -> None:
        self.test, self.typed, self.objects = test, test.typed, objects
        self.usage: Usage = defaultdict(Use)
        #: The locations whose addresses may go anywhere but into an access.
        self.passed_on = {
            objects.locations[split_path(value)[0]]
            for location in test.locations
            for value in location.values
            if isinstance(value, str)
        }
        for thread, function in enumerate(self.typed.threads):
            self.thread = thread
            self.names: dict[object, Object] = {
                each: objects.locations[each.name] for each in function.parameters
            }
            self.visit(function.node.body)

    def note(self, part: _Part | None, writes: bool) -> None:
        if part:
            if not part.exact:
                self.passed_on.add(part.owner)
            units = part.owner.units
            whole = part.size > 16 or not part.exact or isinstance(part.type, (Array, Struct))
            for address in units if whole else (part.address,):
                if part.address <= address < part.address + part.size:
                    self.usage[address].users.add(self.thread)
                    if writes:
                        self.usage[address].writers.add(self.thread)

    def visit(self, node: c_ast.Node) -> None:
        """A pointer that goes anywhere but into an access may be written through."""
        if type(node) is not c_ast.Constant and (part := self.part(node)):
            self.note(part, part.is_pointer)
            if part.is_pointer:
                self.passed_on.add(part.owner)

    def part(self, node: c_ast.Node) -> _Part | None:
        match type(node):
            case c_ast.ID:
                found = self.names.get(self.typed.variables.get(node))
                return _Part(found, found.address, found.type.size, found.type, True) if found else None
            case c_ast.Constant:
                return None
            case c_ast.Decl:
                if isinstance(node.type, c_ast.ArrayDecl) and node.type.dim:
                    self.visit(node.type.dim)
                if node.init:
                    self.visit(node.init)
                return None
            case c_ast.Assignment:
                self._change(node.lvalue)
                self.visit(node.rvalue)
                return None
            case c_ast.FuncCall if (atomic := self.typed.atomics.get(node)) and atomic.operands:
                self.note(self.part(atomic.operands[0]), atomic.operation.kind is not Kind.LOAD)
                rest = node.args.exprs[1:]
            case c_ast.Compound:
                rest = node.block_items or ()
            case c_ast.BinaryOp:
                rest = node.left, node.right
            case c_ast.UnaryOp if node.op in ("*", "&"):
                return self._through(self.part(node.expr), node.op == "&")
            case c_ast.UnaryOp if node.op in ("++", "--", "p++", "p--"):
                self._change(node.expr)
                return None
            case c_ast.ArrayRef:
                self.visit(node.subscript)
                return self._element(self.part(node.name), self.typed.types.constant(node.subscript))
            case c_ast.StructRef:
                part = self.part(node.name)
                return self._member(
                    self._through(part, False) if node.type == "->" else part, node.field.name
                )
            case c_ast.Cast:
                return self.part(node.expr)
            case _:
                rest = children(node)
        for child in rest:
            self.visit(child)
        return None

    def _change(self, lvalue: c_ast.Node) -> None:
        if part := self.part(lvalue):
            self.note(part, True)
            if part.is_pointer:
                self.passed_on.add(part.owner)

    def _through(self, part: _Part | None, address_of: bool) -> _Part | None:
        if part and part.is_pointer != address_of:
            return _Part(part.owner, part.address, part.size, part.type, address_of, part.exact)
        self.note(part, address_of)
        if part and address_of:
            self.passed_on.add(part.owner)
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

    def estimate(self) -> Usage:
        """From the text alone. It may be too low, as with pointer arithmetic: ``measure`` then shows that."""
        usage = by_everyone(self.test)
        for owner in self.objects.locations.values():
            if not owner.groups and owner not in self.objects.published:
                for address in owner.units:
                    usage[address] = self.usage[address]
        return usage

    def storable(self) -> set[Object]:
        """The locations whose addresses the text passes on, and some location has the type to hold."""
        if not self.passed_on:
            return set()
        parts = (part for location in self.test.locations for part in within(location.type))
        targets = {shape(part.target) for part in parts if isinstance(part, Pointer)}
        return {
            owner
            for owner in self.passed_on
            if VOID in targets or not targets.isdisjoint(map(shape, within(owner.type)))
        }


_LikelyUses = list[tuple[int, int, int, Use]]
#: Every compiler asks about the same test. An entry goes with its tree.
_likely = WeakKeyDictionary[TypedTree, tuple[object, _LikelyUses]]()


def likely_uses(test: Test) -> _LikelyUses:
    """The estimate for each integer of a location: that location's index, the offset and the size."""
    known = _likely.get(test.typed)
    if not known or known[0] is not test.locations:
        known = _likely[test.typed] = test.locations, list(_likely_uses(test))
    return known[1]


def _likely_uses(test: Test) -> Iterator[tuple[int, int, int, Use]]:
    objects = Objects()
    owners = [objects.add_location(each.name, each.type) for each in test.locations]
    scan = Scan(test, objects)
    objects.published = list(scan.storable())
    usage = scan.estimate()
    for index, owner in enumerate(owners):
        for address, unit in owner.units.items():
            if not (use := usage.get(address)) or not use.users or unit.mask or unit.type is BYTE:
                continue
            # What is passed on counts as written. If it is not, another thread's loop up to it seems endless.
            if owner not in scan.passed_on or unit.type.atomic or len(use.users) == 1:
                yield index, unit.offset, unit.size, use


def _keeps(graph: Graph, value: Node, cell: int, coherent: bool) -> bool:
    """Whether writing the value leaves the cell as it was."""
    values = graph.values
    op, a, b, c = values.nodes[value]
    if op is CONSTANT:
        _, bits, initial = graph.cells[cell]
        return (a - values.known[graph.events[initial].value]) % (1 << bits) == 0
    if op is SELECT:
        return value in values.cases and all(_keeps(graph, each, cell, coherent) for each in (b, c))
    return coherent and op is READ and graph.events[a].cell == cell


def measure(graph: Graph, addresses: list[int], coherent: bool) -> Usage:
    """What the graph's events do. ``addresses`` are those of its cells."""
    usage: Usage = defaultdict(Use)
    changed = set()
    for access, thread, _, cell, _, value, _ in graph.events:
        if cell != NO_CELL and thread != NO_THREAD:
            use = usage[addresses[cell]]
            use.users.add(thread)
            if access is Access.WRITE:
                use.writers.add(thread)
                if cell not in changed and not _keeps(graph, value, cell, coherent):
                    changed.add(cell)
    for cell, address in enumerate(addresses):
        if cell not in changed:
            usage[address].writers.clear()
    return usage
