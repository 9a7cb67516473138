"""A campaign passes only what it judged, and its reports hold no secret."""

import base64
import math
import re
from dataclasses import replace
from pathlib import Path

import pytest
from junitparser import Error, JUnitXml

from c4py.campaign.difference import codes_of
from c4py.campaign.job import plan_job
from c4py.campaign.runner import run_job
from c4py.campaign.store import Category, Pending, Store
from c4py.cli import group
from c4py.config import Config, Entry, Limits
from harness.observation import Verdict
from harness.target import Partner, Target
from targets.compilers.compiler import identify
from tests.samples import DATA

WEAK = "gcc -U__ATOMIC_SEQ_CST -D__ATOMIC_SEQ_CST=0"
#: Its code calls a sanitizer, so `check` has no verdict on it.
UNREADABLE = "gcc -fsanitize=thread"
QUICK = ("--method", "check", "--steps", 0, "--time", "0.1s", "--jobs", 1, "--no-reduce", "--junit", "a.xml")


def named(*commands):
    """Options for these compilers, with no time spent on finding flags to draw."""
    tables = (f'[[compilers]]\ncc = "{cc}"\nrandom_flags = false\n' for cc in commands)
    Path("named.toml").write_text("".join(tables))
    return "--config", "named.toml"


def errors():
    return [
        suite.name
        for suite in JUnitXml.fromfile("a.xml")
        for case in suite
        if Error in map(type, case.result)
    ]


def statuses(out="c4py-out"):
    commands = (["findings", out], ["report", out, "--junit", "a.xml"])
    return [group.main(words, standalone_mode=False) for words in commands]


def job(path, cc, baseline, number=1, copies=1):
    entry = Entry(Target(cc, method="check"), random_flags=False, baseline=baseline)
    config = Config(seed=1, steps=0, out=Path(), limits=Limits(batch=copies))
    return plan_job(config, entry, number, [path], math.inf)


def wrapper(first):
    Path("cc").write_text(f'#!/bin/sh\n{first}\nexec gcc "$@"\n')
    Path("cc").chmod(0o755)
    return str(Path("cc").absolute())


def test_nothing_judged_is_no_pass(c4py, litmus):
    assert c4py("check", litmus, "--cc", UNREADABLE).status == 3
    assert c4py("fuzz", litmus, *named(UNREADABLE), *QUICK).status == 3
    assert errors() == [f"{UNREADABLE} (check)"]
    assert statuses() == [3, 3]
    assert errors() == [f"{UNREADABLE} (check)"]


def test_each_named_compiler_must_be_judged(c4py, litmus):
    ended = c4py("fuzz", litmus, *named("gcc", UNREADABLE), *QUICK)
    assert (ended.status, errors()) == (3, [f"{UNREADABLE} (check)"])
    assert f"no subject was judged with {UNREADABLE}" in ended.stderr


def test_a_short_campaign_waits_for_each_named_compiler(c4py, litmus):
    ended = c4py("fuzz", litmus, *named("gcc", "gcc -O1", "gcc -O2"), *QUICK)
    assert (ended.status, errors()) == (0, [])


def test_failures_that_await_triage_are_no_pass():
    Path("out/findings").mkdir(parents=True)
    with Store(Path("out")) as store:
        store.count("gcc", {"subjects": 2, "ok": 1, "forbidden": 1})
        assert statuses("out") == [0, 0]
        store.queue(Pending("a failure", Category(Verdict.FORBIDDEN, "gcc"), 1, "{}"))
        assert statuses("out") == [3, 3]


def test_mutants_of_which_none_was_judged_are_no_pass(c4py, litmus):
    cc = wrapper('[ -z "$FAULT" ] || set -- "$@" -flto')
    assert c4py("mutants", litmus, "--cc", cc, "--variable", "FAULT", "--ids", 1, *QUICK[:-2]).status == 3
    assert group.main(["report", "c4py-mutants"], standalone_mode=False) == 3


@pytest.mark.parametrize(
    ("first", "kept"),
    [
        ('set -- "$@" -flto', True),
        ("grep -qs atomic_store test.c && { echo 'test.c:1:1: error: no' >&2; exit 1; }", True),
        ("grep -qs atomic_store test.c && kill -SEGV $$", True),
        (f'exec {WEAK} "$@" -O1', False),
    ],
)
def test_a_failure_is_shared_only_if_the_baseline_shows_it(need, litmus, first, kept):
    need("gcc")
    result = run_job(job(litmus / "stores.litmus", WEAK, wrapper(first)))
    assert (result.counts["baseline"], result.counts["baseline_unknown"]) == (not kept, kept)
    assert [(each.baseline, "baseline.txt" in each.files) for each in result.failures] == [("", True)] * kept


def test_a_baseline_that_calls_libatomic_hides_no_failure(need):
    cc = f"{need('clang-16')} -O2 --target=aarch64-linux-gnu -march=armv8.2-a"
    path = DATA / "wrong-verdicts" / "baseline-unknown.litmus"
    result = run_job(job(path, cc, f"{need('aarch64-linux-gnu-gcc-12')} -O2"))
    assert ([each.kind for each in result.failures], result.counts["baseline"]) == (["forbidden"], 0)


@pytest.mark.parametrize("commands", [(WEAK, "gcc"), ("gcc", WEAK)])
def test_what_one_compiler_of_a_mix_fails_alone_is_its_own_failure(need, litmus, commands):
    need("gcc")
    planned = job(litmus / "stores.litmus", commands[0], "")
    mixed = replace(planned.entry.target, partners=(Partner(commands[1]),))
    result = run_job(replace(planned, entry=replace(planned.entry, target=mixed)))
    assert [(each.kind, each.cc) for each in result.failures] == [("forbidden", WEAK)]


def test_shared_failures_leave_room_for_the_others(need, litmus):
    need("gcc")
    result = run_job(job(litmus / "stores.litmus", WEAK, f"{WEAK} -O1", number=0, copies=8))
    assert (result.counts["baseline"], result.counts["unconfirmed"]) == (8, 0)


@pytest.mark.parametrize("cc", ["gcc", "riscv64-linux-gnu-gcc-12"])
@pytest.mark.parametrize(
    "source",
    [
        "static const volatile int t0_k = N; int t0_P0(void) { return t0_k; }",
        "extern int table[]; int *t0_P0(void) { return table + N; }",
        "double t0_P0(double x) { return x * (N + 0.1); }",
        "__attribute__((noipa)) static int t0_f(void) { return N; } int t0_P0(void) { return t0_f(); }",
    ],
)
def test_unchanged_code_has_the_same_data(need, cc, source):
    sources = {0: source, 1: "int t1_P0(int *p) { return *p; }"}
    one, again, two = (
        codes_of(sources, identify(f"{need(cc)} -O2 -fno-pic {flags}"), 10)
        for flags in ("-DN=1", "-DN=1 -g", "-DN=2")
    )
    assert one == again
    assert one[0] != two[0] and one[1] == two[1] != ""


def test_a_call_to_another_compilers_library_is_not_unchanged(need):
    sources = {0: "int t0_P0(_Atomic int *p) { return ++*p; }"}
    compiler = identify(f"{need('aarch64-linux-gnu-gcc-12')} -O2")
    assert codes_of(sources, compiler, 10, same_libraries=False) == {0: ""}


def test_reports_name_the_variables_and_leave_out_their_values(c4py, litmus):
    crash = 'grep -qs atomic_exchange test.c && { echo "internal compiler error: $KEY" >&2; exit 4; }'
    cc = f'KEY="it\'s a secret" {wrapper(crash)} {WEAK.removeprefix("gcc")}'
    ended = c4py("fuzz", litmus, "--cc", cc, "--baseline", "OLD=secret-too gcc -O1", *QUICK, "--json")
    assert len(ended.summary["findings"]) == 2
    from_fuzz = Path("a.xml").read_text()
    assert statuses() == [1, 0]
    page = Path("c4py-out/report.html").read_text()
    images = [base64.b64decode(each).decode() for each in re.findall(r'base64,([^"]*)', page)]
    assert "KEY=$KEY" in page and "OLD=$OLD" in page and "KEY=$KEY" in from_fuzz and images
    assert "secret" not in "".join([page, from_fuzz, Path("a.xml").read_text(), *images])
