"""Cut the text of a module into its definitions. A function's statements are found only at need."""

import re
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from types import MappingProxyType
from typing import NamedTuple

from litmus.errors import InputError
from litmus.files import clean_text
from targets.ir.layout import Layout
from targets.ir.parser import name_of, parse, parse_instruction
from targets.ir.tree import Operation, Type
from targets.isa.decoding import MISFITS

_NAME = r'[-\w$.]+|"[^"]*"'
_STRING = re.compile(r'"[^"]*"')
_COMMENT = re.compile(r'("[^"]*")|;.*')
_ATTACHMENT = re.compile(r'("[^"]*")|,?\s*(?<!\S)!([-\w$.]+)\s+!(\d+|\{[^}]*\})')
_CONTINUES = re.compile(r"\s*(?:to|unwind|cleanup|catch|filter)(?:[\s,]|$)")
_INTEGER = re.compile(r"\bi\d+ (-?\d+)")
_LABEL = re.compile(rf"({_NAME}):\s*")
_FUNCTION = re.compile(rf'(?:"[^"]*"|[^@"])*@({_NAME})\s*\(')
_DEFINED = re.compile(rf"([@%])({_NAME})\s*=")
_TARGET = re.compile(r'target\s+(datalayout|triple)\s*=\s*"([^"]*)"')
_IGNORED = re.compile(r"source_filename\b|attributes\s+#|module\s+asm\b|uselistorder|[$^]")
#: What follows a function's parameters, and holds constants.
_PERSONALITY = re.compile(r'("[^"]*")|\s(?:personality|prefix|prologue)\s.*')
_DEBUG = re.compile(r"#dbg_|(?:tail )?call [^@]*@llvm\.dbg\.|uselistorder")


class Statement(NamedTuple):
    line: int
    text: str
    #: The numbers of its metadata, by names such as ``dbg``.
    attached: Mapping[str, str] = MappingProxyType({})
    #: Of the block that it begins, if the text names that.
    label: str | None = None


@dataclass(frozen=True)
class Definition:
    name: str
    head: Statement
    #: The indices of the lines between its braces.
    body: range


def _statement(line: int, text: str, label: str | None = None) -> Statement:
    if "!" not in text:
        return Statement(line, text, label=label)
    attached = {found[2]: found[3] for found in _ATTACHMENT.finditer(text) if found[2]}
    return Statement(line, _ATTACHMENT.sub(r"\1", text), attached, label)


def _is_open(text: str) -> bool:
    bare = _STRING.sub("", text) if '"' in text else text
    return sum(map(bare.count, "([{")) > sum(map(bare.count, ")]}"))


class Module:
    """Raises ``InputError``. ``file`` is given if the text is a user's, who can look up a line in it."""

    def __init__(self, text: str, file: str | None = None) -> None:
        self.text, self.file = text, file
        self._lines = clean_text(text).split("\n")
        self.triple = ""
        self.layout = Layout("", self._named_type)
        self.functions: dict[str, Definition] = {}
        self.declared: list[str] = []
        #: The variables and aliases.
        self.globals: dict[str, Statement] = {}
        self.types: dict[str, Statement] = {}
        #: The text of each numbered node.
        self.metadata: dict[str, str] = {}
        index = 0
        while index < len(self._lines):
            index = self._read(index)
        self._parse = parse if any(name.isdigit() for name in self.types) else parse_instruction

    @contextmanager
    def reading(self, line: int) -> Iterator[None]:
        """Gives the errors inside their place."""
        try:
            yield
        except InputError as error:
            raise InputError(error.cause, self.file, error.line or line) from None
        except RecursionError:
            raise InputError("a type or a constant holds itself, or is too deep", self.file, line) from None
        except MISFITS:
            raise InputError("the operands do not fit the operation", self.file, line) from None

    def parsed(self, statement: Statement) -> tuple[str | None, Operation]:
        with self.reading(statement.line):
            return self._parse(statement.text)

    def ranges(self, statement: Statement) -> list[tuple[int, int]]:
        """Those in which its result lies, if its metadata promises any."""
        node = self.metadata.get(statement.attached.get("range", ""), "")
        ends = list(map(int, _INTEGER.findall(node))) or ([1, 0] if "nonnull" in statement.attached else [])
        return list(zip(ends[::2], ends[1::2], strict=True))

    def statements(self, function: Definition) -> Iterator[Statement]:
        """Without those that only serve a debugger."""
        index, label = function.body.start, None
        while index < function.body.stop:
            line, (text, index) = index + 1, self._joined(index, function.body.stop)
            if found := _LABEL.match(text):
                if label is not None:
                    raise InputError(f"the block %{label} is empty", self.file, line)
                label, text = name_of(found[1]), text[found.end() :]
            if text and not _DEBUG.match(text):
                yield _statement(line, text, label)
                label = None

    def _code(self, index: int) -> str:
        line = self._lines[index]
        return (_COMMENT.sub(r"\1", line) if ";" in line else line).strip()

    def _joined(self, start: int, stop: int) -> tuple[str, int]:
        """The statement that begins at an index, and the index after it."""
        text, index = self._code(start), start + 1
        while text and (_is_open(text) or (index < stop and _CONTINUES.match(self._lines[index]))):
            if index == stop or (text[-1] not in "([{," and self._begins(index)):
                raise InputError("a bracket is not closed", self.file, start + 1)
            text, index = f"{text} {self._code(index)}".rstrip(), index + 1
        return text, index

    def _begins(self, index: int) -> bool:
        return self._lines[index].lstrip().startswith(("%", "@", "!", "define"))

    def _read(self, start: int) -> int:
        """Takes in what begins at an index, and returns the index after it."""
        first = self._lines[start].strip()
        if first.startswith("define"):
            return self._read_function(start)
        whole = first.startswith("!") and first.endswith((")", "}"))
        text, index = (first, start + 1) if whole else self._joined(start, len(self._lines))
        with self.reading(start + 1):
            if text.startswith("!"):
                number, _, node = text[1:].partition("=")
                self.metadata[number.strip()] = node
            elif found := _DEFINED.match(text):
                table, name = self.globals if found[1] == "@" else self.types, name_of(found[2])
                if name in table:
                    raise InputError(f"{found[1]}{name} is defined twice")
                table[name] = _statement(start + 1, text)
            elif text.startswith("declare"):
                self.declared.append(_function_name(text))
            elif (found := _TARGET.fullmatch(text)) and found[1] == "triple":
                self.triple = found[2]
            elif found:
                self.layout = Layout(found[2], self._named_type)
            elif text and not _IGNORED.match(text):
                raise InputError(f"expected a definition of LLVM IR, not {text[:40]!r}")
        return index

    def _read_function(self, start: int) -> int:
        lines, head, index = self._lines, self._code(start), start + 1
        with self.reading(start + 1):
            while not head.endswith("{"):
                if index == len(lines) or not (_is_open(head) or self._code(index) == "{"):
                    raise InputError("expected '{' at the end of the line")
                head, index = f"{head} {self._code(index)}", index + 1
            ends = (at for at in range(index, len(lines)) if lines[at].lstrip().startswith(("}", "define ")))
            end, name = next(ends, None), _function_name(head)
            if end is None or self._code(end) != "}":
                raise InputError(f"the function @{name} has no closing brace")
            if name in self.functions:
                raise InputError(f"@{name} is defined twice")
        statement = _statement(start + 1, head[:-1].rstrip())
        statement = statement._replace(text=_PERSONALITY.sub(r"\1", statement.text))
        self.functions[name] = Definition(name, statement, range(index, end))
        return end + 1

    def _named_type(self, name: str) -> Type:
        if name not in self.types:
            raise InputError(f"the type %{name} is not defined")
        statement = self.types[name]
        items = self.parsed(statement)[1].items
        if len(items) != 1 or not items[0].type:
            raise InputError("expected a type", self.file, statement.line)
        return items[0].type


def _function_name(head: str) -> str:
    found = _FUNCTION.match(head)
    if not found:
        raise InputError("expected a function's name and parameters")
    return name_of(found[1])
