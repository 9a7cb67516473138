"""The frame that all litmus files share, whatever language their threads are in."""

import re
from typing import NamedTuple

from litmus.condition import Condition, Equals
from litmus.errors import InputError
from litmus.files import MAX_BYTES, clean_text
from litmus.limits import MAX_INITS, MAX_NESTING
from litmus.syntax.conditions import parse_condition


class Init(NamedTuple):
    """One entry of the init block, without its semicolon: ``x = 1``, ``0:X1=y``, ``int a[2] = {1, 2}``."""

    text: str
    line: int


class Frame(NamedTuple):
    language: str  # the first word: C, AArch64...
    name: str
    description: str
    info: tuple[tuple[str, str], ...]
    inits: tuple[Init, ...]
    body: str  # comments are blanked out, and lines keep their places
    body_line: int
    condition: Condition  # values are as written: integers, or names without ``&``
    atoms: dict[Equals, int]  # each comparison, and each of ``locations`` with 0, with its first line


_HEADER = re.compile(r"(\w+)[ \t]+(\S+)([^\n\"{]*)", re.ASCII)
_INFO = re.compile(r"([A-Za-z][\w.-]*)[ \t]*=[ \t]*(.*)")
_DESCRIPTION = re.compile(r'"([^"]*)"|\u201c([^\u201c\u201d]*)\u201d')
#: herd7 passes over any other text before the initial state. A thread there means that the state is missing.
_REMARK = re.compile(r"(?!(?:void\s+)?P\d+\s*[(|;])(?:(?!\(\*|/[/*])[^\n{])+")
_SPACE = re.compile(r"\s*")
_COMMENT_MARK = re.compile(r"\(\*|\*\)")
_TAIL = r"(?<![\w.])(?:locations(?=\s*\[)|(?:filter|forall|exists)(?=[\s(~\[]|\Z))|(?:~|\bnot\b)\s*exists\b"
_TAIL += r"|(?<=\n)final(?=[\s(~\[])"
# Python before 3.11.5 misreads a possessive group, ``(?:...)*+``, so these are atomic groups.
_STRING = r'(?<!\\)"(?>(?:\\.|[^"\\\n])*)"'
_LANDMARK = re.compile(rf"""(?=[{{}}/("'lfen~])(?:[{{}}]|/[/*]|\(\*|{_STRING}|'\\?.'|{_TAIL})""")
#: ``(*p)`` and ``(* p + 1)`` are C. A star before a closing parenthesis is not, short of a type: ``(int *)``.
_COMMENT_IN_C = re.compile(r"\(\*(?:[^()]|\((?>(?:[^()]|\([^()]*+\))*)\))*\*\)")
#: Outside functions C has ``(*`` only in a declarator: ``int (*p)[2]``.
_POINTER = re.compile(r"[\s*]*+\w*+\s*+\)")
_BRACKET = re.compile(r"[(\[{]|[)\]}]")
_PRINTED = re.compile(r"[^\n]")


def blank(text: str) -> str:
    """Spaces in place of the text, so that what follows keeps its line and column."""
    return _PRINTED.sub(" ", text)


def check_nesting(text: str, file: str, line: int) -> None:
    if text.count("(") + text.count("{") + text.count("[") <= MAX_NESTING:
        return
    depth = 0
    for match in _BRACKET.finditer(text):
        depth = depth + 1 if match[0] in "([{" else max(0, depth - 1)
        if depth > MAX_NESTING:
            cause = f"brackets are over the nesting limit of {MAX_NESTING}"
            raise InputError(cause, file, line + text.count("\n", 0, match.start()))


def parse_frame(text: str, file: str = "") -> Frame:
    if len(text) > MAX_BYTES:
        raise InputError(f"the test is over the size limit of {MAX_BYTES} bytes", file)
    return _Scanner(clean_text(text), file).frame()


def language_of(text: str, file: str = "") -> str:
    """The first word of a test: ``C``, ``AArch64``..."""
    return _Scanner(clean_text(text), file).header()[1]


def without_condition(text: str, file: str = "") -> str:
    """The test up to where ``locations``, ``filter`` or the condition starts."""
    scanner = _Scanner(clean_text(text), file)
    scanner.frame()
    return scanner.text[: scanner.at]


class _Scanner:
    """Cuts a file into its parts. What counts as a comment depends on the part, so no one lexer fits all."""

    def __init__(self, text: str, file: str) -> None:
        self.text = text
        self.file = file
        self.at = 0

    def line(self, at: int) -> int:
        return self.text.count("\n", 0, at) + 1

    def error(self, cause: str, at: int) -> InputError:
        return InputError(cause, self.file, self.line(min(at, len(self.text.rstrip()))))

    def comment_end(self, start: int) -> int:
        text = self.text
        if text.startswith("//", start):
            end = text.find("\n", start)
            return len(text) if end < 0 else end
        if text.startswith("/*", start):
            if (end := text.find("*/", start + 2)) >= 0:
                return end + 2
        else:
            depth = 0
            for mark in _COMMENT_MARK.finditer(text, start):
                depth += 1 if mark[0] == "(*" else -1
                if not depth:
                    return mark.end()
        raise self.error("this comment is never closed", start)

    def skip(self) -> None:
        while space := _SPACE.match(self.text, self.at):
            self.at = space.end()
            if not self.text.startswith(("//", "/*", "(*"), self.at):
                return
            self.at = self.comment_end(self.at)

    def header(self) -> re.Match[str]:
        self.skip()
        header = _HEADER.match(self.text, self.at)
        if not header or not header[2].isprintable():
            cause = "expected a first line such as 'C name'" if self.text.strip() else "the file is empty"
            raise self.error(cause, self.at)
        comment = header[3] and re.search(r"\(\*|/[/*]", header[3])
        self.at = header.start(3) + comment.start() if comment else header.end()
        return header

    def frame(self) -> Frame:
        header = self.header()
        description, info = "", []
        self.skip()
        while not self.text.startswith("{", self.at):
            if match := _DESCRIPTION.match(self.text, self.at):
                description = match[1] or match[2] or ""
            elif match := _INFO.match(self.text, self.at):
                info.append((match[1], match[2].rstrip()))
            elif not (match := _REMARK.match(self.text, self.at)):
                raise self.error("expected the initial state, in braces: { x = 0; }", self.at)
            self.at = match.end()
            self.skip()
        start = self.at
        init, body, tail = self.parts(in_c=header[1] == "C")
        self.at = start + len(init) + len(body)
        init_line = self.line(start)
        body_line = init_line + init.count("\n")
        tail_line = body_line + body.count("\n")
        check_nesting(tail, self.file, tail_line)
        condition, atoms = parse_condition(tail, self.file, tail_line)
        inits = _split_inits(init[1:-1], init_line)
        if len(inits) > MAX_INITS:
            raise self.error(f"the initial state is over the limit of {MAX_INITS} entries", start)
        return Frame(header[1], header[2], description, tuple(info), inits, body, body_line, condition, atoms)

    def parts(self, in_c: bool) -> tuple[str, str, str]:
        """The init block, the body and the condition, without comments."""
        text, start = self.text, self.at
        pieces: list[str] = []
        opened: list[int] = []
        copied = at = start
        init_end = tail_start = 0
        while match := _LANDMARK.search(text, at):
            mark, at = match[0], match.end()
            if mark == "{":
                opened.append(match.start())
            elif mark == "}":
                if not opened:
                    raise self.error("this '}' closes nothing", at)
                opened.pop()
                if not opened and not init_end:
                    init_end = at
            elif mark in ("//", "/*", "(*"):
                in_function = opened and init_end
                if mark == "(*" and in_c and not tail_start and (in_function or _POINTER.match(text, at)):
                    comment = _COMMENT_IN_C.match(text, match.start())
                    at = comment.end() if comment else at
                else:
                    at = self.comment_end(match.start())
                if at > match.end() or mark == "//":
                    pieces += text[copied : match.start()], blank(text[match.start() : at])
                    copied = at
            elif not opened and not tail_start and mark[0] not in "\"'":
                tail_start = match.start()
        if opened:
            raise self.error("this '{' is never closed", opened[-1])
        text = "".join([text[:start], *pieces, text[copied:]])
        tail_start = tail_start or len(text)
        return text[start:init_end], text[init_end:tail_start], text[tail_start:]


def _split_inits(block: str, line: int) -> tuple[Init, ...]:
    inits = []
    for entry in block.split(";"):
        if text := entry.strip():
            inits.append(Init(text, line + entry.count("\n", 0, entry.index(text[0]))))
        line += entry.count("\n")
    return tuple(inits)
