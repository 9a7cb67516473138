"""Change some operations of a test so that a compiler's fault in them cannot show."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from enum import StrEnum

from pycparser import c_ast

from litmus import tree
from litmus.atomics import Kind, Order, Spelling
from litmus.syntax.literals import number
from litmus.test import Test
from litmus.tree import declaration, walk
from litmus.typed import Atomic
from litmus.types import INT, VOID, CType, Float, Int, Pointer, is_aggregate, with_atomic
from transforms.shrink.edit import Edit, Node, changed
from transforms.shrink.operations import atomic_call, known_orders, with_orders
from transforms.shrink.parts import UPDATES, functions, inner, statements
from transforms.shrink.patterns import ANY, CALL, Pattern, helper_calls
from transforms.shrink.search import edited


class Workaround(StrEnum):
    """Each but the last gives a test that allows no new state."""

    USE_RESULT = "use the result"
    HIDE_OPERAND = "hide the operand"
    BARRIERS = "add compiler barriers"
    FENCES = "add fences for the order"
    REMOVE = "remove the operation"


#: They keep a fact from the optimiser.
HIDING = (Workaround.USE_RESULT, Workaround.HIDE_OPERAND)


def worked_around(test: Test, patterns: Sequence[Pattern], workarounds: Iterable[Workaround]) -> Test | None:
    """None if they change nothing, or give no valid test."""
    rewrite = _Rewrite(test)
    for workaround in workarounds:
        for pattern in patterns:
            _WORKAROUNDS[workaround](rewrite, pattern)
    return rewrite.result()


def with_hidden(test: Test, operands: Iterable[Atomic], results: Iterable[Atomic]) -> Test | None:
    """With these updates' operands and results passed through volatile variables."""
    rewrite = _Rewrite(test)
    rewrite.hide_operands(operands)
    rewrite.use_results(results)
    return rewrite.result()


def fully_fenced(test: Test) -> Test | None:
    """With seq_cst fences around every atomic access, so that no lost order can show."""
    rewrite = _Rewrite(test)
    for atomic in test.typed.atomics.values():
        if atomic.type:
            rewrite.surround(atomic.node, [_fence(Order.SEQ_CST)], [_fence(Order.SEQ_CST)])
    return rewrite.result()


def _fence(order: Order) -> Node:
    return atomic_call(Kind.FENCE, [], [order])


class _Rewrite:
    """Replaces expressions, and declares the variables that this takes."""

    def __init__(self, test: Test) -> None:
        self.test = test
        self.nodes: dict[Node, Sequence[Node]] = {}
        self._declarations: dict[Node, Node] = {}  # by the node that needs it
        self._taken = {variable.name for variable in test.typed.uses}
        self._statements = {each for function in functions(test) for each in statements(function.body)}

    def result(self) -> Test | None:
        return edited(Edit({**self.nodes, **self._bodies()}), self.test) if self.nodes else None

    def hide_operands(self, atomics: Iterable[Atomic]) -> None:
        for atomic in filter(_is_update_call, atomics):
            operand = atomic.operands[-1]
            if isinstance(self._type_of(operand), Int | Float):
                self.nodes[operand] = [c_ast.BinaryOp("+", operand, self._variable(operand, INT, "volatile"))]

    def use_results(self, atomics: Iterable[Atomic]) -> None:
        for node in (each.node for each in atomics if _is_update_call(each)):
            if isinstance(ctype := self._type_of(node), Int | Float | Pointer):
                self.nodes[node] = [c_ast.Assignment("=", self._variable(node, ctype, "volatile"), node)]

    def surround(self, node: Node, before: Sequence[Node], after: Sequence[Node]) -> None:
        if after and node not in self._statements and (ctype := self._type_of(node)) != VOID:
            value = self._variable(node, ctype)
            self.nodes[node] = [c_ast.ExprList([*before, c_ast.Assignment("=", value, node), *after, value])]
        elif before or after:
            self.nodes[node] = [c_ast.ExprList([*before, node, *after])]

    def _type_of(self, node: Node) -> CType:
        return with_atomic(self.test.typed.node_types.get(node, VOID), False)

    def _variable(self, user: Node, ctype: CType, *qualifiers: str) -> Node:
        name = next(each for at in range(len(self._taken) + 1) if (each := f"c4_kept{at}") not in self._taken)
        self._taken.add(name)
        self._declarations[user] = declaration(ctype, name, None if is_aggregate(ctype) else number(0))
        self._declarations[user].type.quals.extend(qualifiers)
        return c_ast.ID(name)

    def _bodies(self) -> dict[Node, Sequence[Node]]:
        bodies = (function.node.body for function in self.test.typed.functions)
        return {
            body: [changed(body, block_items=[*added, *inner(body)])]
            for body in bodies
            if (added := [self._declarations[node] for node in walk(body) if node in self._declarations])
        }


def _is_update_call(atomic: Atomic) -> bool:
    return (
        atomic.kind in UPDATES
        and atomic.spelling is not Spelling.OPERATOR
        and not atomic.operation.by_pointer
    )


def _add_barriers(rewrite: _Rewrite, pattern: Pattern) -> None:
    barrier = tree.call("atomic_signal_fence", c_ast.ID(Order.SEQ_CST.c_name))
    for call in helper_calls(rewrite.test) if CALL in pattern.names else ():
        rewrite.surround(call, [barrier], [barrier])


def _add_fences(rewrite: _Rewrite, pattern: Pattern) -> None:
    """They restate the operation's own order, so that a fault that loses another still shows."""
    for atomic in (each for each in pattern.finds(rewrite.test) if each.type):
        orders = known_orders(atomic)
        if Order.SEQ_CST in orders:
            rewrite.surround(atomic.node, [_fence(Order.SEQ_CST)], [_fence(Order.SEQ_CST)])
        else:
            releases = any(each.includes(Order.RELEASE) for each in orders)
            acquires = any(each.includes(Order.ACQUIRE) for each in orders)
            rewrite.surround(
                atomic.node, [_fence(Order.RELEASE)] * releases, [_fence(Order.ACQUIRE)] * acquires
            )


def _remove(rewrite: _Rewrite, pattern: Pattern) -> None:
    """Where the fault needs an order, it is enough to relax the operation."""
    for atomic in pattern.finds(rewrite.test):
        if ANY not in pattern.orders and atomic.order_nodes:
            rewrite.nodes |= with_orders(atomic, [Order.RELAXED] * 2).nodes
        else:
            rewrite.nodes[atomic.node] = [_nothing_of(rewrite.test.typed.type_of(atomic.node))]


def _nothing_of(ctype: CType) -> Node:
    if not is_aggregate(ctype):
        return number(0)
    name = c_ast.Typename(None, [], None, tree.type_node(with_atomic(ctype, False)))
    return c_ast.CompoundLiteral(name, c_ast.InitList([number(0)]), [])


_WORKAROUNDS: Mapping[Workaround, Callable[[_Rewrite, Pattern], None]] = {
    Workaround.USE_RESULT: lambda rewrite, pattern: rewrite.use_results(pattern.finds(rewrite.test)),
    Workaround.HIDE_OPERAND: lambda rewrite, pattern: rewrite.hide_operands(pattern.finds(rewrite.test)),
    Workaround.BARRIERS: _add_barriers,
    Workaround.FENCES: _add_fences,
    Workaround.REMOVE: _remove,
}
