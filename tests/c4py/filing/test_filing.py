"""A finding's report and the files beside it, from real compilers."""

import base64
import json
import re
import shlex
import subprocess
from dataclasses import replace
from pathlib import Path

import pytest

from c4py.filing.driver import driver_of
from c4py.filing.flatten import Untranslatable
from c4py.filing.herd import assembly_test
from c4py.filing.listing import Row, beside, laid_out
from c4py.filing.reproducer import reproduce
from c4py.filing.source import harnessed_source
from c4py.filing.summary import read_summary
from c4py.filing.tables import Table
from c4py.filing.text import code, spans
from c4py.finding.finding import Finding, Origin
from c4py.finding.folder import save_finding, update_finding
from c4py.finding.signature import Signature
from c4py.report.drawings import Drawings
from c4py.report.evidence import Evidence
from c4py.triage.causes.crashes import crash_cause
from c4py.triage.report import with_report
from harness.bench import open_bench
from harness.judge import case_of
from harness.observation import Effort, Observation, Verdict
from harness.target import Partner, Target
from litmus.cat import load_model
from litmus.syntax import find_tests, parse_test
from targets.code.assembly import parse_assembly
from transforms.shrink.patterns import Pattern

BUGS = Path(__file__).parents[3] / "docs" / "bugs"
BUFFERING = (BUGS / "global-isel-store.litmus").read_text()
ADDITION = (
    "C add\n{ x = 1; }\nP0(atomic_int* x) { int r0 = atomic_fetch_add(x, 2); }\nexists (0:r0=1 /\\ x=3)\n"
)


def finding_of(text, cc, method="check", partner=""):
    bench = open_bench(Target(cc, method=method, partners=(Partner(partner),) if partner else ()))
    case = case_of(test := parse_test(text), load_model("c11"))
    (seen,) = bench.observe([case], Effort(stop_after=1, mixes=None))
    assert seen.verdict.failed
    compiler, origin = bench.compiler, Origin(test.name, text)
    facts = bench.target, (), compiler.banner, compiler.arch.name, "c11", origin
    return Finding(Signature(cc, "wrong"), bench.own(case), seen, *facts, reduced=True)


def filed(finding, folder):
    """The folder, its summary, and the first screen of its report."""
    folder = save_finding(with_report(finding), folder)
    screen = (folder / "report.md").read_text().partition("## Files")[0]
    assert len(screen.splitlines()) < 60
    return folder, read_summary((folder / "summary.json").read_text(), ""), screen


def lit(test, **tools):
    """Whether its RUN lines all succeed, with these in place of the tools that they name."""
    script = " && ".join(re.findall(r"RUN: (.*)", test.read_text()))
    script = script.replace("%s", shlex.quote(str(test))).replace("%t", shlex.quote(f"{test}.tmp"))
    for name, program in {"FileCheck": "FileCheck-19", **tools}.items():
        script = re.sub(rf"%?\b{name} ", f"{program} ", script)
    done = subprocess.run(["bash", "-o", "pipefail", "-c", script], capture_output=True, text=True)
    assert done.returncode in (0, 1) and not re.search(r"\.(c|ll):\d+:\d+: error: (?!CHECK)", done.stderr)
    return done.returncode == 0


def redefining(folder, cc, macro, definition):
    header = folder / "wrong.h"
    header.write_text(
        f"#include <stdatomic.h>\n#undef {macro.partition('(')[0]}\n#define {macro} {definition}\n"
    )
    return f"{cc} -O2 -include {header}"


def test_a_lost_order_has_all_that_a_maintainer_needs(need, tmp_path):
    flags = "--target=aarch64-linux-gnu -O2 -march=armv8.1-a"
    finding = finding_of((BUGS / "unused-exchange.litmus").read_text(), f"{need('clang-14')} {flags}")
    folder, summary, screen = filed(finding, tmp_path)
    assert re.fullmatch(r"\[aarch64\] clang 14\S+ miscompiles .*exchange.*: no atomic update", summary.title)
    assert "int P0(_Atomic int *x, _Atomic int *y) {" in screen and "c4_" not in screen
    assert subprocess.run(summary.commands[0], shell=True, cwd=folder).returncode == 0
    assert re.search(r"(?m)^! .*\| swp", summary.listing)
    assert "`coherence`" in summary.facts["Rule"] and "`InstCombinePass`" in summary.facts["Pass"]
    assert re.search(r"Fails: clang .*14.*16.* Passes: clang .*19", summary.facts["Releases"])
    assert "c4_" not in (folder / "before.ll").read_text()
    for test, tool in (("regression.c", "clang"), ("regression.ll", "opt")):
        assert [lit(folder / test, **{tool: need(f"{tool}-{release}")}) for release in (14, 19)] == [
            False,
            True,
        ]
    (session,) = json.loads(base64.b64decode(summary.link.rpartition("/")[2], validate=True))["sessions"]
    assert (session["language"], session["source"]) == ("c", (folder / "repro.c").read_text())
    assert session["compilers"][0] == {"id": "cclang1400", "options": f"{flags} -nostdlibinc"}
    assert (folder / "herd7.litmus").exists() and find_tests([folder]) == [folder / "test.litmus"]

    (folder / "regression.c").write_text("mine")
    update_finding(replace(finding, files={"regression.c": "new"}), folder)
    assert (folder / "regression.c.edited-1").read_text() == "mine"


def test_a_baseline_gives_the_right_code_and_mach_o_gets_a_test(need, tmp_path, monkeypatch):
    monkeypatch.setattr("c4py.filing.others._names", list)
    flags = "--target=arm64-apple-macos11 -O2"
    finding = finding_of((BUGS / "unused-exchange.litmus").read_text(), f"{need('clang-14')} {flags}")
    folder, summary, _ = filed(replace(finding, baseline=f"{need('clang-19')} {flags}"), tmp_path)
    assert "right: the baseline" in summary.listing and "The baseline passes" in summary.facts["Releases"]
    assert [lit(folder / "regression.c", clang=f"clang-{release}") for release in (14, 19)] == [False, True]


@pytest.mark.parametrize(("compiler", "cxx"), [("gcc", False), ("g++", True)])
def test_a_source_that_needs_the_harness_is_run_too(need, compiler, cxx):
    text = (
        "C own\n{ x = 1; }\nstruct pair { int a, b; };\nstruct pair g = {1, 2};\n"
        "P0(atomic_int* x) { int r0 = atomic_fetch_add(x, 2); char r1 = 7; g.b += 3; }\n"
        "exists (0:r0=1 /\\ 0:r1=7 /\\ x=3 /\\ g.b=5)\n"
    )
    bench = open_bench(Target(f"{need(compiler)} -O1"))
    case = bench.own(case_of(parse_test(text), load_model("c11")))
    assert bool(case.test.language.cxx) == cxx
    driver = driver_of(case, harnessed_source(case.test, case.test.layout), Observation(Verdict.FORBIDDEN))
    wrong = replace(driver, text=driver.text.replace("7", "8", 1))
    assert [each.fails(bench.compiler, bench.machine) for each in (driver, wrong)] == [False, True]


def test_a_barrier_that_a_branch_skips_is_marked():
    rows = beside(
        ["b L1", "sync", "L1: lw"], ["li", "b L1", "L1: sync", "lw"], Table(orderings={"any": "sync"})
    )
    assert [row.left for row in rows if row.marked] == ["sync"]


def test_a_fault_of_opt_is_shown_in_its_ir(need, tmp_path):
    finding = finding_of((BUGS / "neutral-fetch.litmus").read_text(), f"{need('opt-14')} -passes=instcombine")
    folder, summary, _ = filed(finding, tmp_path)
    assert summary.source_file == "repro.ll" and "for the IR" in summary.facts["Wrong state"]
    assert re.search(r"(?m)^! .*load atomic.*\| .*atomicrmw", summary.listing)
    assert [lit(folder / "regression.ll", opt=need(f"opt-{release}")) for release in (14, 19)] == [
        False,
        True,
    ]


def test_the_pattern_for_dejagnu_is_met_by_another_compiler_s_code(need, tmp_path):
    gcc = need("aarch64-linux-gnu-gcc")
    finding = finding_of(
        BUFFERING, redefining(tmp_path, gcc, "atomic_store_explicit(p, v, o)", "(*(volatile int *)(p) = v)")
    )
    text = (filed(finding, tmp_path)[0] / "regression.c").read_text()
    assert "{ dg-do compile { target aarch64*-*-* } }" in text
    pattern = re.search(r"scan-assembler \{(.*)\} \} \}", text)[1]
    for cc, passes in (
        (finding.cc, False),
        (f"{need('clang-19')} --target=aarch64 -ffreestanding -O1", True),
    ):
        assembly = subprocess.check_output([*cc.split(), "-S", "-o", "-", "-xc", "-"], input=text, text=True)
        assert bool(re.search(pattern, assembly, re.DOTALL)) == passes


@pytest.mark.parametrize(
    ("definition", "symptom"),
    [("__atomic_fetch_sub(p, v, 5)", "x is -1, not 3"), ("(*(volatile int *)0 = v)", "the program crashes")],
)
def test_a_wrong_value_or_a_crash_gets_a_test_that_runs(need, tmp_path, definition, symptom):
    cc = redefining(tmp_path, need("gcc"), "atomic_fetch_add(p, v)", definition)
    folder, summary, _ = filed(
        finding_of(ADDITION, f"env 'KEY=top  secret' {cc} -DK='top  secret'", "run"), tmp_path
    )
    assert summary.title.endswith(symptom) and "Source" not in summary.facts
    assert "dg-do run" in (folder / "regression.c").read_text()
    for command, passes in ((cc, False), ("gcc -O2", True)):
        done = subprocess.run(
            f"{command} regression.c -o t && ./t", shell=True, cwd=folder, capture_output=True
        )
        assert (done.returncode == 0) == passes
    published = [(folder / name).read_text() for name in ("report.md", "summary.json", *summary.files)]
    assert "secret" not in "".join([*published, base64.b64decode(summary.link.rpartition("/")[2]).decode()])


def test_a_crash_of_the_back_end_gets_ir_for_llc(need, tmp_path):
    text = (BUGS / "wide-min-crash.litmus").read_text()
    cc = f"{need('clang-19')} --target=powerpc64le-linux-gnu -O2 -mcpu=pwr8"
    finding = finding_of(text.replace("_Atomic ", ""), cc)
    cause = replace(crash_cause(finding.seen, finding.bench()), operations=(Pattern(("fetch_min",)),))
    folder, summary, _ = filed(replace(finding, cause=cause), tmp_path)
    assert cause.message and "crashes on fetch_min" in summary.title and "back end" in summary.facts["Pass"]
    command = (folder / "before.ll").read_text().partition("\n")[0].removeprefix("; ")
    assert "llc" in command
    assert b"Stack dump" in subprocess.run(command, shell=True, cwd=folder, capture_output=True).stderr


def test_a_mix_shows_each_operation_with_its_compiler(need, tmp_path):
    text, partner = (BUGS / "mixed-store-and-cas.litmus").read_text(), f"{need('riscv64-linux-gnu-gcc')} -O2"
    finding = finding_of(text, f"{need('clang-16')} --target=riscv64-linux-gnu -O2", partner=partner)
    _, summary, _ = filed(finding, tmp_path)
    assert "disagree" in summary.title and len(summary.commands) == 2
    assert re.search(r"atomic_compare_exchange.*, from gcc.*\n.*lr\.w", summary.listing)
    assert "herd7.litmus" in summary.files, summary.missing


@pytest.mark.parametrize(
    ("target", "language"),
    [
        ("aarch64", "AArch64"),
        ("armv7a", "ARM"),
        ("powerpc64le", "PPC"),
        ("riscv32", "RISCV"),
        ("x86_64", "X86_64"),
        ("x86_64-pc-windows-msvc", "X86_64"),
        ("i686", "X86"),
        ("mips64el", "MIPS"),
        ("s390x", None),
    ],
)
def test_each_of_herd7_s_languages_reaches_the_state(need, tmp_path, target, language):
    cc = f"{need('clang-19')} --target={target if '-' in target else f'{target}-linux-gnu'} -nostdlibinc"
    cc = redefining(tmp_path, cc, "atomic_store_explicit(p, v, o)", "__c11_atomic_store(p, v, 0)")
    with (tmp_path / "wrong.h").open("a") as header:
        header.write(
            "#undef atomic_load_explicit\n#define atomic_load_explicit(p, o) __c11_atomic_load(p, 0)\n"
        )
    finding = finding_of(BUFFERING, cc)
    wrong = reproduce(finding, finding.bench())[1].code
    if not language:
        with pytest.raises(Untranslatable, match="no model of s390x"):
            assembly_test(wrong, "SB")
        return
    text = assembly_test(wrong, "SB")
    assert text.startswith(f"{language} SB\n")
    assert (0, 0) in parse_assembly(text).program.outcomes().states


def test_a_long_listing_keeps_the_lines_around_its_marks():
    rows = [Row(number == 20, f"i{number}", "other") for number in range(40)]
    lines = laid_out(Row(False, "wrong", "right"), rows, 6).splitlines()
    assert [line.partition("|")[0].strip() for line in lines] == [
        "wrong",
        "...",
        "i19",
        "! i20",
        "i21",
        "...",
    ]


def test_code_spans_are_read_back():
    assert spans(f"a {code('`b` <i>')} c {code('d')}") == [
        (False, "a "),
        (True, "`b` <i>"),
        (False, " c "),
        (True, "d"),
    ]


def test_a_pointer_into_the_middle_of_an_int_can_be_explained(need):
    finding = finding_of((BUGS / "pointer-fetch-unscaled.litmus").read_text(), f"{need('gcc')} -O2")
    (drawing,) = Drawings().of(Evidence(finding, {}, {}, None, ""))
    assert "forbids x=y[0]+1" in drawing.text
