"""A small C library for Linux, for targets whose own is not installed. Clang builds it, and lld links it.

It has what compiled tests and the stress runtime call, and no soft-float routines or libatomic. An
architecture's folder takes part with these files:

- ``linux.h``: its system calls, its entry point and its thread pointer. ``libc.h`` lists what it defines.
- ``routines.c``, if its ABI has helpers of its own.
- ``freestanding.toml``, if Clang's default flags do not suit every program.
"""

import functools
import shlex
import tomllib
from pathlib import Path

from targets.arch import Arch
from targets.objects.elf import DESCRIPTORS, ElfFile

COMPILE_FLAGS = (
    *("-ffreestanding", "-nostdlibinc", "-fno-stack-protector"),
    "-ftls-model=local-exec",  # its own variables must not need __tls_get_addr, which uses them
    "-ffunction-sections",  # a routine that this processor cannot do alone is missed only if it is called
)
LINK_FLAGS = ("-static", "-nostdlib", "-fuse-ld=lld", "-Wl,--entry=_start,--gc-sections,--error-limit=0")

_FOLDER = Path(__file__).parent
# Each part uses only those before it.
_PARTS = ("strings", "arithmetic", "system", "heap", "threads", "start")


@functools.cache
def header(arch: Arch) -> str:
    """What stands before a source, in place of the C library's headers."""
    return "\n".join(file.read_text() for file in (arch.folder / "linux.h", _FOLDER / "libc.h"))


@functools.cache
def library(arch: Arch) -> str:
    """Its source, without the header."""
    files = [*(_FOLDER / f"{part}.c" for part in _PARTS), arch.folder / "routines.c"]
    return "\n".join(file.read_text() for file in files if file.is_file())


def variants(arch: Arch) -> list[list[str]]:
    """The sets of flags to build it with, the most likely first. None, if it was not ported."""
    if arch.system or not (arch.folder / "linux.h").is_file():
        return []
    file = arch.folder / "freestanding.toml"
    return list(map(shlex.split, tomllib.loads(file.read_text())["variants"])) if file.is_file() else [[]]


def defect(program: bytes) -> str | None:
    """Why a program cannot run, although lld linked it without complaint."""
    file = ElfFile(program)
    sections = zip(file.names, file.headers, strict=True)
    if any(name.startswith((".rel.", ".rela.")) and file.data(header) for name, header in sections):
        return "lld leaves a part of the code to a dynamic loader, and there is none"
    return "lld cannot link code that has function descriptors" if DESCRIPTORS in file.names else None
