"""Print a test as a litmus file, in herd7's dialect."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

from pycparser import c_ast

from litmus import reals
from litmus.c_printer import Printer, print_c
from litmus.condition import Condition, Or, Proposition, Value, show
from litmus.ctyping import Types
from litmus.library import TYPEDEFS, basic_type
from litmus.location import Location, parameter_types
from litmus.tree import parameters
from litmus.types import (
    INT,
    LONG,
    CType,
    Float,
    Int,
    Pointer,
    Scalar,
    base_of,
    declare,
    fields,
    has_union,
    is_complex,
    portable,
    with_atomic,
    with_base,
    within,
)

WIDTH = 100


def print_head(name: str, description: str, info: Iterable[tuple[str, str]]) -> str:
    lines = [f"C {name}"]
    if description:
        lines.append('"{}"'.format(description.replace('"', "'")))
    return "\n".join(lines + [f"{key}={' '.join(value.splitlines())}" for key, value in info])


def print_program(
    locations: Iterable[Location],
    prelude: Iterable[c_ast.Node],
    threads: Sequence[c_ast.FuncDef],
    types: Types,
) -> str:
    implied = parameter_types(threads, types)
    words = {each.name: _base_words(each) for thread in reversed(threads) for each in parameters(thread)}
    inits = [
        _location(each, implied.get(each.name, INT), _spelled(each.type, words.get(each.name, ()), types))
        for each in locations
    ]
    block = " ".join(["{", *inits, "}"])
    if len(block) > WIDTH:
        block = "\n  ".join(["{", *inits]) + "\n}"
    parts = [block, "\n".join(map(print_c, prelude))]
    for thread in threads:
        printer = Printer()
        declared = ", ".join(_star_left(printer.parameter(node)) for node in parameters(thread))
        printer.clause(f"{thread.decl.name}({declared})", thread.body)
        parts.append("\n".join(printer.lines))
    return "\n\n".join(filter(None, parts))


def _star_left(parameter: str) -> str:
    """``atomic_int* x``, as litmus tests have it by custom."""
    base, star, name = parameter.rpartition(" *")
    return f"{base}* {name}" if star and name.isidentifier() else parameter


def _value(value: Value, ctype: CType) -> str:
    if isinstance(value, str):
        return f"&{value}"
    return reals.text_of(value, ctype.format) if isinstance(ctype, Float) else str(value)


def _base_words(node: c_ast.Node) -> tuple[str, ...]:
    while hasattr(node, "type"):
        node = node.type
    return tuple(getattr(node, "names", ()))


def _spelled(ctype: CType, words: tuple[str, ...], types: Types) -> CType:
    """With its parameter's ``words`` where those may have 64 bits, so that the two agree on every target."""
    base, widest = base_of(ctype), words and (TYPEDEFS.get(words[0]) or basic_type(words))
    if not (isinstance(base, Int) and isinstance(widest, Int) and widest.bits == LONG.bits):
        return portable(ctype)
    if types.of(c_ast.IdentifierType(list(words))) not in (base, with_atomic(base, False)):
        return portable(ctype)
    return with_base(ctype, replace(base, spelling=" ".join(words), atomic=base.atomic and not widest.atomic))


def _location(location: Location, implied: CType, spelled: CType) -> str:
    ctype, name, values = location.type, location.name, list(location.values)
    if isinstance(ctype, Scalar):
        typed = ctype != implied or isinstance(ctype, Pointer)
        return f"{declare(spelled, name) if typed else name} = {_value(values[0] if values else 0, ctype)};"
    while values and values[-1] == 0:
        values.pop()
    given = list(zip(fields(ctype), values or [0], strict=False))
    if has_union(ctype) or any(map(is_complex, within(ctype))):
        entries = (f"{name}{field.path} = {_value(value, field.type)};" for field, value in given if value)
        return " ".join([f"{declare(spelled, name)};", *entries])
    return f"{declare(spelled, name)} = {{{', '.join(_value(value, field.type) for field, value in given)}}};"


def print_condition(condition: Condition) -> str:
    lines = []
    if condition.locations:
        lines.append(f"locations [{' '.join(f'{name};' for name in condition.locations)}]")
    if condition.filter is not None:
        lines.append(f"filter {_proposition(condition.filter)}")
    return "\n".join([*lines, f"{condition.quantifier.value} {_proposition(condition.proposition)}"])


def _proposition(proposition: Proposition) -> str:
    """On one line, or else with a line for each alternative."""
    text = show(proposition)
    if len(text) > WIDTH and isinstance(proposition, Or):
        return "(\n  " + " \\/\n  ".join(show(Or((part,))) for part in proposition.parts) + "\n)"
    return f"({text})"
