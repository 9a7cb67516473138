"""Find the least that right code has, and that the wrong code lacks, in terms that any right code meets."""

import itertools
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from c4py.filing.tables import ACQUIRE, RELEASE, Table

_ORDINALS = ("second", "third", "fourth")


class Step(NamedTuple):
    """The next instruction that is ``wanted``, with none that is ``banned`` before it.

    Each is a regular expression. With nothing wanted, that is the function's end.
    """

    wanted: str = ""
    banned: str = ""


class Bounds(NamedTuple):
    """Regular expressions for the text that opens a function, and that closes it."""

    start: str
    end: str

    def within(self, text: str) -> str:
        """With single spaces, as FileCheck reads it. Empty if there is no such function."""
        found = re.search(f"{self.start}.*?{_portable(self.end)}", re.sub(r"[ \t]+", " ", text), re.DOTALL)
        return found[0] if found else ""


def in_assembly(function: str, is_elf: bool) -> Bounds:
    """Mach-O and COFF give no size, so there it ends at LLVM's comment or with the data for unwinding."""
    return Bounds(f"{function}:", f"[.]size {function}," if is_elf else "(-- End function|[.]seh_endproc)")


def in_ir(function: str) -> Bounds:
    return Bounds(f"define [^@]*@{function}[(]", "[}]$")


@dataclass(frozen=True)
class Pattern:
    function: str
    bounds: Bounds
    steps: tuple[Step, ...]
    complaint: str  # what is so of code that does not match

    @property
    def regex(self) -> str:
        """For Python with DOTALL, and for Tcl. Like FileCheck, it takes the first match of each step."""
        parts, end = [_portable(self.bounds.start)], _portable(self.bounds.end)
        bans = any(step.banned for step in self.steps)
        for wanted, banned in self.steps:
            goal = _portable(f" ({wanted})") if wanted else end
            avoided = f"{goal}|{_portable(f' ({banned})')}" if banned else goal
            parts.append(f"(?:(?!{avoided}).)*{goal}" if bans else f".*{goal}")
        return "".join(parts) + (f".*{end}" if self.steps[-1].wanted else "")

    def matches(self, text: str) -> bool:
        return bool(re.search(self.regex, text, re.DOTALL))


def telling_pattern(
    table: Table, function: str, bounds: Bounds, wrong: str, right: Sequence[str]
) -> Pattern | None:
    """``wrong`` and each of ``right`` is a whole file."""
    wrong, right = bounds.within(wrong), list(map(bounds.within, right))
    for steps, complaint in _shapes(table) if wrong and all(right) else ():
        pattern = Pattern(function, bounds, steps, complaint)
        if all(map(pattern.matches, right)) and not pattern.matches(wrong):
            return pattern
    return None


def _portable(expression: str) -> str:
    """Tcl takes no group that captures in a lookahead."""
    return re.sub(r"\((?!\])", "(?:", expression).replace(" ", r"\s").replace("$", r"\n")


def _shapes(table: Table) -> Iterator[tuple[tuple[Step, ...], str]]:
    """Those that ask the least come first."""
    orderings, accesses = table.orderings.items(), table.accesses.items()
    pairs = list(itertools.product(orderings, accesses))
    for name, mistake in table.mistakes.items():
        yield (Step(banned=mistake),), name
    for name, each in (*orderings, *accesses):
        yield (Step(each),), f"no {name}"
    for (name, ordering), (kind, access) in pairs:
        # One barrier may be both, and the wrong name would shut out a fix that uses a weaker one.
        if name != RELEASE:
            yield (Step(access), Step(ordering)), f"no {name} after the {kind}"
        if name != ACQUIRE:
            yield (Step(ordering), Step(access)), f"no {name} before the {kind}"
    # Between two accesses the right code's own barrier is the best guess, so the strongest comes first.
    for (name, ordering), (kind, access), (next_kind, following) in itertools.product(
        reversed(orderings), accesses, accesses
    ):
        yield (Step(access), Step(ordering, following)), f"no {name} between the {kind} and the {next_kind}"
    for (name, ordering), (kind, access) in pairs:
        yield (Step(ordering, access),), f"no {name} before the first {kind}"
    for (count, ordinal), ((name, ordering), (kind, access)) in itertools.product(
        enumerate(_ORDINALS, 2), pairs
    ):
        yield (*[Step(access)] * count, Step(ordering)), f"no {name} after the {ordinal} {kind}"
