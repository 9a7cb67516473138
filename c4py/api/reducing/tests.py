"""Reduce a finding, or a litmus test or a program with threads that fails."""

from pathlib import Path

from c4py.api.reducing import Listener, Request
from c4py.api.triage_results import Reduction
from c4py.config import Config
from c4py.finding.finding import Finding
from c4py.finding.folder import listed, parent_with_room, save_finding, test_file, update_finding
from c4py.quantities import plural
from c4py.system.disk import make_output_folder
from c4py.triage.intake import benches_for, failure_of
from c4py.triage.reduction.steps import Reduced, proving_seconds, reduce, with_new_files
from c4py.triage.retrial import last_look
from c4py.triage.stored import open_finding
from harness.levels import architecture_of, level_of
from harness.observation import Verdict
from harness.programs.build import target_for
from harness.programs.program import WholeProgram, read_program, suffix_of
from litmus.errors import EnvironmentFailure, InputError
from litmus.test import Test
from transforms.shrink import count_statements

#: The longest wait for a file's failure to show for the first time.
_FIRST_LOOK = 20.0


def reduce_test(path: Path, request: Request, config: Config, listener: Listener) -> Reduction:
    if request.cc is None:
        raise InputError("a file needs --cc CMD, the command under which it fails", str(path))
    if request.good:
        raise InputError("--good is for a source file; a test is judged by its model", str(path))
    target, method = config.target(request.cc, request.machine), request.method
    if suffix_of(path):
        target, method = (
            target_for(read_program(path), target),
            method or (None if request.machine else "check"),
        )
    benches = benches_for(target, method)
    failure = failure_of(path, benches, request.model, min(_FIRST_LOOK, request.seconds / 2))
    if failure is None:
        level = level_of(architecture_of(benches[0].base), [each.target.method for each in benches])
        notes = (f"at the level {level.name}, {level.meaning}",) if level and level.limit else ()
        return Reduction(path=str(path.absolute()), reproduced=False, notes=notes)
    make_output_folder(request.out)
    finding = with_new_files(_reduced(failure, request.seconds, listener).finding)
    return _result(failure, finding, save_finding(finding, parent_with_room(request.out, finding.id)))


def reduce_finding(folder: Path, seconds: float, listener: Listener) -> Reduction:
    failure = open_finding(folder)
    result = _reduced(failure, seconds, listener)
    if not result.reproduced and result.out_of_time:  # it must not pass for fixed
        raise EnvironmentFailure(f"{folder}: the time ran out before the test was judged; give more --time")
    if not result.reproduced:
        return _judge_unreduced(failure, folder)
    if not result.verified:
        note = "No smaller test failed again when it was verified, so the finding stays as it was."
        return _result(failure, failure, folder, note)
    return _result(failure, result.finding, folder, *update_finding(with_new_files(result.finding), folder))


def _judge_unreduced(failure: Finding, folder: Path) -> Reduction:
    seen = last_look(failure)
    if seen.verdict is Verdict.OK:
        return Reduction(path=str(folder.absolute()), reproduced=False)
    if not seen.verdict.failed:
        raise EnvironmentFailure(f"{folder}: the test could not be judged: {seen.message}")
    note = (
        f"The test gives {seen.verdict}, but not as it was found, so the finding stays as it was. "
        f"To reduce what shows here, give its {test_file(failure)} with --cc."
    )
    return _result(failure, failure, folder, note)


def _reduced(failure: Finding, seconds: float, listener: Listener) -> Reduced:
    shown = _statements(failure.case.test)

    def show(test: Test) -> None:
        nonlocal shown
        if (count := _statements(test)) < shown:
            listener.progress(f"  {plural(shown := count, 'statement')}")

    listener.progress(f"Reducing {plural(shown, 'statement')}")
    if proving := proving_seconds(failure):
        listener.progress(f"Proving that the result still hangs will take another {proving:g} s")
    return reduce(failure, failure.bench(), seconds + proving, on_smaller=show)


def _result(before: Finding, after: Finding, folder: Path, *notes: str) -> Reduction:
    return Reduction(
        path=str(folder.absolute()),
        reproduced=True,
        id=listed(folder).id,
        kind=after.kind.value,
        cc=after.cc,
        title=after.title,
        reduced=after.reduced,
        file=str(folder.absolute() / test_file(after)),
        text=after.case.test.text,
        statements_before=_statements(before.case.test),
        statements=_statements(after.case.test),
        characters_before=len(before.case.test.text),
        characters=len(after.case.test.text),
        notes=notes,
    )


def _statements(test: Test) -> int:
    return test.statements if isinstance(test, WholeProgram) else count_statements(test)
