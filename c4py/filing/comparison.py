"""Hold the faulty compiler against the others at hand, and find what the right code has."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

from c4py.filing.listing import suspects
from c4py.filing.others import other_family, other_flags, other_releases, release_of
from c4py.filing.patterns import Pattern, telling_pattern
from c4py.filing.reproducer import Reproducer, Trial, Way
from c4py.filing.text import code
from harness.observation import Verdict
from targets.compilers.compiler import Compiler, version_of
from targets.compilers.options import not_overridden, program_and_options, words_of

_LIBATOMIC = "__atomic_"


@dataclass(frozen=True)
class Comparison:
    reproducer: Reproducer
    own: Trial
    baseline: Compiler | None = None  # the compiler before a patch

    @cached_property
    def unpatched(self) -> Trial | None:
        """The baseline, if it passes. Its code is the likeliest to differ only in the fault."""
        trial = self.reproducer.attempt(self.baseline) if self.baseline and not self.reproducer.mix else None
        return trial if trial and trial.fails is False else None

    @cached_property
    def releases(self) -> list[Trial]:
        """Of its own family. Where a try takes seconds, only the newest is tried, or none."""
        reproducer = self.reproducer
        others = other_releases(self.own.compiler)
        if reproducer.mix or (reproducer.way is Way.RUNNING and len(reproducer.source.threads) > 1):
            return []
        hangs = reproducer.finding.kind in (Verdict.COMPILER_TIMEOUT, Verdict.RUN_TIMEOUT)
        return list(map(reproducer.attempt, others[-1:] if hangs else others))

    @cached_property
    def passing_releases(self) -> list[Trial]:
        """The likeliest to differ only in the fault come first: the next newer ones, then the next older."""
        own, passing = version_of(self.own.compiler), [each for each in self.releases if each.fails is False]
        older = [each for each in passing if version_of(each.compiler) < own]
        return [*passing[len(older) :], *reversed(older)]

    @cached_property
    def stranger(self) -> Trial | None:
        """Of another family."""
        other = other_family(self.own.compiler) if self.reproducer.way is Way.MODEL else None
        return self.reproducer.attempt(other) if other and not self.reproducer.mix else None

    @cached_property
    def cure(self) -> Trial | None:
        """The same compiler with the first other flags under which it passes."""
        if self.reproducer.mix or self.reproducer.way is Way.RUNNING:
            return None
        trials = map(self.reproducer.attempt, other_flags(self.own.compiler))
        return next((each for each in trials if each.fails is False), None)

    @cached_property
    def right(self) -> list[Trial]:
        """At most two, with the one to show first."""
        others = [self.stranger] if self.stranger and self.stranger.fails is False else []
        kin = [self.unpatched] if self.unpatched else self.passing_releases[:1]
        if kin or not self.cure:
            return [*kin, *others]
        # With no optimiser, the code is mostly spills.
        return [*others, self.cure] if "-O0" in self.cure.compiler.command else [self.cure, *others]

    @cached_property
    def functions(self) -> list[str]:
        """Those that may be wrong, the likeliest first."""
        right = self.right[0].code if self.right else None
        return suspects(self.own.code, right) if self.own.code and right else []

    @cached_property
    def assembly(self) -> str:
        return self.reproducer.assembly(self.own.compiler)

    @cached_property
    def pattern(self) -> Pattern | None:
        """One that all the right code meets, or else the first."""
        if not (wrong := self.own.code) or not self.functions:
            return None
        right = [self.reproducer.assembly(each.compiler) for each in self.right]
        # What libatomic does inside a call shows in no pattern.
        right = [each for each in right if (_LIBATOMIC in each) == (_LIBATOMIC in self.assembly)]
        found = (
            telling_pattern(wrong.table, function, wrong.bounds(function), self.assembly, right[:count])
            for count in range(len(right), 0, -1)
            for function in self.functions
        )
        return next(filter(None, found), None)

    @property
    def function(self) -> str:
        """The one to show. Empty if no right code tells."""
        return self.pattern.function if self.pattern else next(iter(self.functions), "")

    def name_of(self, trial: Trial) -> str:
        """By its release, or by how its flags differ."""
        if trial is self.unpatched:
            return "the baseline"
        if trial is self.own or trial.compiler.version != self.own.compiler.version:
            return release_of(trial.compiler)
        own, other = (program_and_options(each.compiler.command)[1] for each in (self.own, trial))
        added, dropped = [each for each in other if each not in own], not_overridden(own, other)
        return " ".join(["with", *words_of(added)] if added else ["without", *words_of(dropped)])

    def releases_sentence(self) -> str:
        trials = sorted([self.own, *self.releases], key=lambda each: version_of(each.compiler))
        trials += [self.stranger] if self.stranger and self.stranger.fails is not None else []
        words = {True: "Fails", False: "Passes", None: "Could not be judged"}
        groups = {
            word: [each.compiler for each in trials if each.fails is fails] for fails, word in words.items()
        }
        said = [f"{word}: {_listed(compilers)}." for word, compilers in groups.items() if compilers]
        if self.unpatched:
            said.append("The baseline passes.")
        elif not self.passing_releases and self.cure:
            how, _, flags = self.name_of(self.cure).partition(" ")
            said.append(
                f"It also passes {how} {code(flags)}."
                if groups["Passes"]
                else f"It passes {how} {code(flags)}."
            )
        return " ".join(said)


def _listed(compilers: Sequence[Compiler]) -> str:
    """As in "clang 16.0.6, 19.1.7, gcc 12.2.0"."""
    return ", ".join(
        each.version if at and compilers[at - 1].family.name == each.family.name else release_of(each)
        for at, each in enumerate(compilers)
    )
