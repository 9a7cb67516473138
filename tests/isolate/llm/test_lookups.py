"""The model asks for more, and gets it only from the compiler."""

from dataclasses import replace
from pathlib import Path

import pytest

from isolate.failure import Kind
from isolate.llm.dumps import find_pass, guilty_change, pass_dumps
from isolate.llm.orderings import traverse
from isolate.llm.sources import comments, function_source, read_source
from isolate.passes.blame import pass_limit
from isolate.passes.steps import Step
from isolate.settings import Level
from targets.compilers.compiler import identify
from targets.toolchains.record import SourceFunction
from tests.model_server import backwards, echo, knowing


def asking(*requests, ranking=()):
    return {"ranking": list(ranking), "requests": [{"kind": kind, "name": name} for kind, name in requests]}


def test_a_source_a_real_dump_and_a_summary_come_before_the_task(bug, serve):
    sure = knowing("src/f2.cc")
    server = serve(asking(("source", "fn_3_0"), ("dump", "tree-vrp"), ("summary", "f4.cc")), sure)
    result = bug.refine(server, candidates=3, without=("summaries",))
    requested = server.rankings[1].prompt.partition("[requested-start]")[2].partition("Task:")[0]
    assert "step (3, 0);" in requested and ";; Function marker" in requested and "It folds" in requested
    assert result.looked_up == (
        "the source of src/f3.cc:fn_3_0",
        "the dump of vrp1",
        "the summary of src/f4.cc",
    )
    assert result.isolation.ranking()[0].file == "src/f2.cc"
    assert '"requests"' in server.rankings[0].prompt and '"requests"' not in server.rankings[1].prompt
    assert "[requested-start]" in server.rankings[2].prompt


def test_a_model_that_never_stops_asking_is_stopped(bug, serve):
    result = bug.refine(server := serve(asking(("source", "fn_0_0"))), lookups=2, retries=1)
    assert (result.applied, len(result.looked_up), len(server.rankings)) == (False, 2, 4)


def test_an_answer_from_before_the_requests_outlives_a_later_failure(bug, serve):
    first = asking(("source", "fn_0_0"), ranking=["src/f3.cc"])
    result = bug.refine(serve(first, "Hm.", knowing("src/f3.cc")), retries=0)
    assert result.isolation.ranking()[0].file == "src/f3.cc" and "before its requests" in result.warnings[0]


def test_requests_reach_no_other_file_and_no_shell(bug, serve, tmp_path):
    root, outside = Path(bug.meter.toolchain.source), tmp_path / "private.cc"
    for path in (outside, root / "notes.cc"):
        path.write_text("/* A PRIVATE remark. */\nvoid fn_1_0 ()\n{ PRIVATE; }\n")
    (root / "src/f1.cc").unlink()
    (root / "src/f1.cc").symlink_to(outside)
    paths = ("../private.cc", str(outside), "notes.cc", "src/f1.cc", "src/../../private.cc", "a\0b")
    requests = [("summary", path) for path in paths] + [("source", f"{path}:fn_1_0") for path in paths]
    requests += [("dump", f"x; touch {tmp_path}/made"), ("dump", f"vrp1={tmp_path}/made")]
    result = bug.refine(server := serve(asking(*requests), backwards), lookups=20)
    assert result.applied and result.looked_up == ()
    assert not any("PRIVATE" in asked.prompt for asked in server.asked)
    assert "The passes are: " in server.rankings[1].prompt and not (tmp_path / "made").exists()
    assert read_source(str(root), "../private.cc") == "" != read_source(str(root), "notes.cc")


def test_clangs_dumps_are_found_by_either_name_of_a_pass(bug, need):
    dumps = pass_dumps(replace(bug.failure, compiler=identify(f"{need('clang-19')} -O1")))
    assert "@marker" in dumps[find_pass("instcombine", list(dumps))]
    assert "Machine code for function marker" in dumps[find_pass("machine-cse", list(dumps))]


TEXT = """\f
static bool fold(int);
int user() { return fold(1); }
bool Lowering::fold(int a,
                    int b) const {
  if (a)
    one();
  two();
}
"""


@pytest.mark.parametrize(
    ("function", "lines"),
    [
        (SourceFunction("", "llvm::Lowering::fold"), (4, 5, 6, 7, 8, 9)),
        (SourceFunction("", "user"), (3,)),
        (SourceFunction("", "absent"), ()),
        (SourceFunction("", "fold", 6, 7), (6, 7)),
    ],
)
def test_a_function_is_found_by_its_lines_or_its_name(function, lines):
    assert function_source(TEXT, function, ()) == "\n".join(TEXT.split("\n")[line - 1] for line in lines)


@pytest.mark.parametrize(("level", "context"), [(Level.FUNCTION, 32768), (Level.FILE, 1300)])
def test_a_long_function_is_cut_around_its_lines_to_read(bug, serve, level, context):
    body = [f"  step_{line} ();" for line in range(3, 2000)]
    Path(bug.meter.toolchain.source, "src/f0.cc").write_text("\n".join(["void long_one ()", "{", *body, "}"]))
    rankings = bug.isolation.rankings[Level.FUNCTION]
    rows = (replace(rankings.fused[0], function="long_one", lines=(700, 1500)), *rankings.fused[5:])
    changed = {**bug.isolation.rankings, Level.FUNCTION: replace(rankings, fused=rows)}
    bug = replace(bug, isolation=replace(bug.isolation, rankings=changed))
    bug.refine(server := serve(echo), level, context=context)
    prompt = server.rankings[0].prompt
    assert all(f"{at - 1} ();\n>>  step_{at} ();\n  step_{at + 1}" in prompt for at in (700, 1500))
    assert "step_1100" not in prompt


STORED = "int f(int *p, int a) { *p = a; return *p * 2 + (a - a); }\n"


@pytest.mark.parametrize(
    ("before", "after", "removed"),
    [(["-fdisable-tree-fre1"], [], "= *p"), (["-fdbg-cnt=match:0"], ["-fdbg-cnt=match:1"], "a - a")],
)
def test_gccs_code_is_compared_across_a_pass_or_one_step_of_a_counter(bug, before, after, removed):
    failure = replace(bug.failure, source=STORED)
    title, *lines = guilty_change(failure, Step("", "the step", before, after), None).split("\n")
    assert title == "Before (-) and after (+) the step:" and " int f (int * p, int a)" in lines
    assert any(removed in line for line in lines if line.startswith("-"))


def test_clangs_ir_is_compared_across_a_pass_or_shown_before_a_crash(bug, need):
    clang = identify(f"{need('clang-19')} -O1")
    module = "define i32 @f(i32 %a) {\n  %p = alloca i32\n  store i32 %a, ptr %p\n  ret i32 %a\n}\n"
    failure = replace(bug.failure, source=module, compiler=replace(clang, takes_ir=True))
    change = guilty_change(failure, Step("", "it", pass_limit(clang, 0), pass_limit(clang, 9)), None)
    assert "\n-  %p = alloca i32" in change and "\n   ret i32 %a" in change and "BISECT" not in change
    assert guilty_change(failure, None, None) == ""
    assert "before the crash" in guilty_change(replace(failure, kind=Kind.CRASH), None, None)


def test_a_banner_keeps_its_title_and_loses_its_licence():
    banner = (
        "//===- A.cpp - Expand atomics ---===//\n//\n// Under some License.\n//\n// It makes loops.\nint x;"
    )
    assert comments(banner) == ["A.cpp - Expand atomics", "It makes loops."]


def test_a_call_graph_is_walked_from_main_and_then_from_what_only_pointers_reach():
    calls = {"p": "q", "x": "y", "y": "x", "q": "q", "main": "ab", "a": "c", "b": "", "c": "a"}
    graph = {f"f:{name}": [f"f:{callee}" for callee in callees] for name, callees in calls.items()}
    assert [name[2:] for name in traverse(graph, deep=True)] == ["main", *"acbpqxy"]
    assert [name[2:] for name in traverse(graph, deep=False)] == ["main", *"abcpqxy"]
