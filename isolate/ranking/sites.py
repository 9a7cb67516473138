"""How suspect each site of the failing compile is: a product with one factor for each kind of evidence.

A fault in code that many compiles run would have been found long ago, so rarity is the base.
"""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from isolate.coverage.generated import DESCRIPTIONS
from isolate.coverage.profile import FRONT_END
from isolate.passes.clues import Diagnostics
from isolate.passes.configurations import DisablingFlag
from isolate.passes.knobs import KnobKind
from isolate.ranking.evidence import Evidence
from isolate.ranking.spectrum import Unit, Vector
from isolate.settings import Level

Mask = NDArray[np.bool_]

#: The factors for evidence that speaks against a site, and for evidence that nearly clears it.
PENALTY, _CLEARED = 0.3, 0.1
#: Shares of ordinary compiles: one too small for their number to measure, and one that is called few.
_UNSEEN, _FEW = 0.03, 0.1
_NAMED_FILE = 2.0  # the gain for each unit of a clue's weight
#: Few lines of a description's pattern can be seen to run, so it counts as a function of this many.
_PATTERN_LINES = 40
#: These report a failure, and so run in every failing compile and in no other.
_REPORTING_FILE = re.compile(
    r"diagnostic|pretty-print|/(input|langhooks|plugin|toplev|timevar|dbgcnt)\.c|^libiberty/|^llvm/lib/Support/",
    re.IGNORECASE,
)
_REPORTING_FUNCTION = re.compile(r"(\b|_)dump")


@dataclass(frozen=True)
class Suspicion:
    weights: Vector  # by site
    reasons: Sequence[Mapping[str, Mask]]  # in groups, each with the most telling first


def suspicion(diagnostics: Diagnostics, evidence: Evidence) -> Suspicion:
    passes = {
        f"the pass {name}": (weight, evidence.passes[name] > 0)
        for name, weight in sorted(diagnostics.passes.items(), key=lambda each: -each[1])
        if name in evidence.passes
    }
    prior = _prior(diagnostics, evidence) * _scope([*passes.values()], evidence)
    disabled = [run.counts == 0 for run in evidence.disabled.values()]
    witnesses = [run.counts == 0 for run in evidence.witnesses]
    flags = _telling(prior, disabled) * [_trust(flag) for flag in evidence.disabled]
    skipped = _mean(witnesses, _telling(prior, witnesses))
    weights = prior * _named(diagnostics, evidence)
    weights *= np.sqrt((_CLEARED + _mean(disabled, flags)) * (_CLEARED + skipped))
    by_flag = sorted(zip(flags, evidence.disabled, disabled, strict=True), key=lambda each: -each[0])
    steps = sorted(evidence.steps.items(), key=lambda each: float(prior @ each[1]))
    reasons = (
        {f"it runs in {name}": sites for name, (_, sites) in passes.items()},
        {f"it does not run without {step.title}": share == 1 for step, share in steps}
        | {f"it runs in {step.title}": share > 0 for step, share in steps if not evidence.passes},
        {"few ordinary compiles run these lines": evidence.usual < _FEW} if evidence.usual.any() else {},
        {
            f"{flag.knob.name} skips them, and cures the failure": sites
            for _, flag, sites in by_flag
            if flag.knob.kind is KnobKind.SWITCH
        },
        {"most passing witnesses skip them": skipped > 0.5} if witnesses else {},
    )
    return Suspicion(weights, reasons)


def _prior(diagnostics: Diagnostics, evidence: Evidence) -> Vector:
    spectrum, usual = evidence.spectrum, evidence.usual
    sizes = zip(spectrum.units[Level.FUNCTION], np.bincount(spectrum.unit_of[Level.FUNCTION]), strict=True)
    kinds = np.array([_weight(unit, size, diagnostics.folders) for unit, size in sizes])
    prior: Vector = (evidence.leanest.counts > 0) * (1 + _UNSEEN - usual) / (usual + _UNSEEN)
    prior *= kinds[spectrum.unit_of[Level.FUNCTION]]
    if evidence.failing_variants:
        prior[np.any([run.counts == 0 for run in evidence.failing_variants], axis=0)] *= _CLEARED
    if evidence.empty:
        prior[evidence.empty.counts > 0] *= PENALTY
    if later := [counts for name, counts in evidence.passes.items() if name != FRONT_END]:
        prior[~np.any(later, axis=0)] *= PENALTY
    return prior


def _weight(unit: Unit, sites: int, folders: tuple[str, ...]) -> float:
    file, function = unit
    if _REPORTING_FILE.search(file) or _REPORTING_FUNCTION.search(function or ""):
        return _CLEARED**3
    weight = PENALTY if file.endswith(".h") else 1.0
    if file.endswith(DESCRIPTIONS):
        weight = max(1.0, _PATTERN_LINES / sites)
    return weight if file.startswith(folders or "") else weight * _CLEARED


def _scope(passes: Sequence[tuple[float, Mask]], evidence: Evidence) -> Vector:
    """Whether a site ran where the code went wrong.

    A debug counter of GCC is asked after the analysis that allows a step, so its step gains only a little.
    """
    scope, shares = np.ones(evidence.spectrum.sites), [*evidence.steps.values()]
    if evidence.passes:
        if passes:
            scope = _CLEARED + np.max([weight * sites for weight, sites in passes], axis=0)
        return scope * (1 + PENALTY * _mean([share == 1 for share in shares], np.ones(len(shares))))
    for share in shares:
        scope *= _CLEARED + np.sqrt(share)
    return scope


def _named(diagnostics: Diagnostics, evidence: Evidence) -> Vector:
    """The file of a pass is more suspect than the helpers that it shares with others."""
    strongest: dict[str, float] = {}
    for clue in diagnostics.clues:
        strongest[clue.file] = max(strongest.get(clue.file, 0), 0 if clue.function else clue.weight)
    spectrum = evidence.spectrum
    weights = np.array([strongest.get(file, 0) for file, _ in spectrum.units[Level.FILE]])
    gains: Vector = 1 + _NAMED_FILE * weights[spectrum.unit_of[Level.FILE]]
    return gains


def _telling(prior: Vector, skipped: Sequence[Mask]) -> Vector:
    """The less that a passing compile skips, the more it says of each site that it skips."""
    least = _UNSEEN * prior.sum() or 1
    return np.array([(prior[sites].sum() + least) ** -0.5 for sites in skipped])


def _trust(flag: DisablingFlag) -> float:
    return (1.0 if flag.always else 0.5) * (PENALTY if flag.knob.kind is KnobKind.COUNTER else 1.0)


def _mean(masks: Sequence[Mask], weights: Vector) -> Vector:
    return np.average(masks, axis=0, weights=weights) if masks else np.zeros(1)
