"""Get machine code from a command with ``-flto``, whose ``-c`` stops before the back end.

The source goes through a relocatable link, which runs the link-time optimiser and keeps each exported symbol.
"""

import re
import shlex
from collections.abc import Sequence

from targets.compilers.compiler import PROBE_SECONDS, TRIVIAL, Compiler
from targets.memo import remember
from targets.objects import identity

_CHOOSES_LINKER = ("-fuse-ld=", "--ld-path=")


def uses_lto(command: Sequence[str]) -> bool:
    settings = [word for word in command if re.fullmatch(r"-flto(=.*)?|-fno-lto", word)]
    return bool(settings) and settings[-1] != "-fno-lto"


def holds_ir(code: bytes) -> bool:
    """Whether an object file leaves the making of its code to the linker."""
    return not identity(code) or b".gnu.lto_" in code


def lto_link(compiler: Compiler) -> tuple[str, ...]:
    """The flags that stand for ``-c``. There are none without ``-flto``, or without a linker for it."""
    if not uses_lto(compiler.command) or compiler.emits_ir:
        return ()
    ways = compiler.family.lto_links
    chosen = [word for word in compiler.command if word.startswith(_CHOOSES_LINKER)]

    def probe() -> list[str]:
        return next((words for words in map(shlex.split, ways) if _works(compiler, words)), [])

    way = remember(("lto link", compiler.build, ways, chosen), probe, if_found=True)
    extras = (each.partition("|") for each in compiler.family.lto_extras if way)
    return (
        *way,
        *(word for option, _, flags in extras if option in compiler.command for word in shlex.split(flags)),
    )


def _works(compiler: Compiler, way: list[str]) -> bool:
    argv = [*compiler.command, *way, "test.c", "-o", "test.o"]
    inputs = {"test.c": TRIVIAL.encode()}
    if any(word.startswith(_CHOOSES_LINKER) for word in way):
        # lld has a back end of its own, whose faults would be put down to a compiler of another release.
        said = compiler.host.run([*argv, "-Wl,--version"], b"", PROBE_SECONDS, inputs).messages
        if not re.search(rf"\bLLD {re.escape(compiler.version.partition('.')[0])}\.", said):
            return False
    done = compiler.host.run(argv, b"", PROBE_SECONDS, inputs, ["test.o"])
    return done.ok and not holds_ir(done.files.get("test.o", b""))
