"""A weak model does no harm, and a consistent one raises the row that it finds."""

import random

import pytest

from isolate.llm.agreement import ORDERS, agree
from isolate.llm.orderings import name_of
from isolate.settings import Level
from tests.model_server import backwards, echo, knowing

BARE = {"without": ("summaries",), "segment": 25}
FAMOUS = "src/f3.cc"


def by(key):
    return lambda asked: {"ranking": sorted(asked.shown, key=lambda name: key(name, asked))}


def after_the_first(name, asked):
    return name != asked.shown[0], FAMOUS not in name, name


WEAK = {
    "random": (by(lambda name, asked: random.Random(name + asked.prompt).random()), "change with the order"),
    "repeats the order": (echo, "no higher than they were"),
    "reverses it": (backwards, "change with the order"),
    "likes the middle": (by(lambda name, asked: abs(asked.shown.index(name) - 2)), "change with the order"),
    "names the first, and then a famous file": (by(after_the_first), "not shown the failure"),
}


@pytest.mark.parametrize("level", Level)
@pytest.mark.parametrize("model", WEAK)
def test_a_weak_model_moves_nothing(bug, serve, model, level):
    answer, doubt = WEAK[model]
    result = bug.refine(serve(answer), level, **BARE)
    assert result.applied and result.isolation.rankings == bug.isolation.rankings
    assert doubt in result.describe()


def test_a_model_that_is_sure_raises_its_row_and_the_rest_keep_their_order(bug, serve):
    found, before = "src/f4.cc:fn_4_2", list(map(name_of, bug.isolation.ranking(Level.FUNCTION)))
    model = by(lambda name, _: name != found)
    rows = bug.refine(server := serve(model), Level.FUNCTION).isolation.ranking(Level.FUNCTION)
    assert list(map(name_of, rows)) == [found, *(name for name in before if name != found)]
    assert rows[0].score > rows[1].score
    assert rows[0].evidence == ("the model ranks it 1 or better in every order (was 23)",)
    assert len({each.shown.index(found) for each in server.rankings[-ORDERS:]}) == ORDERS


def test_a_row_that_is_not_always_first_rises_if_that_depends_on_the_failure(bug, serve):
    top, found = name_of(bug.isolation.ranking(Level.FUNCTION)[0]), "src/f4.cc:fn_4_2"
    server = serve(by(lambda name, asked: (name != top, name != found or "marker" not in asked.prompt, name)))
    assert name_of(bug.refine(server, Level.FUNCTION).isolation.ranking(Level.FUNCTION)[1]) == found
    answers, controls = server.rankings[-2 * ORDERS : -ORDERS], server.rankings[-ORDERS:]
    assert [each.shown for each in answers] == [each.shown for each in controls]
    for control in controls:
        assert "step (4, 2)" in control.prompt
        assert not any(part in control.prompt for part in ("marker", "vrp", "rankfile", " -- "))


def test_a_row_rises_only_to_the_worst_place_that_it_gets(bug, serve):
    sure, unsure = knowing("src/f4.cc"), {"ranking": ["src/f0.cc", "src/f4.cc"]}
    rows = bug.refine(serve(sure, sure, unsure, sure), **BARE).isolation.ranking()
    assert [(row.file[5], row.score) for row in rows[:3]] == [("0", 5), ("4", 4.5), ("1", 4)]


def test_a_model_may_decline_to_rank_without_the_failure(bug, serve):
    server = serve(lambda asked: ["src/f0.cc", "src/f4.cc"] if "marker" in asked.prompt else "What failed?")
    assert bug.refine(server, retries=0, **BARE).isolation.ranking()[1].file == "src/f4.cc"


def share_moved(count, taste, insight):
    """By a noisy model. It likes the last three rows, and the last more if it sees the failure."""
    rng, names = random.Random(1), [str(number) for number in range(count)]

    def ask(order, with_failure, _):
        liking = dict.fromkeys(names[-3:], taste) | {names[-1]: taste + insight * with_failure}
        return sorted(order, key=lambda name: rng.gauss(liking.get(name, 0)), reverse=True)[:5]

    return sum(bool(agree(names, ask(names, True, 0), ask, seed).places) for seed in range(300)) / 300


@pytest.mark.parametrize("count", [3, 10, 30])
def test_no_mix_of_noise_and_taste_moves_a_row_in_more_than_one_ranking_of_twenty(count):
    assert max(share_moved(count, taste, 0) for taste in (0, 1, 2, 4)) <= 0.05


def test_a_noisy_model_that_sees_the_fault_mostly_raises_it():
    assert share_moved(30, 0, 5) > 0.85
