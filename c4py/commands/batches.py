"""Answer many test files in batches, on every core: the part that ``run`` and ``check`` have in common."""

import gc
import math
import tempfile
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Protocol

from c4py import cores
from c4py.commands.output import Output
from c4py.judge import case_of
from c4py.observation import Case, Observation, Verdict
from c4py.pool import Pool, usable_cores
from c4py.quantities import plural
from c4py.status import Status
from litmus.cat import load_model
from litmus.errors import InputError
from litmus.syntax import read_test
from litmus.test import Test

#: Past this, a larger batch saves no time in the compiler, and only takes memory.
LARGEST_BATCH = 250


@dataclass(frozen=True)
class Answer:
    """Only what is printed leaves a worker: a syntax tree costs more to send than to parse."""

    verdict: Verdict
    fields: dict[str, object]
    text: str


class Request(Protocol):
    @property
    def model(self) -> str: ...

    @property
    def oracle_seconds(self) -> float: ...

    def answers(self, cases: Sequence[Case]) -> Iterator[Answer | InputError]:
        """One for each case."""

    def unjudged(self, test: Test, seen: Observation) -> Answer:
        """For a test that is racy, or beyond the oracle."""


def answer_files(request: Request, files: Sequence[Path], largest: int, output: Output) -> Status:
    """Prints each answer in the order of the files, and then a summary."""
    gc.freeze()  # or each worker would scan, and so copy, every module that it inherits
    verdicts: Counter[Verdict] = Counter()
    for path, answer in zip(files, _answers(request, files, largest), strict=True):
        if isinstance(answer, InputError):
            output.bad_file(path, answer)
        else:
            verdicts[answer.verdict] += 1
            output.result(answer.fields, answer.text)
    counts = [f"{verdicts[verdict]:,} {verdict}" for verdict in Verdict if verdicts[verdict]]
    counts += [plural(output.bad_files, "bad file")] if output.bad_files else []
    output.note(f"{plural(verdicts.total() + output.bad_files, 'test')}: {', '.join(counts)}")
    return output.status(any(verdict.failed for verdict in verdicts))


def reason_fields(seen: Observation) -> dict[str, object]:
    reason = seen.title or seen.message
    fields = {"reason": reason, "message": seen.message if seen.message != reason else ""}
    return {key: text for key, text in fields.items() if text}


def _answers(request: Request, files: Sequence[Path], largest: int) -> Iterator[Answer | InputError]:
    """Workers read and compile side by side, and take turns to run."""
    usable = usable_cores()
    # Of even size, and as many as keeps every worker busy to the end.
    count = min(len(files), len(usable) * math.ceil(len(files) / largest / len(usable)))
    batches = [files[len(files) * k // count : len(files) * (k + 1) // count] for k in range(count)]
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


def _answer_batch(request: Request, files: Sequence[Path]) -> list[Answer | InputError]:
    model = load_model(request.model)
    answers: dict[int, Answer | InputError] = {}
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
                answers[index] = request.unjudged(test, case)
        if cases:
            answers.update(zip(cases, request.answers(list(cases.values())), strict=True))
    return [answers[index] for index in range(len(files))]
