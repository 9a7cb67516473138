"""``c4py run``: compile tests with one command, run them under stress, and hold them to a model."""

import gc
import math
import secrets
import tempfile
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import click

from c4py import cores
from c4py.bench import Bench, open_bench
from c4py.commands import options
from c4py.commands.output import Output
from c4py.config import load_config
from c4py.judge import case_of, confirm
from c4py.logs import litmus_log, shown_counts, shown_states, state_line, state_object
from c4py.observation import Case, Effort, Observation, Verdict
from c4py.pool import Pool, usable_cores
from c4py.quantities import plural
from c4py.status import Status
from litmus.cat import load_model
from litmus.condition import State, sorted_states
from litmus.errors import InputError
from litmus.syntax import read_test
from litmus.test import Test

_ITERATIONS, _SECONDS = 1_000_000, 5.0
#: Past this, a larger batch saves no time in the compiler, and only takes memory.
_LARGEST_BATCH = 250
#: A batch's results come together, so it runs for about this long at most.
_BATCH_SECONDS = 3.0
_ITERATIONS_A_SECOND = 1e7


@dataclass(frozen=True)
class _Request:
    bench: Bench
    model: str
    effort: Effort
    oracle_seconds: float
    as_json: bool


@dataclass(frozen=True)
class _Answer:
    """Only what is printed leaves a worker: a syntax tree costs more to send than to parse."""

    verdict: Verdict
    fields: dict[str, object]
    text: str


@click.command("run")
@options.tests
@click.option("--cc", required=True, metavar="CMD", help="The compiler and its flags. None is added.")
@click.option("--iterations", type=options.COUNT, help="End each test after this many iterations.")
@click.option("--time", "seconds", type=options.DURATION, help="End each test after this long.")
@options.machine
@options.model
@options.config
@click.option("--seed", type=options.SEED, metavar="N", help="Of the harness's choices. By default random.")
@options.as_json
def command(
    paths: tuple[Path, ...],
    cc: str,
    iterations: int | None,
    seconds: float | None,
    machine_name: str | None,
    model_name: str,
    config_path: Path | None,
    seed: int | None,
    as_json: bool,
) -> Status:
    """Compile tests with exactly CMD, run them under stress, and print their states as litmus7 does.

    A test ends at the first limit that is given. With neither, the limits are 1M iterations and 5s.
    """
    output, config = Output(as_json), load_config(config_path)
    load_model(model_name)
    if not (files := output.test_files(paths)):
        return Status.BAD_INPUT
    bench = open_bench(config.target(cc, machine_name))
    if bench.machine.facts().emulated or bench.machine.facts().cores == 1:
        output.note(f"c4py: {bench.machine.name} runs one thread at a time, so a missing fence cannot show")
    if iterations is None and seconds is None:
        iterations, seconds = _ITERATIONS, _SECONDS
    effort = Effort(iterations, seconds, seed=secrets.randbits(31) if seed is None else seed)
    request = _Request(bench, model_name, effort, max(10.0, config.limits.oracle_seconds), as_json)
    gc.freeze()  # or each worker would scan, and so copy, every module that it inherits
    verdicts: Counter[Verdict] = Counter()
    for path, answer in zip(files, _answers(request, files), strict=True):
        if isinstance(answer, InputError):
            output.bad_file(path, answer)
        else:
            verdicts[answer.verdict] += 1
            output.result(answer.fields, answer.text)
    counts = [f"{verdicts[verdict]:,} {verdict}" for verdict in Verdict if verdicts[verdict]]
    counts += [plural(output.bad_files, "bad file")] if output.bad_files else []
    output.note(f"{plural(verdicts.total() + output.bad_files, 'test')}: {', '.join(counts)}")
    return output.status(any(verdict.failed for verdict in verdicts))


def _answers(request: _Request, files: Sequence[Path]) -> Iterator[_Answer | InputError]:
    """In the order of the files. Workers read and compile side by side, and take turns to run."""
    usable = usable_cores()
    batches = _batches(files, request.effort, len(usable))
    if len(batches) == 1 or len(usable) == 1:
        for batch in batches:
            yield from _answer_batch(request, batch)
        return
    with (
        tempfile.TemporaryDirectory(prefix="c4py-") as locks,
        Pool(len(usable), partial(cores.join_lane, Path(locks), usable)) as pool,
    ):
        for answers in pool.map(partial(_answer_batch, request), batches):
            yield from answers


def _batches(files: Sequence[Path], effort: Effort, workers: int) -> list[Sequence[Path]]:
    """Of even size, and as many as keeps every worker busy to the end."""
    each = min(effort.seconds or math.inf, (effort.iterations or math.inf) / _ITERATIONS_A_SECOND)
    largest = max(1, int(min(_LARGEST_BATCH, _BATCH_SECONDS / each)))
    count = min(len(files), workers * math.ceil(len(files) / largest / workers))
    return [files[len(files) * k // count : len(files) * (k + 1) // count] for k in range(count)]


def _answer_batch(request: _Request, files: Sequence[Path]) -> list[_Answer | InputError]:
    model, bench = load_model(request.model), request.bench
    answers: dict[int, _Answer | InputError] = {}
    cases: dict[int, Case] = {}
    with cores.working():
        for index, path in enumerate(files):
            cores.give_way()
            try:
                test = read_test(path)
                case = case_of(test, model, request.oracle_seconds)
            except InputError as error:
                answers[index] = error
                continue
            if isinstance(case, Case):
                cases[index] = case
            else:
                answers[index] = _answer(request, test, frozenset(), case)
        observations = bench.observe(list(cases.values()), request.effort) if cases else []
        for (index, case), seen in zip(cases.items(), observations, strict=True):
            try:
                answers[index] = _answer(request, case.test, case.allowed, confirm(case, seen, bench))
            except InputError as error:
                answers[index] = error
    return [answers[index] for index in range(len(files))]


def _answer(request: _Request, test: Test, allowed: frozenset[State], seen: Observation) -> _Answer:
    if request.as_json:
        return _Answer(seen.verdict, _fields(test, allowed, seen), "")
    return _Answer(seen.verdict, {}, _log(test, seen))


def _fields(test: Test, allowed: frozenset[State], seen: Observation) -> dict[str, object]:
    counts = shown_counts(test.condition, seen.histogram)
    variables, shown_allowed = test.condition.shown_variables(), set(shown_states(test.condition, allowed))
    fields: dict[str, object] = {
        "test": test.name,
        "file": test.file,
        "verdict": seen.verdict.value,
        "iterations": seen.iterations,
        "seconds": round(seen.seconds, 6),
        "states": [
            {
                "state": state_object(variables, state),
                "count": counts[state],
                "allowed": state in shown_allowed,
            }
            for state in sorted_states(counts)
        ],
        # A filter may hide a forbidden state from the list above, and it is a fault all the same.
        "forbidden": [state_object(test.variables, state) for state in sorted_states(seen.forbidden)],
    }
    if reason := seen.title or seen.message:
        fields["reason"] = reason
    if seen.message not in ("", reason):
        fields["message"] = seen.message
    return fields


def _log(test: Test, seen: Observation) -> str:
    """The verdict comes after litmus7's own lines, where its log tools pass over it."""
    counts = shown_counts(test.condition, seen.histogram)
    log = litmus_log(test.name, test.condition, counts, seen.seconds) if seen.iterations else ""
    reason = seen.title or seen.message
    lines = [
        f"Verdict {test.name} {seen.verdict}" + f": {reason}" * bool(reason),
        *(
            f"Forbidden {test.name} {seen.histogram[state]} {state_line(test.variables, state)}"
            for state in sorted_states(seen.forbidden)
        ),
        *(f"  {line}" for line in seen.message.splitlines() if seen.message != reason),
    ]
    return log + "\n".join(lines) + "\n"
