"""What a program's source means: its unoptimised IR, from a Clang with the tested compiler's macros."""

import functools
import re
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, replace

from harness.programs.program import WholeProgram
from harness.programs.text import NOT_CODE, only_code
from litmus.errors import EnvironmentFailure, InputError
from litmus.unknown import Cause, Undecided, Unknown
from targets.arch import Arch
from targets.compilers.compile import attempt_file
from targets.compilers.compiler import Compiler, identify, macros_of
from targets.compilers.diagnosis import Status, first_error
from targets.compilers.discover import programs_on_path
from targets.compilers.front_end import clang_for
from targets.compilers.options import program_and_options, words_of
from targets.machines.machine import Local, Machine

#: Options that GCC and Clang share, and that decide what a source means.
_MEANING = re.compile(
    r"-[IDU]|-Wp,-[DU]|-i(nclude|macros|quote|system|dirafter|sysroot)|--sysroot|-nostdinc|--?std\b|-ansi$"
    r"|-pthread$|-f(no-)?((un)?signed-char|short-(enums|wchar)|pack-struct|wrapv|strict-overflow|exceptions"
    r"|rtti|gnu89-inline|ms-extensions|freestanding|char8_t|threadsafe-statics|elide-constructors)(=|$)"
)
#: And those that only the Clang under test is sure to take.
_OWN = re.compile(
    r"--?target|-m(?!llvm)|--?stdlib|--gcc-|-nostdlibinc|-resource-dir|--config|-fblocks|-arch$"
)
_PRELUDE = ("-include", "-imacros")
#: Clang refuses by default much old C that GCC only warns of.
_LENIENT = "-Wno-everything"
#: With no sanitizer, the front end's option only marks where the scopes of locals begin and end.
_UNOPTIMISED = ("-O0", "-g", "-emit-llvm", "-Xclang", "-fsanitize-address-use-after-scope", _LENIENT)
_SUSPICIOUS = (
    *("-Wall", "-Wno-unused", "-Wno-empty-body", "-Wno-parentheses", "-Wno-misleading-indentation"),
    *("-Wconditional-uninitialized", "-Wstrict-prototypes", "-Wcast-function-type"),
)
_SECONDS = 60.0
#: In the user's text, this goes before the name of a macro that only the tested compiler has so.
_PREFIX = "c4py"
_EXTERN_INLINE = re.compile(r"\bextern\b[^;{]*inline|inline_*\s+extern\b")
_QUESTION = re.compile(r"\b__has_(builtin|feature|extension|\w*attribute|warning)\b")


@dataclass(frozen=True)
class Reference:
    ir: str
    #: Why the tested compiler may have seen another program.
    doubt: str = ""


def is_clang(compiler: Compiler) -> bool:
    """Its driver, as against ``-cc1``, ``opt`` and ``llc``."""
    return compiler.family.llvm and not (compiler.reads_ir or compiler.family.mode_flag)


def default_clang(cxx: bool) -> Compiler:
    """For this machine."""
    return _find_clang(Local().facts().arch, Local(), cxx)


def reference_of(program: WholeProgram, tested: Compiler) -> Reference:
    """Raises ``Undecided`` if Clang cannot read the program, and ``EnvironmentFailure`` if there is none."""
    clang = _reader_for(tested)
    code = only_code(program.source)
    if not tested.cxx and re.search(r"\binline\b", code) and not _EXTERN_INLINE.search(code):
        # In C99 a plain inline function has no code unless it is inlined, and at -O0 none is.
        clang = clang.with_flags(["-fgnu89-inline"])
    own = _differences(code, tested, clang)
    # The system's headers must go on seeing Clang's own macros, so those of the user's text are renamed.
    renamed = {name for name in own if name.startswith("_")}
    flags = [
        f"-U{name}" if value is None else f"-D{_PREFIX if name in renamed else ''}{name}={value}"
        for name, value in own.items()
        if value is not None or name not in renamed
    ]
    asked = None if is_clang(tested) else _QUESTION.search(code)
    doubt = f"the program asks {asked[0]}, which Clang may answer in another way" if asked else ""
    try:
        source = _renamed(program.source, renamed)
        return Reference(_unoptimised(clang.with_flags(flags), program.file_name, source), doubt)
    except Undecided:
        if not renamed:
            raise
    flags = [flag for flag in flags if not flag.startswith(f"-D{_PREFIX}_")]
    doubt = f"Clang can read the program only with its own {min(renamed)}"
    return Reference(_unoptimised(clang.with_flags(flags), program.file_name, program.source), doubt)


def warnings_of(program: WholeProgram, tested: Compiler) -> frozenset[str]:
    """Clang's names for the signs of undefined behaviour that it sees. An error is one more."""
    clang = _reader_for(clang_for(tested) if tested.reads_ir else tested)
    command = [word for word in clang.command if word != _LENIENT]
    inputs = {program.file_name: program.source.encode()}
    done = clang.host.run([*command, *_SUSPICIOUS, "-fsyntax-only", *inputs], b"", _SECONDS, inputs)
    return frozenset(re.findall(r"(?m)\[(-W[^]]+)\]$", done.messages) + ([] if done.ok else ["error"]))


@functools.lru_cache(maxsize=64)
def _reader_for(tested: Compiler) -> Compiler:
    """A Clang that writes unoptimised IR, for the target and the dialect of the tested command."""
    program, options = program_and_options(tested.command)
    kept = [option for option in options if _MEANING.match(option[0])]
    language = ("-x", "c++" if tested.cxx else "c")
    if is_clang(tested):
        kept = [option for option in options if option in kept or _OWN.match(option[0])]
        clang = replace(tested, command=(*program, *words_of(kept), *language))
    else:
        shared = words_of(option for option in kept if not option[0].startswith(("-std=", "--std")))
        found = _find_clang(tested.arch, tested.host, tested.cxx)
        clang = found.with_flags([*shared, *_dialect(macros_of(tested)), *language])
    clang = replace(clang.with_flags(_UNOPTIMISED), cxx=tested.cxx)
    # A wrapper script may put its own -O2 after ours.
    optimises = "__OPTIMIZE__" in _predefined(clang)
    return clang.with_flags(["-Xclang", "-disable-llvm-passes"]) if optimises else clang


def _dialect(macros: Mapping[str, str]) -> Iterator[str]:
    """Compilers differ in their defaults, and in their names for new standards."""
    cxx = macros.get("__cplusplus")
    year = int((cxx or macros.get("__STDC_VERSION__", "1989"))[:4])
    names = (
        {1997: "++98", 2011: "++11", 2014: "++14", 2017: "++17", 2020: "++20", 2021: "++2b"}
        if cxx
        else {1989: "89", 1999: "99", 2011: "11", 2017: "17", 2018: "2x"}
    )
    if macros:
        name = names[max(each for each in names if each <= year)]
        yield f"-std={'c' if '__STRICT_ANSI__' in macros else 'gnu'}{name}"
        yield "-funsigned-char" if "__CHAR_UNSIGNED__" in macros else "-fsigned-char"


@functools.cache
def _find_clang(arch: Arch, host: Machine, cxx: bool) -> Compiler:
    """The first that finds its language's headers. With none such, the command may yet say where they are."""
    first = None
    for clang in _clangs(arch, host):
        if _finds_headers(clang, cxx):
            return clang
        first = first or clang
    if not first:
        raise EnvironmentFailure(
            f"whole programs are read by Clang, and PATH has none for {arch}; install clang"
        )
    return first


def _clangs(arch: Arch, host: Machine) -> Iterator[Compiler]:
    """Those on the tested compiler's host come first, since its headers are there."""
    for place in dict.fromkeys((host, Local())):
        found = (re.fullmatch(r"clang(?:-(\d+))?", each.name) for each in programs_on_path(place))
        for name in sorted(filter(None, found), key=lambda each: (bool(each[1]), -int(each[1] or 0))):
            with suppress(EnvironmentFailure, InputError):
                yield identify([name[0], f"--target={arch.triple}"], place)


def _finds_headers(clang: Compiler, cxx: bool) -> bool:
    language, header = ("c++", "cstdlib") if cxx else ("c", "stdlib.h")
    return clang.host.run([*clang.command, "-E", "-x", language, "-"], f"#include <{header}>".encode()).ok


def _predefined(compiler: Compiler) -> Mapping[str, str]:
    program, options = program_and_options(compiler.command)
    kept = (option for option in options if not option[0].startswith(_PRELUDE))
    return macros_of(replace(compiler, command=(*program, *words_of(kept))))


def _differences(code: str, tested: Compiler, clang: Compiler) -> dict[str, str | None]:
    """The tested compiler's values for the macros that the code uses, where Clang has others."""
    theirs, ours = _predefined(tested), _predefined(clang)
    tests = re.findall(r"(?:#\s*(?:el)?ifn?def|\bdefined)[\s(]+(\w+)", code)
    words = re.findall(r"\b\w+\b(?!\()", re.sub(r"(?:#\s*(?:el)?ifn?def|\bdefined)[\s(]+\w+", "", code))
    names = {name for name in tests if (name in theirs) != (name in ours)}
    names |= {name for name in (*words, "NDEBUG") if theirs.get(name) != ours.get(name)}
    return {name: theirs.get(name) for name in sorted(names)} if theirs else {}


def _renamed(source: str, names: set[str]) -> str:
    def rename(found: re.Match[str]) -> str:
        return _PREFIX + found[0] if found[0] in names else found[0]

    return re.sub(rf"{NOT_CODE}|\w+", rename, source, flags=re.DOTALL) if names else source


@functools.lru_cache(maxsize=16)
def _unoptimised(clang: Compiler, name: str, source: str) -> str:
    compiled = attempt_file(clang, name, source.encode(), _SECONDS)
    if compiled.status is not Status.OK:
        cause = first_error(compiled.messages) if compiled.status is Status.ERROR else compiled.title
        raise Undecided(Unknown(Cause.UNSUPPORTED, f"{clang.command[0]} cannot read the program: {cause}"))
    return compiled.output.decode(errors="replace")
