"""The types that an operation is tried on, and values of them."""

import functools
from typing import NamedTuple

from litmus.c_printer import print_c
from litmus.ctyping import Types
from litmus.data_layout import DataLayout
from litmus.generator.sweep.features import Row
from litmus.generator.values import boundaries
from litmus.library import FLAG
from litmus.syntax.c_parser import parse_declarations
from litmus.syntax.literals import number
from litmus.types import (
    BOOL,
    FLOATS,
    LONG,
    UINT,
    Array,
    CType,
    Float,
    Int,
    Pointer,
    Struct,
    complex_of,
    declare,
    fields,
    integer,
    is_aggregate,
    portable,
)
from litmus.widths import atomic_floats, atomic_widths, takes_struct

#: The array that pointers point into, and how many elements it has.
POOL, POOL_LENGTH = "pool", 12
_LARGEST = 32
#: Sums, products and most quotients of a few of these are exact in every format.
_REALS = ("1.0", "2.0", "0.5", "2.5", "-1.5", "4.0", "-0.25", "3.0", "100.0", "-8.0")
_ODD_REALS = ("0.0", "-0.0", "-0.0", "16777216.0", "INFINITY", "NAN")
_MEMBERS = {
    "unsigned char": 1,
    "signed char": 1,
    "_Bool": 1,
    "short": 2,
    "unsigned short": 2,
    "int": 4,
    "float": 4,
    "long long": 8,
    "double": 8,
}


class Sort(NamedTuple):
    """A type without ``_Atomic``, as C spells it, with the lines that define it."""

    spelling: str
    type: CType
    prelude: str = ""


def sort_of(ctype: CType) -> Sort:
    return Sort(declare(portable(ctype)), ctype)


def draw_sort(row: Row) -> Sort:
    can = row.capabilities
    simple: list[CType] = [integer(bits, signed) for bits in atomic_widths(can) for signed in (True, False)]
    if row.bare:
        return sort_of(row.choose("type", simple))
    simple += [BOOL, BOOL, FLAG] * can.narrow
    simple += [*atomic_floats(can), *map(complex_of, FLOATS if can.any_size and can.floats else ())]
    kinds = ["enum", *["pointer"] * 2, *["dense"] * 3, *["padded"] * 3, "bit-fields", "union", "union"]
    chosen = row.choose("type", [*simple, *kinds])
    if not isinstance(chosen, str):
        return sort_of(chosen)
    if chosen == "enum":
        return Sort("enum choice", UINT, "enum choice { NONE, SOME = 3, MOST = 0x7fffffff };")
    if chosen == "pointer":
        targets: list[CType] = [integer(8, False), integer(16, True), LONG, FLOATS[0]]
        return sort_of(Pointer(row.rng.choice(targets)))
    while True:
        sort = _record("union" if chosen == "union" else "struct", _members(row, chosen), row.layout)
        if sort.type.size <= _LARGEST and takes_struct(can, sort.type.size):
            return sort


def _members(row: Row, kind: str) -> str:
    rng = row.rng
    # Compilers treat the powers of two, and the sizes just below them, in ways of their own.
    size = rng.choice(
        (rng.randint(1, 8), rng.randint(1, 16), rng.randint(1, _LARGEST), 1 << rng.randrange(6))
    )
    fitting = [name for name, bytes_ in _MEMBERS.items() if size % bytes_ == 0 and name != "_Bool"]
    element = rng.choice(fitting)
    count = size // _MEMBERS[element]
    if kind == "union":
        return f"{element} a[{count}]; {rng.choice(fitting if row.chance() else list(_MEMBERS))} b;"
    if kind == "dense":
        return (
            f"{element} a[{count}];"
            if count > 4
            else " ".join(f"{element} {name};" for name in "abcd"[:count])
        )
    if kind == "bit-fields":
        return f"unsigned a : {rng.randint(1, 15)}; int b : {rng.choice((2, 9, 17))};"
    return " ".join(f"{rng.choice(list(_MEMBERS))} {name};" for name in "abcd"[: rng.randint(2, 4)])


@functools.lru_cache(maxsize=1024)
def _record(keyword: str, members: str, layout: DataLayout) -> Sort:
    prelude = f"{keyword} value {{ {members} }};"
    return Sort(
        f"{keyword} value", Types(parse_declarations(prelude), layout).structs[f"{keyword} value"], prelude
    )


def aligned_for_builtins(sort: Sort, layout: DataLayout) -> Sort:
    """GCC's builtins take a struct of the size of an integer to be aligned as that is."""
    ctype = sort.type
    if (
        not isinstance(ctype, Struct)
        or ctype.as_atomic.size != ctype.size
        or ctype.as_atomic.align == ctype.align
    ):
        return sort
    keyword, members = sort.spelling.split()[0], sort.prelude.partition("{")[2].rpartition("}")[0].strip()
    return _record(keyword, f"_Alignas({ctype.size}) {members}", layout)


def scalars(ctype: CType) -> list[tuple[str, CType]]:
    """The paths and types of the parts that have values. Of a union that is its first member."""
    first = ctype.members[0] if isinstance(ctype, Struct) and ctype.union else None
    return [
        (each.path, each.type) for each in (fields(first.type, f".{first.name}") if first else fields(ctype))
    ]


def initialiser(row: Row, ctype: CType, small: bool = False) -> str:
    """A random value. A ``small`` integer suits any operator."""
    rng = row.rng
    if isinstance(ctype, Pointer):
        return f"&{POOL}[{rng.randint(4, POOL_LENGTH - 5)}]"
    if isinstance(ctype, Int):
        if ctype.is_bool or ctype.bits < 8:
            return str(ctype.convert(rng.getrandbits(1 if ctype.is_bool else 7)))
        if small or row.mild or ctype.bits not in atomic_widths(row.capabilities) or row.chance():
            return str(rng.choice((0, 1, 1, 2, 2, 3, 5, 7, 12, *(-1, -3) * ctype.signed)))
        return print_c(number(rng.choice(boundaries(ctype))))
    if isinstance(ctype, Float):
        return rng.choice(_REALS if small or row.mild or row.chance(0.8) else _ODD_REALS)
    if isinstance(ctype, Struct) and ctype.complex:
        return f"CMPLX({rng.choice(_REALS)}, {rng.choice(_REALS)})"
    inner = [ctype.element] * ctype.length if isinstance(ctype, Array) else []
    if isinstance(ctype, Struct):
        inner = [member.type for member in (ctype.members[:1] if ctype.union else ctype.members)]
    return f"{{{', '.join(initialiser(row, each) for each in inner)}}}"


def as_expression(sort: Sort, value: str) -> str:
    return f"({sort.spelling}){value}" if is_aggregate(sort.type) else value
