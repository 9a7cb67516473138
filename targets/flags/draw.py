"""Draw random flags that a compiler accepts and a machine can run."""

import random
import re
import shlex
from collections.abc import Sequence

from litmus.errors import EnvironmentFailure
from targets.compilers.acceptance import accepted, complaints, has_worked
from targets.compilers.compile import require_working
from targets.compilers.compiler import Compiler, macros_of
from targets.compilers.dealer import Dealer
from targets.compilers.flags import alternatives, fixes_processor
from targets.compilers.lto import lto_link
from targets.compilers.options import options_of
from targets.flags.llc import draw_processor, draw_selector
from targets.flags.pipelines import draw_pipeline
from targets.flags.target import TargetSampler
from targets.machines.machine import HostDown, Machine

_LEVEL = re.compile(r"-O|--optimize|-q(no)?opt(imize)?(=|$)")
_TUNING = re.compile(r"-[mq]tune=")
_SELECTOR = re.compile(r"-.*-isel\b")


def draw_flags(
    compiler: Compiler, machine: Machine | None, rng: random.Random, dealer: Dealer | None = None
) -> tuple[str, ...]:
    """Flags to add to the command, none of which overrides one that it has.

    The compiler has taken the whole set without complaint. With no machine, the code will only be
    read, so any instruction set will do. A ``dealer`` chooses the level and the flags of the target.
    """
    if not has_worked(compiler):
        return ()
    for _ in range(8):
        try:
            flags = _draw(compiler, machine, rng, dealer or Dealer(rng.getrandbits(32), 0))
            if not flags or complaints(compiler, flags) is None:
                return tuple(flags)
        except HostDown:
            raise
        except EnvironmentFailure:  # a flag can make a compiler ask for more memory than there is
            require_working(compiler, may_crash=False)
        dealer = None
    return ()


def _draw(compiler: Compiler, machine: Machine | None, rng: random.Random, dealer: Dealer) -> list[str]:
    if compiler.reads_ir and compiler.emits_ir:
        return draw_pipeline(compiler, rng, dealer)
    flags = _draw_level(compiler, dealer)
    flags += _draw_target(compiler, machine, dealer, flags)
    flags += _draw_lto(compiler, dealer)
    flags += _draw_switches(compiler, flags, rng)
    if any(map(_LEVEL.match, flags)):
        flags += [word for word in compiler.command if word in compiler.family.undone_by_levels]
    return flags


def _has(compiler: Compiler, kind: re.Pattern[str]) -> bool:
    return any(map(kind.match, compiler.command))


def _draw_level(compiler: Compiler, dealer: Dealer) -> list[str]:
    # The macro gives away a level that a wrapper or a response file passes.
    hidden = not compiler.family.optimises and "__OPTIMIZE__" in macros_of(compiler)
    if hidden or _has(compiler, _LEVEL):
        return []
    shuffled = dealer.deal(compiler.family.levels)
    return next((shlex.split(level) for level in shuffled if accepted(compiler, [level])), [])


def _draw_target(compiler: Compiler, machine: Machine | None, dealer: Dealer, level: list[str]) -> list[str]:
    if compiler.reads_ir:
        selector = [] if _has(compiler, _SELECTOR) else draw_selector(compiler, level, dealer)
        return [*draw_processor(compiler, machine, dealer), *selector]
    sampler, choices = TargetSampler(compiler, machine, dealer), []
    if not fixes_processor(compiler):
        choices += [
            sampler.instruction_set(),
            [] if _has(compiler, _TUNING) else sampler.tuning(),
        ]
    choices += [sampler.atomic_switch(), sampler.code_model()]
    drawn = [word for choice in choices if not _overrides(compiler.command, choice) for word in choice]
    if not _has(compiler, _SELECTOR):
        drawn += sampler.selector(level or list(filter(_LEVEL.match, compiler.command)))
    return drawn


def _draw_lto(compiler: Compiler, dealer: Dealer) -> list[str]:
    for flags in map(shlex.split, dealer.deal(compiler.family.lto, 0.06)[:1]):
        if not _overrides(compiler.command, flags) and lto_link(compiler.with_flags(flags)):
            return flags
    return []


def _draw_switches(compiler: Compiler, before: Sequence[str], rng: random.Random) -> list[str]:
    drawn, given = [], [*compiler.command, *before]
    for groups, count in (
        (compiler.family.switches, rng.choice((0, 0, 1, 1, 2, 3, 4, 6))),
        (() if compiler.reads_ir else compiler.arch.flags.switches, rng.choice((0, 0, 1, 2))),
    ):
        taken = accepted(compiler, alternatives(groups))
        free = [
            usable
            for group in groups
            if not _overrides(given, group.split("|"))
            and (usable := [f for f in group.split("|") if f in taken])
        ]
        drawn += [rng.choice(group) for group in rng.sample(free, min(count, len(free)))]
    return [word for choice in drawn for word in shlex.split(choice)]


def _overrides(given: Sequence[str], flags: Sequence[str]) -> bool:
    """Whether the given words already set an option of these flags."""
    options = (option for each in flags for option in options_of(shlex.split(each)))
    return not {_option(option[-1]) for option in options}.isdisjoint(map(_option, given))


def _option(flag: str) -> str:
    """The same for a flag, its negation and its other values, such as ``-fno-pic`` and ``-fPIE``."""
    plain = re.sub(r"^(-[fmq]?)no-?", r"\1", flag.lower()).partition("=")[0]
    return re.sub(r"^(-g(?!cc)|-unroll|-funroll|-fpi(?=[ce]$)).*", r"\1", plain)
