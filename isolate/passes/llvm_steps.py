"""Narrow a failure of LLVM to one step of its compile: a stage, a pass, and then one transformation."""

import bisect
import functools
import re
import time
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

from harness.stages.dumps import optimiser_trace, printed, read_trace
from harness.stages.stage import Part, Stage
from isolate.coverage.profile import FRONT_END
from isolate.failure import Failure, Kind, Outcome
from isolate.passes.blame import pass_limit, passes_run
from isolate.passes.losses import EMISSION, Loss
from isolate.passes.steps import Flags, Step
from targets.compilers.compile import attempt
from targets.compilers.compiler import PROBE_SECONDS, TRIVIAL, Compiler

BACK_END = "back end"
_TITLES = {FRONT_END: "the front end", BACK_END: "the back end", EMISSION: "the emission of instructions"}
_COUNTER = re.compile(r"^([\w-]+) *: \{(\d+),", re.MULTILINE)
_NEVER = 10**9
_MOST_DOUBLINGS = 20


def llvm_steps(
    failure: Failure, bisected: Step | None, stage: Stage | None, lost: Sequence[Loss], deadline: float
) -> tuple[Step, ...]:
    """From coarse to fine. ``bisected`` is the last optional pass that the failure needs.

    That pass may only have prepared the code, so a stage that adds the state or loses an order comes first.
    """
    if failure.kind is Kind.HANG:  # each finer step would cost more time-outs
        return (bisected,) if bisected else tuple(_last_to_start(failure))
    step = _of_optimiser(failure, stage) if stage and stage.part is Part.OPTIMISER else None
    if not step and (required := _required(failure.compiler, _suspects(bisected, stage, lost))):
        return (required,)
    if not (step := step or bisected or _first_to_break(failure, deadline)):
        return ()
    steps = (step, *_transformation(failure, step, deadline))
    stop = _end_after(failure, step)
    return tuple(replace(each, before=(*each.before, *stop), after=(*each.after, *stop)) for each in steps)


def _of_optimiser(failure: Failure, stage: Stage) -> Step | None:
    compiler = failure.compiler
    for each in optimiser_trace(compiler, failure.source, failure.seconds).modules:
        if each.number and (each.name, each.text) == (stage.name, stage.after):
            return _pass_step(compiler, each.name, each.number)
    return None


def _first_to_break(failure: Failure, deadline: float) -> Step | None:
    """A pass that leaves invalid IR crashes whatever runs next, and each time in another way."""
    compiler = failure.compiler

    @functools.cache
    def outcome(limit: int) -> Outcome | None:
        return failure.ask(pass_limit(compiler, limit)).outcome if time.monotonic() < deadline else None

    if failure.kind is not Kind.CRASH or outcome(0) is not Outcome.PASS:
        return None
    ran = passes_run(compiler.with_flags(pass_limit(compiler, _NEVER)), failure.source, failure.seconds)
    first = bisect.bisect_left(range(len(ran)), True, key=lambda limit: outcome(limit) is not Outcome.PASS)
    if first not in ran or outcome(first) in (None, Outcome.PASS):
        return None
    return _pass_step(compiler, ran[first][0], first)


def _last_to_start(failure: Failure) -> Iterator[Step]:
    compiler = failure.compiler
    if ran := passes_run(compiler.with_flags(pass_limit(compiler, _NEVER)), failure.source, failure.seconds):
        yield _pass_step(compiler, ran[max(ran)][0], max(ran))


def _pass_step(compiler: Compiler, name: str, number: int) -> Step:
    return Step(name, f"the pass {name}", pass_limit(compiler, number - 1), pass_limit(compiler, number))


def _end_after(failure: Failure, step: Step) -> Flags:
    """Flags that skip the back end, if the step is before it. It would blur the step's counts."""
    whole, only_ir = failure.compiler.with_flags(step.after), failure.compiler.clang_flags("-emit-llvm")
    ran = (passes_run(each, failure.source, failure.seconds) for each in (whole, whole.with_flags(only_ir)))
    return failure.compiler.clang_flags("-emit-llvm-only") if next(ran) == next(ran) else ()


def _suspects(bisected: Step | None, stage: Stage | None, lost: Sequence[Loss]) -> list[str]:
    """The stages to measure in place of ``bisected``, the likeliest first."""
    losing = [loss.stage for loss in lost]
    if not stage:
        return [] if bisected else losing
    if stage.part is Part.FRONT_END:
        return [FRONT_END]
    if stage.name:
        return [] if bisected and stage.name == bisected.name else [stage.name]
    return [*(name for name in losing if name != FRONT_END), BACK_END] if stage.part is Part.BACK_END else []


def _required(compiler: Compiler, names: Sequence[str]) -> Step | None:
    """A stage that cannot be turned off is measured by ending the compile before it and after it."""
    bounds = stage_bounds(compiler) if names and not compiler.reads_ir else {}
    for name in filter(bounds.__contains__, names):
        return Step(name, _TITLES.get(name, f"the pass {name}"), *bounds[name])
    return None


def stage_bounds(compiler: Compiler) -> Mapping[str, tuple[Flags, Flags]]:
    """For Clang's stages, the flags that end a compile just before each, and just after it."""
    only_ir, no_passes = map(compiler.clang_flags, ("-emit-llvm-only", "-disable-llvm-passes"))
    bounds = {
        FRONT_END: (compiler.clang_flags("-fsyntax-only"), (*only_ir, *no_passes)),
        BACK_END: (only_ir, ()),
    }
    dumps = read_trace(
        printed(compiler.with_flags(no_passes), TRIVIAL, PROBE_SECONDS, "-print-after-all")
    ).dumps
    options = [each.option for each in dumps]

    def stop(side: str, option: str) -> Flags:
        return (*compiler.clang_flags("-emit-codegen-only"), *compiler.llvm_flags(f"-stop-{side}={option}"))

    for each in dumps:
        if each.option and options.count(each.option) == 1:
            bounds[each.name] = stop("before", each.option), stop("after", each.option)
            bounds[EMISSION] = stop("after", each.option), ()
    return bounds


def _transformation(failure: Failure, step: Step, deadline: float) -> Iterator[Step]:
    """The first with which the failure shows, by a debug counter of the pass. Not every build has them."""
    compiler = failure.compiler

    def counted(flags: Flags) -> dict[str, int]:
        printing = compiler.with_flags((*flags, *compiler.llvm_flags("-print-debug-counter")))
        said = attempt(printing, failure.source, failure.seconds).messages
        return {name: int(count) for name, count in _COUNTER.findall(said)}

    def allowing(name: str, count: int) -> Flags:
        chunk = f"0-{count - 1}" if count > 1 else "0" if count else str(_NEVER)
        return (*step.after, *compiler.llvm_flags(f"-debug-counter={name}={chunk}"))

    @functools.cache
    def outcome(name: str, count: int) -> Outcome:
        return failure.ask(allowing(name, count)).outcome if time.monotonic() < deadline else Outcome.UNKNOWN

    before, after = counted(step.before), counted(step.after)
    for name, least in before.items():
        # A pass that crashes prints no counts, so any counter may be its own.
        if after.get(name) == least or outcome(name, least) is not Outcome.PASS:
            continue
        counts = (least + (1 << power) for power in range(_MOST_DOUBLINGS))
        enough = next((count for count in counts if outcome(name, count) is not Outcome.PASS), least + 1)
        first = bisect.bisect_left(
            range(enough), True, lo=least + 1, key=lambda count: outcome(name, count) is Outcome.FAIL
        )
        if (outcome(name, first - 1), outcome(name, first)) == (Outcome.PASS, Outcome.FAIL):
            title = f"step {first} of the debug counter {name}"
            yield Step(step.name, title, allowing(name, first - 1), allowing(name, first))
            return
