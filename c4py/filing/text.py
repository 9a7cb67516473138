"""Markdown that leaves a user's text alone, and the templates of this folder."""

import re
from collections.abc import Sequence
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    import jinja2


def render(template: str, **values: object) -> str:
    return _environment().get_template(template).render(values)


def cut(lines: Sequence[str], most: int = 200) -> str:
    """In at most so many lines."""
    if len(lines) <= most:
        return "\n".join(lines)
    return "\n".join([*lines[: most - 1], f"... and {len(lines) - most + 1:,} more lines"])


def fenced(text: str, language: str = "") -> str:
    fence = "`" * max(3, _longest_ticks(text) + 1)
    return f"{fence}{language}\n{text.rstrip()}\n{fence}"


def code(text: str) -> str:
    ticks = _longest_ticks(text)
    fence, space = "`" * (ticks + 1), " " if ticks else ""
    return f"{fence}{space}{' '.join(text.split())}{space}{fence}"


def spans(sentence: str) -> list[tuple[bool, str]]:
    """Its parts, each with whether ``code`` made it."""
    parts = re.split(r"(?<!`)(`+)(?!`) ?(.+?) ?(?<!`)\1(?!`)", sentence)
    return [(at % 3 == 2, part) for at, part in enumerate(parts) if at % 3 != 1 and part]


def _longest_ticks(text: str) -> int:
    return max(map(len, re.findall("`+", text)), default=0)


@cache
def _environment() -> "jinja2.Environment":
    import jinja2  # slow to load, and most campaigns report nothing

    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(Path(__file__).with_name("templates")),
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
    )
    environment.filters.update(code=code, fenced=fenced, cut=cut, digits="{:,}".format)
    return environment
