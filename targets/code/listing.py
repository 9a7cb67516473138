"""The threads of one of herd7's assembly tests, as code."""

import re
from collections.abc import Callable, Iterator
from typing import NamedTuple

from litmus.errors import InputError
from litmus.limits import MAX_THREADS
from litmus.syntax.frame import Frame
from targets.arch import Arch
from targets.code.code import Code
from targets.isa.base import Instruction, Meaning
from targets.isa.decoding import meaning_of

_SIZE = 4
_SPACING = 1 << 24
_LABEL = re.compile(r"\s*([A-Za-z_.][\w.]*)\s*:")
_NAME = re.compile(r"(?<![\w.%$#])[A-Za-z_.][\w.]*")
#: A location that an instruction names itself, as on x86.
_LOCATION = re.compile(r"(?<=[(\[])\s*([A-Za-z_]\w*)\s*(?=[)\]])")
_SYMBOLIC = re.compile(r"(\b[WXwx])?(%\w+)")
_RELATIVE = re.compile(r"(?<![\w.])\.\s*([-+]\s*\d{1,6})\s*$")
#: The semicolon of x86's ``lock; incl (x)`` ends no row.
_ROW_END = re.compile(r"(?<!\block);", re.IGNORECASE)
#: Hints for litmus7 and the drawing of graphs.
_TRAILER = re.compile(r"^\s*(?:scopes|levels|regions)\s*:.*", re.MULTILINE)


class _Cell(NamedTuple):
    text: str
    line: int


def entry_of(thread: int) -> int:
    return (thread + 1) * _SPACING


def _rows(frame: Frame) -> Iterator[tuple[list[str], int]]:
    line = frame.body_line
    for row in _ROW_END.split(_TRAILER.sub("", frame.body)):
        if row.strip():
            yield row.split("|"), line + row.count("\n", 0, len(row) - len(row.lstrip()))
        line += row.count("\n")


def _columns(frame: Frame) -> list[list[_Cell]]:
    rows = _rows(frame)
    heads, line = next(rows, ([], frame.body_line))
    if not heads or [head.strip().upper() for head in heads] != [f"P{n}" for n in range(len(heads))]:
        raise InputError("expected the threads' names, in order: P0 | P1 ;", line=line)
    if len(heads) > MAX_THREADS:
        raise InputError(f"the test is over the limit of {MAX_THREADS} threads", line=line)
    columns: list[list[_Cell]] = [[] for _ in heads]
    for cells, line in rows:
        if len(cells) != len(heads):
            raise InputError(
                f"this row has {len(cells)} columns, and the test {len(heads)} threads", line=line
            )
        for column, text in zip(columns, cells, strict=True):
            column.append(_Cell(text, line))
    return columns


class Listing(Code):
    """``address_of`` gives a location's address by its name."""

    def __init__(self, arch: Arch, frame: Frame, address_of: Callable[[str], int]) -> None:
        super().__init__(arch)
        assert self.isa.dialect
        self._address_of = address_of
        self.dialect = dialect = self.isa.dialect
        self._instructions: dict[int, Instruction] = {}
        self._lines: dict[int, int] = {}
        columns = _columns(frame)
        self.threads = len(columns)
        self.labels: list[dict[str, int]] = []
        written = " ".join(
            [frame.body, *(init.text for init in frame.inits), *frame.condition.observed_variables()]
        )
        taken = {
            found[1].slot for name in re.findall(r"\$?\w+", written) if (found := dialect.register(name))
        }
        self._spare = [
            name for name in dialect.spare if (found := dialect.register(name)) and found[1].slot not in taken
        ]
        self._symbolic: dict[str, str] = {}
        for thread, column in enumerate(columns):
            self._add(entry_of(thread), column)

    def register_name(self, name: str) -> str:
        """A real register for a symbolic one, such as ``%x0``. Any other name stays."""
        if not name.startswith("%") or self.dialect.register(name):
            return name
        if name not in self._symbolic:
            if not self._spare:
                raise InputError(f"no register is left to stand for {name}")
            self._symbolic[name] = self._spare.pop(0)
        return self._symbolic[name]

    def _add(self, entry: int, column: list[_Cell]) -> None:
        labels: dict[str, int] = {}
        cells: list[_Cell] = []
        for text, line in column:
            while label := _LABEL.match(text):
                if label[1] in labels:
                    raise InputError(f"the label {label[1]} is defined twice", line=line)
                labels[label[1]], text = entry + _SIZE * len(cells), text[label.end() :]
            if text.strip():
                cells.append(_Cell(" ".join(text.split()), line))
        self.labels.append(labels)
        for index, (text, line) in enumerate(cells):
            address = entry + _SIZE * index
            mnemonic, _, operands = text.partition(" ")
            meaning = meaning_of(self.dialect.parse, mnemonic, self._resolved(operands, address, labels))
            if meaning.target is not None and not 0 <= meaning.target - entry <= _SIZE * len(cells):
                raise InputError(f"'{text}' jumps out of its thread", line=line)
            self._instructions[address] = Instruction(address, _SIZE, text, meaning)
            self._lines[address] = line

    def _resolved(self, operands: str, address: int, labels: dict[str, int]) -> str:
        def symbolic(found: re.Match[str]) -> str:
            name = self.register_name(found[2])
            return found[1] + name[1:] if found[1] else name

        def location(found: re.Match[str]) -> str:
            return found[1] if self.dialect.register(found[1]) else str(self._address_of(found[1]))

        operands = _SYMBOLIC.sub(symbolic, operands)
        operands = _RELATIVE.sub(lambda found: str(address + int(found[1].replace(" ", ""))), operands)
        operands = _NAME.sub(lambda found: str(labels.get(found[0], found[0])), operands)
        return _LOCATION.sub(location, operands)

    def fetch(self, address: int) -> Instruction:
        """A thread ends where its instructions do."""
        ending = Meaning(lambda cpu: cpu.leave(), falls_through=False)
        return self._instructions.get(address) or Instruction(address, _SIZE, "(end)", ending)

    def describe(self, address: int) -> str:
        return f"line {self._lines[address]}" if address in self._lines else "the end"

    def constant(self, address: int, size: int) -> int | None:
        return None

    def extent(self, address: int) -> range | None:
        start = address - address % _SPACING
        return range(start, start + _SPACING) if 0 < start <= self.threads * _SPACING else None
