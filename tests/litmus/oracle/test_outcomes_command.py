"""``c4py outcomes``."""

import json
import subprocess
import sys

import pytest

from c4py.cli import group


def test_the_log_is_herds_and_the_summary_counts_what_has_no_answer(tmp_path):
    store = "{}\nP0(int* x) { int r = *x; *x = 1; }\n"
    (tmp_path / "a.litmus").write_text(f"C a\n{store}exists (0:r=0 /\\ x=1)")
    (tmp_path / "b.litmus").write_text(f"C b\n{store}P1(int* x) {{ *x = 2; }}")
    (tmp_path / "c.litmus").write_text("C c")
    done = subprocess.run(
        [sys.executable, "-m", "c4py", "outcomes", tmp_path], capture_output=True, text=True
    )
    assert done.stdout.splitlines()[:8] == [
        "Test a Allowed",
        "States 1",
        "0:r=0; [x]=1;",
        "Ok",
        "Witnesses",
        "Positive: 1 Negative: 0",
        "Condition exists (0:r=0 /\\ [x]=1)",
        "Observation a Always 1 0",
    ]
    assert (done.returncode, done.stderr.splitlines()[-1]) == (2, "3 tests: 1 racy, 1 unread")


@pytest.mark.parametrize("command", ["outcomes", "explain"])
@pytest.mark.parametrize(("body", "status"), [("*x = 2;", 0), ("int r = 0; *x = 1 / r;", 3)])
def test_racy_is_an_answer_and_unknown_is_not(tmp_path, command, body, status):
    text = f"C a\n{{}}\nP0(int* x) {{ *x = 1; }}\nP1(int* x) {{ {body} }}\nexists (x=2)"
    (tmp_path / "a.litmus").write_text(text)
    assert group.main([command, str(tmp_path / "a.litmus")], standalone_mode=False) == status


def test_a_second_run_takes_its_model_from_the_cache(tmp_path):
    (tmp_path / "a.litmus").write_text("C a\n{}\nP0(int* x) { *x = 1; }\nexists (x=1)")
    command = [sys.executable, "-X", "importtime", "-m", "c4py", "outcomes", tmp_path]
    first, second = (subprocess.run(command, capture_output=True, text=True, check=True) for _ in range(2))
    assert first.stdout.splitlines()[:4] == second.stdout.splitlines()[:4]
    assert "pycparser" in second.stderr and "lark" not in second.stderr


def test_answers_and_errors_keep_the_order_of_many_files(tmp_path, capsys):
    for number in range(30):
        text = f"C t{number}\n(*{' ' * 2000}*)\n{{}}\nP0(int* x) {{ *x = 1; }}\nexists (x=1)"
        (tmp_path / f"{number:02}.litmus").write_text(text if number % 7 else "C")
    assert group.main(["outcomes", "--json", str(tmp_path)], standalone_mode=False) == 2
    records = list(map(json.loads, capsys.readouterr().out.splitlines()))
    assert [each.get("test") for each in records] == [f"t{n}" if n % 7 else None for n in range(30)]
