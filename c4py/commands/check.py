"""``c4py check``: compile tests, and hold all that their machine code may do to a model."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import click

from c4py.bench import Bench, open_bench
from c4py.checking import Checked, check
from c4py.checking.evidence import picture
from c4py.commands import options
from c4py.commands.batches import Answer, answer_files, reason_fields
from c4py.commands.output import Output
from c4py.config import load_config
from c4py.judge import confirm
from c4py.logs import shown_states, state_line, state_object
from c4py.observation import Case, Effort, Observation, Verdict
from c4py.status import Status
from c4py.target import Partner
from litmus.cat import load_model
from litmus.condition import sorted_states
from litmus.errors import InputError
from litmus.explain import as_text
from litmus.test import Test

#: Enough to hide the start of the compiler, and few enough for answers to come steadily.
_BATCH = 100


@dataclass(frozen=True)
class _Request:
    bench: Bench
    model: str
    oracle_seconds: float
    effort: Effort

    def answers(self, cases: Sequence[Case]) -> Iterator[Answer | InputError]:
        for case, checked in zip(cases, check(cases, self.bench, self.effort), strict=True):
            try:
                yield _answer(case.test, confirm(case, checked.seen, self._blamed(checked)), checked)
            except InputError as error:
                yield error

    def unjudged(self, test: Test, seen: Observation) -> Answer:
        return _answer(test, seen, None)

    def _blamed(self, checked: Checked) -> Bench:
        failure = checked.build.failure()
        return replace(self.bench, base=failure[0]) if failure else self.bench


@click.command("check")
@options.tests
@click.option(
    "--cc",
    "commands",
    required=True,
    multiple=True,
    metavar="CMD",
    help="The compiler and its flags. None is added. Several are mixed.",
)
@click.option(
    "--time", "seconds", type=options.DURATION, default="10s", help="Give a test up after this long (10s)."
)
@options.model
@options.config
@options.as_json
def command(
    paths: tuple[Path, ...],
    commands: tuple[str, ...],
    seconds: float,
    model_name: str,
    config_path: Path | None,
    as_json: bool,
) -> Status:
    """Compile tests with exactly CMD, and explore every execution that the processor allows their code.

    Nothing is linked or run, so CMD need only write an object file. With several --cc, threads and single
    atomic operations are also taken from different compilers, in every way.
    """
    output, config = Output(as_json), load_config(config_path)
    load_model(model_name)
    if not (files := output.test_files(paths)):
        return Status.BAD_INPUT
    first, *others = dict.fromkeys(commands)
    bench = open_bench(replace(config.target(first), method="check", partners=tuple(map(Partner, others))))
    effort = Effort(seconds=seconds, mixes=None)
    request = _Request(bench, model_name, max(seconds, config.limits.oracle_seconds), effort)
    return answer_files(request, files, _BATCH, output)


def _answer(test: Test, seen: Observation, checked: Checked | None) -> Answer:
    states, forbidden = shown_states(test.condition, seen.histogram), sorted_states(seen.forbidden)
    execution = as_text(picture(checked)) if checked and checked.witness else ""
    fields: dict[str, object] = {
        "test": test.name,
        "file": test.file,
        "verdict": seen.verdict.plain.value,
        **({"kind": seen.verdict.value} if seen.verdict.failed else {}),
        "states": [state_object(test.condition.shown_variables(), state) for state in states],
        # A filter may hide a forbidden state from the list above, and it is a fault all the same.
        "forbidden": [state_object(test.variables, state) for state in forbidden],
        **reason_fields(seen),
        **({"execution": execution} if execution else {}),
        **({"mixes": checked.mixes} if checked and len(checked.build.compilers) > 1 else {}),
    }
    mismatch = seen.verdict is Verdict.ABI_MISMATCH
    reason = f"{seen.verdict}; no compiler shows it alone" if mismatch else seen.title or seen.message
    lines = [
        f"Verdict {test.name} {seen.verdict.plain}" + f": {reason}" * bool(reason),
        *(f"Forbidden {test.name} {state_line(test.variables, state)}" for state in forbidden),
        *(f"  {line}" for line in seen.message.splitlines() if seen.message != reason),
        *(f"  {line}".rstrip() for line in ["", *execution.splitlines(), ""] if execution),
    ]
    return Answer(seen.verdict, fields, "\n".join(lines))
