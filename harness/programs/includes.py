"""Put a user's own headers into a program's text, so that it can be sent, stored and reduced as one file.

No macro is expanded and no condition is decided, since both depend on the compiler and its flags.
"""

import os
import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from harness.programs.program import IR, WholeProgram, read_source
from harness.programs.text import NOT_CODE, line_directive, only_code
from targets.code.code import Line
from targets.compilers.options import options_of

_DIRECTIVE = re.compile(
    rf"^[ \t]*#[ \t]*(?P<word>\w+)(?P<rest>(?:{NOT_CODE}|\\\n|[^\n])*)\n|"
    + NOT_CODE.replace("raw", "other_raw"),
    re.DOTALL | re.MULTILINE,
)
_HEADER = re.compile(r'\s*(?:"([^"]+)"|<([^>]+)>)')
_GUARD = re.compile(
    r"\s*#\s*(?:ifndef\s+|if\s+!\s*defined\W*)(\w+)\W*#\s*define\s+\1\b.*#\s*endif\s*", re.DOTALL
)
_ONCE = re.compile(r"^[ \t]*#[ \t]*pragma[ \t]+once\b", re.MULTILINE)
_SYSTEM_FOLDERS = ("/usr/include", "/usr/lib")
#: Past this many characters, an ``#include`` is left to the compiler.
_ENOUGH = 4 << 20


def with_own_headers(program: WholeProgram, command: Sequence[str]) -> WholeProgram:
    """Those that the command finds beside the program, or through ``-iquote`` and ``-I``."""
    if not program.file or program.suffix == IR or program.source.startswith("#line "):
        return program
    source = "".join(_Inliner(command).inlined(Path(program.file), program.source, (), certain=True))
    return replace(program, source=source)


def needs_neighbours(program: WholeProgram) -> bool:
    """Whether it still names a header that may lie beside it, as with ``#include MACRO``."""
    return bool(program.file and re.search(r'(?m)^\s*#\s*include\s*[\w"]|__has_include', program.source))


def _folders(command: Sequence[str], flag: str) -> list[Path]:
    named = ("".join(option[:2])[len(flag) :] for option in options_of(command) if option[0].startswith(flag))
    return [Path(each) for each in named if not each.startswith(_SYSTEM_FOLDERS)]


class _Inliner:
    def __init__(self, command: Sequence[str]) -> None:
        self._quoted, self._angled = _folders(command, "-iquote"), _folders(command, "-I")
        self._names: dict[Path, str] = {}
        self._done: set[Path] = set()  # guarded, and included under no condition
        self._size = 0

    def inlined(self, path: Path, text: str, outer: tuple[Path, ...], certain: bool) -> Iterator[str]:
        """The file is ``certain`` if no condition can leave it out."""
        real, text = path.resolve(), text if text.endswith("\n") else text + "\n"
        name, code = self._name(real, path.name), only_code(text)
        guards, once = int(bool(_GUARD.fullmatch(code))), bool(_ONCE.search(code))
        self._size += len(text)
        if certain and (guards or once):
            self._done.add(real)
        if once:
            macro = f"C4PY_ONCE_{list(self._names).index(real)}"
            yield f"#ifndef {macro}\n#define {macro}\n"
            text = _ONCE.sub("", text)
        yield line_directive(Line(name, 1))
        copied = depth = shifted = 0
        for found in _DIRECTIVE.finditer(text):
            word = found["word"] or ""
            depth += word.startswith("if") - (word == "endif")
            if word == "include" and (header := self._find(found["rest"], path)):
                yield text[copied : found.start()]
                if header.resolve() not in (*outer, real, *self._done):
                    inner = certain and depth <= guards
                    yield from self.inlined(header, read_source(header), (*outer, real), inner)
                shifted = depth
            elif word.startswith(("el", "endif")) and shifted >= depth + (word == "endif"):
                # The compiler may have skipped the last #line, with the group that ends here.
                yield text[copied : found.end()]
                shifted = depth
            else:
                continue
            copied = found.end()
            yield line_directive(Line(name, text.count("\n", 0, copied) + 1))
        yield text[copied:] + ("#endif\n" if once else "")

    def _find(self, operand: str, includer: Path) -> Path | None:
        if self._size > _ENOUGH or not (found := _HEADER.match(operand)):
            return None
        folders = [includer.parent, *self._quoted, *self._angled] if found[1] else self._angled
        header = next(filter(os.path.isfile, (each / (found[1] or found[2]) for each in folders)), None)
        # What #include_next means depends on where its file was found.
        return header if header and "include_next" not in read_source(header) else None

    def _name(self, real: Path, name: str) -> str:
        """Two files of one name must not pass for each other."""
        if real not in self._names:
            taken = name in self._names.values()
            self._names[real] = f"{name}~{len(self._names)}" if taken else name
        return self._names[real]
