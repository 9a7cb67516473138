"""Disassemble AArch64: with capstone, and by hand for the extensions that capstone 5 lacks."""

from collections.abc import Iterator

from litmus.oracle.values import wrapped
from targets.isa.capstone import disassembler

_capstone = disassembler("ARM64", "ARM")
_LSE128, _LSE128_MASK = {0x19208000: "swpp", 0x19201000: "ldclrp", 0x19203000: "ldsetp"}, 0xFF20FC00
#: By the bits that are neither a register nor the size, each with the form of its operands.
_ORDERED_PAIRS = {
    0x99401800: ("ldiapp", "[{base}]"),
    0x99400800: ("ldiapp", "[{base}], #{size}"),
    0x99001800: ("stilp", "[{base}]"),
    0x99000800: ("stilp", "[{base}, #-{size}]!"),
}
_ORDERED_STEPS = {0x99C00800: ("ldapr", "[{base}], #{size}"), 0x99800800: ("stlr", "[{base}, #-{size}]!")}
_ORDERED_LANES = {0x0D418400: "ldap1", 0x0D018400: "stl1"}
#: By their opcodes.
LSFE_OPERATIONS = {0: "add", 4: "max", 5: "min", 6: "maxnm", 7: "minnm"}
_EXTREMES = ("smax", "umax", "smin", "umin")
_CSSC_UNARY = {0x5AC01800: "ctz", 0x5AC01C00: "cnt", 0x5AC02000: "abs"}


def _cssc(word: int) -> tuple[str, str] | None:
    """Armv8.9's integer instructions, which a compiler uses for as little as a conversion to bool."""
    target, left, right = (_register("wx"[word >> 31], word >> low & 31) for low in (0, 5, 16))
    if name := _CSSC_UNARY.get(word & 0x7FFFFC00):
        return name, f"{target}, {left}"
    if word & 0x7FE0F000 == 0x1AC06000:
        return _EXTREMES[word >> 10 & 3], f"{target}, {left}, {right}"
    if word & 0x7FF00000 == 0x11C00000:
        name = _EXTREMES[word >> 18 & 3]
        return name, f"{target}, {left}, #{wrapped(word >> 10, 8, name[0] == 's')}"
    return None


def _register(kind: str, index: int) -> str:
    return kind + ("zr" if index == 31 else str(index))


def _base(word: int) -> str:
    return "sp" if word >> 5 & 31 == 31 else f"x{word >> 5 & 31}"


def _lse128(word: int) -> tuple[str, str] | None:
    if name := _LSE128.get(word & _LSE128_MASK):
        first, second = (_register("x", word >> low & 31) for low in (0, 16))
        return name + ("", "l", "a", "al")[word >> 22 & 3], f"{first}, {second}, [{_base(word)}]"
    return None


def _rcpc3(word: int) -> tuple[str, str] | None:
    wide, base = word >> 30 & 1, _base(word)
    first, second = (_register("wx"[wide], word >> low & 31) for low in (0, 16))
    if pair := _ORDERED_PAIRS.get(word & 0xBFE0FC00):
        return pair[0], f"{first}, {second}, {pair[1].format(base=base, size=8 << wide)}"
    if step := _ORDERED_STEPS.get(word & 0xBFFFFC00):
        return step[0], f"{first}, {step[1].format(base=base, size=4 << wide)}"
    if name := _ORDERED_LANES.get(word & 0xBFFFFC00):
        return name, f"{{v{word & 31}.d}}[{wide}], [{base}]"
    if word & 0x3F200C00 == 0x1D000800 and (scale := word >> 30 | word >> 21 & 4) <= 4:
        address = f"[{base}, #{wrapped(word >> 12, 9, True)}]"
        return "ldapur" if word >> 22 & 1 else "stlur", f"{'bhsdq'[scale]}{word & 31}, {address}"
    return None


def _lsfe(word: int) -> tuple[str, str] | None:
    if word & 0xBF200C00 != 0xBC200000 or not (name := LSFE_OPERATIONS.get(word >> 12 & 7)):
        return None
    name += ("", "l", "a", "al")[word >> 22 & 3]
    source, result = (f"{'sd'[word >> 30 & 1]}{word >> low & 31}" for low in (16, 0))
    if not word & 0x8000:
        return f"ldf{name}", f"{source}, {result}, [{_base(word)}]"
    return (f"stf{name}", f"{source}, [{_base(word)}]") if word & 0x80001F == 31 else None


def _extension(word: int) -> tuple[str, str] | None:
    return _lse128(word) or _rcpc3(word) or _lsfe(word) or _cssc(word)


def disassemble(code: bytes, address: int) -> Iterator[tuple[int, str, str]]:
    offset = 0
    for instruction in _capstone(code, address):
        yield instruction
        offset += 4
    if found := _extension(int.from_bytes(code[offset : offset + 4], "little")):
        yield 4, *found
