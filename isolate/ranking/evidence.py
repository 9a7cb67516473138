"""Measure the failing compile and its neighbours with an instrumented build."""

import functools
import re
import shlex
import tempfile
import time
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from pathlib import Path

import numpy as np

from isolate.coverage.background import ALL, ordinary_programs
from isolate.coverage.profile import Invocation, Meter, Profile, Tracer
from isolate.failure import Failure, Kind, Outcome
from isolate.families.bandit import Feedback
from isolate.families.witness import WitnessSource
from isolate.passes.configurations import DisablingFlag, Search
from isolate.passes.steps import Flags, Step
from isolate.ranking.spectrum import Run, Spectrum, Vector
from isolate.ranking.topics import relevance
from isolate.settings import Level
from targets.compilers.command import program_words
from targets.compilers.compile import input_of
from targets.compilers.compiler import Compiler, identify
from targets.machines.janitor import scratch_folder

#: How many times slower than the stock compiler an instrumented one may be.
_SLOWDOWN = 6
_HANG_SECONDS = 5.0
_MOST_CONFIGURATIONS = 6
#: A function that an ordinary program runs under the user's flags counts as run by this share of compiles.
_USUAL_SHARE = 0.7
_VARIABLE = re.compile(r"\w+=.*", re.DOTALL)


@dataclass
class Evidence:
    """The coverage that was measured before the deadline."""

    profile: Profile
    spectrum: Spectrum
    failing: Run
    usual: Vector  # the share of ordinary compiles that run each site
    lean: Run | None = None  # the failing compile with all off that it does not need
    passes: dict[str, Vector] = field(default_factory=dict)  # what each pass of that compile executed
    stack: tuple[str, ...] = ()
    steps: dict[Step, Vector] = field(
        default_factory=dict
    )  # the share of each site's runs that is the step's
    disabled: dict[DisablingFlag, Run] = field(default_factory=dict)
    configurations: list[Run] = field(default_factory=list)  # passing, and near the user's command
    witnesses: list[Run] = field(default_factory=list)  # passing programs
    failing_variants: list[Run] = field(default_factory=list)  # programs that still fail
    empty: Run | None = None  # a program with nothing in it, under the user's command
    relevance: Vector | None = None  # of each site's name to the program, where sites are whole functions
    order_words: Vector | None = None  # how much each site speaks of orders, if the fault is a wrong state

    @property
    def leanest(self) -> Run:
        return self.lean or self.failing


class Probe:
    """The instrumented build, run with the variables and flags of the failing command."""

    def __init__(self, meter: Meter, failure: Failure) -> None:
        self.meter, self.failure = meter, failure
        command, own = failure.compiler.command, shlex.split(meter.toolchain.cc)
        head = program_words(command)
        self.env = dict(word.split("=", 1) for word in head if _VARIABLE.fullmatch(word))
        self.flags = command[len(head) :]
        arch = failure.compiler.arch
        if failure.compiler.family.name == "clang" and arch != identify([*own, *self.flags]).arch:
            # The failing command named its target in the program's name.
            self.flags = (f"--target={arch.triple}", *self.flags)
        if failure.compiler.family.name == "gcc":  # to quote the source in a crash's message runs much code
            self.flags = (*self.flags, "-fno-diagnostics-show-caret")
        self.seconds = _HANG_SECONDS if failure.kind is Kind.HANG else _SLOWDOWN * failure.seconds

    def compiler(self) -> Compiler:
        """For a judge. Its counters go to a scratch folder, and not into the user's build."""
        aside = scratch_folder() / "counters"
        env = {**self.env, "GCOV_PREFIX": aside, "LLVM_PROFILE_FILE": aside / "raw"}
        cc = self.meter.toolchain.cc
        words = ("env", *(f"{name}={value}" for name, value in env.items()), *shlex.split(cc), *self.flags)
        stock = self.failure.compiler
        return replace(identify(cc), command=words, arch=stock.arch, cxx=stock.cxx, takes_ir=stock.takes_ir)

    @contextmanager
    def compiling(self, flags: Flags, source: str | None = None, is_c: bool = False) -> Iterator[Invocation]:
        """With ``is_c``, ``source`` is C even if the failing program is IR."""
        compiler = replace(self.failure.compiler, takes_ir=False) if is_c else self.failure.compiler
        name, data = input_of(compiler, self.failure.source if source is None else source)
        family = compiler.family
        mode = (
            ("-w", "-c")
            if not compiler.reads_ir
            else family.ir_flags
            if family.emits_ir
            else family.object_flags
        )
        arguments = [*self.flags, *flags, *family.quiet_flags, *mode, name]
        with tempfile.TemporaryDirectory(dir=scratch_folder()) as folder:
            Path(folder, name).write_bytes(data)
            yield Invocation([*arguments, "-o", "test.o"], Path(folder), self.seconds, self.env)

    def profile(self, flags: Flags = (), source: str | None = None, is_c: bool = False) -> Profile:
        with self.compiling(flags, source, is_c) as call:
            return self.meter.measure(call)[1]


def gather(
    probe: Probe, search: Search, passes: Collection[str], ordinary: Profile, deadline: float
) -> Evidence | None:
    """The most informative compiles come first. None if the failing one leaves no counters."""
    profile = probe.profile()
    if not profile.functions:
        return None
    spectrum = Spectrum(profile)
    evidence = Evidence(profile, spectrum, spectrum.run(profile), spectrum.counts(ordinary) / ALL)

    @functools.cache
    def measured(flags: Flags, source: str | None = None, is_c: bool = False) -> Run | None:
        if not flags and source is None:
            return evidence.failing
        found = probe.profile(flags, source, is_c) if time.monotonic() < deadline else None
        return spectrum.run(found) if found and found.functions else None

    if isinstance(probe.meter, Tracer):
        # A debug counter can stop a pass with its timer running, which GCC does not survive in a trace.
        with probe.compiling(tuple(flag for flag in search.lean if "-fdbg-cnt" not in flag)) as call:
            if trace := probe.meter.trace(call, passes):
                evidence.passes = {name: spectrum.counts(each) for name, each in trace.passes.items()}
                evidence.stack = trace.stack
    evidence.lean = measured(search.lean)
    for step in reversed(search.steps):
        if (after := measured(step.after)) and (before := measured(step.before)):
            evidence.steps[step] = (after.counts - before.counts).clip(min=0) / np.maximum(1, after.counts)
    if probe.failure.compiler.family.llvm:
        # Its ordinary programs are few, so also measure what these flags run on any program.
        for program in ordinary_programs():
            if run := measured((), program, is_c=True):
                evidence.usual = np.maximum(evidence.usual, _USUAL_SHARE * (run.counts > 0))
        by_function = np.array(relevance(probe.failure.source, spectrum.units[Level.FUNCTION]))
        evidence.relevance = by_function[spectrum.unit_of[Level.FUNCTION]]
    for flag in reversed(search.disabling):
        if run := measured(flag.passing):
            evidence.disabled[flag] = run
    evidence.empty = measured(search.lean, "void c4py_empty(void) {}\n", is_c=True)
    passing = [each.flags for each in search.tried if each.ruling.outcome is Outcome.PASS]
    # The levels stand at both ends of the list, and single passes between them.
    chosen = [*passing[: _MOST_CONFIGURATIONS // 2], *passing[-_MOST_CONFIGURATIONS // 2 :]]
    evidence.configurations = [*filter(None, map(measured, dict.fromkeys(chosen)))]
    if probe.failure.unreduced and (run := measured((), probe.failure.unreduced)):
        evidence.failing_variants.append(run)
    return evidence


def add_witnesses(
    evidence: Evidence, probe: Probe, source: WitnessSource, most: int, deadline: float
) -> None:
    for _ in range(most):
        if not (witness := source.propose(deadline)):
            return
        profile = probe.profile(source=witness.source)
        if not profile.functions:
            continue
        run = evidence.spectrum.run(profile)
        distances = [1 - _overlap(run, other) for other in evidence.witnesses]
        source.learn(witness, Feedback(run.likeness(evidence.failing), float(np.mean(distances or [0]))))
        (evidence.witnesses if witness.passes else evidence.failing_variants).append(run)


def _overlap(one: Run, other: Run) -> float:
    """Jaccard's index over the sites of the failing compile, since only those are ranked."""
    first, second = one.counts > 0, other.counts > 0
    return int(np.count_nonzero(first & second)) / max(1, int(np.count_nonzero(first | second)))
