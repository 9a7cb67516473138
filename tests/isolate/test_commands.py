"""`isolate` and `evaluate`, as a user meets them."""

import json
import subprocess
import sys
from pathlib import Path

import pytest

QUICK = ("--time", "4s", "--witnesses", 6)
IDLE_UPDATE = """C idle
{ x = 0; y = 0; z = 0; }
P0(atomic_int* x, atomic_int* y, atomic_int* z) {
  atomic_store_explicit(x, 1, memory_order_relaxed);
  atomic_fetch_add_explicit(z, 0, memory_order_acq_rel);
  int r0 = atomic_load_explicit(y, memory_order_relaxed);
}
P1(atomic_int* x, atomic_int* y, atomic_int* z) {
  atomic_store_explicit(y, 1, memory_order_relaxed);
  atomic_fetch_add_explicit(z, 0, memory_order_acq_rel);
  int r0 = atomic_load_explicit(x, memory_order_relaxed);
}
exists (0:r0=0 /\\ 1:r0=0)
"""


def test_the_faulty_function_of_a_users_own_build_comes_first(c4py, toy):
    cc, coverage = toy
    status, (result,), _ = c4py(
        "isolate", "bug.c", "--cc", f"{cc} -O2", *coverage, "--level", "function", "--json"
    )
    assert (status, result["kind"]) == (1, "crash") and result["witnesses"] > 0
    assert result["ranking"][0]["file"] == "fold.c" and result["ranking"][0]["evidence"]
    assert all(row["evidence"] and row["lines"] for row in result["ranking"])
    assert "%" in result["reduced"] and len(result["reduced"]) < len(Path("bug.c").read_text())
    assert {"by_seven", "divide", "count"} <= {row["function"] for row in result["ranking"]}


@pytest.mark.parametrize("toy", ["gcc"], indirect=True)
def test_a_set_is_scored_and_what_cannot_be_run_is_a_miss(c4py, toy):
    bug = {"test": "bug.c", "kind": "crash", "fail_flags": "-O2", "faulty_files": ["fold.c"]}
    others = (
        {"fail_flags": "-O0"},
        {"test": "gone.c", "kind": " Crash"},
        {"sha256": "00", "kind": "odd"},
        {"faulty_files": "a"},
    )
    Path("set.jsonl").write_text("\n".join([*(json.dumps(bug | each) for each in ({}, *others)), "{"]))
    status, lines, err = c4py("evaluate", "set.jsonl", "--cc", toy[0], *toy[1], *QUICK, "--halves", "--json")
    assert (
        status == 2
        and "set.jsonl:5: the bug is damaged: faulty_files must be a list" in err
        and "set.jsonl:6:" in err
    )
    assert [bool(each["reason"]) for each in lines if "ranks" in each] == [False, True, True, True]
    fused = {each["group"]: each for each in lines[-1]["scores"] if each["ranking"] == "fused"}
    assert {group: (each["bugs"], each["top"]["1"]) for group, each in fused.items()} == {
        "all": (4, 1),
        "crash": (3, 1),
        "odd": (1, 0),
        "odd lines": (2, 1),
        "even lines": (2, 0),
    }


def test_a_file_that_is_compiled_right_has_no_ranking(c4py, need):
    status, (result,), _ = c4py("isolate", "bug.c", "--cc", need("gcc"), "--json")
    assert (status, result["ranking"], result["reproduced"]) == (0, [], False)


def test_a_bad_line_moves_no_bug_to_the_other_half(c4py, need):
    bug = {"test": "bug.c", "cc": need("gcc"), "faulty_files": ["fold.c"]}
    Path("set.jsonl").write_text(f"{json.dumps(bug | {'faulty_functions': ['a::f']})}\n{json.dumps(bug)}")
    _, lines, err = c4py("evaluate", "set.jsonl", "--halves", "--json")
    assert "set.jsonl:1: the bug is damaged: each of faulty_functions" in err
    assert [each["group"] for each in lines[-1]["scores"]] == ["all", "even lines"]


@pytest.mark.parametrize(
    ("body", "status", "said"),
    [
        (b'return "\xe9"[0] != (char)0xe9; /* caf\xe9 */', 0, "does not show"),
        (b"for (;;);", 2, "does not end in 1 s"),
        (b"return 3;", 1, "the fault may be its own"),
    ],
)
def test_what_a_program_does_itself_is_not_laid_on_the_compiler(c4py, need, body, status, said):
    Path("own.c").write_bytes(b"int main(void) { %s }" % body)
    Path("c.toml").write_text('[limits]\ncompile_time = "1s"\n')
    result = c4py(
        "isolate", "own.c", "--cc", need("gcc"), "--config", "c.toml", "--no-coverage", "--time", "0.1s"
    )
    assert result[0] == status and said in result[1] + result[2]


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["isolate", "bug.c"], "needs --cc"),
        (["isolate", "gone.c", "--cc", "gcc"], "gone.c"),
        (["isolate", "bug.c", "--cc", "gcc", "--coverage-cc", "gcc"], "go together"),
        (
            ["isolate", "bug.c", "--cc", "gcc", "--llm", "http://localhost", "--llm-order-file", "gone"],
            "gone",
        ),
        (["evaluate", "bug.c"], "bug.c:1: the line is not a JSON object"),
    ],
)
def test_a_mistake_is_explained(c4py, arguments, cause):
    status, _, err = c4py(*arguments)
    assert status == 2 and cause in err


@pytest.mark.slow
def test_a_campaign_ranks_its_finding_and_the_report_shows_it(c4py, need):
    Path("idle.litmus").write_text(IDLE_UPDATE)
    compiler = f'[[compilers]]\ncc = "{need("clang-14")} -O2"\nrandom_flags = false\n'
    Path("c.toml").write_text(f"{compiler}[limits]\nbatch = 2\nworkers = 1\n")
    fuzz = ["fuzz", "idle.litmus", "--config", "c.toml", "--method", "check", "--max-findings", "1"]
    done = subprocess.run(
        [sys.executable, "-m", "c4py", *fuzz, "--steps", "0", "--seed", "1"], capture_output=True
    )
    (stored,) = Path("c4py-out").glob("findings/*/isolation.json")
    files = [row["file"] for row in json.loads(stored.read_text())["files"]]
    assert done.returncode == 1 and "llvm/lib/Target/X86/X86ISelLowering.cpp" in files[:3]
    assert c4py("report", "c4py-out", "--out", "page.html")[0] == 0
    assert "X86ISelLowering.cpp" in Path("page.html").read_text()
    stored.write_text("{")
    status, out, _ = c4py("isolate", stored.parent, "--no-coverage")
    assert status == 1 and "X86ISelLowering.cpp" in out
