"""Take a compiler command apart into its program and its options, and tell which option overrides which."""

import re
import shlex
from collections.abc import Iterable, Sequence

from targets.compilers.command import program_words
from targets.compilers.llvm_commands import (
    OFF_BY_DEFAULT,
    PASSES,
    elements,
    pass_name,
    single_passes,
    values_of,
)

#: A flag with its arguments.
Option = Sequence[str]

_TAKES_AN_OPTION = ("-mllvm", "-Xclang", "-Xassembler", "-Xpreprocessor", "-target-feature")
#: Each use of these adds to the ones before it.
_CUMULATIVE = re.compile(r"-f(no-)?(sanitize|plugin|pass-plugin|disable-|enable-|dbg-cnt)|-W[alp],|--?specs")
TARGET = "--target"
ENABLE_EXPERIMENTAL = "-menable-experimental-extensions"
#: Options that the compiler itself calls experimental, incomplete or internal.
_EXPERIMENTAL = re.compile(r"-(mllvm|f?global-isel|fexperimental-.*|menable-experimental-.*)|-mllvm=.*")
_EXTENSIBLE = ("-march=", "-mcpu=")
_LISTS = (PASSES, "-mattr=")


def options_of(flags: Iterable[str]) -> list[list[str]]:
    """Each flag with its arguments."""
    options: list[list[str]] = []
    for word in flags:
        if options and (not word.startswith("-") or options[-1][-1] in _TAKES_AN_OPTION):
            options[-1].append(word)
        else:
            options.append([word])
    return options


def words_of(options: Iterable[Option]) -> list[str]:
    return [word for option in options for word in option]


def program_and_options(command: str | Sequence[str]) -> tuple[list[str], list[list[str]]]:
    """The program is as in ``ccache gcc``. ``-B`` picks GCC's cc1, so it is part of the program."""
    try:
        words = shlex.split(command) if isinstance(command, str) else command
    except ValueError:  # a path with a quote in it, or a mistake that identifying the compiler explains
        words = [str(command)]
    program, options = list(program_words(words)), []
    for option in options_of(words[len(program) :]):
        if option[0].startswith("-") and not option[0].startswith("-B"):
            options.append(option)
        else:
            program += option
    return program, options


def setting_of(option: Option) -> str:
    """The same for two options of which the later undoes the earlier, such as ``-O1`` and ``-Os``."""
    flag, text = option[0], "".join(option)
    if flag.startswith(("-O", "--optimize")):
        return "-O"
    if flag == "-target":
        return TARGET
    if flag.startswith(("-D", "-U")):
        return "-D" + re.split(r"[=(]", text[2:])[0]
    if flag.startswith("--param") or flag == "-mllvm":
        return text.replace("--param=", "--param").partition("=")[0]
    if len(option) > 1 or _CUMULATIVE.match(flag):
        return text
    return re.sub(r"^(-[fmW])no-", r"\1", flag).partition("=")[0]


def not_overridden(options: Iterable[Option], by: Iterable[Option]) -> list[Option]:
    settings = set(map(setting_of, by))
    return [option for option in options if setting_of(option) not in settings]


def experimental_options(command: str | Sequence[str]) -> list[str]:
    """A compiler's maintainers give less weight to a fault that needs one of these."""
    options = program_and_options(command)[1]
    passes = (
        pass_name(each) for value in values_of(words_of(options), "passes") for each in single_passes(value)
    )
    return [PASSES + name for name in dict.fromkeys(passes) if name in OFF_BY_DEFAULT] + [
        shlex.join(option)
        for option in options
        if _EXPERIMENTAL.fullmatch(option[0]) or (option[0] == "-Xclang" and "experimental" in option[-1])
    ]


def apart(options: Iterable[Option], joiner: str) -> list[list[str]]:
    """``-march=a+b+c`` becomes ``-march=a``, ``-march=a+b`` and ``-march=a+c``, so each can be dropped.

    Likewise ``-passes=a,b`` becomes ``-passes=a`` and ``-passes=b``.
    """
    parts = []
    for option in options:
        if listing := _listing(option):
            parts += [[listing + each] for each in elements(option[0].removeprefix(listing))]
        elif joiner and len(option) == 1 and option[0].startswith(_EXTENSIBLE):
            level, *extensions = option[0].split(joiner)
            parts += [[level], *([level + joiner + each] for each in extensions)]
        else:
            parts.append(list(option))
    return parts


def together(options: Iterable[Option], joiner: str) -> list[list[str]]:
    """Undoes `apart`, for any of its parts."""
    whole: list[list[str]] = []
    for option in options:
        level, joined, extension = option[0].partition(joiner) if joiner else ("", "", "")
        if (listing := _listing(option)) and whole and _listing(whole[-1]) == listing:
            whole[-1][0] += "," + option[0].removeprefix(listing)
        elif (
            joined and level.startswith(_EXTENSIBLE) and whole and whole[-1][0].partition(joiner)[0] == level
        ):
            whole[-1][0] += joiner + extension
        else:
            whole.append(list(option))
    return whole


def _listing(option: Option) -> str:
    """How the option starts, if its value is a list."""
    return next((each for each in _LISTS if option[0].startswith(each)), "")
