"""Printout many test files in batches, on every core, and print the answers: for ``run`` and ``check``."""

import gc
import math
import tempfile
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

from c4py.api import results
from c4py.api.batch import Judged, Observer, answer_batch
from c4py.cli.heartbeat import heartbeat
from c4py.cli.output import Output
from c4py.cli.status import Status
from c4py.quantities import plural
from c4py.system.pool import Pool, usable_cores
from harness.observation import Verdict
from litmus.errors import InputError
from litmus.syntax import read_test
from targets.machines import cores

#: The keys that the JSON leaves out where they are empty.
_OPTIONAL = ("kind", "reason", "message", "execution")
_ORDER = (*results.Verdict, Verdict.ABI_MISMATCH)


@dataclass(frozen=True)
class Printout:
    """Only what is printed leaves a worker: a syntax tree costs more to send than to parse."""

    verdict: Verdict | results.Verdict  # only the first knows a mismatch, and only the second ``compiled``
    fields: dict[str, object]
    text: str
    cautions: tuple[str, ...] = ()


Format = Callable[[Judged], Printout]


def answer_files(observer: Observer, result_of: Format, files: Sequence[Path], output: Output) -> Status:
    """Prints each answer in the order of the files, and then a summary."""
    gc.freeze()  # or each worker would scan, and so copy, every module that it inherits
    verdicts: Counter[Verdict | results.Verdict] = Counter()
    with heartbeat(lambda: f"{verdicts.total():,} of {plural(len(files), 'test')} done"):
        for path, answer in zip(files, _answers(observer, result_of, files), strict=True):
            if isinstance(answer, InputError):
                output.bad_file(path, answer)
            else:
                verdicts[answer.verdict] += 1
                output.caution(answer.cautions)
                output.result(answer.fields, answer.text)
    counts = [f"{verdicts[verdict]:,} {verdict}" for verdict in _ORDER if verdicts[verdict]]
    counts += [plural(output.bad_files, "bad file")] if output.bad_files else []
    output.note(f"{plural(verdicts.total() + output.bad_files, 'test')}: {', '.join(counts)}")
    judged = Verdict.OK in verdicts or results.Verdict.COMPILED in verdicts
    return output.status(any(verdict.failed for verdict in verdicts), judged=judged)


def json_fields(result: object) -> dict[str, object]:
    return {key: value for key, value in vars(result).items() if value or key not in _OPTIONAL}


def _cautioned(result_of: Format, judged: Judged) -> Printout:
    return replace(result_of(judged), cautions=tuple(judged.test.cautions))


def _answers(observer: Observer, result_of: Format, files: Sequence[Path]) -> Iterator[Printout | InputError]:
    """Workers read and compile side by side, and take turns to run."""
    usable, answer = (
        usable_cores(),
        partial(answer_batch, observer, read_test, partial(_cautioned, result_of)),
    )
    # Of even size, and as many as keeps every worker busy to the end.
    count = min(len(files), len(usable) * math.ceil(len(files) / observer.largest_batch / len(usable)))
    batches = [files[len(files) * k // count : len(files) * (k + 1) // count] for k in range(count)]
    if len(batches) == 1 or len(usable) == 1:
        for batch in batches:
            yield from answer(batch)
        return
    with (
        tempfile.TemporaryDirectory(prefix="c4py-") as locks,
        Pool(len(usable), partial(cores.join_lane, Path(locks), usable)) as pool,
    ):
        for answers in pool.map(answer, batches):
            yield from answers
