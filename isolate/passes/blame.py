"""Find the optimisation without which a failure does not show."""

import bisect
import functools
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from enum import StrEnum

from targets.compilers.compile import SOURCE, attempt
from targets.compilers.compiler import PROBE_SECONDS, TRIVIAL, Compiler
from transforms.shrink import sublists

_LIMIT = "-opt-bisect-limit="
NO_PASS = f"{_LIMIT}0"
_NO_LIMIT = 10**9
_PASS = re.compile(r"^BISECT: running pass \((\d+)\) (.*?) on (.*)$", re.MULTILINE)
_SWITCH = re.compile(r"^\s+-f(?!no-)([\w-]+)\s+\[enabled\]", re.MULTILINE)
#: GCC lists these among its optimisations. They choose the ABI, or leave all atomics to a library.
_NOT_OPTIMISATIONS = ("inline-atomics", "reg-struct-return", "short-enums")


class BisectState(StrEnum):
    GOOD = "good"
    BAD = "bad"
    UNKNOWN = "unknown"  # it failed in another way, or could not be tried


@dataclass(frozen=True)
class Blame:
    """With no ``name``, ``reason`` says why none is given."""

    name: str | None
    reason: str
    passing: tuple[str, ...] = ()  # with these flags added, the failure does not show
    failing: tuple[str, ...] = ()  # the nearest to them with which it does


def guilty_optimisation(
    compiler: Compiler, source: str, seconds: float, ask: Callable[[tuple[str, ...]], BisectState]
) -> Blame:
    """``compiler`` is bad for ``source``. ``ask`` tries it with more flags."""
    if counts_passes(compiler):
        return guilty_pass(compiler, source, seconds, functools.cache(ask))
    if switches := switches_of(compiler):
        return _guilty_switches(switches, functools.cache(ask))
    return Blame(None, "the compiler lists no optional pass, by -opt-bisect-limit or by -Q --help=optimizers")


def counts_passes(compiler: Compiler) -> bool:
    """Whether it numbers its passes as LLVM does."""
    return bool(passes_run(compiler.with_flags(pass_limit(compiler, _NO_LIMIT)), TRIVIAL, PROBE_SECONDS))


def pass_limit(compiler: Compiler, passes: int) -> tuple[str, ...]:
    return compiler.llvm_flags(f"{_LIMIT}{passes}")


def passes_run(compiler: Compiler, source: str, seconds: float) -> dict[int, tuple[str, str]]:
    """For a command with a limit on passes: each one's name and what it ran on, by its number."""
    said = attempt(compiler, source, seconds).messages
    return {int(number): (name, unit) for number, name, unit in _PASS.findall(said)}


def guilty_pass(
    compiler: Compiler, source: str, seconds: float, ask: Callable[[tuple[str, ...]], BisectState]
) -> Blame:
    def listed(limit: int) -> dict[int, tuple[str, str]]:
        return passes_run(compiler.with_flags(pass_limit(compiler, limit)), source, seconds)

    if (none := ask(pass_limit(compiler, 0))) is not BisectState.GOOD:
        return _nobody(none, pass_limit(compiler, 0))
    count = max(listed(_NO_LIMIT), default=0)
    guilty = bisect.bisect_left(
        range(count + 1), True, key=lambda limit: ask(pass_limit(compiler, limit)) is BisectState.BAD
    )
    found = listed(guilty).get(guilty)
    if not found or ask(pass_limit(compiler, guilty - 1)) is not BisectState.GOOD:
        return Blame(None, "no one pass turns a good compile into a bad one")
    reason = f"pass {guilty} of {count}, on {found[1]}, is the first with which the failure shows"
    return Blame(found[0], reason, pass_limit(compiler, guilty - 1), pass_limit(compiler, guilty))


def switches_of(compiler: Compiler) -> list[str]:
    """The flags that turn off each optimisation that this command turns on."""
    if compiler.family.llvm:
        return []
    argv = [*compiler.command, "-Q", "--help=optimizers", "-S", SOURCE, "-o", "test.s"]
    done = compiler.host.run(["env", "LC_ALL=C", *argv], b"", PROBE_SECONDS, {SOURCE: TRIVIAL.encode()})
    return [f"-fno-{name}" for name in _SWITCH.findall(done.messages) if name not in _NOT_OPTIMISATIONS]


def _guilty_switches(switches: Sequence[str], ask: Callable[[tuple[str, ...]], BisectState]) -> Blame:
    if (none := ask(tuple(switches))) is not BisectState.GOOD:
        if none is BisectState.BAD and ask(("-O0",)) is BisectState.GOOD:
            reason = "no -f switch turns it off, but -O0 does: the pass has no switch of its own"
            return Blame(None, reason, ("-O0",), tuple(switches))
        return _nobody(none, tuple(switches))
    *_, needed = (
        switches,
        *sublists(switches, lambda tries: [ask(tuple(each)) is BisectState.GOOD for each in tries]),
    )
    if not needed:
        return Blame(None, "the failure did not show again, with every optimisation on")
    names = " ".join("-f" + flag.removeprefix("-fno-") for flag in needed)
    return Blame(names, f"the failure does not show with {' '.join(needed)}", tuple(needed))


def _nobody(answer: BisectState, flags: tuple[str, ...]) -> Blame:
    if answer is BisectState.BAD:
        return Blame(
            None, "no optional pass is to blame: the failure shows with all of them off", failing=flags
        )
    return Blame(None, "with every optional pass off, the test fails in another way or cannot be judged")
