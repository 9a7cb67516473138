"""Ask ``opt`` which passes it has, and which of them a command runs."""

import re
from dataclasses import dataclass

from targets.compilers.compiler import IR_SOURCE, PROBE_SECONDS, Compiler
from targets.compilers.llvm_commands import PASSES, TRIVIAL_IR
from targets.memo import remember

_SECTION = re.compile(r"^(Module|CGSCC|Function|LoopNest|Loop) passes.*:\n((?:  .*\n)*)", re.MULTILINE)
_ENTRY = re.compile(r"^  ([\w-]+)(?:<(.*)>)?$", re.MULTILINE)


@dataclass(frozen=True)
class Pass:
    name: str
    unit: str  # that it runs on, as the list's heading says it
    parameters: tuple[str, ...]


def listed_passes(opt: Compiler) -> list[Pass]:
    return [
        Pass(name, unit, tuple(filter(None, parameters.split(";"))))
        for unit, entries in _SECTION.findall(_answer(opt, "--print-passes"))
        for name, parameters in _ENTRY.findall(entries)
    ]


def printed_pipeline(opt: Compiler) -> str:
    """With such names as ``default<O2>`` spelled out."""
    return _answer(opt, "-print-pipeline-passes", "-disable-output", IR_SOURCE).strip()


def default_pipelines(opt: Compiler) -> str:
    """The fullest for a file and for a link. The command has no passes of its own."""
    return printed_pipeline(opt.with_flags([f"{PASSES}default<O3>,lto<O3>"]))


def _answer(opt: Compiler, *question: str) -> str:
    def ask() -> str:
        done = opt.host.run([*opt.command, *question], b"", PROBE_SECONDS, {IR_SOURCE: TRIVIAL_IR.encode()})
        return done.stdout.decode(errors="replace")

    return remember(("answer of opt", opt.key, question), ask)
