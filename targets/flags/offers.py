"""Ask a compiler which processors, extensions and code models it has. Nothing here has been tried yet."""

import functools
import itertools
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from litmus.errors import EnvironmentFailure
from targets.compilers.acceptance import accepted
from targets.compilers.compiler import PROBE_SECONDS, TRIVIAL, Compiler
from targets.compilers.options import ENABLE_EXPERIMENTAL
from targets.memo import remember

_ABOUT_ATOMICS = re.compile(r"(?i)atomic|cmpxchg|fence")
#: On any target, these depend on the host or give up a guarantee.
_NEVER = re.compile(r"native|unsafe|relaxed|abi\b|soft-float")
#: Clang has no list of them. They are LLVM's, whose driver maps them to a target's own names.
_LLVM_CODE_MODELS = ("tiny", "small", "medium", "large")
_NO_SUCH_VALUE = "c4py"
#: The options that may name a processor, where no row says which does.
_PROCESSOR_OPTIONS = ("-mcpu=", "-march=", "-mmcu=")


@dataclass(frozen=True, order=True)
class Extension:
    name: str
    version: str = ""  # an experimental one must be named with it

    @property
    def needs(self) -> tuple[str, ...]:
        return (ENABLE_EXPERIMENTAL,) if self.version else ()


@dataclass(frozen=True)
class Offers:
    """All but the extensions are whole flags."""

    levels: tuple[str, ...]  # versions and profiles of the architecture
    processors: tuple[str, ...]
    tunings: tuple[str, ...]
    extensions: tuple[Extension, ...]
    code_models: tuple[str, ...]
    atomic_switches: tuple[str, ...]  # the target's switches whose help speaks of atomics, on and off


@functools.lru_cache(maxsize=64)
def offers_of(compiler: Compiler) -> Offers:
    """A compiler that answers neither as Clang nor as GCC does has only what its target's row names."""
    row = compiler.arch.flags
    asked = _ask_clang(compiler) or _ask_gcc(compiler)

    def allowed(flags: Iterable[str]) -> tuple[str, ...]:
        barred = (_NEVER.pattern, *row.never)
        return tuple(sorted({flag for flag in flags if not any(re.search(bar, flag) for bar in barred)}))

    extensions = asked.extensions or tuple(map(Extension, row.unlisted_extensions))
    return Offers(
        allowed(asked.levels),
        allowed(asked.processors),
        allowed(asked.tunings or row.unlisted_tunings),
        tuple(sorted({each for each in extensions if allowed([(row.joiner or "-m") + each.name])})),
        allowed(asked.code_models),
        allowed(asked.atomic_switches),
    )


def _ask_clang(compiler: Compiler) -> Offers | None:
    row = compiler.arch.flags
    said = _answer(compiler, "-Xclang", "-target-feature", "-Xclang", "+help", "-S", "test.c")
    first, found, second = said.partition("Available features")
    if not found:
        return None
    processors, features = (re.findall(r"(?m)^  (\S+) +- ", part) for part in (first, second))
    switches = dict(re.findall(r"(?m)^(-m[\w.-]+)\t(.*)", _answer(compiler, "--autocomplete=-m")))
    if row.joiner:
        extensions = _listed_extensions(compiler)
    else:
        extensions = tuple(Extension(name) for name in features if f"-m{name}" in switches)
    return Offers(
        tuple(
            level.expand(template)
            for pattern, template in row.llvm_levels
            for name in features
            if (level := re.fullmatch(pattern, name))
        ),
        tuple(option + name for option in _processor_option(compiler, processors) for name in processors),
        tuple(f"-mtune={name}" for name in processors if compiler.has_row),
        extensions,
        tuple(f"-mcmodel={name}" for name in _LLVM_CODE_MODELS),
        _about_atomics(switches),
    )


def _processor_option(compiler: Compiler, processors: Sequence[str]) -> list[str]:
    """One, or none if the driver takes LLVM's names in no way."""
    if compiler.has_row:
        return [compiler.arch.flags.processor]
    sample = processors[:: max(1, len(processors) // 3)]
    taken = (way for way in _PROCESSOR_OPTIONS if any(accepted(compiler, [way + name]) for name in sample))
    return list(itertools.islice(taken, 1))


def _ask_gcc(compiler: Compiler) -> Offers:
    row = compiler.arch.flags
    completions = _answer(compiler, "--completion=-m").split()
    helps = re.findall(r"(?m)^  (-m[\w.-]+) +(.*(?:\n {8,}.*)*)", _answer(compiler, "--help=target"))

    def suggested(prefix: str) -> list[str]:
        said = _answer(compiler, prefix + _NO_SUCH_VALUE, "-S", "test.c")
        found = re.search(r"note: valid arguments.*? are: ([^;\n]*)", said)
        return found[1].split() if found else []

    def values(option: str) -> tuple[str, ...]:
        completed = [flag for flag in completions if flag.startswith(option) and flag != option]
        return tuple(completed or [option + value for value in suggested(option)])

    if row.joiner:
        extensions = _listed_extensions(compiler) or tuple(map(Extension, suggested(row.base + row.joiner)))
    else:
        extensions = tuple(Extension(flag[2:]) for flag, text in helps if text.startswith("Support"))
    return Offers(
        values("-march=") if row.base else (),
        values(row.processor)
        if compiler.has_row
        else next(filter(None, map(values, _PROCESSOR_OPTIONS)), ()),
        values("-mtune="),
        extensions,
        values("-mcmodel="),
        _about_atomics({flag: text for flag, text in helps if not text.startswith("Support")}),
    )


def _listed_extensions(compiler: Compiler) -> tuple[Extension, ...]:
    """The table has a name in each row, and for some targets a version."""
    said = _answer(compiler, "--print-supported-extensions").partition("Supported Profiles")[0]
    stable, _, experimental = said.partition("Experimental extensions")
    row = r"(?m)^[ \t]+([a-z][\w-]*)(?:[ \t]+(\d+)\.(\d+))?(?:[ \t,]|$)"
    return (
        *(Extension(name) for name, _, _ in re.findall(row, stable)),
        *(Extension(name, f"{major}p{minor}") for name, major, minor in re.findall(row, experimental)),
    )


def _about_atomics(helps: dict[str, str]) -> tuple[str, ...]:
    about = (flag for flag, text in helps.items() if _ABOUT_ATOMICS.search(f"{flag} {text}"))
    names = {flag.removeprefix("-m").removeprefix("no-") for flag in about}
    return tuple(f"-m{no}{name}" for name in names for no in ("", "no-"))


def _answer(compiler: Compiler, *question: str) -> str:
    def ask() -> str:
        inputs = {"test.c": TRIVIAL.encode()}
        done = compiler.host.run([*compiler.command, *question], b"", PROBE_SECONDS, inputs)
        if done.timed_out:
            raise EnvironmentFailure(f"{compiler.text} took over {PROBE_SECONDS:.0f} s to list its flags")
        return (done.stdout + done.stderr).decode(errors="replace")

    return remember(("answer", compiler.key, question), ask)
