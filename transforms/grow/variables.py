"""Find or make a variable for each ``Role``. Pools stay small, since a stress run resets every location."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cache

from litmus.capabilities import Capabilities
from litmus.ctyping import Types
from litmus.test import Location
from litmus.types import INT, LONG, UINT, Array, CType, Int, Struct, fields, integer, with_atomic
from litmus.widths import atomic_widths
from transforms.grow import nodes
from transforms.grow.edit import Edit
from transforms.grow.nodes import Node
from transforms.grow.rng import Rng
from transforms.grow.state import Role, Thread, Variable


@cache
def _types(capabilities: Capabilities) -> list[Int]:
    """With ``int`` twice, as most code uses it."""
    widths = [bits for bits in usable_widths(capabilities) if bits != INT.bits]
    return [INT, INT, UINT, *(integer(bits, signed) for bits in widths for signed in (True, False))]


def usable_widths(capabilities: Capabilities) -> tuple[int, ...]:
    """Those of added atomics. ``__int128`` is itself an extension."""
    return atomic_widths(
        capabilities if capabilities.gnu_builtins else replace(capabilities, atomic128=False)
    )


_PLAIN_TYPES = _types(Capabilities())


def any_type(rng: Rng) -> Int:
    return rng.pick(_PLAIN_TYPES)


def atomic_type(edit: Edit, rng: Rng) -> Int:
    drawn = rng.pick(_types(edit.test.capabilities))
    return integer(drawn.bits, drawn.signed, atomic=True)


def plain(ctype: Int) -> Int:
    result = with_atomic(ctype, False)
    assert isinstance(result, Int)
    return result


def any_value(rng: Rng, ctype: Int) -> int:
    """Small, or at an edge of the type, where sign extension and masking go wrong."""
    top = 1 << ctype.bits - 1
    options = (0, 1, rng.between(2, 100), rng.between(2, 100), -1, top, top - 1, rng.below(1 << 40))
    return ctype.convert(rng.pick(options))


def new_struct(edit: Edit, members: Sequence[Node], inner: Sequence[Node] = ()) -> Struct:
    """``inner`` are the definitions of the structs among its members."""
    definition = nodes.struct(edit.fresh("s"), members)
    edit.test.prelude.append(definition)
    ctype = Types((*inner, definition), edit.test.source.layout).of(definition)
    assert isinstance(ctype, Struct)
    return ctype


def add_location(edit: Edit, name: str, ctype: CType, values: Sequence[int | str] = ()) -> None:
    padding = (0,) * (sum(1 for _ in fields(ctype)) - len(values))
    edit.test.locations[name] = Location(name, ctype, (*values, *padding))


def put_in_array(edit: Edit, rng: Rng, variable: Variable) -> None:
    length = rng.between(2, 4)
    variable.path = index = rng.below(length)
    add_location(edit, variable.name, Array(variable.type, length), [0] * index + [variable.value])


def put_in_struct(edit: Edit, rng: Rng, variable: Variable) -> None:
    members = [nodes.declare(f"pad{index}", any_type(rng)) for index in range(rng.between(1, 2))]
    index = rng.below(len(members) + 1)
    item = nodes.declare("item", variable.type)
    # Some targets align a wide plain integer less than the test's own atomic calls need.
    lacks = variable.role is Role.ORIGINAL and not variable.type.atomic and variable.type.size >= LONG.size
    members.insert(index, nodes.aligned(item, variable.type.size) if lacks else item)
    variable.pointee, variable.path = new_struct(edit, members), "item"
    add_location(edit, variable.name, variable.pointee, [0] * index + [variable.value])


def new_location(edit: Edit, rng: Rng, stem: str, ctype: Int, role: Role) -> Variable:
    variable = Variable(edit.fresh(stem), ctype, role, any_value(rng, ctype), pointee=ctype)
    shape = rng.below(10)
    if shape == 0:
        put_in_struct(edit, rng, variable)
    elif shape == 1:
        put_in_array(edit, rng, variable)
    else:
        variable.volatile = shape == 2
        add_location(edit, variable.name, ctype, [variable.value])
    return variable


def new_local(
    edit: Edit, stem: str, ctype: Int, role: Role, value: int = 0, volatile: bool = False
) -> Variable:
    variable = Variable(edit.fresh(stem), ctype, role, value, volatile=volatile)
    edit.thread.head.append(nodes.declare(variable.name, ctype, nodes.number(value), volatile))
    return variable


class Pool:
    """Up to ``limit`` variables of one sort, for each thread or for the whole test."""

    def __init__(self, make: Callable[[Edit, Rng], Variable], limit: int, shared: bool) -> None:
        self._make, self._limit, self._shared = make, limit, shared

    def members(self, thread: Thread) -> list[Variable]:
        pools = thread.test.pools if self._shared else thread.pools
        return pools.setdefault(self._make.__name__, [])

    def new(self, edit: Edit, rng: Rng | None = None) -> Variable:
        variable = self._make(edit, rng or edit.rng.fork())
        self.members(edit.thread).append(variable)
        return edit.use(variable)

    def __call__(self, edit: Edit) -> Variable:
        rng, members = edit.rng.fork(), self.members(edit.thread)
        if (rng.chance(20) and len(members) < self._limit) or not members:
            return self.new(edit, rng)
        return edit.use(rng.stable_pick(members))


def _pool(limit: int, shared: bool = False) -> Callable[[Callable[[Edit, Rng], Variable]], Pool]:
    return lambda make: Pool(make, limit, shared)


@_pool(4)
def scratch_local(edit: Edit, rng: Rng) -> Variable:
    ctype = any_type(rng)
    return new_local(edit, "t", ctype, Role.SCRATCH, any_value(rng, ctype))


@_pool(3)
def known_local(edit: Edit, rng: Rng) -> Variable:
    ctype = any_type(rng)
    return new_local(edit, "k", ctype, Role.KNOWN, any_value(rng, ctype))


@_pool(1)
def volatile_local(edit: Edit, rng: Rng) -> Variable:
    ctype = any_type(rng)
    return new_local(edit, "v", ctype, Role.KNOWN, any_value(rng, ctype), volatile=True)


@_pool(4, shared=True)
def external(edit: Edit, rng: Rng) -> Variable:
    """Another file could change it, so the compiler cannot know its value."""
    ctype = any_type(rng)
    variable = Variable(edit.fresh("ext"), ctype, Role.FIXED, any_value(rng, ctype))
    edit.test.prelude.append(nodes.declare(variable.name, ctype, nodes.number(variable.value)))
    return variable


@_pool(2, shared=True)
def fixed_location(edit: Edit, rng: Rng) -> Variable:
    ctype = any_type(rng)
    atomic = rng.chance(50) and (ctype.bits <= INT.bits or edit.test.capabilities.atomic64)
    return new_location(edit, rng, "fixed", integer(ctype.bits, ctype.signed, atomic), Role.FIXED)


@_pool(2)
def scratch_atomic(edit: Edit, rng: Rng) -> Variable:
    return new_location(edit, rng, "own", atomic_type(edit, rng), Role.SCRATCH)


@_pool(1)
def scratch_plain(edit: Edit, rng: Rng) -> Variable:
    return new_location(edit, rng, "cell", any_type(rng), Role.SCRATCH)


@_pool(1)
def steady(edit: Edit, rng: Rng) -> Variable:
    return new_location(edit, rng, "steady", atomic_type(edit, rng), Role.STEADY)


@_pool(2)
def mirrored(edit: Edit, rng: Rng) -> Variable:
    return add_mirror(edit, new_location(edit, rng, "checked", atomic_type(edit, rng), Role.MIRRORED))


def add_mirror(edit: Edit, variable: Variable) -> Variable:
    variable.mirror = new_local(edit, "m", plain(variable.type), Role.MIRRORED, variable.value).name
    return variable


@_pool(1, shared=True)
def contended(edit: Edit, rng: Rng) -> Variable:
    return new_location(edit, rng, "hot", atomic_type(edit, rng), Role.CONTENDED)


def registers(edit: Edit) -> list[Variable]:
    """The test's own locals that are in scope at the cursor."""
    return edit.thread.registers[: edit.site.rank]
