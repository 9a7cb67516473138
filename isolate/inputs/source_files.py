"""Open a user's file, and find the compiler and the text to try it with."""

import os
import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from enum import Enum
from pathlib import Path

from isolate.inputs.crash_reports import (
    CLANG_HEADING,
    GCC_HEADING,
    Recorded,
    read_clang_script,
    read_gcc_report,
)
from isolate.judging.files import read_bytes, read_c_file, seeing_neighbours
from litmus.errors import EnvironmentFailure, InputError
from targets.compilers.bitcode import as_text
from targets.compilers.command import split_command
from targets.compilers.compile import attempt, attempt_file
from targets.compilers.compiler import PROBE_SECONDS, Compiler, for_module, identify
from targets.compilers.diagnosis import Status
from targets.compilers.front_end import front_end
from targets.compilers.options import program_and_options, words_of
from targets.compilers.release import tool_of
from targets.machines.machine import Local


class Language(Enum):
    C = "C"
    CXX = "C++"
    IR = "LLVM IR"


_SUFFIXES = {
    **dict.fromkeys((".c", ".i"), Language.C),
    **dict.fromkeys((".C", ".cpp", ".cc", ".cxx", ".c++", ".cp", ".ii"), Language.CXX),
    **dict.fromkeys((".ll", ".bc"), Language.IR),
}
_BITCODE = (b"BC\xc0\xde", b"\xde\xc0\x17\x0b")
#: What the command writes, and where, is ours to say.
_OUTPUT_OPTIONS = ("-c", "-S", "-E", "-o", "-fsyntax-only", "-freport-bug")
_LINE_MARKER = re.compile(r"^[ \t]*#[ \t]*(?:line\b|\d).*\n?", re.MULTILINE)
#: What a compiler forgives only there. Unlike the many markers, this one goes once that code has.
_AS_SYSTEM_HEADER = '# 1 "test" 3\n'
_DIRECTIVE = re.compile(r"^\s*#\s*(?!pragma|line|ident)[a-z]", re.MULTILINE)


@dataclass(frozen=True)
class Input:
    """A source with the compiler that takes it. It may include headers that are beside ``path``."""

    path: Path
    compiler: Compiler
    source: str

    @property
    def in_place(self) -> Compiler:
        """The compiler, such that it finds those headers."""
        if self.compiler.takes_ir:
            return self.compiler
        return seeing_neighbours(self.compiler, self.path, self.source)

    def forms(self) -> list[str]:
        """The best to reduce comes first: with its headers, most of which can go, and no line markers.

        Each step may lose a failure, with a pragma, or with the place that a marker gives a token.
        """
        if self.compiler.takes_ir:
            return [self.source]
        forms = [self.source]
        if _DIRECTIVE.search(self.source) and (expanded := self._preprocessed()):
            forms.insert(0, expanded)
        bare = [_LINE_MARKER.sub("", each) for each in forms]
        lenient = [_AS_SYSTEM_HEADER + bare[0]] if bare[0] != forms[0] else []
        return list(dict.fromkeys([*bare, *lenient, *forms]))

    def _preprocessed(self) -> str:
        compiler = self.in_place
        inputs = {compiler.source: self.source.encode(errors="replace")}
        done = compiler.host.run([*compiler.command, "-E", compiler.source], b"", PROBE_SECONDS, inputs)
        return re.sub(r"\n\s*\n", "\n", done.stdout.decode(errors="replace")) if done.ok else ""


@dataclass(frozen=True)
class SourceFile:
    path: Path  # as the user named it
    source_path: Path  # another, if that is a script
    language: Language
    contents: str | bytes  # bytes for bitcode
    recorded: Recorded | None = None

    def given_to(self, cc: str | None) -> Input:
        """With no ``cc``, the command of a crash report, on the same release here."""
        compiler = self._compiler(cc)
        if self.language is not Language.IR and not compiler.reads_ir:
            assert isinstance(self.contents, str)
            return Input(self.source_path, compiler, self.contents)
        if not compiler.family.llvm:
            raise InputError(f"{compiler.text} does not read LLVM IR; name Clang, opt or llc", str(self.path))
        module = self._module(compiler)
        compiler = replace(for_module(compiler, module), takes_ir=True)
        if isinstance(self.contents, bytes):
            self._require_same_as_text(compiler, module, self.contents)
        return Input(self.source_path, compiler, module)

    def _compiler(self, cc: str | None) -> Compiler:
        if not (cc or self.recorded):
            raise InputError("a file needs --cc CMD, the command under which it fails", str(self.path))
        commands = self.recorded.commands(cc) if self.recorded else [split_command(cc or "", Local())]
        refusals = []
        for command in commands:
            try:
                return self._identify(command)
            except InputError as refusal:
                refusals.append(refusal)
        raise refusals[-1]

    def _identify(self, command: Sequence[str]) -> Compiler:
        program, options = program_and_options(command)
        kept = [each for each in options if each[0] not in _OUTPUT_OPTIONS]
        if self.language is Language.IR:
            kept = [each for each in kept if each[0] != "-x"]
        elif self.language is Language.CXX and not any(each[0].startswith("-x") for each in kept):
            bare = identify(program)
            kept += [] if bare.cxx or bare.reads_ir else [["-x", "c++"]]
        return identify([*program, *words_of(kept)])

    def _module(self, compiler: Compiler) -> str:
        if isinstance(self.contents, bytes):
            return self._disassembled(compiler, self.contents)
        if self.language is Language.IR:
            return self.contents
        clang = replace(front_end(compiler), cxx=self.language is Language.CXX)
        made = attempt(
            seeing_neighbours(clang, self.source_path, self.contents), self.contents, PROBE_SECONDS
        )
        if made.status is not Status.OK:
            raise InputError(f"Clang makes no IR of it for {compiler.text}: {made.title}", str(self.path))
        return made.output.decode(errors="replace")

    def _disassembled(self, compiler: Compiler, bitcode: bytes) -> str:
        if not (tool := tool_of(compiler, "llvm-dis")):
            raise EnvironmentFailure(f"{self.path} is bitcode, and there is no llvm-dis {compiler.version}")
        return as_text(bitcode, str(self.path), [tool], compiler.host)

    def _require_same_as_text(self, compiler: Compiler, module: str, bitcode: bytes) -> None:
        """Text loses the order of a value's uses, which some faults need."""
        crashes = attempt_file(compiler, "test.bc", bitcode, PROBE_SECONDS).status is Status.CRASH
        if crashes and attempt(compiler, module, PROBE_SECONDS).status is not Status.CRASH:
            cause = f"{compiler.text} crashes on the bitcode, but not on its text; llvm-reduce takes bitcode"
            raise EnvironmentFailure(f"{self.path}: {cause}")


def is_source_file(path: Path) -> bool:
    """By its name, or for a crash report by how it starts."""
    return not path.is_dir() and bool(_language_of(path) or _heading(path))


def open_source_file(path: Path) -> SourceFile:
    heading, language = _heading(path), _language_of(path)
    if heading == GCC_HEADING:
        recorded, source = read_gcc_report(read_c_file(path), path)
        return SourceFile(
            path, path, Language.CXX if recorded.language == "c++" else Language.C, source, recorded
        )
    if heading == CLANG_HEADING:
        recorded, source_path = read_clang_script(read_c_file(path), path)
        is_cxx = recorded.language.startswith("c++")
        language = Language.CXX if is_cxx else Language.IR if recorded.language == "ir" else Language.C
        return SourceFile(path, source_path, language, _contents(source_path), recorded)
    assert language
    return SourceFile(path, path, language, _contents(path))


def source_files_under(folder: Path) -> list[Path]:
    """In a stable order. A source that has a crash script goes by that."""
    found = []
    for parent, folders, names in os.walk(folder):
        folders[:] = [name for name in folders if not name.startswith(".")]
        files = [Path(parent, name) for name in names if not name.startswith(".")]
        scripts = {file.stem for file in files if _heading(file) == CLANG_HEADING}
        found += [
            file for file in files if _heading(file) or (_language_of(file) and file.stem not in scripts)
        ]
    return sorted(found)


def _language_of(path: Path) -> Language | None:
    return _SUFFIXES.get(path.suffix) or _SUFFIXES.get(path.suffix.lower())


def _heading(path: Path) -> str | None:
    if not (os.path.isfile(path) and os.access(path, os.R_OK)):
        return None
    with path.open(encoding="utf-8-sig", errors="replace") as stream:
        start = stream.read(256)
    if start.startswith(GCC_HEADING) and "\n// Configured with" in start:
        return GCC_HEADING
    is_script = re.match(rf"(#!.*\n)?{CLANG_HEADING}", start) or (path.suffix == ".sh" and '"-cc1"' in start)
    return CLANG_HEADING if is_script else None


def _contents(path: Path) -> str | bytes:
    data = read_bytes(path)
    if data.startswith(_BITCODE):
        if _language_of(path) is not Language.IR:
            raise InputError("it is LLVM bitcode, so its name must end in .bc", str(path))
        return data
    if path.suffix == ".bc":
        raise InputError("it is not LLVM bitcode", str(path))
    return read_c_file(path)
