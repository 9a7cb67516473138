"""All that a prompt says of one failure, as plain text, so that it can be saved and shown again."""

import shlex
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cache

from isolate.coverage.profile import Meter, Profile
from isolate.failure import Configuration, Failure, Kind, Outcome
from isolate.llm.dumps import guilty_change
from isolate.llm.excerpts import around_marks, clip
from isolate.llm.orderings import name_of
from isolate.llm.sources import function_source, read_source
from isolate.ranking.results import Isolation, Suspect
from isolate.settings import Level
from targets.toolchains.record import SourceFunction

SOURCE_BYTES = 2400  # of each function in a prompt; the model may ask for more
_CHANGE_BYTES = 9000
_MARGIN = 12  # lines
_RANKED = 20
_CONFIGURATIONS = 12
_STACK = 20
_KINDS = {
    Kind.CRASH: "crashes on",
    Kind.HANG: "hangs on",
    Kind.REJECTED: "wrongly rejects",
    Kind.WRONG_CODE: "miscompiles",
}
_OUTCOMES = {Outcome.PASS: "passes", Outcome.FAIL: "fails", Outcome.UNKNOWN: "could not be judged"}


@dataclass(frozen=True)
class Candidate:
    name: str  # FILE or FILE:FUNCTION
    evidence: str = ""
    source: str = ""

    @property
    def file(self) -> str:
        return self.name.partition(":")[0]


@dataclass(frozen=True)
class Dossier:
    level: Level
    headline: str
    program: str
    results: str
    candidates: tuple[Candidate, ...]
    test_coverage: tuple[str, ...] = ()  # files, the most suspect first
    execution_coverage: tuple[str, ...] = ()
    root: str = ""  # of the compiler's source
    change: str = ""  # what the guilty step does to the program

    def without_failure(self) -> "Dossier":
        candidates = tuple(replace(each, evidence="") for each in self.candidates)
        return Dossier(self.level, self.headline, "", "", candidates, root=self.root)


@dataclass(frozen=True)
class FailureContext:
    """The facts of a failure that a prompt needs and an `Isolation` lacks."""

    headline: str
    command: Sequence[str]
    program: str
    root: str
    change: str = ""


def context_of(isolation: Isolation, failure: Failure, meter: Meter | None) -> FailureContext:
    compiler, does = failure.compiler, _KINDS[failure.kind]
    program = "an LLVM IR module" if compiler.takes_ir else "a C++ program" if compiler.cxx else "a C program"
    headline = f"{compiler.family.name} {compiler.version} for {compiler.arch.name} {does} {program}."
    change = around_marks(guilty_change(failure, isolation.step, isolation.guilty_pass), _CHANGE_BYTES)
    root = meter.toolchain.source if meter else ""
    return FailureContext(headline, compiler.command, failure.source, root, change)


def assemble(isolation: Isolation, context: FailureContext, level: Level, names: Sequence[str]) -> Dossier:
    suspects = {name_of(each): each for each in reversed(isolation.ranking(level))}
    best_of_file = {each.file: each for each in reversed(isolation.ranking(Level.FUNCTION))}
    text_of = cache(lambda file: read_source(context.root, file))
    files = isolation.rankings[Level.FILE]

    def candidate(name: str) -> Candidate:
        suspect = suspects[name]
        shown = best_of_file.get(name, suspect)
        source = source_of(shown, isolation.profile, text_of(shown.file))
        return Candidate(name, "; ".join(suspect.evidence), around_marks(source, SOURCE_BYTES))

    return Dossier(
        level=level,
        headline=context.headline,
        program=context.program,
        results=_results(isolation, context.command),
        candidates=tuple(map(candidate, names)),
        test_coverage=tuple(each.file for each in files.test_coverage[:_RANKED]),
        execution_coverage=tuple(each.file for each in files.execution_coverage[:_RANKED]),
        root=context.root,
        change=context.change,
    )


def source_of(suspect: Suspect, profile: Profile | None, text: str) -> str:
    """Of overloads, which share a name, the one with the lines to read. Else those lines and a margin."""
    place, lines = (suspect.file, suspect.function or ""), suspect.lines
    alike = [each for each in (profile.functions if profile else ()) if each[:2] == place]

    def fit(each: SourceFunction) -> tuple[int, int]:
        return sum(each.first_line <= at <= each.last_line for at in lines), each.last_line - each.first_line

    function = max(alike, key=fit, default=SourceFunction(*place))
    if lines and not fit(function)[0]:
        function = SourceFunction(*place, max(1, min(lines) - _MARGIN), max(lines) + _MARGIN)
    return function_source(text, function, lines) if suspect.function or lines else ""


def _results(isolation: Isolation, command: Sequence[str]) -> str:
    # A command may set variables, and paths say nothing of the fault.
    lines = [f"Flags: {shlex.join(word for word in command if word.startswith('-') and '/' not in word)}"]
    if isolation.guilty_pass:
        lines.append(f"The failure needs the pass {isolation.guilty_pass}.")
    if isolation.stack:
        lines.append(f"The compiler's stack, innermost first: {', '.join(isolation.stack[:_STACK])}")
    for number, each in enumerate(isolation.configurations[:_CONFIGURATIONS]):
        lines.append(_result(each, 200 if number else 1000))
    return "\n".join(lines)


def _result(configuration: Configuration, size: int) -> str:
    flags, ruling = clip(shlex.join(configuration.flags), 200), configuration.ruling
    said = clip(ruling.output.strip(), size)
    how = f"With {flags} added" if flags else "With these flags"
    return f"{how} it {_OUTCOMES[ruling.outcome]}" + (f": {said}" if said else ".")
