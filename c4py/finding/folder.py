"""A finding's folder. ``finding.json`` is the record, and the other files show it to people and scripts."""

import hashlib
import itertools
import json
import os
import shutil
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any

from c4py.finding.cause import Affected, RootCause
from c4py.finding.finding import Finding
from c4py.finding.record import Record, from_record, read_record, to_record
from c4py.finding.signature import Signature
from c4py.system.disk import sync, write_whole
from harness.programs.program import WholeProgram
from litmus.errors import InputError
from litmus.files import read_text
from litmus.logs import histogram_lines

RECORD = "finding.json"
TEST = "test.litmus"
MODEL = "model.cat"
REPORT, NEW_REPORT = "report.md", "report.new.md"
FINDINGS = "findings"
_PARTIAL = ".partial-"
_MOST_RECORD_BYTES = 256 << 20


@dataclass(frozen=True)
class Listed:
    """What a listing shows of a finding."""

    id: str
    kind: str
    cc: str
    path: str
    title: str
    target: str
    test: str
    reduced: bool
    group: Signature
    experimental: tuple[str, ...] = ()
    cause: RootCause | None = None
    affected: tuple[Affected, ...] = ()  # the other compilers that have the fault


def test_file(finding: Finding) -> str:
    """The name of the file in its folder that shows its test."""
    test = finding.case.test
    return test.file_name if isinstance(test, WholeProgram) else TEST


def save_finding(finding: Finding, parent: Path) -> Path:
    """Makes ``parent/ID``, whole or not at all, and on the disk before it returns."""
    folder = parent / finding.id
    partial = parent / f"{_PARTIAL}{finding.id}"
    try:
        (partial / "origin").mkdir(parents=True, exist_ok=True)
        files = _files(finding)
        _write(partial, files, asdict(replace(to_record(finding), digests=_digests(files))))
        partial.rename(folder)
    finally:
        shutil.rmtree(partial, ignore_errors=True)
    sync(parent)
    return folder


def parent_with_room(out: Path, name: str) -> Path:
    """``out``, or ``out/2`` and so on: an earlier result of the same name stays where it is."""
    choices = itertools.chain([out], (out / str(number) for number in itertools.count(2)))
    return next(each for each in choices if not os.path.lexists(each / name if each.is_dir() else each))


def update_finding(finding: Finding, folder: Path) -> list[str]:
    """Rewrites a folder in place. It keeps its id and all that the user wrote, and returns notes on where."""
    record, files, notes = load_record(folder), _files(finding), []
    written = _written(folder, record)
    kept: dict[str, str] = {}  # the digests of the files that stay as they are
    if _is_edited_report(folder, written.get(REPORT)):
        if (report := files.pop(REPORT, None)) and not _holds(folder / REPORT, report):
            files[NEW_REPORT] = report
            notes.append(f"{folder / REPORT} is kept as it is, and the new report is {NEW_REPORT}")
        kept = {name: written[name] for name in {REPORT, NEW_REPORT} & written.keys() - files.keys()}
    for name in sorted({*files, *written} - kept.keys()):
        path = folder / name
        if name in files and _holds(path, files[name]):
            # This may be an edited file that was loaded with the finding, so it gets no new digest.
            kept[name] = written.get(name, digest_of(files.pop(name)))
        elif _is_users(path, written.get(name)):
            notes.append(f"The earlier {name} is kept in {set_aside(path, written.get(name) != '')}")
        elif name not in files:
            path.unlink(missing_ok=True)
    (folder / "origin").mkdir(exist_ok=True)
    changed = replace(to_record(finding), id=record.id, digests=kept | _digests(files))
    _write(folder, files, json.loads(_record_text(folder)) | asdict(changed))  # a user may have added keys
    return notes


def set_aside(path: Path, edited: bool) -> Path:
    """Moves a file that is about to be replaced. It is called old unless it is known to be ``edited``."""
    names = (f"{path.name}.{'edited' if edited else 'old'}-{number}" for number in itertools.count(1))
    return path.rename(next(each for each in map(path.with_name, names) if not os.path.lexists(each)))


def digest_of(text: str) -> str:
    return hashlib.sha256(text.encode(errors="surrogateescape")).hexdigest()[:16]


def load_record(folder: Path) -> Record:
    return read_record(_record_text(folder), str(folder / RECORD))


def load_finding(path: Path) -> Finding:
    """``path`` is the folder or its ``finding.json``."""
    folder = folder_of(path)
    record = load_record(folder)
    kept = [entry for entry in folder.iterdir() if entry.name in record.files]
    finding = from_record(record, str(folder / RECORD), {entry.name: _read(entry) for entry in kept})
    if os.path.isabs(finding.model) and not os.path.exists(finding.model):
        return replace(finding, model=str(folder.absolute() / MODEL))
    return finding


def folder_of(path: Path) -> Path:
    folder = path.parent if path.name == RECORD else path
    if (folder / RECORD).is_file():
        return folder
    if (path / FINDINGS).is_dir():
        cause = "a campaign, and not a finding's folder; `c4py findings` lists those"
    elif path.exists():
        cause = f"not a finding's folder: it has no {RECORD}"
    else:
        cause = f"no such folder; a finding's is like c4py-out/{FINDINGS}/ID"
    raise InputError(cause, str(path))


def require_campaign(folder: Path) -> None:
    if not (folder / FINDINGS).is_dir():
        cause = f"not a campaign's folder: it has no {FINDINGS}/" if folder.exists() else "no such folder"
        raise InputError(cause, str(folder))


def listed(folder: Path) -> Listed:
    record = load_record(folder)
    return Listed(
        record.id,
        record.kind.value,
        record.cc,
        str(folder.absolute()),
        record.title,
        record.target_name,
        record.test,
        record.reduced,
        record.group_signature(),
        record.experimental,
        record.cause,
        record.affected,
    )


def finding_folders(campaign: Path) -> list[Path]:
    parent = campaign / FINDINGS
    entries = sorted(parent.iterdir()) if parent.is_dir() else []
    return [entry for entry in entries if entry.is_dir() and not entry.name.startswith(".")]


def remove_partial_folders(parent: Path) -> None:
    for partial in parent.glob(f"{_PARTIAL}*"):
        shutil.rmtree(partial, ignore_errors=True)


def _written(folder: Path, record: Record) -> dict[str, str]:
    """The digest of each file as c4py wrote it. It is empty where the record, an older one, does not say."""
    digests = record.digests
    if digests is None:
        digests = dict.fromkeys(record.files, "")
        with suppress(InputError):
            digests |= _digests(_files(from_record(record, RECORD, {})))
    present = {str(path.relative_to(folder)) for path in (*folder.iterdir(), *folder.glob("origin/*"))}
    return {name: digests[name] for name in present & digests.keys()}


def _holds(path: Path, text: str) -> bool:
    return path.is_file() and _read(path) == text


def _is_users(path: Path, written: str | None) -> bool:
    """Whether replacing or removing it could lose what c4py did not write."""
    if not path.is_file() or path.is_symlink():
        return os.path.lexists(path)
    return digest_of(_read(path)) != written


def _is_edited_report(folder: Path, written: str | None) -> bool:
    """With no digest, only its time can tell: c4py writes the record last."""
    if not _is_users(folder / REPORT, written):
        return False
    return written != "" or (folder / REPORT).lstat().st_mtime_ns > (folder / RECORD).stat().st_mtime_ns


def _digests(files: Mapping[str, str]) -> dict[str, str]:
    return {name: digest_of(text) for name, text in files.items()}


def _files(finding: Finding) -> dict[str, str]:
    origin, seen = finding.origin, finding.seen
    table = histogram_lines(finding.case.test.variables, seen.histogram, seen.forbidden)
    place = finding.architecture + (f", on {finding.target.machine}" if finding.target.runs else "")
    own_model = os.path.isabs(finding.model) and os.path.isfile(finding.model)
    files = {
        **finding.files,
        test_file(finding): finding.case.test.text,
        "command.txt": "\n".join([*finding.commands, f"# {finding.banner}", f"# {place}", ""]),
        "histogram.txt": "".join(f"{line}\n" for line in table),
        "output.txt": seen.message,
        MODEL: _read(Path(finding.model)) if own_model else "",
        # Not named .litmus, so that the folder, given as TESTS, means the one test that shows the fault.
        "origin/source.txt": origin.original,
        "origin/grown.txt": origin.grown,
        "origin/trace.json": origin.trace,
    }
    return {name: text for name, text in files.items() if text}


def _write(folder: Path, files: Mapping[str, str], record: Mapping[str, Any]) -> None:
    # The record goes last, so that a folder whose rewriting was cut short still loads as it was.
    for name, text in {**files, RECORD: json.dumps(record, indent=2) + "\n"}.items():
        write_whole(folder / name, text, executable=text.startswith("#!"), durable=True)
    sync(folder / "origin")
    sync(folder)


def _record_text(folder: Path) -> str:
    return read_text(folder / RECORD, _MOST_RECORD_BYTES)


def _read(path: Path) -> str:
    try:
        return path.read_text("utf-8", "surrogateescape")
    except OSError as error:
        raise InputError(error.strerror or str(error), str(path)) from None
