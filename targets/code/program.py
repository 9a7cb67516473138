"""Threads of machine code as a program for the oracle."""

import math
import time
from collections.abc import Hashable, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import reduce
from typing import NamedTuple

from litmus import reals
from litmus.cat import Model
from litmus.condition import Proposition, State, Value
from litmus.explain import Answer, Explanation, Picture, explain, picture_of
from litmus.explain.search import Witness
from litmus.floats import Format, as_stored
from litmus.layout import address_name, part_at, split_path
from litmus.limits import allow_deep_trees
from litmus.oracle.bytecode import fact_names
from litmus.oracle.graph import NO_THREAD, Graph
from litmus.oracle.laws import laws_of
from litmus.oracle.solve import Outcomes, solve
from litmus.oracle.values import Node
from litmus.types import Float, Int, Pointer, Scalar
from litmus.unknown import Cause, TooLarge, Undecided, Unknown
from targets.code.code import Code
from targets.code.contents import Contents
from targets.code.final import FinalState
from targets.code.memory import DEPENDENCIES, Cells, Memory
from targets.code.narrowing import Narrowing
from targets.code.passes import Pass, Thread
from targets.code.processor import Features, Processor
from targets.code.sharing import Region, Sharing
from targets.code.slots import FIRST_ADDRESS
from targets.code.summary import Summaries
from targets.code.unwritten import UNWRITTEN, Filling, Unwritten

_MAX_PASSES = 64
#: Seconds for one more exploration, however long the others took.
_SHORTEST = 0.1
#: Instructions for a thread in one pass. The first is small, since an early pass may spin in vain.
_FIRST_BUDGET, _FULL_BUDGET = 10_000, 250_000
#: Seconds for the passes with the full budget. A loop that fills memory slows down with each turn.
_LONGEST_PASSES = 10.0
#: So many passes are made however late it is, since the first may have had a decoder to load.
_SURE_PASSES = 3
_OUT_OF_TIME = Unknown(Cause.TIME, "the code's paths were not all followed in time")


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
    """``regions`` are the test's locations. ``end`` runs after all threads, and has the next number.

    With ``padded``, an atomic object has bytes that are no part of its value.
    """

    def __init__(
        self,
        threads: Sequence[Thread],
        regions: Sequence[Region],
        observed: Sequence[Observed],
        processor: Processor | None = None,
        literal: bool = False,
        end: Thread | None = None,
        padded: bool = False,
    ) -> None:
        self.threads, self.observed, self._layout = threads, observed, threads[0].code.layout
        self._features = Features(processor or Processor())
        self.variables = tuple(item.variable for item in observed)
        self._end, self._functions = end, [*threads, end] if end else threads
        codes = [thread.code for thread in threads]
        # Different object files lie at the same addresses, so only one alone has data to share.
        common = {library for code in codes for library in code.libraries}
        common |= {codes[0]} if len(set(codes)) == 1 else set()
        self.sharing = Sharing(
            [*regions, *(region for code in common for region in code.variables)],
            self._layout,
            literal,
            [codes[0].space.owned(len(codes)), *(code.addresses for code in common)],
        )
        self._contents, self._narrowing = Contents(codes, self.sharing, self._features), Narrowing()
        self._live: dict[Hashable, set[int]] = {}
        #: For each function, the addresses of the instructions that any graph ran, in order.
        self.visited: list[dict[int, None]] = [{} for _ in self._functions]
        #: Likewise of those that made an event.
        self.origins: list[set[int]] = [set() for _ in self._functions]
        self._last_visited: Sequence[Iterable[int]] = []
        self._padded = padded
        #: They are left out while it is being solved for a model that has no use for them.
        self._dependencies = True
        #: For some of the code's functions, the name by which the user knows it.
        self.aliases: Mapping[str, str] = {}
        #: Given these, it shares the work on each thread with the other programs of its test.
        self.summaries: Summaries | None = None
        #: In ``time.thread_time``, while it is being solved.
        self._deadline = math.inf
        self._filling: Filling | None = None
        #: Whether to note every use of a value, and not only those of unwritten ones.
        self._traces = False

    @property
    def data_used(self) -> set[tuple[Code, int, int]]:
        """The address and the size of each access that any pass made to some code's own data."""
        code = self.threads[0].code  # only one alone has variables
        return self._contents.read | {
            (code, at, size) for at, size, _, _ in self.sharing.uses if at in code.addresses
        }

    @property
    def model(self) -> Model:
        """If one thread's code asks for a stronger model, the processor has it for all."""
        flags = 0
        for thread in self.threads:
            flags |= thread.code.elf_flags
        return self.threads[0].code.isa.model(self.sharing.literal, flags, self._features.processor.promises)

    def outcomes(self, model: Model | None = None, seconds: float = 10.0) -> Outcomes:
        """By default under the processor's model. After ``seconds`` of CPU time the answer is unknown.

        The states are those of every processor that the code is meant for.
        """
        allow_deep_trees()
        started, model, features = time.thread_time(), model or self.model, self._features

        def left() -> float:
            return max(seconds - round(time.thread_time() - started, 1), min(seconds, _SHORTEST))

        def explore(assumed: frozenset[str]) -> Outcomes:
            found: list[Outcomes] = []
            for _ in features.processors(assumed):
                if any(each.unknown for each in found) and time.thread_time() > started + seconds:
                    break
                self._filling = None
                first = self._solve(model, left())
                compares = first.unknown and first.unknown.cause is Cause.UNWRITTEN
                found += [self._solve(model, left()) for _ in self._fillings()] if compares else []
                found.append(replace(first, unknown=None) if self._filling else first)
            united = reduce(_united, found)
            if reason := united.unknown:
                return replace(united, unknown=replace(reason, place=self._renamed(reason.place)))
            return united

        weaker = explore(frozenset())
        if not features.undecided:
            return weaker
        stronger = explore(frozenset(features.undecided))
        if weaker.states <= stronger.states and not weaker.unknown:
            return stronger
        return replace(stronger, unknown=stronger.unknown or weaker.unknown or features.undecided_reason)

    def _renamed(self, place: str) -> str:
        function, plus, offset = place.partition("+")
        return self.aliases.get(function, function) + plus + offset

    def _fillings(self) -> Iterator[None]:
        """Sets up each, if right code may compare unwritten bytes: padding, or what fresh memory holds."""
        fresh = self.sharing.escaped or any(block.unwritten for block in self.sharing.blocks.values())
        for filling in Filling if self._padded or fresh else ():
            self._filling = filling
            yield

    def _ways(self) -> Iterator[None]:
        for _ in self._features.processors(frozenset()):
            self._filling = None
            yield
            yield from self._fillings()

    def _solve(self, model: Model, seconds: float) -> Outcomes:
        laws_of(model)  # the first call builds the engine, which is not this test's time
        deadline = self._deadline = time.thread_time() + seconds
        self._dependencies = not DEPENDENCIES.isdisjoint(fact_names(model))
        try:
            found = solve(self, model, seconds, asks_waits=False)
            while found.unknown and time.thread_time() < deadline and self._narrowing.learn(model, deadline):
                found = solve(self, model, deadline - time.thread_time(), asks_waits=False)
            if found.flags and not found.unknown and self.threads[0].code.compiled:
                return replace(found, unknown=Unknown(Cause.PROCESSOR, f"the model flags {found.flags[0]}"))
            return found
        except Undecided as limit:
            return Outcomes(self.variables, frozenset(), unknown=limit.reason)
        except RecursionError:
            return Outcomes(
                self.variables,
                frozenset(),
                unknown=Unknown(Cause.LIMIT, "the code's branches are nested past the limit"),
            )
        finally:
            self._deadline, self._dependencies = math.inf, True

    def state(self, outputs: tuple[int, ...]) -> State:
        return tuple(map(self._typed, self.observed, outputs))

    def _typed(self, item: Observed, number: int) -> Value:
        if item.format is not None:
            return reals.text_of(as_stored(number, item.format, self._layout.byte_order), item.format)
        ctype = item.type
        value = self._value(number) if isinstance(ctype, Pointer) or self.sharing.literal else number
        return ctype.convert(value) if isinstance(ctype, Int) and isinstance(value, int) else value

    def _value(self, number: int) -> Value:
        region = self.sharing.region_at(number, ends=True)
        if not region or not region.type:
            return number
        return address_name(region.name, region.type, number - region.address)

    def number(self, value: Value, variable: str) -> int:
        """What stands in a graph for a state's value."""
        item = self.observed[self.variables.index(variable)]
        if item.format is not None and isinstance(item.type, Float):
            bits = reals.bits_of(str(value), item.type, item.format) or 0
            return as_stored(bits, item.format, self._layout.byte_order)
        if isinstance(value, int):
            return value
        start, _, extra = value.partition("+")
        name, path = split_path(start)
        region = next(region for region in self.sharing.regions if region.name == name)
        part = region.type and part_at(region.type, path)
        assert part
        return region.address + part.offset + int(extra or 0)

    def picture(
        self, title: str, wanted: Proposition, model: Model | None = None, seconds: float = 10.0
    ) -> tuple[Explanation, Picture]:
        """An execution whose state meets the proposition, drawn over the code."""
        allow_deep_trees()
        for _ in self._ways():
            found = explain(self, model or self.model, wanted, seconds)
            if (
                found.answer is not Answer.ALLOWED
            ):  # perhaps for want of a size or an address, which only solving learns
                self._solve(model or self.model, seconds)
                found = explain(self, model or self.model, wanted, seconds)
            if found.answer is Answer.ALLOWED:
                break
        if not found.witness:
            return found, Picture(title, notes=(found.reason,))

        def text(thread: int, address: int) -> str:
            code = self.threads[thread].code
            return f"{self._renamed(code.describe(address))}  {code.fetch(address).text}"

        def show(number: int) -> str:
            named = number in self.sharing.pointers and not self.sharing.is_location(number)
            return self._contents.name(number) if named else str(self._value(number))

        return found, picture_of(title, found.witness, text, self._drawn(found.witness), show)

    def _drawn(self, witness: Witness) -> list[list[int]] | None:
        """The code to draw the events over, with only those instructions of a library that make one.

        There is none if a library's routine is called twice, as its events would be drawn out of order.
        """
        happened, listings = [witness.graph.events[each] for each in sorted(witness.execution.values)], []
        for number, thread in enumerate(self.threads):
            listing = [at for at in self._last_visited[number] if thread.code.fetch(at).text]
            origins = [event.origin for event in happened if event.thread == number]
            own = [at for at in listing if not any(at in each.addresses for each in thread.code.libraries)]
            if len(own) < len(listing) and origins != sorted(origins, key=listing.index):
                return None
            listings.append(sorted({*own, *origins} & {*listing}, key=listing.index))
        return listings

    def unfold(self, bounds: Mapping[object, int]) -> Graph:
        """Runs the threads again and again, until a pass meets nothing that it did not expect."""
        budget, deadline = _FIRST_BUDGET, self._deadline
        for number in range(1, _MAX_PASSES + 1):
            found = self._pass(bounds, budget, deadline)
            if isinstance(found, Graph):
                return found
            if (found or number >= _SURE_PASSES) and time.thread_time() > self._deadline:
                raise Undecided(_OUT_OF_TIME)
            if found and budget == _FULL_BUDGET:
                raise TooLarge(found.detail)
            if found:
                budget, deadline = _FULL_BUDGET, min(deadline, time.thread_time() + _LONGEST_PASSES)
        raise TooLarge(f"the code's accesses are not all known after {_MAX_PASSES} passes")

    def _pass(self, bounds: Mapping[object, int], budget: int, deadline: float) -> Graph | Unknown | None:
        """None if it learned something that calls for another pass, or else the limit that a thread hit."""
        unwritten = Unwritten(self._filling, self._narrowing.in_use, self._traces)
        self._narrowing.begin(graph := unwritten.graph)
        cells = Cells(unwritten, self.sharing, self._contents, self._narrowing, self._dependencies)
        current = Pass(unwritten, cells, self._features, bounds, self._live, budget, deadline)
        for thread in self.threads:
            if self.summaries:
                self.summaries.run_thread(current, thread)
            else:
                current.run_thread(thread)
        learned = [self.sharing.learn()]
        if not learned[0]:
            state = FinalState(cells, current.memories.copy())
            if self._end:
                current.run_end(self._end, state)
            graph.outputs = [self._output(state, current.memories, item) for item in self.observed]
        learned += [slots.learn_liveness(self._live) for slots in current.slots if not current.limit]
        if any([*learned, self.sharing.learn(), self._narrowing.end(), current.learned]):
            return None
        if current.limit:
            return current.limit
        self._last_visited = current.visited
        for visited, now in zip(self.visited, current.visited, strict=True):
            visited |= now
        for event in graph.events:
            if event.thread != NO_THREAD:
                self.origins[event.thread].add(event.origin)
        self._complete(unwritten)
        return graph

    def _complete(self, unwritten: Unwritten) -> None:
        """Adds what can be told only once all threads have run."""
        for guard, place in unwritten.doubts():
            if isinstance(place, str):
                reason = Unknown(Cause.UNWRITTEN, f"{UNWRITTEN}: the final value of {place}")
            else:
                code = self._functions[place[0]].code
                reason = Unknown(
                    Cause.UNWRITTEN, UNWRITTEN, code.describe(place[1]), code.fetch(place[1]).text
                )
            unwritten.graph.doubt(guard, reason, goes_on=True)

    def _output(self, state: FinalState, memories: list[Memory], item: Observed) -> Node:
        memory = memories[item.thread or 0]
        if item.thread is None:
            word = state.read(item.place, item.size)
        elif item.place < FIRST_ADDRESS:
            word = memory.slots.get(memory.path, item.place, 8 * item.size).resize(8 * item.size)
        else:
            word = state.own(memory, item.place, item.size)
        if isinstance(item.type, Int):
            word = word.field(item.shift, item.type.bits)
        elif item.format is not None:
            word = word.field(0, item.format.bits)
        memory.slots.unwritten.use(memory.path.guard, word, item.variable)
        return word.signed if isinstance(item.type, Int) and item.type.signed else word.unsigned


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
