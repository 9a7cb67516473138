"""All that a prompt says of one failure, as plain text, so that it can be saved and shown again."""

import shlex
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache

from isolate.coverage.profile import Meter, Profile
from isolate.failure import Configuration, Failure, Kind, Outcome
from isolate.llm.orderings import name_of
from isolate.llm.sources import function_source, read_source
from isolate.ranking.results import Isolation, Suspect
from isolate.settings import Level
from targets.toolchains.record import SourceFunction

SOURCE_BYTES = 2400  # of each function in a prompt; the model may ask for more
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


@dataclass(frozen=True)
class FailureContext:
    """The facts of a failure that a prompt needs and an `Isolation` lacks."""

    headline: str
    command: Sequence[str]
    program: str
    root: str


def context_of(failure: Failure, meter: Meter | None) -> FailureContext:
    compiler, does = failure.compiler, _KINDS[failure.kind]
    program = "an LLVM IR module" if compiler.takes_ir else "a C++ program" if compiler.cxx else "a C program"
    headline = f"{compiler.family.name} {compiler.version} for {compiler.arch.name} {does} {program}."
    return FailureContext(headline, compiler.command, failure.source, meter.toolchain.source if meter else "")


def assemble(isolation: Isolation, context: FailureContext, level: Level, names: Sequence[str]) -> Dossier:
    suspects = {name_of(each): each for each in reversed(isolation.ranking(level))}
    text_of = cache(lambda file: read_source(context.root, file))
    files = isolation.rankings[Level.FILE]

    def candidate(name: str) -> Candidate:
        suspect = suspects[name]
        source = source_of(suspect, isolation.profile, text_of(suspect.file)) if suspect.function else ""
        return Candidate(name, "; ".join(suspect.evidence), clip(source, SOURCE_BYTES))

    return Dossier(
        level=level,
        headline=context.headline,
        program=context.program,
        results=_results(isolation, context.command),
        candidates=tuple(map(candidate, names)),
        test_coverage=tuple(each.file for each in files.test_coverage[:_RANKED]),
        execution_coverage=tuple(each.file for each in files.execution_coverage[:_RANKED]),
        root=context.root,
    )


def source_of(suspect: Suspect, profile: Profile | None, text: str, size: int = SOURCE_BYTES) -> str:
    """Of overloads, which share a name, the longest that ran."""
    place = (suspect.file, suspect.function or "")
    alike = [each for each in (profile.functions if profile else ()) if each[:2] == place]
    function = max(alike, key=lambda each: each.last_line - each.first_line, default=SourceFunction(*place))
    return function_source(text, function, profile.lines.get(suspect.file, {}) if profile else (), size)


def clip(text: str, size: int) -> str:
    """At most ``size`` bytes, with a mark where it was cut."""
    data, mark = text.encode(errors="replace"), "\n[cut]"
    if len(data) <= size:
        return text
    return data[: size - len(mark)].decode(errors="ignore") + mark if size > len(mark) else ""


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
