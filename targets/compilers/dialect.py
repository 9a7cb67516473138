"""The language that a command compiles, and the choice of a C++ standard and library for it."""

import functools
import re
from dataclasses import replace

from litmus.errors import EnvironmentFailure, InputError
from litmus.language import CXX_STANDARDS, C, Language
from targets.compilers.compile import attempt
from targets.compilers.compiler import PROBE_SECONDS, Compiler, macros_of
from targets.compilers.dealer import Dealer
from targets.compilers.diagnosis import Status, first_error
from targets.compilers.options import program_and_options, words_of
from targets.memo import remember

#: Options that only choose the code. Without them, one probe serves every set of flags that is drawn.
_ONLY_CODE = re.compile(r"-(O|g(?!cc)|[fm]|-param)")
_STANDARD = re.compile(r"--?std(=|$)|-ansi$")
_LIBRARY = re.compile(r"--?stdlib|-nostd(lib)?inc")
#: C++20 comes most often, since it brought ``atomic_ref``, floats and the rule on padding. Older compilers
#: know C++23 only as 2b.
_STANDARDS = tuple(
    f"-std={name}" for name in ("c++11", "gnu++14", "c++17", "c++20", "c++20", "gnu++20", "c++2b", "gnu++2b")
)
_LIBCXX = "-stdlib=libc++"
_LIBCXX_SHARE = 0.5
# Spells out in its data whether the library has each of a Language's features.
_PROBE = """#include <atomic>
#include <stdlib.h>
template <class T> constexpr auto fetches(T *x) -> decltype(x->fetch_add(1), char()) { return '1'; }
constexpr char fetches(...) { return '0'; }
extern const char c4py_library[] = {
  'h', 'a', 's', '=',
#ifdef __cpp_lib_atomic_ref
  '1',
#else
  '0',
#endif
  fetches((std::atomic<float> *)0),
#ifdef __SIZEOF_INT128__
  fetches((std::atomic<__int128> *)0)
#else
  '0'
#endif
};
"""


def language_of(compiler: Compiler) -> Language:
    """Raises ``EnvironmentFailure`` for a C++ compiler that has no library, and ``InputError`` for C++98."""
    return _cxx_language(_for_probes(compiler)) if compiler.cxx else C


def is_dialect_flag(flag: str) -> bool:
    """Whether it chooses a language's standard or its library."""
    return bool(_STANDARD.match(flag) or _LIBRARY.match(flag))


def without_dialect(compiler: Compiler) -> Compiler:
    """The command less any flag that ``draw_dialect`` may give."""
    drawn = (*_STANDARDS, _LIBCXX)
    return replace(compiler, command=tuple(word for word in compiler.command if word not in drawn))


def draw_dialect(compiler: Compiler, dealer: Dealer) -> tuple[str, ...]:
    """A standard and a library for a C++ compiler, where they work and its command leaves them open."""
    flags: tuple[str, ...] = ()
    for fixed, choices, chance in ((_STANDARD, _STANDARDS, 1.0), (_LIBRARY, (_LIBCXX,), _LIBCXX_SHARE)):
        if compiler.cxx and not any(map(fixed.match, compiler.command)):
            dealt = dealer.deal(choices, chance)
            flags = next(
                ((*flags, flag) for flag in dealt if _works(compiler.with_flags([*flags, flag]))), flags
            )
    return flags


def _works(compiler: Compiler) -> bool:
    return not _library(_for_probes(compiler))[0]


def _for_probes(compiler: Compiler) -> Compiler:
    program, options = program_and_options(compiler.command)
    kept = (option for option in options if not _ONLY_CODE.match(option[0]))
    return replace(compiler, command=(*program, *words_of(kept)))


@functools.cache
def _cxx_language(compiler: Compiler) -> Language:
    # A draft's date lies between two standards, and counts as the earlier.
    year = int(macros_of(compiler).get("__cplusplus", "2011")[:4])
    if year < CXX_STANDARDS[0]:
        raise InputError(f"{compiler.text} compiles a C++ that has no atomics; give -std=c++11 or later")
    error, features = _library(compiler)
    if error:
        raise EnvironmentFailure(f"{compiler.text} cannot compile <atomic>: {error}")
    return Language(max(each for each in CXX_STANDARDS if each <= year), *(bit == "1" for bit in features))


class _Unusable(Exception):
    """Keeps a missing library, which may be installed later, out of the cache on disk."""


@functools.cache
def _library(compiler: Compiler) -> tuple[str, str]:
    """What is wrong with it, if anything, and else a digit for each feature."""

    def probe() -> str:
        compiled = attempt(compiler, _PROBE, PROBE_SECONDS)
        if compiled.status is Status.ERROR:
            raise _Unusable(first_error(compiled.messages))
        # A crash is a finding, so the tests go ahead, with no use of what the library may lack.
        found = re.search(rb"has=([01]{3})", compiled.output)
        return found[1].decode() if found else "000"

    try:
        return "", remember(("library", compiler.key, _PROBE), probe)
    except _Unusable as error:
        return str(error), ""
