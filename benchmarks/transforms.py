"""The transforms: their speed, their soundness, and how much more of a compiler they reach."""

import argparse
import itertools
import random
import re
import subprocess
import sys
import tempfile
import time
from collections import Counter
from collections.abc import Sequence, Set
from dataclasses import replace
from functools import cache
from pathlib import Path

from benchmarks.compilers import present
from benchmarks.sanitizers import CLEAN, reports
from litmus.capabilities import ALL, Capabilities
from litmus.cat import load_model
from litmus.condition import State
from litmus.emit import HEADER, emit
from litmus.errors import InputError, OverLimit
from litmus.generator import stream
from litmus.oracle import outcomes
from litmus.requirements import required_by
from litmus.syntax import find_tests, read_test
from litmus.test import Test
from litmus.types import real_type
from litmus.unknown import Cause
from litmus.validity import check_test
from transforms import grow

STEPS = 100
#: What a campaign gives the oracle to confirm a finding.
ORACLE_SECONDS = 10.0
COMPILERS = ("gcc", "clang-14")
COUNTS = {"speed": 500, "shares": 500, "soundness": 10_000, "sanitizers": 500, "reach": 20}
#: The first has every capability. The second takes what a bug of the first keeps it from compiling.
SANITIZING = ("clang-19", "gcc")
_BATCH = 50
_CAPABILITIES = (*[ALL] * 4, *[replace(ALL, atomic128=False)] * 2, replace(ALL, gnu_builtins=False))
#: The generator's later jobs draw on more shapes.
_JOB = 12


def _judged(test: Test) -> bool:
    found = outcomes(test, load_model("c11"), ORACLE_SECONDS)
    return not found.racy and not found.unknown


def sources(paths: Sequence[Path], count: int, seed: int) -> list[Test]:
    """Generated tests, and as many race-free ones from ``paths``. A long run grows each several times."""
    count, files = min(count, 1000), list(find_tests(paths))
    drawn = random.Random(seed).sample(files, len(files))
    given = list(itertools.islice(filter(_judged, map(read_test, drawn)), count // 2))
    generated = stream(load_model("c11"), seed, _JOB, ALL)
    tests = [*given, *(each.test for each in itertools.islice(generated, count - len(given)))]
    return random.Random(seed).sample(tests, len(tests))


def speed(tests: Sequence[Test], count: int, seed: int) -> bool:
    started, printing, lines = time.process_time(), 0.0, 0
    for index in range(count):
        grown = grow(tests[index % len(tests)], seed + index, STEPS, capabilities=ALL).test
        printing -= time.process_time()
        lines += grown.text.count("\n")
        printing += time.process_time()
    total = time.process_time() - started
    print(f"speed: {count / (total - printing):.0f} subjects of {STEPS} steps a second on one core")
    print(f"speed: {count / total:.0f} a second with printing; {lines / count:.0f} lines each")
    return True


def shares(tests: Sequence[Test], count: int, seed: int) -> bool:
    """How many subjects get from growing what slows their checks or their runs."""
    gained = Counter[str]()
    for index in range(count):
        test = tests[index % len(tests)]
        gained.update(_costly(grow(test, seed + index, STEPS, capabilities=ALL).test) - _costly(test))
    for feature, number in gained.most_common():
        print(f"shares: {number / count:.1%} of {count} subjects gain {feature}")
    return True


def _costly(test: Test) -> set[str]:
    typed = test.typed
    features = {
        "an atomic that may need libatomic": required_by(test).any_size,
        "floating-point code": any(map(real_type, typed.node_types.values())),
        "the heap": typed.allocations,
        "a named location": typed.named_locations,
    }
    return {name for name, found in features.items() if found}


@cache
def _allowed(test: Test) -> Set[State]:
    return outcomes(test, load_model("c11"), ORACLE_SECONDS).states


def _judge(test: Test, grown: Test) -> str:
    try:
        found = outcomes(check_test(grown), load_model("c11"), ORACLE_SECONDS)
    except InputError as error:
        return f"{'undecided' if isinstance(error, OverLimit) else 'UNSOUND'} ({error.cause})"
    if found.racy or found.states - _allowed(test):
        return "UNSOUND (race)" if found.racy else "UNSOUND (new state)"
    if found.unknown:
        return (
            f"{'UNSOUND' if found.unknown.cause is Cause.UNDEFINED else 'undecided'} ({found.unknown.gist})"
        )
    return "same states" if found.states == _allowed(test) else "fewer states"


@cache
def _folder() -> Path:
    return Path(tempfile.mkdtemp(prefix="c4py-transforms-"))


def _keep(test: Test, verdict: str) -> None:
    path = _folder() / f"{test.name}.litmus"
    path.write_text(test.text)
    print(f"{path}: {verdict}", file=sys.stderr)


def soundness(tests: Sequence[Test], count: int, seed: int) -> bool:
    verdicts, seconds = Counter[str](), []
    for index in range(count):
        test, can = tests[index % len(tests)], _CAPABILITIES[(seed + index) % len(_CAPABILITIES)]
        grown = grow(test, seed + index, STEPS, capabilities=can).test
        _allowed(test)
        started = time.process_time()
        verdicts[verdict := _judge(test, grown)] += 1
        seconds.append(time.process_time() - started)
        if not verdict.endswith("states"):
            _keep(grown, verdict)
        if len(seconds) % 500 == 0:
            print(f"soundness: after {len(seconds)}: {dict(verdicts)}", file=sys.stderr)
    for verdict, number in verdicts.most_common():
        print(f"soundness: {number} of {count} subjects ({number / count:.2%}): {verdict}")
    seconds.sort()
    median, tail = (1000 * seconds[int(share * count)] for share in (0.5, 0.99))
    print(f"soundness: the oracle's median is {median:.0f} ms, and its 99th percentile {tail:.0f} ms")
    return not any(verdict.startswith("UNSOUND") for verdict in verdicts)


def sanitizers(tests: Sequence[Test], count: int, seed: int) -> bool:
    verdicts = {name: Counter[str]() for name in ("undefined,address", "thread")}
    compilers = list(present(SANITIZING))
    for start in range(0, count if compilers else 0, _BATCH):
        numbers = range(start, min(count, start + _BATCH))
        batch = [grow(tests[n % len(tests)], seed + n, STEPS, capabilities=ALL).test for n in numbers]
        with tempfile.TemporaryDirectory(prefix="c4py-") as folder:
            for name, counts in verdicts.items():
                for test, report in reports(compilers, name, batch, Path(folder, "run")):
                    counts[report.partition("\n")[0]] += 1
                    if not report.startswith(CLEAN):
                        _keep(test, report)
    for name, counts in verdicts.items():
        print(f"sanitizers: -fsanitize={name}: {dict(counts)} of {count} subjects")
    return all(verdict.startswith(CLEAN) for counts in verdicts.values() for verdict in counts)


def _functions(compiler: str, source: Path) -> int:
    """Those that run in the compiler proper. Callgrind knows by its address one that has no name."""
    with tempfile.TemporaryDirectory(prefix="c4py-") as folder:
        valgrind = ["valgrind", "--tool=callgrind", "--trace-children=yes", "--separate-recs=1"]
        command = [
            *valgrind,
            f"--callgrind-out-file={folder}/%p",
            compiler,
            "-O2",
            "-w",
            "-S",
            "-o",
            "-",
            str(source),
        ]
        subprocess.run(command, capture_output=True, check=True)
        profiles = (path.read_text(errors="replace") for path in Path(folder).iterdir())
        return max(len(set(re.findall(r"^fn=\((\d+)\)", text, re.MULTILINE))) for text in profiles)


def _passes(compiler: str, source: Path) -> int | None:
    """LLVM's passes that change the code. GCC has no such report."""
    if "clang" not in compiler:
        return None
    command = [compiler, "-O2", "-w", "-mllvm", "-print-changed=quiet", "-S", "-o", "-", str(source)]
    report = subprocess.run(command, capture_output=True, text=True, check=True).stderr
    return len(set(re.findall(r"^\*\*\* IR Dump After (.+?) on ", report, re.MULTILINE)))


def reach(tests: Sequence[Test], count: int, seed: int) -> bool:
    if not any(present(["valgrind"])):
        return True
    compilers = list(present(COMPILERS))
    tests = [test for test in tests if Capabilities(atomic128=True).meets(required_by(test))][:count]
    print("| Compiler, at -O2 | Input | Functions run | Passes that change the code |\n|---|---|---|---|")
    inputs = {
        "no test": [],
        f"{len(tests)} tests": tests,
        f"the same, grown by {STEPS} steps": [grow(test, seed, STEPS).test for test in tests],
    }
    with tempfile.TemporaryDirectory(prefix="c4py-") as folder:
        source = Path(folder, "tests.c")
        for compiler, (label, batch) in itertools.product(compilers, inputs.items()):
            source.write_text(HEADER + "".join(emit(test, f"t{n}_").source for n, test in enumerate(batch)))
            functions, passes = _functions(compiler, source), _passes(compiler, source)
            print(f"| {compiler} | {label} | {functions:,} | {'' if passes is None else passes} |")
    return True


def main(arguments: Sequence[str] = ()) -> None:
    parts = {
        "speed": speed,
        "shares": shares,
        "sanitizers": sanitizers,
        "soundness": soundness,
        "reach": reach,
    }
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "tests", nargs="*", type=Path, help="files or folders to grow, beside generated tests"
    )
    parser.add_argument("--only", choices=parts, action="append", help="by default, every part")
    parser.add_argument("--count", type=int, help=f"subjects; by default {COUNTS}")
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args(arguments)
    counts = {name: options.count or COUNTS[name] for name in options.only or parts}
    tests = sources(options.tests, max(100, *counts.values()), options.seed)
    if failed := [name for name, count in counts.items() if not parts[name](tests, count, options.seed)]:
        sys.exit(f"failed: {', '.join(failed)}")


if __name__ == "__main__":
    main(sys.argv[1:])
