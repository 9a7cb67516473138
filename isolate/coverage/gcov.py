"""Measure a compiler that was built with ``--coverage``."""

import functools
import math
import os
import re
import shlex
import tempfile
from collections import defaultdict
from collections.abc import Collection, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from isolate.coverage.callees import named_in
from isolate.coverage.gcov_files import Counters, read_counters, spans
from isolate.coverage.gcov_indexer import load_index
from isolate.coverage.gcov_names import demangled
from isolate.coverage.gcov_traces import Trace, read_trace
from isolate.coverage.launch import build_preload
from isolate.coverage.profile import FRONT_END, OTHER_PASSES, Invocation, PassTrace, Profile, unnumbered
from litmus.errors import EnvironmentFailure
from targets.machines.janitor import scratch_folder
from targets.machines.process import Completed, run_process
from targets.toolchains.record import SourceFunction, Toolchain

#: For writing the counters, after the compile has been stopped.
_GRACE_SECONDS = 5.0


class GcovMeter:
    def __init__(self, toolchain: Toolchain) -> None:
        self.toolchain = toolchain
        self._index = load_index(Path(toolchain.source), Path(toolchain.build))
        self._objects = {name: number for number, name in enumerate(self._index.objects)}
        # Without it there is still coverage, though not by pass.
        self._tracer = build_preload("tracer.c") if toolchain.family == "gcc" else None

    def measure(self, call: Invocation) -> tuple[Completed, Profile]:
        done, traces = self._run(call)
        return done, self._profile([(trace, each) for trace in traces for _, each in trace.stretches])

    def trace(self, call: Invocation, passes: Collection[str]) -> PassTrace | None:
        arguments, env = [*call.arguments, "-ftime-report"], {**call.env, "C4PY_PASSES": " ".join(passes)}
        done, traces = self._run(call._replace(arguments=arguments, env=env))
        if not (traces := [trace for trace in traces if trace.program]):
            return None
        wanted, parts = {FRONT_END, *map(unnumbered, passes)}, defaultdict(list)
        for trace in traces:
            for title, counters in trace.stretches:
                name = unnumbered(title)
                parts[name if name in wanted else OTHER_PASSES].append((trace, counters))
        profiles = {name: self._profile(each) for name, each in parts.items()}
        return PassTrace(profiles, () if done.ok else _named(traces[-1]))

    def callees(self, function: SourceFunction) -> Sequence[SourceFunction]:
        """The notes name no callee, so these are the functions whose names its source calls."""
        try:
            lines = Path(self.toolchain.source, function.file).read_text(errors="replace").split("\n")
        except OSError:
            return ()
        body = re.sub(
            r"(?s)/\*.*?\*/|//[^\n]*", "", "\n".join(lines[function.first_line : function.last_line])
        )
        return named_in(body, function, self._by_name)

    @functools.cached_property
    def _by_name(self) -> dict[str, list[SourceFunction]]:
        found = defaultdict(list)
        for function in dict.fromkeys(self._index.functions):
            found[function.name.rpartition("::")[2]].append(function)
        return found

    def _run(self, call: Invocation) -> tuple[Completed, list[Trace]]:
        """Each compile has its own folder for counters. The files that gcov wrote make the first trace."""
        with tempfile.TemporaryDirectory(dir=scratch_folder(), ignore_cleanup_errors=True) as folder:
            added = {"GCOV_PREFIX": folder, "GCOV_PREFIX_STRIP": "0", "LC_ALL": "C", "TMPDIR": folder}
            limit = seconds = call.seconds
            if self._tracer:
                seconds = math.ceil(seconds)
                added |= {"LD_PRELOAD": str(self._tracer), "C4PY_SECONDS": str(seconds)}
                limit = seconds + _GRACE_SECONDS
            argv = [*shlex.split(self.toolchain.cc), *call.arguments]
            done = run_process(argv, b"", limit, call.cwd, {**os.environ, **call.env, **added})
            paths = [f"{top}/{n}" for top, _, names in os.walk(folder) for n in names if n.endswith(".gcda")]
            traces = [Trace(paths, [(FRONT_END, read_counters(paths))])]
            traces += map(read_trace, sorted(Path(folder).glob("*.trace")))
        late = done.seconds > seconds and not done.ok
        return replace(done, status=None, timed_out=True) if late else done, traces

    def _object(self, counters: str) -> int:
        """By the end of its path, since a build can be moved."""
        parts = counters.removesuffix(".gcda").split("/")
        ends = ("/".join(parts[at:]) for at in range(len(parts)))
        return next((self._objects[end] for end in ends if end in self._objects), len(self._objects))

    def _profile(self, stretches: Sequence[tuple[Trace, Counters]]) -> Profile:
        objects = [
            np.array([*map(self._object, trace.objects)], np.int64)[each.files] for trace, each in stretches
        ]
        idents, checksums, lengths, values = (
            np.concatenate([getattr(each, name) for _, each in stretches])
            for name in ("idents", "checksums", "lengths", "values")
        )
        graphs, column = self._index.graphs(np.concatenate(objects), idents), self._index.columns
        known = graphs >= 0
        differs = (column["graph.checksum"][graphs] != checksums) | (
            column["graph.counters"][graphs] != lengths
        )
        if differs[known].any():
            raise self._stale()
        starts = np.cumsum(lengths) - lengths
        return self._index.profile(graphs[known], values[spans(starts[known], lengths[known])])

    def _stale(self) -> EnvironmentFailure:
        return EnvironmentFailure(f"the notes in {self.toolchain.build} are not those of {self.toolchain.cc}")


def _named(trace: Trace) -> tuple[str, ...]:
    done = run_process(["addr2line", "--functions", "--exe", trace.program, *dict.fromkeys(trace.frames)])
    symbols = done.stdout.decode(errors="replace").splitlines()[::2]
    return tuple(name for name in demangled(symbols) if name not in ("", "??"))
