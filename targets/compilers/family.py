"""Compiler families: how to recognise one, which flags to draw for it, and how it says that it crashed."""

import difflib
import functools
import re
import shlex
import tomllib
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, fields, replace
from importlib import resources
from typing import Any

from litmus.errors import InputError

_MESSAGES = ("crashes", "troubles", "limits", "fatal_errors", "refusals")


@dataclass(frozen=True, repr=False)
class Family:
    """One table of families.toml, or of a user's config. Patterns are regular expressions."""

    name: str
    programs: tuple[str, ...] = ()  # patterns for its names on PATH
    macro: str = ""  # pattern for a predefined macro that gives it away
    mode_flag: str = ""  # or a flag that does, such as -cc1
    overview: str = ""  # or, where there are no macros, a pattern for what --help says
    llvm: bool = False  # it has LLVM's passes, and its options for them
    reads_ir: bool = False  # it takes LLVM IR and no C
    emits_ir: bool = False  # it gives LLVM IR and no machine code
    object_flags: tuple[str, ...] = ("-c",)
    assembly_flags: tuple[str, ...] = ("-S",)
    ir_flags: tuple[str, ...] = ("-S",)  # make a command that gives IR write it as text
    output_options: str = ""  # pattern for options that would clash with those, and are left out of a command
    triple_flag: str = ""  # names a target, with {} for its triple
    macro_flags: tuple[str, ...] = ("-E", "-dM")
    version_flag: str = "--version"
    quiet_flags: tuple[str, ...] = ()  # passed to every compile, after the user's own
    standalone_flags: tuple[str, ...] = ()  # one is added where every compile fails and asks for it
    quick_crash: str = ""  # NAME=value, under which it spends no time on the names in a crash's stack
    syntax_flag: str = ""  # stops after the front end
    optimises: bool = False  # even when given no -O
    levels: tuple[str, ...] = ()  # one is drawn; repeat a level to favour it
    switches: tuple[str, ...] = ()  # a few are drawn; "a|b" are alternatives
    undone_by_levels: tuple[str, ...] = ()  # switches that a later -O would cancel
    arch_levels: tuple[str, ...] = ()  # in place of the architecture's -march and -mcpu values
    tunings: tuple[str, ...] = ()  # in place of its -mtune values
    selectors: tuple[str, ...] = ()  # each chooses an instruction selector; drawn if it changes the code
    lto: tuple[str, ...] = ()  # each turns on link-time optimisation
    lto_links: tuple[
        str, ...
    ] = ()  # each stands for -c under -flto; the first that gives machine code is used
    #: Each is "option|flags": the link needs those flags to do as a compile does under that option.
    lto_extras: tuple[str, ...] = ()
    crashes: tuple[str, ...] = ()  # patterns for a crash; a group, if any, is the title
    troubles: tuple[str, ...] = ()  # patterns for a failure that is not the compiler's fault
    limits: tuple[str, ...] = ()  # patterns for an error which says that the target cannot do something
    fatal_errors: tuple[str, ...] = ()  # patterns for a deliberate stop; the group is its message
    refusals: tuple[str, ...] = ()  # patterns for a failure that only objects to the command or the IR
    crash_statuses: tuple[int, ...] = ()
    trouble_statuses: tuple[int, ...] = ()

    def __repr__(self) -> str:
        return f"<family {self.name}>"


def define_family(name: str, values: Mapping[str, object]) -> Family:
    """A family from plain config values. With ``base``, it starts as a copy of that built-in family."""
    base = values.get("base")
    return _extend(family_named(str(base)) if base else Family(name), name, values)


def _extend(base: Family, name: str, values: Mapping[str, object]) -> Family:
    changes: dict[str, Any] = {key: _checked(name, key, v) for key, v in values.items() if key != "base"}
    # A derived compiler still says what its base says, so its messages add to the base's.
    for key in _MESSAGES:
        changes[key] = (*getattr(base, key), *changes.get(key, ()))
    return replace(base, name=name, **changes)


def _checked(family: str, key: str, value: object) -> object:
    defaults = {field.name: field.default for field in fields(Family)[1:]}
    if key not in defaults:
        raise InputError(f"family {family}: unknown key {key!r}{_suggest(key, [*defaults, 'base'])}")
    if isinstance(defaults[key], tuple):
        item = int if key.endswith("statuses") else str
        if not isinstance(value, list | tuple) or any(type(v) is not item or v == "" for v in value):
            raise InputError(
                f"family {family}: {key} must be a list of {'numbers' if item is int else 'strings'}"
            )
        value = tuple(value)
    elif type(value) is not type(defaults[key]):
        wanted = "a string" if isinstance(defaults[key], str) else "true or false"
        raise InputError(f"family {family}: {key} must be {wanted}")
    if key in ("programs", "macro", "overview", "output_options", *_MESSAGES):
        for pattern in value if isinstance(value, tuple) else (value,):
            try:
                re.compile(str(pattern))
            except re.error as error:
                raise InputError(f"family {family}: {key}: bad pattern {pattern!r}: {error}") from None
    if key in (
        "levels",
        "switches",
        "arch_levels",
        "tunings",
        "selectors",
        "lto",
        "lto_links",
        "lto_extras",
    ) and isinstance(value, tuple):
        for flags in (flags for group in value for flags in group.split("|")):
            try:
                if not shlex.split(flags):
                    raise ValueError("it is empty")
            except ValueError as error:
                raise InputError(
                    f"family {family}: {key}: bad flag {flags!r}: {str(error).lower()}"
                ) from None
    return value


def _suggest(word: str, choices: Iterable[str]) -> str:
    choices = list(choices)
    near = difflib.get_close_matches(word, choices, n=1)
    return f"; did you mean {near[0]!r}?" if near else f"; choose from {', '.join(choices)}"


@functools.cache
def families() -> tuple[Family, ...]:
    """The built-in families, in the order in which they are tried."""
    tables = tomllib.loads(resources.files(__package__).joinpath("families.toml").read_text())

    def build(name: str) -> Family:
        base = tables[name].get("base")
        return _extend(build(base) if base else Family(name), name, tables[name])

    return tuple(map(build, tables))


def family_named(name: str) -> Family:
    for family in families():
        if family.name == name:
            return family
    raise InputError(f"unknown compiler family {name!r}{_suggest(name, (f.name for f in families()))}")


def family_of_macros(macros: Iterable[str]) -> Family:
    names = list(macros)
    known = (f for f in families() if f.macro and any(re.fullmatch(f.macro, name) for name in names))
    return next(known, family_named("generic"))
