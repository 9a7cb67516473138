"""Find the operation of a small failing test whose code is wrong, and what works around it."""

import functools
import itertools
from collections.abc import Sequence
from dataclasses import replace

from c4py.triage.causes.probe import Probe
from harness.language import in_language
from harness.stress.pieces import source_of
from litmus.test import Test
from targets.compilers.compile import attempt
from transforms.shrink.patterns import ANY, CALL, NEUTRAL, Pattern, is_exotic, patterns_in, rarity
from transforms.shrink.terms import plain_hidings
from transforms.shrink.variants import relaxed
from transforms.shrink.workarounds import HIDING, Workaround

Blamed = tuple[Pattern, tuple[Workaround, ...]]


def blame(probe: Probe, suspects: Test) -> Blamed | None:
    """By the narrowest workaround that cures the test. None if it has no atomic operation.

    ``suspects`` has the operations that the failure is known to need.
    """
    seen = patterns_in(probe.test)
    unordered = list(dict.fromkeys(replace(each, orders=(ANY,)) for each in seen))
    ordered = [each for each in map(_with_any_operand, seen) if ANY not in each.orders]
    call = Pattern((CALL,))
    tries = [
        *((pattern, each) for pattern in unordered for each in plain_hidings(probe.test, pattern)),
        (call, Workaround.BARRIERS),
        *((each, Workaround.FENCES) for each in ordered),
    ]
    answers = probe.fails([probe.with_workaround([pattern], each) for pattern, each in tries])
    cures = {pair for pair, fails in zip(tries, answers, strict=True) if fails is False}
    # A volatile access may stop by chance what a barrier stops, but not the other way round.
    if (call, Workaround.BARRIERS) in cures:
        return call, (Workaround.BARRIERS,)
    for pattern in sorted(unordered, key=rarity, reverse=True):
        if found := tuple(each for each in HIDING if (pattern, each) in cures):
            return pattern if Workaround.HIDE_OPERAND in found else _with_any_operand(pattern), found
    if lost := [each for each in ordered if (each, Workaround.FENCES) in cures] or _all_lost(ordered, probe):
        return _likeliest(lost, probe), (Workaround.FENCES,)
    if needed := patterns_in(suspects) or seen:
        pattern = _likeliest(list(map(_with_any_operand, needed)), probe)
        return replace(pattern, orders=(ANY,)) if is_exotic(pattern) else pattern, (Workaround.REMOVE,)
    return None


def has_same_code(probe: Probe, other: Test | None) -> bool:
    """Whether the compiler makes no difference between that test and the failing one."""
    return bool(other and (code := _code(probe, other)) and code == _code(probe, probe.test))


@functools.lru_cache(maxsize=16)
def _code(probe: Probe, test: Test) -> bytes:
    bench = probe.bench
    source = source_of(in_language(test, bench.language))
    return attempt(bench.compiler, source, bench.target.compile_seconds).output


def _with_any_operand(pattern: Pattern) -> Pattern:
    """The reducer lowers every constant that it can, so a neutral one may mean nothing."""
    return replace(pattern, operand="") if pattern.operand == NEUTRAL else pattern


def _all_lost(ordered: Sequence[Pattern], probe: Probe) -> list[Pattern]:
    """Where no one operation's fences cure the test, those without which the others' do not."""
    others = ([each for each in ordered if each != spared] for spared in ordered)
    whole, *parts = probe.fails(
        [probe.with_workaround(each, Workaround.FENCES) for each in (ordered, *others)]
    )
    return list(itertools.compress(ordered, parts)) if whole is False else []


def _likeliest(patterns: Sequence[Pattern], probe: Probe) -> Pattern:
    """The reducer would have done away with a rare operation that is not to blame."""

    def is_order_ignored(pattern: Pattern) -> bool:
        return ANY not in pattern.orders and has_same_code(probe, relaxed(probe.test, pattern))

    if len(patterns) == 1:
        return patterns[0]
    return max(patterns, key=lambda each: (is_exotic(each), is_order_ignored(each), rarity(each)))
