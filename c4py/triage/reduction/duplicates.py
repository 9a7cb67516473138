"""While a failure shrinks, keep it from turning into a known fault, and stop once it proves to be one."""

from dataclasses import replace

from c4py.triage.causes.known import Known
from c4py.triage.causes.recognition import Recogniser
from c4py.triage.reduction.shrinker import Mask, Shrinker
from c4py.triage.reduction.trial import THOROUGH
from litmus.test import Test
from transforms.shrink.patterns import ANY, WIDTHS, Pattern, types_of
from transforms.shrink.terms import Visibility
from transforms.shrink.workarounds import HIDING, worked_around


class Duplicate(Exception):
    def __init__(self, known: Known) -> None:
        super().__init__(known.id)
        self.known = known


def require_new(shrinker: Shrinker, recogniser: Recogniser) -> None:
    sighting = shrinker.sighting
    if known := recogniser.explain(replace(shrinker.failure, case=sighting.case, seen=sighting.seen)):
        raise Duplicate(known)


def new_visibility(shrinker: Shrinker, recogniser: Recogniser) -> Visibility | None:
    """One of the least under which no known fault explains the failure, since one test may show two."""
    choices, duplicate = shrinker.least_visibilities(), None
    for each in choices:
        shrinker.visibility = each
        try:
            if recogniser.suspects(shrinker.best) and _still_fails(shrinker):
                require_new(shrinker, recogniser)
            return each
        except Duplicate as error:
            duplicate = error
    if duplicate:
        raise duplicate
    return None


def mask_known_faults(shrinker: Shrinker, recogniser: Recogniser) -> None:
    """Every candidate gets the workaround of each known fault that the failure does without.

    A fault that needs the optimiser to see something is kept out by the visibility.
    """
    for cause in (each.cause for each in recogniser.present):
        is_alike = cause.kind.at_compile_time == shrinker.failure.kind.at_compile_time and not cause.message
        if not (is_alike and cause.workarounds) or cause.workarounds[0] in HIDING:
            continue
        mask = Mask(tuple(_masked(each, shrinker.best) for each in cause.operations), cause.workarounds)
        shrinker.masks.append(mask)
        occurs = any(pattern.occurs_in(shrinker.best) for pattern in mask.patterns)
        if occurs and not (worked_around(shrinker.best, *mask) and _still_fails(shrinker)):
            shrinker.masks.pop()


def _still_fails(shrinker: Shrinker) -> bool:
    return shrinker.fails([shrinker.best], shrinker.trial.effort(THOROUGH))[0]


def _masked(pattern: Pattern, test: Test) -> Pattern:
    """The fault was measured only at each width of an integer, and in one spelling.

    The same operation in another form may well have it, and so must be free to turn into it.
    """
    if ANY in pattern.names:
        return pattern
    anyhow = Pattern(pattern.names, orders=pattern.orders)
    types = {pattern.types[0], *(types_of(each)[0] for each in anyhow.finds(test) if each.type)}
    return replace(anyhow, types=pattern.types) if types <= WIDTHS.keys() and not pattern.operand else anyhow
