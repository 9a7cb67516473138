"""Read users' text files, and find the folder for what can be computed again."""

import codecs
import os
import tempfile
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
    wide = data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
    # Bytes that are not UTF-8 can only matter in a comment; anywhere else the parser rejects them.
    return clean_text(data.decode("utf-16" if wide else "utf-8", errors="replace"))


def clean_text(text: str) -> str:
    """Drop a byte order mark, and make line ends and no-break spaces plain."""
    return text.lstrip("\ufeff").replace("\r\n", "\n").replace("\r", "\n").replace("\xa0", " ")


def cache_dir(name: str) -> Path:
    """A folder of the user's cache: ``$C4PY_CACHE``, else ``$XDG_CACHE_HOME/c4py``, else ``~/.cache/c4py``."""
    base = os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache")
    folder = Path(os.environ.get("C4PY_CACHE") or Path(base, "c4py"), name)
    try:
        folder.mkdir(parents=True, exist_ok=True)
    except OSError:
        pass
    else:
        if os.access(folder, os.W_OK):
            return folder
    return _scratch_dir(name)


_scratch: dict[str, tempfile.TemporaryDirectory[str]] = {}


def _scratch_dir(name: str) -> Path:
    """Stands in for the cache, until the process ends, where the home folder is read-only."""
    if name not in _scratch:
        _scratch[name] = tempfile.TemporaryDirectory(prefix=f"c4py-{name}-")
    return Path(_scratch[name].name)
