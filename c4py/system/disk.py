"""Write files so that no name escapes its folder, no crash leaves half of one, and no user's file is lost."""

import contextlib
import hashlib
import os
import re
import sqlite3
from collections.abc import Iterator
from pathlib import Path

from litmus.cache import cache_dir
from litmus.errors import EnvironmentFailure, InputError

_LONGEST_STEM = 120
#: A campaign's own files, which may be empty or not yet made when an output is given their name.
_STORE_FILE = re.compile(r"campaign\.(sqlite(-\w+)?|lock)|seen-\d+\.bin|mutants\.json|finding\.json")
_MOST_REMEMBERED = 500_000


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


def is_replaceable(path: Path, text: str = "") -> bool:
    """Whether ``text`` can go there with nothing of the user's lost.

    So it is if there is no file, an empty one, one with this text, or one as ``write_output`` left it.
    """
    if not os.path.lexists(path):
        return True
    if path.is_symlink() or not path.is_file():
        return False
    with path.open("rb") as file:
        digest = hashlib.file_digest(file, "sha256").digest()
    if digest in (_digest(""), _digest(text)):
        return True
    with contextlib.suppress(EnvironmentFailure, OSError, sqlite3.Error), _written() as written:
        sql = "SELECT 1 FROM written WHERE path = ? AND digest = ?"
        return bool(written.execute(sql, (bytes(path.resolve()), digest)).fetchone())
    return False


def require_replaceable(path: Path, text: str = "") -> None:
    if not is_replaceable(path, text):
        cause = "c4py did not write this file, or it was edited since; move it away, or write elsewhere"
        raise InputError(cause, str(path))


def write_output(path: Path, text: str, *, executable: bool = False) -> None:
    """Refuses to replace a file of the user's. Its digest is kept in the cache, for ``is_replaceable``."""
    require_replaceable(path, text)
    write_whole(path, text, executable=executable)
    with contextlib.suppress(EnvironmentFailure, OSError, sqlite3.Error), _written() as written:
        sql = "INSERT OR REPLACE INTO written VALUES (?, ?)"
        row = written.execute(sql, (bytes(path.resolve()), _digest(text))).lastrowid
        written.execute("DELETE FROM written WHERE rowid <= ? - ?", (row, _MOST_REMEMBERED))


def named_file(path: Path) -> Path:
    """The file that an option names as an output: a link is followed, and a store is refused."""
    target = Path(os.path.realpath(path))
    if target.is_dir():
        raise InputError("it is a folder; name a file", str(path))
    if _STORE_FILE.fullmatch(target.name):
        raise InputError("a campaign keeps its results under this name; write elsewhere", str(path))
    make_output_folder(path.parent)
    return target if path.is_symlink() else path


def _digest(text: str) -> bytes:
    return hashlib.sha256(text.encode(errors="surrogateescape")).digest()


@contextlib.contextmanager
def _written() -> Iterator[sqlite3.Connection]:
    with contextlib.closing(sqlite3.connect(cache_dir("written") / "digests.sqlite")) as db, db:
        db.execute("PRAGMA synchronous = OFF")
        db.execute("CREATE TABLE IF NOT EXISTS written (path BLOB PRIMARY KEY, digest BLOB NOT NULL)")
        yield db


def write_whole(
    path: Path, text: str, *, executable: bool = False, durable: bool = False, keep_mode: bool = False
) -> None:
    """Readers see the old file or the new one."""
    partial = path.with_name(f".{path.name}.{os.getpid()}.partial")
    try:
        if keep_mode and path.exists():  # before the text, which may not be for all to read
            partial.touch()
            partial.chmod(path.stat().st_mode)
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
