"""Fit a source, its commands and a listing on a report's first screen."""

import re
import shlex
from collections.abc import Sequence
from dataclasses import dataclass, field

from c4py.filing.explorer import link_to
from c4py.filing.ir import pass_sentence
from c4py.filing.listing import Row, laid_out
from c4py.filing.others import release_of
from c4py.filing.summary import Summary
from c4py.filing.text import code, cut
from c4py.filing.wording import EXPECTED_AND_SEEN, title_of
from harness.observation import Verdict
from harness.stages.crashes import stage_of_crash
from targets.compilers.compile import Compiled
from targets.compilers.compiler import Compiler
from targets.compilers.diagnosis import Status
from targets.compilers.lto import lto_link

#: Less those of the title, the fences, the caption, the link and the gaps between them.
_LINES = 44
_LEAST_LISTING = 9
_MISCOMPILED = (
    "The program behaves as it does under a command that is taken to be right.",
    "Linked and run, it does not.",
)
#: Of a crash's messages: the stack's addresses, the command again, and requests to report it.
_NOISE = re.compile(r"\s*#?\d+\s+(0x|\S+\s+0x)|0\.\tProgram arguments|PLEASE|Please |See <|Stack dump|$")
_CLOSING = re.compile(r"\S+: error: clang frontend command|.*clang version")
_IR_TRIMMINGS = re.compile(r"[;!]|attributes |source_filename|target datalayout")
#: The harness's way to include <stdatomic.h>.
_HEADER = re.compile(r"\A/\* The compiler's own.*?#endif\n", re.DOTALL)


@dataclass
class Screen:
    """The listing is the ``rows`` if there are any, and else the gist of the ``messages``."""

    source_file: str
    source: str
    messages: str
    commands: Sequence[str] = ()
    caption: str = ""
    head: Row | None = None
    rows: Sequence[Row] = ()
    facts: dict[str, str] = field(default_factory=dict)
    files: dict[str, str] = field(default_factory=dict)
    missing: list[str] = field(default_factory=list)
    link: str = ""

    def summary(self, title: str) -> Summary:
        source = list(filter(str.strip, _HEADER.sub("#include <stdatomic.h>\n", self.source).splitlines()))
        if self.source_file.endswith(".ll") and len(source) > _LINES // 2:
            source = [line for line in source if not _IR_TRIMMINGS.match(line)]
        free = _LINES - len(self.commands) - len(self.facts)
        room = max(_LEAST_LISTING, free - len(source))
        listing = laid_out(self.head, self.rows, room) if self.rows else cut(_gist(self.messages), room)
        return Summary(
            title=title,
            source_file=self.source_file,
            source=cut(source, free - len(listing.splitlines())),
            commands=tuple(self.commands),
            caption=self.caption or ("The output:" if listing else ""),
            listing=listing,
            facts=self.facts,
            files=self.files,
            missing=tuple(self.missing),
            link=self.link,
        )


def mode_of(compiler: Compiler, whole: bool) -> Sequence[str]:
    """The flags for assembly, or for an object file if the ``whole`` compile matters or makes the code."""
    family = compiler.family
    if compiler.emits_ir:
        return family.ir_flags
    return lto_link(compiler) or (
        family.object_flags if whole and compiler.assembles else family.assembly_flags
    )


def command_for(compiler: Compiler, file: str, kind: Verdict) -> str:
    return shlex.join([*compiler.command, *mode_of(compiler, kind.at_compile_time), file])


def file_summary(source: str, compiler: Compiler, compiled: Compiled, said: str) -> Summary:
    """Of any file on which a compiler fails. ``said`` is the gist of its messages."""
    kind = Verdict.FORBIDDEN if compiled.status is Status.OK else Verdict(compiled.status)
    screen = Screen(
        compiler.source, source, compiled.messages, [command_for(compiler, compiler.source, kind)]
    )
    screen.facts = dict(zip(("Expected", "Seen"), EXPECTED_AND_SEEN.get(kind, _MISCOMPILED), strict=True))
    if stage := stage_of_crash(compiled.messages):
        screen.facts["Pass"] = pass_sentence(stage)
    screen.facts["Compiler"] = f"{code(compiler.banner)}."
    screen.link = link_to(source, [compiler], [compiler.text])
    return screen.summary(title_of(kind, compiler.arch.name, [release_of(compiler)], "", said))


def _gist(messages: str) -> list[str]:
    lines = messages.splitlines()
    end = next((at for at, line in enumerate(lines) if at and _CLOSING.match(line)), None)
    return [line for line in lines[:end] if not _NOISE.match(line)]
