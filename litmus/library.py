"""The types, constants and functions that a test may use undeclared, as glibc has them."""

from dataclasses import dataclass, replace
from functools import cache, lru_cache

from litmus.atomics import ORDER_NAMES
from litmus.data_layout import LP64, DataLayout
from litmus.types import (
    BOOL,
    FLOATS,
    INT,
    UINT,
    VOID,
    CType,
    Int,
    Pointer,
    complex_of,
    floating,
    integer,
)

FLAG = Int(1, False, "atomic_flag", atomic=True)
#: ``getenv`` gives null for a name that starts with C4PY_, which no compiler can know. These may be set.
_SETTINGS = (
    "CACHE",
    "CALLS",
    "DEBUG",
    "HOST_CC",
    "LLM_",
    "MUTANT",
    "NO_INSTALL",
    "SECONDS",
    "TRACE",
    "TRUSTED_CC",
    "VENV",
)


def is_never_set(variable: str) -> bool:
    return variable.startswith("C4PY_") and not variable.removeprefix("C4PY_").startswith(_SETTINGS)


@dataclass(frozen=True)
class Signature:
    returns: CType
    parameters: tuple[CType, ...]


@lru_cache(maxsize=256)
def basic_type(words: tuple[str, ...], layout: DataLayout = LP64) -> CType | None:
    """The type that keywords such as ``("unsigned", "long")`` spell, if it is one that we support.

    Types of one width and sign are one type, so that the aliasing rules cannot part two views of a location.
    """
    if words in (("void",), ("_Bool",)):
        return VOID if words == ("void",) else BOOL
    for real in (floating(each, layout) for each in FLOATS):
        for ctype in (real, complex_of(real)):
            if sorted(words) == sorted(ctype.spelling.split()):
                return ctype
    signs = [word for word in words if word in ("signed", "unsigned")]
    rest = " ".join(word for word in words if word not in ("signed", "unsigned", "int"))
    widths = {"": 32, "char": 8, "short": 16, "long": 8 * layout.long_size, "long long": 64}
    bits = 128 if rest == "__int128" and layout.has_int128 else widths.get(rest)
    if bits is None or len(signs) > 1 or words.count("int") > (bits not in (8, 128)):
        return None
    signed = layout.char_is_signed if words == ("char",) else "unsigned" not in signs
    return integer(bits, signed, False, layout)


class Library:
    """A test may call ``functions``, the atomic ones and ``kill_dependency``, and no other of libc."""

    def __init__(self, layout: DataLayout) -> None:
        self.layout = layout
        self._long_bits, self._pointer_bits = 8 * layout.long_size, 8 * layout.pointer_size
        self.char = self._integer(8, layout.char_is_signed)
        self.long = self._integer(self._long_bits, True)
        self.size_t = self._integer(self._pointer_bits, False)
        self.ptrdiff_t = self._integer(self._pointer_bits, True)
        self.typedefs = self._typedefs()
        self.constants = self._constants()
        text = Pointer(self.char, size=layout.pointer_size)
        self.functions = {
            "getenv": Signature(text, (text,)),
            "__builtin_expect": Signature(self.long, (self.long, self.long)),
            "__builtin_trap": Signature(VOID, ()),
            "__builtin_unreachable": Signature(VOID, ()),
        }
        address, size = Pointer(VOID, size=layout.pointer_size), self.size_t
        builtins = {
            "malloc": Signature(address, (size,)),
            "calloc": Signature(address, (size, size)),
            "aligned_alloc": Signature(address, (size, size)),
            "free": Signature(VOID, (address,)),
            "memset": Signature(address, (address, INT, size)),
            "memcpy": Signature(address, (address, replace(address, to_const=True), size)),
        }
        for suffix, real in zip(("f", "", "l"), (floating(each, layout) for each in FLOATS), strict=True):
            self.functions[f"CMPLX{suffix.upper()}"] = Signature(complex_of(real), (real, real))
            builtins[f"creal{suffix}"] = builtins[f"cimag{suffix}"] = Signature(real, (complex_of(real),))
        self.functions |= builtins | {f"__builtin_{name}": each for name, each in builtins.items()}

    def _integer(self, bits: int, signed: bool) -> Int:
        return integer(bits, signed, False, self.layout)

    def _typedefs(self) -> dict[str, Int]:
        sized = self._integer
        plain = {"size_t": self.size_t, "ptrdiff_t": self.ptrdiff_t, "char16_t": sized(16, False)}
        plain["char32_t"] = UINT
        short = {"bool": BOOL, "schar": sized(8, True)}
        for u, signed in (("", True), ("u", False)):
            plain[f"{u}intptr_t"] = sized(self._pointer_bits, signed)
            plain[f"{u}intmax_t"] = sized(64, signed)
            short[f"{u}long"] = sized(self._long_bits, signed)
            for word, bits in (("char", 8), ("short", 16), ("int", 32), ("llong", 64)):
                short[u + word] = plain[f"{u}int{bits}_t"] = sized(bits, signed)
                plain[f"{u}int_least{bits}_t"] = sized(bits, signed)
                plain[f"{u}int_fast{bits}_t"] = sized(8 if bits == 8 else max(bits, self._long_bits), signed)
        short["char"] = self.char
        table = plain | {
            f"atomic_{name}": replace(each, atomic=True) for name, each in (plain | short).items()
        }
        if self.layout.has_int128:
            table["__int128_t"] = sized(128, True)
            table["__uint128_t"] = table["__uint128"] = sized(128, False)  # the second is herd7's spelling
        return table | {"bool": BOOL, "ssize_t": self.ptrdiff_t, "atomic_flag": FLAG, "memory_order": UINT}

    def _constants(self) -> dict[str, tuple[int, Int]]:
        table = {name: (int(order), INT) for name, order in ORDER_NAMES.items()}
        table |= {"true": (1, INT), "false": (0, INT), "NULL": (0, self.long), "ATOMIC_FLAG_INIT": (0, INT)}
        widths = {"CHAR": 8, "SHRT": 16, "INT": 32, "LONG": self._long_bits, "LLONG": 64, "INTMAX": 64}
        widths |= {"INTPTR": self._pointer_bits} | {f"INT{bits}": bits for bits in (8, 16, 32, 64)}
        for name, bits in widths.items():
            signed = self._integer(max(bits, 32), True)
            table[f"{name}_MAX"] = (1 << bits - 1) - 1, signed
            table[f"{name}_MIN"] = -(1 << bits - 1), signed
            table[f"U{name}_MAX"] = (1 << bits) - 1, INT if bits < 32 else self._integer(bits, False)
        table |= {"SCHAR_MAX": table["CHAR_MAX"], "SCHAR_MIN": table["CHAR_MIN"]}
        if not self.layout.char_is_signed:
            table |= {"CHAR_MAX": table["UCHAR_MAX"], "CHAR_MIN": (0, INT)}
        return table | {"SIZE_MAX": table["UINTPTR_MAX"], "CHAR_BIT": (8, INT)}


@cache
def library_for(layout: DataLayout) -> Library:
    return Library(layout)


TYPEDEFS = library_for(LP64).typedefs
ALLOCATORS = frozenset({"malloc", "calloc", "aligned_alloc"})
#: The functions that are not atomic operations.
LIBRARY_NAMES = frozenset([*library_for(LP64).functions, "kill_dependency"])
#: Those that a test may define for itself instead.
OWN_NAMES = frozenset(name for name in library_for(LP64).functions if name[0] != "_" and name != "getenv")


def library_name(name: str) -> str:
    """``malloc`` for ``__builtin_malloc`` too."""
    return name.removeprefix("__builtin_") if name in LIBRARY_NAMES else ""
