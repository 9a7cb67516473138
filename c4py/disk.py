"""Write files so that no name escapes its folder, and no crash leaves half of one."""

import os
import re
from pathlib import Path

from litmus.errors import InputError

_LONGEST_STEM = 120


def safe_stem(name: str) -> str:
    """A test's name as a file name: no separator, nothing that a shell reads, not hidden, not an option."""
    return re.sub(r"[^A-Za-z0-9+_.-]|^[.-]", "_", name)[:_LONGEST_STEM] or "_"


class Stems:
    """Hands out file names that differ, also on a file system that ignores case."""

    def __init__(self) -> None:
        self._taken: set[str] = set()

    def fresh(self, name: str) -> str:
        base = stem = safe_stem(name)
        copy = 1
        while stem.lower() in self._taken:
            copy += 1
            stem = f"{base}~{copy}"
        self._taken.add(stem.lower())
        return stem


def make_output_folder(folder: Path) -> None:
    try:
        folder.mkdir(parents=True, exist_ok=True)
    except (FileExistsError, NotADirectoryError):
        raise InputError("not a folder", str(folder)) from None


def write_whole(path: Path, text: str, *, executable: bool = False, durable: bool = False) -> None:
    """Readers see the old file or the new one."""
    partial = path.with_name(f".{path.name}.{os.getpid()}.partial")
    try:
        partial.write_text(text, encoding="utf-8", errors="surrogateescape")
        if executable:
            partial.chmod(partial.stat().st_mode | 0o111)
        if durable:
            sync(partial)
        partial.replace(path)
    except OSError as error:
        raise OSError(error.errno, error.strerror, str(path)) from None
    finally:
        partial.unlink(missing_ok=True)


def sync(path: Path) -> None:
    """Make a file's contents, or a folder's entries, survive a power cut."""
    descriptor = os.open(path, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)
