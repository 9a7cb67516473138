"""Find out what a compiler's command promises of the processor, and which libraries it links."""

import functools
from collections.abc import Callable, Sequence

from litmus.errors import InputError
from targets.code.archives import atomic_library, runtime_library
from targets.code.binary import Binary
from targets.code.processor import Processor
from targets.compilers.compile import attempt
from targets.compilers.compiler import PROBE_SECONDS, Compiler, macros_of, version_of
from targets.compilers.diagnosis import Status
from targets.compilers.flags import target_only
from targets.isa.base import Command
from targets.machines.machine import Machine
from targets.memo import remember

_Reader = Callable[[bytes], Binary | None]


def processor_of(compilers: Sequence[Compiler]) -> Processor:
    """Code from several compilers runs on one processor, which so has what any of them promises."""

    @functools.cache
    def promises(feature: str) -> bool | None:
        answers = {_promises(compiler, feature) for compiler in compilers}
        return True if True in answers else None if None in answers else False

    # GCC's code is never linked with libraries older than its own, and other compilers take those they find.
    gccs = sorted((each for each in compilers if each.family.name == "gcc"), key=version_of, reverse=True)
    linking = [*gccs, *compilers]
    return Processor(
        promises,
        lambda: _library(linking[0], "-print-libgcc-file-name", runtime_library),
        lambda: next(filter(None, map(_libatomic, linking)), None),
    )


@functools.lru_cache(maxsize=1024)
def _promises(compiler: Compiler, feature: str) -> bool | None:
    plain = target_only(compiler)
    macros = macros_of(plain)
    command = Command(
        plain.command, macros, compiler.arch.needed_features(macros), functools.partial(_assembles, plain)
    )
    return compiler.arch.isa.promises(command, feature)


def _assembles(compiler: Compiler, instruction: str) -> bool | None:
    def takes(text: str) -> bool | None:
        source = f'void c4py_probe(void);\nvoid c4py_probe(void) {{ __asm__ volatile("{text}"); }}\n'

        def probe() -> bool | None:
            return {Status.OK: True, Status.ERROR: False}.get(attempt(compiler, source, PROBE_SECONDS).status)

        return remember(("assembles", compiler.key, source), probe)

    taken = takes(instruction)
    return None if taken is False and not takes("nop") else taken


def _libatomic(compiler: Compiler) -> Binary | None:
    return _library(compiler, "-print-file-name=libatomic.a", atomic_library)


@functools.lru_cache(maxsize=1024)
def _library(compiler: Compiler, question: str, reader: _Reader) -> Binary | None:
    plain = target_only(compiler)

    def probe() -> str:
        done = plain.host.run([*plain.command, question], b"", PROBE_SECONDS)
        said = done.stdout.decode(errors="replace").strip()
        return said if done.ok and said.startswith("/") else ""  # a bare name means that there is none

    path = remember(("path", question, plain.key), probe, if_found=True)
    library = _read(plain.host, path, reader) if path else None
    return library if library and library.arch == compiler.arch else None


@functools.cache
def _read(host: Machine, path: str, reader: _Reader) -> Binary | None:
    done = host.run(["cp", path, "runtime.a"], b"", PROBE_SECONDS, None, ["runtime.a"])
    try:
        return reader(done.files.get("runtime.a", b""))
    except InputError:
        return None
