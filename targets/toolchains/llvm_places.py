"""Tell where in LLVM's source each function of a linked clang was written."""

import contextlib
import functools
import json
import os
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from targets.toolchains.cxx_names import Name, fit
from targets.toolchains.cxx_source import Definition, definitions, shown
from targets.toolchains.llvm_stock import BACK_ENDS, FOLDERS
from targets.toolchains.llvm_tables import back_end_of
from targets.toolchains.llvm_tree import content, put, text_of
from targets.toolchains.record import SourceFunction

#: The C++ library has no place in the source, and the mutants' switch would give a seeded fault away.
_FOREIGN = re.compile(r"std|__gnu_cxx|c4py|_GLOBAL__\w+.*|__cxx_\w+.*|__clang_\w+")
#: What a back end defines by macro, and not by TableGen.
_BY_MACRO = re.compile(r"initialize\w+|callDefaultCtor")
#: The file that a generated function is charged to, by its name, unless a record has that very name.
_DESCRIPTIONS = (
    (re.compile(r"Subtarget|Sched|Fusion"), ""),
    (re.compile(r"RegisterBank"), "RegisterBanks"),
    (re.compile(r"Register(Info|Name)|AllocationOrder|AltOrder"), "RegisterInfo"),
    (re.compile(r"Combiner|Legalizer"), "Combine"),
    (re.compile(r"CallingConv"), "CallingConv"),
    (re.compile(r"lookup"), "SystemOperands"),
    (re.compile(r""), "InstrInfo"),
)


class Places:
    def __init__(self, source: Path, cache: Path) -> None:
        self.source = source
        self._by_name: dict[str, list[tuple[str, Definition]]] = defaultdict(list)
        self._units: dict[str, list[str]] = defaultdict(list)
        self._by_file = _scan(source, cache)
        for file, found in self._by_file.items():
            if file.endswith((".cpp", ".c")):
                self._units[file.rpartition("/")[2]].append(file)
            for each in found:
                self._by_name[each.name[-1]].append((file, each))
        self._records = functools.cache(self._read_records)

    def units(self, member: str, library: str, names: Sequence[Name]) -> list[str]:
        """The files that an archive's member may be, likeliest first: it has only a base name."""
        files = self._units.get(member.removesuffix(".o"), [])
        files = [file for file in files if file.startswith("clang/") == library.startswith("libclang")]
        if len(files) > 1:
            defining = [file for name in names for file, _ in self._fitting(name, name.parts)]
            files.sort(key=lambda file: -defining.count(file))
        return files

    def at(self, name: Name, file: str, line: int) -> SourceFunction:
        """For a function whose code is known to start at this line."""
        return function_at(name, file, line, self._by_file.get(file, ()))

    def place(self, name: Name, units: Sequence[str], weak: bool) -> SourceFunction | None:
        """A weak function is never charged to the object that happened to supply it."""
        if _FOREIGN.fullmatch(name.parts[0]):
            return None
        title = shown(name.parts) + ("::{lambda}" if name.inner else "")
        fitting = [
            (file, each) for file, each in self._fitting(name, name.parts) if each.parameters is not None
        ]
        own = [(file, each) for file, each in fitting if file in units]
        # A header's free function would suit any method of its name, so it must have all the scopes.
        shared = [
            (f, d) for f, d in fitting if not f.endswith((".cpp", ".c")) and d.name[-2:] == name.parts[-2:]
        ]
        if found := own or shared:
            file, best = max(found, key=lambda pair: fit(name, pair[1]) or ())
            return SourceFunction(file, title, best.first_line, best.last_line)
        unit = units[0] if units else ""
        implicit = len(name.parts) > 1 and name.parts[-1].lstrip("~") in (name.parts[-2], "operator_3d")
        if weak or implicit:
            classes = [file for file, each in self._fitting(name, name.parts[:-1]) if each.parameters is None]
            declaring = [file for file in classes if file in units or not file.endswith(".cpp")]
            if declaring and (implicit or not back_end_of(declaring[0])):
                return SourceFunction(min(declaring, key=lambda file: file not in units), title)
        ours = not weak or re.search(r"Gen[A-Z]", title)
        if (back_end := back_end_of(unit)) and ours and not _BY_MACRO.fullmatch(name.parts[-1]):
            return self._described(back_end, name, title) or SourceFunction(unit, title)
        return SourceFunction(unit, title) if unit and not weak else None

    def _fitting(self, name: Name, parts: tuple[str, ...]) -> Iterator[tuple[str, Definition]]:
        for file, each in self._by_name.get(parts[-1], ()) if parts else ():
            if len(each.name) == 1 or (
                each.name[-2:] == parts[-2:] and fit(name._replace(parts=parts), each._replace(parameters=""))
            ):
                yield file, each

    def _described(self, back_end: str, name: Name, title: str) -> SourceFunction | None:
        """A function of a back end that no file defines is TableGen's."""
        records = self._records(back_end)
        if found := records.get(name.parts[-1]):
            return found._replace(name=title)
        file = description_of(self.source, back_end, title)
        return SourceFunction(file, title) if file else None

    def _read_records(self, back_end: str) -> dict[str, SourceFunction]:
        records = {}
        for path in sorted((self.source / "llvm/lib/Target" / back_end).glob("*CallingConv*.td")):
            text, file = text_of(path), str(path.relative_to(self.source))
            for found in re.finditer(r"(?s)\bdef (\w+)\s*:[^;]*;", text):
                first = text.count("\n", 0, found.start()) + 1
                records[found[1]] = SourceFunction(file, found[1], first, first + found[0].count("\n"))
        return records


def function_at(name: Name, file: str, line: int, known: Sequence[Definition]) -> SourceFunction:
    """``known`` are the file's definitions. A lambda's lines belong to the function that holds it."""
    if name.inner:
        return SourceFunction(file, f"{shown(name.parts)}::{{lambda}}")
    around = [d for d in known if d.parameters is not None and d.first_line <= line <= d.last_line]
    around.sort(key=lambda each: each.name[-1] != name.parts[-1])
    first, last = (around[0].first_line, around[0].last_line) if around else (line, line)
    return SourceFunction(file, shown(name.parts), first, last)


def description_of(source: Path, back_end: str, name: str) -> str | None:
    """The .td file that a generated table or function of this name mostly comes from."""
    kind = next(kind for pattern, kind in _DESCRIPTIONS if pattern.search(name))
    prefix = "PPC" if back_end == "PowerPC" else back_end
    files = (
        f"llvm/lib/Target/{back_end}/{prefix}{part}.td"
        for part in (kind, kind.replace("Conv", "Convention"), "")
    )
    return next((file for file in files if (source / file).is_file()), None)


def _scan(source: Path, cache: Path) -> dict[str, list[Definition]]:
    """The definitions of each file. Only files that have changed since the last time are read."""
    reader = content(Path(__file__).with_name("cxx_source.py"))
    known: dict[str, Any] = {}
    now: dict[str, Any] = {}
    with contextlib.suppress(OSError, ValueError, LookupError, TypeError):
        known = json.loads(cache.read_bytes())[reader]
    for file in sorted(_files(source)):
        stat = (source / file).stat()
        stamp = [str(source), stat.st_size, stat.st_mtime_ns]
        fresh = file in known and known[file][0] == stamp
        now[file] = known[file] if fresh else [stamp, definitions(text_of(source / file))]
    if now != known:
        put(cache, json.dumps({reader: now}))
    return {file: [Definition(tuple(name), *rest) for name, *rest in rows] for file, (_, rows) in now.items()}


def _files(source: Path) -> Iterator[str]:
    for top in FOLDERS:
        for folder, _, names in os.walk(source / top, followlinks=True):
            inside = os.path.relpath(folder, source) + "/"
            if back_end_of(inside) in (None, *BACK_ENDS) and not inside.startswith("clang/lib/Headers/"):
                yield from (inside + name for name in names if name.endswith((".cpp", ".c", ".h", ".inc")))
