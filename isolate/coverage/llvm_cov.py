"""Measure a compiler that was built with ``-fprofile-instr-generate -fcoverage-mapping``."""

import functools
import itertools
import math
import os
import re
import shlex
import shutil
import signal
import tempfile
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from isolate.coverage.callees import named_in
from isolate.coverage.launch import build_preload, fixed_addresses
from isolate.coverage.profile import Invocation, Profile
from litmus.errors import EnvironmentFailure, InputError
from targets.machines.janitor import scratch_folder
from targets.machines.process import Completed, run_process
from targets.toolchains.cxx_names import demangle, read_name, tool, versions_of
from targets.toolchains.cxx_source import code_of, definitions
from targets.toolchains.llvm_places import description_of, function_at
from targets.toolchains.llvm_tree import text_of
from targets.toolchains.record import SourceFunction, Toolchain

#: For writing the profile, after the compile has been stopped.
_GRACE_SECONDS = 10.0
_TOOL_SECONDS = 1800.0
_TABLE = re.compile(r"lib/Target/(\w+)/(\w+Gen\w+)\.inc")


class LlvmCovMeter:
    def __init__(self, toolchain: Toolchain) -> None:
        self.toolchain = toolchain
        self._source, self._build = Path(toolchain.source).resolve(), Path(toolchain.build).resolve()
        self._command = shlex.split(toolchain.cc)
        program = shutil.which(self._command[0])
        if not program:
            raise EnvironmentFailure(f"cannot run {self._command[0]}: no such program")
        patterns = ("lib/libLLVM*.so*", "lib/libclang?*.so*")
        shared = sorted({path.resolve() for pattern in patterns for path in self._build.glob(pattern)})
        self._objects = [os.path.realpath(program), *(f"-object={path}" for path in shared)]
        tool("llvm-profdata")
        self._mergers = versions_of("llvm-profdata")
        self._preload = build_preload("flush_on_crash.c")  # or a compile that crashes leaves no profile
        self._seen: dict[str, dict[SourceFunction, None]] = defaultdict(dict)  # by last name
        self._file = functools.cache(self._relative)
        self._definitions = functools.cache(lambda file: definitions(self._text(file)))
        self._function = functools.cache(self._locate)

    def measure(self, call: Invocation) -> tuple[Completed, Profile]:
        with tempfile.TemporaryDirectory(dir=scratch_folder()) as folder:
            added = {"LLVM_PROFILE_FILE": f"{folder}/%p-%m.profraw", "TMPDIR": folder}
            seconds = call.seconds
            if self._preload:
                added |= {"LD_PRELOAD": str(self._preload), "C4PY_SECONDS": str(math.ceil(seconds))}
                seconds += _GRACE_SECONDS
            argv = [*fixed_addresses(), *self._command, *call.arguments]
            done = run_process(argv, b"", seconds, call.cwd, {**os.environ, **call.env, **added})
            if done.signal == signal.SIGALRM:
                done = replace(done, signal=None, timed_out=True)
            raw = [str(path) for path in Path(folder).glob("*.profraw") if path.stat().st_size]
            if not raw and done.ok:
                cause = "it writes no profile; build it with -fprofile-instr-generate -fcoverage-mapping"
                raise InputError(cause, self._command[0])
            return done, self._read(self._export(raw, folder)) if raw else Profile({}, {})

    def callees(self, function: SourceFunction) -> Sequence[SourceFunction]:
        """A profile names no callee, so these are the functions seen so far whose names its source calls."""
        lines = self._text(function.file).split("\n")[max(0, function.first_line - 1) : function.last_line]
        return named_in(code_of("\n".join(lines)).partition("{")[2], function, self._seen)

    def _export(self, raw: Sequence[str], folder: str) -> Path:
        """A raw profile can be read only by tools as old as the compiler that built the program."""
        merged, report, said = f"{folder}/merged", Path(folder, "report"), ""
        for merger in self._mergers:
            done = run_process([merger, "merge", "-sparse", *raw, "-o", merged], seconds=_TOOL_SECONDS)
            if done.ok:
                self._mergers = [merger, *(other for other in self._mergers if other != merger)]
                break
            said = said or done.messages.strip().partition("\n")[0]
        else:
            raise EnvironmentFailure(f"no llvm-profdata on PATH reads the compiler's profile: {said}")
        cov = Path(merger).with_name(Path(merger).name.replace("profdata", "cov"))
        export = [str(cov), "export", "-format=lcov", f"-instr-profile={merged}", *self._objects]
        # The report of a whole compiler is too large to hold, so it goes to a file.
        done = run_process(["sh", "-c", 'exec "$@" >"$0"', str(report), *export], seconds=_TOOL_SECONDS)
        if not done.ok:
            raise EnvironmentFailure(f"{cov.name} failed: {done.messages.strip()[:200] or done.ending}")
        return report

    def _read(self, report: Path) -> Profile:
        ran: list[tuple[str, int, str, int]] = []
        lines: dict[str, dict[int, int]] = {}
        for path, record in _records(report):
            if not (file := self._file(path)):
                continue
            generated = file.endswith(".td")
            starts = {name: int(line) for line, name in re.findall(r"(?m)^FN:(\d+),(.*)", record)}
            for count, name in re.findall(r"(?m)^FNDA:([1-9]\d*),(.*)", record):
                ran.append((file, 0 if generated else starts[name], re.split("[:;]", name)[-1], int(count)))
            counted = {int(at): int(count) for at, count in re.findall(r"(?m)^DA:(\d+),([1-9]\d*)", record)}
            if counted and not generated:
                lines[file] = counted
        if not ran:
            raise InputError("nothing that the compiler ran was built from this source", str(self._source))
        functions: Counter[SourceFunction] = Counter()
        for (file, line, _, count), name in zip(ran, demangle([row[2] for row in ran]), strict=True):
            functions[self._function(file, line, name)] += count
        return Profile(dict(functions), lines)

    def _locate(self, file: str, line: int, demangled: str) -> SourceFunction:
        name = read_name(demangled)
        function = function_at(name, file, line, self._definitions(file) if line else ())
        if not name.inner:
            self._seen[name.parts[-1]][function] = None
        return function

    def _relative(self, path: str) -> str | None:
        """From the source root. Of generated files, only a back end's tables are kept, as their .td file."""
        real = Path(path).resolve()
        if real.is_relative_to(self._build):
            if table := _TABLE.fullmatch(str(real.relative_to(self._build))):
                return description_of(self._source, table[1], table[2])
            if not self._source.is_relative_to(self._build):
                return None
        return str(real.relative_to(self._source)) if real.is_relative_to(self._source) else None

    def _text(self, file: str) -> str:
        try:
            return text_of(self._source / file)
        except OSError:
            return ""


def _records(report: Path) -> Iterator[tuple[str, str]]:
    """Each source file's path, with its part of an lcov report."""
    with report.open(errors="surrogateescape") as stream:
        for line in stream:
            if line.startswith("SF:"):
                record = "".join(itertools.takewhile(lambda text: text != "end_of_record\n", stream))
                yield line[3:-1], record
