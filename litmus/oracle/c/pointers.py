"""What a pointer may point to, and C's rules for making, moving and comparing pointers.

A type never contains itself, so a pointer's address and type say which array it may move in.
"""

from collections.abc import Callable, Iterator

from litmus.oracle.c.objects import PAST, POINTER_BITS, SPAN_BITS, Object, Objects, Part
from litmus.oracle.graph import Graph
from litmus.oracle.guards import ALWAYS, NEVER, Guard
from litmus.oracle.values import CONSTANT, READ, SELECT, WRAP, ZERO, Node, Op
from litmus.types import Array, CType, Int, Pointer, Struct, Void, declare, innermost, with_atomic


def _is_byte(ctype: CType) -> bool:
    return isinstance(ctype, Void) or (isinstance(ctype, Int) and ctype.bits == 8)


def _same(a: CType, b: CType) -> bool:
    """But for a scalar's ``_Atomic``, which a test may put on or leave off."""
    if a is b:
        return True
    if isinstance(a, Pointer) and isinstance(b, Pointer):
        return _same(a.target, b.target)
    if isinstance(a, Array) and isinstance(b, Array):
        return a.length == b.length and _same(a.element, b.element)
    return a == b if isinstance(a, Struct) else with_atomic(a, False) == with_atomic(b, False)


def may_access(lvalue: CType, part: Part) -> bool:
    return not part.unit and is_compatible(lvalue, part.type)


def is_compatible(lvalue: CType, held: CType) -> bool:
    """C's rule of effective types (C11 6.5p7), less the reading of a wider object's bytes."""
    if isinstance(lvalue, Int) and isinstance(held, Int):
        return lvalue.bits == held.bits or (lvalue.bits == 8 and held.is_bool)
    return _same(lvalue, held)


class Pointers:
    """``doubt`` is told the conditions under which an operation is undefined."""

    def __init__(self, graph: Graph, objects: Objects, doubt: Callable[[Guard, str], None]) -> None:
        self.values, self.guards, self.objects, self.doubt = graph.values, graph.guards, objects, doubt
        self._owners: dict[Node, tuple[Object, ...]] = {}
        #: For an unknown element of a known array, the lowest and the highest address that is defined.
        self._reach: dict[Node, tuple[int, int]] = {}

    def owners(self, pointer: Node) -> tuple[Object, ...]:
        """The objects that a pointer may be into. One from shared memory is into shared memory."""
        found = self._owners.get(pointer)
        if found is None:
            op, a, b, c = self.values.nodes[pointer]
            found = ()
            if op is CONSTANT:
                found = (owner,) if (owner := self.objects.at(a)) else ()
            elif op is READ and b >= POINTER_BITS:
                found = tuple(self.objects.published)
            elif op is SELECT:
                found = tuple(dict.fromkeys(self.owners(b) + self.owners(c)))
            elif op in (Op.ADD, Op.AND):
                found = tuple(dict.fromkeys(self.owners(a) + self.owners(b)))
            elif op is WRAP:
                found = self.owners(a)
            self._owners[pointer] = found
        return found

    def unknown(self, pointer: Node) -> Node:
        """Takes note of a pointer that was put together from bytes. It is not into a local."""
        if pointer not in self.values.known:
            self._owners[pointer] = tuple(self.objects.published)
        return pointer

    def _is(self, pointer: Node, address: int) -> Guard:
        return self.guards.equal(pointer, self.values.constant(address))

    def _below(self, pointer: Node, address: int) -> Guard:
        return self.guards.truth(self.values.apply(Op.LT, pointer, self.values.constant(address)))

    def _among(self, pointer: Node, low: int, stop: int) -> Guard:
        return self.guards.without(self._below(pointer, stop), self._below(pointer, low))

    def _span(self, pointer: Node) -> Node:
        return self.values.apply(Op.SHR, pointer, self.values.constant(SPAN_BITS))

    def _unless(self, defined: Guard, what: str) -> None:
        self.doubt(self.guards.without(ALWAYS, defined), what)

    def into(self, pointer: Node, wanted: Callable[[Object], bool]) -> Guard:
        """Where the pointer is into one of the wanted objects."""
        found = NEVER
        for owner in filter(wanted, self.owners(pointer)):
            found = self.guards.either(found, self._is(self._span(pointer), owner.address >> SPAN_BITS))
        return found

    def address(self, pointer: Node) -> Node:
        """Without the mark ``PAST``."""
        for owner in self.owners(pointer):
            inner = owner.type.element if isinstance(owner.type, Array) else owner.type
            if isinstance(inner, Array | Struct):
                return self.values.apply(Op.AND, pointer, self.values.constant(~PAST))
        return pointer

    def candidates(self, pointer: Node) -> Iterator[tuple[Object, Part]]:
        """The parts at which the pointer may be."""
        low, high = self._reach.get(pointer) or self.values.bounds[pointer]
        for owner in self.owners(pointer):
            for part in owner.parts_at(low) if low == high else owner.parts(low, high):
                yield owner, part

    def require(self, pointer: Node, ctype: CType) -> None:
        """Before a member or an element is taken, a struct or an array of that type must be there."""
        there = NEVER
        for _, part in self.candidates(pointer):
            if may_access(ctype, part):
                there = self.guards.either(there, self._is(pointer, part.address))
        if there != ALWAYS:
            self._unless(there, f"a null, mistyped or out of bounds pointer is used as a '{declare(ctype)}'")

    def convert(self, pointer: Node, source: Pointer, target: Pointer) -> None:
        align, values = target.target.align, self.values
        if align > source.target.align:
            odd = self.guards.truth(values.apply(Op.AND, pointer, values.constant(align - 1)))
            odd = self.guards.either(odd, self.into(pointer, lambda owner: owner.align < align))
            self.doubt(odd, f"a pointer that may be misaligned is converted to '{declare(target)}'")

    def require_atomic_alignment(self, pointer: Node, plain: CType) -> None:
        """GCC's builtins take it for granted. The emitted C gives it to a variable, but not to a member."""
        atomic, values = with_atomic(plain, True), self.values
        if (align := atomic.align) > plain.align and atomic.size == plain.size:
            odd = self.guards.truth(values.apply(Op.AND, pointer, values.constant(align - 1)))
            loose = self.into(pointer, lambda owner: owner.align < align and innermost(owner.type) != plain)
            self.doubt(
                self.guards.either(odd, loose), f"'{declare(plain)}' may be misaligned for an atomic access"
            )

    def _arrays(self, pointer: Node, element: CType) -> Iterator[tuple[Object, range, Guard]]:
        """Each array that the pointer may be in or just past. Bytes that are no array's are the object's."""
        guards, number = self.guards, self.values.known.get(pointer)
        for owner in self.owners(pointer):
            if number is None:
                parts = owner.parts(owner.address, owner.end)
            else:
                parts = iter(owner.parts_at(number) + owner.parts_at((number & ~PAST) - element.size))
            elsewhere = self._among(pointer, owner.address, owner.end + 1) if _is_byte(element) else NEVER
            for array in dict.fromkeys(part.array for part in parts if may_access(element, part)):
                past = self._is(pointer, array.stop if array.stop == owner.end else array.stop | PAST)
                inside = guards.either(self._among(pointer, array.start, array.stop), past)
                elsewhere = guards.without(elsewhere, inside)
                if inside != NEVER:
                    yield owner, array, inside
            if elsewhere != NEVER:
                yield owner, range(owner.address, owner.end), elsewhere

    def move(self, pointer: Node, distance: Node, element: CType) -> Node:
        """The pointer that is ``distance`` bytes further on."""
        values, guards = self.values, self.guards
        moved = values.apply(Op.ADD, self.address(pointer), distance)
        stays = past = within = NEVER
        arrays = list(self._arrays(pointer, element))
        for owner, array, inside in arrays:
            stays = guards.either(stays, guards.both(inside, self._among(moved, array.start, array.stop + 1)))
            within = guards.either(within, guards.both(inside, self._among(moved, array.start, array.stop)))
            if array.stop != owner.end:
                past = guards.either(past, guards.both(inside, self._is(moved, array.stop)))
        self._unless(stays, "pointer arithmetic goes out of bounds, or is on a null or mistyped pointer")
        # The members of a union overlap, so the end of one may lie within another.
        if (past := guards.without(past, within)) != NEVER:
            moved = values.select(
                guards.node(past), values.apply(Op.ADD, moved, values.constant(PAST)), moved
            )
        if arrays and pointer in values.known and moved not in values.cases:
            self._note_reach(moved, [array for _, array, _ in arrays])
        return moved

    def _note_reach(self, pointer: Node, arrays: list[range]) -> None:
        ends = [*self._reach.get(pointer, ()), *(end for each in arrays for end in (each.start, each.stop))]
        low, high = self.values.bounds[pointer]
        self._reach[pointer] = max(low, min(ends)), min(high, max(ends))

    def distance(self, left: Node, right: Node, element: CType) -> Node:
        """In bytes."""
        guards, together = self.guards, NEVER
        others = {array: inside for _, array, inside in self._arrays(right, element)}
        for _, array, inside in self._arrays(left, element):
            together = guards.either(together, guards.both(inside, others.get(array, NEVER)))
        self._unless(together, "'-' on pointers that are not into one array depends on where they lie")
        return self.values.apply(Op.SUB, self.address(left), self.address(right))

    def compare(self, operator: str, left: Node, right: Node) -> tuple[Node, Node]:
        """The addresses to compare. The result must not rest on how objects are placed."""
        guards = self.guards
        null = guards.either(self._is(left, 0), self._is(right, 0))
        unsure = ALWAYS
        if operator in ("==", "!="):
            unsure = NEVER
            for pointer in () if ZERO in (left, right) else (left, right):
                for owner in self.owners(pointer):
                    unsure = guards.either(unsure, self._is(pointer, owner.end))
            # One may have been given the memory of the other.
            mortal = (self.into(pointer, lambda owner: owner.mortal) for pointer in (left, right))
            unsure = guards.either(unsure, guards.both(*mortal))
            unsure = guards.without(unsure, null)
        if unsure != NEVER:
            together = guards.without(guards.equal(self._span(left), self._span(right)), null)
            self.doubt(
                guards.without(unsure, together),
                f"'{operator}' on pointers that are not into one object depends on where they lie",
            )
        return self.address(left), self.address(right)
