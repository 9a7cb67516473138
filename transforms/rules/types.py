"""Give one of the test's own locations another type, or another home. These steps come before all others."""

from collections.abc import Iterator
from dataclasses import replace

from litmus.atomics import Kind
from litmus.condition import TRUE, Equals, Not, Proposition, Value
from litmus.types import integer
from transforms import shapes, variables
from transforms.catalogue import Where, transform
from transforms.edit import Edit
from transforms.program import Access, Program, Variable

#: Every integer type holds the values from 0 to this.
_COMMON_MAX = 127


def _calls(access: Access) -> list[Access]:
    """All the uses of the access's location, if each is a standard call on it."""
    direct = access.site.block.thread.program.direct
    calls = direct.get(access.variable.name, []) if access.variable else []
    return calls if all(map(shapes.standard, calls)) else []


def _views(program: Program, name: str) -> list[Variable]:
    return [each for thread in program.threads for each in thread.originals if each.name == name]


def _declare_again(program: Program, name: str) -> None:
    for thread in program.threads:
        for variable in thread.originals:
            if variable.name == name:
                thread.parameters[name] = variable.parameter()


def _compared(proposition: Proposition, name: str) -> Iterator[Value]:
    if isinstance(proposition, Equals):
        yield from [proposition.value] * (proposition.variable == name)
    else:
        for part in (proposition.part,) if isinstance(proposition, Not) else proposition.parts:
            yield from _compared(part, name)


def _always_small(access: Access) -> bool:
    """No value that the location takes is above the sum of its first value and of all operands."""
    calls = _calls(access)
    if not calls or not all(shapes.alone(call) and not call.site.block.spins for call in calls):
        return False
    if any(call.kind is Kind.CAS or call.operation.operator == "-" for call in calls):
        return False
    source, name = access.site.block.thread.program.source, shapes.object_of(access).name
    first = next(location.values for location in source.locations if location.name == name)
    terms = [*first, *(shapes.literal(operand) for call in calls for operand in call.operands[1:])]
    named = [
        *_compared(source.condition.proposition, name),
        *_compared(source.condition.filter or TRUE, name),
    ]
    numbers = [each for each in (*terms, *named) if isinstance(each, int) and each >= 0]
    complete = len(numbers) == len(terms) + len(named)
    return complete and max([sum(numbers[: len(terms)]), *numbers]) <= _COMMON_MAX


def _retype(edit: Edit, access: Access, widths: list[int]) -> None:
    program, name = edit.program, shapes.object_of(access).name
    bits, signed = edit.dice.pick(widths), edit.dice.chance(50)
    location = program.locations[name]
    program.locations[name] = replace(location, type=integer(bits, signed, location.type.atomic))
    for variable in _views(program, name):
        variable.type = variable.pointee = integer(bits, signed, variable.type.atomic)
    _declare_again(program, name)


def _wider(access: Access) -> list[int]:
    features = access.site.block.thread.program.features
    widths = (16, 32, 64, 128) if features.gnu and features.int128 else (16, 32, 64)
    return [bits for bits in widths if bits > shapes.object_of(access).type.bits]


def _narrower(access: Access) -> list[int]:
    return [bits for bits in (8, 16, 32, 64) if bits < shapes.object_of(access).type.bits]


@transform(Where.PRISTINE, lambda access: _always_small(access) and _wider(access))
def widen(edit: Edit, access: Access) -> None:
    """Give one of the test's locations a wider type, signed or not.

    It only ever holds values from 0 to 127, which every type has.
    """
    _retype(edit, access, _wider(access))


@transform(Where.PRISTINE, lambda access: _always_small(access) and _narrower(access))
def narrow(edit: Edit, access: Access) -> None:
    """Give one of the test's locations a narrower type, signed or not.

    It only ever holds values from 0 to 127, which every type has.
    """
    _retype(edit, access, _narrower(access))


@transform(Where.PRISTINE, lambda access: _calls(access) and not access.volatile)
def volatile_location(edit: Edit, access: Access) -> None:
    """Make one of the test's locations volatile, in every thread.

    Volatile means nothing to the model.
    """
    name = shapes.object_of(access).name
    for variable in _views(edit.program, name):
        variable.volatile = True
    for call in _calls(access):
        call.volatile = True
    _declare_again(edit.program, name)


def _embeddable(access: Access) -> bool:
    """The condition could not name the location in its new home."""
    if not _calls(access):
        return False
    program, variable = access.site.block.thread.program, shapes.object_of(access)
    alike = all(each.type == variable.type for each in _views(program, variable.name))
    return alike and variable.name not in program.source.variables


@transform(Where.PRISTINE, _embeddable)
def embed(edit: Edit, access: Access) -> None:
    """Move one of the test's locations into a struct or an array.

    Every access follows it, and nothing uses the other members.
    """
    program, moved, calls = edit.program, shapes.object_of(access), _calls(access)
    (moved.value,) = (int(each) for each in program.locations[moved.name].values or (0,))
    edit.dice.pick((variables.put_in_struct, variables.put_in_array))(edit, edit.dice, moved)
    for variable in _views(program, moved.name):
        variable.pointee, variable.path = moved.pointee, moved.path
    for call in calls:
        call.arguments[0] = moved.address()
    del program.direct[moved.name]
    _declare_again(program, moved.name)
