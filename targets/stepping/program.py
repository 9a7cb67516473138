"""A whole program, as machine code or IR, for the partial-order search."""

import time
from collections.abc import Callable, Hashable, Sequence
from dataclasses import replace

from litmus.cat import Model
from litmus.cat.terms import Role
from litmus.errors import InputError
from litmus.limits import MAX_THREADS
from litmus.oracle.stateless.protocol import Choosing, Idle, Location, Restart, Step
from litmus.oracle.stateless.results import Counts, Exploration
from litmus.oracle.stateless.search import explore
from litmus.unknown import Cause, Undecided, Unknown
from targets.code.binary import Binary
from targets.code.code import Code
from targets.code.processor import Features, Processor
from targets.isa.base import Instruction, Meaning
from targets.stepping.cpu import Stepper
from targets.stepping.ends import Absent, Partial, stored
from targets.stepping.library import routine
from targets.stepping.library.lifetime import run_main
from targets.stepping.library.output import provide_streams
from targets.stepping.loops import advance
from targets.stepping.point import Launch, Point, paused_at
from targets.stepping.skipped import Touch
from targets.stepping.world import JOIN_CELLS, START_CELLS, World

#: A search goes on for so many runs before it is asked whether it must begin again, so that one restart
#: takes in many news.
_RUNS_BETWEEN_CHECKS = 64
#: The variables of the library that may be read as 0.
_ZEROS = ("__stack_chk_guard", "__libc_single_threaded")


class _Instructions(dict[int, Instruction]):
    def __init__(self, world: World) -> None:
        self._world, code = world, world.code
        self._externals = {
            at: name for each in (code, *code.libraries) for at, name in each.externals.items()
        }

    def __missing__(self, address: int) -> Instruction:
        name = self._externals.get(address, "")
        if address < 0:
            run, operands = self._world.routine_at(address)
            found = Instruction(address, 1, "", Meaning(run, operands, falls_through=False))
        elif meaning := routine(name):
            found = Instruction(address, 1, name, meaning)
        else:
            found = self._world.code.fetch(address)
        self[address] = found
        return found


class SteppedProgram:
    """The ``processor`` has every feature unless it is given. Unless it ``prints``, no ``Result`` has text.

    A ``Finished`` thread has a ``Result`` or None, and a ``Failed`` one a ``Fault``.
    """

    def __init__(self, code: Code, processor: Processor | None = None, prints: bool = True) -> None:
        if "main" not in code.symbols or code.symbols["main"] in code.externals:
            raise InputError("the program has no code for main")
        self.code = code.with_libraries(processor) if processor and isinstance(code, Binary) else code
        self._features = Features(processor or Processor())
        world = self._world = World(self.code, self._features, prints)
        world.memory.library_variables.update(
            (code.symbols[name], 0) for name in _ZEROS if name in code.symbols
        )
        provide_streams(world)
        instructions = _Instructions(world)
        self._cpus = [Stepper(world, thread, instructions) for thread in range(MAX_THREADS)]
        self._main: Point | Step | None = None
        self._runs, self._deadline = 0, 0.0

    @property
    def model(self) -> Model:
        return self.code.isa.model(False, self.code.elf_flags, self._features.processor.promises)

    def explore(
        self,
        model: Model | None = None,
        seconds: float = 30.0,
        progress: Callable[[Counts], None] | None = None,
        exhaustive: bool = False,
    ) -> Exploration:
        """By default under the code's own model, and on every processor that the code is meant for."""
        model, features = model or self.model, self._features
        self._deadline = time.thread_time() + seconds

        def on_each(assumed: frozenset[str]) -> Exploration:
            found = None
            for _ in features.processors(assumed):
                more = self._searches(model, progress, exhaustive)
                found = _united(found, more) if found else more
                if found.fault and not exhaustive:
                    break
            assert found
            return found

        weaker = on_each(frozenset())
        if not features.undecided:
            return weaker
        stronger = on_each(frozenset(features.undecided))
        if weaker.outcomes.keys() <= stronger.outcomes.keys() and not (weaker.unknown or weaker.fault):
            return stronger
        return replace(stronger, unknown=stronger.unknown or weaker.unknown or features.undecided_reason)

    def _searches(
        self, model: Model, progress: Callable[[Counts], None] | None, exhaustive: bool
    ) -> Exploration:
        """The first search finds every outcome. If all is well, others seek the faults that it can miss."""
        world = self._world

        def search(kept: frozenset[Touch] = frozenset(), sleeps: bool = False) -> Exploration:
            world.kept, world.sleeps = kept, sleeps
            return self._search(model, progress, exhaustive)

        found = last = search()
        has_races = any(check.role is not Role.AXIOM for check in model.checks)
        if _is_well(last) and has_races and (suspects := world.skipped.suspects()):
            last = search(kept=suspects)
        if _is_well(last) and world.has_waited:
            last = search(sleeps=True)
        return replace(found, fault=last.fault, hang=last.hang, unknown=last.unknown)

    def _search(
        self, model: Model, progress: Callable[[Counts], None] | None, exhaustive: bool
    ) -> Exploration:
        def report(counts: Counts) -> None:
            self._restart_if_wrong()
            if progress:
                progress(counts)

        self._main, restarts = None, 0
        while True:
            try:
                found = explore(
                    self, model, max(0.0, self._deadline - time.thread_time()), report, exhaustive
                )
                self._restart_if_wrong()
                if not found.fault:
                    self._restart_if_cut_short()
            except Restart:
                restarts += 1
            else:
                return replace(found, counts=found.counts._replace(restarts=found.counts.restarts + restarts))

    def _restart_if_wrong(self) -> None:
        if any([cpu.liveness.learn() for cpu in self._cpus]):  # noqa: C419, since each must learn
            self._main = None
        if self._world.learn() or not self._main:
            raise Restart

    def _restart_if_cut_short(self) -> None:
        if hasty := [cpu for cpu in self._cpus if cpu.was_cut_short]:
            for cpu in hasty:
                cpu.is_patient = True
            raise Restart

    def start(self) -> Sequence[Point | Step]:
        self._main = self._main or self._prelude()
        for cpu in self._cpus:
            cpu.begin_search()
            cpu.was_cut_short = False
        return [self._main]

    def _prelude(self) -> Point | Step:
        """Run ``main`` until it creates a thread or has a real choice. That gives the initial state."""
        world, memory = self._world, self._world.memory
        memory.start_from(memory.loaded)
        world.freed = frozenset()
        (cpu := self._cpus[0]).begin_search(is_alone=True)
        step = advance(cpu, Point(0, world.address_of(run_main)), None)
        while (point := paused_at(step)) and isinstance(step.then, Choosing):
            self._check_time()
            if step.then.count > 2 or not isinstance(advance(cpu, point, 1).then, Idle):
                break
            step = advance(cpu, point, 0)
        if not point:
            return step
        memory.start_from(cpu.slots_of(point.layers, memory.loaded).peek)
        world.freed, registers = point.status.freed, cpu.slots_of(point.layers).registers()
        return Point(0, point.address, (registers,), point.status._replace(visits={}))

    def _check_time(self) -> None:
        if time.thread_time() > self._deadline:
            raise Undecided(Unknown(Cause.TIME, "the time ran out"))

    def run(self, point: Point | Launch | Step, value: Hashable) -> Step:
        if isinstance(point, Step):
            return point
        self._runs += 1
        if self._runs % _RUNS_BETWEEN_CHECKS == 0:
            self._restart_if_wrong()
        return advance(self._cpus[point.thread], Point(*point) if isinstance(point, Launch) else point, value)

    def location(self, cell: int) -> Location:
        memory, bits = self._world.memory, self.code.layout.pointer_bits
        tags = ("NA",) if self.code.isa.order_tags else ()
        if cell < 0:
            return Location(memory.name(-cell), bits, 0, tags)
        if part := memory.cell(cell):
            return Location(memory.name(cell), 8 * part.size, stored(memory.initial_cell(part)), tags)
        if cell < JOIN_CELLS:
            return Location(f"start of P{cell - START_CELLS}", bits, 0, tags)
        return Location(f"end of P{cell - JOIN_CELLS}", bits, Absent.RUNNING, tags)

    def stack(self, origin: int) -> list[int]:
        """The program's own addresses of an event's instruction, and of each call that led there."""
        return self._world.own_addresses(self._world.sites.keys[origin])

    def routine(self, origin: int) -> str | None:
        """The function of a library that made an event, if one did."""
        names = (self.code.externals.get(address) for address in self._world.sites.keys[origin])
        return next(filter(None, names), None)

    def show(self, value: Hashable) -> str:
        """A cell's value."""
        if isinstance(value, Absent):
            return value.value
        if isinstance(value, Partial):
            return f"{defined:#x} in part" if (defined := value.number & ~value.undefined) else "unwritten"
        is_address = isinstance(value, int) and self._world.memory.is_address(value)
        return f"&{self._world.memory.name(value)}" if is_address and isinstance(value, int) else str(value)


def _is_well(found: Exploration) -> bool:
    return not (found.fault or found.hang or found.unknown)


def _united(a: Exploration, b: Exploration) -> Exploration:
    return Exploration(
        a.fault or b.fault,
        a.hang or b.hang,
        a.flags or b.flags,
        a.unknown or b.unknown,
        b.outcomes | a.outcomes,
        Counts(*map(sum, zip(a.counts, b.counts, strict=True))),
    )
