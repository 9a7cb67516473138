"""Link objects into an executable for a machine, with a compiler that is not under test."""

import base64
import functools
import os
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

from litmus.errors import EnvironmentFailure, InputError
from targets.compilers.compile import attempt
from targets.compilers.compiler import Compiler, identify
from targets.compilers.diagnosis import Status, first_error, own_words, trouble
from targets.compilers.discover import programs_on_path
from targets.compilers.lto import holds_ir
from targets.machines.machine import HostDown, Local, Machine
from targets.machines.process import MissingProgram
from targets.memo import remember

LINK_SECONDS = 120.0
_CHOICE = "C4PY_TRUSTED_CC"

# Code compiled with these needs its own compiler's plug-in or run-time library.
_OWN_LINK = re.compile(r"-fsanitize=|-{1,2}coverage|-fprofile-(arcs|.*generate)|-fopenmp|-ipo|-qipa|-pg$")

# Exits with 0 where the shared C library is at least as new as the one that it was built against.
_SAMPLE = """#include <pthread.h>
#include <stdio.h>
#ifdef __GLIBC__
#include <gnu/libc-version.h>
#endif
static void *idle(void *unused) { return unused; }
int main(void) {
  pthread_t thread;
  if (pthread_create(&thread, 0, idle, 0) || pthread_join(thread, 0)) return 1;
#ifdef __GLIBC__
  int major = 0, minor = 0;
  sscanf(gnu_get_libc_version(), "%d.%d", &major, &minor);
  return major * 1000 + minor < __GLIBC__ * 1000 + __GLIBC_MINOR__;
#endif
}
"""


class LinkError(EnvironmentFailure):
    """The objects do not link. ``undefined`` names the symbols that no library has."""

    def __init__(self, message: str, undefined: tuple[str, ...] = ()) -> None:
        super().__init__(message)
        self.undefined = undefined


@dataclass(frozen=True)
class _Linker:
    compiler: Compiler
    flags: tuple[str, ...]


def trusted_compiler(machine: Machine) -> Compiler:
    """The system's own compiler for the machine's architecture: here if there is one, else on its host."""
    return _linker(machine).compiler


def link_flags(machine: Machine) -> tuple[str, ...]:
    """What goes after the objects on the trusted compiler's command line."""
    return _linker(machine).flags


def trusted_object(machine: Machine, source: str, flags: Sequence[str] = ("-O2",)) -> bytes:
    """``source`` as the trusted compiler builds it, from the cache after the first time."""
    return _object(trusted_compiler(machine).with_flags(flags), source)


def link(
    objects: Sequence[bytes], machine: Machine, compiler: Compiler | None = None, more: Sequence[str] = ()
) -> bytes:
    """An executable for ``machine``. ``compiler``, which made the objects, links only if it alone can."""
    linker = _linker(machine)
    flags = (*linker.flags, *more)
    if compiler and (any(map(_OWN_LINK.match, compiler.command)) or any(map(holds_ir, objects))):
        return link_with(compiler, objects, flags)
    try:
        return link_with(linker.compiler, objects, flags)
    except LinkError as error:
        # Intel's and IBM's code calls their own libraries, and a wrapper may hide one of the flags above.
        if not compiler or any(name.startswith(("__sync_", "__atomic_")) for name in error.undefined):
            raise
        try:
            return link_with(compiler, objects, flags)
        except LinkError:
            raise error from None


def link_with(compiler: Compiler, objects: Sequence[bytes], flags: Sequence[str]) -> bytes:
    inputs = {f"{index}.o": code for index, code in enumerate(objects)}
    # After -x, a driver would take the objects for sources.
    by_suffix = (
        ["-x", "none"] if any(re.fullmatch(r"-x(c|c\+\+)?", word) for word in compiler.command) else []
    )
    argv = [*compiler.command, *by_suffix, *inputs, *flags, "-o", "linked"]
    done = compiler.host.run(argv, b"", LINK_SECONDS, inputs, ["linked"])
    if done.ok and "linked" in done.files:
        return done.files["linked"]
    words = own_words(done, "")
    if cause := "it took too long" if done.timed_out else trouble(done, compiler.family, words):
        raise EnvironmentFailure(f"{compiler.text} could not link on {compiler.host.name}: {cause}")
    undefined = tuple(dict.fromkeys(re.findall(r"undefined (?:reference to [`']|symbol: )([\w.$]+)", words)))
    cause = f"undefined {', '.join(undefined[:8])}" if undefined else " ".join(words.splitlines()[:3])
    raise LinkError(f"{compiler.text} cannot link: {cause or done.ending}", undefined)


def _object(compiler: Compiler, source: str) -> bytes:
    def build() -> str:
        compiled = attempt(compiler, source, LINK_SECONDS)
        if compiled.status is not Status.OK:
            raise EnvironmentFailure(
                f"{compiler.text} failed: {first_error(compiled.messages) or compiled.title}"
            )
        return base64.b64encode(compiled.output).decode()

    return base64.b64decode(remember(("object", compiler.key, source), build))


@functools.cache
def _linker(machine: Machine) -> _Linker:
    arch = machine.facts().arch
    hosts, causes = dict.fromkeys((Local(), machine.host)), []
    _require_chosen(hosts)
    for host in hosts:
        for command in _candidates(machine, host):
            try:
                compiler = identify(command, host)
                if compiler.arch == arch and not compiler.cxx:
                    return _Linker(compiler, _working_flags(compiler, machine))
            except HostDown:
                raise
            except MissingProgram:
                continue
            except (EnvironmentFailure, InputError) as error:
                causes.append(str(error))
    raise EnvironmentFailure(
        f"no compiler can link {arch} programs for {machine.name}; install {arch.cross_gcc} and its C library"
        + (f" ({causes[0]})" if causes else "")
    )


def _require_chosen(hosts: Iterable[Machine]) -> None:
    """The user's choice is passed over if it is for another architecture, but not if it runs nowhere."""
    if not (chosen := os.environ.get(_CHOICE)):
        return
    for host in hosts:
        try:
            identify(chosen, host)
            return
        except HostDown:
            raise
        except (EnvironmentFailure, InputError) as error:
            cause = str(error)
    raise EnvironmentFailure(f"{_CHOICE} is {chosen!r}: {cause}")


def _candidates(machine: Machine, host: Machine) -> Iterator[str]:
    arch = machine.facts().arch
    if chosen := os.environ.get(_CHOICE):
        yield chosen
    # A compiler under test is often first on PATH as plain gcc, and seldom under the full name.
    yield from (arch.cross_gcc, "gcc", "cc")
    for name in (program.name for program in programs_on_path(host)):
        yield f"{name} --target={arch.triple}" if name.startswith("clang") else name


def _working_flags(compiler: Compiler, machine: Machine) -> tuple[str, ...]:
    """Static linking is slower and its output far larger, so it is kept for where it is needed."""
    sample = [_object(compiler, _SAMPLE)]

    def links(*flags: str) -> bool:
        try:
            link_with(compiler, sample, flags)
        except LinkError:
            return False
        return True

    # Without PIE, any object links, whatever its -fpic.
    shared = ("-no-pie", "-pthread")
    dynamic = compiler.host == machine
    has_atomic = remember(("libatomic", compiler.key), lambda: links(*shared, "-latomic"))
    atomic = ("-Wl,--as-needed", "-latomic") if has_atomic else ()
    if not dynamic and not machine.facts().emulated:
        program = link_with(
            compiler, sample, (*shared, *(["-Wl,--no-as-needed", "-latomic"] if atomic else []))
        )
        try:
            dynamic = machine.run(["./sample"], inputs={"sample": program}).ok
        except MissingProgram:  # its dynamic loader is
            dynamic = False
    flags = (*shared, *atomic) if dynamic else ("-static", "-pthread", *atomic[1:])
    remember(("links", compiler.key, flags), lambda: bool(link_with(compiler, sample, flags)))
    return flags
