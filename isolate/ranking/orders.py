"""How suspect each site is when LLVM adds a state that the memory model forbids.

Rarity says little here: all code for atomics is rare, and a missing guard runs no line of its own. The fault
is sought where the guilty step looks at an order, and treats a passing neighbour in another way.
"""

import re

import numpy as np

from isolate.passes.clues import Diagnostics
from isolate.ranking.evidence import Evidence
from isolate.ranking.sites import PENALTY, Suspicion
from isolate.ranking.spectrum import Unit, Vector
from isolate.settings import Level

#: The weights of a site that says nothing of atomics, and of one that is outside a step.
_SILENT, _OUTSIDE = 0.003, 1e-4
#: A pass serves every target, and so is better tried than the hooks through which one target steers it.
_BACK_END = 6.0
_NAMED_FILE = 2.0  # the gain for each unit of a clue's weight
#: These hold an order and decide nothing by it: constructors, and a header's getters and setters.
_MAKER = re.compile(r"(\w+)::~?\1$|::classof$|::Create\w*$")
_ACCESSOR = re.compile(r"::[gs]et[A-Z]\w*$")


def order_suspicion(diagnostics: Diagnostics, evidence: Evidence, words: Vector) -> Suspicion:
    """``words`` tells how much each site speaks of orders."""
    spectrum, failing = evidence.spectrum, evidence.failing.counts
    kinds = np.array([_weight(unit, diagnostics) for unit in spectrum.units[Level.FUNCTION]])
    weights = (_SILENT + words) * (2 - evidence.usual) * kinds[spectrum.unit_of[Level.FUNCTION]]
    for share in evidence.steps.values():
        weights *= _OUTSIDE + np.sqrt(share)
    differs = np.zeros(spectrum.sites)
    if passing := [run.counts for run in evidence.witnesses]:
        differs = np.mean([counts != failing for counts in passing], axis=0)
        weights *= (PENALTY + differs) * (1 + np.mean([counts == 0 for counts in passing], axis=0))
    if evidence.failing_variants:
        weights[np.any([run.counts == 0 for run in evidence.failing_variants], axis=0)] *= PENALTY
    reasons = (
        {f"it runs in {step.title}": share > 0 for step, share in evidence.steps.items()},
        {"it deals with orders or fences": words == 1, "it deals with atomic operations": words > 0},
        {"most passing witnesses run it more or less often": differs > 0.5},
    )
    return Suspicion(weights, reasons)


def _weight(unit: Unit, diagnostics: Diagnostics) -> float:
    file, function = unit[0], unit[1] or ""
    weight = 1 + _NAMED_FILE * max(
        (clue.weight for clue in diagnostics.clues if clue.file == file), default=0
    )
    if file.startswith("llvm/lib/Target/"):
        weight *= _BACK_END
    if _MAKER.search(function) or (file.endswith(".h") and _ACCESSOR.search(function)):
        weight *= PENALTY
    return weight if file.startswith(diagnostics.folders or "") else weight * PENALTY
