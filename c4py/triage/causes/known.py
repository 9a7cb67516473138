"""A fault that a campaign knows of, and how to tell that a test or a compiler may have it."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from enum import StrEnum

from c4py.finding.cause import RootCause, Witness
from c4py.finding.finding import Finding
from harness.bench import Bench
from harness.target import Target
from litmus.test import Test
from targets.compilers.options import experimental_options, options_of, program_and_options, words_of
from transforms.shrink.context import context_of


class Fate(StrEnum):
    """What becomes of the failures that a fault explains. The last two are also the names of counts."""

    REPORTED = "reported"
    SUPPRESSED = "suppressed"
    SHARED = "baseline"


@dataclass(frozen=True)
class Known:
    id: str
    cause: RootCause
    witness: Witness
    fate: Fate = Fate.REPORTED
    only: frozenset[str] = frozenset()  # the compilers for which it holds; empty for all
    #: For each compiler that was tried, whether it has the fault. None if that cannot be told.
    presence: Mapping[str, bool | None] = field(default_factory=dict)
    hit_rate: float = 0.0  # among the tests that have its operations

    def holds_for(self, compilers: str) -> bool:
        return not self.only or compilers in self.only

    def is_cause_of(self, finding: Finding) -> bool:
        cause = finding.cause
        return bool(cause and self.holds_for(finding.target.compilers) and self.cause.covers(cause))


def known_from(name: str, finding: Finding) -> Known:
    """For a finding whose cause is measured."""
    assert finding.cause
    witness = witness_of(finding.case.test.text, finding.target, finding.flags, finding.banner)
    return Known(name, finding.cause, witness, presence={finding.target.compilers: True})


def witness_of(test: str, target: Target, flags: tuple[str, ...], version: str) -> Witness:
    """Of the user's own options it has those that choose how code is made on any target."""
    own = program_and_options(target.cc)[1]
    chosen = words_of(each for each in own if each[0].startswith("-O") or experimental_options(["cc", *each]))
    return Witness(test, (*chosen, *flags), version, target.weakenings)


def has_flags_of(witness: Witness, bench: Bench) -> bool:
    """Whatever their levels of optimisation."""
    present = program_and_options(bench.compiler.command)[1]
    return all(each in present or each[0].startswith("-O") for each in options_of(witness.flags))


def options_in(bench: Bench) -> tuple[str, ...]:
    return tuple(sorted({each for cc in bench.compilers for each in experimental_options(cc.command)}))


def lineage(bench: Bench) -> tuple[str, str]:
    """The family of its compilers, and that of their target."""
    arch = bench.base.arch
    return " + ".join(sorted({each.family.name for each in bench.compilers})), arch.family or arch.name


def may_show(cause: RootCause, test: Test) -> bool:
    """Whether the test has all that the fault is known to need."""
    return (
        bool(cause.operations)
        and all(pattern.occurs_in(test) for pattern in cause.operations)
        and context_of(test).issuperset(cause.context)
    )
