"""Parse the end of a litmus file: ``locations``, ``filter`` and the condition."""

import re
from functools import lru_cache

from litmus import reals
from litmus.condition import (
    FALSE,
    TRUE,
    Condition,
    Equals,
    Not,
    Or,
    Proposition,
    Quantifier,
    Same,
    Value,
    all_of,
    any_of,
)
from litmus.errors import InputError

_PATH = r"[A-Za-z_%$]\w*(?:\[\d{1,9}\]|\.\w+){0,32}"
VARIABLE = rf"(?:P?\d{{1,9}}\s*:\s*{_PATH}|\[\s*{_PATH}\s*\]|{_PATH})"
_REAL = rf"[-+]?\s*(?:{reals.CONSTANT}[fFlL]?(?![\w.])|inf\b)"
VALUE = rf"(?:{_REAL}|[-+]?\s*(?:0[xX][0-9a-fA-F]{{1,40}}|\d{{1,40}})[uUlL]{{0,3}}\b|&?\s*{_PATH})"
_NOT = r"(?:~\s*|!\s*|not\b\s*)"
#: On the right a bare name is a location's address, and ``[x]`` or ``*x`` is what it holds.
_OTHER = rf"(?:P?\d{{1,9}}\s*:\s*{_PATH}|\[\s*{_PATH}\s*\]|\*\s*{_PATH})"
_COMPARISON = re.compile(rf"((?>{_NOT}*))({VARIABLE})\s*(==?|!=|<>)\s*(?:({_OTHER})|({VALUE}))\s*", re.ASCII)
_SPACE = frozenset(" \t\n\r\f\v")
_QUANTIFIER = r"forall|exists|final|(?:~|not\b)\s*exists"
#: What herd7's older tools expected under each model.
_KINDS = r"with(\s+[\w.-]+\s*:\s*(forall|~?\s*exists)\s*;?)+"
_WHOLE_ARRAY = r"(?a)\b(\w++)(\s*+)(==?|!=|<>)(\s*+)\{([^{}]*)\}"


def variable_name(text: str) -> str:
    """``x`` for ``[x]``, and ``0:r0`` for ``P0 : r0``."""
    name = "".join(text.split())
    thread, colon, register = name.partition(":")
    if colon:
        return f"{int(thread.lstrip('P'))}:{register}"
    return name[1:-1] if name[0] == "[" else name


def value_of(text: str) -> Value:
    """The integer that a match of ``VALUE`` spells, or its text. As in herd7, a leading 0 is not octal."""
    text = "".join(text.split())
    if reals.number_of(text) is not None:
        return text
    if text[0] not in "+-0123456789":
        return text.lstrip("&")
    return int(text.rstrip("uUlL"), 16 if "x" in text.lower() else 10)


def _negates(prefix: str) -> bool:
    return len(re.findall("[~!]|not", prefix)) % 2 == 1


@lru_cache(maxsize=4096)
def _comparison(text: str) -> tuple[Proposition, tuple[Equals, ...]]:
    """The proposition, and an atom for each of its variables."""
    match = _COMPARISON.match(text)
    assert match
    if match[4]:
        atoms = tuple(Equals(variable_name(side.lstrip("*")), 0) for side in (match[2], match[4]))
    else:
        atoms = (Equals(variable_name(match[2]), value_of(match[5])),)
    equal = Same(atoms) if match[4] else atoms[0]
    return Not(equal) if _negates(match[1]) != (match[3] in ("!=", "<>")) else equal, atoms


class _Parser:
    """``at`` is where the next token starts. ``atoms`` has the first line of each comparison."""

    def __init__(self, text: str, file: str, line: int) -> None:
        self.text, self.file, self.line = text, file, line
        self.at = self.counted = 0  # ``line`` is that of ``counted``
        self.atoms: dict[Equals, int] = {}
        self._known: dict[str, Proposition] = {}
        self.move_to(0)

    def move_to(self, at: int) -> None:
        while self.text[at : at + 1] in _SPACE:
            at += 1
        self.at = at

    def take(self, token: str) -> bool:
        if found := self.text.startswith(token, self.at):
            self.move_to(self.at + len(token))
        return found

    def match(self, pattern: str) -> str:
        if match := re.compile(pattern, re.ASCII).match(self.text, self.at):
            self.move_to(match.end())
        return match[0] if match else ""

    def error(self) -> InputError:
        rest = self.text[self.at :].partition("\n")[0][:30]
        cause = f"cannot read the condition at {rest!r}" if rest else "the condition ends too soon"
        at = self.at if rest else len(self.text.rstrip())
        return InputError(cause, self.file, self.line + self.text.count("\n", self.counted, at))

    def expect(self, token: str) -> None:
        if not self.take(token):
            raise self.error()

    def condition(self) -> Condition:
        shown = self.locations() if self.take("locations") else ()
        self.atoms = dict.fromkeys((Equals(name, 0) for name in shown), self.line)
        keep = self.any() if self.take("filter") else None
        word = "".join(self.match(_QUANTIFIER).split()).replace("not", "~").replace("final", "exists")
        quantifier, proposition = (Quantifier(word), self.any()) if word else (Quantifier.FORALL, TRUE)
        self.take(";")
        if self.at < len(self.text) and not (self.match(_KINDS) and self.at == len(self.text)):
            raise self.error()
        return Condition(quantifier, proposition, shown, keep)

    def locations(self) -> tuple[str, ...]:
        self.expect("[")
        names = []
        while not self.take("]"):
            if name := self.match(VARIABLE):
                names.append(variable_name(name))
                self.take("*")
            elif not self.take(";"):
                self.expect(",")
        return tuple(names)

    def any(self) -> Proposition:
        parts = [self.all()]
        while self.take("\\/"):
            parts.append(self.all())
        return any_of(parts)

    def all(self) -> Proposition:
        """herd7 binds ``=>`` more tightly than a conjunction."""
        parts = []
        while True:
            part, premises = self.term(), []
            while (joint := self.text[self.at : self.at + 2]) == "=>":
                self.move_to(self.at + 2)
                premises.append(Not(part))
                part = self.term()
            parts.append(Or((*premises, part)) if premises else part)
            if joint != "/\\":
                return all_of(parts)
            self.move_to(self.at + 2)

    def term(self) -> Proposition:
        if match := _COMPARISON.match(self.text, self.at):
            self.at = match.end()
            return self._known.get(match[0]) or self.note(match)
        if self.take("("):
            inner = self.any()
            self.expect(")")
            return inner
        if prefix := self.match(f"{_NOT}+"):
            return Not(self.term()) if _negates(prefix) else self.term()
        if self.take("true"):
            return TRUE
        self.expect("false")
        return FALSE

    def note(self, match: re.Match[str]) -> Proposition:
        self.line += self.text.count("\n", self.counted, match.start(2))
        self.counted = match.start(2)
        self._known[match[0]], atoms = _comparison(match[0])
        for atom in atoms:
            self.atoms.setdefault(atom, self.line)
        return self._known[match[0]]


def _elements(match: re.Match[str]) -> str:
    """``a={1,2}`` as ``(a[0]=1 /\\ a[1]=2)``, on as many lines."""
    each = " /\\ ".join(f"{match[1]}[{index}]={value}" for index, value in enumerate(match[5].split(",")))
    return f"{'' if match[3][0] == '=' else '~'}({match[2]}{match[4]}{each})"


def parse_condition(text: str, file: str, line: int) -> tuple[Condition, dict[Equals, int]]:
    """The condition, and the first line of each of its comparisons. ``text`` starts at ``line``."""
    if not text:
        return Condition(), {}
    # herd7 skips what stands between << and >>: notes for its older tools.
    code, mark, notes = text.partition("<<")
    if mark and notes.rstrip().endswith(">>"):
        text = code
    text = text.replace("&&", "/\\").replace("||", "\\/")
    if "{" in text:
        text = re.sub(_WHOLE_ARRAY, _elements, text)
    parser = _Parser(text, file, line)
    return parser.condition(), parser.atoms
