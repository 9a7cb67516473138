"""The user's cache: folders and files for what can be computed again."""

import json
import os
from contextlib import suppress
from importlib.util import source_hash
from pathlib import Path
from typing import TYPE_CHECKING

if TYPE_CHECKING:  # slow to load, and a warm cache does without it
    from tempfile import TemporaryDirectory


def cache_dir(name: str) -> Path:
    """A folder of the cache: ``$C4PY_CACHE``, else ``$XDG_CACHE_HOME/c4py``, else ``~/.cache/c4py``."""
    base = os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache")
    folder = Path(os.environ.get("C4PY_CACHE") or Path(base, "c4py"), name)
    with suppress(OSError):
        folder.mkdir(parents=True, exist_ok=True)
        if os.access(folder, os.W_OK):
            return folder
    return _scratch_dir(name)


_scratch: dict[str, "TemporaryDirectory[str]"] = {}


def _scratch_dir(name: str) -> Path:
    """Stands in for the cache, until the process ends, where the home folder is read-only."""
    from tempfile import TemporaryDirectory

    if name not in _scratch:
        _scratch[name] = TemporaryDirectory(prefix=f"c4py-{name}-")
    return Path(_scratch[name].name)


def fingerprint(*parts: bytes) -> str:
    """Tells versions of our own files apart, as for Python's bytecode, without loading ``hashlib``."""
    return source_hash(b"\0".join(parts)).hex()


def save_json(path: Path, value: object) -> None:
    """Written aside and renamed, as workers share the cache. A full disk only costs computing it again."""
    from tempfile import TemporaryDirectory

    with suppress(OSError), TemporaryDirectory(dir=path.parent) as aside:
        draft = Path(aside, path.name)
        draft.write_text(json.dumps(value))
        draft.replace(path)
