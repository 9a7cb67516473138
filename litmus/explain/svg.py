"""A picture as SVG. Threads are columns, so it needs no graph layout program."""

from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING

from litmus.explain.picture import Arrow, Picture, Row
from litmus.explain.render import colour_of

if TYPE_CHECKING:
    from jinja2 import Template

_CHARACTER, _LINE, _GAP, _MARGIN, _TOP = 7.3, 16, 110, 50, 66
_LONGEST_CODE = 72


@dataclass(frozen=True)
class _Box:
    x: float
    y: float
    width: float
    lines: tuple[str, ...]
    is_event: bool

    @property
    def height(self) -> float:
        return _LINE * len(self.lines) + 8 * self.is_event

    @property
    def middle(self) -> float:
        return self.y + self.height / 2


@dataclass(frozen=True)
class _Curve:
    arrow: Arrow
    colour: str
    path: str
    label_at: tuple[float, float]


def _lines(row: Row) -> tuple[str, ...]:
    code = row.code if len(row.code) <= _LONGEST_CODE else row.code[: _LONGEST_CODE - 1] + "…"
    return tuple(filter(None, [f"{row.name}: {row.action}" if row.name else "", code]))


def _curve(arrow: Arrow, a: _Box, b: _Box) -> _Curve:
    """It leaves a box a little above its middle and enters one below, so that two arrows stay apart."""
    y0, y3 = a.middle - 5, b.middle + 5
    if a.x == b.x:
        x0 = x3 = a.x if arrow.relation == "po" else a.x + a.width
        x1 = x2 = x0 + min(44, 20 + abs(y3 - y0) / 8) * (-1 if arrow.relation == "po" else 1)
        y1, y2 = y0, y3
    else:
        x0, x3 = (a.x + a.width, b.x) if a.x < b.x else (a.x, b.x + b.width)
        x1, x2 = (2 * x0 + x3) / 3, (x0 + 2 * x3) / 3
        sag = 0 if abs(x3 - x0) <= _GAP + 1 else 44  # passes between the boxes of a column on the way
        y1, y2 = y0 + sag, y3 + sag
    t = 0.5 if a.x == b.x else 0.3
    weights = ((1 - t) ** 3, 3 * t * (1 - t) ** 2, 3 * t * t * (1 - t), t**3)
    x, y = (sum(map(float.__mul__, weights, map(float, at))) for at in ((x0, x1, x2, x3), (y0, y1, y2, y3)))
    path = f"M{x0:.0f},{y0:.0f} C{x1:.0f},{y1:.0f} {x2:.0f},{y2:.0f} {x3:.0f},{y3:.0f}"
    return _Curve(arrow, colour_of(arrow.relation), path, (x, y))


@cache
def _template() -> "Template":
    from jinja2 import Environment, StrictUndefined  # slow to load

    environment = Environment(autoescape=True, undefined=StrictUndefined, trim_blocks=True)
    return environment.from_string(Path(__file__).with_name("execution.svg.j2").read_text(encoding="utf-8"))


def as_svg(picture: Picture) -> str:
    boxes, named, titles = [], {}, []
    x, bottom = float(_MARGIN), float(_TOP)
    for column in picture.columns:
        texts = [_lines(row) for row in column.rows]
        width = _CHARACTER * max(len(line) for lines in texts for line in lines) + 14
        spacing = 34 if all(row.name for row in column.rows) else 4
        titles.append((x, column.title))
        y = float(_TOP)
        for row, lines in zip(column.rows, texts, strict=True):
            boxes.append(box := _Box(x, y, width, lines, bool(row.name)))
            named[row.name] = box
            y += box.height + spacing
        x, bottom = x + width + _GAP, max(bottom, y)
    curves = [_curve(arrow, named[arrow.source], named[arrow.target]) for arrow in picture.arrows]
    widest = _CHARACTER * max(map(len, [picture.title, *picture.notes])) + 2 * _MARGIN
    svg = _template().render(
        picture=picture,
        boxes=boxes,
        titles=titles,
        curves=sorted(curves, key=lambda curve: curve.arrow.marked),
        colours=sorted({curve.colour for curve in curves}),
        faint=any(arrow.marked for arrow in picture.arrows),
        width=round(max(x - _GAP + _MARGIN, widest)),
        bottom=round(bottom) + _LINE,
        line=_LINE,
        margin=_MARGIN,
        top=_TOP,
    )
    # XML cannot hold control characters, even escaped.
    return "".join(c if c.isprintable() or c == "\n" else " " for c in svg) + "\n"
