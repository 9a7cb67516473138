"""Find a command of ``opt`` or ``llc`` that takes one step of a compile alone."""

import difflib
import re
import shlex
from collections.abc import Iterable, Iterator
from dataclasses import replace

from harness.stages.stage import BEFORE
from harness.stages.steps import InIr
from targets.compilers.compile import attempt, attempt_file
from targets.compilers.compiler import IR_SOURCE, PROBE_SECONDS, TRIVIAL, Compiler, identify
from targets.compilers.diagnosis import Status
from targets.compilers.llvm_commands import CHOOSES_PASSES, PASSES, pass_name, single_passes, values_of
from targets.compilers.options import program_and_options, words_of
from targets.compilers.pipelines import default_pipelines, printed_pipeline
from targets.compilers.release import tool_of
from targets.memo import remember

_MOST_TRIED = 8
_MNEMONIC = re.compile(r"^\s+([a-z][\w.]*)", re.MULTILINE)


def optimiser_command(compiler: Compiler, name: str, before: str, in_ir: InIr) -> str:
    """``name`` is the pass's class, which ``opt`` knows by another name."""
    if not (opt := _opt_for(compiler)):
        return ""
    own = printed_pipeline(compiler) if compiler.reads_ir else ""
    pipeline = own or default_pipelines(opt)
    passes = list(dict.fromkeys(map(_innermost, single_passes(pipeline))))
    names = sorted(
        {pass_name(each): each for each in passes}.items(), key=lambda pair: -_likeness(pair[0], name)
    )
    short = next((short for short, single in names if name in _classes_run(opt, single)), None)
    ways = [short, *(each for each in passes if pass_name(each) == short)] if short else []
    # What is known of global variables is worked out by an earlier pass.
    ways += [f"require<globals-aa>,{_in_module(way)}" for way in ways[1:]]
    return _first_that_shows(opt, (PASSES + way for way in ways[:_MOST_TRIED]), before, in_ir)


def lowering_command(compiler: Compiler, option: str, before: str, in_ir: InIr) -> str:
    """For an IR pass of the code generator. Releases differ in how ``opt`` runs it."""
    opt = _opt_for(compiler)
    ways = (PASSES + option, f"{PASSES}require<libcall-lowering-info>,{option}", f"-{option}")
    return _first_that_shows(opt, ways, before, in_ir) if opt and option else ""


def back_end_command(compiler: Compiler, before: str, assembly: str) -> str:
    """One that chooses the same instructions as the compiler did."""
    if compiler.reads_ir:
        return shlex.join([*compiler.command, BEFORE, "-o", "-"])
    if not (program := tool_of(compiler, "llc")) or not assembly:
        return ""
    level = next((word[2:] for word in reversed(compiler.command) if word.startswith("-O")), "0")
    flags = [f"-O{level if level in ('0', '1', '3') else '1' if level in ('g', '') else '2'}"]
    flags += ["-relocation-model=pic"] if "PIC Level" in before else []
    flags += ["-global-isel", "-global-isel-abort=0"] if "-fglobal-isel" in compiler.command else []
    llc = identify([program], compiler.host).with_flags([*flags, *values_of(compiler.command, "mllvm")])
    made = attempt_file(llc, IR_SOURCE, before.encode(), PROBE_SECONDS, assembly=True).output
    same = _MNEMONIC.findall(made.decode(errors="replace")) == _MNEMONIC.findall(assembly)
    return shlex.join([*llc.command, BEFORE, "-o", "-"]) if same else ""


def _opt_for(compiler: Compiler) -> Compiler | None:
    """With the compiler's own options for LLVM, and no passes."""
    if compiler.reads_ir and compiler.emits_ir:
        program, options = program_and_options(compiler.command)
        kept = (each for each in options if not CHOOSES_PASSES.match(each[0]))
        return replace(compiler, command=(*program, *words_of(kept)))
    opt = tool_of(compiler, "opt")
    return identify([opt], compiler.host).with_flags(values_of(compiler.command, "mllvm")) if opt else None


def _first_that_shows(opt: Compiler, flags: Iterable[str], before: str, in_ir: InIr) -> str:
    def showing() -> Iterator[str]:
        for way in (opt.with_flags([flag]) for flag in flags):
            made = attempt_file(way, IR_SOURCE, before.encode(), PROBE_SECONDS)
            if made.status is Status.OK and in_ir(made.output.decode(errors="replace")):
                yield shlex.join([*way.command, "-S", BEFORE])

    return next(showing(), "")


def _innermost(single: str) -> str:
    """Of ``cgscc(function(loop(a)))``, ``loop(a)`` says all that matters."""
    found = re.search(r"([\w-]+)(?:<[^>]*>)?\(([^()]*)\)", single)
    return f"{'cgscc' if found[1] == 'devirt' else found[1]}({found[2]})" if found else single


def _in_module(single: str) -> str:
    return f"function({single})" if single.startswith(("loop(", "loop-mssa(")) else single


def _likeness(short: str, name: str) -> float:
    return difflib.SequenceMatcher(None, short.replace("-", ""), name.removesuffix("Pass").lower()).ratio()


def _classes_run(opt: Compiler, single: str) -> list[str]:
    """The last, since a loop pass brings others with it."""

    def probe() -> list[str]:
        said = attempt(
            opt.with_flags([PASSES + single, "-debug-pass-manager", "-disable-verify"]),
            TRIVIAL,
            PROBE_SECONDS,
        ).messages
        return [each for each in re.findall(r"Running pass: (\S+) on", said) if each != "PrintModulePass"][
            -1:
        ]

    return remember(("class of pass", opt.build, single), probe)
