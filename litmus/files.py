"""Find and read the files that users name."""

import os
from collections.abc import Iterable
from pathlib import Path

from litmus.errors import InputError

MAX_BYTES = 1 << 20
_USUAL_BYTES = 1 << 15
#: In a finding's folder, the wrong machine code. The folder itself stands only for the test beside it.
HERD_EVIDENCE = "herd7.litmus"
_NOT_TEXT = "the file is not UTF-8 text: save it as UTF-8"


class NotText(InputError):
    pass


def find_tests(paths: Iterable[str | Path]) -> list[Path]:
    """The files named, and the ``.litmus`` files under the folders named, in a stable order and once each.

    A path that does not exist is kept, so that reading it reports that file and the rest go on.
    """
    found: dict[str, Path] = {}
    for given in paths:
        path = given if isinstance(given, Path) else Path(given)
        files = [path]
        if os.path.isdir(path):
            files = sorted(
                Path(folder, name)
                for folder, _, names in os.walk(path)
                for name in names
                if name.lower().endswith(".litmus") and not name.startswith(("._", ".#"))
                if name != HERD_EVIDENCE
            )
            if not files:
                raise InputError("there is no .litmus file in this folder", str(path))
        for file in files:
            found.setdefault(os.path.abspath(file), file)
    return list(found.values())


def read_limited(path: str | Path, limit: int) -> bytes:
    try:
        with open(path, "rb") as stream:
            # To ask for all that the limit allows would allocate that much.
            data = stream.read(min(_USUAL_BYTES, limit + 1))
            if len(data) == _USUAL_BYTES:
                data += stream.read(limit + 1 - len(data))
    except OSError as error:
        raise InputError(error.strerror or str(error), str(path)) from None
    if len(data) > limit:
        raise InputError(f"the file is over the size limit of {limit} bytes", str(path))
    return data


def read_text(path: str | Path, limit: int = MAX_BYTES) -> str:
    """The text of a UTF-8 file, with Unix line ends."""
    data = read_limited(path, limit)
    try:
        text = clean_text(data.decode())
    except UnicodeDecodeError as error:
        raise NotText(_NOT_TEXT, str(path), error.object[: error.start].count(b"\n") + 1) from None
    if "\0" in text:
        raise NotText(_NOT_TEXT, str(path), text.count("\n", 0, text.index("\0")) + 1)
    return text


def clean_text(text: str) -> str:
    """Drop a byte order mark, and make line ends and no-break spaces plain."""
    return text.lstrip("\ufeff").replace("\r\n", "\n").replace("\r", "\n").replace("\xa0", " ")
