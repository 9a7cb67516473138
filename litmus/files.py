"""Read users' text files, and find the folder for what can be computed again."""

import codecs
import os
import tempfile
from contextlib import suppress
from pathlib import Path

from litmus.errors import InputError

MAX_BYTES = 1 << 20


def read_text(path: str | Path) -> str:
    """The file's text with Unix line ends, whatever editor saved it."""
    try:
        with open(path, "rb") as stream:
            data = stream.read(MAX_BYTES + 1)
    except OSError as error:
        raise InputError(error.strerror or str(error), str(path)) from None
    if len(data) > MAX_BYTES:
        raise InputError(f"the file is over the size limit of {MAX_BYTES} bytes", str(path))
    return clean_text(_decode(data))


def _decode(data: bytes) -> str:
    for encoding in ("utf-32-le", "utf-32-be", "utf-16-le", "utf-16-be"):
        # Without a byte order mark, a wide encoding shows in the zeros of a first character that is ASCII.
        first = data[: len(" ".encode(encoding))].decode(encoding, errors="replace")
        if first == "\ufeff" or "\0" < first < "\x7f":
            return data.decode(encoding, errors="replace")
    try:
        return data.decode()
    except UnicodeDecodeError:
        # Such bytes can only stand in a comment or a description, so a wrong guess changes no meaning.
        return data.removeprefix(codecs.BOM_UTF8).decode("cp1252", errors="replace")


def clean_text(text: str) -> str:
    """Drop a byte order mark, and make line ends and no-break spaces plain."""
    return text.lstrip("\ufeff").replace("\r\n", "\n").replace("\r", "\n").replace("\xa0", " ")


def cache_dir(name: str) -> Path:
    """A folder of the cache: ``$C4PY_CACHE``, else ``$XDG_CACHE_HOME/c4py``, else ``~/.cache/c4py``."""
    base = os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache")
    folder = Path(os.environ.get("C4PY_CACHE") or Path(base, "c4py"), name)
    with suppress(OSError):
        folder.mkdir(parents=True, exist_ok=True)
        if os.access(folder, os.W_OK):
            return folder
    return _scratch_dir(name)


_scratch: dict[str, tempfile.TemporaryDirectory[str]] = {}


def _scratch_dir(name: str) -> Path:
    """Stands in for the cache, until the process ends, where the home folder is read-only."""
    if name not in _scratch:
        _scratch[name] = tempfile.TemporaryDirectory(prefix=f"c4py-{name}-")
    return Path(_scratch[name].name)
