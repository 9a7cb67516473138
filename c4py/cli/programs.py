"""Print the answers about whole programs."""

import json
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path

from c4py.api.results import CheckResult, Outcomes, RunResult, State
from c4py.cli.printout import Printout, json_fields
from c4py.quantities import plural
from harness.programs.program import WholeProgram, read_program
from harness.programs.search import Progress
from litmus.errors import InputError


def program_answer(
    path: Path, answer: Callable[[WholeProgram, Progress], Printout], progress: Progress
) -> Printout | InputError:
    """A bad file does not stop the rest, as a bad command does."""
    try:
        return answer(read_program(path), progress)
    except InputError as error:
        if error.file != str(path):
            raise
        return error
    finally:
        progress.text = ""


def outcomes_printout(result: Outcomes) -> Printout:
    states = [f"States {len(result.states)}", *_state_lines("", result.states)]
    lines = [f"Test {result.test}", *states, _verdict_line(result), *_indented(result.execution)]
    return Printout(result.verdict, json_fields(result), "\n".join(lines))


def check_printout(result: CheckResult) -> Printout:
    fields = {key: value for key, value in json_fields(result).items() if key not in ("mixes", "holds")}
    lines = [*_judgement(result), *_indented(result.execution)]
    return Printout(result.verdict, fields, "\n".join(lines))


def run_printout(result: RunResult) -> Printout:
    rows = [f"{row.count:<6}{':' if row.allowed else '*'}>{_state_line(row.state)}" for row in result.states]
    took = f"Time {result.test} {result.seconds:.2f}"
    log = [f"Test {result.test}", f"Histogram ({len(rows)} states)", *rows, took] if result.iterations else []
    fields = json_fields(result) | {"states": list(map(vars, result.states))}
    return Printout(result.verdict, fields, "\n".join([*log, *_judgement(result)]) + "\n")


def _judgement(result: CheckResult | RunResult) -> Iterator[str]:
    yield _verdict_line(result)
    yield from _state_lines(f"Forbidden {result.test} ", result.forbidden)
    yield from _state_lines(f"Gap {result.test} ", result.gaps)
    yield from _indented(result.message)


def _verdict_line(result: Outcomes | CheckResult | RunResult) -> str:
    explored = 0 if isinstance(result, RunResult) else result.executions
    reason = result.reason or (plural(explored, "execution") if explored else "")
    return f"Verdict {result.test} {result.verdict}" + (f": {reason}" if reason else "")


def _state_line(state: State) -> str:
    output = f" output={json.dumps(state['output'], ensure_ascii=False)};" if state["output"] else ""
    return f"status={state['status']};{output}"


def _state_lines(head: str, states: Iterable[State]) -> list[str]:
    return [head + _state_line(state) for state in states]


def _indented(text: str) -> list[str]:
    return [f"  {line}".rstrip() for line in ["", *text.splitlines(), ""]] if text else []
