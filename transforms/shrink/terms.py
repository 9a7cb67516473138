"""Say in a few words what an atomic call is, and make the tests that tell whether that matters."""

import itertools
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from functools import reduce
from operator import or_

from pycparser import c_ast

from litmus.atomics import FETCH_OPERATORS, Kind, Order, Spelling
from litmus.test import Test
from litmus.tree import walk
from litmus.typed import Atomic
from litmus.types import INT, Float, Int, Pointer, Struct
from transforms.shrink import words
from transforms.shrink.edit import Edit, Node, identifiers
from transforms.shrink.operations import atomic_call, respell_operations
from transforms.shrink.parts import (
    LOOPS,
    UPDATES,
    calls,
    calls_in,
    functions,
    inner,
    is_neutral,
    statements,
)
from transforms.shrink.patterns import Pattern
from transforms.shrink.search import edited
from transforms.shrink.values import evaluated
from transforms.shrink.workarounds import HIDING, Workaround, with_hidden

_OPERATORS = {operator: word for word, operator in FETCH_OPERATORS.items()}
_CONSTRUCTS = {"branch": (c_ast.If, c_ast.Switch, c_ast.TernaryOp), "loop": LOOPS, "goto": (c_ast.Goto,)}
_FLOATING = "floating point"


def operation_terms(test: Test) -> set[str]:
    """Such as ``seq_cst fence``. Relaxed loads and stores of an int, which every test has, are left out."""
    return {term for _, term in _standing_out(test)}


def _standing_out(test: Test) -> list[tuple[Atomic, str]]:
    operators = [each for each in _operators(test) if words.beyond_integers(test, each)]
    found = [(call, _term(call)) for call in calls(test) if _stands_out(call)]
    found += [(each, words.operator_term(test, each)) for each in operators]
    # Beside an update of such a type, a relaxed access only watches it or races with it.
    updated = {each.type for each, _ in found if each.kind in UPDATES and words.beyond_integers(test, each)}
    return [(each, term) for each, term in found if not (_is_plainest(each) and each.type in updated)]


def _is_plainest(call: Atomic) -> bool:
    return call.kind in (Kind.LOAD, Kind.STORE) and _relaxed(call)


def _operators(test: Test) -> list[Atomic]:
    return [each for each in test.typed.atomics.values() if each.spelling is Spelling.OPERATOR]


def all_terms(test: Test) -> set[str]:
    """Those of the operations, or else of the accesses, and those of the control flow and the places."""
    nodes = [node for function in functions(test) for node in walk(function.body)]
    flow = {word for word, kinds in _CONSTRUCTS.items() if any(isinstance(node, kinds) for node in nodes)}
    flow |= {"call"} if len(functions(test)) > len(test.threads) else set()
    context = set(words.places(test))
    if words.places_hold_plain_data(test):
        # The fault is in what the optimiser assumes of the place. Any way to synchronise would show it.
        return context | (flow & {"call"}) | {"plain access"}
    if words.has_floats(test) and not any(
        words.beyond_integers(test, each) for each, _ in _standing_out(test)
    ):
        context.add(_FLOATING)
    accesses = set(map(_term, calls(test)))
    accesses |= {
        words.operator_term(test, each) for each in _operators(test) if context or each.kind in UPDATES
    }
    return flow | context | (operation_terms(test) or accesses or {"plain access"})


def fenced(test: Test, spared: int) -> Test | None:
    """With a seq_cst fence between the statements of all threads but one, to make up for any lost order."""
    nodes = {}
    for thread in test.threads[:spared] + test.threads[spared + 1 :]:
        for statement in inner(thread.body)[1:]:
            nodes[statement] = [atomic_call(Kind.FENCE, [], [Order.SEQ_CST]), statement]
    return edited(Edit(nodes), test)


def respelled(test: Test) -> Test | None:
    """With every operation in its plainest spelling, unless it has that already."""
    plain = edited(reduce(or_, respell_operations(test), Edit()), test)
    return None if plain == edited(Edit(), test) else plain


def _relaxed(call: Atomic) -> bool:
    return set(call.orders) == {Order.RELAXED}


def _width(call: Atomic) -> str:
    """Titles give it for an integer or a pointer only if a plain name points to that."""
    if isinstance(call.type, Float | Struct):
        return words.type_word(call.type)
    if not call.operands or not isinstance(call.operands[0], c_ast.ID):
        return ""
    if isinstance(call.type, Int) and call.type.bits != INT.bits:
        return f"{8 * call.type.size}-bit"
    return "pointer" if isinstance(call.type, Pointer) else ""


def _stands_out(call: Atomic) -> bool:
    return not _is_plainest(call) or bool(_width(call))


def _kind(kind: Kind) -> str:
    return "compare-exchange" if kind is Kind.CAS else kind.name.lower()


def _term(call: Atomic) -> str:
    operation = call.operation
    orders = "/".join("variable" if order is None else order.name.lower() for order in call.orders)
    name = _kind(operation.kind)
    if operation.operator:
        name += f"_{_OPERATORS.get(operation.operator, operation.operator)}"
    # A builtin that is left has failed where C11's function did not, unless no such function can stand in.
    special = operation.gnu and not operation.expected_by_value
    return " ".join(filter(None, [orders, _width(call), call.name if special else name]))


@dataclass(frozen=True)
class Visibility:
    """What the optimiser can see of the updates of one kind: their operand, or that their result is unused.

    A wrong rewrite that rests on such a fact is one fault, whatever test shows it.
    """

    kind: Kind | None = None
    operand: bool = False
    result: bool = False

    def within(self, other: "Visibility") -> bool:
        return (
            self.kind in (None, other.kind) and self.operand <= other.operand and self.result <= other.result
        )


def visibilities(test: Test) -> list[Visibility]:
    """The least first. There is none for a test with no update."""
    kinds = [kind for kind in UPDATES if any(call.kind is kind for call in calls(test))]
    aspects = ((False, True), (True, False), (True, True))
    return [Visibility(), *(Visibility(kind, *each) for each in aspects for kind in kinds)] if kinds else []


def visibility_term(test: Test, visibility: Visibility) -> str | None:
    """Such as ``unused neutral fetch``, if the test plainly has an update like that."""
    found = [
        call
        for call, unused in _updates(test)
        if call.kind is visibility.kind
        and (unused or not visibility.result)
        and (evaluated(call.operands[-1], test.typed.types) is not None or not visibility.operand)
    ]
    if not found:
        return None
    operand = "neutral " if any(is_neutral(test, call) for call in found) else "constant "
    known = ("unused " if visibility.result else "", operand if visibility.operand else "")
    sort = f"{_width(found[0])} " if isinstance(found[0].type, Float) else ""
    return "".join(known) + sort + _kind(found[0].operation.kind)


def plain_hidings(test: Test, pattern: Pattern) -> list[Workaround]:
    """Those for which an operation plainly has something to hide. Another could cure only by chance."""
    found = {each.node for each in pattern.finds(test)}
    updates = [(call, unused) for call, unused in _updates(test) if call.node in found]
    constant = any(evaluated(call.operands[-1], test.typed.types) is not None for call, _ in updates)
    return list(itertools.compress(HIDING, (any(unused for _, unused in updates), constant)))


def _updates(test: Test) -> Iterator[tuple[Atomic, bool]]:
    """Each with whether its result is plainly unused."""
    for index, function in enumerate(test.typed.functions):
        reads = Counter(node.name for node in identifiers(function.node.body))
        reads.update(name.partition(":")[2] for name in test.variables if name.startswith(f"{index}:"))
        whole = list(statements(function.node.body))
        reads.subtract(
            getattr(each.lvalue, "name", "") for each in whole if isinstance(each, c_ast.Assignment)
        )
        dropped = {_dropped(each, reads) for each in whole}
        for call in calls_in(function):
            if call.kind in UPDATES:
                yield call, call.node in dropped


def _dropped(statement: Node, reads: Counter[str]) -> Node:
    """The expression whose value this statement throws away."""
    if isinstance(statement, c_ast.Decl) and reads[statement.name] <= 0:
        statement = statement.init
    elif isinstance(statement, c_ast.Assignment) and isinstance(statement.lvalue, c_ast.ID):
        statement = statement.rvalue if reads[statement.lvalue.name] <= 0 else statement
    return statement.expr if isinstance(statement, c_ast.Cast) else statement


def made_opaque(test: Test, visibility: Visibility) -> Test:
    """With the updates' operands and results passed through volatile variables, but for the visible ones."""
    shown = [each for each in calls(test) if each.kind is visibility.kind]
    others = [each for each in calls(test) if each.kind is not visibility.kind]
    operands, results = (
        others if each else others + shown for each in (visibility.operand, visibility.result)
    )
    return with_hidden(test, operands, results) or test
