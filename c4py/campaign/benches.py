"""Open a job's compilers, and draw their flags."""

import functools
import operator
from dataclasses import dataclass, replace

from c4py.campaign.job import Job, batch_of
from c4py.campaign.subjects import rng_for
from harness.bench import Bench, open_bench
from litmus.capabilities import Capabilities
from targets.compilers.dealer import Dealer
from targets.compilers.dialect import draw_dialect
from targets.compilers.support import supports
from targets.compilers.weakening import Weakening
from targets.flags.draw import draw_flags

#: How many a job has, with equal odds.
_WEAKENINGS = (0, 0, 1, 1, 2)


@dataclass(frozen=True)
class Benches:
    """Each has the job's flags."""

    tested: Bench
    probed: Bench  # is asked what the tested one can build; of a mutant, the plain compiler
    baseline: Bench | None
    seed: int  # of the job's subjects

    def capabilities(self) -> Capabilities:
        bench = self.probed
        each = (supports(cc, bench.destination) for cc in bench.compilers)
        common = functools.reduce(operator.and_, each)
        return replace(common, any_failure_order=bench.language.takes_any_failure_order)


def draw_benches(job: Job) -> Benches:
    entry, tested = job.entry, open_bench(job.entry.target)
    # The baseline is opened in any case, or else only the jobs that find something would fail.
    baseline = tested.with_cc(entry.baseline) if entry.baseline else None
    probed = baseline if baseline and entry.baseline_is_same_build else tested
    # Architectures and methods draw their flags apart, so that each makes other code of the same subjects.
    seed = rng_for(job.seed, 0, f"{tested.base.arch} {tested.target.method}").getrandbits(63)
    number = job.flags_of
    rng = rng_for(seed, number, "partners")
    partner_flags = [draw_flags(each, None, rng) if entry.random_flags else () for each in tested.partners]
    rng, sets = rng_for(seed, number, "flags"), entry.flag_sets or [()]
    # The turns of one batch get different sets.
    flags = sets[
        (rng_for(seed, batch_of(number, entry.turns), "sets").randrange(len(sets)) + number) % len(sets)
    ]
    if entry.random_flags:
        fixed, dealer = probed.base.with_flags(flags), Dealer(seed, number)
        flags += (*draw_dialect(fixed, dealer), *draw_flags(fixed, probed.destination, rng, dealer))
    weakens = entry.random_flags and _takes_weakenings(tested)
    weakenings = rng.sample(list(Weakening), rng.choice(_WEAKENINGS)) if weakens else []
    return Benches(
        tested.with_flags(flags).with_partner_flags(partner_flags).with_weakenings(weakenings),
        probed.with_flags(flags).with_partner_flags(partner_flags),
        baseline and baseline.with_flags(flags).with_weakenings(weakenings),
        job.seed if entry.shares_subjects else seed,
    )


def _takes_weakenings(bench: Bench) -> bool:
    """What a weak processor's standard mapping adds is known only for C, so its back end gets only that."""
    tool = bench.base
    return tool.reads_ir and bench.target.checks and (tool.emits_ir or not tool.arch.weak)
