"""Servers that are busy, slow, fussy or broken; the budget; and the key."""

import base64
import socket
import time
from email.utils import formatdate
from types import SimpleNamespace

import pytest

from isolate.llm.settings import KEY_VARIABLE, Settings
from isolate.settings import Level
from litmus.errors import InputError
from tests.model_server import Raw, completion, echo, error, knowing

KEY = "sk-0a1b2c3d/4e5f6a7b8c9d"
BARE = {"without": ("summaries",)}


def test_rate_limits_are_waited_out_as_the_server_asks(bug, serve, pauses):
    date = formatdate(time.time() + 50, usegmt=True)
    limits = [error(429, "slow down", {"Retry-After": after}) for after in ("7", date, "soon")]
    result = bug.refine(serve(*limits, error(503, "loading"), echo), retries=4, **BARE)
    assert result.applied and result.usage.requests == 5
    assert pauses == [7, pytest.approx(35, abs=15), 2, 4]


@pytest.mark.parametrize(
    ("answer", "requests", "cause"),
    [
        (error(429, "slow down"), 3, "HTTP 429: slow down (3 tries)"),
        (error(429, "slow down", {"Retry-After": "86400"}), 1, "wait 86400 s"),
        (error(429, "pay up", code="insufficient_quota"), 1, "pay up"),
        (error(401, "no"), 1, KEY_VARIABLE),
        (error(404, "unknown model"), 1, "unknown model"),
        (Raw(200, "<html>Sign in</html>"), 3, "not a chat completion"),
        (Raw(200, '{"choices": []}'), 3, "not a chat completion"),
        (Raw(200, '{"choi', {"Content-Length": "500"}), 3, "3 tries"),
    ],
)
def test_a_failing_server_leaves_the_ranking_as_it_was(bug, serve, answer, requests, cause):
    result = bug.refine(server := serve(answer), retries=2, **BARE)
    assert (result.applied, len(server.asked)) == (False, requests)
    assert result.isolation.rankings == bug.isolation.rankings and cause in result.warnings[0]


def test_a_server_that_is_down_is_not_asked_again_for_each_summary(bug):
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        result = bug.refine(SimpleNamespace(url=f"http://127.0.0.1:{deaf.getsockname()[1]}/v1"), retries=1)
    assert (result.applied, result.usage.requests, result.usage.input_tokens) == (False, 2, 0)
    assert "refused" in result.warnings[0]


@pytest.mark.parametrize("blanks", [False, True])
def test_a_silent_or_dripping_server_times_out(bug, serve, blanks):
    def drip():
        while not server.closing.wait(0.01):
            yield " " * blanks

    server = serve(Raw(200, drip()))
    result = bug.refine(server, timeout=0.1, retries=0, **BARE)
    assert "no answer in 0.1 s" in result.warnings[0] and result.usage.estimated


def test_what_a_server_does_not_know_is_given_up_once(bug, serve):
    def fussy(asked):
        if "max_tokens" in asked.body:
            return error(400, "'max_tokens' is not supported. Use 'max_completion_tokens'.")
        refused = [field for field in ("temperature", "response_format") if field in asked.body]
        return error(400, f"{refused[0]} is not supported") if refused else echo(asked)

    server = serve(fussy, models=("one", "two"))
    assert bug.refine(server, Level.FUNCTION, retries=0, url=server.origin, **BARE).applied
    formats = [asked.body.get("response_format", {}).get("type") for asked in server.asked]
    assert formats == ["json_schema"] * 3 + ["json_object"] + [None] * 3
    assert "model" not in server.asked[0].body


def test_a_long_prompt_is_cut_to_the_context_but_keeps_names_and_task(bug, serve):
    result = bug.with_program("int é;\n" * 50_000).refine(server := serve(echo), context=1500)
    (asked,) = server.rankings
    assert asked.tokens <= 3 * (1500 - asked.body["max_tokens"]) and len(asked.shown) == 5
    assert "[cut]" in asked.prompt and "-fno-tree-vrp" in asked.prompt and "Task:" in asked.prompt
    assert result.applied and result.warnings == ("the prompt was cut to fit the context",)


@pytest.mark.parametrize(
    "complaint",
    [
        error(400, "exceeds the available context size", type="exceed_context_size_error", n_ctx=2000),
        error(400, "This model's maximum context length is 2000 tokens.", code="context_length_exceeded"),
        Raw(413, "no"),
    ],
)
def test_a_prompt_that_the_server_finds_too_long_is_shortened(bug, serve, complaint):
    server = serve(lambda asked: complaint if asked.tokens > 4000 else echo(asked))
    long = bug.with_program("int x;\n" * 3000)
    assert long.refine(server, retries=0).applied
    assert server.rankings[0].tokens > 10_000 and "response_format" in server.rankings[-1].body
    result = long.refine(serve(complaint))
    assert not result.applied and "context" in result.warnings[0]


def test_segments_shrink_when_their_names_alone_are_too_long(bug, serve):
    result = bug.refine(server := serve(echo), Level.FUNCTION, segment=25, context=950, lookups=0, **BARE)
    assert result.applied and "segments were made smaller" in result.warnings[-1]
    assert len({name for asked in server.rankings for name in asked.shown}) == 25


def test_a_server_that_drops_part_of_the_prompt_is_noticed(bug, serve):
    server = serve(completion('["src/f0.cc"]', prompt_tokens=2048, completion_tokens=9))
    assert "cut prompts short" in bug.with_program("int x;\n" * 4000).refine(server, **BARE).warnings[0]


@pytest.mark.parametrize("budget", [1, 2000, 5000, 12_000, 30_000, 60_000])
def test_the_budget_holds_against_the_dearest_tokeniser_and_the_longest_answers(bug, serve, budget):
    wordy = {"ranking": ["fn_0_0"], "requests": [{"kind": "source", "name": "fn_1_1"}], "reason": "x" * 5000}
    server = serve(wordy, other="Yes. " * 1000)
    result = bug.with_program("int 变;\n" * 5000).refine(server, Level.FUNCTION, budget=budget, answer=200)
    assert result.usage.input_tokens + result.usage.output_tokens == server.billed <= budget
    assert result.applied == (budget >= 30_000) and any("budget" in each for each in result.warnings)


def test_a_small_budget_is_shared_so_that_every_order_is_asked(bug, serve):
    server, long = serve(knowing("src/f4.cc")), bug.with_program("int x;\n" * 9000)
    assert long.refine(server, budget=60_000, **BARE).isolation.ranking()[0].file == "src/f4.cc"
    assert server.billed <= 60_000


def test_a_server_that_counts_nothing_is_charged_the_most(bug, serve):
    result = bug.refine(server := serve(completion("Hm.")), budget=15_000, retries=20, **BARE)
    assert len(server.asked) > 1 and sum(asked.tokens + 1024 for asked in server.asked) <= 15_000
    assert result.usage.estimated and "about" in result.describe()


@pytest.mark.parametrize("place", ["variable", "password", "query", "path"])
def test_a_key_is_sent_but_never_shown_or_kept(bug, serve, monkeypatch, tmp_path, place):
    quoted = KEY.replace("/", "%2F")
    leak = f"bad key {KEY}, {quoted}, {KEY[:10]}***, {base64.b64encode(f'me:{KEY}'.encode()).decode()}"
    leak = leak if place == "password" else leak.rpartition(",")[0]
    answers = ({"ranking": ["src/f1.cc", KEY], "reason": leak}, error(500, leak), Raw(400, "x" * 190 + leak))
    if place == "variable":
        monkeypatch.setenv(KEY_VARIABLE, f"{KEY}\n")
    for answer in answers:
        server = serve(answer, other=leak, models=(KEY,), prefix=f"/{quoted}" if place == "path" else "/v1")
        urls = {
            "password": server.url.replace("//", f"//me:{quoted}@"),
            "query": f"{server.url}?key={quoted}",
        }
        result = bug.refine(server, url=urls.get(place, server.url), retries=0)
        asked = server.asked[-1]
        sent = {"variable": f"Bearer {KEY}", "password": f"Basic {leak.split()[-1]}"}.get(place)
        assert asked.headers.get("Authorization") == sent and (sent or quoted in asked.path)
        kept = [path.read_text() for path in (tmp_path / "cache").rglob("*") if path.is_file()]
        shown = " ".join(
            [repr(result), repr(result.settings), repr(result.report(Level.FILE)), result.describe()]
        )
        assert kept and result.warnings
        for piece in (KEY[3:9], KEY[-8:], leak[-8:]):
            assert piece not in shown + " ".join(kept)


def test_neither_a_redirect_nor_a_proxy_gets_the_request(bug, serve, monkeypatch):
    elsewhere = serve(echo, prefix="")
    monkeypatch.setenv(KEY_VARIABLE, KEY)
    monkeypatch.setenv("http_proxy", elsewhere.origin)
    monkeypatch.setenv("no_proxy", "")
    moved = Raw(307, "", {"Location": f"{elsewhere.url}/chat/completions"})
    result = bug.refine(server := serve(moved), **BARE)
    assert (len(server.asked), elsewhere.asked) == (1, []) and "redirect" in result.warnings[0]


def test_a_vendors_key_is_not_sent_unasked_and_a_missing_one_is_not_named(bug, serve, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", KEY)
    bug.refine(server := serve(echo), **BARE)
    assert "Authorization" not in server.asked[0].headers
    (warning,) = bug.refine(server, key_variable="gsk_given_by_mistake").warnings
    assert "not set" in warning and "gsk" not in warning and len(server.asked) == 1


@pytest.mark.parametrize(
    "fields",
    [
        {"url": "localhost:8080/?secret"},
        {"url": "file:///secret"},
        {"url": "http://me:secret/x@localhost/v1"},
        {"url": "http://secret:1/x@localhost/v1"},
        {"url": "http://secret:1?x@localhost/v1"},
        {"key_variable": "sk-secret"},
    ],
)
def test_a_bad_setting_is_refused_without_being_repeated(fields):
    with pytest.raises(InputError) as caught:
        Settings(**{"url": "http://localhost", **fields})
    assert "secret" not in str(caught.value)
