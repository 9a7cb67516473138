"""Draw random flags that a compiler accepts and a machine can run."""

import random
import re
import shlex
from collections.abc import Sequence
from dataclasses import replace

from litmus.errors import EnvironmentFailure
from targets.compile import attempt
from targets.compiler import PROBE_SECONDS, TRIVIAL, Compiler, macros_of
from targets.dealer import Dealer
from targets.diagnosis import Status
from targets.features import lacking, needed_features
from targets.machine import Machine
from targets.memo import remember

_LEVEL = re.compile(r"-O|--optimize|-q(no)?opt(imize)?(=|$)")
_ARCH_LEVEL = re.compile(r"-m(arch|cpu)=|-qarch=|-a?x[A-Z]|-target-cpu$")
_TUNING = re.compile(r"-[mq]tune=")
# Intel and IBM only warn of a flag that they do not know, and so does Clang of many of GCC's.
_COMPLAINT = re.compile(r"(?i)warning|error|ignor|unknown|unrecogni[sz]ed|not (a )?recogni[sz]ed|\([WSU]\)")


def draw_flags(
    compiler: Compiler, machine: Machine | None, rng: random.Random, dealer: Dealer | None = None
) -> tuple[str, ...]:
    """Flags to add to the command, none of which overrides one that it has.

    The compiler has taken the whole set without complaint. With no machine, the code will only be
    read, so any instruction set will do. A ``dealer`` chooses the level and the processor.
    """
    if _usual_messages(compiler) is None:
        return ()
    for _ in range(8):
        dealer = dealer or Dealer(rng.getrandbits(32), 0)
        choices = [*_draw_level(compiler, dealer), *_draw_target(compiler, machine, dealer)]
        choices += _draw_switches(compiler, rng)
        flags = tuple(word for choice in choices for word in shlex.split(choice))
        if any(map(_LEVEL.match, flags)):
            flags += tuple(word for word in compiler.command if word in compiler.family.undone_by_levels)
        if not flags or _complaints(compiler, flags) is None:
            return flags
        dealer = None
    return ()


def runnable(compiler: Compiler, machine: Machine) -> str | None:
    """Why ``machine`` may be unable to run what this command compiles, or None if it can."""
    facts = machine.facts()
    if facts.arch != compiler.arch:
        return f"{machine.name} is {facts.arch}, and {compiler.text} compiles for {compiler.arch}"
    needed = needed_features(macros_of(target_only(compiler)))
    for features, pattern in compiler.arch.unannounced:
        if any(re.search(pattern, word) for word in compiler.command):
            needed.update(features.split())
    missing = lacking(needed, facts.features)
    return f"{machine.name} lacks {', '.join(missing)}, which {compiler.text} may use" if missing else None


def target_only(compiler: Compiler) -> Compiler:
    """The command without flags that leave the instruction set alone, so that few probes serve every draw."""
    family, arch = compiler.family, compiler.arch
    neutral = {
        *family.levels,
        *family.tunings,
        *arch.tunings,
        *_alternatives(family.switches + arch.switches),
    }
    return replace(compiler, command=tuple(word for word in compiler.command if word not in neutral))


def has_worked(compiler: Compiler) -> bool:
    """Whether this build of it compiles a trivial program, or did when it was asked before."""
    return _usual_messages(compiler) is not None


def fixes_processor(compiler: Compiler) -> bool:
    """Whether the command chooses its instruction set, so that none is drawn."""
    return _has(compiler, _ARCH_LEVEL)


def _has(compiler: Compiler, kind: re.Pattern[str]) -> bool:
    return any(map(kind.match, compiler.command))


def _draw_level(compiler: Compiler, dealer: Dealer) -> list[str]:
    # The macro gives away a level that a wrapper or a response file passes.
    hidden = not compiler.family.optimises and "__OPTIMIZE__" in macros_of(compiler)
    if hidden or _has(compiler, _LEVEL):
        return []
    shuffled = dealer.deal(compiler.family.levels)
    return next(([level] for level in shuffled if _accepted(compiler, [level])), [])


def _draw_target(compiler: Compiler, machine: Machine | None, dealer: Dealer) -> list[str]:
    if fixes_processor(compiler):
        return []
    family, arch = compiler.family, compiler.arch
    drawn: list[str] = []
    for choices, chance in (
        (family.arch_levels or arch.levels, 0.6),
        (arch.extensions, 0.4),
        (() if _has(compiler, _TUNING) else family.tunings or arch.tunings, 0.25),
    ):
        # Probed one at a time as they come up, which keeps a cold start short.
        fit = next((flag for flag in dealer.deal(choices, chance) if _fits(compiler, flag, machine)), None)
        drawn += [fit] if fit else []
    return drawn


def _fits(compiler: Compiler, flag: str, machine: Machine | None) -> bool:
    # LLVM's back end refuses some processors with a fatal error, which looks like a crash.
    if _overrides(compiler, flag) or not _accepted(compiler, [flag], may_crash=False):
        return False
    changed = compiler.with_flags(shlex.split(flag))
    macros = macros_of(target_only(changed))
    # Taking features away would undo a -march that a wrapper passes.
    if needed_features(macros_of(target_only(compiler))) - needed_features(macros):
        return False
    return machine is None or (bool(macros) and runnable(changed, machine) is None)


def _draw_switches(compiler: Compiler, rng: random.Random) -> list[str]:
    drawn = []
    for groups, count in (
        (compiler.family.switches, rng.choice((0, 0, 1, 1, 2, 3, 4, 6))),
        (compiler.arch.switches, rng.choice((0, 0, 1, 2))),
    ):
        accepted = _accepted(compiler, _alternatives(groups))
        free = [
            usable
            for group in groups
            if not _overrides(compiler, group) and (usable := [f for f in group.split("|") if f in accepted])
        ]
        drawn += [rng.choice(group) for group in rng.sample(free, min(count, len(free)))]
    return drawn


def _alternatives(groups: Sequence[str]) -> list[str]:
    return [flag for group in groups for flag in group.split("|")]


def _overrides(compiler: Compiler, group: str) -> bool:
    """Whether the command already says something on the matter of this group of flags."""
    return not {_matter(flag) for flag in group.split("|")}.isdisjoint(map(_matter, compiler.command))


def _matter(flag: str) -> str:
    """The same for a flag, its negation and its other values, such as ``-fno-pic`` and ``-fPIC``."""
    plain = re.sub(r"^(-[fmq]?)no-?", r"\1", flag.lower()).partition("=")[0]
    return re.sub(r"^(-g(?!cc)|-unroll|-funroll).*", r"\1", plain)


def _accepted(compiler: Compiler, flags: list[str], may_crash: bool = True) -> list[str]:
    """Those of ``flags`` that the compiler takes. A long list costs a few compiles, not one for each."""

    def sift(flags: list[str]) -> list[str]:
        words = [word for flag in flags for word in shlex.split(flag)]
        said = _complaints(compiler, words, may_crash) if words else None
        if said is None or len(flags) == 1:
            return flags if said is None else []
        rest = [flag for flag in flags if not re.search(rf"['\"`]{re.escape(flag)}['\"]", said)]
        if len(rest) < len(flags):
            return sift(rest)
        return sift(flags[: len(flags) // 2]) + sift(flags[len(flags) // 2 :])

    return remember(("accepted", compiler.key, flags, may_crash), lambda: sift(flags))


def _usual_messages(compiler: Compiler) -> list[str] | None:
    """What the command says with no flag added, or None if it fails even so."""

    def probe() -> list[str]:
        compiled = attempt(compiler, TRIVIAL, PROBE_SECONDS)
        if compiled.status is not Status.OK:
            raise _Broken
        return [_without_numbers(line) for line in compiled.messages.splitlines()]

    try:
        return remember(("usual", compiler.key), probe)
    except _Broken:
        return None


class _Broken(Exception):
    """Keeps a failure, which may pass, out of the cache."""


def _without_numbers(line: str) -> str:
    return re.sub(r"\d+", "", line)


def _complaints(compiler: Compiler, flags: Sequence[str], may_crash: bool = True) -> str | None:
    """What the compiler has against these flags, or None if it takes them. To crash is not to refuse."""
    compiled = attempt(compiler.with_flags(flags), TRIVIAL, PROBE_SECONDS)
    if compiled.status is Status.CRASH and may_crash:
        return None
    if compiled.status is Status.TIMEOUT:
        raise EnvironmentFailure(f"{compiler.text} took over {PROBE_SECONDS:.0f} s on a trivial program")
    usual = _usual_messages(compiler) or ()
    lines = [
        line
        for line in compiled.messages.splitlines()
        # A wrapper that logs its arguments is not complaining of them.
        if _COMPLAINT.search(line) and _without_numbers(line) not in usual and " -o test.o" not in line
    ]
    return "\n".join(lines) if lines or compiled.status is not Status.OK else None
