"""Put a report where the user asked for it."""

from pathlib import Path

from c4py.disk import make_output_folder, write_whole
from litmus.errors import InputError


def prepare(path: Path) -> None:
    """Shows a bad path before the work, which may take days."""
    if path.is_dir():
        raise InputError("it is a folder; name a file", str(path))
    make_output_folder(path.parent)


def save(path: Path, text: str) -> None:
    if path.exists() and not path.is_file():  # a pipe or a device must not be replaced
        path.write_text(text, encoding="utf-8")
    else:
        write_whole(path.resolve(), text)
