"""Flags are dealt, so that none is left out for long."""

from collections import Counter

from targets.compilers.dealer import Dealer


def firsts(seed, turns, chance=1.0):
    return [next(iter(Dealer(seed, turn).deal("abcdef", chance)), None) for turn in turns]


def test_each_choice_comes_once_in_each_lap():
    laps = [firsts(1, range(start, start + 6)) for start in (0, 6, 12)]
    assert all(sorted(lap) == list("abcdef") for lap in laps)
    assert laps[0] != laps[1] and laps[0] != firsts(2, range(6))


def test_a_chance_leaves_turns_empty():
    assert Counter(firsts(1, range(10), 0.6)) == {None: 4, **dict.fromkeys("abcdef", 1)}
    assert Dealer(1, 0).deal([]) == []


def test_a_lingering_dealer_repeats_its_turns_and_then_moves_on():
    turns = [Dealer(1, turn).lingering().turn for turn in range(2000)]
    assert len(set(turns[:20])) == 10 and len(set(turns[:500])) < 100
    assert set(turns[:500]).isdisjoint(turns[1500:])
