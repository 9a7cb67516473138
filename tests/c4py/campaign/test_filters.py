"""Baselines and suppressions keep known failures out of the findings."""

import pytest

from c4py.triage.baseline import baseline_bench, inheriting, program_of
from harness.target import Target


@pytest.fixture
def fuzz(c4py, crashing_cc, litmus, config):
    def run(*more, text=""):
        options = ("--config", config(text), "--steps", "0", "--time", "0.1s", "--json")
        return c4py("fuzz", "--method=run", litmus / "swaps.litmus", "--cc", crashing_cc, *options, *more)

    return run


def test_only_what_the_baseline_passes_is_reported(fuzz, crashing_cc):
    old = fuzz("--baseline", f"{crashing_cc} -DOLD")
    assert (old.status, old.summary["findings"]) == (0, [])
    assert old.summary["baseline"] > 0
    new = fuzz("--baseline", "gcc")
    assert (new.status, len(new.summary["findings"])) == (1, 1)
    assert new.summary["baseline"] == old.summary["baseline"]


def test_a_suppression_must_match_in_every_part(fuzz, c4py, config):
    rule = '[[suppress]]\ntitle = "swap_it"\nkind = "{}"'
    hidden = fuzz(text=rule.format("compiler-crash"))
    assert (hidden.status, hidden.summary["findings"]) == (0, [])
    assert hidden.summary["suppressed"] > 0
    (found,) = fuzz(text=rule.format("forbidden")).summary["findings"]
    listing = c4py("findings", "c4py-out", "--config", config(f'[[suppress]]\nid = "{found["id"]}"'))
    assert (listing.status, listing.stdout) == (0, "")


@pytest.mark.parametrize(
    ("cc", "expected"), [("ccache clang", "ccache clang -O2 '-DA=b c'"), ("clang -O1", "clang -O1")]
)
def test_a_bare_command_inherits_flags(cc, expected):
    assert inheriting(cc, "env gcc -O2 '-DA=b c'") == expected


def test_a_baseline_keeps_the_flags_that_it_can(need):
    flags = ("-O3", "-mllvm", "-fno-inline", "--param", "max-unroll-times=2", "-fno-plt")
    assert baseline_bench(Target(need("gcc")), flags).flags == ("-O3", *flags[3:])
    assert baseline_bench(Target("gcc -O1"), flags).flags == flags[3:]


@pytest.mark.slow
def test_code_that_the_baseline_makes_too_is_not_judged(c4py, litmus, config):
    # Some drawn flags, such as -flto, leave no machine code to compare.
    settings = config('[[compilers]]\ncc = "gcc -O1"\nrandom_flags = false')

    def summary(flag):
        """Of two sessions, since the first job is judged whole and a slow machine gets no further."""
        fuzz = ("fuzz", litmus, "--config", settings, "--baseline", f"gcc -O1 -{flag}", "--out", flag)
        options = ("--method", "check", "--steps", 0, "--time", "1s", "--jobs", 1, "--json")
        c4py(*fuzz, *options)
        return c4py(*fuzz, *options).summary

    same, other = summary("Wall"), summary("fstack-protector-all")
    assert 0 < same["unchanged"] < same["subjects"] and other["unchanged"] == 0 < other["subjects"]


def test_the_folder_of_cc1_belongs_to_the_program():
    assert program_of("gcc -Bbuild -O2") == ["gcc", "-Bbuild"]
    assert inheriting("gcc", "build/xgcc -Bbuild -O2 -B lib") == "gcc -O2"
    assert inheriting("build/xgcc -Bbuild", "gcc -O2") == "build/xgcc -Bbuild -O2"
