"""The operations that touch no memory, which are also those of constant expressions."""

from collections.abc import Callable, Sequence

from litmus.errors import InputError
from targets.ir import floating, integers
from targets.ir.layout import Layout
from targets.ir.tree import Item, Literal, Operation, Struct, Type
from targets.ir.values import Compute, Lane, Lanes, any_of, chosen, settled
from targets.isa.cpu import Cpu
from targets.isa.word import concatenate

#: What it gives takes the values of the operation's ``operands``.
Builder = Callable[[Operation, Layout], Compute]


def _spread(*operands: Lanes) -> list[tuple[Lane, ...]]:
    """Lane by lane. A scalar beside vectors stands in each."""
    count = max(map(len, operands))
    return list(zip(*([*each] * count if len(each) == 1 else each for each in operands), strict=True))


def _constant(item: Item) -> int | None:
    text = item.value.text if isinstance(item.value, Literal) else ""
    return int(text) if text.lstrip("-").isdigit() else None


def _element_pointer(operation: Operation, layout: Layout) -> Compute:
    """A pointer is only an address, so ``inbounds`` makes no poison. A stray access has no answer anyway."""
    type, (base, *indices) = operation.items[0].type, operation.operands
    offset, scaled = 0, []
    for position, index in enumerate(indices, 1):
        number = _constant(index)
        if position > 1 and isinstance(layout.resolved(type), Struct):
            if number is None:
                raise InputError("the index of a field must be a constant")
            step, type = layout.member(type, number)
            offset += step
            continue
        stride, type = layout.member(type, 1) if position > 1 else (layout.size(type), type)
        if number is None:
            scaled.append((position, stride))
        else:
            offset += number * stride
    bits, count = layout.bits(base.type), max(len(layout.scalars(each.type)) for each in (base, *indices))

    def one(lanes: Sequence[Lane]) -> Lane:
        address = lanes[0].word + offset if offset else lanes[0].word
        for position, stride in scaled:
            address += lanes[position].word.resize(bits, True) * stride
        return Lane(address, any_of([lane.poison for lane in lanes]))

    if count == 1:
        return lambda cpu, *operands: [one([each[0] for each in operands])]
    return lambda cpu, *operands: list(map(one, _spread(*operands)))


def _select(operation: Operation, layout: Layout) -> Compute:
    return lambda cpu, test, yes, no: [chosen(*lanes) for lanes in _spread(test, yes, no)] if yes else []


def _bitcast(operation: Operation, layout: Layout) -> Compute:
    source, target = (layout.widths(item.type) for item in operation.items)
    if sum(source) != sum(target):
        raise InputError("a bitcast cannot change the size")
    if source == target:
        return lambda cpu, value: value

    def compute(cpu: Cpu, value: Lanes) -> Lanes:
        whole = concatenate([settled(cpu, lane) for lane in value], layout.byte_order)
        lanes = list(map(Lane, whole.lanes(target[0])))
        return lanes if layout.byte_order == "little" else lanes[::-1]

    return compute


def _part(operation: Operation, layout: Layout) -> slice:
    """Which of an aggregate's scalars the indices lead to."""
    type: Type | None = operation.items[0].type
    start = 0
    for item in operation.items[len(operation.operands) :]:
        index = _constant(item)
        if index is None or not 0 <= index < (layout.members(type) or 0):
            raise InputError("an index is out of range")
        start += sum(len(layout.scalars(layout.member(type, before)[1])) for before in range(index))
        type = layout.member(type, index)[1]
    return slice(start, start + len(layout.scalars(type)))


def _extract_value(operation: Operation, layout: Layout) -> Compute:
    part = _part(operation, layout)
    return lambda cpu, value: value[part]


def _insert_value(operation: Operation, layout: Layout) -> Compute:
    part = _part(operation, layout)
    return lambda cpu, value, new: [*value[: part.start], *new, *value[part.stop :]]


def _is(index: Lane, number: int) -> Lane:
    return Lane(index.word.resize(64).equals(number), index.poison)


def _element(cpu: Cpu, vector: Lanes, index: Lane) -> Lane:
    if index.poison is None and (number := index.word.known) is not None and number < len(vector):
        return vector[number]
    found = Lane(vector[0].word.like(0), cpu.word(1, 1))
    for number, lane in enumerate(vector):
        found = chosen(_is(index, number), lane, found)
    return found


def _insert_element(cpu: Cpu, vector: Lanes, new: Lanes, index: Lanes) -> Lanes:
    outside = ~index[0].word.resize(64).less(len(vector), False)
    place = Lane(index[0].word, any_of((index[0].poison, outside)))
    return [chosen(_is(place, number), new[0], lane) for number, lane in enumerate(vector)]


def _shuffle(cpu: Cpu, first: Lanes, second: Lanes, mask: Lanes) -> Lanes:
    """Older releases write ``undef`` for a lane that does not matter."""
    both, bits = [*first, *second], first[0].word.bits
    return [Lane(cpu.undefined(bits)) if at.word.known is None else _element(cpu, both, at) for at in mask]


def always(compute: Compute) -> Builder:
    return lambda operation, layout: compute


PURE: dict[str, Builder] = {
    **dict.fromkeys((*integers.BINARY, "icmp"), integers.binary),
    **dict.fromkeys(
        ("trunc", "zext", "sext", "ptrtoint", "ptrtoaddr", "inttoptr", "addrspacecast"), integers.resize
    ),
    **dict.fromkeys(("fadd", "fsub", "fmul", "fdiv"), floating.arithmetic),
    **dict.fromkeys(("fptrunc", "fpext"), floating.convert),
    **dict.fromkeys(("sitofp", "uitofp"), floating.from_integer),
    **dict.fromkeys(("fptosi", "fptoui"), floating.to_integer),
    "fneg": floating.negate,
    "fcmp": floating.compare,
    "getelementptr": _element_pointer,
    "select": _select,
    "bitcast": _bitcast,
    "extractvalue": _extract_value,
    "insertvalue": _insert_value,
    "extractelement": always(lambda cpu, vector, index: [_element(cpu, vector, index[0])]),
    "insertelement": always(_insert_element),
    "shufflevector": always(_shuffle),
    "freeze": always(lambda cpu, value: [Lane(cpu.frozen(settled(cpu, lane))) for lane in value]),
}
