"""Passes over expressions, constants and types."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

from pycparser import c_ast

from litmus.atomics import ORDER_NAMES, Kind
from litmus.ctyping import floating_literal
from litmus.syntax.literals import number
from litmus.test import Test
from litmus.tree import children, parameters, type_node, walk
from litmus.types import DOUBLE, INT, CType, Float, Int, with_atomic
from transforms.shrink.edit import Edit, Node, changed, identifiers, swap
from transforms.shrink.parts import (
    all_nodes,
    atomic_only,
    functions,
    statements,
)
from transforms.shrink.values import contents, evaluated, expression, holding

_COMPOSITE = (
    c_ast.UnaryOp,
    c_ast.BinaryOp,
    c_ast.TernaryOp,
    c_ast.Cast,
    c_ast.FuncCall,
    c_ast.ArrayRef,
    c_ast.StructRef,
)


def simplify_expressions(test: Test) -> Iterator[Edit]:
    """An expression gives way to a constant or to one of its operands, the outermost first."""
    typed = test.typed
    updates = {node for node, each in typed.atomics.items() if each.kind is not Kind.LOAD}
    for function in functions(test):
        whole = set(statements(function.body))
        for node in walk(function.body):
            if isinstance(node, c_ast.Decl) and (
                isinstance(node.init, c_ast.FuncCall) or node.init in updates
            ):
                yield swap(node, node.init)
            elif isinstance(node, c_ast.Assignment):
                yield swap(node, node.rvalue)
            elif isinstance(node, c_ast.ID):
                if isinstance(typed.node_types.get(node), Int | Float) and node.name not in ORDER_NAMES:
                    yield from (swap(node, number(value)) for value in (0, 1))
            elif isinstance(node, _COMPOSITE):
                known = typed.types.constant(node)
                values = () if node in whole else (0, 1) if known is None else (known,)
                yield from (swap(node, number(value)) for value in values)
                yield from (swap(node, operand) for operand in _operands(node, node in typed.atomics))


def _operands(node: Node, atomic: bool) -> Sequence[Node]:
    if isinstance(node, c_ast.FuncCall):
        arguments = list(node.args or ())
        return [each for each in arguments if not atomic or isinstance(each, c_ast.FuncCall)]
    if isinstance(node, c_ast.UnaryOp) and {node.op, getattr(node.expr, "op", "")} == {"&", "*"}:
        return [node.expr.expr]
    if isinstance(node, c_ast.UnaryOp) and node.op == "&" and isinstance(node.expr, c_ast.ArrayRef):
        return [node.expr, node.expr.name]
    if isinstance(node, c_ast.StructRef):
        return []
    return [part for each in children(node) for part in _listed(each) if not isinstance(part, c_ast.Typename)]


def _listed(node: Node) -> Sequence[Node]:
    return list(node.exprs) if isinstance(node, c_ast.ExprList) else [node]


def lower_constants(test: Test) -> Iterator[Edit]:
    """All that are equal at once, since code often compares a value with what was stored, then each alone."""
    types = test.typed.types
    alike: defaultdict[int, list[Node]] = defaultdict(list)
    for root in (*test.prelude, *test.threads):
        for node in walk(root):
            if isinstance(node, c_ast.Constant) and (value := types.constant(node)):
                alike[value].append(node)
    for value, nodes in alike.items():
        for lower in dict.fromkeys(
            each for each in (0, 1, 2, 3, 1 << value.bit_length() - 1) if each < value
        ):
            starts = {
                each.name: replace(each, values=tuple(lower if old == value else old for old in each.values))
                for each in test.locations
            }
            yield Edit({node: [number(lower)] for node in nodes}, starts)
            yield from (swap(node, number(lower)) for node in nodes)


def lower_floats(test: Test) -> Iterator[Edit]:
    """A floating constant becomes an integer, a small double, or a double of the same value."""
    for node in filter(floating_literal, all_nodes(test)):
        value = evaluated(node, test.typed.types) or 0
        yield from (swap(node, expression(each, INT)) for each in (0, 1, value))
        yield from (swap(node, expression(each, DOUBLE)) for each in (0.5, 1, value))


def retyped(test: Test, wanted: Mapping[Node, CType]) -> Edit:
    """With these types for these declarators, and for the locations of their names."""
    names = {node.declname: ctype for node, ctype in wanted.items()}
    return Edit(
        {node: [type_node(ctype, node.declname)] for node, ctype in wanted.items()},
        {
            each.name: holding(each.name, names[each.name], contents(each))
            for each in test.locations
            if each.name in names and isinstance(each.type, Int | Float)
        },
    )


def simplify_types(test: Test) -> Iterator[Edit]:
    """Towards ``int``: a whole type at once, since pointers must agree, then each location and variable."""
    types = test.typed.types
    nodes = all_nodes(test)
    integers = {
        node: ctype
        for node in nodes
        if isinstance(node, c_ast.TypeDecl)
        and isinstance(node.type, c_ast.IdentifierType | c_ast.Enum)
        and isinstance(ctype := types.of(node), Int)
    }

    def to_int(chosen: Sequence[Node]) -> Edit:
        return retyped(test, {node: with_atomic(INT, integers[node].atomic) for node in chosen})

    odd = [node for node, ctype in integers.items() if ctype.spelling != INT.spelling]
    yield to_int(odd)
    for spelling in dict.fromkeys(integers[node].spelling for node in odd):
        yield to_int([node for node in odd if integers[node].spelling == spelling])
    for name in dict.fromkeys(node.declname for node in odd):
        yield to_int([node for node in odd if node.declname == name])
    if enums := {node: ctype for node, ctype in integers.items() if isinstance(node.type, c_ast.Enum)}:
        uses = (node for root in (*test.prelude, *test.threads) for node in identifiers(root))
        values = {
            node: [number(types.enumerators[node.name])] for node in uses if node.name in types.enumerators
        }
        yield retyped(test, enums) | Edit(values)
    floating = [
        node for node in nodes if isinstance(node, c_ast.TypeDecl) and isinstance(types.of(node), Float)
    ]
    for name in dict.fromkeys(node.declname for node in floating if not types.of(node).atomic):
        yield retyped(test, {node: INT for node in floating if node.declname == name})
    atomic = atomic_only(test)
    pointers = [each.type.type for thread in test.threads for each in parameters(thread)]
    for location in test.locations:
        if isinstance(location.type, Int) and not location.type.atomic and location.name in atomic:
            named = (each for each in pointers if each in integers and each.declname == location.name)
            yield retyped(test, dict.fromkeys(named, with_atomic(location.type, True)))


def drop_qualifiers(test: Test) -> Iterator[Edit]:
    for root in (*test.prelude, *test.threads):
        for node in walk(root):
            if isinstance(node, c_ast.TypeDecl | c_ast.PtrDecl) and node.quals:
                yield swap(node, changed(node, quals=[each for each in node.quals if each == "_Atomic"]))
            elif isinstance(node, c_ast.Decl):
                yield from (swap(node, each) for each in _with_fewer_specifiers(node))
            elif isinstance(node, c_ast.Struct) and node.decls:
                yield from (swap(member) for member in node.decls)


def _with_fewer_specifiers(decl: Node) -> Iterator[Node]:
    if decl.funcspec or decl.storage:
        yield changed(decl, funcspec=[], storage=[])
    for name in ("funcspec", "storage", "align"):
        words = getattr(decl, name) or ()
        yield from (changed(decl, **{name: [each for each in words if each is not word]}) for word in words)
