"""A compiler with a way to see what its code does, which is all that campaigns and triage know of either."""

import functools
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

from harness.abi import unless_other_abi
from harness.language import TargetLanguage, common_language, in_language, translated, unless_valid
from harness.levels import cannot_judge
from harness.observation import Case, Effort, Observation
from harness.programs.program import WholeProgram
from harness.target import METHODS, Target
from litmus.errors import EnvironmentFailure, InputError
from litmus.unknown import Cause
from targets.compilers.choose import machine_for
from targets.compilers.compiler import Compiler, identify
from targets.compilers.flags import foreign_abi, runnable
from targets.compilers.weakening import Weakening
from targets.machines.machine import Machine

if TYPE_CHECKING:
    from harness.check.verdicts import Checked
    from harness.programs.build import Build


@dataclass(frozen=True)
class Bench:
    """A target whose compiler and machine were found. ``flags`` are those added to the user's command."""

    target: Target
    base: Compiler
    machine: Machine  # where the code runs; the compiler's host if the method runs none
    flags: tuple[str, ...] = ()
    partners: tuple[Compiler, ...] = ()  # of the target, without their added flags

    @property
    def compiler(self) -> Compiler:
        weakenings = self.target.weakenings if self.base.reads_ir else ()
        return replace(self.base.with_flags(self.flags), weakenings=weakenings)

    @property
    def compilers(self) -> list[Compiler]:
        """Its own, and then those that it is mixed with."""
        partners = zip(self.partners, self.target.partners, strict=True)
        return [self.compiler, *(base.with_flags(partner.flags) for base, partner in partners)]

    @property
    def destination(self) -> Machine | None:
        """The machine that limits which instructions the compiler may use, if any does."""
        return self.machine if self.target.runs else None

    def with_flags(self, flags: Sequence[str]) -> "Bench":
        """With these added flags in place of the present ones."""
        return replace(self, flags=tuple(flags))

    def with_partner_flags(self, flags: Sequence[Sequence[str]]) -> "Bench":
        """With these added flags, a list for each partner, in place of the present ones."""
        pairs = zip(self.target.partners, flags, strict=True)
        partners = tuple(replace(partner, flags=tuple(each)) for partner, each in pairs)
        return replace(self, target=replace(self.target, partners=partners))

    def unmixed(self) -> Iterator["Bench"]:
        """Each of its compilers alone, with the flags that it has here."""
        alone = replace(self.target, partners=())
        yield replace(self, target=alone, partners=())
        for partner in self.target.partners:
            yield open_bench(replace(alone, cc=partner.cc, family=None)).with_flags(partner.flags)

    def with_weakenings(self, weakenings: Sequence[Weakening]) -> "Bench":
        return replace(self, target=replace(self.target, weakenings=tuple(weakenings)))

    def with_cc(self, cc: str) -> "Bench":
        """Another compiler on the same machine, with the same added flags."""
        return open_bench(replace(self.target, cc=cc)).with_flags(self.flags)

    def reader(self) -> "Bench":
        """The same command, with its machine code checked and not run."""
        return open_bench(replace(self.target, method="check", machine="")).with_flags(self.flags)

    @property
    def language(self) -> TargetLanguage:
        return common_language(self.compilers)

    def own(self, case: Case) -> Case:
        """The case as this bench judges it: in its language and layout, with the states that those allow."""
        if isinstance(case.test, WholeProgram):
            from harness.programs.method import own

            return own(case, self.build(case.test))
        found = translated(case, self.language)
        if isinstance(found, Case) and self.base.reads_ir and self.target.checks:
            from harness.input_ir import with_input_states

            (wider,) = with_input_states([found], self.compiler, self.target.compile_seconds)
            return wider if isinstance(wider, Case) else found
        return found if isinstance(found, Case) else case

    # Each method is imported at its first use: most commands need one or neither, and both are slow to load.

    def build(self, program: WholeProgram) -> "Build":
        from harness.programs.build import build_of

        return build_of(program, self.compiler, self.target.compile_seconds)

    def observe(self, cases: Sequence[Case], effort: Effort) -> list[Observation]:
        """One for each case. A failure is not yet a finding: see ``harness.judge``."""
        tests = [case for case in cases if not isinstance(case.test, WholeProgram)]
        observed = iter(self._observe_tests(tests, effort) if tests else ())
        return [
            self._observe_program(case.test, case.model, effort)
            if isinstance(case.test, WholeProgram)
            else next(observed)
            for case in cases
        ]

    def _observe_program(self, program: WholeProgram, model: str, effort: Effort) -> Observation:
        """It is bad input only if the user's own command refuses it, and not if a drawn flag does."""
        from harness.programs.method import observe

        try:
            return observe(self.build(program), model, self.target, self.machine, effort)
        except InputError as error:
            if not self.flags:
                raise
            self.with_flags(())._observe_program(program, model, effort)  # may raise in its turn
            return Observation.unknown(Cause.UNSUPPORTED, error.cause)

    def _observe_tests(self, cases: Sequence[Case], effort: Effort) -> list[Observation]:
        if self.target.checks:
            return [each.seen for each in self.check(cases, effort)]
        if self.target.only_compiles:
            from harness import compiling

            cases, layout = self._translated(cases)[0], self.language.layout
            observed = compiling.observe(cases, self.compiler, self.target.compile_seconds)
            return [
                unless_valid(case.test, layout) or seen for case, seen in zip(cases, observed, strict=True)
            ]
        from harness.stress.method import observe

        cases, doubts = self._translated(cases)
        observed = observe(cases, self.compiler, self.machine, self.target.compile_seconds, effort)
        return list(map(self._verdict, cases, observed, doubts))

    def check(self, cases: Sequence[Case], effort: Effort) -> Iterator["Checked"]:
        """The machine code's observations as they come, each with the code that it is about."""
        from harness.check.verdicts import check
        from harness.input_ir import check_tool

        cases, doubts = self._translated(cases)
        if self.base.reads_ir and not self.partners:
            results = check_tool(cases, self.compiler, self.target.compile_seconds, effort)
        else:
            results = check(cases, self.compilers, self.target.compile_seconds, effort)
        for case, each, doubt in zip(cases, results, doubts, strict=True):
            seen = self._verdict(case, each.seen, doubt)
            yield each if seen is each.seen else replace(each, seen=seen, witness=None, complete=False)

    def _translated(self, cases: Sequence[Case]) -> tuple[list[Case], list[Observation | None]]:
        """A test whose states in this language are not known is still compiled, and has a doubt."""
        language = self.language
        found = [translated(case, language) for case in cases]
        return [
            each if isinstance(each, Case) else replace(case, test=in_language(case.test, language))
            for case, each in zip(cases, found, strict=True)
        ], [None if isinstance(each, Case) else each for each in found]

    def _verdict(self, case: Case, seen: Observation, doubt: Observation | None) -> Observation:
        if doubt and not seen.verdict.at_compile_time:
            return doubt
        # No added flag changes the ABI, so only the user's own commands are probed.
        return unless_other_abi(case.test, seen, [self.base, *self.partners])

    def reproducer(self, case: Case, at_compile_time: bool = False) -> Mapping[str, str]:
        """Files, by name, that show the failure without c4py."""
        if isinstance(case.test, WholeProgram):
            from harness.programs import method

            return method.reproducer(self.build(case.test), case.model, at_compile_time)
        (case,), _ = self._translated([self.own(case)])
        seconds = self.target.compile_seconds
        if self.target.runs:
            from harness.stress.reproducer import reproducer

            return reproducer(case, self.compiler, self.machine, seconds, at_compile_time)
        from harness.check.evidence import evidence

        return evidence(case, self.compilers, seconds, at_compile_time)


def _can_be_judged(compiler: Compiler) -> bool:
    return compiler.has_row or compiler.emits_ir


def open_as_far_as_possible(target: Target) -> Bench:
    """With the target's method, unless its code can only be compiled and nothing else depends on more."""
    if target.machine or target.partners or _can_be_judged(target.compiler()):
        return open_bench(target)
    return open_bench(replace(target, method="compile"))


@functools.lru_cache(maxsize=1024)
def open_bench(target: Target) -> Bench:
    """Raises ``EnvironmentFailure`` where the target's method has no means to judge this compiler's code."""
    if target.method not in METHODS:
        raise InputError(f"unknown method {target.method!r}; choose from {', '.join(METHODS)}")
    compiler = target.compiler()
    machine = compiler.host
    if compiler.emits_ir and target.runs:
        raise EnvironmentFailure(f"{target.cc} gives IR, which can be checked but not run")
    if not (_can_be_judged(compiler) or target.only_compiles):
        raise EnvironmentFailure(f"{cannot_judge(compiler.arch.name)}, and can only compile it")
    if target.runs:
        machine = machine_for(compiler, target.place(target.machine) if target.machine else None)
        if obstacle := foreign_abi(compiler) or runnable(compiler, machine):
            raise EnvironmentFailure(f"{machine.name} cannot run the code of {target.cc}: {obstacle}")
    partners = tuple(identify(partner.cc, compiler.host) for partner in target.partners)
    common_language([compiler, *partners])  # raises for a C++ compiler with no <atomic>
    if partners and any(each.emits_ir for each in (compiler, *partners)):
        raise InputError("only machine code can be mixed, and one of these compilers gives IR")
    if partners:
        from harness.check.mixing import require_one_abi

        require_one_abi([compiler, *partners])
    return Bench(replace(target, cc=compiler.text, machine=machine.name), compiler, machine, (), partners)
