"""Open a finding's folder for work on it. The folder may be old, edited or damaged."""

from dataclasses import replace
from pathlib import Path

from c4py.finding.finding import Finding
from c4py.finding.folder import RECORD, folder_of, load_finding, test_file
from harness.programs.program import WholeProgram
from litmus.cat import load_model
from litmus.errors import InputError
from litmus.explain.gaps import follows_orders
from litmus.oracle import outcomes


def open_finding(path: Path) -> Finding:
    """No stored verdict is trusted: the model must still forbid all that the record takes as forbidden."""
    finding, file = load_finding(path), str(folder_of(path) / RECORD)
    if isinstance(finding.case.test, WholeProgram):  # its source is explored again whenever it is judged
        return replace(finding, case=replace(finding.case, model=finding.model))
    try:
        model = load_model(finding.model)
        found = outcomes(finding.case.test, model)
    except InputError as error:
        if finding.kind.at_compile_time:
            return finding
        raise InputError(f"the finding's test cannot be judged: {error.cause}", file) from None
    if found.racy:
        raise InputError("the finding does not hold: its test has a data race", file)
    if not found.states <= finding.case.allowed:
        raise InputError("the finding does not hold: the model allows a state that 'allowed' lacks", file)
    # The model may be the folder's copy, which the record does not name.
    return replace(
        finding, case=replace(finding.case, follows_orders=follows_orders(model), model=model.file)
    )


def edit_warning(finding: Finding, path: Path) -> str | None:
    """Commands read the test from the record, which someone who edits its copy does not expect."""
    copy = folder_of(path) / test_file(finding)
    text = finding.case.test.text
    if not copy.is_file() or copy.read_text("utf-8", "surrogateescape").split() == text.split():
        return None
    return f"{copy} was edited. The test in {RECORD} is used; give the file to `c4py run` to try the edit."
