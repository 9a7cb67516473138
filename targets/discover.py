"""Find the compilers on a machine's PATH."""

import os
import re

from litmus.errors import EnvironmentFailure, InputError
from targets.compiler import Compiler, identify
from targets.family import families
from targets.machine import HostDown, Local, Machine

_LIST_PATH = 'IFS=:; for folder in $PATH; do ls -1 -- "$folder"; done'
_RESOLVE = 'for name; do path=$(command -v "$name") && readlink -f "$path" || echo; done'


def compiler_names(host: Machine) -> dict[str, str]:
    """Each name on PATH that a family claims, with the file behind it. Plain names come first."""
    listed = set(host.run(["/bin/sh", "-c", _LIST_PATH]).stdout.decode(errors="replace").splitlines())
    names = [
        name
        for family in reversed(families())
        for pattern in family.programs
        for name in sorted(filter(re.compile(pattern).fullmatch, listed), key=lambda n: (len(n), n))
    ]
    files = host.run(["/bin/sh", "-c", _RESOLVE, "sh", *names]).stdout.decode(errors="replace").splitlines()
    pairs = [(name, file) for name, file in zip(names, files, strict=False) if file]
    return dict(sorted(pairs, key=lambda pair: ("-linux-" in pair[0], pair[0] == "cc")))


def find_compilers(host: Machine | None = None) -> list[Compiler]:
    """The working compilers for any of our architectures, each once however many names it has."""
    host = host.host if host else Local()
    found: dict[object, Compiler] = {}
    for name, file in compiler_names(host).items():
        # One file can be several compilers: ccache goes by its link's name, and so does Clang's target.
        by_name = "cc" not in name and "-linux-" in name
        launcher = os.path.basename(file) in ("ccache", "sccache", "distcc", "icecc")
        if file in found and not by_name:
            continue
        try:
            compiler = identify([name], host)
        except HostDown:
            raise
        except (EnvironmentFailure, InputError):
            continue
        if not (launcher or by_name):
            found[file] = compiler
        elif not any(_alike(compiler, other) for other in found.values()):
            found[name] = compiler
    return list(found.values())


def _alike(one: Compiler, other: Compiler) -> bool:
    return (one.family, one.version, one.arch) == (other.family, other.version, other.arch)
