"""Read Clang's crash script and GCC's ``-freport-bug`` file. They come from strangers, so none is run."""

import os
import re
import shlex
import shutil
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from litmus.errors import EnvironmentFailure, InputError
from targets.compilers.command import split_command
from targets.compilers.compiler import PROBE_SECONDS, identify
from targets.compilers.options import Option, not_overridden, options_of, program_and_options, words_of
from targets.machines.machine import Local

CLANG_HEADING, GCC_HEADING = "# Crash reproducer for ", "// Target: "
_CC1 = "-cc1"
#: These would load code, or use a file of the reporter's.
_UNSAFE = re.compile(
    r"--?(load|plugin|add-plugin|f(pass-)?plugin|wrapper|specs|config|sysroot|B|W[alp],|X(?!clang))"
    r"|-[\w-]*-(file|dir|path|output)\b|.*/|@"
)
#: These say where headers are, which the source already holds, or where and how the output goes.
_NEEDLESS = re.compile(
    r"-([MIx]|i(?!nit)|[ocSEv]$|emit-|fsyntax-only|quiet|dump|aux|version|sys-header-deps|-?save-|ftime-trace"
    r"|freport-bug|frandom-seed|fdump-|fopt-info|f(no-)?color-diagnostics|fdiagnostics-|fmessage-length"
    r"|fpreprocessed|fcrash-diagnostics)"
)
_DRIVER_TAKES_A_VALUE = ("-D", "-U", "-mllvm", "-Xclang", "-target", "--param")
_UNKNOWN = re.compile(r"(?i)(?:unknown|unrecognized) (?:command.line )?(?:argument|option):? '([^']+)'")


@dataclass(frozen=True)
class Recorded:
    """The command that crashed, without its program, which is on the reporter's machine."""

    family: str
    version: str
    target: str
    language: str  # as ``-x`` spells it
    options: Sequence[Option]
    driver_options: Sequence[Option] = ()  # of Clang, whose ``options`` are for -cc1

    def commands(self, cc: str | None) -> Iterator[list[str]]:
        """Those to try in turn. ``cc`` gets each recorded option that it does not override."""
        program, own = program_and_options(split_command(cc or self._installed(), Local()))

        def command(start: Sequence[str], recorded: Sequence[Option]) -> list[str]:
            given = [option for option in own if option != [_CC1]]
            return [*start, *_known(start, not_overridden(recorded, given), self.language), *words_of(given)]

        if self.family != identify(program).family.name:
            yield [*program, *words_of(own)]
        elif self.family == "gcc":
            yield command(program, self.options)
        else:
            yield command([*program, _CC1], self.options)
            if [_CC1] not in own:
                yield command(program, [[f"--target={self.target}"], *self.driver_options])

    def _installed(self) -> str:
        major = self.version.partition(".")[0]
        names = [f"{self.family}-{major}", self.family]
        if self.family == "gcc":
            names += [f"{self.target}-{name}" for name in names]
        for name in filter(shutil.which, names):
            found = identify([name])
            suits = self.family == "clang" or _processor(name) == self.target.partition("-")[0]
            if suits and (found.family.name, found.version.partition(".")[0]) == (self.family, major):
                return name
        wanted = f"{self.family} {self.version} for {self.target}"
        raise EnvironmentFailure(f"the crash is of {wanted}, which is not on PATH; name a compiler with --cc")


def read_clang_script(text: str, path: Path) -> tuple[Recorded, Path]:
    """With the source that Clang wrote beside it."""
    lines = text.splitlines()
    commands = [at for at, line in enumerate(lines) if _CC1 in line and not line.startswith("#")]
    words = _split(lines[commands[-1]], path, commands[-1] + 1) if commands else []
    if _CC1 not in words[:-1]:
        raise InputError("not a crash script of Clang: it has no -cc1 command", str(path))
    source = path.with_name(os.path.basename(words[-1]) or "-")
    if not source.is_file():
        raise InputError(
            f"its source, {source.name}, must be in the same folder", str(path), commands[-1] + 1
        )
    options = options_of(words[words.index(_CC1) + 1 : -1])
    values = {option[0]: option[-1] for option in options}
    version = re.search(r"clang version (\d[\d.]*)", text)
    driver = re.search(r"(?m)^# Driver args:(.*)", text)
    driver_words = _split(driver[1], path, text.count("\n", 0, driver.start()) + 1) if driver else []
    return Recorded(
        "clang",
        version[1] if version else "of an unknown release",
        values.get("-triple", ""),
        values.get("-x", ""),
        list(_kept(options)),
        list(_kept(options_of(driver_words), _DRIVER_TAKES_A_VALUE)),
    ), source


def read_gcc_report(text: str, path: Path) -> tuple[Recorded, str]:
    """With the source, which follows the comments."""
    heading = re.match(r"(?:(?://.*)?\n)*", text)
    assert heading
    command = re.search(r"(?m)^// \S*cc1(plus)? (.*)", heading[0])
    version = re.search(r"(?m)^// gcc version (\d[\d.]*)", heading[0])
    if not command or not version:
        raise InputError("not a whole -freport-bug file of C or C++: it has no cc1 command", str(path))
    target = re.split(r"[^\w.-]", text.removeprefix(GCC_HEADING))[0]
    options = list(_kept(options_of(command[2].split()), _DRIVER_TAKES_A_VALUE))
    return Recorded("gcc", version[1], target, "c++" if command[1] else "c", options), text[heading.end() :]


def _split(line: str, path: Path, number: int) -> list[str]:
    try:
        return shlex.split(line)
    except ValueError as error:
        raise InputError(f"cannot read the command: {str(error).lower()}", str(path), number) from None


def _kept(options: Sequence[Option], with_value: Sequence[str] | None = None) -> Iterator[Option]:
    """If ``with_value`` lists those that have one, a word after any other option is an input."""
    for option in options:
        kept = option if with_value is None or option[0] in with_value else option[:1]
        if re.match("-.", kept[0]) and not _NEEDLESS.match(kept[0]) and not any(map(_UNSAFE.match, kept)):
            yield kept


def _known(command: Sequence[str], options: Sequence[Option], language: str) -> list[str]:
    """Options come and go with releases, so those that this one does not know are left out."""
    for _ in range(2):  # LLVM reads its own options only once Clang's are right
        argv = [*command, *words_of(options), "-S", "-o", "test.s", "-x", language or "c", "-"]
        unknown = set(_UNKNOWN.findall(Local().run(argv, b"", PROBE_SECONDS).messages))
        if not unknown:
            break
        options = [option for option in options if unknown.isdisjoint(option)]
    return words_of(options)


def _processor(gcc: str) -> str:
    return Local().run([gcc, "-dumpmachine"]).messages.partition("-")[0]
