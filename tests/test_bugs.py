"""The tests in docs/bugs show what docs/bugs.md says of them."""

import re
from collections import Counter
from pathlib import Path

import pytest

import c4py

DOCS = Path(__file__).resolve().parents[1] / "docs"
ARM = "--target=aarch64-linux-gnu"
INLINED_ARM = f"{ARM} -mno-outline-atomics"
POWER = "--target=powerpc64le-linux-gnu"
RISCV = "--target=riscv64-linux-gnu"
STATUSES = ("Fixed", "Reported", "Perhaps", "None found")


@pytest.mark.parametrize("file", sorted(DOCS.glob("bugs/*.litmus")), ids=lambda file: file.stem)
def test_each_is_listed_and_free_of_races(file):
    assert f"(bugs/{file.name})" in (DOCS / "bugs.md").read_text()
    assert c4py.outcomes(file).verdict == "ok"


def test_the_counts_are_those_of_the_tables():
    opening, *sections = (DOCS / "bugs.md").read_text().split("\n## ")
    counted = []
    for section in sections:
        rows = re.findall(r"(?m)^\|(.*\(bugs/.*)\| (.*) \|$", section)
        kinds = Counter(
            "†" if "†" in fault else next(kind for kind in STATUSES if upstream.startswith(kind))
            for fault, upstream in rows
        )
        if rows:
            counted.append([len(rows), *(kinds[kind] for kind in (*STATUSES, "†"))])
    stated = re.findall(r"(?m)^\| \[.*?\) \|(.*)\|$", opening)
    assert [[int(cell) for cell in row.split("|")] for row in stated] == counted
    assert f"one of the {sum(row[0] for row in counted)} compiler faults" in opening


@pytest.mark.parametrize(
    ("name", "bad", "good"),
    [
        ("unused-neutral-fetch", "clang-19", "gcc"),
        ("negative-float-operand", "clang-19", "gcc"),
        ("unused-exchange", "clang-16", "clang-19"),
        ("neutral-fetch", "clang-14", "clang-16"),
        ("swp-to-zero-register", f"clang-16 {ARM} -march=armv8.1-a", f"clang-19 {ARM} -march=armv8.1-a"),
        ("wide-load-after-stlr", f"clang-19 {ARM} -march=armv8.4-a", f"clang-19 {INLINED_ARM}"),
        ("wide-cas-to-zero-register", f"clang-14 {INLINED_ARM}", f"clang-16 {INLINED_ARM}"),
        ("wide-cas-clobbers-flags", f"clang-19 {INLINED_ARM}", f"clang-19 {ARM} -march=armv8.1-a"),
        ("failed-sync-cas", "aarch64-linux-gnu-gcc-12 -mno-outline-atomics", f"clang-19 {INLINED_ARM}"),
        ("load-sunk-past-fence", f"clang-19 {RISCV}", "riscv64-linux-gnu-gcc-12"),
        ("failed-cas-without-isync", "powerpc64le-linux-gnu-gcc-12", f"clang-19 {POWER}"),
        ("cas-without-release", "riscv64-linux-gnu-gcc-12", f"clang-19 {RISCV}"),
        ("cas-acquire-on-sc", "riscv64-linux-gnu-gcc-12", f"clang-19 {RISCV}"),
        ("failed-cas-overtakes-store", "riscv64-linux-gnu-gcc-12", f"clang-19 {RISCV}"),
        ("sync-fetch-as-swap", "aarch64-linux-gnu-gcc-12", f"clang-19 {INLINED_ARM}"),
        ("helper-cas-torn", f"clang-19 {ARM}", f"clang-19 {INLINED_ARM}"),
        ("cas-expected-not-extended", "riscv64-linux-gnu-gcc-12", f"clang-19 {RISCV}"),
    ],
)
def test_a_compiler_with_the_fault_fails_and_one_without_passes(need, name, bad, good):
    for cc, verdict in ((bad, "forbidden"), (good, "ok")):
        need(cc.split()[0])
        assert c4py.check(DOCS / f"bugs/{name}.litmus", cc=f"{cc} -O2").verdict == verdict


@pytest.mark.parametrize(
    ("clang", "verdict", "kind"), [("clang-16", "forbidden", "abi-mismatch"), ("clang-19", "ok", "")]
)
def test_the_mismatch_needs_an_older_clang(need, clang, verdict, kind):
    both = [f"{need('riscv64-linux-gnu-gcc-12')} -O2", f"{need(clang)} {RISCV} -O2"]
    result = c4py.check(DOCS / "bugs/mixed-store-and-cas.litmus", cc=both)
    assert (result.verdict, result.kind) == (verdict, kind)
