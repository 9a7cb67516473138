"""Add a suppression to a config, and keep all else that the file holds."""

import codecs
import fcntl
import os
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import fields, is_dataclass
from pathlib import Path
from typing import Any

import tomlkit
from tomlkit.items import Array, Table

from c4py.config.reader import parse_config
from c4py.config.settings import VERSION, Config
from c4py.system.disk import named_file, write_whole
from litmus.errors import InputError
from litmus.files import read_text

_KEY = "suppress"


def existing_config(path: Path) -> Config:
    """An empty one if there is no such file."""
    if path.exists() and not path.is_file():
        raise InputError("not a regular file", str(path))
    return parse_config(read_text(path), path) if path.exists() else Config()


def add_suppression(path: Path, entry: Mapping[str, object], is_needed: Callable[[Config], bool]) -> bool:
    """Returns whether it was added. The file is replaced whole, and only by a config that can be read."""
    target = named_file(path)
    with _locked(target.parent):
        if not is_needed(existing_config(path)):
            return False
        if target.exists() and not os.access(target, os.W_OK):
            raise InputError("the file is read-only", str(path))
        old = target.read_bytes() if target.exists() else f"version = {VERSION}\n".encode()
        text = old.removeprefix(codecs.BOM_UTF8).decode(errors="surrogateescape")
        text = _with_entry(text, _plain(entry))
        parse_config(text, path)
        mark = "\ufeff" if old.startswith(codecs.BOM_UTF8) else ""
        write_whole(target, mark + text, durable=True, keep_mode=True)
    return True


def _with_entry(text: str, entry: dict[str, Any]) -> str:
    """At the end, where no comment of the user's can come to stand above the wrong table."""
    newline, document = "\r\n" if "\r\n" in text else "\n", tomlkit.parse(text)
    if isinstance(inline := document.get(_KEY), Array):
        inline.append(entry)
        return tomlkit.dumps(document)
    tables = tomlkit.aot()
    tables.append(_table(entry))
    gap = "" if not text else "\n" if text.endswith("\n") else "\n\n"
    return text + (gap + tomlkit.dumps({_KEY: tables})).replace("\n", newline)


def _table(values: Mapping[str, Any]) -> Table:
    table = tomlkit.table()
    for key, value in values.items():
        if isinstance(value, dict):
            value = _table(value)
        elif isinstance(value, list) and isinstance(value[0], dict):
            value = _inline_tables(value)
        elif isinstance(value, str) and "\n" in value:
            value = tomlkit.string(value, multiline=True)
        table.add(key, value)
    return table


def _inline_tables(rows: list[dict[str, Any]]) -> Array:
    array = tomlkit.array()
    for row in rows:
        (table := tomlkit.inline_table()).update(row)
        array.append(table)
    return array


def _plain(value: Any) -> Any:
    """As TOML's own values, less the keys that have their default."""
    if is_dataclass(value):
        given = (each for each in fields(value) if getattr(value, each.name) != each.default)
        return {each.name: _plain(getattr(value, each.name)) for each in given}
    if isinstance(value, Mapping):
        return {key: _plain(each) for key, each in value.items() if each}
    if isinstance(value, tuple):
        return list(map(_plain, value))
    return str(value).encode(errors="replace").decode() if isinstance(value, str) else value


@contextmanager
def _locked(folder: Path) -> Iterator[None]:
    """Two commands at once must not lose each other's entry. A lock on the file would go with it."""
    descriptor = os.open(folder, os.O_RDONLY)
    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX)
        yield
    finally:
        os.close(descriptor)
