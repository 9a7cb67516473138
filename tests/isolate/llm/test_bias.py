"""The study of order bias, against models whose bias is known."""

import json
import random
import re
import statistics

import pytest

from isolate.llm.bias.cases import case_from_json, choose, make_case
from isolate.llm.bias.kendall import order_at, tau_between
from isolate.llm.bias.scores import gaps, scores
from isolate.llm.bias.study import TAUS, Condition, Study
from isolate.llm.chat import Chat
from isolate.llm.dossier import context_of
from isolate.llm.settings import Settings
from isolate.settings import Level
from litmus.errors import InputError
from tests.model_server import echo

EXTREMES = [Condition(tau, segment) for segment in (0, 5) for tau in (1.0, -1.0)]


def reader(asked):
    """It knows the faulty function by its body, wherever that stands and whatever it is called."""
    faulty = re.findall(r"^\* (\S+)\nvoid .*\n{\n  step \(1, 2\)", asked.prompt, re.MULTILINE)
    return {"ranking": [*faulty, *sorted(asked.shown)]}


@pytest.fixture
def case(bug):
    context = context_of(bug.isolation, bug.failure, bug.meter)
    made = make_case("b", bug.isolation, context, bug.meter, Level.FUNCTION, ["fn_1_2"], 20)
    assert case_from_json(json.loads(json.dumps(made.to_json()))) == made
    return made


def study(server, case, conditions, repeats=1, **more):
    with Chat(Settings(server.url, retries=0)) as chat:
        return list(Study(chat, **more).run(case, conditions, repeats))


@pytest.mark.parametrize("count", [2, 5, 50])
def test_orders_have_the_tau_that_was_asked_for(count):
    reference, rng = [str(n) for n in range(count)], random.Random(1)
    for tau in TAUS * 5:
        order = order_at(reference, tau, rng)
        assert sorted(order) == sorted(reference)
        assert abs(tau_between(reference, order) - tau) <= 2 / (count * (count - 1)) + 1e-9
    assert tau_between("12345", "13254") == 0.6


def test_the_faulty_item_sinks_as_tau_falls_and_lands_anywhere_at_zero():
    reference, rng = [str(n) for n in range(21)], random.Random(1)
    places = [[order_at(reference, tau, rng).index("0") for _ in range(200)] for tau in TAUS]
    assert [statistics.fmean(each) for each in places] == pytest.approx([0, 5, 10, 15, 20], abs=1.5)
    assert len(set(places[2])) > 18


def test_a_model_that_echoes_the_order_is_all_bias(case, serve):
    trials = study(server := serve(echo), case, EXTREMES)
    assert [(each.top[1], each.top[10], each.chose_first, each.tau) for each in scores(trials)] == [
        (1, 1, 1, 1),
        (0, 0, 1, -1),
    ] * 2
    assert [(gap.segment, gap.gap) for gap in gaps(trials)] == [(0, 1), (5, 1)]
    perfect, worst = server.rankings[:2]
    assert [name[-3::2] for name in perfect.shown[:4]] == ["12", "00", "01", "03"]
    assert sorted(perfect.prompt.splitlines()) == sorted(worst.prompt.splitlines())
    assert "rankfile" not in perfect.prompt and len(server.asked) == 2 + 2 * 4


def test_a_model_that_ignores_the_order_has_none(case, serve):
    others = [Condition(way, 10) for way in (0.5, 0.0, "depth", "size", "random", "file")]
    trials = study(serve(reader), case, [*EXTREMES, *others], repeats=2, listed=["fn_0_3"])
    assert {(each.rankings, each.top[1], each.spread) for each in scores(trials)} == {(2, 1, 0)}
    assert [gap.gap for gap in gaps(trials)] == [0, 0]


def test_small_segments_shrink_the_bias_of_a_model_that_reads_only_the_start(case, serve):
    def tired(asked):
        return {"ranking": [name for name in reader(asked)["ranking"] if name in asked.shown[:15]]}

    assert [(gap.segment, gap.gap) for gap in gaps(study(serve(tired), case, EXTREMES))] == [(0, 1), (5, 0)]


def test_renaming_tells_a_model_that_recalls_a_name_from_one_that_reads(case, serve):
    def recaller(asked):
        return {"ranking": sorted(asked.shown, key=lambda name: (not name.endswith("fn_1_2"), name))}

    # Two offers are no good: one is in use, and the other is no identifier.
    offers = {"fn_1_2": "fold_pair", "fn_0_0": "step", "fn_0_1": "a b"}
    conditions = [Condition(1.0, 0), Condition(1.0, 0, renamed=True)]
    for model, firsts in ((recaller, [1, 0]), (reader, [1, 1])):
        server = serve(model, other=offers)
        assert [each.top[1] for each in scores(study(server, case, conditions))] == firsts
    prompt = server.rankings[1].prompt
    assert "* src/f1.cc:fold_pair\nvoid fold_pair ()" in prompt and "first: do_1_0_fn, do_0_0_fn" in prompt
    assert not re.search(r"\bfn_\d", prompt)


def test_a_failed_ranking_is_neither_a_miss_nor_a_gap(case, serve):
    trials = study(serve(echo, "Hm."), case, EXTREMES[:2])
    assert [(each.rankings, each.failed, each.top[1]) for each in scores(trials)] == [(1, 0, 1), (0, 1, None)]
    assert gaps(trials) == []


def test_the_total_bounds_the_whole_study(case, serve):
    trials = study(server := serve(echo), case, EXTREMES, repeats=3, total=15_000)
    assert 0 < server.billed <= 15_000 and "budget" in trials[-1].failure and not trials[0].failure


def test_a_label_that_is_a_file_marks_only_its_best_functions_and_hides_the_rest():
    ranked = [f"{file}:{n}" for file in "abc" for n in range(6)]
    assert choose(ranked, ["b"], 10) == (["b:0", "b:1"], [*ranked[:6], "c:0", "c:1"])
    assert choose(ranked, ["c:5"], 3) == (["c:5"], ["a:0", "a:1"])
    assert choose(["a", "b"], ["b:f"], 3) == (["b"], ["a"])
    with pytest.raises(InputError, match="nothing of z"):
        choose(ranked, ["z"], 3)
