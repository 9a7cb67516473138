"""Hold the states of a test's IR to those of our C oracle. Unoptimised IR must have just the same."""

import argparse
import random
import time
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import count, islice
from pathlib import Path

from c4py.campaign.subjects import EARLY_JOBS, steps_for
from c4py.config import Config
from harness.bench import Bench, open_bench
from harness.judge import case_of
from harness.observation import Case, Effort, Observation, Verdict
from harness.target import Target
from litmus.atomics import Kind
from litmus.cat import load_model
from litmus.condition import State
from litmus.generator import stream
from litmus.oracle.c.objects import has_padding
from litmus.oracle.c.program import CProgram
from litmus.oracle.solve import unfold_enough
from litmus.test import Test
from litmus.unknown import Cause
from targets.compilers.support import supports
from transforms import grow

_BATCH = 50
#: Jobs this early draw on the shapes that z3 enumerates within seconds.
_JOBS = 8
_FLAG = " -emit-llvm"
_EQUAL, _STRONG = "equal", "equal, but that a weak compare-exchange became a strong one"
_PADDING = "fewer states, where C lets a compare-exchange fail on padding"
_FAULT = "forbidden or endless, and so is its machine code"
EXPLAINED = {_EQUAL, _STRONG, _PADDING, _FAULT}


def cases(bench: Bench, seed: int) -> Iterator[Case]:
    """As a campaign's first jobs draw and grow them. A grown test has the states that the oracle gives it."""
    rng, model, capabilities = random.Random(seed), load_model("c11"), supports(bench.base, None)
    for job in count():
        tests = stream(model, rng.getrandbits(31), job % _JOBS, capabilities, layout=bench.language.layout)
        for made in islice(tests, _BATCH):
            if not (steps := steps_for(rng, Config.steps, EARLY_JOBS - 1)):
                yield Case(made.test, made.states, made.waits)
                continue
            grown = grow(made.test, rng.getrandbits(63), steps, capabilities=capabilities)
            if isinstance(case := case_of(grown.test, model), Case):
                yield case


def result_of(bench: Bench, case: Case, seen: Observation, effort: Effort) -> str:
    """A difference is the compiler's own if its machine code, which is read by other means, has it too."""
    own = bench.own(case)
    if seen.verdict is Verdict.OK:
        if seen.histogram.keys() == own.allowed:
            return _EQUAL
        if seen.histogram.keys() >= _if_strong(own.test):
            return _STRONG
        swapped = (each.type for each in own.test.typed.atomics.values() if each.kind is Kind.CAS)
        return _PADDING if any(each and has_padding(each) for each in swapped) else "fewer states"
    result = f"unknown: {seen.reason.gist}" if seen.reason else seen.verdict.value
    if bench.base.arch.checked:
        (compiled,) = bench.with_cc(bench.base.text.removesuffix(_FLAG)).observe([case], effort)
        endless = [each.reason and each.reason.cause is Cause.ENDLESS for each in (seen, compiled)]
        if compiled.forbidden & seen.forbidden or all(endless):
            return _FAULT
    return result


def _if_strong(test: Test) -> set[State]:
    """libatomic has no weak compare-exchange."""
    model = load_model("c11")
    program = CProgram(test, model)
    unfolded, _ = unfold_enough(program, model, time.thread_time() + 10)
    rows, _ = unfolded.explorer.states(unfolded.finished | dict.fromkeys(unfolded.graph.spurious, False))
    return set(map(program.state, rows))


def compare(bench: Bench, batch: Sequence[Case], out: Path, seconds: float) -> Counter[str]:
    """The tests that differ are saved."""
    results, effort = Counter[str](), Effort(seconds=seconds)
    for case, seen in zip(batch, bench.observe(batch, effort), strict=True):
        results[result := result_of(bench, case, seen, effort)] += 1
        if result != _EQUAL:
            out.mkdir(parents=True, exist_ok=True)
            path = out / f"{len(list(out.iterdir()))}.litmus"
            path.write_text(case.test.text)
            print(f"{path}: {result}", flush=True)
    return results


def main(arguments: Sequence[str] | None = None) -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--cc", default="clang -O0", help="-emit-llvm is added")
    parser.add_argument("--count", type=int, default=2000)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--time", type=float, default=10.0, help="CPU seconds for a test")
    parser.add_argument("--out", type=Path, default=Path("c4py-out/ir"), help="for the tests that differ")
    options = parser.parse_args(arguments)
    bench = open_bench(Target(options.cc + _FLAG, method="check"))
    drawn, results, spent = islice(cases(bench, options.seed), options.count), Counter[str](), 0.0
    while batch := list(islice(drawn, _BATCH)):
        started = time.process_time()
        results += compare(bench, batch, options.out, options.time)
        spent += time.process_time() - started
    for result, number in results.most_common():
        print(f"{number:6}  {result}")
    print(f"{1000 * spent / options.count:.0f} ms of CPU for each test's IR, without the compiler")
    return int(not results.keys() <= EXPLAINED)


if __name__ == "__main__":
    raise SystemExit(main())
