"""Reduce real crashes and miscompiles, beside C-Vise or llvm-reduce with the same test and the same CPU time.

    python -m benchmarks.files CASES.jsonl [--seconds 8] [--set NAME] [--only ours|tool]

Each line has a ``set``, a ``file`` beside the list, and its ``cc``. Both reducers get one worker.
"""

import argparse
import json
import os
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from time import time

from c4py.triage.reduction.crashes import SameCrash
from c4py.triage.reduction.sources import reduce_source
from c4py.triage.reduction.tools import run_tool, tool_for
from c4py.triage.user_files import FileFailure, failure_in
from isolate.inputs.source_files import open_source_file
from isolate.judging.miscompiles import SameMiscompile

_NEVER = 3600.0


def cpu_seconds(process: int) -> float:
    """Of a process and all below it, ended or not."""
    total = 0.0
    with suppress(OSError):
        fields = Path(f"/proc/{process}/stat").read_text().rpartition(")")[2].split()
        total = sum(map(int, fields[11:15])) / os.sysconf("SC_CLK_TCK")
        for children in Path(f"/proc/{process}/task").glob("*/children"):
            total += sum(cpu_seconds(int(child)) for child in children.read_text().split())
    return total


def by_us(failure: FileFailure, interesting: Callable[[str], bool]) -> list[str]:
    return reduce_source(failure.source, failure.compiler.source, interesting, time() + _NEVER).history


def by_tool(failure: FileFailure, interesting: Callable[[str], bool]) -> Iterator[str]:
    def fails(sources: Sequence[str]) -> list[bool]:
        return list(map(interesting, sources))

    if not (tool := tool_for(failure.compiler, failure.compiler.source)):
        raise SystemExit(f"no reducer is installed for {failure.file.path}")
    with suppress(TimeoutError):
        yield from run_tool(tool, failure.source, fails, time() + _NEVER, 1)


def measure(failure: FileFailure, reducer: str, seconds: float) -> dict[str, object]:
    same: Callable[[str], bool]
    if failure.reference:
        same = SameMiscompile(failure.source, failure.compiler, failure.reference, failure.seconds)
    else:
        same = SameCrash(failure)
    began, spent, tests = cpu_seconds(os.getpid()), 0.0, 0

    def interesting(source: str) -> bool:
        nonlocal spent, tests
        spent, tests = max(spent, cpu_seconds(os.getpid()) - began), tests + 1
        if spent > seconds:
            raise TimeoutError
        return same(source)

    found = by_us(failure, interesting) if reducer == "ours" else by_tool(failure, interesting)
    best = min([failure.source, *found], key=len)
    return {"reducer": reducer, "characters": len(best), "cpu": round(spent, 1), "tests": tests, "text": best}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cases", type=Path)
    parser.add_argument("--seconds", type=float, default=8.0)
    parser.add_argument("--set")
    parser.add_argument("--only", choices=["ours", "tool"])
    arguments = parser.parse_args()
    for case in map(json.loads, arguments.cases.read_text().splitlines()):
        if arguments.set not in (None, case["set"]):
            continue
        failure = failure_in(open_source_file(arguments.cases.parent / case["file"]), case["cc"], None, 10.0)
        if not failure:
            raise SystemExit(f"{case['file']} does not fail")
        for reducer in [arguments.only] if arguments.only else ["ours", "tool"]:
            result = measure(failure, reducer, arguments.seconds)
            print(json.dumps({**case, "before": len(failure.source), **result}), flush=True)


if __name__ == "__main__":
    main()
