"""The options, the config and `c4py bias`, as a user meets them."""

import json
import shlex

import pytest

from c4py.cli import _status_of
from isolate.llm.settings import KEY_VARIABLE
from tests.model_server import echo, error

KEY = "sk-0a1b2c3d4e5f6a7b"
CRASH = """test.c:1:1: internal compiler error: in one, at expr.cc:12
0x1 one(int)
\t../../src/gcc/expr.cc:12
0x2 two(int)
\t../../src/gcc/calls.cc:34
0x3 three(int)
\t../../src/gcc/cfgexpand.cc:56
"""


@pytest.fixture
def c4py(capsys, tmp_path, monkeypatch):
    """The exit status, the JSON Lines or else the text, and the errors. No toolchain has been built."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("C4PY_CACHE", str(tmp_path / "cache"))
    monkeypatch.delenv(KEY_VARIABLE, raising=False)

    def run(*arguments):
        status = _status_of(list(map(str, arguments)))
        out, err = capsys.readouterr()
        assert "internal error" not in err and KEY not in out + err
        return status, [json.loads(line) for line in out.splitlines()] if "--json" in arguments else out, err

    return run


@pytest.fixture
def crash(tmp_path, need):
    """The arguments for a C file and a GCC that crashes on it."""
    (tmp_path / "bug.c").write_text("int marker;\n")
    (script := tmp_path / "cc").write_text(
        '#!/bin/sh\nfor word; do case $word in *.c) if grep -qs marker "$word"; then\n'
        f'printf %s {shlex.quote(CRASH)} >&2; exit 4; fi; esac; done\nexec {need("gcc")} "$@"\n'
    )
    script.chmod(0o755)
    return ["bug.c", "--cc", script, "--time", "0.3s"]


@pytest.fixture
def ranking(tmp_path):
    rows = [{"file": f"gcc/f{n}.cc", "function": f"fn{n}", "score": -n} for n in range(25)]
    (tmp_path / "ranking.json").write_text(json.dumps({"ranking": rows}, indent=1))
    return ["ranking.json", "--faulty", "fn7"]


def test_isolate_asks_the_configs_model_and_options_override_it(c4py, crash, serve, tmp_path, monkeypatch):
    server, other = serve(echo), serve(error(401, KEY))
    monkeypatch.setenv("MY_KEY", KEY)
    config = f'[llm]\nurl = "{server.url}"\nkey_variable = "MY_KEY"\nmodel = "m"\ninput_price = 3\n'
    (tmp_path / "c.toml").write_text(config)
    status, (result,), _ = c4py("isolate", *crash, "--config", "c.toml", "--llm-model", "n", "--json")
    (asked,) = server.asked
    assert (status, asked.body["model"], asked.headers["Authorization"]) == (1, "n", f"Bearer {KEY}")
    assert [row["file"] for row in result["ranking"]] == asked.shown and "marker" in asked.prompt
    assert result["llm"]["cost"] == pytest.approx(3 * asked.tokens / 1e6)
    status, (result,), _ = c4py("isolate", *crash, "--config", "c.toml", "--llm", other.url, "--json")
    assert (status, [row["file"] for row in result["ranking"]]) == (1, asked.shown)
    assert "HTTP 401" in result["notes"][-1] and "Authorization" not in other.asked[0].headers


def test_evaluate_says_what_the_model_cost_and_when_it_failed(c4py, crash, serve, tmp_path):
    (tmp_path / "set.jsonl").write_text(json.dumps({"test": "bug.c", "faulty_files": ["gcc/calls.cc"]}))
    _, out, _ = c4py("evaluate", "set.jsonl", *crash[1:], "--llm", serve(error(401, KEY)).url)
    assert "1 request" in out and "stands without the language model" in out


def test_bias_keeps_a_case_and_studies_it_later_without_the_compiler(c4py, crash, serve, tmp_path):
    assert c4py("bias", *crash, "--faulty", "calls.cc", "--save", "cases.jsonl")[0] == 0
    (tmp_path / "cc").unlink()
    server = serve(echo)
    status, lines, _ = c4py("bias", "cases.jsonl", "--llm", server.url, "--segment", 0, "--json")
    assert (status, len(lines), lines[0]["rank"], lines[4]["rank"]) == (0, 6, 1, 3)
    assert lines[-1]["gaps"] == [{"segment": 0, "renamed": False, "pairs": 1, "gap": 1}]
    assert server.asked[0].shown[0] == "gcc/calls.cc:two" and "marker" in server.asked[0].prompt


def test_bias_reads_a_saved_ranking_and_prints_a_table(c4py, ranking, serve):
    status, out, err = c4py("bias", *ranking, "--llm", serve(echo).url, "--order", "fused", "--order", "size")
    rows = [" ".join(line.split()) for line in out.splitlines()]
    assert status == 0 and "does not see the failing program" in err
    assert "tau 1 10 own 1 0 100% 100% 100% 100% 100% -" in rows
    assert "fused all own 1 0 0% 0% 0% 100% 100% -" in rows
    assert "size all own 0 1 - - - - - -" in rows
    assert "Top-1 gap of perfect over worst, in segments of 10: 100% (1 pair)" in rows


def test_bias_shows_what_it_has_when_the_server_fails(c4py, ranking, serve):
    status, lines, err = c4py("bias", *ranking, "--llm", serve(echo, error(403, "no")).url, "--json")
    assert (status, len(lines[-1]["conditions"]), "HTTP 403" in err) == (3, 1, True)
    assert c4py("bias", *ranking, "--llm", serve("Hm.").url, "--llm-retries", 0)[0] == 3


def test_a_bad_line_is_named_and_the_rest_go_on(c4py, ranking, serve, tmp_path):
    c4py("bias", *ranking, "--save", "cases.jsonl")
    good = json.loads((tmp_path / "cases.jsonl").read_text())
    changes = ({"bias_case": 2}, {"faulty": ["absent"]}, {"dossier": 1}, {"orders": {"size": []}}, {})
    lines = [*(json.dumps(good | change) for change in changes), "{", '{"ranking": [1]}']
    (tmp_path / "cases.jsonl").write_text("\n".join(lines))
    status, result, _ = c4py("bias", "cases.jsonl", "--llm", serve(echo).url, "--tau", 1, "--json")
    assert (status, [each["line"] for each in result if "error" in each]) == (2, [1, 2, 3, 4, 6, 7])
    assert result[-1]["cases"] == 1


@pytest.mark.parametrize(
    ("options", "config", "cause"),
    [
        ([], "", "--llm URL"),
        (["--llm-budget", "5k"], "", "--llm-budget needs --llm URL"),
        (["--llm", f"me:{KEY}@localhost"], "", "must look like"),
        (["--save", "ranking.json"], "", "not an input"),
        (["--tau", "nan"], 'url = "URL"', "--tau"),
        (["--llm-input-price", "nan"], 'url = "URL"', "input_price"),
        (["--llm-order-file", "absent"], 'url = "URL"', "absent: No such file"),
        ([], 'model = "m"', "llm.url is missing"),
        ([], f'url = "URL"\nkey = "{KEY}"', "c.toml:3: unknown key 'llm.key'"),
        ([], f'url = "URL"\nkey_variable = "{KEY}"', "c.toml:3: llm.key_variable: give the name"),
        ([], 'url = "URL"\nwithout = ["task"]', "c.toml:3: llm.without: unknown part"),
    ],
)
def test_bad_settings_are_refused_before_anything_is_sent(
    c4py, ranking, serve, tmp_path, options, config, cause
):
    server = serve(echo)
    (tmp_path / "c.toml").write_text("[llm]\n" + config.replace("URL", server.url))
    status, _, err = c4py("bias", *ranking, "--config", "c.toml", *options)
    assert (status, cause in err, server.asked) == (2, True, [])
