"""Find the parts of a test that passes work on: functions, statements and atomic calls."""

from collections.abc import Iterator
from dataclasses import dataclass

from pycparser import c_ast

from litmus.atomics import FETCH_OPERATORS, OPERATIONS, ORDER_NAMES, Kind, Operation, Order
from litmus.ctyping import Types
from litmus.errors import InputError
from litmus.syntax.tree import walk
from litmus.test import Test
from litmus.types import Array, CType, Int, Pointer
from transforms.shrink.edit import BODIES, Node, identifiers

LOOPS = (c_ast.For, c_ast.While, c_ast.DoWhile)
UPDATES = (Kind.EXCHANGE, Kind.FETCH, Kind.CAS)


def functions(test: Test) -> list[Node]:
    return [*test.threads, *(node for node in test.prelude if isinstance(node, c_ast.FuncDef))]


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


def type_of(node: Node, types: Types) -> CType | None:
    """None for a type that only its own block knows."""
    try:
        return types.of(node)
    except InputError:
        return None


def pointees(function: Node, types: Types) -> dict[str, CType]:
    """What each pointer that the function declares points to."""
    found = {}
    for node in walk(function):
        if isinstance(node, c_ast.Decl) and isinstance(node.type, c_ast.PtrDecl | c_ast.ArrayDecl):
            ctype = type_of(node, types)
            if isinstance(ctype, Pointer | Array):
                found[node.name] = ctype.target if isinstance(ctype, Pointer) else ctype.element
    return found


@dataclass(frozen=True)
class Call:
    """A call of an atomic function."""

    node: Node
    operation: Operation
    type: CType | None  # of its object, if a plain name points to that
    constant: int | None  # the value that an update combines or stores, if it is a constant

    @property
    def name(self) -> str:
        return str(self.node.name.name)

    @property
    def arguments(self) -> list[Node]:
        return list(self.node.args.exprs) if self.node.args else []

    @property
    def operands(self) -> list[Node]:
        return self.arguments[: self.operation.operands]

    @property
    def order_nodes(self) -> list[Node]:
        return self.arguments[self.operation.arity - self.operation.orders :]

    @property
    def orders(self) -> list[Order | None]:
        """None for one that is worked out at run time."""
        given = [
            ORDER_NAMES.get(node.name) if isinstance(node, c_ast.ID) else None for node in self.order_nodes
        ]
        return given or [self.operation.implied] * (2 if self.operation.kind is Kind.CAS else 1)

    @property
    def neutral(self) -> bool:
        """A fetch that writes back what it read."""
        operator = self.operation.operator
        return operator in FETCH_OPERATORS.values() and self._operand_is(-1 if operator == "&" else 0)

    @property
    def absorbing(self) -> bool:
        """A fetch that writes the same whatever it read, and so is an exchange."""
        operator = self.operation.operator
        return operator in ("&", "|") and self._operand_is(0 if operator == "&" else -1)

    def _operand_is(self, value: int) -> bool:
        if self.constant is None or not isinstance(self.type, Int):
            return self.constant == value
        return self.type.convert(self.constant) == self.type.convert(value)


def calls_in(function: Node, types: Types) -> list[Call]:
    targets, found = pointees(function, types), []
    for node in walk(function.body):
        if isinstance(node, c_ast.FuncCall) and (operation := OPERATIONS.get(node.name.name)):
            operands = node.args.exprs[: operation.operands] if node.args else []
            target = targets.get(operands[0].name) if operands and isinstance(operands[0], c_ast.ID) else None
            constant = types.constant(operands[-1]) if operation.kind in UPDATES else None
            found.append(Call(node, operation, target, constant))
    return found


def calls(test: Test) -> list[Call]:
    types = Types(test.prelude)
    return [call for function in functions(test) for call in calls_in(function, types)]


def atomic_only(test: Test) -> set[str]:
    """The names that only loads, stores and updates use, as their object: no flag, and no expected value."""
    kinds = (Kind.LOAD, Kind.STORE, *UPDATES)
    objects = {call.operands[0] for call in calls(test) if call.operation.kind in kinds}
    uses = [node for function in functions(test) for node in identifiers(function.body)]
    return {node.name for node in uses} - {node.name for node in uses if node not in objects}
