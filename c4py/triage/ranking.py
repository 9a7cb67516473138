"""``isolation.json``, which holds a ranking in a finding's folder."""

import hashlib
import json
import math
import os
from dataclasses import asdict, replace
from pathlib import Path

from c4py.finding.finding import Finding
from c4py.finding.folder import digest_of, set_aside
from c4py.system.disk import write_whole
from isolate.ranking.results import Ranked
from litmus.errors import InputError
from litmus.files import read_text
from litmus.records import convert, parse_record

FILE = "isolation.json"
VERSION = 1
_ROWS_KEPT = 50


def save_ranked(ranked: Ranked, finding: Finding, folder: Path) -> None:
    kept = replace(ranked, files=ranked.files[:_ROWS_KEPT], functions=ranked.functions[:_ROWS_KEPT])
    record = {"version": VERSION, "subject": _subject(finding), **asdict(kept)}
    path = folder / FILE
    if os.path.lexists(path):
        _set_aside_if_edited(path)
    write_whole(path, json.dumps({**record, "digest": digest_of(json.dumps(record))}, indent=1) + "\n")


def _set_aside_if_edited(path: Path) -> None:
    try:
        record = json.loads(read_text(path))
        digest = record.pop("digest", None)
    except (InputError, ValueError, AttributeError, TypeError, RecursionError):
        set_aside(path, edited=True)
        return
    if digest != digest_of(json.dumps(record)):
        set_aside(path, edited=bool(digest))


def load_ranked(finding: Finding, folder: Path) -> Ranked | None:
    """None if there is none, or if the finding's test or command has changed since."""
    path = folder / FILE
    if not path.is_file() or path.is_symlink():
        return None
    record = parse_record(read_text(path), "ranking", VERSION, str(path))
    ranked = convert(Ranked, record, "ranking", str(path))
    if not all(math.isfinite(row.score) for row in (*ranked.files, *ranked.functions)):
        raise InputError("the ranking is damaged: a score is not finite", str(path))
    return ranked if record.get("subject") == _subject(finding) else None


def _subject(finding: Finding) -> str:
    """It leaves out the test's layout, which reading it back need not keep."""
    text = "".join(finding.case.test.text.split())
    return hashlib.sha256(f"{finding.cc}\n{text}".encode(errors="replace")).hexdigest()[:16]
