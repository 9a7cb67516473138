"""Find the step of a compile that first adds a wrong state, by judging the IR between its passes.

The last pass that a failure needs is often innocent: it only brings the code into the shape that a later step
gets wrong. A pass is named here because the module is right before it and wrong after it.
"""

import bisect
import functools
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

from harness.stages.commands import back_end_command, lowering_command, optimiser_command
from harness.stages.dumps import Dump, Trace, back_end_of, back_end_trace, optimiser_trace, with_limit
from harness.stages.promises import has_invariant_loads, misdescribed, without_invariant_loads
from harness.stages.stage import Part, Stage
from harness.stages.steps import InIr, Step, faulty_step
from targets.compilers.compile import attempt, input_of
from targets.compilers.compiler import Compiler
from targets.compilers.lto import uses_lto

#: Whether the source fails under a compiler, which has more flags than the failing one. None if unknown.
InCode = Callable[[Compiler], bool | None]

_FENCE = re.compile(r"^\s+fence ", re.MULTILINE)
#: A lowering starts a loop of compare-exchanges with a plain load. It races, which no processor minds.
_FIRST_GUESS = re.compile(
    r"= load (?!atomic)(.*)(, align \d+.*\n  br label .*\n\n.*\n(?:  .*\n)*?  .* cmpxchg )"
)
#: A machine instruction with a note of the memory that it accesses, or a barrier, which has no register.
_ACCESS = re.compile(r"^(?:\d+B)?\s+(.* :: \(.*|[A-Z][^%$\n]*)$", re.MULTILINE)
_INCIDENTAL = re.compile(r"%[\w.:]+|\b(?:killed|dead|renamable|undef) ")


def find_stage(
    compiler: Compiler, source: str, seconds: float, in_ir: InIr, in_code: InCode, detailed: bool = True
) -> Stage | None:
    """``source`` fails under ``compiler``. None if that is not LLVM, or its IR cannot be judged.

    Unless ``detailed``, it looks for no pass of the back end and for no command, and so compiles only once.
    """
    if not compiler.family.llvm:
        return None
    return _Search(
        compiler, source, seconds, functools.cache(in_ir), functools.cache(in_code), detailed
    ).run()


@dataclass(frozen=True)
class _Search:
    compiler: Compiler
    source: str
    seconds: float
    in_ir: InIr
    in_code: InCode
    detailed: bool

    def run(self) -> Stage | None:
        compiler = self.compiler
        if compiler.reads_ir and not compiler.emits_ir:
            return self._in_back_end(input_of(compiler, self.source)[1].decode(), None)
        trace = optimiser_trace(compiler, self.source, self.seconds)
        if not (modules := trace.modules):
            return None
        if self.in_ir(modules[0].text):
            if compiler.reads_ir or compiler.takes_ir:
                return None
            return Stage(
                Part.FRONT_END, after=modules[0].text, note="the IR allows the state before any pass"
            )
        if self.in_ir(modules[-1].text) is False:
            return None if compiler.emits_ir else self._in_back_end(modules[-1].text, trace)
        if not (step := faulty_step(modules, self.in_ir)):
            return None
        stage, earlier = step.stage(Part.OPTIMISER), modules[: modules.index(step.before) + 1]
        if wrong := misdescribed(stage.before) - misdescribed(modules[0].text):
            promise = "denies in its attributes that a function synchronises"
            return self._first_to_promise(earlier, lambda module: bool(misdescribed(module) & wrong), promise)
        stage = self._with_command(stage, self.in_ir)
        if stage.command and has_invariant_loads(stage.before) and not has_invariant_loads(modules[0].text):
            without = replace(stage, before=without_invariant_loads(stage.before))
            if not self._with_command(without, self.in_ir).command:
                return self._first_to_promise(earlier, has_invariant_loads, "marks a load as invariant")
        return stage

    def _with_command(self, stage: Stage, shows: InIr) -> Stage:
        if not (stage.name and self.detailed):
            return stage
        return replace(stage, command=optimiser_command(self.compiler, stage.name, stage.before, shows))

    def _first_to_promise(
        self, modules: Sequence[Dump], has_it: Callable[[str], bool], promise: str
    ) -> Stage:
        at = next(at for at, each in enumerate(modules) if has_it(each.text))
        stage = Step(modules[at - 1], modules[at : at + 1]).stage(Part.OPTIMISER)
        note = f"it {promise}, and a later pass relies on that"
        return self._with_command(replace(stage, note=note, promise=promise), has_it)

    def _in_back_end(self, module: str, whole: Trace | None) -> Stage:
        """``whole`` is the trace of the compile, unless that is nothing but the back end."""
        compiler = self.compiler
        stage = Stage(Part.BACK_END, before=module, note="the IR that it is given does not allow the state")
        if uses_lto(compiler.command) or not self.detailed:
            return stage
        trace = back_end_trace(compiler, module, self.seconds)
        if lowering := self._in_lowering(trace.modules):
            return lowering
        after = attempt(back_end_of(compiler), module, self.seconds, assembly=True).output.decode(
            errors="replace"
        )
        stage = replace(stage, after=after, command=back_end_command(compiler, module, after))
        return self._with_machine_pass(stage, trace, whole.optional - trace.optional if whole else 0)

    def _in_lowering(self, modules: Sequence[Dump]) -> Stage | None:
        def in_ir(module: str) -> bool | None:
            return self.in_ir(_FIRST_GUESS.sub(r"= load atomic \1 monotonic\2", module))

        step = faulty_step(modules, in_ir) if in_ir(modules[-1].text) is not False else None
        if not step or not (stage := step.stage(Part.BACK_END)).name:
            return None
        # Fences that stand in for an access's order mean what the target says, which is more than IR does.
        if len(_FENCE.findall(stage.after)) > len(_FENCE.findall(modules[0].text)):
            return None
        return replace(
            stage, command=lowering_command(self.compiler, step.passes[-1].option, stage.before, in_ir)
        )

    def _with_machine_pass(self, stage: Stage, trace: Trace, earlier: int) -> Stage:
        """Machine instructions are judged only at the end, so here the optional passes are turned off."""

        def shows(passes: int) -> bool | None:
            return self.in_code(with_limit(self.compiler, earlier + passes))

        if not trace.optional or shows(0):
            return replace(stage, note=f"{stage.note}, and it needs no optional pass of its own")
        if shows(0) is None and shows(trace.optional) is None:
            return stage
        first = bisect.bisect_left(range(trace.optional), True, key=lambda passes: bool(shows(passes)))
        at = next((at for at, each in enumerate(trace.dumps) if first and each.number == first), None)
        if at is None or shows(first - 1) is not False or not shows(first):
            return stage
        before, after = trace.dumps[at - 1 : at + 1]
        if before.is_ir or after.is_ir or _accesses(before) == _accesses(after):
            note = f"{stage.note}; it needs {after.name}, which may only prepare the code"
            return replace(stage, note=note, needs=after.name)
        note = "the state first shows when this pass runs, and the pass changes an access or a barrier"
        return replace(stage, name=after.name, note=note, needs=after.name)


def _accesses(machine_code: Dump) -> list[str]:
    return [_INCIDENTAL.sub("", each) for each in _ACCESS.findall(machine_code.text)]
