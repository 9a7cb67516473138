"""Write an operation in any spelling, with any operand, order and use of its result."""

from itertools import product
from typing import NamedTuple

from litmus.atomics import (
    ALLOWED_ORDERS,
    CAS_ORDERS,
    EXTREMES,
    LOAD_ORDERS,
    OPERATIONS,
    UPDATE_ORDERS,
    Kind,
    Order,
    Spelling,
)
from litmus.capabilities import Capabilities
from litmus.generator.sweep.features import Row
from litmus.generator.sweep.objects import Sort, as_expression, initialiser, scalars, sort_of
from litmus.generator.sweep.text import Thread
from litmus.library import FLAG
from litmus.typed.calls import accepts
from litmus.types import (
    BOOL,
    DOUBLE,
    FLOATS,
    INT,
    LONG,
    CType,
    Float,
    Int,
    Pointer,
    complex_of,
    integer,
    is_aggregate,
    is_complex,
    real_type,
    with_atomic,
)
from litmus.widths import WIDTHS, widest_sync

_STEPS = ("++x", "x++", "--x", "x--")
_ARITHMETIC = ("+=", "-=", "*=", "/=")
#: What takes an update's new value back to the old one, or as near as can be.
_UNDONE = {"+": "-", "-": "+", "^": "^", "|": "|", "&": "&"}
_INTEGER = ("%=", "<<=", ">>=", "&=", "|=", "^=")


class Action(NamedTuple):
    """An atomic function, or else an operator: ``x`` reads the object, and ``=`` writes it."""

    name: str

    @property
    def gnu(self) -> bool:
        return self.name.startswith("__")


def draw_action(row: Row, ctype: CType) -> Action:
    """First what it does, and then how that is spelled."""
    can, ways = row.capabilities, dict[object, list[str]]()
    for name, each in OPERATIONS.items():
        floating = isinstance(ctype, Float) and each.kind is Kind.FETCH
        lacking = (
            (each.gnu and (not can.gnu_builtins or is_complex(ctype)))
            or (each.operator in EXTREMES and not can.extremes)
            or (floating and not can.floating_fetch)
            or (each.spelling is Spelling.SYNC and not _takes_sync(ctype, can))
            or (each.kind in (Kind.TEST_AND_SET, Kind.CLEAR) and not each.gnu and ctype is not FLAG)
            or (ctype is FLAG and each.gnu)
            or (each.kind is Kind.TEST_AND_SET and each.gnu and not can.sets_one)
        )
        target = with_atomic(ctype, not each.gnu) if ctype is not FLAG else FLAG
        if each.operands and not lacking and accepts(name, each, target):
            ways.setdefault((each.kind, each.operator, each.weak), []).append(name)
    if ctype is not FLAG and not row.bare:
        ways[Kind.LOAD, "", False].append("x")
        ways[Kind.STORE, "", False].append("=")
        ways |= {each: [each] for each in _operators(ctype, can.any_size)}
        if not is_aggregate(ctype) and not is_complex(ctype) and (can.any_size or not real_type(ctype)):
            ways["step"] = list(_STEPS)
    return Action(row.choose("spelling", ways[row.choose("operation", list(ways))]))


def _takes_sync(ctype: CType, can: Capabilities) -> bool:
    if isinstance(ctype, Int):
        return not ctype.is_bool and ctype.bits <= widest_sync(can)
    return isinstance(ctype, Pointer)


def _any_integer(row: Row) -> Int:
    bits, can = row.rng.choice(WIDTHS), row.capabilities
    return integer(bits if can.int128 else min(bits, LONG.bits), row.chance())


def _operators(ctype: CType, floating: bool) -> tuple[str, ...]:
    if isinstance(ctype, Int):
        return _ARITHMETIC + _INTEGER
    return (
        _ARITHMETIC[:2]
        if isinstance(ctype, Pointer)
        else _ARITHMETIC
        if floating and real_type(ctype)
        else ()
    )


class Writer:
    """The statements of an action on ``lvalue``, which at first holds ``initial``."""

    def __init__(self, thread: Thread, sort: Sort, lvalue: str, initial: str) -> None:
        self._thread, self._text, self._row = thread, thread.text, thread.text.row
        self._sort, self._lvalue, self._initial = sort, lvalue, initial
        self._lines: list[str] = []
        #: The operator of an update with its operand, and that operand's one bit, if it has such a form.
        self._applied = self._bit = ""

    def write(self, action: Action) -> list[str]:
        if action.name in OPERATIONS:
            self._function(action.name)
        else:
            self._operator(action.name)
        return self._lines

    def _operator(self, name: str) -> None:
        lvalue = self._lvalue
        if name in ("x", *_STEPS):
            return self._use(name.replace("x", lvalue), self._sort)
        assignment = f"{lvalue} {name} {self._bit_operand(name[:-1]) or self._operand(name[:-1])}"
        if self._row.capabilities.assigned_values:
            return self._use(f"({assignment})", self._sort)
        return self._lines.append(f"{assignment};")

    def _function(self, name: str) -> None:
        operation, row, sort = OPERATIONS[name], self._row, self._sort
        kind, arguments, taken = operation.kind, [f"&{self._lvalue}"], ""
        if kind is Kind.CAS:
            expected = self._initial if row.chance() else self._unlike_initial()
            taken = "" if operation.expected_by_value else self._local(expected)
            arguments.append(f"&{taken}" if taken else expected)
        if operation.may_only_set(sort.type.size):
            arguments.append("1")
        elif kind in (Kind.STORE, Kind.INIT, Kind.EXCHANGE, Kind.FETCH, Kind.CAS):
            operator = operation.operator
            operand = self._bit_operand(operator) or self._operand(operator, operation.gnu, converted=True)
            if operator in _UNDONE and isinstance(sort.type, Int):
                self._lines.append(f"{sort.spelling} by = {operand};")
                symbol = _UNDONE[operator] if operation.returns_new else operator
                operand, self._applied = operand if self._bit else "by", f" {symbol} by"
            if operation.by_pointer:
                self._lines.append(f"{sort.spelling} given = {operand};")
            arguments.append("&given" if operation.by_pointer else operand)
        if operation.by_pointer and kind in (Kind.LOAD, Kind.EXCHANGE):
            arguments.append(f"&{(taken := self._local(initialiser(row, sort.type)))}")
        if operation.weak_argument:
            arguments.append(row.rng.choice(("0", "0", "1", self._text.opaque(0))))
        if operation.orders:
            arguments += self._orders(kind, operation.gnu)
        call = f"{name}({', '.join(arguments)})"
        if kind is Kind.TEST_AND_SET or (kind is Kind.CAS and not operation.returns_old):
            self._use(call, sort_of(BOOL))
        elif kind in (Kind.STORE, Kind.INIT, Kind.CLEAR) or operation.by_pointer:
            self._lines.append(f"{call};")
        else:
            self._use(call, sort)
        if taken and (kind is not Kind.CAS or row.chance(0.8)):
            self._lines.append(self._thread.keep(sort, taken))

    def _unlike_initial(self) -> str:
        """Most likely. An integer may differ in one bit, which a comparison in parts must not miss."""
        ctype, row = self._sort.type, self._row
        if not isinstance(ctype, Int) or ctype.is_bool or row.chance():
            return initialiser(row, ctype)
        one = f"({sort_of(integer(ctype.bits, False)).spelling})1"
        return f"({self._sort.spelling})(({self._initial}) ^ {one} << {row.rng.randrange(ctype.bits)})"

    def _orders(self, kind: Kind, gnu: bool) -> list[str]:
        row = self._row
        choices: list[tuple[Order, ...]] = list(CAS_ORDERS if kind is Kind.CAS else zip(ALLOWED_ORDERS[kind]))
        above = kind is Kind.CAS and row.capabilities.any_failure_order
        orders = row.choose("order", [*(product(UPDATE_ORDERS, LOAD_ORDERS) if above else choices), ()])
        if not orders:
            return [self._text.opaque(order) for order in row.rng.choice(choices)]
        return [order.gnu_name if gnu else order.c_name for order in orders]

    def _local(self, value: str) -> str:
        """A variable whose every byte is set. Its padding is seldom that of the object."""
        sort, row = self._sort, self._row
        if not is_aggregate(sort.type):
            self._lines.append(f"{sort.spelling} seen = {value};")
            return "seen"
        parts = scalars(sort.type)
        fill = 0 if any(ctype == BOOL for _, ctype in parts) else row.rng.choice((0, 0x55, 0x55))
        values = value.replace("{", "").replace("}", "").split(", ")
        self._lines += [f"{sort.spelling} seen;", f"memset(&seen, {fill}, sizeof seen);"]
        self._lines += [f"seen{path} = {each};" for (path, _), each in zip(parts, values, strict=True)]
        return "seen"

    def _bit_operand(self, operator: str) -> str:
        """Half of the bitwise updates change one bit, which processors have instructions for."""
        ctype, row = self._sort.type, self._row
        if operator not in ("&", "|", "^") or not isinstance(ctype, Int) or ctype.is_bool or row.chance():
            return ""
        at = row.rng.choice((0, ctype.bits - 1, row.rng.randrange(ctype.bits)))
        one = row.rng.choice(
            (f"({sort_of(integer(ctype.bits, False)).spelling})1", "1U" if at < INT.bits else "1ULL")
        )
        if varies := row.chance():
            self._lines.append(f"int at = {self._text.opaque(at)};")
        self._bit = f"({one} << {'at' if varies else at})"
        return "~" * (operator == "&") + self._bit

    def _operand(self, operator: str, in_bytes: bool = False, converted: bool = False) -> str:
        """With ``converted``, it is converted to the object's type before the operator sees it."""
        row, sort = self._row, self._sort
        ctype, rng, scale = sort.type, row.rng, ""
        other = _any_integer(row)
        sorts = [sort, sort]
        if isinstance(ctype, Pointer) and operator:
            sorts, scale = [sort_of(LONG), sort_of(other)], f" * {ctype.target.size}" * in_bytes
        elif isinstance(ctype, Int) or real_type(ctype):
            sorts += [sort_of(other), sort_of(rng.choice((INT, BOOL)))]
            can = row.capabilities
            if (
                can.floats
                and not row.bare
                and (converted or (operator in "+-*/" and (can.any_size or not operator)))
            ):
                sorts += [sort_of(rng.choice(FLOATS[:2]))] * 2
                sorts += [sort_of(rng.choice((FLOATS[2], complex_of(DOUBLE))))] * can.any_size
        at, known = row.choose(
            "operand", [(at, known) for at in range(len(sorts)) for known in (True, False)]
        )
        sort = sorts[at]
        value = initialiser(row, sort.type, small=operator in ("<<", ">>") or sort.type != ctype)
        if isinstance(ctype, Pointer) and operator:
            value = str(rng.randint(0, 1 if sort.type == BOOL else 2))
        if known or (isinstance(sort.type, Pointer) and self._text.named_pool):
            plain = sort.type in (INT, DOUBLE) or isinstance(sort.type, Pointer) or is_aggregate(sort.type)
            return (as_expression(sort, value) if plain else f"({sort.spelling})({value})") + scale
        return f"*{self._text.location(sort.spelling, value)}{scale}"

    def _use(self, result: str, sort: Sort) -> None:
        row, ctype, keep = self._row, sort.type, self._thread.keep
        uses = ["dropped", "kept", "kept"]
        if not is_aggregate(ctype):
            uses += ["tested", "compared"]
        if isinstance(ctype, Int | Float):
            uses += ["converted", "converted", "signed"]
        if isinstance(ctype, Int):
            uses.append("masked")
        flag, use = sort_of(INT), row.choose("use", uses)
        if isinstance(ctype, Int) and not ctype.is_bool and use != "dropped":
            if self._bit and row.chance(0.8):
                result = f"({result} & {self._bit})"
            elif self._applied and row.chance(0.4):  # the value on the other side of the update
                result = f"({sort.spelling})({result}{self._applied})"
        match use:
            case "dropped":
                line = f"{result};"
            case "kept":
                line = keep(sort, result)
            case "tested":
                line = f"if ({result}) {keep(flag, '1')}"
            case "compared":
                # Against the operand, a back end may use the flags that the update sets.
                others = (self._initial, "0", *("by", "~by + 1U") * bool(self._applied))
                other = row.rng.choice(others) if ctype == self._sort.type else "0"
                line = keep(flag, f"{result} {row.rng.choice(('==', '!='))} ({other})")
            case "signed":
                line = keep(flag, f"{result} {row.rng.choice(('<', '<=', '>', '>='))} 0")
            case "masked":
                line = keep(flag, f"({result} & 1ULL << {row.rng.randrange(min(64, 8 * ctype.size))}) != 0")
            case _:
                wider: tuple[CType, ...] = (
                    _any_integer(row),
                    LONG,
                    BOOL,
                    *FLOATS[: 2 * row.capabilities.floats],
                )
                line = keep(sort_of(row.rng.choice(wider)), result)
        self._lines.append(line)
