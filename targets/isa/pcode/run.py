"""Run an instruction's steps on a ``Cpu``."""

from collections.abc import Sequence
from functools import partial
from typing import NamedTuple

from targets.isa.base import Meaning, Unsupported
from targets.isa.cpu import Cpu
from targets.isa.pcode.operators import FLOATING, INTEGER, LOGIC, floating
from targets.isa.pcode.spec import Spec
from targets.isa.pcode.steps import DELAY, SKIP, Absolute, Constant, Step, Value
from targets.isa.word import Word, concatenate

#: A specification may loop over a register's bits.
_MOST_SKIPS = 600


class Program(NamedTuple):
    spec: Spec
    steps: Sequence[Step]
    #: Whether it is a branch, as against an instruction with a condition.
    controls: bool
    #: Whether all its steps are pure, so that a condition only picks between results.
    pure: bool


def run(cpu: Cpu, program: Program, slot: Meaning | None = None) -> None:
    """``slot`` is the instruction in its delay slot."""
    _Run(cpu, program, slot, {}, [_MOST_SKIPS]).finish(0)


class _Run:
    """``written`` has the temporaries, and the registers that the ``cpu`` is yet to be given.

    A value may be a single bit where p-code has a byte.
    """

    __slots__ = ("_cpu", "_program", "_skips_left", "_slot", "_written")

    def __init__(
        self,
        cpu: Cpu,
        program: Program,
        slot: Meaning | None,
        written: dict[int, Word],
        skips_left: list[int],
    ) -> None:
        self._cpu, self._program, self._slot = cpu, program, slot
        self._written, self._skips_left = written, skips_left

    def finish(self, index: int) -> None:
        self._from(index)
        self._flush()

    def _copy(self) -> "_Run":
        return _Run(self._cpu, self._program, self._slot, dict(self._written), self._skips_left)

    def _flush(self) -> None:
        for slot in [slot for slot in self._written if slot >= 0]:
            self._cpu.put(slot, self._written.pop(slot))

    def _from(self, index: int) -> None:
        steps = self._program.steps
        while index < len(steps):
            step = steps[index]
            index += 1
            if step.operation != SKIP:
                if not self._do(step):
                    return
                continue
            self._skips_left[0] -= 1
            if self._skips_left[0] < 0:
                raise Unsupported
            condition = self._condition(step)
            if condition.known is None or condition.sources:
                self._both_ways(condition, step.target, index)
                return
            index = step.target if condition.known else index

    def _both_ways(self, condition: Word, taken: int, not_taken: int) -> None:
        """Each to the instruction's end."""
        if not self._program.pure:
            self._flush()
            yes, no = (partial(self._copy().finish, index) for index in (taken, not_taken))
            self._cpu.fork(condition, yes, no, self._program.controls)
            return
        ways = []
        for index in {None: (taken, not_taken), 1: (taken,), 0: (not_taken,)}[condition.known]:
            ways.append(way := self._copy())
            way._from(index)
        changed = {
            slot: word.bits
            for way in ways
            for slot, word in way._written.items()
            if slot >= 0 and word is not self._written.get(slot)
        }
        for slot, bits in changed.items():
            first, last = (way._whole(slot, bits) for way in (ways[0], ways[-1]))
            self._written[slot] = condition.pick(first, last)

    def _condition(self, step: Step) -> Word:
        word = self._narrow(step.inputs[0]) if step.inputs else self._cpu.word(1, 1)
        return word if word.bits == 1 else ~word.equals(0)

    def _whole(self, slot: int, bits: int) -> Word:
        if slot in self._written:
            return self._written[slot]
        return self._cpu.get(slot, bits) if slot >= 0 else self._cpu.undefined(bits)

    def _atom(self, bits: int) -> int | None:
        widest = self._program.spec.widest
        return widest if bits > widest else None

    def _narrow(self, value: Value) -> Word:
        if isinstance(value, Constant):
            return self._cpu.word(value.number, value.bits)
        if isinstance(value, Absolute):
            return self._cpu.load(self._cpu.word(value.address), value.bits, atom=self._atom(value.bits))
        if len(value.pieces) == 1 and (piece := value.pieces[0]).bits == piece.whole:
            return self._whole(piece.slot, piece.whole)
        return concatenate(
            self._whole(slot, whole).resize(whole).field(low, bits) for slot, whole, low, bits in value.pieces
        )

    def _read(self, value: Value) -> Word:
        return self._narrow(value).resize(value.bits)

    def _write(self, value: Value | None, word: Word) -> None:
        if isinstance(value, Absolute):
            self._cpu.store(
                self._cpu.word(value.address), word.resize(value.bits), atom=self._atom(value.bits)
            )
        if value is None or isinstance(value, Absolute | Constant):  # the last is the zero register
            return
        at = 0
        for slot, whole, low, bits in value.pieces:
            if slot < 0 and bits == whole == value.bits:
                self._written[slot] = word
                return
            part = word.resize(1) if bits == 1 else word.resize(value.bits).field(at, bits)
            self._written[slot] = (
                part if bits == whole else self._whole(slot, whole).resize(whole).insert(low, part)
            )
            at += bits

    def _do(self, step: Step) -> bool:
        """Returns whether the next step follows."""
        operation, output, inputs, _, _ = step
        if operation == "COPY":
            self._write(output, self._narrow(inputs[0]))
        elif operation in LOGIC and (bits := self._as_bits(step)):
            self._write(output, LOGIC[operation](*bits))
        elif output and operation in INTEGER:
            self._write(output, INTEGER[operation](output.bits, *map(self._read, inputs)))
        elif output and operation == "LOAD":
            self._write(
                output, self._cpu.load(self._read(inputs[0]), output.bits, atom=self._atom(output.bits))
            )
        elif operation == "STORE":
            address, word = map(self._read, inputs)
            self._cpu.store(address, word, atom=self._atom(word.bits))
        elif output and operation in FLOATING:
            nans = self._program.spec.nans
            self._write(output, floating(self._cpu, nans, operation, output.bits, *map(self._read, inputs)))
        else:
            return self._act(step)
        return True

    def _as_bits(self, step: Step) -> list[Word] | None:
        """Its operands, if each is one bit."""
        if step.inputs[0].bits != 8:
            return None
        words = list(map(self._narrow, step.inputs))
        if step.operation.startswith("BOOL") or all(word.bits == 1 or word.known in (0, 1) for word in words):
            return [word.resize(1) for word in words]
        return None

    def _act(self, step: Step) -> bool:
        cpu, operation = self._cpu, step.operation
        operands = [self._condition(step)] if operation == "BRANCH" else list(map(self._read, step.inputs))
        self._flush()
        if operation == "CALLOTHER" and step.name in self._program.spec.opaque:
            if result := self._program.spec.opaque[step.name](cpu, *operands):
                self._write(step.output, result)
        elif operation == DELAY and self._slot:
            self._slot.run(cpu, *self._slot.operands)
        elif operation in ("CALL", "CALLIND"):
            cpu.call(operands[0] if operands else step.target)
        elif operation == "BRANCH":
            cpu.branch(operands[0], step.target)
            return operands[0].known != 1
        elif operation == "RETURN" and operands[0].known is None:
            cpu.leave(operands[0])
            return False
        elif operation in ("RETURN", "BRANCHIND"):
            cpu.jump(operands[0])
            return False
        else:
            raise Unsupported
        return True
