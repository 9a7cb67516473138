"""Turn SLEIGH's operations on its address spaces into steps on slots."""

from bisect import bisect_right
from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

from litmus.data_layout import ByteOrder
from targets.isa.base import Meaning, Unsupported, VectorArithmetic
from targets.isa.pcode.operators import FLOATING, INTEGER, LOGIC
from targets.isa.pcode.run import Program, run
from targets.isa.pcode.spec import Spec
from targets.isa.pcode.steps import DELAY, SKIP, TRANSFERS, Absolute, Constant, Piece, Step, Stored, Value

#: In place of a space, for the address of the next instruction.
NEXT = "next"
_KNOWN = {*INTEGER, *LOGIC, *FLOATING, *TRANSFERS, SKIP, "COPY", "LOAD", "STORE"}
_WIDEST_BYTES = 16


class Varnode(NamedTuple):
    space: str
    offset: int
    size: int


class Operation(NamedTuple):
    """As SLEIGH gives it. An opaque one has a ``name``."""

    code: str
    output: Varnode | None
    inputs: tuple[Varnode, ...]
    name: str = ""


class _Cell(NamedTuple):
    offset: int
    size: int
    slot: int
    bits: int


class _Space:
    """Cells that do not overlap."""

    def __init__(self, cells: Iterable[_Cell], order: ByteOrder) -> None:
        self._cells, self._order = sorted(cells), order
        self._starts = [cell.offset for cell in self._cells]

    def value(self, node: Varnode) -> Stored:
        pieces, at, end = [], node.offset, node.offset + node.size
        while at < end:
            cell = self._cells[bisect_right(self._starts, at) - 1]
            inside = at - cell.offset
            if not 0 <= inside < cell.size:
                raise Unsupported("unsupported register")
            size = min(end - at, cell.size - inside)
            low = inside if self._order == "little" else cell.size - inside - size
            pieces.append(Piece(cell.slot, cell.bits, 8 * low, min(cell.bits, 8 * size)))
            at += size
        return Stored(tuple(pieces if self._order == "little" else pieces[::-1]), 8 * node.size)


class Translator:
    def __init__(self, spec: Spec, registers: Mapping[str, Varnode], order: ByteOrder) -> None:
        self._spec, self._order = spec, order
        slots = {**spec.slots, **{name: -1 - at for at, name in enumerate(spec.temporaries)}}
        cells = (
            _Cell(*registers[name][1:], slot, 1 if name in spec.flags else 8 * registers[name].size)
            for name, slot in slots.items()
        )
        self._registers, self._zero = _Space(cells, order), registers.get(spec.zero)

    def meaning(self, operations: Sequence[Operation], next_address: int) -> Meaning:
        """The instruction of a delay slot is to be added to its operands. Raises ``Unsupported``."""
        temporaries = self._temporaries(operations)
        steps = [self._step(operations, at, temporaries, next_address) for at in range(len(operations))]
        for step in steps:
            if step.operation == SKIP:
                break
            if step.operation not in _KNOWN and step.name not in self._spec.opaque:
                raise Unsupported
        targets = {step.target for step in steps if step.operation == "BRANCH"}
        if len(targets) > 1:
            raise Unsupported
        steps = _without_dead(steps)
        controls = any(step.operation in TRANSFERS for step in steps)
        program = Program(self._spec, steps, controls, all(step.is_pure for step in steps))
        return Meaning(run, (program,), _may_end(steps), next(iter(targets), None))

    def _temporaries(self, operations: Sequence[Operation]) -> _Space:
        """Those that overlap share a slot."""
        nodes = {node for each in operations for node in (each.output, *each.inputs) if node}
        if any(node.size > _WIDEST_BYTES for node in nodes):
            raise VectorArithmetic
        spans: list[list[int]] = []
        for _, offset, size in sorted(node for node in nodes if node.space == "unique"):
            if spans and offset < spans[-1][1]:
                spans[-1][1] = max(spans[-1][1], offset + size)
            else:
                spans.append([offset, offset + size])
        first = len(self._spec.temporaries) + 1
        cells = (
            _Cell(start, end - start, -at, 8 * (end - start)) for at, (start, end) in enumerate(spans, first)
        )
        return _Space(cells, self._order)

    def _value(self, node: Varnode, temporaries: _Space) -> Value:
        if node.space == "const":
            return Constant(node.offset, 8 * node.size)
        if node.space == "ram":
            return Absolute(node.offset, 8 * node.size)
        if node.space == "unique":
            return temporaries.value(node)
        if node.space != "register":
            raise Unsupported
        if self._zero and 0 <= node.offset - self._zero.offset <= self._zero.size - node.size:
            return Constant(0, 8 * node.size)
        return self._registers.value(node)

    def _step(self, operations: Sequence[Operation], at: int, temporaries: _Space, next_address: int) -> Step:
        code, output, inputs, name = operations[at]
        if self._spec.delay_marker and name == self._spec.delay_marker[1] and _has_transfer(operations):
            return Step(DELAY, None, ())
        if code not in ("BRANCH", "CBRANCH", "CALL"):
            values = tuple(self._value(node, temporaries) for node in inputs)
            return Step(code, output and self._value(output, temporaries), values, name=name)
        (space, offset, size), *rest = inputs
        condition = tuple(self._value(node, temporaries) for node in rest)
        if space == "const":
            return Step(SKIP, None, condition, (at + offset) % 256**size)
        # With nothing to skip, a branch to the next instruction is a real one, and orders what follows.
        if space == NEXT and code != "CALL" and at + 1 < len(operations):
            return Step(SKIP, None, condition, len(operations))
        target = next_address if space == NEXT else offset
        return Step("CALL" if code == "CALL" else "BRANCH", None, condition, target)


def _has_transfer(operations: Sequence[Operation]) -> bool:
    return any(each.code in TRANSFERS or each.code == "CBRANCH" for each in operations)


def _slots(values: Iterable[Value | None]) -> set[int]:
    return {piece.slot for value in values if isinstance(value, Stored) for piece in value.pieces}


def _without_dead(steps: list[Step]) -> list[Step]:
    """Less those that compute a temporary which nothing reads, as for flags that are not set."""
    while True:
        read = _slots(value for step in steps for value in step.inputs)
        live = [
            not (step.is_pure and step.output)
            or any(slot >= 0 or slot in read for slot in _slots([step.output]))
            for step in steps
        ]
        if all(live):
            return steps
        steps = [
            step._replace(target=sum(live[: step.target])) if step.operation == SKIP else step
            for step, kept in zip(steps, live, strict=True)
            if kept
        ]


def _may_end(steps: Sequence[Step]) -> bool:
    """Whether some way through the steps reaches their end."""
    seen, pending = set(), [0]
    while pending:
        if (at := pending.pop()) >= len(steps):
            return True
        if at not in seen:
            seen.add(at)
            operation, _, inputs, target, _ = steps[at]
            pending += [target] if operation == SKIP else []
            leaves = operation in ("RETURN", "BRANCHIND") or (operation in (SKIP, "BRANCH") and not inputs)
            pending += [] if leaves else [at + 1]
    return False
