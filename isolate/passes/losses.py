"""Find the stage of Clang that loses the difference between the failing program and a passing one.

A program that asks for less, such as a weaker order, is right to get the code that the failing one gets. The
two start out different, so the stage after which they are the same has lost what the failing one asked for.
"""

import itertools
import re
import time
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass

from harness.stages.dumps import printed
from isolate.coverage.profile import FRONT_END
from isolate.failure import Failure
from isolate.families.witness import Witness
from targets.compilers.compile import attempt

#: In place of a pass's name, for all that runs after the last pass that can be dumped.
EMISSION = "emission"
_MOST_COMPARED = 4
_TITLE = re.compile(r"^[;# ]*\*\*\* IR Dump After (.*?)(?: \([\w-]+\)| on .*)? \*\*\*:?$", re.MULTILINE)
_FUNCTION = re.compile(r"\n(?:define [^\n]*?@|# Machine code for function )([\w.]+)(.*(?:\n(?!\}|# End).*)*)")
#: What a comparison ignores: orders that machine code only carries as notes, numbering and comments.
_MEMORY_NOTES = re.compile(r"^(?!.*\bG_)(.*?)::.*", re.MULTILINE)  # generic instructions still obey them
_INCIDENTAL = re.compile(r"%[\w.-]+|[!#]\d+|^\d+B|;.*|.*MEMBARRIER.*\n|[ \t]+", re.MULTILINE)

#: For each function, what it is after each pass.
_History = Mapping[str, Sequence[tuple[str, str]]]


@dataclass(frozen=True)
class Loss:
    stage: str
    difference: str  # how the passing program differs


def losses(failure: Failure, weaker: Iterable[Witness], deadline: float) -> list[Loss]:
    """One for each stage. Each of ``weaker`` may do what the failing program must not."""
    if failure.compiler.family.name != "clang":
        return []
    found: dict[str, Loss] = {}
    own: _History = {}
    for other in itertools.islice(_with_same_code(failure, weaker, deadline), _MOST_COMPARED):
        own = own or _history(failure, failure.source)
        if stage := _stage(own, _history(failure, other.source)):
            found.setdefault(stage, Loss(stage, other.origin))
    return list(found.values())


def _with_same_code(failure: Failure, weaker: Iterable[Witness], deadline: float) -> Iterator[Witness]:
    compiler, code = failure.compiler.with_flags(["-g0"]), None
    for each in weaker:
        code = code or attempt(compiler, failure.source, failure.seconds).output
        if not code or time.monotonic() > deadline:
            return
        if attempt(compiler, each.source, failure.seconds).output == code:
            yield each


def _history(failure: Failure, source: str) -> _History:
    compiler = failure.compiler.with_flags(["-g0"])
    history: dict[str, list[tuple[str, str]]] = defaultdict(list)
    _, *parts = _TITLE.split(printed(compiler, source, failure.seconds, "-print-after-all"))
    for name, dump in zip(parts[::2], parts[1::2], strict=True):
        for function, text in _FUNCTION.findall(dump):
            # A module pass of the back end prints the IR, although the function is machine code by then.
            if _is_machine_code(text) or not any(
                _is_machine_code(last) for _, last in history[function][-1:]
            ):
                history[function].append((name, text))
    return history


def _is_machine_code(function: str) -> bool:
    return function.startswith(":")


def _same(one: str, other: str) -> bool:
    return one == other or _essence(one) == _essence(other)


def _essence(function: str) -> str:
    return _INCIDENTAL.sub("", _MEMORY_NOTES.sub(r"\1", function + "\n"))


def _stage(one: _History, other: _History) -> str | None:
    """From the end, since the two may run different passes for as long as they differ."""
    shared = one.keys() & other.keys()
    # One that was inlined and dropped has no machine code.
    for function in sorted(name for name in shared if _is_machine_code(one[name][-1][1])):
        stage = EMISSION
        for (name, ours), (_, theirs) in zip(one[function][::-1], other[function][::-1], strict=False):
            if not _same(ours, theirs):
                return stage
            stage = name
    return FRONT_END if shared and all(_same(one[name][0][1], other[name][0][1]) for name in shared) else None
