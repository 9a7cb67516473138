"""``c4py reduce`` and ``c4py bisect``, as a user calls them."""

import subprocess
from dataclasses import replace
from pathlib import Path

import pytest

from c4py.finding.folder import listed, load_finding, save_finding
from c4py.triage.bisection import BisectState, first_bad
from c4py.triage.groups import first_signature

SWAPS = "atomic_store(y, 1); int r0 = atomic_exchange(x, 2);"
GNU_C = """#include <stddef.h>
#define BOOM _Pragma("clang __debug parser_crash")
static int add(int a, int b) { return ({ __typeof__(a) c = a + b; c; }); }
int main(void) {
  void *to = &&out;
  __asm__ volatile("" ::: "memory");
  if (add(1, 2)) goto *to;
out:
  return sizeof(size_t);
}
BOOM
"""


def saved(lab, cc, flags=(), test=None):
    failure = lab.failure(test or lab.litmus(SWAPS, "atomic_store(x, 1);", observed="0:r0;"), cc, flags)
    return save_finding(replace(failure, signature=first_signature(failure)), lab.folder)


def on_exchange(lab, name="bad", unless="-nothing"):
    return lab.crashing(name, f'grep -qs atomic_exchange test.c && ! echo "$*" | grep -q -e {unless}')


def test_a_finding_shrinks_in_place_and_keeps_its_id_and_its_origin(lab):
    folder = saved(lab, on_exchange(lab), ["-O2"])
    before = load_finding(folder)
    status, (record,) = lab.c4py("reduce", folder)
    after = load_finding(folder)
    assert (status, record["statements_before"], record["statements"]) == (1, 3, 1)
    assert (record["id"], listed(folder).id) == (folder.name, folder.name)
    assert (after.origin, after.flags, after.reduced) == (before.origin, ("-O2",), True)
    assert (folder / "test.litmus").read_text() in (folder / "report.md").read_text()
    assert subprocess.run([folder / "interesting.sh"], cwd=folder).returncode == 0


@pytest.mark.slow
def test_a_litmus_file_is_left_alone_and_a_second_result_replaces_no_first(lab):
    cc = lab.redefining("wrong", "atomic_store(p, v)", "(*(p) = (v) + 1)")
    path, text = lab.folder / "t.litmus", lab.litmus(SWAPS, observed="y;").text
    path.write_text(text)
    folders = {Path(lab.c4py("reduce", path, "--cc", cc)[1][0]["path"]) for _ in range(2)}
    assert (len(folders), path.read_text()) == (2, text)
    assert {load_finding(folder).origin.original for folder in folders} == {text}
    assert lab.c4py("reduce", path, "--cc", "gcc", "--time", "0.2s") == (
        0,
        [{"path": str(path), "reproduced": False}],
    )


def test_a_real_crash_in_c_that_pycparser_cannot_read(lab, cli, need):
    (lab.folder / "in.c").write_text(GNU_C)
    status, (record,) = cli("reduce", "in.c", "--cc", need("clang-14"), "--no-tools")
    folder = Path(record["path"])
    assert (status, record["kind"]) == (1, "compiler-crash")
    assert "parser_crash" in (folder / "test.c").read_text()
    assert record["characters"] < 80
    assert (folder / "origin" / "in.c").read_text() == GNU_C
    for source, status in ((None, 0), ("int fine;", 1), ("not C", 1)):
        if source:
            (folder / "test.c").write_text(source)
        assert subprocess.run([folder / "interesting.sh"], cwd=folder).returncode == status


def test_a_crash_that_preprocessing_loses_is_reduced_as_written(lab, cli):
    (lab.folder / "in.c").write_text("#include <stddef.h>\nsize_t n;\n")
    _, (record,) = cli("reduce", "in.c", "--cc", lab.crashing("bad", "grep -qs stddef test.c"), "--no-tools")
    assert Path(record["path"], "test.c").read_text() == "#include <stddef.h>\n"


def test_a_header_of_the_user_is_reduced_too(lab, cli):
    (lab.folder / "own.h").write_text("int other(int); int atomic_exchange(int a, int b);\n")
    (lab.folder / "in.c").write_text('#include "own.h"\nint f(void) { return other(1); }\n')
    _, (record,) = cli("reduce", "in.c", "--cc", on_exchange(lab), "--no-tools")
    assert Path(record["path"], "test.c").read_text() == "atomic_exchange\n"


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["reduce", "nowhere"], "no such folder"),
        (["reduce", "racy.litmus"], "needs --cc"),
        (["reduce", "racy.litmus", "--cc", "gcc"], "data race"),
        (["reduce", "invalid.c", "--cc", "gcc"], "does not crash"),
        (["reduce", "absent.c", "--cc", "gcc"], "absent.c"),
        (["bisect", "invalid.c"], "needs --cc"),
    ],
)
def test_bad_input(lab, arguments, cause):
    (lab.folder / "racy.litmus").write_text(
        "C r\n{ }\nP0(int* x) { *x = 1; }\nP1(int* x) { *x = 2; }\nexists (x=1)\n"
    )
    (lab.folder / "invalid.c").write_text("not C")
    status, said = lab.c4py(*arguments)
    assert status == 2
    assert cause in said


def test_bisect_names_the_first_bad_compiler_and_its_switch(lab):
    bad = on_exchange(lab, unless="-fno-tree-pre")
    folder = saved(lab, f"{bad} -O2")
    refusing = lab.wrapper("refusing", 'grep -qs exchange test.c && { echo "error: no" >&2; exit 1; }')
    status, (*tried, last) = lab.c4py(
        "bisect", folder, *(f"--cc={cc}" for cc in ("gcc", refusing, bad, "gcc -O1"))
    )
    assert [each["result"] for each in tried] == ["good", "unknown", "bad", "good"]
    assert (status, last["first_bad"], last["last_good"], last["optimisation"]) == (
        1,
        bad,
        "gcc",
        "-ftree-pre",
    )
    assert lab.c4py("bisect", folder, "--cc", "gcc")[0] == 0


def test_bisect_blames_no_pass_for_a_crash_that_needs_none(lab):
    (lab.folder / "in.c").write_text("int atomic_exchange;\n")
    status, records = lab.c4py("bisect", "in.c", "--cc", f"{on_exchange(lab)} -O2")
    assert (status, records[-1]["optimisation"]) == (1, None)
    assert "no optional pass is to blame" in records[-1]["reason"]


def test_bisect_finds_the_pass_of_clang_that_makes_an_exchange_a_store(lab, clang):
    fenced = (
        "atomic_thread_fence(memory_order_release); atomic_exchange_explicit(z, 1, memory_order_relaxed); "
        "atomic_thread_fence(memory_order_acquire);"
    )
    status, records = lab.c4py("bisect", saved(lab, clang, test=lab.buffering(fenced)))
    assert (status, records[-1]["optimisation"]) == (1, "InstCombinePass")


@pytest.mark.parametrize(
    ("answers", "first", "most"),
    [
        ("g" * 70 + "b" * 30, 70, 9),
        ("g" * 40 + "u" * 5 + "b" * 45, 45, 14),
        ("gb" + "g" * 20, 1, 3),
        ("gug", None, 3),
    ],
)
def test_a_long_list_is_halved_around_what_cannot_be_judged(answers, first, most):
    asked = []

    def ask(at):
        asked.append(at)
        return {each.value[0]: each for each in BisectState}[answers[at]]

    assert first_bad(len(answers), ask) == first
    assert len(asked) <= most
