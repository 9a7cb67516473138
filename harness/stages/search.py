"""Find the step of a compile that first adds a wrong state, by judging the IR between its passes.

The last pass that a failure needs is often innocent: it only brings the code into the shape that a later step
gets wrong. A pass is named here because the module is right before it and wrong after it.
"""

import bisect
import functools
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

from harness.stages.commands import InIr, back_end_command, lowering_command, optimiser_command
from harness.stages.dumps import Dump, Trace, back_end_of, back_end_trace, optimiser_trace, with_limit
from harness.stages.stage import Part, Stage
from targets.compilers.compile import attempt, input_of
from targets.compilers.compiler import Compiler
from targets.compilers.lto import uses_lto

#: Whether the source fails under a compiler, which has more flags than the failing one. None if unknown.
InCode = Callable[[Compiler], bool | None]

#: So many modules that cannot be judged end a search, since each may have used up its time.
_MOST_UNKNOWN = 12
_FENCE = re.compile(r"^\s+fence ", re.MULTILINE)
#: A machine instruction with a note of the memory that it accesses, or a barrier, which has no register.
_ACCESS = re.compile(r"^(?:\d+B)?\s+(.* :: \(.*|[A-Z][^%$\n]*)$", re.MULTILINE)
_INCIDENTAL = re.compile(r"%[\w.:]+|\b(?:killed|dead|renamable|undef) ")
_JUDGED = "the IR allows the state after this pass, and not before it"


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
class _Step:
    """From a module that is right to one that is wrong. Those between them could not be judged."""

    before: Dump
    passes: Sequence[Dump]

    def stage(self, part: Part) -> Stage:
        names = list(dict.fromkeys(each.name or "the link" for each in self.passes))
        stage = Stage(part, "", self.before.text, self.passes[-1].text)
        if len(names) == 1:
            return replace(stage, name=names[0], note=_JUDGED)
        return replace(stage, note=f"one of {', '.join(names)}: the IR between them cannot be judged")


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
        if not (step := self._faulty_step(modules)):
            return None
        stage = step.stage(Part.OPTIMISER)
        if not (stage.name and self.detailed):
            return stage
        return replace(stage, command=optimiser_command(compiler, stage.name, stage.before, self.in_ir))

    def _faulty_step(self, modules: Sequence[Dump]) -> _Step | None:
        """A bisection that steps around what cannot be judged. None unless it has seen both answers."""
        right, wrong, unknown = -1, len(modules), set[int]()
        while len(unknown) < _MOST_UNKNOWN:
            if not (open_ := [at for at in range(right + 1, wrong) if at not in unknown]):
                break
            at = open_[len(open_) // 2]
            if (shows := self.in_ir(modules[at].text)) is None:
                unknown.add(at)
            elif shows:
                wrong = at
            else:
                right = at
        found = right >= 0 and wrong < len(modules)
        return _Step(modules[right], modules[right + 1 : wrong + 1]) if found else None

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
        step = self._faulty_step(modules) if self.in_ir(modules[-1].text) is not False else None
        if not step or not (stage := step.stage(Part.BACK_END)).name:
            return None
        # Fences that stand in for an access's order mean what the target says, which is more than IR does.
        if len(_FENCE.findall(stage.after)) > len(_FENCE.findall(modules[0].text)):
            return None
        option = step.passes[-1].option
        return replace(stage, command=lowering_command(self.compiler, option, stage.before, self.in_ir))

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
            return replace(
                stage, note=f"{stage.note}; it needs {after.name}, which may only prepare the code"
            )
        note = "the state first shows when this pass runs, and the pass changes an access or a barrier"
        return replace(stage, name=after.name, note=note)


def _accesses(machine_code: Dump) -> list[str]:
    return [_INCIDENTAL.sub("", each) for each in _ACCESS.findall(machine_code.text)]
