"""``c4py transform``, as a user runs it."""

import json
from pathlib import Path

import pytest

from c4py.cli import main
from litmus.syntax import read_test
from transforms import CATALOGUE

SAMPLE = Path(__file__).with_name("samples") / "updates.litmus"


@pytest.fixture
def c4py(capsys, monkeypatch):
    monkeypatch.setattr("signal.signal", lambda number, handler: None)

    def run(*arguments):
        with pytest.raises(SystemExit) as stop:
            main(["transform", *map(str, arguments)])
        out, err = capsys.readouterr()
        return (
            stop.value.code,
            [json.loads(line) for line in out.splitlines()] if "--json" in arguments else out,
            err,
        )

    return run


def test_it_writes_tests_that_their_traces_replay(c4py, tmp_path):
    status, rows, _ = c4py(
        SAMPLE, "--out", tmp_path / "a", "--count", 3, "--steps", 20, "--seed", 5, "--json"
    )
    assert status == 0 and len({row["test"] for row in rows}) == 3
    for row in rows:
        assert (row["source"], len(row["actions"])) == ("updates", 20)
        assert read_test(Path(row["path"])).name == row["test"]
        _, (again,), _ = c4py(SAMPLE, "--out", tmp_path / "b", "--trace", row["trace"], "--json")
        assert Path(again["path"]).read_text() == Path(row["path"]).read_text()


def test_tests_of_one_name_get_a_name_and_a_file_each(c4py, tmp_path):
    other = tmp_path / "other.litmus"
    other.write_text(SAMPLE.read_text().replace("e, -1", "e, -2"))
    _, rows, _ = c4py(SAMPLE, other, "--out", tmp_path / "out", "--steps", 10, "--count", 2, "--json")
    assert len({row["path"] for row in rows}) == len({row["test"] for row in rows}) == 4


def test_a_bad_file_does_not_stop_the_rest(c4py, tmp_path):
    (bad := tmp_path / "bad.litmus").write_text("C bad\n{ x = 0; }\nP0(atomic_int* x) { int r0 = ; }\n")
    status, rows, _ = c4py(bad, SAMPLE, "--out", tmp_path / "out", "--json")
    assert status == 2 and rows[0]["file"] == str(bad) and rows[0]["error"] and rows[1]["source"] == "updates"


def test_c_that_the_oracle_refuses_is_not_grown(c4py, tmp_path):
    (bad := tmp_path / "bad.litmus").write_text(
        "C bad\n{ }\nP0(int* x) { float f = 1.5 % 2; }\nexists (x=1)\n"
    )
    status, _, err = c4py(bad, "--out", tmp_path / "out")
    assert status == 2 and "bad.litmus:3" in err and not list((tmp_path / "out").iterdir())


def test_a_trace_of_another_test_is_pointed_out(c4py, tmp_path):
    _, (row,), _ = c4py(SAMPLE, "--out", tmp_path, "--json")
    assert c4py(SAMPLE, "--out", tmp_path, "--trace", row["trace"])[2] == ""
    status, _, err = c4py(SAMPLE.with_stem("single"), "--out", tmp_path, "--trace", row["trace"])
    assert status == 0 and "another test, updates" in err and "skipped" in err


def test_it_writes_no_test_that_is_too_large_to_read(c4py, tmp_path, monkeypatch):
    monkeypatch.setattr("c4py.cli.transform.MAX_BYTES", 2000)
    status, _, err = c4py(SAMPLE, "--out", tmp_path)
    assert status == 2 and "fewer --steps" in err and not list(tmp_path.iterdir())


def test_weights_choose_the_transforms(c4py, tmp_path):
    _, (row,), _ = c4py(SAMPLE, "--out", tmp_path, "--weight", "*=0", "--weight", "fence=2", "--json")
    assert set(row["actions"]) == {"fence"}


def test_the_list_describes_every_transform(c4py):
    assert {row["name"] for row in c4py("--list", "--json")[1]} == set(CATALOGUE)
    assert c4py("--list")[1].count("\n  ") > len(CATALOGUE)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--weight", "fence"], "NAME=NUMBER"),
        (["--weight", "fense=1"], "did you mean 'fence'"),
        (["--no-gnu", "--int128"], "needs GNU C"),
        (["--trace", SAMPLE], "updates.litmus:1: not JSON"),
        (["--trace", SAMPLE, "--seed", 1], "holds every choice"),
    ],
)
def test_bad_usage_is_one_short_error(arguments, message, c4py, tmp_path):
    status, out, err = c4py(SAMPLE, "--out", tmp_path / "out", *arguments)
    assert (status, out) == (2, "") and message in err and not (tmp_path / "out").exists()


def test_the_manual_names_every_family():
    manual = (Path(__file__).parents[2] / "docs" / "generating.md").read_text()
    assert all(f"| `{each.family}` |" in manual for each in CATALOGUE.values())
