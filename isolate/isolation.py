"""Isolate one failure with the best evidence at hand."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from pathlib import Path

from isolate.coverage import describe_build, open_meter, toolchain_for
from isolate.coverage.profile import Meter
from isolate.engine import isolate
from isolate.failure import Failure, Kind, Outcome
from isolate.families.litmus_tests import LitmusWitnesses, weaker_tests
from isolate.families.programs import ProgramWitnesses
from isolate.families.whole_programs import WholeProgramWitnesses
from isolate.families.witness import Witness, WitnessSource
from isolate.inputs.source_files import open_source_file
from isolate.judging.building import is_driver, unoptimised
from isolate.judging.litmus_tests import LitmusTrial
from isolate.judging.programs import ALIASING, failure_of
from isolate.llm import settings as llm
from isolate.ranking.commit import weigh
from isolate.ranking.evidence import Probe
from isolate.ranking.results import Isolation, Ranked
from isolate.settings import Level, OwnBuild, Plan
from litmus.errors import EnvironmentFailure, InputError
from targets.compilers.compile import attempt
from targets.compilers.compiler import Compiler
from targets.compilers.diagnosis import Status
from targets.toolchains.record import Toolchain


@dataclass(frozen=True)
class Isolated:
    """An isolation with its command and build. Unlike a `Failure`, it can be pickled for another process."""

    cc: str
    toolchain: Toolchain | None
    isolation: Isolation

    def noting(self, note: str) -> "Isolated":
        return replace(self, isolation=replace(self.isolation, notes=(*self.isolation.notes, note)))

    def ranked(self) -> Ranked:
        found = self.isolation
        return Ranked(
            self.cc,
            self.toolchain.name if self.toolchain else "",
            found.ranking(Level.FILE),
            found.ranking(Level.FUNCTION),
            found.guilty_pass or "",
            found.stack,
            found.witnesses,
            found.notes,
            round(found.seconds, 3),
        )

    def refined(self, failure: Failure, level: Level, model: llm.Settings) -> Ranked:
        from isolate.llm.refine import refine

        meter = open_meter(self.toolchain) if self.toolchain else None
        result = refine(self.isolation, failure, meter, level, model)
        return replace(replace(self, isolation=result.isolation).ranked(), llm=result.report(level))


def isolate_test(trial: LitmusTrial, failure: Failure, plan: Plan) -> Isolated:
    return _isolate(failure, LitmusWitnesses(trial, failure, plan.seed), plan, weaker_tests(trial))


def isolate_program(failure: Failure, plan: Plan) -> Isolated:
    return _isolate(failure, WholeProgramWitnesses(failure, plan.seed), plan)


def isolate_file(
    path: Path, cc: str | None, good: str | None, plan: Plan, sanitize: bool = True
) -> tuple[Failure, Isolated] | None:
    """None if the compiler does its job on this file."""
    file = open_source_file(path)
    given = file.given_to(cc)
    source, compiler = given.source, given.in_place
    trusted = file.given_to(good).in_place if good else None
    if file.recorded and attempt(compiler, source, plan.compile_seconds).status is Status.OK:
        return None  # the program of a crash report is not to be run
    try:
        failure = failure_of(source, compiler, trusted, plan.compile_seconds, sanitize=sanitize)
    except InputError as error:
        raise InputError(error.cause, str(path), error.line) from None
    if not failure:
        return None
    isolated = _isolate(failure, ProgramWitnesses(failure, trusted, plan.seed), plan)
    if failure.kind is not Kind.WRONG_CODE:
        return failure, isolated
    if not good and failure.judge(unoptimised(compiler), source).outcome is Outcome.FAIL:
        isolated = isolated.noting("the program fails with -O0 too, so the fault may be its own; see --good")
    elif is_driver(compiler) and failure.ask(["-fno-strict-aliasing"]).outcome is Outcome.PASS:
        isolated = isolated.noting(ALIASING)
    return failure, isolated


def _isolate(failure: Failure, source: WitnessSource, plan: Plan, weaker: Iterable[Witness] = ()) -> Isolated:
    meter, notes = _meter(failure, plan) if plan.coverage else (None, [])
    found = isolate(failure, meter, source, plan, weaker)
    found = weigh(found, plan.commit) if plan.commit else found
    toolchain = meter.toolchain if meter and found.profile else None
    return Isolated(failure.compiler.text, toolchain, replace(found, notes=(*notes, *found.notes)))


def _meter(failure: Failure, plan: Plan) -> tuple[Meter | None, list[str]]:
    """Only a build that shows the failure is used: the coverage of another would mislead."""
    own = _own_build(failure.compiler, plan.builds)
    notes = (
        ["no build that was named is of this compiler's family and target"] if plan.builds and not own else []
    )
    if not (toolchain := own or toolchain_for(failure.compiler)):
        return None, notes
    try:
        meter = open_meter(toolchain)
        shows = failure.judge(Probe(meter, failure).compiler(), failure.source).outcome is Outcome.FAIL
    except (EnvironmentFailure, InputError) as error:
        return None, [*notes, f"{toolchain.name} cannot be used: {error}"]
    if not shows:
        return None, [*notes, f"the failure does not show in {toolchain.name}, so it was not used"]
    return meter, notes


def _own_build(compiler: Compiler, builds: Iterable[OwnBuild]) -> Toolchain | None:
    own = [describe_build(each.cc, each.source, each.build) for each in builds]
    own = [each for each in own if each.family == compiler.family.name]
    # One Clang has many back ends. If it lacks this one, the failure does not show in it.
    own = [each for each in own if each.family == "clang" or compiler.arch.name in each.arches]
    return min(own, key=lambda each: each.version != compiler.version, default=None)
