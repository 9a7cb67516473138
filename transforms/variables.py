"""Find or make a variable for each ``Role``. Pools stay small, since a stress run resets every location."""

from collections.abc import Callable, Sequence

from litmus.ctyping import Types
from litmus.test import Location
from litmus.types import INT, UINT, Array, CType, Int, Struct, fields, integer, with_atomic
from transforms import nodes
from transforms.dice import Dice
from transforms.edit import Edit
from transforms.nodes import Node
from transforms.program import Role, Variable

_TYPES = [INT, INT, UINT, *(integer(bits, signed) for bits in (8, 16, 64) for signed in (True, False))]
_WIDE_TYPES = [*_TYPES, integer(128, True), integer(128, False)]


def any_type(dice: Dice) -> Int:
    return dice.pick(_TYPES)


def atomic_type(edit: Edit, dice: Dice) -> Int:
    features = edit.program.features
    drawn = dice.pick(_WIDE_TYPES if features.int128 and features.gnu else _TYPES)
    return integer(drawn.bits, drawn.signed, atomic=True)


def plain(ctype: Int) -> Int:
    result = with_atomic(ctype, False)
    assert isinstance(result, Int)
    return result


def any_value(dice: Dice, ctype: Int) -> int:
    """Small, or at an edge of the type, where sign extension and masking go wrong."""
    top = 1 << ctype.bits - 1
    options = (0, 1, dice.between(2, 100), dice.between(2, 100), -1, top, top - 1, dice.below(1 << 40))
    return ctype.convert(dice.pick(options))


def new_struct(edit: Edit, members: Sequence[Node]) -> Struct:
    definition = nodes.struct(edit.fresh("s"), members)
    edit.program.prelude.append(definition)
    ctype = Types((definition,)).of(definition)
    assert isinstance(ctype, Struct)
    return ctype


def add_location(edit: Edit, name: str, ctype: CType, values: Sequence[int | str] = ()) -> None:
    padding = (0,) * (sum(1 for _ in fields(ctype)) - len(values))
    edit.program.locations[name] = Location(name, ctype, (*values, *padding))


def put_in_array(edit: Edit, dice: Dice, variable: Variable) -> None:
    length = dice.between(2, 4)
    variable.path = index = dice.below(length)
    add_location(edit, variable.name, Array(variable.type, length), [0] * index + [variable.value])


def put_in_struct(edit: Edit, dice: Dice, variable: Variable) -> None:
    members = [nodes.declare(f"pad{index}", any_type(dice)) for index in range(dice.between(1, 2))]
    index = dice.below(len(members) + 1)
    members.insert(index, nodes.declare("item", variable.type))
    variable.pointee, variable.path = new_struct(edit, members), "item"
    add_location(edit, variable.name, variable.pointee, [0] * index + [variable.value])


def new_location(edit: Edit, dice: Dice, stem: str, ctype: Int, role: Role) -> Variable:
    variable = Variable(edit.fresh(stem), ctype, role, any_value(dice, ctype), pointee=ctype)
    shape = dice.below(10)
    if shape == 0:
        put_in_struct(edit, dice, variable)
    elif shape == 1:
        put_in_array(edit, dice, variable)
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
    """Up to ``limit`` variables of one sort, for each thread or for the whole program."""

    def __init__(self, make: Callable[[Edit, Dice], Variable], limit: int, shared: bool) -> None:
        self._make, self._limit, self._shared = make, limit, shared

    def members(self, edit: Edit) -> list[Variable]:
        pools = edit.program.pools if self._shared else edit.thread.pools
        return pools.setdefault(self._make.__name__, [])

    def new(self, edit: Edit, dice: Dice | None = None) -> Variable:
        variable = self._make(edit, dice or edit.dice.fork())
        self.members(edit).append(variable)
        return edit.use(variable)

    def __call__(self, edit: Edit) -> Variable:
        dice, members = edit.dice.fork(), self.members(edit)
        if (dice.chance(20) and len(members) < self._limit) or not members:
            return self.new(edit, dice)
        return edit.use(dice.favourite(members))


def _pool(limit: int, shared: bool = False) -> Callable[[Callable[[Edit, Dice], Variable]], Pool]:
    return lambda make: Pool(make, limit, shared)


@_pool(4)
def scratch_local(edit: Edit, dice: Dice) -> Variable:
    ctype = any_type(dice)
    return new_local(edit, "t", ctype, Role.SCRATCH, any_value(dice, ctype))


@_pool(3)
def known_local(edit: Edit, dice: Dice) -> Variable:
    ctype = any_type(dice)
    return new_local(edit, "k", ctype, Role.KNOWN, any_value(dice, ctype))


@_pool(1)
def volatile_local(edit: Edit, dice: Dice) -> Variable:
    ctype = any_type(dice)
    return new_local(edit, "v", ctype, Role.KNOWN, any_value(dice, ctype), volatile=True)


@_pool(4, shared=True)
def external(edit: Edit, dice: Dice) -> Variable:
    """Another file could change it, so the compiler cannot know its value."""
    ctype = any_type(dice)
    variable = Variable(edit.fresh("ext"), ctype, Role.FIXED, any_value(dice, ctype))
    edit.program.prelude.append(nodes.declare(variable.name, ctype, nodes.number(variable.value)))
    return variable


@_pool(2, shared=True)
def fixed_location(edit: Edit, dice: Dice) -> Variable:
    ctype = any_type(dice)
    return new_location(edit, dice, "fixed", integer(ctype.bits, ctype.signed, dice.chance(50)), Role.FIXED)


@_pool(2)
def scratch_atomic(edit: Edit, dice: Dice) -> Variable:
    return new_location(edit, dice, "own", atomic_type(edit, dice), Role.SCRATCH)


@_pool(1)
def scratch_plain(edit: Edit, dice: Dice) -> Variable:
    return new_location(edit, dice, "cell", any_type(dice), Role.SCRATCH)


@_pool(1)
def steady(edit: Edit, dice: Dice) -> Variable:
    return new_location(edit, dice, "steady", atomic_type(edit, dice), Role.STEADY)


@_pool(2)
def mirrored(edit: Edit, dice: Dice) -> Variable:
    return add_mirror(edit, new_location(edit, dice, "checked", atomic_type(edit, dice), Role.MIRRORED))


def add_mirror(edit: Edit, variable: Variable) -> Variable:
    variable.mirror = new_local(edit, "m", plain(variable.type), Role.MIRRORED, variable.value).name
    return variable


@_pool(1, shared=True)
def contended(edit: Edit, dice: Dice) -> Variable:
    return new_location(edit, dice, "hot", atomic_type(edit, dice), Role.CONTENDED)


def registers(edit: Edit) -> list[Variable]:
    """The test's own locals that are in scope at the cursor."""
    return edit.thread.registers[: edit.site.rank]
