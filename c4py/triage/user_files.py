"""See whether a compiler crashes on a file that a user brings, hangs on it or miscompiles it."""

import functools
import re
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

from c4py.finding.folder import RECORD, REPORT, TEST
from c4py.finding.signature import Signature
from harness.programs.program import suffix_of
from isolate.failure import Kind
from isolate.inputs.source_files import Input, SourceFile, is_source_file, open_source_file
from isolate.judging.building import unoptimised
from isolate.judging.programs import failure_of, refusal
from litmus.errors import EnvironmentFailure, InputError
from targets.compilers.batch import HANG_FACTOR
from targets.compilers.compile import Compiled, attempt, compile_source
from targets.compilers.compiler import C_SOURCE, CXX_SOURCE, IR_SOURCE, Compiler
from targets.compilers.diagnosis import Status

#: LLVM goes on to say where in the input it was, which differs between two files with one fault.
_PLACE_IN_INPUT = re.compile(r"( :: \(| \(in function: | in function |, debug-location ).*")
_NO_PLACE = re.compile(
    r"crash|SIG\w+|(Segmentation fault|Illegal instruction|Bus error|Aborted)( signal .*)?"
)
#: In a source, and then among the names that its code needs.
_MENTIONS_THREADS = re.compile(r"thread|thrd")
_STARTS_THREADS = re.compile(rb"pthread_create|thrd_create|_M_start_thread")


@dataclass(frozen=True)
class FileFailure:
    """``seconds`` is the limit of a compile, which a hang passes tenfold."""

    file: SourceFile
    source: str
    compiler: Compiler
    compiled: Compiled
    seconds: float
    reference: Compiler | None = None  # under which a miscompiled program is right

    @property
    def kind(self) -> str:
        return Kind.WRONG_CODE.value if self.reference else self.compiled.status.value

    @property
    def signature(self) -> Signature:
        symptom = f"wrong code for {self.file.path.name}" if self.reference else symptom_of(self.compiled)
        return Signature(self.compiler.text, symptom)

    @property
    def group(self) -> object:
        """One crash comes with many flags. Only a title that names a place can tell that two are one."""
        if self.compiled.status is not Status.CRASH or _NO_PLACE.fullmatch(self.compiled.title):
            return self.file.path
        return self.compiler.banner, self.compiler.arch.name, symptom_of(self.compiled)


def symptom_of(compiled: Compiled) -> str:
    return _PLACE_IN_INPUT.sub("", compiled.title)


def source_file_at(path: Path) -> Path | None:
    """The source file that ``path`` is, or that an earlier reduction of one left in it."""
    if not path.is_dir():
        return path if is_source_file(path) else None
    if not (path / REPORT).exists() or (path / RECORD).exists() or (path / TEST).exists():
        return None
    return next(filter(Path.is_file, (path / name for name in (C_SOURCE, CXX_SOURCE, IR_SOURCE))), None)


def starts_threads(file: SourceFile, cc: str | None, seconds: float) -> bool:
    """Whether it is a whole program with threads, of which one run that ends well says nothing."""
    if file.recorded or not suffix_of(file.path) or not _MENTIONS_THREADS.search(str(file.contents)):
        return False
    given = file.given_to(cc)
    code = attempt(given.in_place, given.source, seconds, keep_ir=True).output
    return bool(_STARTS_THREADS.search(code) and re.search(rb"main[\0(]", code))


def doubt_a_run_of_threads(path: Path, cc: str | None, seconds: float) -> None:
    """For a ``path`` whose failure did not show. Raises unless that can count as a pass."""
    if (source := source_file_at(path)) and starts_threads(open_source_file(source), cc, seconds):
        raise EnvironmentFailure(
            f"{source}: it has threads, so a run that ends well proves nothing; "
            "`c4py reduce` checks all its executions, and makes a finding that this command takes"
        )


def compile_input(given: Input, seconds: float) -> tuple[str, Compiled]:
    """The best of its forms that crashes or hangs the compiler. If none does, the file as it was written."""

    @functools.cache
    def compiled(source: str) -> Compiled:
        return compile_source(_compiler_for(given, source), source, HANG_FACTOR * seconds)

    def fails(source: str) -> bool:
        return compiled(source).status in (Status.CRASH, Status.TIMEOUT)

    forms = given.forms()
    source = next(filter(fails, forms)) if fails(forms[0]) or fails(given.source) else given.source
    return source, compiled(source)


def failure_in(
    file: SourceFile, cc: str | None, good: str | None, seconds: float, may_run: bool = True
) -> FileFailure | None:
    """None if the compiler does its job. A file that it only refuses, or that is undefined, is bad input."""
    given = file.given_to(cc)
    source, compiled = compile_input(given, seconds)
    try:
        if compiled.status is Status.ERROR:
            raise refusal(given.compiler, compiled)
        if compiled.status is not Status.OK:
            return FileFailure(file, source, _compiler_for(given, source), compiled, seconds)
        if file.recorded or not may_run:
            return None
        return _miscompile(file, given, file.given_to(good) if good else None, compiled, seconds)
    except InputError as error:
        is_as_written = file.contents == given.source and not file.recorded
        raise InputError(error.cause, str(file.path), error.line if is_as_written else None) from None


def _miscompile(
    file: SourceFile, given: Input, good: Input | None, compiled: Compiled, seconds: float
) -> FileFailure | None:
    def shows(source: str, sanitize: bool) -> FileFailure | None:
        compiler = _compiler_for(given, source)
        reference = _compiler_for(good, source) if good else None
        if failure_of(source, compiler, reference, seconds, self_checking=False, sanitize=sanitize):
            return FileFailure(file, source, compiler, compiled, seconds, reference or unoptimised(compiler))
        return None

    if not (as_written := shows(given.source, sanitize=True)):
        return None
    for source in given.forms():
        # What headers define depends on the compiler and its flags, so the reference may refuse a form.
        with suppress(EnvironmentFailure, InputError):
            if source != given.source and (found := shows(source, sanitize=False)):
                return found
        if source == given.source:
            break
    return as_written


def _compiler_for(given: Input, source: str) -> Compiler:
    return replace(given, source=source).in_place
