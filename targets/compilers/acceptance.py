"""Ask a compiler, on a trivial program, which flags it takes."""

import re
import shlex
from collections.abc import Sequence

from litmus.errors import EnvironmentFailure
from targets.compilers.compile import Compiled, attempt
from targets.compilers.compiler import PROBE_SECONDS, TRIVIAL, Compiler
from targets.compilers.diagnosis import Status
from targets.memo import remember

# Intel and IBM only warn of a flag that they do not know, and so does Clang of many of GCC's.
_COMPLAINT = re.compile(r"(?i)warning|error|ignor|unknown|unrecogni[sz]ed|not (a )?recogni[sz]ed|\([WSU]\)")


def has_worked(compiler: Compiler) -> bool:
    """Whether this build of it compiles a trivial program, or did when it was asked before."""
    return _usual_messages(compiler) is not None


def refuses(compiler: Compiler) -> bool:
    """Whether its flags are an error, and not only cause for a warning."""
    return attempt(compiler, TRIVIAL, PROBE_SECONDS).status is Status.ERROR


def accepted(compiler: Compiler, flags: list[str], may_crash: bool = True) -> list[str]:
    """Those of ``flags`` that the compiler takes. A long list costs a few compiles, not one for each."""

    def narrow(flags: list[str]) -> list[str]:
        words = [word for flag in flags for word in shlex.split(flag)]
        said = complaints(compiler, words, may_crash) if words else None
        if said is None or len(flags) == 1:
            return flags if said is None else []
        rest = [flag for flag in flags if not re.search(rf"['\"`]{re.escape(flag)}['\"]", said)]
        if len(rest) < len(flags):
            return narrow(rest)
        return narrow(flags[: len(flags) // 2]) + narrow(flags[len(flags) // 2 :])

    return remember(("accepted", compiler.key, flags, may_crash), lambda: narrow(flags))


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


def complaints(compiler: Compiler, flags: Sequence[str], may_crash: bool = True) -> str | None:
    """What the compiler has against these flags, or None if it takes them. To crash is not to refuse."""
    compiled = attempt(compiler.with_flags(flags), TRIVIAL, PROBE_SECONDS)
    if compiled.status is Status.CRASH and may_crash:
        return None
    if compiled.status is Status.TIMEOUT:
        raise EnvironmentFailure(f"{compiler.text} took over {PROBE_SECONDS:.0f} s on a trivial program")
    return objections(compiler, compiled)


def objections(compiler: Compiler, compiled: Compiled) -> str | None:
    """The messages of a compile that the command does not give in any case, or None if all went well."""
    usual = _usual_messages(compiler) or ()
    lines = [
        line
        for line in compiled.messages.splitlines()
        # A wrapper that logs its arguments is not complaining of them.
        if _COMPLAINT.search(line) and _without_numbers(line) not in usual and " -o test.o" not in line
    ]
    return "\n".join(lines) if lines or compiled.status is not Status.OK else None
