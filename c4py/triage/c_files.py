"""Read a C file that a user brings, and see whether a compiler crashes on it, hangs or miscompiles it."""

import re
from dataclasses import dataclass
from pathlib import Path

from c4py.findings.folder import RECORD, TEST
from c4py.findings.signature import Signature
from isolate.judging.files import read_c_file, seeing_neighbours
from isolate.judging.programs import failure_of, refusal
from litmus.errors import InputError
from targets.compilers.batch import HANG_FACTOR
from targets.compilers.compile import Compiled, compile_source
from targets.compilers.compiler import C_SOURCE, CXX_SOURCE, PROBE_SECONDS, Compiler
from targets.compilers.diagnosis import Status
from targets.machines.machine import Local

_SUFFIXES = (".c", ".i", ".cpp", ".cc", ".cxx", ".ii")


@dataclass(frozen=True)
class Crash:
    """``source`` needs no other file of the user's. ``seconds`` is the limit that a hang passes tenfold."""

    source: str
    compiler: Compiler
    compiled: Compiled
    seconds: float
    reduced: bool = False  # no pass can make it smaller

    @property
    def signature(self) -> Signature:
        return Signature(self.compiler.text, self.compiled.title)

    def same(self, other: Compiled) -> bool:
        return (other.status, other.title) == (self.compiled.status, self.compiled.title)


def c_file(path: Path) -> Path | None:
    """The C file that ``path`` is, or that an earlier reduction of one left in it."""
    if not path.is_dir():
        return path if path.suffix.lower() in _SUFFIXES else None
    is_finding = (path / RECORD).exists() or (path / TEST).exists()
    sources = (path / name for name in (C_SOURCE, CXX_SOURCE))
    return None if is_finding else next(filter(Path.is_file, sources), None)


def _preprocessed(path: Path, source: str, compiler: Compiler) -> str:
    """With what it includes, since compiles run in another folder and most of a header can go."""
    if compiler.host != Local() or not re.search(r"(?m)^\s*#\s*include", source):
        return source
    done = compiler.host.run([*compiler.command, "-E", "-P", str(path.absolute())], b"", PROBE_SECONDS)
    # It may be the preprocessor that crashes.
    return done.stdout.decode(errors="replace") if done.ok else source


def compile_file(path: Path, compiler: Compiler, seconds: float) -> tuple[str, Compiled]:
    """The file's source, preprocessed unless that loses a crash, and how its compile ends."""
    written = read_c_file(path)
    source = _preprocessed(path, written, compiler)
    compiled = compile_source(compiler, source, HANG_FACTOR * seconds)
    if compiled.status is Status.OK and written != source:
        # Preprocessing can lose a crash, with a pragma or with the place that a macro gives a token.
        unprocessed = compile_source(compiler, written, HANG_FACTOR * seconds)
        if unprocessed.status is not Status.ERROR:
            return written, unprocessed
    return source, compiled


def read_crash(path: Path, compiler: Compiler, seconds: float) -> Crash | None:
    """None if the file compiles. A file that the compiler only refuses is bad input."""
    source, compiled = compile_file(path, compiler, seconds)
    if compiled.status is Status.ERROR:
        error = refusal(compiler, compiled)
        line = error.line if source == read_c_file(path) else None  # -P moves lines
        raise InputError(error.cause, str(path), line)
    return None if compiled.status is Status.OK else Crash(source, compiler, compiled, seconds)


def is_miscompiled(path: Path, compiler: Compiler, good: Compiler | None, seconds: float) -> bool:
    """For a file that compiles. Raises if the program is undefined or cannot be judged."""
    source = read_c_file(path)
    reference = seeing_neighbours(good, path, source) if good else None
    try:
        compiler = seeing_neighbours(compiler, path, source)
        return bool(failure_of(source, compiler, reference, seconds, self_checking=False))
    except InputError as error:
        raise InputError(error.cause, str(path), error.line) from None
