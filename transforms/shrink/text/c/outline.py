"""Guess the declarations and statements of C or C++ from its brackets. A wrong guess only costs a compile."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from enum import Enum, auto
from functools import cached_property

from transforms.shrink.text.brackets import Bracketed
from transforms.shrink.text.c.tokens import (
    ANNOTATIONS,
    STATEMENTS,
    TAGS,
    is_name,
    laid_out,
    tokens_of,
    words,
)

_TAKE_BRACKETS = ANNOTATIONS | words("decltype typeof __typeof __typeof__ _Atomic")
_AFTER_A_NAME = ANNOTATIONS | words("( ; , = [ { : final")
_CASTS = words("static_cast const_cast dynamic_cast reinterpret_cast")
_LOGICAL = words("&& || !")
_DEEPEST = 200


class Form(Enum):
    NAMESPACE = auto()  # or extern "C"
    CLASS = auto()
    ENUM = auto()
    FUNCTION = auto()  # or a statement with a block
    PLAIN = auto()


@dataclass(eq=False)
class Item:
    """A declaration or a statement. ``body`` is its opening brace, unless it is plain."""

    start: int
    end: int
    form: Form
    body: int
    parent: "Item | None"
    depth: int
    is_local: bool  # to a function
    names: list[int] = field(default_factory=list)  # the positions of those that it declares


class Outline(Bracketed):
    def __init__(self, source: str) -> None:
        tokens = tokens_of(source)
        is_cxx = "template" in tokens or not _CASTS.isdisjoint(tokens)
        may_open = {"template", *_CASTS}
        angles = {
            at
            for at, token in enumerate(tokens if is_cxx else ())
            if token == "<" and (tokens[at - 1] in may_open or is_name(tokens[at - 1]))
        }
        super().__init__(tokens, angles)
        self._templates = {tokens[at - 1] for at in angles if at in self.pairs}
        #: In the order of the text, each before those inside it.
        self.items = list(self._items(0, len(tokens), None, False))

    def render(self, tokens: list[str]) -> str:
        """An edit's text may hold several tokens."""
        apart = [each for token in tokens for each in (tokens_of(token) if " " in token[1:] else (token,))]
        return laid_out(apart, self._templates)

    def text(self, start: int, end: int) -> str:
        """As one token of an edit."""
        return self.render(list(self.words[start:end])).strip()

    def head(self, item: Item) -> list[str]:
        """Its words before any body, less those in brackets."""
        return [self.words[at] for at in self.outer(item.start, item.body or item.end)]

    @cached_property
    def places(self) -> dict[str, list[int]]:
        """Where each identifier or keyword stands."""
        found: dict[str, list[int]] = {}
        for at, word in enumerate(self.words):
            if word.isidentifier():
                found.setdefault(word, []).append(at)
        return found

    @cached_property
    def innermost(self) -> dict[int, Item]:
        return {at: item for item in self.items for at in range(item.start, item.end)}

    @cached_property
    def declarations(self) -> dict[str, list[Item]]:
        found: dict[str, list[Item]] = {}
        for item in self.items:
            for name in dict.fromkeys(self.words[at] for at in item.names):
                found.setdefault(name, []).append(item)
        return found

    def _items(self, start: int, end: int, parent: Item | None, is_local: bool) -> Iterator[Item]:
        depth = parent.depth + (parent.form is not Form.NAMESPACE) if parent else 0
        while start < end and depth < _DEEPEST:
            item = Item(start, *self._extent(start, end), parent, depth, is_local)
            item.names = list(self._declared(item))
            yield item
            while start < item.end:
                if self.words[start] == "{" and start in self.pairs:
                    last = self.words[self.pairs[start] - 1]
                    if last in (";", "}", ":") or last[0] == "#":
                        is_scope = start == item.body and item.form in (Form.NAMESPACE, Form.CLASS)
                        yield from self._items(start + 1, self.pairs[start], item, is_local or not is_scope)
                    start = self.pairs[start]
                start += 1

    def _extent(self, start: int, end: int) -> tuple[int, Form, int]:
        first, form, body = self.words[start], Form.PLAIN, 0
        if first[0] == "#":
            return start + 1, form, body
        likely = Form.FUNCTION if first in ("{", "else", "do", "try") else Form.PLAIN
        settled = first == "return"
        for at in self.outer(start, end):
            word, before, following = self.words[at], self.word(at - 1), self.word(self.after(at))
            if word == ";" or (word == ":" and (at == start + 1 or first == "case")):
                return at + 1, form, body
            if word == "{" and at in self.pairs and not self._holds_requirements(at):
                goes_on = (
                    following in (",", "catch") or first == "do" or (following == "{" and is_name(before))
                )
                if likely in (Form.CLASS, Form.ENUM):
                    form, body, likely, settled = likely, at, Form.PLAIN, True
                elif likely is not Form.PLAIN and not goes_on:
                    return self.after(at), likely, at
            elif settled:
                continue
            elif word == "namespace" or (before == "extern" and word[0] == '"' and following == "{"):
                likely, settled = Form.NAMESPACE, True
            elif word in TAGS and likely is Form.PLAIN:
                likely = Form.ENUM if word == "enum" else Form.CLASS
            elif (
                word == "("
                and before not in _TAKE_BRACKETS
                and (before not in _LOGICAL or self.word(at - 2) == "operator")
            ):
                likely = Form.FUNCTION
            elif word == "=" and before != "operator":
                likely, settled = Form.PLAIN, True
        return end, form, body

    def _holds_requirements(self, brace: int) -> bool:
        at = self.openers.get(brace - 1, brace) - 1
        return self.word(at) == "requires" and (
            at == brace - 1 or self.word(at - 1) in (*_LOGICAL, "requires")
        )

    def _declared(self, item: Item) -> Iterator[int]:
        first = self.words[item.start]
        if item.form is Form.NAMESPACE or first in STATEMENTS or not (first.isidentifier() or first in "~["):
            return
        is_member = item.parent is not None and item.parent.form is Form.CLASS
        skipping = False  # an initialiser, or base classes
        for at in self.outer(item.start, item.end):
            word, before, following = self.words[at], self.word(at - 1), self.word(at + 1)
            if at == item.body and item.form is Form.ENUM:
                yield from (start for start, end in self.elements(at) if start < end)
            if word in ("=", ":", ",", "{"):
                skipping = word in "=:" or (skipping and (at < item.body or (word == "{" and not item.body)))
            elif skipping or (item.is_local and word in (".", "->")):
                skipping = True
            elif word == "operator":
                yield at
                return
            elif word == "(" and following in ("*", "&") and before not in _TAKE_BRACKETS:
                inside = (each for each in range(at, self.after(at)) if is_name(self.words[each]))
                if name := next(inside, None) if at > item.start + 1 or not item.is_local else None:
                    yield name
            elif is_name(word) and (at > item.start or (is_member and following == "(")):
                if following == "<" and (before in TAGS or self.word(self.after(at + 1)) in ("(", "=", ";")):
                    following = self.word(self.after(at + 1))  # a specialisation
                if following in _AFTER_A_NAME and (following != "(" or self.word(at + 2) not in ("*", "&")):
                    yield at
                    if following == "(":
                        return
