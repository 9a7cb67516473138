"""What the model is shown, and what is made of its answer."""

import json
import re
from pathlib import Path

import pytest

from isolate.llm.answers import Unusable, read_answer
from isolate.llm.orderings import name_of
from isolate.llm.responses import Reply
from isolate.settings import Level
from tests.model_server import backwards, completion, echo, knowing

MARKS = {
    "summaries": "It folds things",
    "program": "int marker",
    "test-coverage": "[rankfile-start]\nsrc/f4.cc\nsrc/f3.cc",
    "results": "With -fno-tree-vrp added it passes",
    "execution-coverage": "[executed-file-start]\nsrc/f2.cc\nsrc/f3.cc",
    "dumps": "Before (-) and after (+) the pass vrp1:",
    "evidence": "clue 3",
    "source": "void fn_3_0 ()",
}
SURE = knowing("src/f2.cc")


def names(result, level=Level.FILE):
    return [name_of(each) for each in result.isolation.ranking(level)]


def test_the_models_words_and_cost_are_reported(bug, serve):
    server = serve({"ranking": ["src/f0.cc"], "reason": "Loops\x1b[2J."})
    result = bug.refine(server, input_price=2.0, output_price=10.0)
    usage = result.usage
    assert (result.applied, result.warnings, result.model, result.reason) == (True, (), "stub", "Loops [2J.")
    assert (usage.requests, usage.input_tokens + usage.output_tokens) == (6, server.billed)
    assert result.report(Level.FILE).cost == pytest.approx(
        (2 * usage.input_tokens + 10 * usage.output_tokens) / 1e6
    )


def test_the_prompt_has_the_papers_parts_in_its_order_with_the_task_last(bug, serve):
    bug.refine(server := serve(echo))
    (asked,) = server.rankings
    places = [asked.prompt.index(mark) for mark in (*MARKS.values(), "Task:")]
    assert places == sorted(places)
    assert "-end]" not in asked.prompt.partition("Task:")[2]
    assert "Answer with JSON alone" in asked.prompt and "Answer in plain text" in server.asked[0].prompt
    schema = asked.body["response_format"]["json_schema"]["schema"]
    assert schema["properties"]["ranking"]["items"]["enum"] == asked.shown
    assert (asked.body["temperature"], asked.body["model"]) == (0, "stub")


@pytest.mark.parametrize("part", MARKS)
def test_each_part_can_be_left_out_alone(bug, serve, part):
    bug.refine(server := serve(echo), without=(part,))
    missing = [name for name, mark in MARKS.items() if mark not in server.rankings[0].prompt]
    assert missing == ([part, "dumps"] if part == "program" else [part])
    assert len(server.asked) == (1 if part == "summaries" else 6)


def test_without_our_evidence_the_candidates_are_the_papers(bug, serve):
    bug.refine(server := serve(echo), without=("evidence", "execution-coverage"), candidates=2)
    assert server.rankings[0].shown == ["src/f3.cc", "src/f4.cc"]


def test_a_summary_is_written_once_for_each_text_and_model(bug, serve):
    def written(**settings):
        bug.refine(server := serve(echo), **settings)
        return [asked.prompt for asked in server.asked if not asked.shown]

    first = written()
    assert len(first) == 5
    assert "The title of part 0." in first[0] and "fn_0_4" in first[0] and "Copyright" not in first[0]
    assert written() == []
    Path(bug.meter.toolchain.source, "src/f1.cc").write_text("/* Something else entirely. */")
    assert len(written()) == 1
    assert len(written(model="another")) == 5


def test_a_cut_off_summary_is_not_kept_and_the_opening_comment_stands_in(bug, serve):
    result = bug.refine(server := serve(echo, other=completion("It does the", "length")))
    assert result.applied and "opening comments" in result.warnings[0]
    assert "src/f3.cc: The title of part 3." in server.rankings[0].prompt
    bug.refine(server := serve(echo))
    assert len(server.asked) == 6


def test_invented_files_are_dropped_with_a_warning(bug, serve):
    result = bug.refine(serve({"ranking": ["src/made-up.cc", "f2.cc", "other/f1.cc", "src/f2.cc", 7]}, SURE))
    assert names(result) == [f"src/f{n}.cc" for n in (2, 0, 1, 3, 4)]
    assert result.warnings[0].endswith("dropped: src/made-up.cc, other/f1.cc")


@pytest.mark.parametrize(
    ("bad", "cause"),
    [
        ({"ranking": ["src/made-up.cc"]}, "none of the candidates"),
        (completion('{"ranking": ["src/f3.cc"], "reason": "Bec', "length"), "cut off"),
        ("I would look at the loop.", "no ranking"),
        (completion(None), "no ranking"),
        ("[" * 2000, "no ranking"),
    ],
    ids=["invented", "cut off", "prose", "null", "brackets"],
)
def test_a_bad_answer_is_tried_again_and_in_the_end_changes_nothing(bug, serve, bad, cause):
    server = serve(bad, SURE)
    assert names(bug.refine(server))[0] == "src/f2.cc"
    assert cause in server.rankings[1].prompt
    result = bug.refine(server := serve(bad), retries=2)
    assert (result.applied, len(server.rankings)) == (False, 3)
    assert result.isolation.rankings == bug.isolation.rankings
    assert result.isolation.notes[0] == "an earlier note" and cause in result.isolation.notes[1]
    assert result.usage.requests == 3


@pytest.mark.parametrize(
    "text",
    [
        'Well [1], see:\n```json\n{"ranking": ["a.cc:g", "a.cc:K::f"]}\n```',
        '{"ranking": ["K::f"]} No, rather {"ranking": ["g()", "f"]}',
        '["./x/a.cc:g", "/home/me/x/a.cc:K::f"]',
        '{"K::f": "2", "g": 1}',
        '{"functions": [{"file": "x/a.cc", "function": "g"}, {"name": "h"}, {"name": "f"}]}',
    ],
)
def test_answers_of_servers_without_schemas_are_read(text):
    candidates = ["x/a.cc:K::f", "x/a.cc:g", "x/a.cc:h", "x/b.cc:h"]
    assert read_answer(Reply(text, False), candidates).ranking == ("x/a.cc:g", "x/a.cc:K::f")


def test_a_name_that_fits_two_candidates_is_no_answer():
    with pytest.raises(Unusable):
        read_answer(Reply('["h"]', False), ["a.cc:h", "b.cc:h"])


def test_thinking_aloud_is_not_the_answer(bug, serve):
    result = bug.refine(serve('<think>{"ranking": ["src/f3.cc"]}</think>I cannot say.'), retries=0)
    assert not result.applied


def test_segments_carry_the_top_ten_forward_with_their_source(bug, serve):
    server, before = serve(backwards), [name_of(each) for each in bug.isolation.ranking(Level.FUNCTION)]
    bug.refine(server, Level.FUNCTION, segment=12)
    first, second, third = (asked.shown for asked in server.rankings[:3])
    assert first == before[:12]
    assert second == first[::-1][:10] + before[12:24]
    assert third == second[::-1][:10] + before[24:]
    assert set(third[::-1][:3]) < set(server.rankings[3].shown)
    carried = re.search(r"\[ranked-start\](.*)\[ranked-end\]", server.rankings[1].prompt, re.DOTALL)[1]
    assert "* src/f2.cc:fn_2_1\nvoid fn_2_1 ()\n{\n  step (2, 1);\n  step (2, 1);\n}\n*" in carried
    bug.refine(server := serve(echo), Level.FUNCTION, without=("source",))
    assert "step (" not in server.rankings[0].prompt


@pytest.mark.parametrize(
    ("order", "expected"),
    [
        ("fused", "00 01 02 03 04 10 11"),
        ("coverage", "11 10 04 03 02 01 00"),
        ("breadth", "00 01 02 03 04 10 11"),
        ("depth", "00 01 03 04 02 10 11"),
        ("size", "04 03 02 01 11 00 10"),
    ],
)
def test_functions_are_shown_in_the_chosen_order(bug, serve, order, expected):
    bug.refine(server := serve(echo), Level.FUNCTION, order=order, candidates=7)
    assert [name[-3::2] for name in server.rankings[0].shown] == expected.split()


def test_a_random_order_follows_the_seed(bug, serve):
    def shown(seed):
        bug.refine(server := serve(echo), Level.FUNCTION, order="random", seed=seed, candidates=10)
        return server.rankings[0].shown

    first, again, other = map(shown, (1, 1, 2))
    assert first == again != other and sorted(first) == sorted(other)


def test_an_order_file_brings_in_functions_from_beyond_the_shortlist(bug, serve, tmp_path):
    rows = [{"file": "src/f4.cc", "function": "fn_4_4"}, {"file": "src/f0.cc", "function": "fn_0_1"}]
    for text in ("\ufeff# mine\r\nfn_4_4\r\n\r\ngone\r\nf0.cc:fn_0_1\r\n", json.dumps({"ranking": rows})):
        (tmp_path / "order").write_text(text)
        bug.refine(server := serve(echo), Level.FUNCTION, order_file=tmp_path / "order", candidates=3)
        assert server.rankings[0].shown == ["src/f4.cc:fn_4_4", "src/f0.cc:fn_0_1", "src/f0.cc:fn_0_0"]


def test_an_order_that_the_build_cannot_give_is_warned_of(bug, serve):
    bug.meter.callees = lambda _: ()
    result = bug.refine(serve(echo), Level.FUNCTION, order="depth")
    assert result.applied and "'depth'" in result.warnings[0]


def test_a_reason_that_is_copied_from_the_task_is_not_shown(bug, serve):
    server = serve({"ranking": ["src/f3.cc"], "reason": "one short sentence"})
    assert not bug.refine(server).reason and '"one short sentence"' in server.rankings[0].prompt
