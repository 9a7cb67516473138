"""Reads the rules that say where each mutant goes and what it does there."""

import re
import tomllib
from collections.abc import Iterable
from dataclasses import dataclass
from enum import StrEnum
from pathlib import Path
from typing import Any, ClassVar, Literal

from litmus.errors import InputError
from litmus.files import read_text
from litmus.records import convert
from targets.toolchains.llvm_stock import BACK_ENDS

MAX_ID = 4095  # the size of the table in switch.cpp
_ARCHES = tuple(BACK_ENDS.values())


@dataclass(frozen=True)
class Mutant:
    """One seeded fault."""

    id: int
    name: str
    family: str
    arches: tuple[str, ...]  # those whose compiles can execute the site
    file: str  # relative to the root of llvm-project
    function: str  # qualified, without parameters
    change: str
    equivalent: str = ""  # why it cannot add a behaviour, if it cannot


class Action(StrEnum):
    """What a site does with the marked part of its anchor."""

    VALUE = "value"  # another value for an expression; both are evaluated
    CALL = "call"  # another expression; only one is evaluated
    INSTEAD = "instead"  # another statement, or none
    BEFORE = "before"  # one more statement


@dataclass(frozen=True)
class Site:
    """One change to one function."""

    file: str
    function: str
    anchor: str
    action: Action
    code: str
    when: str = "true"
    matches: int = 1


@dataclass(frozen=True)
class Rule:
    """A mutant with its sites: several, where one guard would hide the loss of another."""

    mutant: Mutant
    sites: tuple[Site, ...]


@dataclass(frozen=True)
class RuleBook:
    rules: tuple[Rule, ...]
    users: frozenset[str]  # files that inline a changed header


@dataclass(frozen=True, kw_only=True)
class _SiteTable:
    __pydantic_config__: ClassVar = {"extra": "forbid"}

    file: str
    function: str
    at: str
    when: str = "true"
    matches: int = 1
    value: str | None = None
    call: str | None = None
    instead: str | None = None
    before: str | None = None

    def site(self) -> Site:
        actions = [action for action in Action if getattr(self, action) is not None]
        if len(actions) != 1:
            raise InputError(f"give exactly one of {', '.join(Action)}")
        if self.at.count("@") not in (0, 2) or not self.at.strip("@. "):
            raise InputError("'at' must be some code, with one part or none between two @")
        if self.matches < 1:
            raise InputError("'matches' must be at least 1")
        code, when = (" ".join(text.split()) for text in (getattr(self, actions[0]), self.when))
        return Site(self.file, self.function, self.at, actions[0], code, when, self.matches)


@dataclass(frozen=True, kw_only=True)
class _MutantTable(_SiteTable):
    id: int
    name: str
    change: str
    arches: tuple[str, ...]
    equivalent: str = ""
    also: tuple[dict[str, Any], ...] = ()

    def rule(self, family: str) -> Rule:
        if not 1 <= self.id <= MAX_ID:
            raise InputError(f"'id' must be from 1 to {MAX_ID}")
        if not re.fullmatch(r"[a-z0-9]+(-[a-z0-9]+)*", self.name):
            raise InputError("'name' must be lower-case words joined by hyphens")
        if not self.arches or not set(self.arches) <= set(_ARCHES):
            raise InputError(f"'arches' must be some of {', '.join(_ARCHES)}")
        place = {"file": self.file, "function": self.function}
        others = (convert(_SiteTable, place | other, "site") for other in self.also)
        mutant = Mutant(
            self.id, self.name, family, self.arches, self.file, self.function, self.change, self.equivalent
        )
        return Rule(mutant, tuple(each.site() for each in (self, *others)))


@dataclass(frozen=True)
class _RuleFile:
    __pydantic_config__: ClassVar = {"extra": "forbid"}

    version: Literal[1]
    family: str
    arches: tuple[str, ...] = _ARCHES
    users: tuple[str, ...] = ()
    rule: tuple[dict[str, Any], ...] = ()  # a rule and each of its cases hold a part of a mutant's keys


@dataclass(frozen=True)
class _Cases:
    each: tuple[dict[str, Any], ...] = ({},)


def read_rules(paths: Iterable[Path]) -> RuleBook:
    """The rules of these files, by id."""
    rules: list[Rule] = []
    users: set[str] = set()
    taken: dict[int | str, str] = {}
    for path in paths:
        text = read_text(path)
        try:
            top = convert(_RuleFile, tomllib.loads(text), "file", str(path))
        except tomllib.TOMLDecodeError as error:
            raise InputError(str(error), str(path)) from None
        users.update(top.users)
        for number, table in enumerate(top.rule):
            keys = shared = {"arches": top.arches} | {key: table[key] for key in table if key != "each"}
            try:
                for case in convert(_Cases, table, "rule").each:
                    keys = shared | case
                    rules.append(rule := convert(_MutantTable, keys, "rule").rule(top.family))
                    for key in (rule.mutant.id, rule.mutant.name):
                        if key in taken:
                            raise InputError(f"{key!r} is taken by {taken[key]}")
                        taken[key] = rule.mutant.name
            except InputError as error:
                cause = f"rule {keys.get('name', number + 1)}: {error.cause}"
                raise InputError(cause, str(path), _line(text, number, keys.get("name"))) from None
    return RuleBook(tuple(sorted(rules, key=lambda rule: rule.mutant.id)), frozenset(users))


def _line(text: str, number: int, name: object) -> int | None:
    """Of a mutant's name, or else of its ``[[rule]]``. tomllib keeps no positions."""
    starts = [found.start() for found in re.finditer(r"(?m)^[ \t]*\[\[ *rule *\]\]", text)]
    if number >= len(starts):
        return None
    named = re.compile(rf"""\bname *= *["']{re.escape(str(name))}["']""").search(text, starts[number])
    return text.count("\n", 0, named.start() if named else starts[number]) + 1
