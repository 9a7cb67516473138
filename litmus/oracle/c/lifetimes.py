"""Begin and end the lifetimes of variables."""

from collections.abc import Collection, Iterable, Sequence

from litmus.oracle.c.cells import PLAIN, unset_slot
from litmus.oracle.c.memory import Memory, Place, length_slot
from litmus.oracle.c.objects import FIRST_ADDRESS, Object
from litmus.oracle.c.wholes import Wholes
from litmus.oracle.flow import Path
from litmus.oracle.guards import ALWAYS, NEVER
from litmus.oracle.values import ZERO, Node
from litmus.types import Array, CType, Member, Pointer, Scalar, Struct, has_union, with_atomic

#: Parts of an object, each named by its path, with their values. What they leave out is 0.
Given = Sequence[tuple[Member, Node]]


def clear(path: Path, variables: Iterable[Object]) -> None:
    """Make every part of the variables 0."""
    slots = path.slots
    for variable in variables:
        slots.pop(unset_slot(variable), None)
        if isinstance(variable.type, Scalar):
            slots.pop(variable.address, None)
        else:
            first, stop = length_slot(variable), variable.end
            for slot in [slot for slot in slots if first <= slot < stop]:
                del slots[slot]


def place_of(memory: Memory, variable: Object) -> Place:
    if variable in memory.shared.objects.escaped:
        return Place(memory.path.slots.get(variable.address, ZERO), variable.type)
    return Place(memory.values.constant(variable.address), variable.type)


def contents(memory: Memory, ctype: CType, given: Given, lasting: bool) -> dict[int, Node]:
    """By offset, the units of an object that starts so. A lasting one is 0 even where it has no value."""
    wholes, found = memory.wholes, dict[int, Node]()
    if not isinstance(ctype, Scalar) and has_union(ctype):
        values = {part.name: value for part, value in given}
        for union in _unions(ctype, "", 0, values):
            data = _bytes(wholes, union.type, union.name, values)
            unspecified = wholes.unspecified(1)[0]
            found |= {
                union.offset + at: ZERO if lasting and byte == unspecified else byte
                for at, byte in enumerate(data)
            }
        given = [(part, value) for part, value in given if part.name in values]
    for part, value in given:
        if part.unit:
            found[part.offset] = memory.inserted(found.get(part.offset, ZERO), part.type, part.shift, value)
        elif isinstance(part.type, Scalar):
            found[part.offset] = value
        else:
            offsets = (part.offset + unit.offset for unit in wholes.units(part.type))
            found |= zip(offsets, wholes.split(value, part.type), strict=True)
    return found


def _children(ctype: CType, path: str) -> list[Member]:
    if isinstance(ctype, Array):
        return [Member(f"{path}[{at}]", ctype.element, at * ctype.element.size) for at in range(ctype.length)]
    members = ctype.members if isinstance(ctype, Struct) else ()
    return [Member(f"{path}.{each.name}", each.type, each.offset) for each in members]


def _unions(ctype: CType, path: str, offset: int, values: Collection[str]) -> Iterable[Member]:
    """The outermost ones, less those in a part that has a value as a whole."""
    if path in values or not has_union(ctype):
        return []
    if isinstance(ctype, Struct) and ctype.union:
        return [Member(path, ctype, offset)]
    inner = _children(ctype, path)
    return [union for each in inner for union in _unions(each.type, each.name, offset + each.offset, values)]


def _bytes(wholes: Wholes, ctype: CType, path: str, values: dict[str, Node]) -> list[Node]:
    """Takes the values that it uses out of ``values``."""
    if path in values or isinstance(ctype, Scalar):
        return wholes.to_bytes(values.pop(path, ZERO), ctype)
    inner, data = _children(ctype, path), wholes.unspecified(with_atomic(ctype, False).size)
    if isinstance(ctype, Struct) and ctype.union:
        named = (
            each
            for each in inner
            if any(
                f"{key}.".replace("[", ".").startswith(f"{each.name}.".replace("[", ".")) for key in values
            )
        )
        inner = [next(named, inner[0])]
    for each in inner:
        data[each.offset : each.offset + each.type.size] = _bytes(wholes, each.type, each.name, values)
    return data


def begin_as(memory: Memory, variable: Object, value: Node, lasting: bool = False) -> None:
    """With one value for the whole."""
    if isinstance(variable.type, Scalar) and variable not in memory.shared.objects.escaped:
        slots = memory.path.slots
        slots.pop(unset_slot(variable), None)
        slots[variable.address] = value
    else:
        begin(memory, variable, [(Member("", variable.type, 0), value)], lasting)


def begin(memory: Memory, variable: Object, given: Given, lasting: bool = False) -> None:
    """One that has escaped is a new shared object each time."""
    objects, path = memory.shared.objects, memory.path
    units = contents(memory, variable.type, given, lasting)
    if variable not in objects.escaped:
        clear(path, (variable,))
        path.slots |= {variable.address + offset: value for offset, value in units.items()}
        return
    if isinstance(variable.type, Array) and variable.type.variable:
        memory.doubt(ALWAYS, "a variable-length array that another thread reaches is not supported")

    def make() -> Object:
        made = objects.add(variable.name, variable.type, shared=True)
        made.mortal = True
        return made

    memory.release(path.slots.get(variable.address, ZERO), from_heap=False)
    clear(path, (variable,))
    path.slots[variable.address] = memory.allocate(variable, make)
    values = [units.get(unit.offset, ZERO) for unit in objects.units(variable.type)]
    memory.store(place_of(memory, variable), memory.wholes.join(values, variable.type), PLAIN)


def end(memory: Memory, path: Path, variables: Collection[Object]) -> None:
    """Shared memory never holds a pointer to a local, so all that now dangle are in the path's slots."""
    values, objects = memory.values, memory.shared.objects
    release(memory, path, variables)
    clear(path, variables)
    pointed_to = {variable for variable in variables if variable.pointed_to}
    for slot, value in path.slots.items() if pointed_to else ():
        if values.bounds[value][1] < FIRST_ADDRESS or pointed_to.isdisjoint(memory.pointers.owners(value)):
            continue
        if not (holder := objects.at(slot)):
            continue
        dangles = memory.pointers.into(value, pointed_to.__contains__)
        if dangles != NEVER and any(isinstance(part.type, Pointer) for part in holder.parts_at(slot)):
            ended = values.constant(objects.ended.address)
            path.slots[slot] = values.select(memory.guards.node(dangles), ended, value)


def release(memory: Memory, path: Path, variables: Iterable[Object]) -> None:
    """End the shared objects that stand for those that have escaped."""
    if not (escaped := memory.shared.objects.escaped):
        return
    own, memory.path = memory.path, path
    for variable in sorted(escaped.intersection(variables), key=lambda each: each.address):
        memory.release(path.slots.get(variable.address, ZERO), from_heap=False)
    memory.path = own
