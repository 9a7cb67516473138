"""Tests for the compiler's own suite, in the form of LLVM's lit or of GCC's DejaGnu."""

import re
import shlex
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import PurePath

from c4py.filing.comparison import Comparison
from c4py.filing.ir import tidied
from c4py.filing.patterns import Pattern, in_ir, telling_pattern
from c4py.filing.reproducer import Reproducer, Way
from c4py.filing.screen import mode_of
from c4py.filing.tables import IR_TABLE
from c4py.filing.text import render
from harness.observation import Verdict
from harness.stages.stage import BEFORE, Stage
from litmus.errors import EnvironmentFailure, InputError
from targets.compilers.choose import machine_for
from targets.compilers.compile import input_of
from targets.compilers.compiler import Compiler
from targets.compilers.lto import lto_link
from targets.compilers.options import program_and_options, words_of
from targets.compilers.redact import redact

_STEM = "regression"
_HANG_SECONDS = 60


@dataclass(frozen=True)
class Regression:
    file: str
    text: str
    description: str


@dataclass(frozen=True)
class _Check:
    """What a test does with the source. With neither a ``pattern`` nor ``runs``, it only compiles it."""

    description: str
    pattern: Pattern | None = None
    runs: bool = False
    flags: Sequence[str] = ()
    libraries: Sequence[str] = ()


_COMPILES = _Check("It only compiles the file")


def source_test(found: Comparison) -> Regression | None:
    """None if nothing was found that fails now, and that right code would pass."""
    reproducer, source = found.reproducer, found.reproducer.source.text()
    if reproducer.way is Way.COMPILING:
        return _for_suite(reproducer, source, _COMPILES)
    by_pattern = found.pattern and _for_suite(reproducer, source, _matching(found.pattern))
    # A wrong value has no instruction that every right translation must have.
    if len(reproducer.source.threads) == 1:
        return _run_test(found, surely=True) or by_pattern or _run_test(found, surely=False)
    return by_pattern or _run_test(found, surely=True)


def ir_test(found: Comparison, stage: Stage) -> Regression | None:
    """For ``opt`` or ``llc``. What an IR pass is given is right, so it needs no good compiler."""
    if not stage.command or found.own.compiler.reads_ir:
        return None
    if stage.after.startswith("; ModuleID"):
        patterns = (
            telling_pattern(IR_TABLE, name, in_ir(name), stage.after, [stage.before])
            for name in found.reproducer.source.functions
        )
        pattern = next(filter(None, patterns), None)
    else:
        pattern = found.pattern
    if not pattern and found.reproducer.way is not Way.COMPILING:
        return None
    program, *words = shlex.split(stage.command)
    tool = re.sub(r"-[\d.]+$", "", PurePath(program).name)
    command = shlex.join([tool, *words]).replace("%", "%%").replace(BEFORE, "%s")
    check = _matching(pattern) if pattern else _COMPILES
    runs = [command + (" | FileCheck %s" if pattern else "")]
    text = render("lit.j2", comment=";", check=check, runs=runs, source=tidied(stage.before))
    return Regression(f"{_STEM}.ll", text, f"A test for lit, with `{tool}` alone. {check.description}.")


def _matching(pattern: Pattern) -> _Check:
    return _Check(f"It fails if {pattern.function} has {pattern.complaint}", pattern)


def _run_test(found: Comparison, surely: bool) -> Regression | None:
    """Unless ``surely``, it is enough that the model gives the code no right state."""
    reproducer, code = found.reproducer, found.own.code
    compiler, driver = found.own.compiler, reproducer.driver
    if not driver or not (built := driver.built(compiler)):
        return None
    what = "It runs the threads together for a second" if driver.threaded else "It runs the function"
    if surely:
        fails = reproducer.way is Way.RUNNING
        with suppress(EnvironmentFailure, InputError):
            fails = fails or bool(driver.shows(built[0], machine_for(compiler)))
    else:
        fails = bool(
            code and not code.outcomes.unknown and code.outcomes.states.isdisjoint(reproducer.case.allowed)
        )
        what += ", which by the model always ends wrongly, though no run here showed that"
    check = _Check(what, runs=True, flags=driver.link_flags(compiler), libraries=built[1])
    return _for_suite(reproducer, driver.text, check) if fails else None


def _for_suite(reproducer: Reproducer, source: str, check: _Check) -> Regression:
    own, finding = reproducer.bench.compiler, reproducer.finding
    given = program_and_options((own if check.runs else reproducer.command(own)).command)[1]
    options = [redact(word, finding.commands) for word in (*words_of(given), *check.flags)]
    seconds = _HANG_SECONDS if finding.kind is Verdict.COMPILER_TIMEOUT else 0
    source = input_of(own, source)[1].decode(errors="replace")
    suite, write = ("DejaGnu", _for_dejagnu) if own.family.name == "gcc" else ("lit", _for_lit)
    text = write(own, options, seconds, source, check)
    return Regression(_STEM + PurePath(own.source).suffix, text, f"A test for {suite}. {check.description}.")


def _for_dejagnu(compiler: Compiler, options: Sequence[str], seconds: int, source: str, check: _Check) -> str:
    linking = check.libraries if check.runs else lto_link(compiler)
    compiling = "assemble" if compiler.assembles and not check.pattern else "compile"
    return render(
        "dejagnu.j2",
        check=check,
        action="run" if check.runs else "link" if linking else compiling,
        processor=compiler.arch.triple.partition("-")[0],
        options=_for_tcl([*options, *linking]),
        seconds=seconds,
        source=source,
    )


def _for_lit(compiler: Compiler, options: Sequence[str], seconds: int, source: str, check: _Check) -> str:
    command = [*([f"timeout {seconds}"] if seconds else []), _tool(compiler)]
    command += [shlex.quote(word).replace("%", "%%") for word in options]
    if check.runs:
        emulator = [compiler.arch.qemu] if "-static" in check.flags else []
        runs = [[*command, "%s -o %t", *check.libraries], [*emulator, "%t"]]
    else:
        output = "- | FileCheck %s" if check.pattern else "%t"
        runs = [[*command, *mode_of(compiler, not check.pattern), "%s -o", output]]
    comment = ";" if compiler.reads_ir else "//"
    return render("lit.j2", comment=comment, check=check, runs=map(" ".join, runs), source=source)


def _for_tcl(words: Sequence[str]) -> str:
    """Inside quotes, in a comment of C."""
    return re.sub(r'[][{}$"\\]|(?<=\*)/', r"\\\g<0>", " ".join(words))


def _tool(compiler: Compiler) -> str:
    """As lit's suites name it."""
    if compiler.reads_ir:
        return compiler.family.name
    return "%cc" if not compiler.family.llvm else "%clangxx" if compiler.cxx else "%clang"
