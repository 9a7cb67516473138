"""Give a function's instructions their meaning.

An instruction may become several steps: each case of a switch is a branch, and the phis of a block are moves
on the way there. Only the first step has the instruction's text.
"""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from litmus.errors import InputError
from litmus.unknown import Cause
from targets.ir import calls, tree
from targets.ir.blocks import Body, Parsed
from targets.ir.integers import within
from targets.ir.intrinsics import assembly, intrinsic
from targets.ir.memory import ACCESSES, alloca
from targets.ir.module import Definition, Module, Statement
from targets.ir.operands import Operands, Symbols
from targets.ir.operations import PURE
from targets.ir.parser import parse_type
from targets.ir.runtime import runtime_call
from targets.ir.tree import Item
from targets.ir.values import Compute, Reader, Register, defined, frame_of
from targets.isa.base import Meaning, Unsupported
from targets.isa.cpu import Cpu
from targets.isa.decoding import refusal

_BUILDERS = PURE | ACCESSES
#: A block's label, or the labels at both ends of an edge that has moves.
_Place = str | tuple[str, str]
_Move = tuple[Register, Reader]


class Step(NamedTuple):
    statement: Statement
    text: str
    meaning: Meaning


def _compute(cpu: Cpu, compute: Compute, readers: Sequence[Reader], result: Register | None) -> None:
    frame = frame_of(cpu)
    value = compute(cpu, *[read(cpu, frame) for read in readers])
    if result:
        result.write(cpu, frame, value)


def _jump(cpu: Cpu, moves: Sequence[_Move], target: int) -> None:
    if moves:
        frame = frame_of(cpu)
        for register, value in [(register, read(cpu, frame)) for register, read in moves]:
            register.write(cpu, frame, value)
    cpu.jump(target)


def _branch(cpu: Cpu, tested: Reader, case: Reader | None, target: int) -> None:
    frame = frame_of(cpu)
    word = defined(cpu, tested(cpu, frame)[0])
    cpu.branch(word.equals(case(cpu, frame)[0].word) if case else word, target)


def _label(item: Item) -> str:
    if item.type != tree.LABEL or not isinstance(item.value, tree.Local):
        raise InputError("expected a label")
    return item.value.name


def translate(module: Module, function: Definition, symbols: Symbols, start: int) -> list[Step]:
    """The first step is for the function's own address, and the others lie at those from ``start`` on.

    Raises ``InputError``. What is valid and has no meaning here becomes a step that refuses to run.
    """
    return _Translator(module, function, symbols, start).steps()


class _Translator:
    def __init__(self, module: Module, function: Definition, symbols: Symbols, start: int) -> None:
        self._module, self._function, self._start, self._layout = module, function, start, module.layout
        self._body = Body(module, function)
        self._operands = Operands(symbols, self._body.registers)
        self._addresses: dict[_Place, int] = {}
        #: A step's meaning is made last, once every address and slot is known.
        self._pending: list[tuple[Statement, str, Callable[[], Meaning]]] = []
        self._label = ""

    def steps(self) -> list[Step]:
        head = self._function.head
        with self._module.reading(head.line):
            try:
                parameters = [self._parameter(*each) for each in self._body.parameters]
                entry = Meaning(calls.enter, (parameters, self._start), False, self._start)
            except Unsupported as trouble:
                entry = refusal(str(trouble), trouble.cause)
        for label, block in self._body.blocks.items():
            self._label, self._addresses[label] = label, self._here
            for parsed in block.instructions:
                self._add(parsed)
        return [Step(head, "", entry), *(Step(where, text, make()) for where, text, make in self._pending)]

    @property
    def _here(self) -> int:
        return self._start + len(self._pending)

    def _parameter(self, register: Register, item: Item) -> calls.Parameter:
        copied = next((parse_type(word[6:-1]) for word in item.words if word.startswith("byval(")), None)
        layout = self._layout
        by_value = (layout.size(copied), item.number("align") or layout.align(copied)) if copied else None
        return calls.Parameter(register, layout.widths(item.type), by_value)

    def _add(self, parsed: Parsed) -> None:
        statement = parsed.statement
        with self._module.reading(statement.line):
            try:
                makers = self._makers(parsed)
            except Unsupported as trouble:
                refused = refusal(str(trouble), trouble.cause)
                makers = [lambda: refused]
        self._pending += [(statement, "" if at else statement.text, make) for at, make in enumerate(makers)]

    def _makers(self, parsed: Parsed) -> list[Callable[[], Meaning]]:
        operation, result = parsed.operation, self._body.registers.get(parsed.name or "")
        opcode, items, reader = operation.opcode, operation.items, self._operands.reader
        if opcode == "alloca" and parsed.name in self._body.escaping:
            meaning = self._computed(alloca(operation, self._layout, True), operation.operands, result)
            return [lambda: meaning]
        if opcode in _BUILDERS:
            compute, ranges = (
                _BUILDERS[opcode](operation, self._layout),
                self._module.ranges(parsed.statement),
            )
            meaning = self._computed(
                within(compute, ranges) if ranges else compute, operation.operands, result
            )
            return [lambda: meaning]
        if opcode in ("call", "invoke"):
            meaning = self._call(items[0], list(items[1:]), result)
            return [lambda: meaning, *([self._jump_to(operation.onward or "")] if opcode == "invoke" else [])]
        if opcode == "ret":
            value = None if items[0].type == tree.VOID else reader(items[0])
            return [lambda: Meaning(calls.leave, (value, self._operands.slots), False)]
        if opcode == "br" and len(items) == 1:
            return [self._jump_to(_label(items[0]))]
        if opcode == "br":
            condition, yes, no = items
            return self._choice(reader(condition), [(None, _label(yes))], _label(no))
        if opcode == "switch":
            cases = zip(map(reader, items[2::2]), map(_label, items[3::2]), strict=True)
            return self._choice(reader(items[0]), list(cases), _label(items[1]))
        if opcode == "indirectbr":
            labels = list(map(_label, items[1:]))
            blocks = (Item(items[0].type, tree.BlockAddress(self._function.name, each)) for each in labels)
            return self._choice(reader(items[0]), list(zip(map(reader, blocks), labels, strict=True)), None)
        if opcode == "unreachable":
            raise Unsupported("the code may reach what it calls unreachable", Cause.UNDEFINED)
        raise Unsupported("inline assembly" if opcode == "callbr" else "unsupported instruction")

    def _computed(self, compute: Compute, operands: Sequence[Item], result: Register | None) -> Meaning:
        return Meaning(_compute, (compute, list(map(self._operands.reader, operands)), result))

    def _call(self, callee: Item, arguments: list[Item], result: Register | None) -> Meaning:
        target, layout = callee.value, self._layout
        returned = Item(callee.type.result if isinstance(callee.type, tree.Signature) else callee.type)
        operands = [each for each in arguments if each.type]
        if isinstance(target, tree.Assembly):
            return self._computed(assembly(target, returned, layout), operands, result)
        name = target.name if isinstance(target, tree.Global) else ""
        if name.startswith("llvm."):
            return self._computed(intrinsic(name, arguments, returned, layout), operands, result)
        space = callee.number("addrspace") or 0
        address = self._operands.reader(Item(tree.Pointer(space), target))
        readers = list(map(self._operands.reader, operands))
        if name not in self._module.functions and (run := runtime_call(name, operands, returned, layout)):
            return Meaning(run, (address, readers, result))
        return Meaning(calls.call, (address, readers, result))

    def _moves(self, target: str) -> list[_Move]:
        if target not in self._body.blocks:
            raise InputError(f"the label %{target} is not defined")
        moves = []
        for statement, name, phi in self._body.blocks[target].phis:
            with self._module.reading(statement.line):
                incoming = dict(zip(map(_label, phi.items[1::2]), phi.items[::2], strict=True))
                if self._label not in incoming:
                    raise InputError(f"the phi has no value for %{self._label}")
                moves.append((self._body.registers[name or ""], self._operands.reader(incoming[self._label])))
        return moves

    def _jump_to(self, target: str) -> Callable[[], Meaning]:
        moves = self._moves(target)
        return lambda: Meaning(_jump, (moves, self._addresses[target]), False, self._addresses[target])

    def _branch_to(self, tested: Reader, case: Reader | None, place: _Place) -> Callable[[], Meaning]:
        return lambda: Meaning(_branch, (tested, case, self._addresses[place]), True, self._addresses[place])

    def _choice(
        self, tested: Reader, cases: Sequence[tuple[Reader | None, str]], otherwise: str | None
    ) -> list[Callable[[], Meaning]]:
        """A branch for each case, the way on for the rest, and then the edges that have moves."""
        edges = {label: (self._label, label) for _, label in cases if self._moves(label)}
        makers = [self._branch_to(tested, case, edges.get(label, label)) for case, label in cases]
        lost = refusal("a jump may go to a block that it does not list", Cause.UNDEFINED)
        makers.append((lambda: lost) if otherwise is None else self._jump_to(otherwise))
        for label, edge in edges.items():
            self._addresses[edge] = self._here + len(makers)
            makers.append(self._jump_to(label))
        return makers
