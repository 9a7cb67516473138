"""Remember what a probe found, in memory and in the user's cache."""

import hashlib
import json
import os
from collections.abc import Callable
from typing import Any, TypeVar

from litmus.cache import cache_dir, save_json

FORMAT = 1

#: A campaign never stops drawing flags. What is dropped from memory is read again from its file.
_MOST_IN_MEMORY = 1024

_ABSENT: Any = object()

T = TypeVar("T")
_seen: dict[tuple[str, str], Any] = {}


def digest(*parts: object) -> str:
    return hashlib.sha256(json.dumps(parts).encode()).hexdigest()[:32]


def remember(key: tuple[object, ...], probe: Callable[[], T], *, if_found: bool = False) -> T:
    """``probe()``, which must give plain JSON, or what it gave before. A damaged entry is probed again.

    With ``if_found``, each process asks again after a false answer: what was missing may be installed by now.
    """
    name = digest(*key)
    slot = (os.environ.get("C4PY_CACHE", ""), name)
    if (value := _seen.get(slot, _ABSENT)) is _ABSENT:
        folder = cache_dir(f"probes-{FORMAT}")
        try:
            stored = json.loads((folder / name).read_bytes())
            if stored["sum"] != digest(stored["value"]) or (if_found and not stored["value"]):
                raise ValueError(name)
            value = stored["value"]
        except (OSError, ValueError, LookupError, TypeError):
            if (value := probe()) or not if_found:
                save_json(folder / name, {"sum": digest(value), "value": value})
        if len(_seen) >= _MOST_IN_MEMORY:
            _seen.clear()
        _seen[slot] = value
    found: T = value
    return found
