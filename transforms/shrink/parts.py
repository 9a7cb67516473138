"""Find the parts of a test that passes work on: functions, statements and atomic calls."""

import re
from collections.abc import Collection, Iterator

from pycparser import c_ast

from litmus.atomics import FETCH_OPERATORS, Kind, Spelling
from litmus.layout import part_at
from litmus.oracle.c.objects import has_padding
from litmus.test import Test
from litmus.tree import walk
from litmus.typed import Atomic, Function, Variable
from litmus.types import CType, Int, Struct, has_variable_length, integer, with_atomic
from transforms.shrink.edit import BODIES, Node

LOOPS = (c_ast.For, c_ast.While, c_ast.DoWhile)
UPDATES = (Kind.EXCHANGE, Kind.FETCH, Kind.CAS)
_INTEGER_SIZES = (1, 2, 4, 8, 16)


def functions(test: Test) -> list[Node]:
    return [function.node for function in test.typed.functions]


def all_nodes(test: Test) -> list[Node]:
    return [node for root in (*test.prelude, *test.threads) for node in walk(root)]


def base_of(place: Node) -> Node:
    """Where an lvalue or an address starts: the ``a`` of ``&a[i].f``."""
    while isinstance(place, c_ast.UnaryOp | c_ast.ArrayRef | c_ast.StructRef):
        place = place.expr if isinstance(place, c_ast.UnaryOp) else place.name
    return place


def is_varying(variable: Variable) -> bool:
    return has_variable_length(variable.type)


def integer_of_size(ctype: CType) -> Int | None:
    return integer(8 * ctype.size, True) if ctype.size in _INTEGER_SIZES else None


def record_class(record: Struct) -> str:
    """What keeps a compiler from treating it as an integer, if anything does."""
    if record.size > _INTEGER_SIZES[-1]:
        return "large"
    return "odd-sized" if not integer_of_size(record) else "padded" if has_padding(record) else ""


def operand_type(test: Test, atomic: Atomic) -> CType | None:
    """Of the right side of an assignment to an atomic, before any conversion."""
    is_assignment = isinstance(atomic.node, c_ast.Assignment)
    return with_atomic(test.typed.type_of(atomic.node.rvalue), False) if is_assignment else None


def inner(statement: Node) -> list[Node]:
    """The statements directly under this one."""
    if isinstance(statement, c_ast.TernaryOp):
        return []
    listed = getattr(statement, "block_items", None) or getattr(statement, "stmts", None) or []
    return [*listed, *(part for name in BODIES if (part := getattr(statement, name, None)))]


def statements(block: Node) -> Iterator[Node]:
    """All under ``block``, parents first."""
    for statement in inner(block):
        yield statement
        yield from statements(statement)


def calls(test: Test) -> list[Atomic]:
    """The atomic operations that are calls, not operators."""
    return [call for function in test.typed.functions for call in calls_in(function)]


def calls_in(function: Function) -> list[Atomic]:
    return [each for each in function.atomics.values() if each.spelling is not Spelling.OPERATOR]


def constant_operand(test: Test, call: Atomic) -> int | None:
    """The value that an update combines or stores, if it is a constant."""
    return test.typed.types.constant(call.operands[-1]) if call.kind in UPDATES else None


def is_neutral(test: Test, call: Atomic) -> bool:
    """A fetch that writes back what it read."""
    operator = call.operation.operator
    return operator in FETCH_OPERATORS.values() and _operand_is(test, call, -1 if operator == "&" else 0)


def is_absorbing(test: Test, call: Atomic) -> bool:
    """A fetch that writes the same whatever it read, and so is an exchange."""
    operator = call.operation.operator
    return operator in ("&", "|") and _operand_is(test, call, 0 if operator == "&" else -1)


def _operand_is(test: Test, call: Atomic, value: int) -> bool:
    constant = constant_operand(test, call)
    if constant is None or not isinstance(call.type, Int):
        return constant == value
    return call.type.convert(constant) == call.type.convert(value)


def atomic_only(test: Test) -> set[str]:
    """The names that only loads, stores and updates use, as their object: no flag, and no expected value."""
    objects = {call.operands[0] for call in calls(test) if call.kind in (Kind.LOAD, Kind.STORE, *UPDATES)}
    uses = [node for nodes in test.typed.uses.values() for node in nodes]
    return {node.name for node in uses} - {node.name for node in uses if node not in objects}


def path_into(variable: str, ctype: CType, records: Collection[CType]) -> str:
    """A variable, or a path into an object of this type, up to where it enters one of the records."""
    steps = [match.start() for match in re.finditer(r"[.\[]", variable)]
    for end in steps:
        part = part_at(ctype, variable[steps[0] : end])
        if part and with_atomic(part.type, False) in records:
            return variable[:end]
    return variable
