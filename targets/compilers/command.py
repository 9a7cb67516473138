"""Split a user's compiler command into words that mean the same in any folder."""

import glob
import itertools
import os
import re
import shlex
import shutil
from collections.abc import Sequence

from litmus.errors import EnvironmentFailure, InputError
from targets.machines.machine import Local, Machine

# Options that have a path joined to them. One that is a word of its own is found by looking for the file.
_JOINED_PATH = re.compile(
    r"(@|-[BIL]|-i(?:system|nclude|quote)|--?(?:specs|sysroot|config|gcc-toolchain|fplugin|fpass-plugin)=)(.+)"
)
_TAKES_NO_PATH = re.compile(
    r"-[xDU]|-m(llvm|thread-model|relocation-model|triple|arch|cpu)|--?(param|arch|passes|(aux-)?triple|target(-\w+)?)"
)
ENV_OPTIONS_WITH_ARGUMENT = ("-u", "--unset", "-C", "--chdir", "-a", "--argv0")
_FOR_THE_LINKER = re.compile(r"-B(?:static|dynamic|symbolic[\w-]*)")


def split_command(command: str | Sequence[str], host: Machine) -> tuple[str, ...]:
    """Compiles run in a scratch folder and findings are replayed elsewhere, so paths become absolute."""
    try:
        words = shlex.split(command) if isinstance(command, str) else list(command)
    except ValueError as error:
        if host != Local() or not os.path.isfile(str(command)):
            raise InputError(f"cannot read the compiler command {command!r}: {str(error).lower()}") from None
        words = [str(command)]
    if not words or not words[0] or words[0].startswith("-") or "\0" in "".join(words):
        raise InputError(f"the compiler command {command!r} names no program")
    if re.match(r"\w+=", words[0]):
        words.insert(0, "env")
    if host == Local():
        return _anchored([os.path.expanduser(word) for word in words])
    if any(word.startswith("~/") for word in words):
        home = host.run(["sh", "-c", 'printf %s "$HOME"']).stdout.decode(errors="replace")
        words = [home + word[1:] if word.startswith("~/") else word for word in words]
    return tuple(words)


def program_words(command: Sequence[str]) -> tuple[str, ...]:
    """Those before the compiler's first flag, as in ``ccache gcc`` or ``env -u LANG gcc``."""
    in_env = False  # after env, and before the program that it runs
    for at, (before, word) in enumerate(itertools.pairwise(["", *command])):
        if word.startswith("-"):
            if not in_env:
                return tuple(command[:at])
        elif before in ("-S", "--split-string"):
            in_env = all(re.match(r"-|\w+=", part) for part in word.split())
        elif not (in_env and (before in ENV_OPTIONS_WITH_ARGUMENT or re.match(r"\w+=", word))):
            in_env = os.path.basename(word) == "env"
    return tuple(command)


def require_own_programs(words: Sequence[str]) -> None:
    """Given a ``-B`` that leads nowhere, a driver silently runs the system's ``cc1`` in place of the user's.

    One that exists is enough, since GCC's own build also names folders that only installing it makes.
    """
    prefixes = [
        word[2:] or after
        for word, after in itertools.pairwise([*words, ""])
        if word.startswith("-B") and not _FOR_THE_LINKER.fullmatch(word)
    ]
    if prefixes and not any(glob.glob(glob.escape(prefix) + "*") for prefix in prefixes):
        raise EnvironmentFailure(f"cannot run {shlex.join(words)}: there is nothing at -B{prefixes[0]}")


def _anchored(words: list[str]) -> tuple[str, ...]:
    if not shutil.which(words[0]):  # perhaps a path with spaces, and no quotes around it
        for count in range(len(words), 1, -1):
            if os.path.isfile(joined := " ".join(words[:count])):
                words = [joined, *words[count:]]
                break
    found = shutil.which(words[0])
    relative = not os.path.isabs(found) if found else "/" in words[0]
    program = _absolute(found or words[0]) if relative else words[0]
    return anchor_arguments([program, *words[1:]])


def anchor_arguments(words: Sequence[str], folder: str = "") -> tuple[str, ...]:
    """The command, with each argument that names something in ``folder``, or else here, made absolute."""
    anchored = list(words[:1])
    for before, word in itertools.pairwise(words):
        joined_path = _JOINED_PATH.fullmatch(word)
        if joined_path and os.path.exists(os.path.join(folder, joined_path[2])):
            word = joined_path[1] + _absolute(joined_path[2], folder)
        elif not _TAKES_NO_PATH.fullmatch(before) and _is_path(word, folder, before.startswith("-")):
            word = _absolute(word, folder)
        anchored.append(word)
    return tuple(anchored)


def _is_path(word: str, folder: str, after_option: bool) -> bool:
    """In ``ccache gcc``, run at the top of GCC's sources, ``gcc`` is the program and not the folder."""
    if not word or word.startswith("-") or not os.path.exists(path := os.path.join(folder, word)):
        return False
    return "/" in word or after_option or (os.path.isfile(path) and not shutil.which(word))


def _absolute(path: str, folder: str = "") -> str:
    """Keeps links, by whose names ccache and Clang choose what to do, and the last slash of ``-Bdir/``."""
    return os.path.join(folder or os.getcwd(), path.removeprefix("./"))
