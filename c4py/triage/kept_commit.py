"""``commit.json``, which holds the first bad commit in the folder of a finding or of a reduced file."""

import json
import os
from dataclasses import asdict
from pathlib import Path

from c4py.finding.folder import RECORD, set_aside
from c4py.system.disk import is_replaceable, write_whole
from isolate.commits.changes import read_commit
from isolate.commits.commit import Commit
from isolate.commits.git import open_checkout
from litmus.errors import InputError
from litmus.files import read_text
from litmus.records import convert, parse_record

FILE = "commit.json"
VERSION = 1


def keep_commit(commit: Commit, path: Path) -> None:
    """``path`` is what the user named. Nothing is written beside a file of theirs."""
    if file := _file_for(path):
        text = json.dumps({"version": VERSION, **asdict(commit)}, indent=1) + "\n"
        if os.path.lexists(file) and not is_replaceable(file, text):
            set_aside(file, edited=False)
        write_whole(file, text)


def commit_for(path: Path, checkout: Path | None, revision: str | None) -> Commit | None:
    """The one that the user names, or else the one that is kept."""
    if checkout and revision:
        return read_commit(open_checkout(checkout), revision)
    if checkout or revision:
        raise InputError("--commit and --checkout go together")
    if not (file := _file_for(path)) or not file.is_file():
        return None
    record = parse_record(read_text(file), "commit's record", VERSION, str(file))
    return convert(Commit, record, "commit's record", str(file))


def _file_for(path: Path) -> Path | None:
    folder = path.parent if path.name == RECORD else path
    return folder / FILE if folder.is_dir() else None
