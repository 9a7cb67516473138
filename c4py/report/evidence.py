"""The rest of a finding's folder: assembly, other files and the ranking. It is shown of a few hundred."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path

from c4py.findings.finding import Finding
from c4py.findings.folder import RECORD, REPORT, TEST, load_finding
from c4py.triage.interestingness import SCRIPT
from c4py.triage.ranking import FILE as RANKING
from c4py.triage.ranking import load_ranked
from isolate.ranking.results import Ranked
from litmus.errors import InputError
from litmus.files import NotText, read_text
from targets.compilers.redact import redact, redact_parts

#: These repeat the record, or are the same in every folder.
_UNSHOWN = {
    RECORD,
    RANKING,
    TEST,
    "command.txt",
    "histogram.txt",
    "output.txt",
    "runtime.c",
    "libc.c",
    "plan.txt",
}
_MOST_FILES = 20
_FENCED = re.compile(r"^(?:`([^`\n]+\.s)`\n\n)?(`{3,})(\w*)\n(.*?)\n\2$", re.MULTILINE | re.DOTALL)


@dataclass(frozen=True)
class Evidence:
    finding: Finding
    assembly: Mapping[str, str]  # by the name of each listing
    files: Mapping[str, str]
    ranked: Ranked | None
    ranking_error: str


def read_evidence(folder: Path) -> Evidence:
    finding = load_finding(folder)
    files = {name: redact(text, [*finding.commands, finding.baseline]) for name, text in _files(folder)}
    if SCRIPT in files:
        files[SCRIPT] = redact_parts(files[SCRIPT], finding.commands, finding.seen.message)
    assembly = _assembly(files.pop(REPORT, ""))
    assembly = assembly or {name: files.pop(name) for name in list(files) if name.endswith(".s")}
    try:
        return Evidence(finding, assembly, files, load_ranked(finding, folder), "")
    except InputError as error:
        return Evidence(finding, assembly, files, None, error.cause)


def _files(folder: Path) -> Iterator[tuple[str, str]]:
    """A link is not followed, since the page is for passing on and the link may lead anywhere."""
    entries = [
        entry
        for entry in sorted(folder.iterdir(), key=lambda entry: (entry.name != REPORT, entry.name))
        if entry.name not in _UNSHOWN and entry.name[0] != "." and entry.is_file() and not entry.is_symlink()
    ]
    for entry in entries[:_MOST_FILES]:
        try:
            text = read_text(entry)
        except NotText:
            text = "Not shown: it is not text."
        except InputError as error:
            text = f"Not shown: {error.cause}."
        yield entry.name, text


def _assembly(report: str) -> dict[str, str]:
    """Triage put the listings in its report, less their noise, while the compiler was at hand."""
    return {
        name or "test.s": text for name, _, language, text in _FENCED.findall(report) if language == "asm"
    }
