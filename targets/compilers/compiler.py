"""Identify the compiler behind a user's command."""

import os
import re
import shlex
import shutil
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from typing import TypedDict

from litmus.errors import EnvironmentFailure, InputError
from targets.arch import ARCHS, Arch, arch_named
from targets.compilers.architecture import LAYOUT_MACRO, arch_called, name_without_row, row_of
from targets.compilers.command import program_words, require_own_programs, split_command
from targets.compilers.diagnosis import Status, classify, first_error, own_words, refusal, trouble
from targets.compilers.family import Family, families, family_named, family_of_macros
from targets.compilers.llvm_commands import TRIVIAL_IR, named_triple, target_flags, values_of
from targets.compilers.options import options_of, words_of
from targets.compilers.release import tool_beside, tool_of
from targets.compilers.weakening import Weakening
from targets.machines.machine import Local, Machine
from targets.machines.process import Completed
from targets.memo import digest, remember

# Any C11 compiler takes this. It has no atomics, so a fault in those cannot pass for a refused flag.
TRIVIAL = """int c4py_probe(int n);
int c4py_probe(int n) { int s = 0; for (int i = 0; i < n; i++) s ^= i; return s; }
"""
PROBE_SECONDS = 30.0
C_SOURCE, CXX_SOURCE, IR_SOURCE = "test.c", "test.cpp", "test.ll"
_FILES = (C_SOURCE, "-o", "test.o")
_EMITS_IR = ("-emit-llvm", "-emit-llvm-bc")
_NAMES_TARGET = re.compile(r"--?(target|m?triple|march)(=|$)")


@dataclass(frozen=True)
class Compiler:
    """A command that compiles C, C++ or LLVM IR on ``host`` for ``arch``."""

    command: tuple[str, ...]
    family: Family
    version: str
    banner: str  # what it says of its version, for a bug report
    arch: Arch
    host: Machine
    build: str = field(repr=False)  # changes when the program behind the command does
    cxx: bool = False
    #: False where an object file would take a tool that is not at hand, so that compiles end in assembly.
    assembles: bool = True
    takes_ir: bool = False  # the sources that it is handed are IR, and not C or C++
    weakenings: tuple[Weakening, ...] = ()  # of the IR that is made from C for ``opt`` or ``llc``

    @property
    def reads_ir(self) -> bool:
        """If so, C reaches it through ``targets.compilers.front_end``."""
        return self.family.reads_ir

    @property
    def emits_ir(self) -> bool:
        return self.family.emits_ir or any(flag in self.command for flag in _EMITS_IR)

    @property
    def has_row(self) -> bool:
        """If not, its code can be neither run nor checked."""
        return self.arch in ARCHS

    @property
    def source(self) -> str:
        """The name of the file that it is given."""
        return IR_SOURCE if self.reads_ir or self.takes_ir else CXX_SOURCE if self.cxx else C_SOURCE

    @property
    def text(self) -> str:
        """The command, quoted for a shell."""
        return shlex.join(self.command)

    @property
    def key(self) -> tuple[object, ...]:
        """What a remembered probe of this command depends on."""
        return (self.build, self.command, self.family.name, self.family.quiet_flags, *self.weakenings)

    def llvm_flags(self, *options: str) -> tuple[str, ...]:
        """The flags that pass these options to LLVM itself."""
        return options if self.reads_ir else tuple(word for each in options for word in ("-mllvm", each))

    def clang_flags(self, option: str) -> tuple[str, ...]:
        """The flags that pass this option to Clang behind its driver; none for ``opt`` and ``llc``."""
        return () if self.reads_ir else (option,) if self.family.mode_flag else ("-Xclang", option)

    def with_flags(self, flags: Iterable[str]) -> "Compiler":
        """The same compiler with more flags. They are not checked, and must not change the target."""
        return replace(self, command=(*self.command, *flags))

    def with_back_end(self) -> "Compiler":
        """The same command, without the flags that stop it at IR."""
        return replace(self, command=tuple(word for word in self.command if word not in _EMITS_IR))

    def crashing_quickly(self) -> "Compiler":
        """It does not name the functions on its stack, which takes most of a crash's time."""
        setting = self.family.quick_crash
        return replace(self, command=("env", setting, *self.command)) if setting else self


def version_of(compiler: Compiler) -> tuple[int, ...]:
    return tuple(map(int, re.findall(r"\d+", compiler.version)))


class _Probed(TypedDict):
    family: str
    version: str
    banner: str
    arch: str
    layout: dict[str, str]  # the macros that tell it
    macros: str  # a digest of all
    cxx: bool
    added: list[str]  # flags without which it compiles nothing
    assembles: bool


def identify(
    command: str | Sequence[str], host: Machine | None = None, family: Family | str | None = None
) -> Compiler:
    """The compiler that ``command`` runs on ``host``. Its family is found from its macros unless given.

    A program that is missing or broken raises EnvironmentFailure, and a flag that it refuses InputError.
    """
    host = host.host if host else Local()
    words = split_command(command, host)
    if host == Local():
        require_own_programs(words)
    chosen = family_named(family) if isinstance(family, str) else family
    chosen = chosen or next((each for each in families() if each.mode_flag and each.mode_flag in words), None)
    files = [path for word in words if (path := _file_of(word))] if host == Local() else []
    stamps = [_stamp(path) for path in files]

    def probe() -> _Probed:
        return _probe(words, host, chosen)

    if files and not any(map(_hides_a_compiler, files)):
        asked = chosen and (chosen.name, chosen.macro_flags, chosen.version_flag)
        found = remember(("identity", words, stamps, asked, [row.name for row in ARCHS]), probe)
    else:
        found = probe()
    chosen = chosen or family_named(found["family"])
    return Compiler(
        (*_without_output(words, chosen), *found["added"]),
        chosen,
        found["version"],
        found["banner"],
        arch_called(found["arch"], found["layout"]),
        host,
        digest(host.name, stamps, found["banner"], found["macros"]),
        found["cxx"],
        found["assembles"],
    )


def for_module(compiler: Compiler, module: str) -> Compiler:
    """The compiler for the target of this IR, unless its command names one."""
    found = re.search(r'^\s*target triple\s*=\s*"([^"]+)"', module, re.MULTILINE)
    if not found or not compiler.family.triple_flag or any(map(_NAMES_TARGET.match, compiler.command)):
        return compiler
    flags = [word.format(found[1]) for word in compiler.family.triple_flag.split()]
    other = identify((*compiler.command, *flags), compiler.host, compiler.family)
    return compiler if other.arch == compiler.arch else other


def macros_of(compiler: Compiler) -> Mapping[str, str]:
    """The macros that the command predefines; none if it cannot list them."""
    if compiler.reads_ir:
        return _macros_for_tool(compiler.command, compiler.host, tool_of(compiler, "clang"))
    return remember(
        ("macros", compiler.key, compiler.family.macro_flags),
        lambda: _list_macros(compiler.command, compiler.host, compiler.family),
    )


def _macros_for_tool(words: Sequence[str], host: Machine, clang: str | None) -> Mapping[str, str]:
    try:
        return macros_of(identify((clang, *target_flags(words)), host)) if clang else {}
    except InputError:  # Clang lacks some targets and processors
        return {}


def _without_output(words: Sequence[str], family: Family) -> tuple[str, ...]:
    pattern = family.output_options
    options = (each for each in options_of(words) if not (pattern and re.fullmatch(pattern, " ".join(each))))
    return tuple(words_of(options))


def _file_of(word: str) -> str | None:
    path = shutil.which(word) or re.sub(r"^[^/]*", "", word)  # also the path in -Bpath and @path
    return os.path.realpath(path) if path and os.path.exists(path) else None


def _stamp(path: str) -> tuple[str, int, int, int]:
    info = os.stat(path)
    return path, info.st_ino, info.st_size, info.st_mtime_ns


def _hides_a_compiler(path: str) -> bool:
    """Whether what runs can change while this file does not: behind a script, ccache or ``-Bfolder``."""
    name = os.path.basename(path)
    if not any(re.fullmatch(pattern, name) for family in families() for pattern in family.programs):
        return True
    try:
        with open(path, "rb") as stream:
            return stream.read(4) != b"\x7fELF"
    except OSError:
        return True


def _run(words: Sequence[str], host: Machine) -> Completed:
    inputs = {C_SOURCE: TRIVIAL.encode(), IR_SOURCE: TRIVIAL_IR.encode()}
    return host.run(words, b"", PROBE_SECONDS, inputs, ["test.o"])


def _ask(words: Sequence[str], host: Machine, family: Family) -> Completed:
    done = _run(words, host)
    _require_no_trouble(done, words, host, family)
    return done


def _require_no_trouble(done: Completed, words: Sequence[str], host: Machine, family: Family) -> None:
    messages = own_words(done, TRIVIAL)
    cause = "it did not answer in time" if done.timed_out else not done.ok and trouble(done, family, messages)
    if cause:
        raise EnvironmentFailure(f"{words[0]} does not work on {host.name}: {cause}")


def _list_macros(words: Sequence[str], host: Machine, family: Family) -> dict[str, str]:
    done = _ask([*words, *family.macro_flags, "test.c"], host, family)
    return dict(re.findall(r"^#define (\w+) ?(.*)", done.messages, re.M)) if done.ok else {}


def _probe(words: tuple[str, ...], host: Machine, chosen: Family | None) -> _Probed:
    words = _without_output(words, chosen) if chosen else words
    macros: dict[str, str] = {}
    for way in {f.macro_flags: f for f in ([chosen] if chosen else reversed(families()))}.values():
        macros = macros or _list_macros(words, host, replace(way, troubles=(), trouble_statuses=()))
    family = chosen or (None if macros else _family_of_help(words, host)) or family_of_macros(macros)
    if family.reads_ir:
        return _probe_tool(_without_output(words, family), host, family)
    emits_ir = any(flag in words for flag in _EMITS_IR)
    compiled = _run([*words, *(family.ir_flags if emits_ir else family.object_flags), *_FILES], host)
    if not compiled.ok and (flag := _flag_to_stand_alone(words, compiled)):
        return {**_probe((*words, flag), host, chosen), "added": [flag]}
    code = compiled.files.get("test.o", b"") if compiled.ok else b""
    is_object = bool(code) if emits_ir else b"\0" in code
    row = row_of(macros, code if is_object and not emits_ir else b"")
    status = classify(compiled, family, own_words(compiled, TRIVIAL))
    lacks_assembler = bool(
        status is Status.ERROR and macros and not row and _run([*words, "-S", *_FILES], host).ok
    )
    if not lacks_assembler:
        _require_no_trouble(compiled, words, host, family)
        # A crash on every input is still a finding, provided that this is a compiler at all.
        if not (is_object or (status is Status.CRASH and macros)):
            raise _refusal(words, host, family, compiled)
    printed = _ask([*words, family.version_flag], host, family)
    version, banner = _version(
        (printed.stdout or printed.stderr).decode(errors="replace") if printed.ok else "", macros
    )
    return _Probed(
        family=family.name,
        version=version,
        banner=banner,
        arch=row.name if row else name_without_row(_triple(words, host)),
        layout={name: value for name, value in macros.items() if LAYOUT_MACRO.fullmatch(name)},
        macros=digest(sorted(macros.items())),
        cxx="__cplusplus" in macros,
        added=_own_headers(words, host) if family.mode_flag else [],
        assembles=not lacks_assembler,
    )


def _family_of_help(words: Sequence[str], host: Machine) -> Family | None:
    said = _run([*program_words(words), "--help"], host).messages
    return next((each for each in families() if each.overview and re.search(each.overview, said)), None)


def _probe_tool(words: tuple[str, ...], host: Machine, family: Family) -> _Probed:
    """It needs no Clang, though only one can tell the data layout of a target that has no row."""
    printed = _ask([*program_words(words), family.version_flag], host, family).messages
    version, banner = _version(printed, {})
    modes = (family.ir_flags,) if family.emits_ir else (family.object_flags, family.assembly_flags)
    for mode in modes:
        if (done := _ask([*words, *mode, IR_SOURCE, "-o", "test.o"], host, family)).ok:
            break
    else:
        said = own_words(done, TRIVIAL_IR)
        if classify(done, family, said) is Status.ERROR or refusal(family, said):
            raise InputError(f"{shlex.join(words)} refuses its flags: {first_error(said) or done.ending}")
    triple = named_triple(words) or "".join(re.findall(r"Default target: (\S+)", printed))
    macros = _macros_for_tool(words, host, tool_beside(program_words(words)[-1], host, version, "clang"))
    row = row_of(macros, b"" if family.emits_ir else done.files.get("test.o", b""))
    if family.emits_ir and not macros:
        with suppress(InputError):
            row = arch_named(triple)
    return _Probed(
        family=family.name,
        version=version,
        banner=banner,
        arch=row.name if row else name_without_row(triple),
        layout={name: value for name, value in macros.items() if LAYOUT_MACRO.fullmatch(name)},
        macros=digest(sorted(macros.items())),
        cxx=False,
        added=[],
        assembles=mode == modes[0] or not done.ok,
    )


def _own_headers(words: Sequence[str], host: Machine) -> list[str]:
    """Without its driver, a compiler does not find its own ``<stdatomic.h>``."""
    if _run([*words, "-E", "-include", "stddef.h", C_SOURCE], host).ok:
        return []
    done = _run([*program_words(words), "-print-file-name=include"], host)
    return ["-idirafter", done.stdout.decode(errors="replace").strip()] if done.ok else []


def _flag_to_stand_alone(words: Sequence[str], failed: Completed) -> str | None:
    """One that the error itself asks for. The family is not known yet, as the macros fail too."""
    flags = (flag for family in families() for flag in family.standalone_flags)
    return next((flag for flag in flags if flag not in words and f"'{flag}'" in failed.messages), None)


def _triple(words: Sequence[str], host: Machine) -> str:
    if named := values_of(words, "triple"):
        return named[-1]
    done = _run([*words, "-dumpmachine"], host)
    return done.stdout.decode(errors="replace").strip() if done.ok else ""


def _version(printed: str, macros: Mapping[str, str]) -> tuple[str, str]:
    for line in (*printed.splitlines(), macros.get("__VERSION__", "").strip('"')):
        # A packager's own version stands in brackets, and the program's name may hold a number.
        if found := re.search(r"(?<![\w.-])[Vv]?(\d+(?:\.\d+)+)", re.sub(r"\([^)]*\)", "", line)):
            return found[1], line.strip()
    return "unknown", printed.strip().partition("\n")[0]


def _refusal(words: tuple[str, ...], host: Machine, family: Family, done: Completed) -> Exception:
    """Blames the flags only if the command works without them."""
    cause = first_error(own_words(done, TRIVIAL)) or done.ending
    cause = "it writes no object file" if done.ok else cause
    if any(
        _run([*shorter, "-c", *_FILES], host).files for shorter in {program_words(words), words[:1]} - {words}
    ):
        return InputError(f"{shlex.join(words)} refuses its flags: {cause}")
    return EnvironmentFailure(f"{shlex.join(words)} cannot compile a trivial program on {host.name}: {cause}")
