"""The wrong instructions, marked, beside right ones."""

import difflib
import itertools
import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from c4py.filing.code import SECONDS, MachineCode, Translation
from c4py.filing.tables import Table
from harness.check.builds import Mix
from litmus.condition import one_of_states

_MOST_IN_A_ROW = 12
#: With more, the two have too little in common to be lined up.
_MOST_MARKS = 10
_ROUTINE = re.compile(r"\b__\w+")
#: A label, or the name of a result in IR.
_LABEL = re.compile(r"^(L\d+:|%\S+ =) ")


class Row(NamedTuple):
    marked: bool
    left: str
    right: str = ""


def suspects(wrong: Translation, right: Translation) -> list[str]:
    """The functions that differ, the likeliest first: a thread whose right code alone cures the test."""
    source, table = wrong.source, wrong.table
    pairs = {name: (wrong.lines_of(name), right.lines_of(name)) for name in source.functions}
    differing = [name for name, (left, other) in pairs.items() if left and other and left != other]

    def cures(name: str) -> bool:
        if not isinstance(wrong, MachineCode) or not isinstance(right, MachineCode):
            return False
        # Two objects would each have their own copy of a variable.
        if name not in source.threads or source.test.typed.named_locations:
            return False
        return wrong.with_thread_of(right, source.threads.index(name)).fails is False

    def keeps_roles(name: str) -> bool:
        left, other = ([*filter(None, map(table.roles, lines))] for lines in pairs[name])
        return left == other

    curing = [name for name in differing if cures(name)] if len(differing) > 1 else []
    return sorted(curing or differing, key=keeps_roles)


def beside(wrong: Sequence[str], right: Sequence[str], table: Table) -> list[Row]:
    """Marks the instructions that order, if they or the branches to them differ. Else all that differ."""

    def role(line: str) -> object:
        return table.roles(line), tuple(_ROUTINE.findall(line))

    def is_branched_to(line: str) -> bool:
        return bool(table.roles(line) and re.match(r"L\d+:", line))

    def kind(line: str) -> object:
        return _LABEL.sub("", line).split()[0], role(line)

    matcher = difflib.SequenceMatcher(None, [*map(kind, wrong)], [*map(kind, right)], autojunk=False)
    rows = [
        Row(tag != "equal", left, other)
        for tag, start, stop, other_start, other_stop in matcher.get_opcodes()
        for left, other in itertools.zip_longest(
            wrong[start:stop], right[other_start:other_stop], fillvalue=""
        )
    ]
    for marks in (
        [role(row.left) != role(row.right) for row in rows],
        [is_branched_to(row.left) != is_branched_to(row.right) for row in rows],
        [row.marked for row in rows],
        [row.left != row.right for row in rows],
    ):
        if sum(marks) > _MOST_MARKS:
            kinds = set(map(kind, right))
            pairs = itertools.zip_longest(wrong, right, fillvalue="")
            return [Row(bool(left) and kind(left) not in kinds, left, other) for left, other in pairs]
        if any(marks):
            return [row._replace(marked=mark) for row, mark in zip(rows, marks, strict=True)]
    return rows


def execution(code: Translation) -> list[Row]:
    """Each thread's instructions, with what they read and write on the way to the first wrong state."""
    wanted = one_of_states(code.source.test.variables, code.wrong_states[:1])
    rows = []
    for column in code.program.picture("", wanted, seconds=SECONDS)[1].columns:
        if any(row.code for row in column.rows):
            rows.append(Row(False, f"{column.title}:"))
            rows += [
                Row(bool(row.action), "  " + row.code.partition("  ")[2], row.action) for row in column.rows
            ]
    return rows


def parts(code: Translation, mix: Mix, compilers: Sequence[str]) -> list[Row]:
    """The instructions of each part of a mix. Of a long one, only those that order."""
    source, table = code.source, code.table
    made = [(site.call, site.version(by), by) for site, by in zip(source.sites, mix.operations, strict=True)]
    rows = []
    for what, function, by in made or zip(source.threads, source.threads, mix.threads, strict=True):
        lines = code.lines_of(function)
        shown = "; ".join(lines) if len(lines) <= _MOST_IN_A_ROW else " ... ".join(filter(table.roles, lines))
        rows += [Row(False, f"{what}, from {compilers[by]}:"), Row(False, f"    {shown}")]
    return rows


def laid_out(head: Row | None, rows: Sequence[Row], most: int) -> str:
    """In at most so many lines. The rows that are farthest from a mark give way first."""
    shown = [*filter(None, [head]), *_around_marks(rows, most - bool(head))]
    width = max((len(row.left) for row in shown if row.right or head), default=0)
    lines = (
        f"{'!' if row.marked else ' '} {row.left:{width}}{f'  | {row.right}' if row.right or head else ''}"
        for row in shown
    )
    return "\n".join(map(str.rstrip, lines))


def _around_marks(rows: Sequence[Row], most: int) -> list[Row]:
    marks = [at for at, row in enumerate(rows) if row.marked] or [0]
    nearest = sorted(range(len(rows)), key=lambda at: min(abs(at - mark) for mark in marks))
    choices = (list(_with_gaps(rows, set(nearest[:count]))) for count in range(most, 0, -1))
    return next((each for each in choices if len(each) <= most), [])


def _with_gaps(rows: Sequence[Row], kept: set[int]) -> Iterator[Row]:
    for is_kept, run in itertools.groupby(range(len(rows)), kept.__contains__):
        yield from (rows[at] for at in run) if is_kept else [Row(False, "...")]
