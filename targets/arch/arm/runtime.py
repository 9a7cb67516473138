"""The routines of Arm's run-time ABI, by what they do, and how libgcc's take floating values.

Those named ``__aeabi_`` pass floating values in general registers, whichever way other functions do.
"""

from collections.abc import Callable, Sequence
from functools import partial

from litmus.floats import Format
from targets.arch.arm.operands import CASE, FIRST_FLOAT, LINK, in_memory_order
from targets.isa.base import Semantics
from targets.isa.calls import Call
from targets.isa.cpu import Cpu
from targets.isa.floating import ARITHMETIC, FloatAbi, Fpu, as_integers, stored, undefined_if, with_any_nan
from targets.isa.word import Word, concatenate

_REALS = {"f": 32, "d": 64}
#: Whether each is signed, and its bits.
_INTEGERS = {"i": (True, 32), "ui": (False, 32), "l": (True, 64), "ul": (False, 64)}
_OUTCOMES = {
    "eq": ("equal",),
    "lt": ("less",),
    "gt": ("greater",),
    "le": ("less", "equal"),
    "ge": ("greater", "equal"),
    "un": ("unordered",),
}
_ALIGNMENTS = ("", "4", "8")


def _routine(compute: Callable[..., Sequence[Word]], sizes: tuple[int, ...], cpu: Cpu) -> None:
    """Its results fill the registers from the first on."""
    call = Call(cpu)
    results = compute(cpu, *map(call.integer, sizes))
    call.finish(dict(enumerate(part for word in results for part in in_memory_order(cpu, word))))


def _real(cpu: Cpu, word: Word) -> list[Word]:
    """The bits of a NaN are the library's choice."""
    return [with_any_nan(cpu, word)]


def _arithmetic(name: str, cpu: Cpu, a: Word, b: Word) -> list[Word]:
    return _real(cpu, Fpu().arithmetic("sub", b, a) if name == "rsub" else Fpu().arithmetic(name, a, b))


def _compare(outcomes: tuple[str, ...], cpu: Cpu, a: Word, b: Word) -> list[Word]:
    found: dict[str, Word] = Fpu().compare(a, b)._asdict()
    return [(found[outcomes[0]] | found[outcomes[-1]]).resize(32)]


def _resize(cpu: Cpu, a: Word) -> list[Word]:
    return _real(cpu, Fpu().convert(a, 64 if a.bits == 32 else 32))


def _to_integer(signed: bool, bits: int, cpu: Cpu, a: Word) -> list[Word]:
    whole, fits = Fpu().truncate(a, signed, bits)
    return [undefined_if(cpu, ~fits, whole)]


def _from_integer(signed: bool, bits: int, cpu: Cpu, a: Word) -> list[Word]:
    return [Fpu().from_integer(a, signed, bits)]


def _divide(signed: bool, cpu: Cpu, a: Word, b: Word) -> list[Word]:
    return [a.divide(b, signed), a.remainder(b, signed)]


def _order(signed: bool, cpu: Cpu, a: Word, b: Word) -> list[Word]:
    return [a.less(b, signed).choose(cpu.word(-1), ~a.equals(b))]


def _case(signed: bool, bits: int, cpu: Cpu) -> None:
    """A table of distances follows the call. Those of 32 bits count bytes, and the others halfwords."""
    table = cpu.get(LINK) + 2 & ~3 if bits == 32 else cpu.get(LINK) & ~1
    distance = cpu.load(table + cpu.get(0) * (bits // 8), bits).resize(32, signed)
    cpu.put(CASE, table + (distance if bits == 32 else distance << 1))


def _routines() -> dict[str, Semantics]:
    table: dict[str, tuple[Callable[..., Sequence[Word]], tuple[int, ...]]] = {
        "f2d": (_resize, (32,)),
        "d2f": (_resize, (64,)),
    }
    for real, bits in _REALS.items():
        table |= {real + name: (partial(_arithmetic, name), (bits, bits)) for name in (*ARITHMETIC, "rsub")}
        table |= {
            f"{real}cmp{name}": (partial(_compare, _OUTCOMES[name]), (bits, bits)) for name in _OUTCOMES
        }
        for integer, (signed, width) in _INTEGERS.items():
            table[f"{real}2{integer}z"] = partial(_to_integer, signed, width), (bits,)
            table[f"{integer}2{real}"] = partial(_from_integer, signed, bits), (width,)
    for integer, (signed, width) in _INTEGERS.items():
        table[f"{integer}divmod"] = partial(_divide, signed), (width, width)
        if width == 64:
            table[f"{integer}cmp"] = partial(_order, signed), (width, width)
    return {f"__aeabi_{name}": partial(_routine, *entry) for name, entry in table.items()}


ROUTINES: dict[str, Semantics] = {
    **_routines(),
    "__aeabi_read_tp": lambda cpu: cpu.put(0, cpu.word(cpu.thread_pointer)),
    "__gnu_thumb1_case_si": partial(_case, True, 32),
    **{
        f"__gnu_thumb1_case_{sign}{mode}": partial(_case, sign == "s", bits)
        for sign in "su"
        for mode, bits in (("qi", 8), ("hi", 16))
    },
}


_UPDATES = ("add", "sub", "and", "or", "xor", "nand")
#: libgcc's routines on up to 4 bytes. Its own code is explored, since it orders and extends results otherwise
#: than a compiler may expect.
HELPERS: dict[str, Semantics | None] = {
    f"__sync_{name}_{size}": None
    for name in (
        *(f"fetch_and_{update}" for update in _UPDATES),
        *(f"{update}_and_fetch" for update in _UPDATES),
        *("val_compare_and_swap", "bool_compare_and_swap", "lock_test_and_set", "lock_release"),
    )
    for size in (1, 2, 4)
}


def _count_second(clears: bool, cpu: Cpu) -> None:
    """The count comes before the byte, which is the other way from ``memset``."""
    count, byte = cpu.get(1), cpu.word(0) if clears else cpu.get(2)
    cpu.put(1, byte)
    cpu.put(2, count)


ADAPTERS: dict[str, Semantics] = {
    f"__aeabi_{name}{align}": partial(_count_second, name == "memclr")
    for name in ("memset", "memclr")
    for align in _ALIGNMENTS
}
ALIASES = {
    **dict.fromkeys(ADAPTERS, "memset"),
    **{f"__aeabi_{name}{align}": name for name in ("memcpy", "memmove") for align in _ALIGNMENTS},
    "__aeabi_idiv": "__divsi3",
    "__aeabi_uidiv": "__udivsi3",
    "__aeabi_lmul": "__muldi3",
    "__aeabi_llsl": "__ashldi3",
    "__aeabi_llsr": "__lshrdi3",
    "__aeabi_lasr": "__ashrdi3",
}


def _arguments(call: Call, format: Format, count: int) -> Sequence[Word]:
    if not call.cpu.has("hard-float"):
        return as_integers(call, format, count)
    parts = [call.cpu.get(FIRST_FLOAT + at) for at in range(count * format.bits // 32)]
    return parts if format.bits == 32 else [concatenate(parts[at : at + 2]) for at in range(0, len(parts), 2)]


def _results(call: Call, format: Format, words: Sequence[Word]) -> dict[int, Word]:
    if call.cpu.has("hard-float"):
        return dict(enumerate((part for word in words for part in word.lanes(32)), FIRST_FLOAT))
    return stored(call, words) if len(words) > 1 else call.placed(words[0])


FLOAT_ABI = FloatAbi(
    {"sf": Format.SINGLE, "df": Format.DOUBLE}, _arguments, _results, lambda format, parts: parts > 1
)
