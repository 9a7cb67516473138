"""``c4py run``: compile tests with one command, run them under stress, and hold them to a model."""

import math
import secrets
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import click

from c4py.bench import Bench, open_bench
from c4py.commands import options
from c4py.commands.batches import LARGEST_BATCH, Answer, answer_files, reason_fields
from c4py.commands.output import Output
from c4py.config import load_config
from c4py.judge import confirm
from c4py.logs import litmus_log, shown_counts, shown_states, state_line, state_object
from c4py.observation import Case, Effort, Observation
from c4py.status import Status
from litmus.cat import load_model
from litmus.condition import State, sorted_states
from litmus.errors import InputError
from litmus.test import Test

_ITERATIONS, _SECONDS = 1_000_000, 5.0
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

    def answers(self, cases: Sequence[Case]) -> Iterator[Answer | InputError]:
        for case, seen in zip(cases, self.bench.observe(cases, self.effort), strict=True):
            try:
                yield self._answer(case.test, case.allowed, confirm(case, seen, self.bench))
            except InputError as error:
                yield error

    def unjudged(self, test: Test, seen: Observation) -> Answer:
        return self._answer(test, frozenset(), seen)

    def _answer(self, test: Test, allowed: frozenset[State], seen: Observation) -> Answer:
        if self.as_json:
            return Answer(seen.verdict, _fields(test, allowed, seen), "")
        return Answer(seen.verdict, {}, _log(test, seen))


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
    each = min(seconds or math.inf, (iterations or math.inf) / _ITERATIONS_A_SECOND)
    return answer_files(request, files, max(1, int(min(LARGEST_BATCH, _BATCH_SECONDS / each))), output)


def _fields(test: Test, allowed: frozenset[State], seen: Observation) -> dict[str, object]:
    counts = shown_counts(test.condition, seen.histogram)
    variables, shown_allowed = test.condition.shown_variables(), set(shown_states(test.condition, allowed))
    return {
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
        **reason_fields(seen),
    }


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
