"""Link objects into an executable for a machine, with a compiler that is not under test."""

import base64
import contextlib
import functools
import os
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from litmus.errors import EnvironmentFailure, InputError
from targets import freestanding
from targets.arch import Arch
from targets.compilers.compile import attempt
from targets.compilers.compiler import Compiler, identify
from targets.compilers.diagnosis import Status, first_error, own_words, trouble
from targets.compilers.discover import programs_on_path
from targets.compilers.lto import holds_ir
from targets.machines.machine import HostDown, Local, Machine
from targets.machines.process import MissingProgram
from targets.memo import remember
from targets.objects import identity

LINK_SECONDS = 120.0
_CHOICE = "C4PY_TRUSTED_CC"

# Code compiled with these needs its own compiler's plug-in or run-time library.
_OWN_LINK = re.compile(r"-fsanitize=|-{1,2}coverage|-fprofile-(arcs|.*generate)|-fopenmp|-ipo|-qipa|-pg$")

# Exits with 0 where the shared C library is at least as new as the one that it was built against.
# Clang cannot compile it where it takes a cross GCC's <stdatomic.h>.
_SAMPLE = """#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#ifdef __GLIBC__
#include <gnu/libc-version.h>
#endif
static atomic_int count;
static void *idle(void *unused) { return atomic_load(&count) ? 0 : unused; }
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


class _Refused(EnvironmentFailure):
    """A compiler does not take a source of ours."""


@dataclass(frozen=True)
class Linker:
    """A trusted compiler that makes programs for a machine, with its C library or with ours."""

    compiler: Compiler
    flags: tuple[str, ...]  # what goes after the objects
    compile_flags: tuple[str, ...] = ()
    header: str = ""  # stands in for the C library's, in a source that leaves those to ``__STDC_HOSTED__``
    library: str = ""  # the source of ours

    def compile(self, source: str, flags: Sequence[str] = ("-O2",)) -> bytes:
        """From the cache after the first time."""
        return _object(self.compiler.with_flags((*self.compile_flags, *flags)), self.header + source)

    def link(
        self, objects: Sequence[bytes], compiler: Compiler | None = None, more: Sequence[str] = ()
    ) -> bytes:
        """``compiler``, which made the objects, links only if it alone can."""
        flags = (*self.flags, *more)
        own = compiler and (any(map(_OWN_LINK.match, compiler.command)) or any(map(holds_ir, objects)))
        if compiler and own:
            if self.library:
                raise LinkError(f"{compiler.text} must link its own code, and has no C library for that")
            return link_with(compiler, objects, flags)
        if self.library:
            program = link_with(self.compiler, [*objects, self.compile(self.library)], flags)
            if defect := freestanding.defect(program):
                raise LinkError(defect)
            return program
        try:
            return link_with(self.compiler, objects, flags)
        except LinkError as error:
            # Intel's and IBM's code calls their own libraries, and a wrapper may hide one of the flags above.
            if not compiler or any(name.startswith(("__sync_", "__atomic_")) for name in error.undefined):
                raise
            try:
                return link_with(compiler, objects, flags)
            except LinkError:
                raise error from None

    def link_with_stubs(
        self,
        objects: Sequence[bytes],
        handler: str,
        compiler: Compiler | None = None,
        more: Sequence[str] = (),
    ) -> bytes:
        """Each routine that no library has calls ``handler`` with its name, so other code can still run."""
        missing: set[str] = set()
        while True:
            stubs = [self.compile(_stubs(sorted(missing), handler))] if missing else []
            try:
                return self.link([*objects, *stubs], compiler, more)
            except LinkError as error:
                if missing.issuperset(error.undefined):
                    raise
                missing.update(error.undefined)


def _stubs(names: Sequence[str], handler: str) -> str:
    """By labels, since the compiler knows some of the names as builtins of other types."""
    return f"void {handler}(const char *);\n" + "".join(
        f'void stub{at}(void) __asm__("{name}");\nvoid stub{at}(void) {{ {handler}("{name}"); }}\n'
        for at, name in enumerate(names)
    )


def trusted_compiler(machine: Machine) -> Compiler:
    """The system's own compiler for the machine's architecture: here if there is one, else on its host."""
    return linker_for(machine).compiler


def link_flags(machine: Machine) -> tuple[str, ...]:
    """What goes after the objects on the trusted compiler's command line."""
    return linker_for(machine).flags


def trusted_object(machine: Machine, source: str, flags: Sequence[str] = ("-O2",)) -> bytes:
    return linker_for(machine).compile(source, flags)


def link(
    objects: Sequence[bytes], machine: Machine, compiler: Compiler | None = None, more: Sequence[str] = ()
) -> bytes:
    """An executable for ``machine``. With no C library for its ABI, the program is freestanding."""
    errors = []
    for linker in linkers(machine):
        try:
            return linker.link(objects, compiler, more)
        except LinkError as error:
            errors.append(error)
            if error.undefined:  # our own library has less than any other
                break
    raise errors[0]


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
    undefined = tuple(
        dict.fromkeys(re.findall(r"undefined (?:reference to [`']|(?:hidden )?symbol: )([\w.$]+)", words))
    )
    cause = f"undefined {', '.join(undefined[:8])}" if undefined else " ".join(words.splitlines()[:3])
    raise LinkError(f"{compiler.text} cannot link: {cause or done.ending}", undefined)


def _object(compiler: Compiler, source: str) -> bytes:
    def build() -> str:
        compiled = attempt(compiler, source, LINK_SECONDS)
        if compiled.status is not Status.OK:
            raise _Refused(f"{compiler.text} failed: {first_error(compiled.messages) or compiled.title}")
        return base64.b64encode(compiled.output).decode()

    return base64.b64decode(remember(("object", compiler.key, source), build))


@functools.cache
def linker_for(machine: Machine) -> Linker:
    """The first choice, which has a C library if any does."""
    arch = machine.facts().arch
    hosts, causes = dict.fromkeys((Local(), machine.host)), list[str]()
    _require_chosen(hosts)
    for host in hosts:
        for compiler in _compilers(_candidates(machine, host), arch, host, causes):
            with _noting(causes):
                return Linker(compiler, _working_flags(compiler, machine))
    for linker in freestanding_linkers(arch):
        return linker
    raise EnvironmentFailure(
        f"no compiler can link {arch} programs for {machine.name}; install {arch.cross_gcc} and its C library"
        + (", or Clang and lld" if freestanding.variants(arch) else "")
        + (f" ({causes[0]})" if causes else "")
    )


def linkers(machine: Machine) -> Iterator[Linker]:
    """The first choice, and then those for objects that it does not take."""
    yield (first := linker_for(machine))
    yield from (linker for linker in freestanding_linkers(first.compiler.arch) if linker != first)


def freestanding_linkers(arch: Arch) -> Iterator[Linker]:
    """One for each ABI that our own library can be built for."""
    return filter(None, (_freestanding(arch, tuple(variant)) for variant in freestanding.variants(arch)))


@functools.cache
def _freestanding(arch: Arch, variant: tuple[str, ...]) -> Linker | None:
    """The newest lld knows the most relocations, and the newest Clang the most targets."""
    for lld in _newest_first("ld.lld")[:1]:
        commands = (f"{name} --target={arch.triple}" for name in _newest_first("clang"))
        for compiler in _compilers(commands, arch, Local(), []):
            linker = Linker(
                compiler,
                (*variant, *freestanding.LINK_FLAGS, f"--ld-path={lld}"),
                (*variant, *freestanding.COMPILE_FLAGS),
                freestanding.header(arch),
                freestanding.library(arch),
            )
            key = ("freestanding", compiler.key, linker.flags, linker.header, linker.library)
            if remember(key, functools.partial(_links_a_program, linker), if_found=True):
                return linker
    return None


def _links_a_program(linker: Linker) -> bool:
    try:
        program = linker.link([linker.compile("int main(void) { return 0; }")])
    except (LinkError, _Refused):
        return False
    return identity(program) == linker.compiler.arch.identity  # a variant may be for another row


def _newest_first(program: str) -> list[str]:
    """Its names on PATH. The one with no version comes last: it is often the one under test."""
    names = {file.name for folder in os.get_exec_path() for file in Path(folder).glob(f"{program}*")}
    found = filter(None, (re.fullmatch(r"(?:-(\d+))?", name.removeprefix(program)) for name in names))
    return [program + each[0] for each in sorted(found, key=lambda each: -int(each[1] or 0))]


@contextlib.contextmanager
def _noting(causes: list[str]) -> Iterator[None]:
    """Passes over a compiler that does not work."""
    try:
        yield
    except HostDown:
        raise
    except MissingProgram:
        pass
    except (EnvironmentFailure, InputError) as error:
        causes.append(str(error))


def _compilers(commands: Iterable[str], arch: Arch, host: Machine, causes: list[str]) -> Iterator[Compiler]:
    for command in commands:
        compiler = None
        with _noting(causes):
            compiler = identify(command, host)
        if compiler and compiler.arch == arch and not compiler.cxx:
            yield compiler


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
    has_atomic = remember(("libatomic", compiler.key), lambda: links(*shared, "-latomic"), if_found=True)
    atomic = ("-latomic",) if has_atomic else ()
    if not dynamic and not machine.facts().emulated:
        program = link_with(
            compiler, sample, (*shared, *(["-Wl,--no-as-needed", "-latomic"] if atomic else []))
        )
        try:
            dynamic = machine.run(["./sample"], inputs={"sample": program}).ok
        except MissingProgram:  # its dynamic loader is
            dynamic = False
    flags = (
        (*shared, "-Wl,--as-needed", *atomic, "-lm") if dynamic else ("-static", "-pthread", *atomic, "-lm")
    )
    remember(("links", compiler.key, flags), lambda: bool(link_with(compiler, sample, flags)))
    return flags
