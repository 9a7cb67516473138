"""Shell completion for the values of options that take free text."""

import contextlib
import os
import re
from collections.abc import Callable, Iterable
from functools import partial

import click
from click.shell_completion import CompletionItem

from litmus.cat import built_in_models
from targets.arch import ARCHS
from targets.compilers.family import families


def _compilers_on_path() -> list[str]:
    pattern = re.compile("|".join(name for family in families() for name in family.programs))
    names: set[str] = set()
    for folder in os.get_exec_path():
        with contextlib.suppress(OSError):
            names.update(filter(pattern.fullmatch, os.listdir(folder)))
    return sorted(names)


#: By a value's name in the help: the words to offer, and the kind of path to offer if none of them fits.
_OFFERS: dict[str | None, tuple[Callable[[], Iterable[str]], str]] = {
    "ARCH": (lambda: [arch.name for arch in ARCHS], ""),
    "CMD": (_compilers_on_path, "file"),
    "DIR": (list, "dir"),
    "MACHINE": (lambda: ["local", *(f"qemu-{arch}" for arch in ARCHS if arch.qemu)], ""),
    "MODEL": (built_in_models, "file"),
}


def completing(command: click.Command) -> click.Command:
    for below in command.commands.values() if isinstance(command, click.Group) else ():
        completing(below)
    for parameter in command.params:
        if parameter.metavar in _OFFERS:
            parameter.shell_complete = partial(_offer, *_OFFERS[parameter.metavar])  # type: ignore[method-assign]
    return command


def _offer(
    words: Callable[[], Iterable[str]], paths: str, ctx: click.Context, incomplete: str
) -> list[CompletionItem]:
    """bash shows either words or paths, so paths come only when no word fits."""
    fitting = [CompletionItem(word) for word in words() if word.startswith(incomplete)]
    return fitting or ([CompletionItem(incomplete, paths)] if paths else [])
