"""What is read from a program's C or C++ as text, with no compiler."""

import re
from collections.abc import Iterator
from pathlib import PurePath

from targets.code.code import Line

#: Comments and literals, in which nothing is code.
NOT_CODE = (
    r"""/\*.*?\*/|//(?:\\\n|[^\n])*|\bR"(?P<raw>[^\s()\\]{0,16})\(.*?\)(?P=raw)\""""
    r"""|"(?:\\.|[^"\\\n])*"|(?<![0-9])'(?:\\.|[^'\\\n])*'"""
)
_LINE_DIRECTIVE = re.compile(r'#\s*(?:line )?(\d+)(?: "((?:\\.|[^"\\])*)")?[ \d]*$')


def line_at(path: str, number: int) -> Line:
    """Folders depend on where the compiler ran, so a line keeps only the name of its file."""
    return Line(PurePath(path).name, number)


def shown(line: Line) -> str:
    return f"{line.file}:{line.number}"


def only_code(source: str) -> str:
    """With blanks for comments and literals, so that all else keeps its place."""
    return re.sub(NOT_CODE, lambda found: re.sub(r"[^\n]", " ", found[0]), source, flags=re.DOTALL)


def line_directive(line: Line) -> str:
    name = re.sub(r'["\\]', r"\\\g<0>", line.file).replace("\n", " ")
    return f'#line {line.number} "{name}"\n'


def without_line_directives(source: str) -> str:
    return "\n".join(text for text in source.split("\n") if not _LINE_DIRECTIVE.match(text))


def numbered_lines(source: str, file: str) -> Iterator[tuple[Line, str]]:
    """Each line, at the place that a compiler gives it."""
    line = Line(file, 1)
    for text in source.split("\n"):
        yield line, text
        if found := _LINE_DIRECTIVE.match(text):
            line = line_at(re.sub(r"\\(.)", r"\1", found[2]) if found[2] else line.file, int(found[1]))
        else:
            line = Line(line.file, line.number + 1)
