"""Keep a program free of undefined behaviour while it shrinks: sanitizers, warnings, a second compiler."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from itertools import product

from isolate.judging.building import is_driver
from isolate.judging.sanitizers import (
    POISON,
    REPORT,
    SANITIZERS,
    STOP,
    WARNINGS,
    build_and_run,
    doubts_in,
    same_result,
    with_warnings,
)
from litmus.errors import EnvironmentFailure, InputError
from targets.compilers.compiler import Compiler, identify
from targets.compilers.discover import programs_on_path
from targets.compilers.options import program_and_options, words_of
from targets.machines.process import Completed
from targets.memo import remember

#: The second compiler looks for what the first cannot: a value that was never set, where it is Clang.
_SECOND_SANITIZERS = (("-fsanitize=memory,undefined", STOP), ("-fsanitize=undefined", STOP, POISON), ())
#: These say what a program means, so both compilers need them.
_MEANING = re.compile(
    r"-(std=|ansi|[DUI]|iquote|pthread|m(32|64|arch|cpu|(no-)?(avx|sse|bmi|fma))"
    r"|f(no-)?(wrapv|strict-(aliasing|overflow)|(un)?signed-char|short-enums|permissive))"
)
_NOTHING = "int main(void) { return 0; }\n"
_SLOWER = 10


@dataclass(frozen=True)
class _Build:
    compiler: Compiler
    flags: tuple[str, ...]

    @property
    def text(self) -> str:
        return self.compiler.with_flags(self.flags).text


#: For each build that took a program, how often it gave each warning of undefined behaviour.
Standing = dict[_Build, Counter[str]]


class Referees:
    """Builds of which each must give the ``right`` result, and warn of nothing new.

    A preprocessed file may hold what only its own compiler takes. Another build joins once that has gone.
    """

    def __init__(self, source: str, reference: Compiler, right: Completed, seconds: float) -> None:
        self._seconds = seconds
        self._builds: list[_Build] = []
        self.standing: Standing = {}
        self.notes: list[str] = []
        own = _working([reference], SANITIZERS, seconds) if is_driver(reference) else None
        other = _working(
            list(_second_compilers(reference)), _SECOND_SANITIZERS if own else SANITIZERS, seconds
        )
        if not other:
            self.notes.append("there is no second compiler to check the program; install both GCC and Clang")
        # No sanitizer sees a breach of the rule on aliasing, but another optimiser is likely to act on it.
        optimised = _Build(other.compiler, ("-O2",)) if other else None
        for build in filter(None, (optimised, own, other)):
            warned, ran = self._run(build, source, seconds)
            if ran and not same_result(ran, right):
                report = REPORT.search(ran.messages)
                said = report[0] if report else "its result is another"
                self.notes.append(f"the program may itself be at fault: under {build.text}, {said}")
                continue
            self._builds.append(build)
            self.standing |= {build: warned} if ran else {}

    @property
    def able(self) -> bool:
        return any(flag.startswith("-fsanitize=") for build in self.standing for flag in build.flags)

    def judge(self, source: str, right: Completed, run_seconds: float) -> Standing | None:
        """None if one objects. Otherwise what to set ``standing`` to, if the program is kept."""
        found: Standing = {}
        for build in self._builds:
            warned, ran = self._run(build, source, _SLOWER * run_seconds)
            if not ran and build not in self.standing:
                continue
            if not ran or not same_result(ran, right) or warned - self.standing.get(build, warned):
                return None
            found[build] = warned
        return found

    def _run(self, build: _Build, source: str, seconds: float) -> tuple[Counter[str], Completed | None]:
        flags = ["-O0", *WARNINGS, *build.flags]
        said, ran = build_and_run(source, with_warnings(build.compiler), flags, self._seconds, seconds)
        return doubts_in(said), ran


def _working(
    compilers: Sequence[Compiler], choices: Sequence[tuple[str, ...]], seconds: float
) -> _Build | None:
    """The first with which a program runs: a sanitizer may lack its library, or not start on this kernel."""

    def runs(compiler: Compiler, flags: tuple[str, ...]) -> bool:
        ran = build_and_run(_NOTHING, compiler, flags, seconds, seconds)[1]
        return bool(ran and ran.ok)

    for flags, compiler in product(choices, compilers):
        if remember(("sanitizes", compiler.key, flags), partial(runs, compiler, flags), if_found=True):
            return _Build(compiler, flags)
    return None


def _second_compilers(first: Compiler) -> Iterator[Compiler]:
    """Those of another family, for the same target and language."""
    options = [each for each in program_and_options(first.command)[1] if _MEANING.match(each[0])]
    for command in _other_commands(first):
        with suppress(EnvironmentFailure, InputError):
            found = identify(
                [*command, *words_of(options), *(["-x", "c++"] if first.cxx else [])], first.host
            )
            if found.arch == first.arch and found.family.llvm != first.family.llvm:
                yield found


def _other_commands(first: Compiler) -> Iterator[list[str]]:
    if first.family.llvm:
        yield from (["gcc"], [f"{first.arch.triple}-gcc"])
        return
    target = [] if first.arch == first.host.facts().arch else [f"--target={first.arch.triple}"]
    names = [each.name for each in programs_on_path(first.host) if each.name.startswith("clang")]
    yield from ([name, *target] for name in reversed(names))
