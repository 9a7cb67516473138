"""Try each operation in a test of its own, on a plain location and with small constants.

One step then does away with the place, the surroundings and the use of the result. It can also change a type,
an operator and the values together, where no one of these changes would keep the failure.
"""

import functools
import itertools
from collections.abc import Iterator, Sequence
from dataclasses import replace

from litmus.atomics import OPERATIONS, Kind, Operation, Order, Spelling
from litmus.c_printer import Printer, print_c
from litmus.ctyping import Types
from litmus.data_layout import DataLayout
from litmus.errors import InputError
from litmus.spellings import function_for
from litmus.syntax import parse_test
from litmus.syntax.c_parser import parse_declarations
from litmus.test import Test
from litmus.tree import STEPS, declaration
from litmus.typed import Atomic
from litmus.typed.calls import result_type
from litmus.types import (
    DOUBLE,
    INT,
    VOID,
    CType,
    Float,
    Int,
    Pointer,
    Struct,
    complex_of,
    declare,
    fields,
    is_aggregate,
    is_complex,
    portable,
    real_type,
    with_atomic,
)
from transforms.shrink.edit import Edit
from transforms.shrink.parts import integer_of_size, operand_type, record_class
from transforms.shrink.values import expression
from transforms.shrink.words import beyond_integers

#: The first value of the object and the operand, where that is an integer and where it is floating.
_WHOLE, _FRACTIONAL = ((1, 1), (-3, 2)), ((-1, 0.5), (3, 2.5))
#: The smallest struct of each ``record_class``, as its members.
_SMALLEST = {
    "odd-sized": "unsigned char a[3];",
    "large": "long long a[3];",
    "padded": "unsigned char a; short b;",
    "": "int a;",
}
_TEMPLATE = """C single
{{ {location} = {initial}; }}
{prelude}
{threads}
locations [{observed}]
"""


def single_out_operations(test: Test) -> Iterator[Edit]:
    """Calls on integers and pointers are left to the other passes, which need no new values for them."""
    alone = len(test.threads) == 1
    for atomic in test.typed.atomics.values():
        ctype = with_atomic(atomic.type or VOID, False)
        is_update = atomic.spelling is Spelling.OPERATOR and atomic.kind is Kind.FETCH
        if is_update and (alone or beyond_integers(test, atomic)):
            texts = _updates(atomic, ctype, operand_type(test, atomic), alone)
        elif alone and isinstance(ctype, Float | Struct):
            texts = _accesses(atomic, ctype)
        else:
            continue
        for single in filter(None, (_parsed(text, test.layout) for text in texts)):
            yield Edit(whole=replace(single, name=test.name, language=test.language))


@functools.lru_cache(maxsize=512)
def _parsed(text: str, layout: DataLayout) -> Test | None:
    try:
        return parse_test(text, layout=layout)
    except InputError:
        return None


def _declared(ctype: CType, name: str) -> str:
    return declare(portable(ctype), name)


def _plainer(ctype: CType) -> list[CType]:
    """The plainest first, and the type itself last."""
    found: list[CType] = [DOUBLE if real_type(ctype) else INT]
    found += [complex_of(DOUBLE)] if is_complex(ctype) else []
    return list(dict.fromkeys([*found, ctype]))


def _updates(atomic: Atomic, ctype: CType, operand: CType | None, alone: bool) -> Iterator[str]:
    """By an operator. A floating object stays one: on an integer, that would be another operation.

    Unless the thread was ``alone``, two threads do the same update, which shows if one is lost.
    """
    if not isinstance(ctype, Int) and not real_type(ctype):
        return
    operand, threads = operand or INT, 1 if alone else 2
    objects, operands = (_plainer(each) for each in (ctype, operand))
    if is_complex(operand) and not alone:  # the arithmetic is complex either way
        objects.insert(0, complex_of(DOUBLE))
    ways = itertools.product(
        objects, dict.fromkeys(("+=", atomic.name)), dict.fromkeys((INT, *operands)), (0, 1)
    )
    for target, name, given, choice in ways:
        initial, value = (_FRACTIONAL if real_type(given) else _WHOLE)[choice]
        if name in STEPS:
            update = f"(*x){name[1:]}" if name.startswith("p") else f"{name}*x"
        else:
            update = f"*x {name} {_value(given, value)}"
        yield _text(target, True, initial, [f"{update};"], {}, threads=threads)
        if name == atomic.name:
            kept = f"{_declared(target, 'r0')} = {update};"
            yield _text(target, True, initial, [kept], {"r0": target}, threads=threads)


def _accesses(atomic: Atomic, ctype: Float | Struct) -> Iterator[str]:
    """By a relaxed function of C11, and then by the operation's own function and orders."""
    own = atomic.operation
    orders = [Order.SEQ_CST if each is None else each for each in atomic.orders]
    ways = [(atomic.name, orders)] if atomic.name in OPERATIONS else []
    if own.kind is not Kind.INIT and own.operator in ("", "+", "-"):
        ways.insert(0, (function_for(own.kind, own.operator), [Order.RELAXED] * len(orders)))
    for (target, prelude), (name, orders) in itertools.product(_stand_ins(ctype), ways):
        for expected in (1, 0) if own.kind is Kind.CAS else (0,):
            returns = result_type(atomic._replace(operation=OPERATIONS[name], type=target))
            lines, registers = _call(name, target, returns, orders, expected)
            yield _text(target, not OPERATIONS[name].gnu, 1, lines, registers, prelude)


def _stand_ins(ctype: Float | Struct) -> Iterator[tuple[Int | Float | Struct, str]]:
    """Types to try, each with its definition."""
    if same_size := integer_of_size(ctype):
        yield same_size, ""
    if not isinstance(ctype, Struct) or ctype.complex:
        yield from ((each, "") for each in _plainer(ctype) if isinstance(each, Float | Struct))
        return
    for members in dict.fromkeys((_SMALLEST[record_class(ctype)], f"unsigned char a[{ctype.size}];")):
        prelude = f"struct s {{ {members} }};"
        yield Types(parse_declarations(prelude)).structs["struct s"], prelude


def _call(
    name: str, ctype: CType, returns: CType, orders: Sequence[Order], expected: int
) -> tuple[list[str], dict[str, CType]]:
    """The statements, and the registers that they leave."""
    operation, arguments, lines = OPERATIONS[name], ["x"], []
    registers: dict[str, CType] = {}
    for value, by_pointer in _operands(operation, expected):
        if by_pointer:
            registers[register := f"r{len(registers)}"] = ctype
            lines.append(f"{_declared(ctype, register)} = {_value(ctype, value)};")
            arguments.append(f"&{register}")
        else:
            arguments.append((f"({declare(ctype)})" if is_aggregate(ctype) else "") + _value(ctype, value))
    arguments += ["0"] if operation.weak_argument else []
    call = f"{name}({', '.join([*arguments, *(each.c_name for each in orders[: operation.orders])])});"
    if returns != VOID:
        registers[register := f"r{len(registers)}"] = returns = INT if operation.kind is Kind.CAS else returns
        call = f"{_declared(returns, register)} = {call}"
    return [*lines, call], registers


def _operands(operation: Operation, expected: int) -> list[tuple[int, bool]]:
    """The value of each after the first, and whether it is given by its address."""
    values = [(2, operation.by_pointer)] * (operation.operands - 1)
    return [(expected, True), *values[1:]] if operation.kind is Kind.CAS else values


def _value(ctype: CType, value: float) -> str:
    """As an initialiser, with that value in every member."""
    if is_aggregate(ctype):
        return f"{{{', '.join(_value(INT, value) for _ in fields(ctype))}}}"
    text = print_c(expression(value, real_type(ctype) or INT))
    return f"CMPLX({text}, {text})" if is_complex(ctype) else text


def _text(
    ctype: CType,
    atomic: bool,
    initial: int,
    lines: list[str],
    registers: dict[str, CType],
    prelude: str = "",
    threads: int = 1,
) -> str:
    objects = {"x": ctype} | {
        f"{at}:{name}": each for at in range(threads) for name, each in registers.items()
    }
    declared = with_atomic(ctype, atomic)
    parameter = Printer().parameter(declaration(Pointer(declared), "x"))
    return _TEMPLATE.format(
        location=_declared(declared, "x"),
        initial=_value(ctype, ctype.convert(initial) if isinstance(ctype, Int) else initial),
        prelude=prelude,
        threads="\n".join(f"P{at}({parameter}) {{ {' '.join(lines)} }}" for at in range(threads)),
        observed=" ".join(f"{name}{field.path};" for name, each in objects.items() for field in fields(each)),
    )
