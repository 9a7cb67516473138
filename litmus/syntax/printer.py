"""Print a test as a litmus file, in herd7's dialect."""

from litmus.condition import Condition, Or, Proposition, Value, show
from litmus.ctyping import Types
from litmus.syntax.c_printer import Printer, print_c
from litmus.syntax.locations import parameter_types
from litmus.syntax.tree import parameters
from litmus.test import Location, Test
from litmus.types import INT, CType, Int, Pointer, declare

WIDTH = 100


def print_test(test: Test) -> str:
    head = [f"C {test.name}"]
    if test.description:
        head.append('"{}"'.format(test.description.replace('"', "'")))
    head += [f"{key}={' '.join(value.splitlines())}" for key, value in test.info]
    implied = parameter_types(test.threads, Types(test.prelude))
    inits = [_location(location, implied.get(location.name, INT)) for location in test.locations]
    block = " ".join(["{", *inits, "}"])
    if len(block) > WIDTH:
        block = "\n  ".join(["{", *inits]) + "\n}"
    parts = ["\n".join(head), block, "\n".join(map(print_c, test.prelude))]
    for thread in test.threads:
        printer = Printer()
        declared = ", ".join(_star_left(printer.parameter(node)) for node in parameters(thread))
        printer.clause(f"{thread.decl.name}({declared})", thread.body)
        parts.append("\n".join(printer.lines))
    parts.append(print_condition(test.condition))
    return "\n\n".join(filter(None, parts)) + "\n"


def _star_left(parameter: str) -> str:
    """``atomic_int* x``, as litmus tests have it by custom."""
    base, star, name = parameter.rpartition(" *")
    return f"{base}* {name}" if star and name.isidentifier() else parameter


def _value(value: Value) -> str:
    return f"&{value}" if isinstance(value, str) else str(value)


def _location(location: Location, implied: CType) -> str:
    values = list(location.values)
    while values and values[-1] == 0:
        values.pop()
    text = ", ".join(map(_value, values or [0]))
    if not isinstance(location.type, Int | Pointer):
        return f"{declare(location.type, location.name)} = {{{text}}};"
    typed = location.type != implied or isinstance(location.type, Pointer)
    return f"{declare(location.type, location.name) if typed else location.name} = {text};"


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
