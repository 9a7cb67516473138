"""Plain memory whose adjacent parts belong to different threads.

The owner of a part keeps a local copy of it, and compares the two after each write and at its end. A store
that the compiler widens or invents in another thread puts back an old value, which fails that check.
"""

from collections.abc import Sequence

from pycparser import c_ast

from litmus.types import DOUBLE, FLOAT, UINT, ULONG, Array, CType, Int, Pointer, integer
from transforms.grow import checks, nodes, values, variables
from transforms.grow.catalogue import Effect, Where, transform
from transforms.grow.edit import Edit
from transforms.grow.nodes import Node
from transforms.grow.state import Role, Site, Thread, Variable

_POOL = "neighbours"
_BYTE = integer(8, False)
_SCALARS: tuple[CType, ...] = (FLOAT, DOUBLE, Pointer(UINT), Pointer(ULONG))


def _owners(site: Site) -> list[Thread]:
    """The other threads that can own a part: their first statements run once, and they can report."""
    thread = site.block.thread
    return [
        each
        for each in thread.test.threads
        if each is not thread and each.reports and not each.first_sites[0].block.spins
    ]


def _has_neighbour(site: Site) -> bool:
    """A test of one thread gets a second. More threads than that would cost the test its cores."""
    test = site.block.thread.test
    return bool(_owners(site)) or (len(test.threads) == 1 and test.capabilities.gnu_builtins)


def _reread(variable: Variable) -> Node:
    """Volatile, or the compiler would use the value that it has just stored."""
    if variable.pointee is None:
        return nodes.unary("*", nodes.cast(Pointer(variable.type), variable.address(), volatile=True))
    return variable.lvalue(nodes.cast(Pointer(variable.pointee), nodes.name(variable.name), volatile=True))


def _bump(edit: Edit, variable: Variable) -> None:
    mirror, mask = variable.mirror, (1 << variable.bit_width) - 1 if variable.bit_width else 127
    check = checks.expect(edit, _reread(variable), nodes.name(mirror))
    following = nodes.binary("&", nodes.binary("+", nodes.name(mirror), nodes.number(1)), nodes.number(mask))
    store = edit.write(variable, nodes.name(mirror))
    edit.insert(nodes.braces(check, nodes.assign(nodes.name(mirror), following), store))


def _give_away(edit: Edit, variable: Variable) -> None:
    """Make another thread the owner of a part, which it writes early and checks last."""
    here, owners = edit.site, _owners(edit.site)
    owner = edit.rng.pick(owners) if owners else edit.add_thread()
    edit.move_to(owner.first_sites[0] if edit.rng.chance(60) else edit.rng.pick(owner.first_sites))
    variables.add_mirror(edit, edit.use(variable))
    owner.pools.setdefault(_POOL, []).append(variable)
    edit.test.pools.setdefault(_POOL, []).append(variable)
    _bump(edit, variable)
    checks.expect_at_end(edit, _reread(variable), nodes.name(variable.mirror))
    edit.move_to(here)


def _share_struct(edit: Edit, members: Sequence[Node], theirs: Variable, ours: Sequence[str]) -> None:
    theirs.pointee = variables.new_struct(edit, members)
    variables.add_location(edit, theirs.name, theirs.pointee)
    _give_away(edit, theirs)
    stores = []
    for member in ours:
        part = edit.use(Variable(theirs.name, _BYTE, Role.SCRATCH, pointee=theirs.pointee, path=member))
        stores.append(edit.write(part, values.equal_to(edit, 1) if edit.rng.chance(40) else nodes.number(1)))
    edit.insert(nodes.braces(*stores))


@transform(Where.LIVE, _has_neighbour, weight=0.4, effect=Effect.WRITES, limit=1)
def neighbour_bytes(edit: Edit) -> None:
    """Store to the members of a struct on both sides of one that another thread owns, which tempts a merge.

    Each member is a location of its own, and has one owner.
    """
    ctype, count = integer(edit.rng.pick((8, 8, 16)), False), edit.rng.pick((2, 4, 4, 8))
    names = [f"part{index}" for index in range(count)]
    theirs = Variable(edit.fresh("bytes"), ctype, Role.MIRRORED, path=edit.rng.pick(names))
    members = [nodes.declare(name, ctype) for name in names]
    _share_struct(edit, members, theirs, [name for name in names if name != theirs.path])


@transform(Where.LIVE, _has_neighbour, weight=0.4, effect=Effect.WRITES, limit=1)
def neighbour_bit_fields(edit: Edit) -> None:
    """Store to bit-fields beside another thread's byte, or beside its bit-field beyond a :0 field.

    A member that is no bit-field, or has no width, ends a location.
    """
    rng, name = edit.rng, edit.fresh("bits")
    ours = [
        nodes.declare(f"field{index}", UINT, width=rng.between(1, 12)) for index in range(rng.between(1, 2))
    ]
    if rng.chance(50):
        theirs = Variable(name, UINT, Role.MIRRORED, path="other", bit_width=rng.between(2, 7))
        parts = [nodes.declare(None, UINT, width=0), nodes.declare("other", UINT, width=theirs.bit_width)]
    else:
        theirs = Variable(name, _BYTE, Role.MIRRORED, path="other")
        parts = [nodes.declare("other", _BYTE)]
    members = [*ours, *parts] if rng.chance(60) else [*reversed(parts), *ours]
    _share_struct(edit, members, theirs, [each.name for each in ours])


@transform(
    Where.LIVE,
    lambda site: _has_neighbour(site) and site.block.trips == 1,
    weight=0.3,
    effect=Effect.WRITES,
    limit=1,
)
def neighbour_array(edit: Edit) -> None:
    """Store in a loop to all of an array but another thread's element, which tempts a vector store.

    The loop stops before that element, or skips it.
    """
    rng, counter = edit.rng, edit.fresh("i")
    ctype, length, skips = integer(rng.pick((8, 16, 32)), False), rng.pick((4, 8)), rng.chance(60)
    index = rng.below(length) if skips else length - 1
    theirs = Variable(edit.fresh("row"), ctype, Role.MIRRORED, pointee=ctype, path=index)
    variables.add_location(edit, theirs.name, Array(ctype, length))
    _give_away(edit, theirs)
    edit.use(theirs)
    edit.count_events(length)
    store = nodes.assign(c_ast.ArrayRef(nodes.name(theirs.name), nodes.name(counter)), nodes.number(1))
    limit = nodes.number(index)
    if skips:
        store = nodes.when(nodes.binary("!=", nodes.name(counter), values.equal_to(edit, index)), store)
        limit = nodes.number(length)
    edit.insert(nodes.count_up(counter, limit, nodes.braces(store)))


@transform(Where.LIVE, _has_neighbour, weight=0.025, effect=Effect.WRITES, limit=1)
def neighbour_statics(edit: Edit) -> None:
    """Store to the variables at file scope on both sides of one that another thread owns.

    Each is a location of its own, and has one owner.
    """
    rng = edit.rng
    ctype, storage = integer(rng.pick((8, 16, 32)), False), rng.pick(([], ["static"]))
    row = [Variable(edit.fresh("named"), ctype, Role.SCRATCH) for _ in range(rng.pick((2, 4)))]
    for variable in row:
        edit.test.prelude.append(declaration := nodes.declare(variable.name, ctype))
        declaration.storage = list(storage)
    theirs = row.pop(rng.below(len(row)))
    theirs.role = Role.MIRRORED
    _give_away(edit, theirs)
    edit.count_events(len(row))
    edit.insert(nodes.braces(*(edit.write(each, nodes.number(1)) for each in row)))


def _share_members(
    edit: Edit, ours: CType, count: int, their_type: Int, inner: Sequence[Node] = ()
) -> list[Node]:
    """A struct of ``count`` members and one of another thread's. Gives the lvalues of the former."""
    names = [f"part{index}" for index in range(count)]
    members = [nodes.declare(name, ours) for name in names]
    members.insert(edit.rng.between(1, count), nodes.declare("other", their_type))
    pointee = variables.new_struct(edit, members, inner)
    theirs = Variable(edit.fresh("mixed"), their_type, Role.MIRRORED, pointee=pointee, path="other")
    variables.add_location(edit, theirs.name, pointee)
    _give_away(edit, theirs)
    edit.use(theirs)
    edit.count_events(count)
    return [c_ast.StructRef(nodes.name(theirs.name), "->", nodes.name(name)) for name in names]


@transform(Where.LIVE, _has_neighbour, weight=0.05, effect=Effect.WRITES, limit=1)
def neighbour_scalars(edit: Edit) -> None:
    """Clear pointers or floating members around another thread's integer, which tempts a vector store.

    Each member is a location of its own, and has one owner.
    """
    ctype = edit.rng.pick(
        [each for each in _SCALARS if edit.test.capabilities.floats or isinstance(each, Pointer)]
    )
    ours = _share_members(edit, ctype, 3, integer(8 * ctype.size, False))
    edit.insert(nodes.braces(*(nodes.assign(each, nodes.number(0)) for each in ours)))


@transform(
    Where.LIVE,
    lambda site: _has_neighbour(site) and site.block.trips == 1,
    weight=0.2,
    effect=Effect.WRITES,
    limit=1,
)
def neighbour_struct(edit: Edit) -> None:
    """Assign a whole struct of 3 to 7 bytes just before another thread's byte, which tempts a wider copy.

    The byte is outside the struct, and each has one owner.
    """
    size = edit.rng.pick((3, 3, 5, 6, 7))
    ctype = variables.new_struct(edit, [nodes.declare(f"byte{index}", _BYTE) for index in range(size)])
    (ours,) = _share_members(edit, ctype, 1, _BYTE, edit.test.prelude[-1:])
    edit.count_events(size)
    parts = [values.equal_to(edit, 1), *(nodes.number(index) for index in range(1, size))]
    source = nodes.declare(edit.fresh("d"), ctype, c_ast.InitList(parts))
    edit.insert(nodes.braces(source, nodes.assign(ours, nodes.name(source.name))))


def _own_parts(site: Site) -> list[Variable]:
    return site.block.thread.pools.get(_POOL, [])


@transform(Where.LIVE, _own_parts, weight=0.7, effect=Effect.WRITES)
def neighbour_write(edit: Edit) -> None:
    """Check and write again a part that this thread owns.

    No other thread uses that part.
    """
    _bump(edit, edit.rng.stable_pick(_own_parts(edit.site)))


def _other_parts(site: Site) -> list[Variable]:
    return [each for each in site.block.thread.test.pools.get(_POOL, []) if each not in _own_parts(site)]


@transform(Where.LIVE, _other_parts, weight=0.7)
def neighbour_promotion(edit: Edit) -> None:
    """Update another thread's part on a loop's turn that never comes, which tempts store promotion.

    The update is dead, so this thread never touches that part.
    """
    variable, counter = edit.use(edit.rng.stable_pick(_other_parts(edit.site))), edit.fresh("i")
    count = edit.rng.between(2, 4)
    never = nodes.binary("==", nodes.name(counter), values.equal_to(edit, count))
    update = nodes.when(never, nodes.assign(variable.lvalue(), nodes.number(1), "^="))
    edit.insert(nodes.count_up(counter, values.equal_to(edit, count), nodes.braces(update)))
