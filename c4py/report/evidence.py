"""The rest of a finding's folder: assembly, other files and the ranking. It is shown of a few hundred."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path

from c4py.filing.source import STEM
from c4py.filing.summary import FILE as SUMMARY
from c4py.finding.finding import Finding
from c4py.finding.folder import RECORD, REPORT, TEST, load_finding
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
    SUMMARY,
    TEST,
    "command.txt",
    "histogram.txt",
    "output.txt",
    "runtime.c",
    "libc.c",
    "plan.txt",
}
_MOST_FILES = 24
_PLAIN_ASSEMBLY = f"{STEM}.s"
#: Directives and comments that say nothing of what the code does.
_NOISE = re.compile(
    r"\s*(\.(cfi_\w+|file|loc|ident|p2align|align|type|size|globl|text|addrsig\w*|attribute|option)\b"
    r"|\.L(FB|FE|func_\w+|tmp|VL|BB|BE)\d+:|(#|//)( |$)|$)"
)
_DEBUG_SECTION = re.compile(r"\s*\.section\s+\"?\.(debug|note)")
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
    assembly = assembly or {name: _tidied(files.pop(name)) for name in list(files) if name.endswith(".s")}
    if _PLAIN_ASSEMBLY in assembly:
        assembly = {_PLAIN_ASSEMBLY: assembly[_PLAIN_ASSEMBLY]}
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
    """The first release kept the listings of a run only in its report."""
    return {
        name or "test.s": text for name, _, language, text in _FENCED.findall(report) if language == "asm"
    }


def _tidied(assembly: str) -> str:
    lines, wanted = [], True
    for line in assembly.splitlines():
        if re.match(r"\s*\.(section|text|data)\b", line):
            wanted = not _DEBUG_SECTION.match(line)
        if wanted and not _NOISE.match(line):
            lines.append(line)
    return "\n".join(lines)
