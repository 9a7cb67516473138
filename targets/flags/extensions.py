"""Spell extensions as flags, and find those that change an atomic's code."""

import functools
import re
from collections.abc import Iterable, Sequence

from targets.arch import Arch
from targets.compilers.compiler import Compiler
from targets.flags.effects import OPTIMISED, PROBE, effect_of
from targets.flags.offers import Extension
from targets.memo import remember

#: Few extensions of a group change anything or are refused, so most groups cost one compile.
_GROUP = 20


def with_extensions(arch: Arch, choice: str, extensions: Iterable[Extension]) -> list[str]:
    """The flags for these extensions on top of ``choice``, which is a level, a processor or empty."""
    row, ordered = arch.flags, sorted(extensions, key=lambda each: (len(each.name) > 1, each.name))
    if not ordered or not row.joiner:
        return [*filter(None, [choice]), *(f"-m{each.name}" for each in ordered)]
    needed = dict.fromkeys(flag for each in ordered for flag in each.needs)
    return [*needed, row.joiner.join([choice or row.base, *(each.name + each.version for each in ordered)])]


def admitted(arch: Arch, level: str, extensions: Iterable[Extension]) -> list[Extension]:
    """Those that a processor of this level may have. Clang takes any extension with any level."""
    rules = arch.flags.extension_levels
    return [
        each
        for each in extensions
        if all(re.search(levels, level) for names, levels in rules if re.fullmatch(names, each.name))
    ]


@functools.lru_cache(maxsize=64)
def changing_atomics(plain: Compiler, offered: tuple[Extension, ...]) -> tuple[Extension, ...]:
    """For each way in which the atomics' code changes, the extension with the shortest name that does it."""
    usable = admitted(plain.arch, plain.arch.flags.base, offered)

    def survey() -> list[str]:
        usual = effect_of(plain, OPTIMISED, surroundings=False)
        seen, found = {usual.atomics}, []

        def search(group: Sequence[Extension]) -> None:
            effect = effect_of(
                plain, (*OPTIMISED, *with_extensions(plain.arch, "", group)), surroundings=False
            )
            if effect.atomics in seen:
                return
            if len(group) == 1:
                if effect.atomics:
                    seen.add(effect.atomics)
                    found.append(group[0].name)
            elif named := [each for each in group if _is_named(each, effect.messages)]:
                for part in filter(None, ([each for each in group if each not in named], *zip(named))):
                    search(part)
            else:
                search(group[: len(group) // 2])
                search(group[len(group) // 2 :])

        ordered = sorted(usable, key=lambda each: (len(each.name), each.name))
        for start in range(0, len(ordered) if usual.code else 0, _GROUP):
            search(ordered[start : start + _GROUP])
        return found

    names = remember(("extensions for atomics", plain.key, PROBE, [each.name for each in usable]), survey)
    return tuple(each for each in offered if each.name in names)


def _is_named(extension: Extension, messages: str) -> bool:
    return f"'{extension.name}'" in messages or f"'-m{extension.name}'" in messages
