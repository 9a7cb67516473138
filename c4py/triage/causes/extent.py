"""Widen the pattern of one wrong operation to the others that the same fault breaks.

This is measured when the fault is found, so a fault that comes later in another of them is new.
"""

from collections.abc import Sequence
from dataclasses import replace

from c4py.triage.causes.blame import has_same_code
from c4py.triage.causes.probe import Probe
from transforms.shrink import patterns
from transforms.shrink.patterns import ANY, ANY_FETCH, EXCHANGE, WIDTHS, Pattern
from transforms.shrink.variants import with_operator, with_other_orders, with_width

_NARROW = ("8-bit", "16-bit")
_RELAXED = ("relaxed", "relaxed/relaxed")
#: With any operand but 0, each of these changes its object. A fault of all three is one of every fetch.
_OPERATORS = ("+", "-", "^")
#: Pointers and floating numbers have only these.
_ADDITIVE = ("fetch_add", "fetch_sub")


def widened(pattern: Pattern, probe: Probe) -> Pattern:
    if pattern.names[0] == patterns.CALL:
        return pattern
    return replace(
        pattern, names=_names(pattern, probe), types=_types(pattern, probe), orders=_orders(pattern, probe)
    )


def _names(pattern: Pattern, probe: Probe) -> tuple[str, ...]:
    own = pattern.names[0]
    if pattern.operand == patterns.NEUTRAL:
        return own, ANY_FETCH
    if own != EXCHANGE and not own.startswith(ANY_FETCH):
        return _with_own(own, patterns.operators_like(own, len(probe.test.threads) > 1))
    variants = (with_operator(probe.test, pattern, each) for each in ("", *_OPERATORS))
    exchange, *fetches = probe.fails(list(map(probe.judged, variants)))
    if all(fetches):
        return _with_own(own, [ANY_FETCH, *[EXCHANGE] * bool(exchange)])
    return _with_own(own, _ADDITIVE if own in _ADDITIVE and all(fetches[:2]) else [])


def _types(pattern: Pattern, probe: Probe) -> tuple[str, ...]:
    own = pattern.types[0]
    if pattern.operand == patterns.FLOATING or (patterns.is_postfix(pattern) and len(probe.test.threads) > 1):
        return own, ANY
    if own not in WIDTHS:
        return pattern.types
    others = [each for each in WIDTHS if each != own]
    answers = probe.fails([probe.judged(with_width(probe.test, pattern, WIDTHS[each])) for each in others])
    if False not in answers and True in answers:
        return own, ANY
    failing = [each for each, fails in zip(others, answers, strict=True) if fails]
    return _with_own(own, [*failing, *(_NARROW if own in _NARROW else ())])


def _orders(pattern: Pattern, probe: Probe) -> tuple[str, ...]:
    """Those that fail too, and those that get the same wrong code although this test cannot show it."""
    variants = {} if ANY in pattern.orders else with_other_orders(probe.test, pattern)
    variants = {word: test for word, test in variants.items() if word not in _RELAXED}
    answers = zip(variants, probe.fails(list(map(probe.judged, variants.values()))), strict=True)
    found = [word for word, fails in answers if fails or has_same_code(probe, variants[word])]
    return _with_own(pattern.orders[0], found)


def _with_own(own: str, others: Sequence[str]) -> tuple[str, ...]:
    return tuple(dict.fromkeys((own, *others)))
