"""Report each fault of docs/bugs.md, and give what goes with the report to the tools that it is for.

python -m benchmarks.filing OUT [--only REGEX] [--lit lit.py] [--gcc-testsuite DIR] [--no-tools]
python -m benchmarks.filing OUT --planted

Regression tests go to lit, or to DejaGnu with the files of a GCC source tree's gcc/testsuite. FileCheck,
runtest, herd7, qemu-user and the compilers come from PATH. A fault whose compiler is absent is left out.
"""

import argparse
import itertools
import os
import re
import resource
import shlex
import shutil
import subprocess
import sys
import tempfile
from collections import Counter
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from c4py.filing import summary
from c4py.filing.code import MachineCode
from c4py.filing.flatten import Untranslatable
from c4py.filing.herd import assembly_test
from c4py.filing.reproducer import reproduce
from c4py.finding.finding import Finding, Origin
from c4py.finding.folder import REPORT, save_finding
from c4py.finding.signature import Signature
from c4py.triage.reduction.steps import with_new_files
from harness.bench import open_bench
from harness.judge import case_of
from harness.observation import Case, Effort
from harness.target import Partner, Target
from litmus.cat import load_model
from litmus.files import HERD_EVIDENCE
from litmus.syntax import read_test

_BUGS = Path(__file__).parents[1] / "docs" / "bugs"
_A64, _PPC, _RV = "aarch64-linux-gnu", "powerpc64le-linux-gnu", "riscv64-linux-gnu"
_X86, _ARM, _LOONG = "x86_64-linux-gnu", "arm-linux-gnueabihf", "loongarch64-linux-gnu"
_LIMITED = ("prlimit", "--cpu=10")
_INLINE, _MIPS64 = "-mno-outline-atomics", "mips64-linux-gnuabi64"
_ATTRIBUTOR, _NO_GISEL = "-O2 -mllvm -attributor-enable=module", "clang-22 -fno-global-isel"


class Fault(NamedTuple):
    """``good`` is a compiler that `c4py check` passes on the test: a program, and flags that go last."""

    test: str
    triple: str
    bad: str
    good: str = ""
    flags: str = "-O2"
    method: str = "check"
    partner: str = ""


FAULTS = (
    Fault("wide-cas-clobbers-flags", _A64, "clang-22", "gcc", f"-O2 {_INLINE}"),
    Fault("failed-cas-without-sync", _PPC, "clang-22", "clang-19"),
    Fault("wide-add-clobbers-carry", _PPC, "clang-22", "gcc"),
    Fault("narrow-min", _PPC, "clang-22"),
    Fault("min-skips-store", _PPC, "clang-22"),
    Fault("wide-min-crash", _PPC, "clang-22", "clang-14"),
    Fault("unused-neutral-fetch", _X86, "clang-22", "gcc"),
    Fault("float-operand-converted-first", _X86, "clang-22", "gcc"),
    Fault("signed-remainder", _X86, "clang-22", "gcc"),
    Fault("post-increment-stale", _X86, "clang-22", "gcc"),
    Fault("complex-update-torn", _X86, "clang-22", "gcc"),
    Fault("static-across-call", _X86, "clang-22", "clang-22 -O0"),
    Fault("heap-store-sunk", _A64, "clang-22", "gcc"),
    Fault("bool-decrement", _X86, "clang-23", "gcc"),
    Fault("assigned-struct-overruns", _X86, "clang-23", "gcc", "-O2 -march=nocona", "run"),
    Fault("expand-atomic-crash", _PPC, "clang-22", "clang-19"),
    Fault("lsfe-long-double-crash", _A64, "clang-22", "clang-22 -march=armv9-a", "-O2 -march=armv9.6-a+lsfe"),
    Fault("global-isel-store", _X86, "clang-22", "clang-19", "-O2 -fglobal-isel"),
    Fault("global-isel-cas-not-extended", _RV, "clang-22", "clang-19", "-O0 -fglobal-isel"),
    Fault("fast-isel-no-retry", _A64, "clang-19", "gcc", "-O2 -mllvm -fast-isel"),
    Fault("bool-sum", _X86, "clang-22", "clang-23"),
    Fault("exclusive-status-to-wzr", _A64, "clang-19", "clang-20", f"-O2 {_INLINE}"),
    Fault("wide-load-after-stlr", _A64, "clang-22", "clang-23", "-O2 -march=armv8.4-a"),
    Fault("load-sunk-past-fence", _RV, "clang-22", "clang-23"),
    Fault("swp-to-zero-register", _A64, "clang-17", "clang-22", "-O2 -march=armv8.1-a"),
    Fault("unused-exchange", _A64, "clang-16", "clang-22"),
    Fault("neutral-fetch", _PPC, "clang-14", "clang-22"),
    Fault("wide-cas-to-zero-register", _A64, "clang-14", "clang-22", f"-O2 {_INLINE}"),
    Fault("failed-sync-cas", _A64, "gcc", "clang-22", f"-O2 {_INLINE}"),
    Fault("failed-cas-without-isync", _PPC, "gcc", "clang-22"),
    Fault("cas-without-release", _RV, "gcc", "clang-22"),
    Fault("cas-acquire-on-sc", _RV, "gcc", "clang-22"),
    Fault("failed-cas-overtakes-store", _RV, "gcc", "clang-22"),
    Fault("sync-fetch-as-swap", _A64, "gcc", "clang-22"),
    Fault("helper-cas-torn", _A64, "clang-22", f"clang-22 {_INLINE}"),
    Fault("cas-expected-not-extended", _RV, "gcc", "clang-22"),
    Fault("pointer-fetch-unscaled", _X86, "gcc", "clang-22"),
    Fault("static-across-call", _X86, "gcc", "gcc -O0"),
    Fault("libatomic-torn-load", _X86, "gcc"),
    Fault("wide-argument-misplaced", _MIPS64, "clang-19", "gcc"),
    Fault("wide-argument-misplaced", "sparc64-linux-gnu", "clang-19", "clang-22"),
    Fault("scq-torn-load", _LOONG, "clang-22", "", "-O2 -mscq"),
    Fault("failed-cas-weak-dbar", _LOONG, "clang-17", "clang-22"),
    Fault("sync-result-not-extended", "arm-linux-gnueabi", "clang-19", "clang-14"),
    Fault("sync-cas-fails-unfenced", "arm-linux-gnueabi", "gcc"),
    Fault("failed-cas-without-isync", _ARM, "gcc", "clang-22 -march=armv7-a"),
    Fault("wide-release-dropped", "mips-linux-gnu", "gcc", "clang-22"),
    Fault("libatomic-exchange-unlocked", "s390x-linux-gnu", "gcc"),
    Fault("og-long-double-crash", _PPC, "clang-22", "clang-19", "-Og"),
    Fault("big-endian-odd-load", "aarch64_be-linux-gnu", "clang-23"),
    Fault("big-endian-wide-halves", "aarch64_be-linux-gnu", "clang-22", "clang-23"),
    Fault("global-isel-truncation-crash", "riscv32-linux-gnu", "clang-22", _NO_GISEL, "-O2 -fglobal-isel"),
    Fault("load-marked-invariant", _X86, "clang-22", "clang-19", _ATTRIBUTOR),
    Fault("callee-store-lost", _X86, "clang-22", "gcc", _ATTRIBUTOR),
    Fault("failed-cas-skips-sync", "mips-linux-gnu", "gcc", "clang-23"),
    Fault("float-max-fetch", _X86, "clang-19", "clang-22", "-O2 -fverify-intermediate-code"),
    Fault("fast-isel-narrow-load", _ARM, "clang-22", "clang-23", "-O2 -march=armv8-a -mllvm -fast-isel"),
    Fault("load-hoisted-over-spin", _X86, "gcc-7", "gcc"),
    Fault("atomic-load-made-plain", _RV, "clang-13", "clang-14"),
    Fault("wide-cas-torn", _A64, "clang-8", f"clang-13 {_INLINE}", "-O0"),
    Fault("stadd-before-fence", _A64, "clang-8", "clang-13", "-O2 -march=armv8.1-a"),
    Fault("wide-nand-and-fetch", _X86, "clang-8", "clang-13", "-O2 -mcx16"),
    Fault("failed-cas-without-acquire", _PPC, "clang-8", "clang-13"),
    Fault("store-invented", _X86, "clang-8", "clang-13"),
    Fault("cas-wrong-branch", _X86, "clang-3.8", "clang-8", "-O0 -march=skylake"),
    Fault("mixed-store-and-cas", _RV, "clang-17", partner="gcc"),
    Fault("mixed-wide-store-and-load", _A64, "clang-22 -march=armv8.4-a", partner="clang-13"),
)
_HERD_TRIPLES = (_A64, _ARM, _PPC, _RV, _X86, "i686-linux-gnu", _MIPS64)
_PLANTED_IN = (("gcc", "-O2"), ("clang-19", "-O1"))
_PLANTED_TESTS = ("global-isel-store", "cas-without-release", "unused-exchange")
#: Stands in for the compiler that a test names, less the options that are for another family.
_SHIM = """#!/bin/sh
for word; do
    shift
    case $word in {dropped}) ;; *) set -- "$@" "$word" ;; esac
done
exec {program} "$@" {flags}
"""
_ONLY_CLANG = "--target=*|-nostdlibinc|-mllvm|-fast-isel|-fglobal-isel|-attributor-*"
_ONLY_GCC = "-fdiagnostics-*|-fno-diagnostics-*|-ffat-lto-objects|-fno-ident"
_LIT = """import lit.formats
config.name, config.suffixes, config.test_format = "filed", [".c", ".ll"], lit.formats.ShTest()
config.substitutions += [("%clang", {cc!r}), (r"\\b(opt|llc) ", r"\\1-{release} ")]
"""
_BOARD = """load_generic_config "sim"
set_board_info sim "{emulator}"
"""


def program_of(name: str, triple: str) -> str:
    if name.startswith("gcc"):
        return f"{triple}-{'gcc-12' if name == 'gcc' else name}"
    return name if triple == _X86 else f"{name} --target={triple}"


def finding_of(fault: Fault) -> Finding | None:
    partners = (Partner(f"{program_of(fault.partner, fault.triple)} {fault.flags}"),) if fault.partner else ()
    cc = f"{program_of(fault.bad, fault.triple)} {fault.flags}"
    bench = open_bench(Target(cc, method=fault.method, partners=partners))
    test = read_test(_BUGS / f"{fault.test}.litmus")
    case = case_of(test, load_model("c11"))
    assert isinstance(case, Case)
    (seen,) = bench.observe([case], Effort(seconds=10, stop_after=1, mixes=None))
    compiler, signature = bench.compiler, Signature(bench.target.compilers, fault.test)
    origin = Origin(test.name, test.text)
    found = Finding(
        signature, bench.own(case), seen, bench.target, (), compiler.banner, compiler.arch.name, "c11", origin
    )
    return replace(found, reduced=True) if seen.verdict.failed else None


def passes(test: Path, fault: Fault, compiler: str, options: argparse.Namespace) -> bool | None:
    """None if the suite gives neither answer."""
    name, _, flags = compiler.partition(" ")
    with tempfile.TemporaryDirectory() as scratch:
        folder, dropped = Path(scratch, "testsuite"), _ONLY_CLANG if name == "gcc" else _ONLY_GCC
        folder.mkdir()  # DejaGnu goes by this name
        (shim := folder / "cc").write_text(
            _SHIM.format(dropped=dropped, program=program_of(name, fault.triple), flags=flags)
        )
        shim.chmod(0o755)
        shutil.copy(test, folder)
        if "dg-do" in test.read_text():
            said = _dejagnu(folder, test.name, fault.triple, options.gcc_testsuite)
        else:
            (folder / "lit.cfg").write_text(_LIT.format(cc=str(shim), release=name.partition("-")[2]))
            said = _output([*_LIMITED, sys.executable, options.lit, "-v", test.name], folder)
    (test.parent / f"{test.suffix[1:]}-{name}{flags}.log").write_text(said)
    failed = re.findall(r"(?m)^FAIL: .*", said)
    # A test that does not build, or that is killed, has not shown the fault.
    unbuilt = "excess errors" in "".join(failed) and "assemble" not in test.read_text()
    if unbuilt or re.search(r"linker command failed|ld returned|exit status: -(9|15|24)\b", said):
        return None
    return False if failed else True if re.search(r"(?m)^PASS: ", said) else None


def _dejagnu(folder: Path, test: str, triple: str, suite: Path) -> str:
    (folder / "gcc.dg").mkdir()
    (folder / "gcc.dg" / "filed.exp").write_text(
        f'load_lib gcc-dg.exp\ndg-init\ndg-runtest {folder / test} "" ""\ndg-finish\n'
    )
    for part in ("lib", "config"):
        (folder / part).symlink_to(suite.absolute() / part)
    full = triple.replace("-linux", "-unknown-linux")
    settings = {"tmpdir": folder, "target_triplet": full, "GCC_UNDER_TEST": folder / "cc"}
    (folder / "site.exp").write_text("".join(f"set {key} {value}\n" for key, value in settings.items()))
    (folder / "global.exp").write_text(f"lappend boards_dir {folder}\n")
    processor = triple.partition("-")[0].replace("powerpc", "ppc")
    (folder / "emulator.exp").write_text(_BOARD.format(emulator=f"qemu-{processor}"))
    board = [] if triple == _X86 else ["--target_board=emulator"]
    runtest = ["env", f"DEJAGNU={folder / 'global.exp'}", "runtest", "--all", "--tool", "gcc"]
    return _output([*runtest, "--srcdir", str(folder), *board, "filed.exp"], folder)


def _output(argv: list[str], folder: Path) -> str:
    done = subprocess.run(
        argv, cwd=folder, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True, timeout=300
    )
    return done.stdout


def _cpu_seconds() -> float:
    return sum(sum(resource.getrusage(who)[:2]) for who in (resource.RUSAGE_SELF, resource.RUSAGE_CHILDREN))


def measure(fault: Fault, options: argparse.Namespace, counts: Counter[str]) -> str:
    place = options.out / f"{fault.test}-{fault.bad.split()[0]}-{fault.triple.partition('-')[0]}"
    if not shutil.which(shlex.split(program_of(fault.bad, fault.triple))[0]):
        return "its compiler is absent"
    if not (finding := finding_of(fault)):
        return "it does not fail"
    started = _cpu_seconds()
    finding = with_new_files(finding)
    seconds = _cpu_seconds() - started
    shutil.rmtree(place, ignore_errors=True)
    save_finding(finding, options.out).rename(place)
    screen = summary.read_summary(finding.files[summary.FILE], summary.FILE)
    lines = finding.files[REPORT].splitlines().index("## Files")
    facts = {
        "faults": True,
        "first screen under 60 lines": lines < 60,
        "no harness": "Source" not in screen.facts,
        "beside right code, or no code": "right:" in screen.listing or finding.kind.at_compile_time,
        "link": bool(screen.link),
        "IR": "before.ll" in screen.files,
    }
    if (test := place / "regression.c").exists():
        facts[re.sub(r" fails if .*", " matches a pattern.", screen.files[test.name])] = True
        if not options.no_tools:
            facts["C test fails on the bad compiler"] = passes(test, fault, fault.bad, options) is False
            if fault.good:
                facts["C test has a good compiler"] = True
                facts["C test passes on it"] = passes(test, fault, fault.good, options) is True
    if (test := place / "regression.ll").exists():
        facts["IR test"] = True
        if not options.no_tools:
            facts["IR test fails on the bad release"] = passes(test, fault, fault.bad, options) is False
            # An older release may not read a newer one's IR.
            if (
                re.fullmatch(r"clang-\d+", fault.good)
                and int(fault.good.partition("-")[2]) > int(fault.bad.partition("-")[2])
                and shutil.which(fault.good.replace("clang", "opt"))
            ):
                facts["IR test has a newer good release"] = True
                facts["IR test passes on it"] = passes(test, fault, fault.good, options) is True
    if HERD_EVIDENCE in screen.files:
        facts["assembly test"] = True
        if not options.no_tools:
            facts["herd7 confirms"] = herd_confirms(place)
    counts.update(
        {name: int(holds) for name, holds in facts.items()} | {"CPU milliseconds": round(1000 * seconds)}
    )
    notes = [
        *(f"NOT: {name}" for name, holds in facts.items() if not holds and name != "IR"),
        *screen.missing,
    ]
    return "\n    ".join([f"{lines} lines, {seconds:.1f} s, {screen.title}", *notes])


def planted(out: Path, counts: Counter[str]) -> None:
    """The real faults do not reach all of herd7's languages, so here every order is made relaxed."""
    orders = ("ACQUIRE", "RELEASE", "ACQ_REL", "SEQ_CST")
    relaxed = " ".join(f"-U__ATOMIC_{order} -D__ATOMIC_{order}=0" for order in orders)
    for triple, (compiler, level), test in itertools.product(_HERD_TRIPLES, _PLANTED_IN, _PLANTED_TESTS):
        finding = finding_of(Fault(test, triple, compiler, flags=f"{level} {relaxed}"))
        again = finding and reproduce(finding, finding.bench())
        if not again or not isinstance(code := again[1].code, MachineCode):
            continue
        (place := out / f"planted-{triple}-{compiler}-{test}").mkdir(parents=True, exist_ok=True)
        try:
            (place / HERD_EVIDENCE).write_text(assembly_test(code, test))
            answer = "confirmed" if herd_confirms(place) else "NOT confirmed"
        except Untranslatable as reason:
            answer = "no test"
            print(f"{place.name}: {reason}", flush=True)
        counts[f"{triple}: {answer}"] += 1


def herd_confirms(folder: Path) -> bool:
    said = _output([*_LIMITED, "herd7", "-speedcheck", "fast", HERD_EVIDENCE], folder)
    (folder / "herd7.log").write_text(said)
    return bool(re.search(r"(?m)^Observation \S+ (Sometimes|Always)", said))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("out", type=Path, help="for the findings' folders")
    parser.add_argument("--only", default="", help="the tests whose names match")
    parser.add_argument("--lit", default=shutil.which("lit"), type=os.path.abspath)
    parser.add_argument("--gcc-testsuite", type=Path)
    parser.add_argument("--no-tools", action="store_true", help="only write the folders")
    parser.add_argument("--planted", action="store_true", help="give herd7 planted faults instead")
    options, counts = parser.parse_args(), Counter[str]()
    if options.planted:
        planted(options.out, counts)
    elif not options.no_tools and not (options.lit and options.gcc_testsuite):
        parser.error("give --lit and --gcc-testsuite, or --no-tools")
    for fault in () if options.planted else FAULTS:
        if re.search(options.only, fault.test):
            print(f"{fault.test}: {measure(fault, options, counts)}", flush=True)
    for name, count in counts.items():
        print(f"{count:7,}  {name}")


if __name__ == "__main__":
    main()
