"""Answer many test files in batches, on every core, and print the answers: for ``run`` and ``check``."""

import gc
import itertools
import math
import tempfile
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

from c4py.api import results
from c4py.api.batch import Judged, Observer, answer_batch
from c4py.cli.heartbeat import heartbeat
from c4py.cli.output import Output
from c4py.cli.printout import Printout
from c4py.cli.programs import program_answer
from c4py.cli.status import Status
from c4py.quantities import plural
from c4py.system.pool import Pool, usable_cores
from harness.observation import Verdict
from harness.programs.program import WholeProgram, suffix_of
from harness.programs.search import Progress
from litmus.errors import InputError
from litmus.syntax import read_test
from targets.machines import cores

_ORDER = (*results.Verdict, Verdict.ABI_MISMATCH)
#: More objects than a batch holds. They die with it, so the collector would walk them in vain.
_YOUNG_OBJECTS = 500_000


Format = Callable[[Judged], Printout]


def answer_files(
    files: Sequence[Path],
    observer: Callable[[], Observer],
    result_of: Format,
    answer_program: Callable[[WholeProgram, Progress], Printout],
    output: Output,
) -> Status:
    """Prints each answer in the order of the files, and then a summary."""
    verdicts: Counter[Verdict | results.Verdict] = Counter()
    progress, is_program = Progress(), {path: bool(suffix_of(path)) for path in files}
    tests = [path for path in files if not is_program[path]]
    answers = _answers(observer(), result_of, tests) if tests else iter(())
    gc.freeze()  # or each worker would scan, and so copy, every module that it inherits
    with heartbeat(lambda: progress.text or f"{verdicts.total():,} of {plural(len(files), 'test')} done"):
        for path in files:
            answer = program_answer(path, answer_program, progress) if is_program[path] else next(answers)
            if isinstance(answer, InputError):
                output.bad_file(path, answer)
            else:
                verdicts[answer.verdict] += 1
                output.caution(answer.cautions)
                output.result(answer.fields, answer.text)
        next(answers, None)  # ends the workers
    counts = [f"{verdicts[verdict]:,} {verdict}" for verdict in _ORDER if verdicts[verdict]]
    counts += [plural(output.bad_files, "bad file")] if output.bad_files else []
    output.note(f"{plural(verdicts.total() + output.bad_files, 'test')}: {', '.join(counts)}")
    judged = Verdict.OK in verdicts or results.Verdict.COMPILED in verdicts
    failed = Verdict.ASSERTION_FAILS in verdicts or any(verdict.failed for verdict in verdicts)
    return output.status(failed, judged=judged)


def _cautioned(result_of: Format, judged: Judged) -> Printout:
    return replace(result_of(judged), cautions=tuple(judged.test.cautions))


def _answers(observer: Observer, result_of: Format, files: Sequence[Path]) -> Iterator[Printout | InputError]:
    """Workers read and compile side by side, and take turns to run."""
    gc.set_threshold(_YOUNG_OBJECTS)
    usable, answer = (
        usable_cores(),
        partial(answer_batch, observer, read_test, partial(_cautioned, result_of)),
    )
    workers = min(len(usable), len(files))
    count = math.ceil(len(files) / observer.largest_batch / workers)
    rounds = [files[len(files) * k // count : len(files) * (k + 1) // count] for k in range(count)]
    if workers == 1:
        for batch in rounds:
            yield from answer(batch)
        return
    # Neighbouring files are alike, so workers that take them in turn end together.
    batches = [part[worker::workers] for part in rounds for worker in range(workers)]
    with (
        tempfile.TemporaryDirectory(prefix="c4py-") as locks,
        Pool(
            len(usable), partial(cores.join_lane, Path(locks), usable) if observer.bench.target.runs else None
        ) as pool,
    ):
        answered = pool.map(answer, batches)
        for part in rounds:
            answers = list(itertools.islice(answered, workers))
            yield from (answers[at % workers][at // workers] for at in range(len(part)))
