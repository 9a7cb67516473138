"""Show a program's executions over the lines that its user wrote."""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace

from harness.programs.build import Build
from harness.programs.debug_lines import Place, lines_of
from harness.programs.text import line_at, shown
from litmus.cat import Model
from litmus.explain import Picture, picture_of, witness_of
from litmus.explain.picture import Column, Row
from litmus.oracle.graph import NO_CELL, NO_THREAD, Access
from litmus.oracle.stateless.results import Trace
from targets.code.binary import Binary
from targets.code.code import Line
from targets.stepping.program import SteppedProgram

_PLACE = re.compile(r"(\S+)\+0x([0-9a-f]+)")


class Executions:
    """An *origin* stands for an instruction and the calls that led to it."""

    def __init__(self, program: SteppedProgram, model: Model, build: Build) -> None:
        self._program, self._model, self._build = program, model, build
        self.own_lines = build.lines
        self._is_machine_code = isinstance(program.code, Binary)

    def lines(self, origins: Iterable[int]) -> tuple[Line, ...]:
        """Of those that have one."""
        listed = list(origins)
        return tuple(filter(None, map(self._lines(listed).get, listed)))

    def with_line(self, place: str) -> str:
        """The place of an ``Unknown``."""
        found = _place(place) if self._is_machine_code else None
        line = found and self._own(lines_of([found], self._build).get(found, ()))
        return f"{shown(line)} ({place})" if line else place

    def picture(self, trace: Trace, endings: Mapping[int, str], origins: Mapping[int, int]) -> Picture:
        """Each thread in ``endings`` gets that as a last row, at its origin."""
        program, events = self._program, trace.graph.events
        lines = self._lines(
            [*(each.origin for each in events if each.thread != NO_THREAD), *origins.values()]
        )

        def code(_: int, origin: int) -> str:
            return self._code(origin, lines.get(origin))

        def accessed(event: int) -> str:
            return f"{trace.graph.cells[events[event].cell].name}={program.show(trace.actions[event].value)}"

        # The library's fences only stand for what its functions promise.
        fences = (at for at, each in enumerate(events) if each.access is Access.FENCE)
        hidden = {
            at for at in fences if program.routine(origin := events[at].origin) or not program.stack(origin)
        }
        hidden |= {at for at, each in enumerate(trace.actions) if each.cell < NO_CELL}  # of private memory
        title = f"{self._build.program.name}: {self._model.name} allows this execution; P0 is main"
        drawn = picture_of(title, witness_of(trace, self._model), code, accessed=accessed, hidden=hidden)
        columns = {column.title: column for column in drawn.columns}
        for thread, ending in endings.items():
            column = columns.get(f"P{thread}", Column(f"P{thread}", ()))
            last = Row(code=f"{code(thread, origins[thread])}   <- {ending}")
            columns[column.title] = replace(column, rows=(*column.rows, last))
        return replace(drawn, columns=tuple(columns.values()))

    def _code(self, origin: int, line: Line | None) -> str:
        program = self._program
        text = " ".join(self.own_lines.get(line, "").split()) if line else ""
        source = f"{shown(line)}  {text}".rstrip() if line else ""
        if text and not self._is_machine_code:
            return source
        stack = program.stack(origin)
        instruction = program.routine(origin) or (program.code.fetch(stack[0]).text if stack else "")
        return f"{instruction:<28} {source or (program.code.describe(stack[0]) if stack else '')}".rstrip()

    def _lines(self, origins: Sequence[int]) -> dict[int, Line | None]:
        code = self._program.code
        stacks = {origin: self._program.stack(origin) for origin in origins}
        addresses = {address for stack in stacks.values() for address in stack}
        chains = {address: [line_at(*line) for line in code.lines(address)] for address in addresses}
        if self._is_machine_code:
            places = {place: address for address in addresses if (place := _place(code.describe(address)))}
            chains |= {places[place]: chain for place, chain in lines_of(places, self._build).items()}
        return {
            origin: self._own([line for address in stack for line in chains[address]])
            for origin, stack in stacks.items()
        }

    def _own(self, chain: Sequence[Line]) -> Line | None:
        """The innermost that is not in a system's header, as those of ``std::atomic`` are."""
        return next((line for line in chain if line in self.own_lines), chain[0] if chain else None)


def _place(described: str) -> Place | None:
    found = _PLACE.fullmatch(described)
    return Place(found[1], int(found[2], 16)) if found else None
