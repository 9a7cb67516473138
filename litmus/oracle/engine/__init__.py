"""Build the search engines, which are C, on first use, and load them."""

import ctypes
import os
import platform
import subprocess
from functools import cache
from pathlib import Path

from litmus.cache import cache_dir, fingerprint
from litmus.errors import EnvironmentFailure

_SOURCES = Path(__file__).parent
# The system's own compiler comes first: one on PATH may be the faulty compiler under test.
_COMPILERS = ("/usr/bin/cc", "/usr/bin/gcc", "cc", "gcc", "clang")


class Answer(ctypes.Structure):
    _fields_ = (
        ("outcome", ctypes.c_int),
        ("found", ctypes.c_int),
        ("thin_air", ctypes.c_int),
        ("rows", ctypes.c_void_p),
        ("sources", ctypes.POINTER(ctypes.c_int)),
        ("blocks", ctypes.c_void_p),
    )


def _build(source: Path, target: Path) -> None:
    import shlex
    import tempfile

    chosen = os.environ.get("C4PY_HOST_CC")
    trouble = f"C4PY_HOST_CC is {chosen!r}, which does not run" if chosen else "no C compiler was found"
    with tempfile.TemporaryDirectory(dir=target.parent) as folder:
        built = Path(folder, target.name)
        for command in [shlex.split(chosen)] if chosen else [[name] for name in _COMPILERS]:
            arguments = [
                "-std=gnu11",
                "-O2",
                "-ftree-vectorize",
                "-shared",
                "-fPIC",
                str(source),
                "-o",
                str(built),
            ]
            try:
                done = subprocess.run([*command, *arguments], capture_output=True, text=True, timeout=300)
            except (OSError, subprocess.TimeoutExpired):
                continue
            if done.returncode == 0 and built.exists():
                built.replace(target)
                return
            trouble = f"{command[0]} failed: {done.stderr.strip()[-300:]}"
    raise EnvironmentFailure(
        f"cannot build the oracle's engine: {trouble}. Install gcc, or set C4PY_HOST_CC."
    )


def _load(source: Path) -> ctypes.CDLL:
    parts = sorted({*_SOURCES.glob("*.h"), *source.parent.glob("*.[ch]")})
    digest = fingerprint(*(path.read_bytes() for path in parts))
    path = cache_dir("oracle") / f"engine-{platform.machine()}-{digest}.so"
    try:
        try:
            return ctypes.CDLL(str(path))
        except OSError:
            _build(source, path)
            return ctypes.CDLL(str(path))
    except OSError as error:
        raise EnvironmentFailure(f"cannot load the oracle's engine: {error}") from None


@cache
def stateless_library() -> ctypes.CDLL:
    engine = _load(_SOURCES / "stateless" / "explore.c")
    engine.explore.restype = None
    return engine


@cache
def library() -> ctypes.CDLL:
    engine = _load(_SOURCES / "search.c")
    pointer, number = ctypes.c_void_p, ctypes.c_int
    engine.search.argtypes = (
        pointer,
        ctypes.c_char_p,
        pointer,
        pointer,
        number,
        number,
        ctypes.c_double,
        pointer,
    )
    engine.search.restype = engine.release.restype = None
    return engine
