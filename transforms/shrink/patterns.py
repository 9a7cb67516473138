"""Describe a sort of operation, whatever its place and its operands, and find those of a test."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import TypeAlias

from pycparser import c_ast

from litmus.atomics import EXTREMES, FETCH_OPERATORS, Kind, Order, Spelling
from litmus.test import Test
from litmus.tree import STEPS, walk
from litmus.typed import Atomic
from litmus.types import INT, Float, Int, Pointer, Struct, is_complex, real_type, with_atomic
from transforms.shrink.edit import Node
from transforms.shrink.operations import known_orders
from transforms.shrink.parts import constant_operand, is_absorbing, is_neutral, operand_type, record_class

ANY = "*"
CALL, FENCE, EXCHANGE, ANY_FETCH, ANY_COMPOUND = "call", "fence", "exchange", "fetch", "op="
NEUTRAL, FLOATING = "neutral", "floating"
WIDTHS = {f"{bits}-bit": bits for bits in (8, 16, 32, 64, 128)}
#: These need the sign of their object, which the other compound assignments do not.
_SIGNED_COMPOUNDS = ("/=", "%=", ">>=")
_WORDS = {operator: word for word, operator in FETCH_OPERATORS.items()} | {EXTREMES[1]: EXTREMES[0]}
_POSTFIX = ("x++", "x--")
#: From the commonest on. Any other is rarer than these.
_COMMON_NAMES = (
    "load",
    "store",
    FENCE,
    EXCHANGE,
    *(f"fetch_{each}" for each in FETCH_OPERATORS),
    "compare-exchange",
)
_COMMON_TYPES = (ANY, "32-bit", "64-bit", "pointer")
_Choices: TypeAlias = tuple[str, ...]


@dataclass(frozen=True)
class Pattern:
    """The first of each list is that of the operation in which the fault was seen. ``*`` is any."""

    names: _Choices
    types: _Choices = (ANY,)
    orders: _Choices = (ANY,)  # a compare-exchange's are like acquire/relaxed
    operand: str = ""  # neutral or floating, if that matters
    spelling: str = ""  # __atomic or __sync, if that matters

    def finds(self, test: Test) -> list[Atomic]:
        return [each for each in test.typed.atomics.values() if self._matches(test, each)]

    def occurs_in(self, test: Test) -> bool:
        return bool(helper_calls(test) if self.names == (CALL,) else self.finds(test))

    def covers(self, other: "Pattern") -> bool:
        """Whether it matches the operation in which the other's fault was seen."""
        name = other.names[0]
        return (
            _admits(self.names, {name, _family_of(name)})
            and _admits(self.types, {other.types[0]})
            and (ANY in other.orders or _admits(self.orders, {other.orders[0]}))
            and self.operand in ("", other.operand)
            and self.spelling in ("", other.spelling)
        )

    def narrowed(self) -> "Pattern":
        """To the operation in which the fault was seen."""
        return replace(self, names=self.names[:1], types=self.types[:1], orders=self.orders[:1])

    def _matches(self, test: Test, atomic: Atomic) -> bool:
        names = names_of(test, atomic)
        return (
            _admits(self.names, {*names, *map(_family_of, names)})
            and _admits(self.types, set(types_of(atomic)))
            and (None in atomic.orders or _admits(self.orders, {orders_word(known_orders(atomic))}))
            and self.spelling in ("", spelling_of(atomic))
            and self._has_operand(test, atomic)
        )

    def _has_operand(self, test: Test, atomic: Atomic) -> bool:
        if self.operand == NEUTRAL:  # the optimiser may work out a value that is no constant to us
            return constant_operand(test, atomic) is None or is_neutral(test, atomic)
        return self.operand in ("", operand_of(test, atomic))


def _admits(choices: _Choices, values: set[str]) -> bool:
    return ANY in choices or not values.isdisjoint(choices)


def _family_of(name: str) -> str:
    if name.startswith(ANY_FETCH):
        return ANY_FETCH
    return ANY_COMPOUND if name.endswith("=") else name


def is_exotic(pattern: Pattern) -> bool:
    """Whether compilers have code of its own for it."""
    return (
        pattern.names[0] not in _COMMON_NAMES
        or pattern.types[0] not in _COMMON_TYPES
        or bool(pattern.spelling)
    )


def rarity(pattern: Pattern) -> tuple[int, bool, _Choices]:
    name = pattern.names[0]
    rank = _COMMON_NAMES.index(name) if name in _COMMON_NAMES else len(_COMMON_NAMES)
    return rank, pattern.types[0] != _COMMON_TYPES[1], pattern.orders


def is_postfix(pattern: Pattern) -> bool:
    return pattern.names[0] in _POSTFIX


def may_tear(pattern: Pattern) -> bool:
    """Whether its type may take more than one instruction to read or write."""
    return pattern.types[0] in ("128-bit", "complex", "long double") or pattern.types[0].endswith(" struct")


def operators_like(name: str, races: bool) -> _Choices:
    """Those that a front end translates with the same code. ``races``: the fault needs two threads."""
    if name in _POSTFIX and races:
        return _POSTFIX
    if step := next((each for each in ("++", "--") if each in name), None):
        return f"x{step}", f"{step}x"
    return (ANY_COMPOUND,) if name == "+=" else _SIGNED_COMPOUNDS if name in _SIGNED_COMPOUNDS else ()


def patterns_in(test: Test) -> list[Pattern]:
    """The narrowest for each of its operations."""
    return list(dict.fromkeys(_pattern_of(test, each) for each in test.typed.atomics.values()))


def _pattern_of(test: Test, atomic: Atomic) -> Pattern:
    return Pattern(
        names_of(test, atomic)[:1],
        types_of(atomic)[:1] or (ANY,),
        (ANY if set(atomic.orders) == {Order.RELAXED} else orders_word(known_orders(atomic)),),
        operand_of(test, atomic),
        spelling_of(atomic),
    )


def names_of(test: Test, atomic: Atomic) -> _Choices:
    """Its own, and then those of the functions that do the same."""
    if atomic.kind is not Kind.FETCH:
        return ("compare-exchange" if atomic.kind is Kind.CAS else atomic.kind.name.lower(),)
    operator = atomic.operation.operator
    names = (f"{ANY_FETCH}_{_WORDS.get(operator, operator)}", *[EXCHANGE] * is_absorbing(test, atomic))
    if atomic.spelling is not Spelling.OPERATOR:
        return names
    is_integer = isinstance(atomic.type, Int) and not atomic.type.is_bool
    has_function = is_integer and operator in _WORDS and operand_of(test, atomic) != FLOATING
    own = f"x{atomic.name[1:]}" if atomic.name.startswith("p") else atomic.name + "x" * (atomic.name in STEPS)
    return (own, *names) if has_function else (own,)


def types_of(atomic: Atomic) -> _Choices:
    """What sets it apart from an integer, if anything does, and then its width."""
    if atomic.type is None:
        return ()
    ctype = with_atomic(atomic.type, False)
    width = f"{8 * ctype.size}-bit"
    if isinstance(ctype, Struct):
        return "complex" if is_complex(ctype) else f"{record_class(ctype)} struct".strip(), width
    if isinstance(ctype, Float):
        return "long double" if ctype.is_long else FLOATING, width
    if isinstance(ctype, Pointer):
        return "pointer", width
    return ("bool", width) if isinstance(ctype, Int) and ctype.is_bool else (width,)


def orders_word(orders: Sequence[Order]) -> str:
    """Compilers take consume for acquire."""
    return "/".join((Order.ACQUIRE if each is Order.CONSUME else each).name.lower() for each in orders)


def operand_of(test: Test, atomic: Atomic) -> str:
    if atomic.kind is not Kind.FETCH:
        return ""
    if real_type(operand_type(test, atomic) or INT) and not is_complex(atomic.type or INT):
        return FLOATING
    return NEUTRAL if is_neutral(test, atomic) else ""


def spelling_of(atomic: Atomic) -> str:
    """Empty unless it is a builtin for which one of C11's functions could stand."""
    operation = atomic.operation
    is_unique = operation.expected_by_value or operation.operator not in ("", *FETCH_OPERATORS.values())
    return "" if is_unique else {Spelling.GNU: "__atomic", Spelling.SYNC: "__sync"}.get(atomic.spelling, "")


def helper_calls(test: Test) -> list[Node]:
    typed = test.typed
    nodes = (node for each in typed.functions if each.callees for node in walk(each.node.body))
    return [node for node in nodes if isinstance(node, c_ast.FuncCall) and node.name.name in typed.helpers]
