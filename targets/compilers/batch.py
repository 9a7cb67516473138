"""Compile many tests in one unit, and pin a failure on the tests that cause it."""

import bisect
import itertools
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

from targets.compilers.compile import Compiled, attempt, require_prompt, require_working
from targets.compilers.compiler import Compiler
from targets.compilers.diagnosis import Status
from targets.machines import cores

HANG_FACTOR = 10
_SHORTEST_CONTROL = 3.0
_UNPROVEN = "the compiler is slow on this test, and hangs on another of its batch; try this one alone"

# GCC and Clang write test.c:3:1, Intel test.c(3), and IBM "test.c", line 3.1.
_BLAMED_LINE = re.compile(
    r'test\.c(?:pp)?(?::|\(|", line )(\d+)\b.*?(?:error\b|\([SU]\)|parser token|Generating code)'
)
_BLAMED_FUNCTION = re.compile(r"(?:on function [\"']@?|while compiling |In function: )(\w+)")

Group = tuple[int, ...]


@dataclass(frozen=True)
class Unit:
    """An object file, and the indices of the sources in it."""

    members: Group
    code: bytes = field(repr=False)


@dataclass(frozen=True)
class JointFailure:
    """Sources that failed together, twice, although they compile in smaller groups."""

    members: Group
    compiled: Compiled


@dataclass(frozen=True)
class Batch:
    """Each source is in exactly one unit, or among the failures."""

    units: tuple[Unit, ...]
    failures: Mapping[int, Compiled]  # each from the header and that source alone
    joint: tuple[JointFailure, ...]


def unit_source(header: str, sources: Sequence[str]) -> str:
    """The text that is compiled for these sources."""
    return "\n".join([header, *sources, ""])


def compile_batch(compiler: Compiler, header: str, sources: Sequence[str], seconds: float = 10.0) -> Batch:
    """Compile ``sources`` behind ``header`` in as few units as their failures allow.

    ``seconds`` is the limit for one source. It has hung only if it runs alone for ten times that. As
    that wait is long, a batch proves one hang, and its other slow sources are unknown.
    """
    search = _Search(compiler, header, sources, seconds)
    while search.waiting:
        search.settle(search.next_group())
    return Batch(tuple(search.units), dict(sorted(search.failures.items())), tuple(search.joint))


class _Search:
    """Adaptive group testing: the more sources fail, the smaller the groups that are tried."""

    def __init__(self, compiler: Compiler, header: str, sources: Sequence[str], seconds: float) -> None:
        self.compiler, self.header, self.sources, self.seconds = compiler, header, sources, seconds
        self.waiting = dict.fromkeys(range(len(sources)))
        self.units: list[Unit] = []
        self.failures: dict[int, Compiled] = {}
        self.joint: list[JointFailure] = []
        self.alone: dict[int, Compiled] = {}
        self.header_checked = False
        self.hung = False
        self.crashes: set[str] = set()  # their titles
        self.searches = 0  # compiles of a group that failed

    def next_group(self) -> Group:
        if self.searches < 3:
            return tuple(self.waiting)
        # A group that is about as likely to fail as to pass tells the most.
        settled = len(self.sources) - len(self.waiting)
        return tuple(itertools.islice(self.waiting, max(1, int(0.6 * (settled + 8) / self.searches))))

    def settle(self, group: Group) -> None:
        """Give at least one member of ``group`` its object or its failure."""
        failure = self.compile(group)
        if not failure:
            return
        suspects = self.suspects(group, failure) if len(group) > 1 else []
        confirmed = [i for i in suspects if self.compile_alone(i).status is not Status.OK]
        for index in confirmed:
            self.compile((index,))
        self.searches += 1
        if not confirmed and len(group) > 1:
            self.halve(group, failure)

    def halve(self, group: Group, failure: Compiled) -> None:
        """Bisect to the first source that fails. The members after it stay waiting."""
        failed = group
        hanging = failure.status is Status.TIMEOUT
        while len(group) > 1:
            left, right = group[: len(group) // 2], group[len(group) // 2 :]
            if again := self.compile(left, hurry=hanging):
                group = failed = left
                failure = again
            else:
                group = right
        # Many sources are slower than one, so the time-out of a group means nothing.
        if not self.compile(group) and failure.status is not Status.TIMEOUT:
            repeated = attempt(self.compiler, self.text(failed), self.limit(failed))
            if repeated.status is failure.status:
                self.joint.append(JointFailure(failed, repeated))

    def compile(self, group: Group, hurry: bool = False) -> Compiled | None:
        """Record what compiling ``group`` settles, and return its failure if it fails."""
        if len(group) == 1:
            compiled = self.compile_alone(group[0])
        else:
            compiled = self.attempt(group, self.limit(group, hurry or self.hung))
        if compiled.status is Status.ERROR and not self.header_checked:
            require_working(self.compiler, self.header)
            self.header_checked = True
        if compiled.status is Status.OK:
            self.units.append(Unit(group, compiled.output))
        elif len(group) == 1:
            self.failures[group[0]] = compiled
        else:
            return compiled
        for index in group:
            self.waiting.pop(index, None)
        return None if compiled.status is Status.OK else compiled

    def compile_alone(self, index: int) -> Compiled:
        if index not in self.alone:
            compiled = self.attempt((index,), self.limit((index,), hurry=True))
            if compiled.status is Status.TIMEOUT and not self.hung:
                with cores.aside():
                    compiled = attempt(self.compiler, self.text((index,)), self.seconds * HANG_FACTOR)
            if compiled.status is Status.TIMEOUT and self.hung:
                compiled = replace(compiled, status=Status.UNKNOWN, messages=_UNPROVEN, title=_UNPROVEN)
            elif compiled.status is Status.TIMEOUT:
                require_prompt(self.compiler, max(_SHORTEST_CONTROL, self.seconds))
                self.hung = True
            self.alone[index] = compiled
        return self.alone[index]

    def attempt(self, group: Group, seconds: float) -> Compiled:
        """A stack's functions are named once for each title."""
        compiler, text = self.compiler, self.text(group)
        if self.crashes and compiler.family.quick_crash:
            compiled = attempt(compiler.crashing_quickly(), text, seconds)
            if compiled.status is not Status.CRASH or compiled.title in self.crashes or len(group) > 1:
                return compiled
        compiled = attempt(compiler, text, seconds)
        if compiled.status is Status.CRASH:
            self.crashes.add(compiled.title)
        return compiled

    def text(self, group: Group) -> str:
        return unit_source(self.header, [self.sources[index] for index in group])

    def limit(self, group: Group, hurry: bool = False) -> float:
        """Too short a limit only splits a group that would have compiled, so a search for a hang uses one."""
        seconds = min(self.seconds, max(1.0, self.seconds / 10)) if hurry else self.seconds
        return seconds * (1 + len(group) / 100)

    def suspects(self, group: Group, failure: Compiled) -> list[int]:
        """The members that the messages point to, by line or by function."""
        parts = [self.header, *(self.sources[index] for index in group)]
        last_lines = list(itertools.accumulate(part.count("\n") + 1 for part in parts))
        places = {bisect.bisect_left(last_lines, int(n)) for n in _BLAMED_LINE.findall(failure.messages)}
        found = {group[place - 1] for place in places if 0 < place <= len(group)}
        for name in set(_BLAMED_FUNCTION.findall(failure.messages)):
            owners = [index for index in group if re.search(rf"\b{name}\s*\(", self.sources[index])]
            found.update(owners if len(owners) == 1 else ())
        return sorted(found)
