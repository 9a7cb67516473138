"""Decide whether a smaller source makes a compiler crash or hang as the first did."""

import re
import time
from collections.abc import Sequence
from dataclasses import replace

from c4py.triage.reduction.trial import hurried
from c4py.triage.user_files import FileFailure, symptom_of
from litmus.errors import EnvironmentFailure
from targets.compilers.batch import HANG_FACTOR
from targets.compilers.compile import Compiled, attempt
from targets.compilers.compiler import Compiler
from targets.compilers.diagnosis import Status
from targets.compilers.options import Option, program_and_options, words_of
from transforms.shrink import sublists

_ERROR_IN_SOURCE = re.compile(r"^\S+:\d+(:\d+)?: (fatal )?error: ", re.MULTILINE)
#: A candidate may send the compiler into a loop, so the limit follows the time of the first crash.
_SLOWER, _LEAST_SECONDS = 5, 3.0
_SECONDS_FOR_OPTIONS = 3.0
#: Without it, a command would mean something else on another host.
_TARGET = "-triple"


class SameCrash:
    """A crash on valid code must stay one, since maintainers give less weight to a crash after an error."""

    def __init__(self, failure: FileFailure) -> None:
        self._failure, self._compiler = failure, failure.compiler
        self._is_valid = not _ERROR_IN_SOURCE.search(failure.compiled.messages)
        if failure.compiled.status is Status.TIMEOUT:
            self._seconds = HANG_FACTOR * hurried(failure.seconds)
            return
        self._seconds = max(_LEAST_SECONDS, _SLOWER * failure.compiled.seconds)
        quick = self._quick(failure.compiler)
        if quick != failure.compiler and self._crash(quick, failure.source, self._seconds):
            self._compiler = quick

    def __call__(self, source: str) -> bool:
        return bool(self._crash(self._compiler, source, self._seconds))

    def under(self, compiler: Compiler) -> bool:
        """Whether the first source crashes another command too."""
        quick = compiler if self._compiler == self._failure.compiler else self._quick(compiler)
        return bool(self._crash(quick, self._failure.source, self._seconds))

    def verified(self, source: str, compiler: Compiler | None = None) -> Compiled | None:
        """With the user's own command and limit, under which a hang may prove to be only a slow compile."""
        return self._crash(compiler or self._failure.compiler, source, HANG_FACTOR * self._failure.seconds)

    def _crash(self, compiler: Compiler, source: str, seconds: float) -> Compiled | None:
        first = self._failure.compiled
        try:
            compiled = attempt(compiler, source, seconds)
        except EnvironmentFailure:  # a candidate may well run the compiler out of memory
            return None
        same = (compiled.status, symptom_of(compiled)) == (first.status, symptom_of(first))
        return (
            compiled if same and not (self._is_valid and _ERROR_IN_SOURCE.search(compiled.messages)) else None
        )

    def _quick(self, compiler: Compiler) -> Compiler:
        """It stops at an error, and looks up no names for its stack that the title does without."""
        if self._is_valid and compiler.family.syntax_flag and not compiler.takes_ir:
            compiler = compiler.with_flags(["-Wfatal-errors"])
        if compiler.family.quick_crash:
            compiler = replace(compiler, command=("env", compiler.family.quick_crash, *compiler.command))
        return compiler


def with_fewer_options(failure: FileFailure, deadline: float) -> FileFailure:
    """Without those of a crash report's many options that its crash does not need. The user's own stay."""
    recorded = failure.file.recorded
    if not recorded or failure.compiled.status is not Status.CRASH:
        return failure
    program, options = program_and_options(failure.compiler.command)
    spare = [each for each in options if each in recorded.options and each[0] != _TARGET]
    crash = SameCrash(failure)

    def compiler_with(kept: Sequence[Option]) -> Compiler:
        command = words_of(each for each in options if each in kept or each not in spare)
        return replace(failure.compiler, command=(*program, *command))

    def hold(tries: Sequence[Sequence[Option]]) -> list[bool]:
        late = time.time() > deadline + _SECONDS_FOR_OPTIONS
        return [not late and crash.under(compiler_with(each)) for each in tries]

    fewer = replace(failure, compiler=compiler_with([spare, *sublists(spare, hold)][-1]))
    compiled = crash.verified(fewer.source, fewer.compiler)  # its messages quote the command
    return replace(fewer, compiled=compiled) if compiled else failure
