"""Whole programs, through the API and the commands."""

import json
import subprocess

import pytest

import c4py
from benchmarks.programs import EXAMPLES, WEAKENINGS, weakened
from c4py import cli
from c4py.campaign.subjects import Recipe, Sampler, Source
from c4py.finding.finding import Finding, Origin
from c4py.finding.folder import save_finding
from c4py.finding.signature import UNGROUPED
from c4py.triage.reduction.steps import reduce, with_new_files
from c4py.triage.stored import open_finding
from harness.bench import open_bench
from harness.observation import Effort
from harness.target import Target
from litmus.capabilities import Capabilities

CLANG, FAULTY = "clang-19 -O2", "riscv64-linux-gnu-gcc-12 -O2"
PUBLISH = """#include <assert.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
atomic_int data, flag;
void *writer(void *unused) {
  atomic_store_explicit(&data, 42, memory_order_relaxed);
  int old = 0;
  atomic_compare_exchange_strong_explicit(&flag, &old, 1, ORDER, memory_order_relaxed);
  return NULL;
}
int main(void) {
  pthread_t thread;
  pthread_create(&thread, NULL, writer, NULL);
  int seen = atomic_load_explicit(&flag, memory_order_acquire);
  if (seen) assert(atomic_load_explicit(&data, memory_order_relaxed) == 42);
  pthread_join(thread, NULL);
  printf("seen %d\\n", seen);
}
"""
RELEASING = PUBLISH.replace("ORDER", "memory_order_release")


@pytest.fixture
def write(tmp_path, need):
    need("clang-19")

    def written(text, name="program.c"):
        (tmp_path / name).write_text(text)
        return tmp_path / name

    return written


@pytest.fixture
def miscompiler(write, need):
    """A GCC that turns 42 into 41."""
    script = write(
        f"""#!/bin/sh
case " $* " in *" -c "*) sed -i 's/data, 42/data, 41/' test.c ;; esac
exec {need("gcc")} "$@"
""",
        "cc",
    )
    script.chmod(0o755)
    return f"{script} -O2"


def test_every_example_has_a_weakening():
    assert {path.name for path in EXAMPLES.iterdir()} == WEAKENINGS.keys()
    assert all(weakened(name) != (EXAMPLES / name).read_text() for name in WEAKENINGS)


def test_a_race_in_cxx_is_shown_at_the_users_lines(write):
    result = c4py.outcomes(write(weakened("reference_count.cpp"), "count.cpp"), cc="clang-19 -std=c++17")
    assert (result.verdict, result.racy, len(result.lines)) == ("racy", True, 2)
    assert all(line.startswith("count.cpp:") for line in result.lines)
    assert "references_.fetch_sub" in result.execution


def test_a_known_fault_is_forbidden_over_source_lines_and_instructions(write, need):
    need(FAULTY.split()[0])
    result = c4py.check(write(RELEASING), cc=[CLANG, FAULTY])
    assert (result.verdict, result.lines) == ("forbidden", ("program.c:16",))
    assert result.forbidden == ({"status": "assertion", "output": ""},)
    assert any("sc.w" in row and "program.c:9" in row for row in result.execution.splitlines())


def test_the_commands_exit_with_1_if_the_source_fails(write, capsys):
    paths = [write(PUBLISH), EXAMPLES.parent / "sb.litmus", write("int f(void) { return 0; }", "library.c")]
    words = [*map(str, paths), "--cc", f"{CLANG} -DORDER=memory_order_relaxed", "--json"]
    for name in ("check", "outcomes"):
        assert cli.group.main([name, *words], standalone_mode=False) == 1
        first, second, third = map(json.loads, capsys.readouterr().out.splitlines())
        assert (first["verdict"], first["lines"]) == ("assertion-fails", ["program.c:16"])
        assert "lines" not in second and "no main" in third["error"]


@pytest.mark.parametrize(
    ("body", "verdict", "said"),
    [
        ("static volatile int go; while (!go);", "assertion-fails", "for ever at program.c:2"),
        ("int *volatile p = 0; return *p;", "assertion-fails", "null pointer"),
        ('__asm__ volatile("int3");', "unknown", "program.c:2"),
    ],
)
def test_other_ends_of_the_source(write, body, verdict, said):
    result = c4py.outcomes(write(f"int main(void) {{\n{body}\n}}"), cc="clang-19 --target=x86_64-linux-gnu")
    assert result.verdict == verdict and said in result.reason


def test_another_order_of_evaluation_is_no_fault(write, need):
    source = "int n; int next(void) { return ++n; }\nint first(int a, int b) { return a; }\n"
    result = c4py.check(write(source + "int main(void) { return first(next(), next()); }"), cc=need("gcc"))
    assert result.verdict == "ok" or "order of the calls at program.c:3" in result.reason


def test_ir_is_its_own_source(write, need):
    path = write(RELEASING)
    options = ["--target=aarch64-linux-gnu", "-S", "-emit-llvm", "-Xclang", "-disable-llvm-passes"]
    subprocess.run([*CLANG.split(), *options, path.name], cwd=path.parent, check=True)
    commands = [f"{need('opt-19')} -passes=sroa,instcombine", f"{need('llc-19')} -O2"]
    result = c4py.check(path.with_suffix(".ll"), cc=commands)
    assert (result.verdict, [state["output"] for state in result.states]) == ("ok", ["seen 0\n", "seen 1\n"])


def test_a_run_blames_the_compiler_only_if_the_source_cannot_fail(write, miscompiler):
    waiting = RELEASING.replace("  int seen", "  while (!flag);\n  int seen")
    right = c4py.run(write(waiting), cc=CLANG, iterations=5)
    assert (right.verdict, right.iterations) in (("ok", 5), ("unknown", 5))
    wrong = c4py.run(write(waiting), cc=miscompiler, iterations=5)
    assert wrong.verdict == "forbidden" and "== 42" in wrong.reason
    assert (
        c4py.run(write(waiting.replace("data, 42", "data, 41")), cc=CLANG, iterations=5).verdict
        == "assertion-fails"
    )


def test_a_finding_holds_its_headers_and_is_replayed(write, miscompiler, tmp_path):
    write("#define SET(x, value) x = value\n", "set.h")
    path = write('#include "set.h"\nint data;\nint main(void) { SET(data, 42); return data; }\n')
    recipe = Recipe("c11", (Source(path),) * 3, 3, False, 10, {}, 1.0)
    (subject,) = Sampler(recipe, 0, 0, Capabilities()).subjects()
    bench = open_bench(Target(miscompiler, method="check")).with_flags(["-fno-inline"])
    (seen,) = bench.observe([subject.case], Effort())
    failure = Finding(
        UNGROUPED, subject.case, seen, bench.target, bench.flags, "", "", "c11", Origin("program", "")
    )
    finding = with_new_files(reduce(failure, bench, 0.0).finding)
    folder = save_finding(finding, tmp_path)
    path.with_name("set.h").unlink()
    assert "#define SET" in (folder / "test.c").read_text()
    assert open_finding(folder).case.allowed == {(42, "")}
    assert c4py.replay(folder).reproduced
