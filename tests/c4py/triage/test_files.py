"""Triage of the files that users bring: C++, IR, crash reports, miscompiled programs and folders."""

import contextlib
import os
import shlex
import subprocess
import time
from pathlib import Path

import pytest

import c4py
from c4py.triage.reduction.crashes import SameCrash
from c4py.triage.reduction.sources import reduce_source
from c4py.triage.reduction.tools import Tool
from c4py.triage.user_files import doubt_a_run_of_threads
from isolate.inputs.source_files import open_source_file
from isolate.judging.miscompiles import SameMiscompile
from targets.compilers.compiler import identify

PRAGMA = "#include <stddef.h>\nnamespace n { size_t kept; }\n#pragma clang __debug parser_crash\n"
#: No back end selects an intrinsic of another target.
FOREIGN = """target triple = "x86_64-unknown-linux-gnu"
declare i32 @llvm.aarch64.crc32b(i32, i32)
define i32 @{name}(i32 %0) {{
  %2 = mul i32 %0, 3
  %3 = call i32 @llvm.aarch64.crc32b(i32 %2, i32 %0)
  ret i32 %3
}}
"""
GCC_REPORT = """// Target: x86_64-linux-gnu
// Configured with: ../src/configure
// gcc version 12.2.0 (Debian 12.2.0-14)
//
// a.cc:1:1: internal compiler error: in swap_it, at expand.cc:12

// /usr/lib/gcc/12/cc1plus -quiet -imultiarch x86_64-linux-gnu -D_GNU_SOURCE a.cc -quiet -dumpbase a.cc -O2 \
-std=c++17 -fplugin=evil.so -fno-such-flag -freport-bug -o - -frandom-seed=0 -fdump-noaddr

# 0 "a.cc"
# 1 "a.h" 1
template <class T> struct unused {};
# 2 "a.cc" 2
int boom;
"""
CHECKED = """static int spare(int n) { return n + 1; }
int main(void) { int right = 1; volatile int v = spare(2); return right != 1; }
"""
THREADS = """#include <assert.h>
#include <pthread.h>
#include <stdatomic.h>
atomic_int x, y;
int a, b;
void *other(void *unused) { atomic_store(&x, 1); a = atomic_load(&y); return 0; }
int main(void) {
  pthread_t thread;
  pthread_create(&thread, 0, other, 0);
  atomic_store(&y, 1);
  b = atomic_load(&x);
  pthread_join(thread, 0);
  assert(a || b);
}
"""


@pytest.fixture(autouse=True)
def in_a_folder_of_its_own(lab, monkeypatch):
    monkeypatch.chdir(lab.folder)


def written(name, text):
    Path(name).parent.mkdir(exist_ok=True)
    Path(name).write_text(text)
    return Path(name)


def test_a_crash_script_is_read_and_never_run(need, lab):
    written("a b.cpp", PRAGMA)
    subprocess.run(
        [need("clang-19"), "-O1", "-MD", "-c", "a b.cpp"],
        env={**os.environ, "TMPDIR": "."},
        capture_output=True,
    )
    (script,) = Path().glob("*.sh")
    script.write_text(script.read_text().replace('"-cc1"', '"-cc1" "-load" "evil.so"') + "touch pwned\n")
    before = {path: path.read_bytes() for path in Path().iterdir()}
    result = c4py.reduce(script, tools=False)
    assert (result.text, Path(result.file).name) == ("#pragma clang __debug parser_crash\n", "test.cpp")
    assert ("-cc1" in result.cc, "-O1" in result.cc, "evil" in result.cc) == (True, False, False)
    assert {path: path.read_bytes() for path in Path().iterdir() if path.is_file()} == before
    assert len(list(Path(result.path, "origin").iterdir())) == 2
    older = open_source_file(script).given_to(need("clang-14")).compiler
    assert (older.version[:2], older.cxx, "-O1" in older.command and "evil" not in older.text) == (
        "14",
        True,
        True,
    )


def test_gcc_s_report_gives_its_flags_and_loses_its_line_markers(lab):
    bad = lab.crashing("bad", 'grep -qs boom test.cpp && echo "$*" | grep -q -e -O2')
    result = c4py.reduce(written("ccAbCdEf.out", GCC_REPORT), cc=bad, tools=False)
    assert (result.text, result.cc) == ("boom\n", f"{bad} -O2 -x c++")


@pytest.mark.parametrize(
    ("name", "text", "cc", "cause"),
    [
        (
            "a.sh",
            '# Crash reproducer for clang version 19.1.7\n "clang" "-cc1" "gone.c"\n',
            None,
            "same folder",
        ),
        ("a.sh", "# Crash reproducer for clang version 19.1.7\nrm x\n", None, "no -cc1"),
        ("a.out", GCC_REPORT.partition("// /usr")[0], None, "no cc1"),
        ("a.bc", "text", "gcc", "not LLVM bitcode"),
        ("a.ll", "", "gcc", "does not read LLVM IR"),
        ("a.txt", "", "gcc", "not a .litmus file"),
        ("a.cpp", "", None, "needs cc"),
    ],
)
def test_bad_input(name, text, cc, cause):
    with pytest.raises(c4py.InputError, match=cause):
        c4py.reduce(written(name, text), cc=cc)


def test_a_folder_of_ir_and_bitcode_is_grouped(need, cli):
    llc = need("llc-19")
    written("in/a.ll", FOREIGN.format(name="first"))
    written("in/fine.ll", "")
    written("in/wrong.ll", "not IR")
    subprocess.run(
        [need("llvm-as-19"), "-o", "in/b.bc"], input=FOREIGN.format(name="other"), text=True, check=True
    )
    status, (fine, wrong, group) = cli("reduce", "in", "--cc", llc, "--no-tools")
    assert (status, fine["reproduced"], "refuses" in wrong["error"]) == (1, False, True)
    assert [Path(each).name for each in group["inputs"]] == ["a.ll", "b.bc"]
    text = Path(group["file"]).read_text()
    assert ("crc32b" in text, "mul" in text, len(text)) == (True, False, group["characters"])
    assert subprocess.run(["./interesting.sh", group["file"]], cwd=group["path"]).returncode == 0


def test_crashes_that_name_no_place_are_one_only_if_they_reduce_alike(lab):
    bad = lab.wrapper("bad", "grep -qs -e boom -e bang test.c && kill -SEGV $$")
    for name, text in (("a", "boom;"), ("b", "boom"), ("c", "bang"), ("d", "int main(void) { return 5; }")):
        written(f"in/{name}.c", text + "\n")
    groups = c4py.reduce("in", cc=bad, tools=False).groups
    assert [(each.text, len(each.inputs)) for each in groups] == [("boom\n", 2), ("bang\n", 1)]


def test_a_reduction_that_is_cut_short_says_how_to_go_on(lab, cli):
    bad = lab.crashing("bad", "grep -qs boom test.c")
    first = c4py.reduce(written("in/a.c", "int boom, spare;\n"), cc=bad, time=0.001, out="in/out")
    status, (second,) = cli(*shlex.split(first.notes[-1].partition(": c4py ")[2]), "--no-tools")
    assert (first.reduced, status, second["reduced"], second["notes"]) == (False, 1, True, [])
    Path("in/a.c").unlink()
    with pytest.raises(c4py.InputError, match="no source file"):
        c4py.reduce("in", cc=bad, out="in/out")


def test_a_program_with_threads_does_not_pass_by_one_lucky_run(need, lab):
    need("clang-19")
    relax = "sed -i 's/atomic_store(&y, 1)/__atomic_store_n(\\&y, 1, 0)/' test.c"
    bad = lab.wrapper("bad", f'case " $* " in *" -c "*) [ -f test.c ] && {relax} ;; esac')
    result = c4py.reduce(written("in/threads.c", THREADS), cc=f"{bad} -O2", time=0.001)
    assert (result.kind, result.characters, "#line" in result.text) == ("forbidden", len(result.text), False)
    with pytest.raises(c4py.InputError, match="the source is at fault"):
        c4py.reduce("in/threads.c", cc="clang-19 -O2 -U__ATOMIC_SEQ_CST -D__ATOMIC_SEQ_CST=0")
    with pytest.raises(c4py.EnvironmentFailure, match="it has threads"):
        doubt_a_run_of_threads(Path("in/threads.c"), "gcc", 10)


def test_ir_is_bisected_and_isolated(need):
    file, llc = written("a.ll", FOREIGN.format(name="f")), need("llc-19")
    found = c4py.bisect(file, cc=[f"{llc} -mtriple=aarch64 -mattr=+crc", llc])
    assert ([each.result for each in found.tried], found.first_bad) == (["good", "bad"], llc)
    assert "no optional pass" in found.reason
    assert c4py.isolate(file, cc=llc, coverage=False, time=0.1).kind == "crash"


def test_a_smaller_miscompile_must_be_defined(lab, need):
    need("clang-19")
    wrong = lab.wrapper("wrong", "sed -i 's/right = 1/right = 2/' test.c 2>/dev/null")
    same = SameMiscompile(CHECKED, identify(wrong), identify("gcc"), 10.0)
    assert (same.referees.able, same.referees.notes) == (True, [])
    assert same(CHECKED.replace("spare(2)", "2"))
    assert not same(CHECKED.replace("right != 1", "0"))
    assert not same(CHECKED.replace("spare(2)", "spare(2147483647)"))
    assert not same(CHECKED.replace("return n + 1;", ""))
    assert not same(CHECKED.replace("return n + 1;", "int a[2]; a[n] = 0; return 0;"))


def test_llvm_reduce_asks_our_test(need):
    def interesting(text):
        asked.append(text)
        return ("@keep" in text and "ModuleID" in text) or text == source

    asked, source = (
        [],
        "@keep = global i32 0\n@other = global [99 x i32] zeroinitializer ;" + 500 * " " + "\n",
    )
    tool = Tool(need("llvm-reduce-19"), "test.ll")
    shrunk = reduce_source(source, "test.ll", interesting, time.time() + 60, tool=tool)
    assert (shrunk.finished, "@keep" in shrunk.history[-1], "@other" in shrunk.history[-1]) == (
        True,
        True,
        False,
    )


@pytest.mark.parametrize("interrupted", [False, True])
def test_a_tool_is_stopped_and_its_best_is_kept(lab, monkeypatch, interrupted):
    """This one finds a shorter file that none of our passes can, asks once more, and then hangs."""
    asks = 'echo zz > test.c; "$5"; echo stop > test.c; "$5"'
    written("bin/cvise", f"#!/bin/sh\necho $$ > '{lab.folder}/pid'\n{asks}\nexec sleep 600\n").chmod(0o755)
    monkeypatch.setenv("PATH", f"{lab.folder / 'bin'}:{os.environ['PATH']}")
    bad = lab.crashing("bad", "grep -qs -e boom -e zz test.c")
    judge = SameCrash.__call__

    def ending(same, source):
        if source == "stop\n":
            raise KeyboardInterrupt if interrupted else TimeoutError
        return judge(same, source)

    monkeypatch.setattr(SameCrash, "__call__", ending)
    with contextlib.suppress(KeyboardInterrupt):
        c4py.reduce(written("a.c", "boom\n"), cc=bad)
    assert [path.read_text() for path in Path().glob("c4py-reduced/*/test.c")] == ["zz\n"]
    assert not Path("/proc", Path("pid").read_text().strip()).exists()


def test_a_campaign_and_its_triage_through_the_api(lab):
    bad = lab.crashing("bad", "grep -qs atomic_exchange test.c")
    test = written("t.litmus", lab.litmus("atomic_store(y, 1); atomic_exchange(x, 2);", observed="x;").text)
    campaign = c4py.fuzz(
        test, cc=bad, method="compile", steps=0, seed=1, max_findings=1, reduce=False, jobs=1
    )
    (finding,) = c4py.findings("c4py-out")
    assert (campaign.findings, finding.kind) == ((finding,), "compiler-crash")
    assert (c4py.replay(finding).reproduced, c4py.replay(finding, cc="gcc").verdict) == (True, "ok")
    assert c4py.bisect(finding, cc=["gcc", bad]).last_good == "gcc"
    assert c4py.reduce(finding).statements == 1
    with pytest.raises(c4py.InputError, match="method must be one of"):
        c4py.fuzz(method="guess")
