"""Measure a compiler that counts its own calls and basic blocks: ``llvm-coverage``."""

import functools
import os
import shlex
import tempfile
from collections import defaultdict
from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np

from isolate.coverage.launch import fixed_addresses
from isolate.coverage.profile import Invocation, Profile
from litmus.errors import EnvironmentFailure
from targets.machines.janitor import scratch_folder
from targets.machines.process import Completed, run_process
from targets.toolchains.call_counters import VARIABLE
from targets.toolchains.call_index import read_index
from targets.toolchains.record import SourceFunction, Toolchain


class CallMeter:
    def __init__(self, toolchain: Toolchain) -> None:
        self.toolchain = toolchain
        self._command = shlex.split(toolchain.cc)
        self._stamp = self._current()
        index = read_index(Path(self._command[0]))
        self._functions, self._calls, self._lines = index.functions, index.calls, index.lines

    def measure(self, call: Invocation) -> tuple[Completed, Profile]:
        with tempfile.NamedTemporaryFile(dir=scratch_folder()) as counters:
            # Written, not left sparse: on a full disk a hole would crash the compiler.
            counters.write(bytes(8 * (self._lines.blocks + len(self._functions))))
            counters.flush()
            # After a crash clang would preprocess the file again for its report, and that would be counted.
            argv = [*fixed_addresses(), *self._command, "-fno-crash-diagnostics", *call.arguments]
            env = {**os.environ, **call.env, VARIABLE: counters.name}
            done = run_process(argv, b"", call.seconds, call.cwd, env)
            counts = np.fromfile(counters.name, "<i8")
        if self._current() != self._stamp:
            raise EnvironmentFailure(f"{self.toolchain.name} was built again meanwhile; repeat the command")
        calls = counts[self._lines.blocks :]
        ran = np.flatnonzero(calls)
        functions = map(self._functions.__getitem__, ran.tolist())
        return done, Profile(
            dict(zip(functions, calls[ran].tolist(), strict=True)), self._lines.count(counts)
        )

    def callees(self, function: SourceFunction) -> Sequence[SourceFunction]:
        """In the order of its machine code. In a file without lines, inlined callees are missed."""
        return self._graph.get(function, ())

    @functools.cached_property
    def _graph(self) -> Mapping[SourceFunction, Sequence[SourceFunction]]:
        graph = defaultdict(list)
        for caller, callee in self._calls.tolist():
            graph[self._functions[caller]].append(self._functions[callee])
        return graph

    def _current(self) -> tuple[int, int] | None:
        try:
            stat = os.stat(self._command[0])
        except OSError:
            return None
        return stat.st_ino, stat.st_mtime_ns
