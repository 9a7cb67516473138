"""The types, constants and functions that a test may use undeclared, as glibc has them on LP64."""

from dataclasses import replace
from functools import lru_cache

from litmus.atomics import ORDER_NAMES
from litmus.types import BOOL, INT, LONG, UINT, ULONG, VOID, CType, Int, Pointer, Void, integer

FLAG = Int(1, False, "atomic_flag", atomic=True)

_WIDTHS = {
    (): 32,
    ("char",): 8,
    ("short",): 16,
    ("long",): 64,
    ("long", "long"): 64,
    ("__int128",): 128,
}


@lru_cache(maxsize=256)
def basic_type(words: tuple[str, ...]) -> Int | Void | None:
    """The type that keywords such as ``("unsigned", "long")`` spell, if it is one that we support.

    ``long long`` is ``long``, so that the aliasing rules cannot part two views of one location.
    """
    if words in (("void",), ("_Bool",)):
        return VOID if words == ("void",) else BOOL
    signs = [word for word in words if word in ("signed", "unsigned")]
    rest = tuple(word for word in words if word not in ("signed", "unsigned", "int"))
    bits = _WIDTHS.get(rest)
    if bits is None or len(signs) > 1 or words.count("int") > (bits not in (8, 128)):
        return None
    return integer(bits, "unsigned" not in signs)


def _typedefs() -> dict[str, Int]:
    plain = {"size_t": ULONG, "ptrdiff_t": LONG, "char16_t": integer(16, False), "char32_t": UINT}
    short = {"bool": BOOL, "schar": integer(8, True), "llong": LONG, "ullong": ULONG}
    for u, signed in (("", True), ("u", False)):
        plain[f"{u}intptr_t"] = plain[f"{u}intmax_t"] = integer(64, signed)
        for word, bits in (("char", 8), ("short", 16), ("int", 32), ("long", 64)):
            short[u + word] = plain[f"{u}int{bits}_t"] = integer(bits, signed)
            plain[f"{u}int_least{bits}_t"] = integer(bits, signed)
            plain[f"{u}int_fast{bits}_t"] = integer(8 if bits == 8 else 64, signed)
    atomic = {f"atomic_{name}": replace(ctype, atomic=True) for name, ctype in (plain | short).items()}
    wide = {"__int128_t": integer(128, True), "__uint128_t": integer(128, False)}
    wide["__uint128"] = wide["__uint128_t"]  # herd7's spelling
    return plain | atomic | wide | {"bool": BOOL, "ssize_t": LONG, "atomic_flag": FLAG, "memory_order": UINT}


def _constants() -> dict[str, tuple[int, Int]]:
    table = {name: (int(order), INT) for name, order in ORDER_NAMES.items()}
    table |= {"true": (1, INT), "false": (0, INT), "NULL": (0, LONG), "ATOMIC_FLAG_INIT": (0, INT)}
    widths = {"CHAR": 8, "SHRT": 16, "INT": 32, "LONG": 64, "LLONG": 64, "INTPTR": 64, "INTMAX": 64}
    for name, bits in (widths | {f"INT{bits}": bits for bits in (8, 16, 32, 64)}).items():
        signed = integer(max(bits, 32), True)
        table[f"{name}_MAX"] = (1 << bits - 1) - 1, signed
        table[f"{name}_MIN"] = -(1 << bits - 1), signed
        table[f"U{name}_MAX"] = (1 << bits) - 1, INT if bits < 32 else integer(bits, False)
    return table | {
        "SCHAR_MAX": table["CHAR_MAX"],
        "SCHAR_MIN": table["CHAR_MIN"],
        "SIZE_MAX": table["ULONG_MAX"],
        "CHAR_BIT": (8, INT),
    }


TYPEDEFS = _typedefs()
CONSTANTS = _constants()

_TEXT = Pointer(integer(8, True))
#: Functions beside the atomic ones: what each returns, and its parameters.
FUNCTIONS: dict[str, tuple[CType, tuple[CType, ...]]] = {
    "getenv": (_TEXT, (_TEXT,)),
    "__builtin_expect": (LONG, (LONG, LONG)),
    "__builtin_trap": (VOID, ()),
    "__builtin_unreachable": (VOID, ()),
}
