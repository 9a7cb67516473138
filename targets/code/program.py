"""Threads of machine code as a program for the oracle."""

import time
from collections.abc import Callable, Hashable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial, reduce
from typing import NamedTuple

from litmus import reals
from litmus.cat import Model
from litmus.condition import Proposition, State, Value
from litmus.explain import Explanation, Picture, explain, picture_of
from litmus.floats import Format
from litmus.layout import address_name, part_at, split_path
from litmus.limits import allow_deep_trees
from litmus.oracle.graph import Graph
from litmus.oracle.solve import Outcomes, solve
from litmus.oracle.values import Node
from litmus.types import Float, Int, Pointer, Scalar
from litmus.unknown import Cause, TooLarge, Unknown
from targets.code.code import Code
from targets.code.cpu import Interpreter
from targets.code.memory import Cells, Memory
from targets.code.processor import Features, Processor
from targets.code.sharing import Region, Sharing
from targets.code.slots import FIRST_ADDRESS, Slots
from targets.code.unwritten import UNWRITTEN, Unwritten
from targets.isa.word import Word, concatenate

_MAX_PASSES = 64
#: Seconds for one more exploration, however long the others took.
_SHORTEST = 0.1
#: Instructions for a thread in one pass. The first is small, since an early pass may spin in vain.
_FIRST_BUDGET, _FULL_BUDGET = 10_000, 250_000


@dataclass(frozen=True)
class Thread:
    code: Code
    entry: int
    #: Puts the arguments in place.
    start: Callable[[Interpreter], None]


class Observed(NamedTuple):
    """A variable of the state: ``size`` bytes at an address, or in a register's slot.

    ``thread`` is None for a shared location. A bit-field is the ``type.bits`` from ``shift`` on.
    """

    variable: str
    thread: int | None
    place: int
    size: int
    type: Scalar
    shift: int = 0
    format: Format | None = None  # of a floating one


class MachineProgram:
    """``regions`` are in the order of their addresses."""

    def __init__(
        self,
        threads: Sequence[Thread],
        regions: Sequence[Region],
        observed: Sequence[Observed],
        processor: Processor | None = None,
        literal: bool = False,
    ) -> None:
        self.threads, self.observed, self._layout = threads, observed, threads[0].code.layout
        self._features = Features(processor or Processor())
        self.variables = tuple(item.variable for item in observed)
        self.sharing = Sharing(regions, self._layout, literal)
        self._live: dict[Hashable, set[int]] = {}
        self._listings: list[list[int]] = []

    @property
    def model(self) -> Model:
        """If one thread's code asks for a stronger model, the processor has it for all."""
        flags = 0
        for thread in self.threads:
            flags |= thread.code.elf_flags
        return self.threads[0].code.isa.model(self.sharing.literal, flags)

    def outcomes(self, model: Model | None = None, seconds: float = 10.0) -> Outcomes:
        """By default under the processor's model. After ``seconds`` of CPU time the answer is unknown.

        The states are those of every processor that the code is meant for.
        """
        allow_deep_trees()
        started, model, features = time.thread_time(), model or self.model, self._features

        def explore(assumed: frozenset[str]) -> Outcomes:
            found = []
            for _ in self._processors(assumed):
                spent = round(time.thread_time() - started, 1)
                found.append(self._solve(model, max(seconds - spent, min(seconds, _SHORTEST))))
            return reduce(_united, found)

        weaker = explore(frozenset())
        if not features.undecided:
            return weaker
        stronger = explore(frozenset(features.undecided))
        if weaker.states <= stronger.states and not weaker.unknown:
            return stronger
        reason = (
            f"the command does not show whether the processor has {', '.join(sorted(features.undecided))}"
        )
        return replace(
            stronger, unknown=stronger.unknown or weaker.unknown or Unknown(Cause.PROCESSOR, reason)
        )

    def _processors(self, assumed: frozenset[str]) -> Iterator[None]:
        """Sets up the least processor, and then one with the features that its code was seen to test for."""
        features = self._features
        features.extra = assumed
        yield
        if features.detected - assumed:
            features.extra = assumed | features.detected
            yield

    def _solve(self, model: Model, seconds: float) -> Outcomes:
        try:
            return solve(self, model, seconds)
        except TooLarge as limit:
            return Outcomes(self.variables, frozenset(), unknown=limit.reason)
        except RecursionError:
            return Outcomes(
                self.variables,
                frozenset(),
                unknown=Unknown(Cause.LIMIT, "the code's branches are nested past the limit"),
            )

    def state(self, outputs: tuple[int, ...]) -> State:
        return tuple(map(self._typed, self.observed, outputs))

    def _typed(self, item: Observed, number: int) -> Value:
        if item.format is not None:
            return reals.text_of(number, item.format)
        ctype = item.type
        value = self._value(number) if isinstance(ctype, Pointer) or self.sharing.literal else number
        return ctype.convert(value) if isinstance(ctype, Int) and isinstance(value, int) else value

    def _value(self, number: int) -> Value:
        region = self.sharing.region_at(number, ends=True)
        return address_name(region.name, region.type, number - region.address) if region else number

    def number(self, value: Value, variable: str) -> int:
        """What stands in a graph for a state's value."""
        item = self.observed[self.variables.index(variable)]
        if item.format is not None and isinstance(item.type, Float):
            return reals.bits_of(str(value), item.type, item.format) or 0
        if isinstance(value, int):
            return value
        start, _, extra = value.partition("+")
        name, path = split_path(start)
        region = next(region for region in self.sharing.regions if region.name == name)
        part = part_at(region.type, path)
        assert part
        return region.address + part.offset + int(extra or 0)

    def picture(
        self, title: str, wanted: Proposition, model: Model | None = None, seconds: float = 10.0
    ) -> tuple[Explanation, Picture]:
        """An execution whose state meets the proposition, drawn over the code."""
        allow_deep_trees()
        for _ in self._processors(frozenset()):
            found = explain(self, model or self.model, wanted, seconds)
            if found.witness:
                break
        if not found.witness:
            return found, Picture(title, notes=(found.reason,))

        def text(thread: int, address: int) -> str:
            code = self.threads[thread].code
            return f"{code.describe(address)}  {code.fetch(address).text}"

        return found, picture_of(title, found.witness, text, self._listings, lambda n: str(self._value(n)))

    def unfold(self, bounds: Mapping[object, int]) -> Graph:
        """Runs the threads again and again, until a pass meets nothing that it did not expect."""
        budget = _FIRST_BUDGET
        for _ in range(_MAX_PASSES):
            unwritten = Unwritten()
            graph = unwritten.graph
            cells = Cells(graph, self.sharing)
            memories = []
            for index, code in enumerate(thread.code for thread in self.threads):
                slots = Slots(unwritten, code.layout, bounds, partial(self._initial, code), self._live)
                memories.append(Memory(cells, slots, code, index))
            cpus = [Interpreter(memory, self._features, budget) for memory in memories]
            limit = None
            for thread, cpu in zip(self.threads, cpus, strict=True):
                try:
                    thread.start(cpu)
                    cpu.run(thread.entry)
                    cpu.finish()
                except TooLarge as error:  # perhaps in a loop that waits for a write which is yet to be seen
                    limit = error
            graph.outputs = [self._output(cells, memories, item) for item in self.observed]
            learned = [memory.slots.learn_liveness() for memory in memories]
            if self.sharing.learn() or any(learned) or any(cpu.learned for cpu in cpus):
                continue
            if not limit:
                self._listings = [list(cpu.visited) for cpu in cpus]
                self._doubt_unwritten(unwritten)
                return graph
            if budget == _FULL_BUDGET:
                raise limit
            budget = _FULL_BUDGET
        raise TooLarge(f"the code's accesses are not all known after {_MAX_PASSES} passes")

    def _doubt_unwritten(self, unwritten: Unwritten) -> None:
        for guard, place in unwritten.doubts():
            if isinstance(place, str):
                reason = Unknown(Cause.UNWRITTEN, f"{UNWRITTEN}: the final value of {place}")
            else:
                code = self.threads[place[0]].code
                reason = Unknown(
                    Cause.UNWRITTEN, UNWRITTEN, code.describe(place[1]), code.fetch(place[1]).text
                )
            unwritten.graph.doubt(guard, reason, goes_on=True)

    def _initial(self, code: Code, slot: int, size: int) -> int | None:
        """What a register or some bytes hold at first. None stands for any value."""
        region = self.sharing.region_at(slot)
        if slot < FIRST_ADDRESS or slot in code.space.stack or (region and slot >= region.end):
            return None if code.compiled else 0
        if slot in code.feature_flags:
            return int(self._features.detect(code.feature_flags[slot]))
        return self.sharing.initial(region, slot, size) if region else code.constant(slot, size) or 0

    def _output(self, cells: Cells, memories: list[Memory], item: Observed) -> Node:
        memory = memories[item.thread or 0]
        if item.thread is None:
            word = self._final(cells, memories, item.place, item.place + item.size)
        elif item.place < FIRST_ADDRESS:
            word = memory.slots.get(memory.path, item.place, 8 * item.size).resize(8 * item.size)
        else:
            word = memory.slots.read(memory.path, item.place, item.size)
        if isinstance(item.type, Int):
            word = word.field(item.shift, item.type.bits)
        elif item.format is not None:
            word = word.field(0, item.format.bits)
        memory.slots.unwritten.use(memory.path.guard, word, item.variable)
        return word.signed if isinstance(item.type, Int) and item.type.signed else word.unsigned

    def _final(self, cells: Cells, memories: list[Memory], address: int, end: int) -> Word:
        graph, order, parts = cells.graph, self._layout.byte_order, []
        spans = [span for span in self.sharing.spans.values() if address - span.size < span.address < end]
        for span in sorted(span for span in spans if span.writers):
            if address < span.address:
                parts.append(self._untouched(graph, address, span.address))
            if len(span.writers) > 1 or self.sharing.literal:
                bits = 8 * span.size
                word = Word(graph, graph.values.final(cells.of(span, 0), bits, False), bits)
            else:
                writer = memories[min(span.writers)]
                word = writer.slots.read(writer.path, span.address, span.size)
            first, address = max(address, span.address), min(end, span.address + span.size)
            parts.append(word.bytes_at(first - span.address, address - first, order))
        return concatenate([*parts, self._untouched(graph, address, end)] if address < end else parts, order)

    def _untouched(self, graph: Graph, address: int, end: int) -> Word:
        number = self._initial(self.threads[0].code, address, end - address)
        return Word(graph, graph.values.constant(number or 0), 8 * (end - address))


def _united(a: Outcomes, b: Outcomes) -> Outcomes:
    flags = tuple(dict.fromkeys(a.flags + b.flags))
    return replace(
        a,
        states=a.states | b.states,
        racy=a.racy or b.racy,
        unknown=a.unknown or b.unknown,
        flags=flags,
        waits=a.waits or b.waits,
    )
