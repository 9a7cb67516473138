"""Find out which of several small functions a compiler builds, and what they call, in few compiles.

To start a compiler takes longer than all of them, and a campaign asks again for each instruction set.
"""

import re
from collections.abc import Mapping, Sequence, Set
from itertools import chain
from typing import NamedTuple

from litmus.errors import InputError
from targets.compilers.compile import attempt
from targets.compilers.compiler import PROBE_SECONDS, Compiler
from targets.compilers.diagnosis import Status
from targets.compilers.link import Linker, LinkError
from targets.memo import remember
from targets.objects import read_object
from targets.objects.file import FUNCTION, UNDEFINED

#: C++ has no _Atomic. Its libraries use the builtins, which take no time to parse.
_HEAD = """#ifdef __cplusplus
#define ATOMIC
#define STORE(x, y) __atomic_store(&x, &y, 5)
#define ADD(x) __atomic_add_fetch(&x, 2, 5)
#define _Thread_local thread_local
#else
#define ATOMIC _Atomic
#define STORE(x, y) x = y
#define ADD(x) x += 2
#endif
int main(void) { return 0; }
"""
_FIRST_LINE = _HEAD.count("\n") + 1
_REFUSED_LINE = re.compile(r"(?m)^test\.c(?:pp)?:(\d+):\d+: error")
_FUNCTION = re.compile(r"sample(\d+)_")
_ATOMIC, _SYNC = "__atomic_", "__sync_"


class Built(NamedTuple):
    works: bool = False
    calls_atomic: bool = False  # a routine of libatomic
    calls_sync: bool = False

    @property
    def inline(self) -> bool:
        return self.works and not (self.calls_atomic or self.calls_sync)


def build_samples(
    compiler: Compiler, linker: Linker | None, groups: Sequence[Sequence[str]]
) -> dict[str, Built]:
    """What each sample would give alone. They are tried all at once, then by group, and then singly.

    A sample is one line, with one function, which is named ``SAMPLE``, and variables that no other has.
    """
    samples = list(chain(*groups))
    key = ("samples", _HEAD, samples, compiler.key, linker and _key_of(linker))
    if told := remember(key, lambda: _together(compiler, linker, samples)):
        return {sample: Built(*built) for sample, built in told.items()}
    smaller = groups if len(groups) > 1 else list(zip(samples))
    return dict(chain(*(build_samples(compiler, linker, [group]).items() for group in smaller)))


def _together(compiler: Compiler, linker: Linker | None, samples: Sequence[str]) -> dict[str, Built]:
    """Nothing, if there are several and it is not certain which of them fails, or makes a call."""
    lines = (sample.replace("SAMPLE", f"sample{at}_") for at, sample in enumerate(samples))
    compiled = attempt(compiler.crashing_quickly(), _HEAD + "\n".join(lines), PROBE_SECONDS)
    if compiled.status is Status.OK:
        return _read(compiler, linker, samples, compiled.output)
    if len(samples) == 1:
        # A crash is a finding and not a lack, so the tests that meet it must go ahead.
        return {samples[0]: Built(compiled.status is not Status.ERROR)}
    blamed = set(map(int, _REFUSED_LINE.findall(compiled.messages)))
    rest = [sample for line, sample in enumerate(samples, _FIRST_LINE) if line not in blamed]
    if compiled.status is not Status.ERROR or len(rest) in (0, len(samples)):
        return {}
    told = _together(compiler, linker, rest)
    return told and dict.fromkeys(samples, Built()) | told


def _read(compiler: Compiler, linker: Linker | None, samples: Sequence[str], code: bytes) -> dict[str, Built]:
    # Every object format has its symbols' names as text, and so has assembly.
    routines = {name.decode() for name in re.findall(rb"__(?:atomic|sync)_\w+", code)}
    lacking = _lacking(compiler, linker, code, routines) if linker else set()
    wanted = routines | lacking
    uses = {0: wanted} if len(samples) == 1 else _references(code) if wanted else {}
    if not wanted <= set(chain(*uses.values())):
        return {}
    return {
        sample: Built(
            lacking.isdisjoint(used := uses.get(at, ())),
            any(name.startswith(_ATOMIC) for name in used),
            any(name.startswith(_SYNC) for name in used),
        )
        for at, sample in enumerate(samples)
    }


def _references(code: bytes) -> Mapping[int, Set[str]]:
    """The outside names in each sample's function, by its number. None, if this is no object file."""
    try:
        file = read_object(code)
    except InputError:
        return {}
    return {
        int(found[1]): {
            file.symbols[entry.symbol].name
            for entry in file.sections[symbol.section].relocations
            if 0 <= entry.offset - symbol.value < symbol.size
            and file.symbols[entry.symbol].section == UNDEFINED
        }
        for symbol in file.symbols
        if symbol.kind == FUNCTION and symbol.section in file.sections
        if (found := _FUNCTION.search(symbol.name))
    }


def _lacking(compiler: Compiler, linker: Linker, code: bytes, routines: Set[str]) -> set[str]:
    """With a C library only ``routines`` count: `link` falls back on the compiler's own for any other."""

    def undefined() -> Sequence[str]:
        try:
            linker.link([code])
        except LinkError as error:
            return error.undefined
        return ()

    if linker.library:
        return set(undefined())
    key = ("lacking", compiler.build, _key_of(linker), sorted(routines))
    return {name for name in remember(key, undefined) if name in routines} if routines else set()


def _key_of(linker: Linker) -> tuple[object, ...]:
    return linker.compiler.key, linker.flags, linker.library
