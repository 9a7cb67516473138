"""Read LLVM IR as lines of tokens. Only what the passes need is understood, the same in every release."""

import re
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from functools import cached_property

from transforms.shrink.text.brackets import Bracketed, Span

_TOKEN = re.compile(r""" *(?:[%@!$c]?"[^"]*"|[-+%@!#$\w.\\]+|\n|\S)""")
_COMMENT = re.compile(r'("[^"]*")|;.*')
_SCALAR = re.compile(r"i\d+|ptr|void|half|bfloat|float|double|x86_\w+|(ppc_)?fp128|label|metadata|token")
_CONTINUED = re.compile(r"(to|unwind) |cleanup$|catch |filter |\{$")
_NAMED_TYPE = re.compile(r'^(%(?:"[^"]*"|\S+)) = type ', re.MULTILINE)
TERMINATORS = frozenset(
    "ret br switch indirectbr invoke callbr resume unreachable catchswitch catchret cleanupret".split()  # noqa: SIM905
)


@dataclass(frozen=True)
class Block:
    label: str  # with its %; empty for an entry that has none
    start: int
    lines: list[Span]  # its instructions


@dataclass(frozen=True)
class Function:
    header: Span
    name: int  # the position of it, which its parameters follow
    blocks: list[Block]
    end: int

    @property
    def lines(self) -> list[Span]:
        return [line for block in self.blocks for line in block.lines]


def normalised(source: str) -> str:
    """With no comment, an instruction a line, and names for numbered values, which allow no gap."""
    lines, depth = list[str](), 0
    for line in filter(None, map(str.strip, _COMMENT.sub(r"\1", source).replace("\t", " ").splitlines())):
        if lines and (depth > 0 or _CONTINUED.match(line)):
            lines[-1] += " " + line
        else:
            lines.append(line)
        bare = re.sub(r'"[^"]*"', "", line)
        depth += bare.count("[") + bare.count("(") - bare.count("]") - bare.count(")")
    code = Module("".join(f"{line}\n" for line in lines))
    tokens, prefix = list(code.tokens), "v"
    while re.search(rf"%{prefix}\d", source):
        prefix += "v"
    for function in code.functions:
        numbered = 0
        for _, end in code.elements(function.name + 1):
            last = code.words[end - 1]
            is_unnamed = not code.is_local(end - 1) and last != "..."
            tokens[end - 1] += f" %{prefix}{numbered}" if is_unnamed else ""
            numbered += is_unnamed or (code.is_local(end - 1) and last[1:].isdigit())
        if function.blocks and not function.blocks[0].label:
            tokens[function.header[1] - 1] += f"{prefix}{numbered}:\n"
        for at in range(function.name, function.end):
            if (code.is_local(at) and code.words[at][1:].isdigit()) or code.is_label(at):
                tokens[at] = re.sub(r"^( *%?)(?=\d+$)", rf"\1{prefix}", tokens[at])
    return "".join(tokens)


class Module(Bracketed):
    """``tokens`` are the ``words`` with their spaces. A line's span includes its end."""

    def __init__(self, text: str, types: Collection[str] = ()) -> None:
        self.tokens: list[str] = _TOKEN.findall(text)
        super().__init__([token.lstrip(" ") for token in self.tokens], range(len(self.tokens)))
        self.types = frozenset(types or named_types(text))
        ends = [at + 1 for at, word in enumerate(self.words) if word == "\n"]
        self.globals: list[Span] = []  # the lines outside functions
        self.functions: list[Function] = []
        lines = zip([0, *ends], ends, strict=False)
        for start, end in lines:
            name = next((at for at in range(start, end) if self.words[at][0] == "@"), start)
            if self.words[start] == "define" and name + 1 in self.pairs and self.words[end - 2] == "{":
                self.functions.append(self._function((start, end), name, lines))
            else:
                self.globals.append((start, end))

    def _function(self, header: Span, name: int, lines: Iterator[Span]) -> Function:
        blocks: list[Block] = []
        end = header[1]
        for start, end in lines:
            if self.words[start] == "}":
                break
            if self.is_label(start):
                blocks.append(Block("%" + self.words[start], start, []))
            elif blocks:
                blocks[-1].lines.append((start, end))
            else:
                blocks.append(Block("", start, [(start, end)]))
        return Function(header, name, blocks, end)

    @cached_property
    def places(self) -> dict[str, list[int]]:
        found: dict[str, list[int]] = {}
        for at, word in enumerate(self.words):
            found.setdefault(word, []).append(at)
        return found

    def text(self, start: int, end: int) -> str:
        return "".join(self.tokens[start:end]).strip()

    def is_label(self, at: int) -> bool:
        return self.word(at + 1) == ":" and self.word(at - 1) == "\n"

    def is_local(self, at: int) -> bool:
        return self.words[at][0] == "%" and self.words[at] not in self.types

    def result(self, line: Span) -> str:
        """The name that the line defines, if any."""
        return self.words[line[0]] if self.word(line[0] + 1) == "=" else ""

    def opcode(self, line: Span) -> str:
        return self.words[line[0] + 2 * bool(self.result(line))]

    def successors(self, line: Span) -> list[str]:
        return [self.words[at + 1] for at in range(*line) if self.words[at] == "label"]

    def operands(self, line: Span) -> Iterator[tuple[int, str]]:
        """The position of each local value that it uses, with the type that was last written before it."""
        at, written = line[0] + 2 * bool(self.result(line)), ""
        while at < line[1]:
            if (end := self.type_end(at)) > at:
                written, at = self.text(at, end), end
            elif self.words[at].isidentifier() and self.word(at + 1) == "(" and self.tokens[at + 1] == "(":
                at = self.after(at + 1)  # an attribute, such as byval(i32)
            else:
                if self.is_local(at):
                    yield at, written
                at += 1

    def type_end(self, at: int) -> int:
        """``at`` itself if no type starts there."""
        word = self.words[at]
        is_list = word in ("{", "<") or (word == "[" and self.word(at + 2) == "x")
        if not (is_list or word in self.types or _SCALAR.fullmatch(word)):
            return at
        end = self.after(at)
        while self.word(end) in ("*", "(", "addrspace"):
            end = self.after(end + (self.words[end] == "addrspace"))
        return end

    def returned(self, function: Function) -> Span:
        """Where its return type is written."""
        starts = self.outer(function.header[0], function.name)
        return next((at for at in starts if self.type_end(at) == function.name), function.name), function.name


def named_types(text: str) -> frozenset[str]:
    return frozenset(_NAMED_TYPE.findall(text))
