"""Isolate one failure with the best evidence at hand."""

import time
from collections.abc import Iterable, Sequence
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
from isolate.inputs.source_files import Input, open_source_file
from isolate.judging.building import is_driver, unoptimised
from isolate.judging.litmus_tests import LitmusTrial
from isolate.judging.programs import ALIASING, failure_of
from isolate.llm import settings as llm
from isolate.ranking.commit import weigh
from isolate.ranking.evidence import Probe
from isolate.ranking.results import Isolation, Ranked
from isolate.reduction import reduced
from isolate.settings import Level, OwnBuild, Plan
from litmus.errors import EnvironmentFailure, InputError
from targets.compilers.compile import attempt
from targets.compilers.compiler import Compiler
from targets.compilers.diagnosis import Status, first_error
from targets.toolchains.record import Toolchain

#: The share of the time that the reduction of a file may take.
_REDUCING = 0.25


@dataclass(frozen=True)
class Isolated:
    """An isolation with its command and build. Unlike a `Failure`, it can be pickled for another process."""

    cc: str
    toolchain: Toolchain | None
    isolation: Isolation
    reduced: str = ""  # the program that was measured, if it is not the user's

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
            step=found.step.title if found.step else "",
            reduced=self.reduced,
        )

    def refined(self, failure: Failure, level: Level, model: llm.Settings) -> Ranked:
        from isolate.llm.refine import refine

        meter = open_meter(self.toolchain) if self.toolchain else None
        result = refine(self.isolation, failure, meter, level, model)
        return replace(replace(self, isolation=result.isolation).ranked(), llm=result.report(level))


def isolate_test(trial: LitmusTrial, failure: Failure, plan: Plan) -> Isolated:
    witnesses = LitmusWitnesses(trial, failure, plan.seed)
    return _isolate(failure, *_meter(failure, plan), witnesses, plan, weaker_tests(trial))


def isolate_program(failure: Failure, plan: Plan) -> Isolated:
    return _isolate(failure, *_meter(failure, plan), WholeProgramWitnesses(failure, plan.seed), plan)


def isolate_file(
    path: Path, cc: str | None, good: str | None, plan: Plan, sanitize: bool = True
) -> tuple[Failure, Isolated] | None:
    """None if the compiler does its job on this file. The failure is the reduced one, which was measured."""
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
    measured, isolated = _isolate_reduced(failure, given, trusted, plan)
    if failure.kind is not Kind.WRONG_CODE:
        return measured, isolated
    if not good and failure.judge(unoptimised(compiler), source).outcome is Outcome.FAIL:
        isolated = isolated.noting("the program fails with -O0 too, so the fault may be its own; see --good")
    elif is_driver(compiler) and failure.ask(["-fno-strict-aliasing"]).outcome is Outcome.PASS:
        isolated = isolated.noting(ALIASING)
    return measured, isolated


def _isolate_reduced(
    whole: Failure, given: Input, good: Compiler | None, plan: Plan
) -> tuple[Failure, Isolated]:
    began = time.monotonic()
    failure = reduced(
        whole, given.forms, good or unoptimised(whole.compiler), began + plan.seconds * _REDUCING
    )
    meter, notes = _meter(failure, plan)
    if failure is not whole and notes and not meter:  # the instrumented build may need what was cut
        meter, notes = _meter(whole, plan)
        failure = whole if meter else failure
    spent = time.monotonic() - began
    witnesses = ProgramWitnesses(failure, good, plan.seed)
    isolated = _isolate(failure, meter, notes, witnesses, replace(plan, seconds=plan.seconds - spent))
    found = replace(isolated.isolation, seconds=time.monotonic() - began)
    return failure, replace(isolated, isolation=found, reduced=failure.source if failure.unreduced else "")


def _isolate(
    failure: Failure,
    meter: Meter | None,
    notes: Sequence[str],
    source: WitnessSource,
    plan: Plan,
    weaker: Iterable[Witness] = (),
) -> Isolated:
    found = isolate(failure, meter, source, plan, weaker)
    found = weigh(found, plan.commit) if plan.commit else found
    toolchain = meter.toolchain if meter and found.profile else None
    return Isolated(failure.compiler.text, toolchain, replace(found, notes=(*notes, *found.notes)))


def _meter(failure: Failure, plan: Plan) -> tuple[Meter | None, list[str]]:
    """Only a build that shows the failure is used: the coverage of another would mislead."""
    if not plan.coverage:
        return None, []
    own = _own_build(failure.compiler, plan.builds)
    notes = (
        ["no build that was named is of this compiler's family and target"] if plan.builds and not own else []
    )
    if not (toolchain := own or toolchain_for(failure.compiler)):
        return None, notes
    try:
        meter = open_meter(toolchain)
        ruling = failure.judge(Probe(meter, failure).compiler(), failure.source)
    except (EnvironmentFailure, InputError) as error:
        return None, [*notes, f"{toolchain.name} cannot be used: {error}"]
    if ruling.outcome is not Outcome.FAIL:
        why = f": {first_error(ruling.output)}" if ruling.outcome is Outcome.UNKNOWN else ""
        return None, [*notes, f"the failure does not show in {toolchain.name}, so it was not used{why}"]
    return meter, notes


def _own_build(compiler: Compiler, builds: Iterable[OwnBuild]) -> Toolchain | None:
    own = [describe_build(each.cc, each.source, each.build) for each in builds]
    own = [each for each in own if each.family == compiler.family.name]
    # One Clang has many back ends. If it lacks this one, the failure does not show in it.
    own = [each for each in own if compiler.family.llvm or compiler.arch.name in each.arches]
    return min(own, key=lambda each: each.version != compiler.version, default=None)
