"""Fold the init block's ``0:r0 = 1`` into the thread."""

from collections.abc import Collection, Mapping

from pycparser import c_ast

from litmus import reals
from litmus.errors import InputError
from litmus.layout import split_path
from litmus.syntax.c_parser import parse_expression
from litmus.syntax.locations import Entry, Memory
from litmus.syntax.registers import declare_registers, outermost
from litmus.tree import declaration, parameters, type_node
from litmus.types import INT, Array, Float, Scalar


def initialise_registers(
    thread: c_ast.FuncDef, entries: Mapping[str, Entry], memory: Memory, outer: Collection[str]
) -> None:
    """``entries`` are by register, and ``outer`` are the names at file scope."""
    if not entries:
        return
    before = outermost(thread)
    declare_registers(thread, filter(str.isidentifier, reversed(list(entries))), outer, memory.types)
    declared = outermost(thread)
    for name, entry in entries.items():
        try:
            if name not in declared:
                raise InputError(f"give {name} its initial value in the thread")
            _initialise(thread, declared[name], name not in before, entry, memory)
        except InputError as error:
            raise InputError(error.cause, None, error.line or entry.line) from None


def _initialise(thread: c_ast.FuncDef, decl: c_ast.Decl, fresh: bool, entry: Entry, memory: Memory) -> None:
    name, given = decl.name, entry.value or 0
    value = given if isinstance(given, int | str) else memory.evaluate(given)
    if any(parameter.name == name for parameter in parameters(thread)):
        if value == name:
            return
        raise InputError(f"the parameter '{name}' always points to the location of that name")
    if fresh and decl.coord is None:  # the thread declares it nowhere
        decl.type = type_node(entry.type or memory.pointer_to(value) or INT, name)
    ctype = memory.types.of(decl)
    if not isinstance(ctype, Scalar):
        raise InputError(f"give {name} its initial value in the thread")
    value = memory.initial_value(value, ctype, entry)
    if isinstance(ctype, Float) and isinstance(value, int) and (fresh or decl.init is None):
        decl.init = parse_expression(
            reals.text_of(value, ctype.format).replace("inf", "INFINITY").replace("nan", "NAN")
        )
    elif fresh or decl.init is None:
        decl.init = _address(thread, value, memory) if isinstance(value, str) else _number(value)


def _number(value: int) -> c_ast.Node:
    if abs(value) < 1 << 63:
        return parse_expression(str(value))
    if -(1 << 63) <= value < 1 << 64:
        return parse_expression(f"{value % (1 << 64)}UL")
    return parse_expression(
        f"(unsigned __int128){value >> 64 & (1 << 64) - 1}UL << 64 | {value % (1 << 64)}UL"
    )


def _address(thread: c_ast.FuncDef, value: str, memory: Memory) -> c_ast.Node:
    """A pointer to ``value``. The thread gains the location as a parameter if it lacks it."""
    name, path = split_path(value)
    ctype = memory.type_of[name]
    if all(parameter.name != name for parameter in parameters(thread)):
        target = ctype.element if isinstance(ctype, Array) else ctype
        thread.decl.type.args.params.append(declaration(memory.types.pointer(target), name))
    if not path:
        return c_ast.ID(name)
    return parse_expression(f"&{name}{path}" if isinstance(ctype, Array) else f"&{name}->{path[1:]}")
