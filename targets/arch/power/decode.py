"""Disassemble POWER code, in the syntax of the GNU assembler."""

import struct
from collections.abc import Callable, Iterable, Iterator
from functools import lru_cache
from typing import NamedTuple

from litmus.data_layout import ByteOrder
from litmus.oracle.values import wrapped
from targets.arch.power.encodings import (
    BIG_ENDIAN_ENCODINGS,
    ENCODINGS,
    FLOAT_ENCODINGS,
    PREFIXED,
    SETS_LINK,
    Encoding,
)

#: For each bit of a condition field: the names of the branches on its being clear, and set.
TESTS = (("ge", "lt"), ("le", "gt"), ("ne", "eq"), ("ns", "so"))
_PREFIX, _CONDITIONAL, _JUMP, _TO_REGISTER = 1, 16, 18, 19
_VECTOR_OPCODES = (4, 6, 60)
_REGISTER_TARGETS = {16: "lr", 528: "ctr"}
#: ``bl .+8`` and ``bcl 20,31,.+8``.
_OVER_A_WORD = (0x4800_0009, 0x429F_0009)

Text = tuple[str, str]


class _Field(NamedTuple):
    mask: int
    text: Callable[[int], str]


def _field(low: int, bits: int, prefix: str = "", top: int | None = None) -> _Field:
    """``top`` is where one more bit lies, apart from the others."""
    mask = (1 << bits) - 1
    if top is None:
        return _Field(mask << low, lambda word: f"{prefix}{word >> low & mask}")
    return _Field(
        mask << low | 1 << top, lambda word: f"{prefix}{word >> low & mask | (word >> top & 1) << bits}"
    )


def _base(word: int) -> str:
    """As a base, register 0 is the number."""
    return f"r{word >> 16 & 31}" if word >> 16 & 31 else "0"


def _offset(mask: int) -> _Field:
    return _Field(31 << 16 | mask, lambda word: f"{wrapped(word & mask, 16, True)}({_base(word)})")


_FIELDS = {
    **{
        f"{kind}{role}": _field(low, 5, prefix, top if kind == "X" else None)
        for kind, prefix in (("R", "r"), ("F", "f"), ("V", "v"), ("X", "vs"), ("B", ""))
        for role, low, top in (("T", 21, 0), ("A", 16, 2), ("B", 11, 1), ("C", 6, 3))
    },
    "RA0": _Field(31 << 16, _base),
    "XQ": _field(21, 5, "vs", 3),
    "XP": _field(21, 6, "vs"),
    "BF": _field(23, 3, "cr"),
    "BFA": _field(18, 3, "cr"),
    "SI": _Field(0xFFFF, lambda word: str(wrapped(word, 16, True))),
    "SIM": _Field(31 << 16, lambda word: str(wrapped(word >> 16, 5, True))),
    "UI": _field(0, 16),
    "UIM": _field(16, 4),
    "IMM8": _field(11, 8),
    "D": _offset(0xFFFF),
    "DS": _offset(0xFFFC),
    "DQ": _offset(0xFFF0),
    "SH": _field(11, 5),
    "SH6": _field(11, 5, top=1),
    "SHB": _field(6, 4),
    "MB": _field(6, 5),
    "MB6": _field(6, 5, top=5),
    "ME": _field(1, 5),
    "TO": _field(21, 5),
    "FXM": _field(12, 8),
    "FLM": _field(17, 8),
    "RM": _field(11, 2),
    "DM": _field(8, 2),
    "EH": _Field(1, lambda word: "1" if word & 1 else ""),
}


class _Table:
    """Every bit outside an encoding's operands must match, and the encoding with the most such bits wins."""

    def __init__(self, encodings: Iterable[Encoding]) -> None:
        by_mask: dict[int, dict[int, Encoding]] = {}
        for encoding in encodings:
            free = sum(_FIELDS[name].mask for name in encoding.operands)
            by_mask.setdefault(0xFFFF_FFFF & ~free, {})[encoding.bits] = encoding
        self._by_mask = sorted(by_mask.items(), key=lambda item: -item[0].bit_count())

    def find(self, word: int) -> tuple[str, list[str]] | None:
        for mask, encodings in self._by_mask:
            if found := encodings.get(word & mask):
                return found.name, [text for name in found.operands if (text := _FIELDS[name].text(word))]
        return None


_PLAIN = _Table((*ENCODINGS, *FLOAT_ENCODINGS, *BIG_ENDIAN_ENCODINGS))
_AFTER_PREFIX = {kind: _Table(encodings) for kind, encodings in PREFIXED.items()}


def _undecoded(*words: int) -> Text:
    return ".vector" if words[-1] >> 26 in _VECTOR_OPCODES else ".long", ", ".join(map(hex, words))


@lru_cache(maxsize=1 << 14)
def _plain(word: int) -> Text:
    found = _PLAIN.find(word)
    if not found:
        return _undecoded(word)
    name, operands = found
    if name in ("or", "or.") and operands[1] == operands[2]:
        name, operands = name.replace("or", "mr"), operands[:2]
    return name, ", ".join(operands)


def _branch(word: int, address: int) -> Text:
    opcode, link = word >> 26, "l" if word & 1 else ""
    if opcode == _TO_REGISTER:
        register, operands = _REGISTER_TARGETS[word >> 1 & 0x3FF], []
    else:
        register, operands = "", [hex(address + wrapped(word & ~3, 26 if opcode == _JUMP else 16, True))]
    options, bit = word >> 21 & 31, word >> 16 & 31
    if word & 2:  # to an absolute address
        return _undecoded(word)
    if opcode == _JUMP or options & 20 == 20:
        test = ""
    elif options & 16:
        test = "dz" if options & 2 else "dnz"
    elif options & 4:
        test, operands = TESTS[bit & 3][options >> 3 & 1], [f"cr{bit >> 2}", *operands]
    else:
        return _undecoded(word)
    return f"b{test}{register}{link}", ", ".join(operands)


def _prefixed(prefix: int, word: int, address: int) -> Text:
    """An offset from the instruction is shown as the address that it gives."""
    kind, relative = prefix >> 24 & 3, prefix >> 20 & 1
    if prefix & 0xFF_0000 == 0 and kind == 1 and word >> 26 == 32:
        target, value = _field(21, 5, "vs", 16).text(word), (prefix & 0xFFFF) << 16 | word & 0xFFFF
        if (code := word >> 17 & 15) in (2, 3):
            return "xxspltiw" if code == 3 else "xxspltidp", f"{target}, {value}"
        return ("xxsplti32dx", f"{target}, {code}, {value}") if code < 2 else _undecoded(prefix, word)
    found = _AFTER_PREFIX[kind].find(word) if kind in _AFTER_PREFIX and not prefix & 0xEC_0000 else None
    if not found:
        return _undecoded(prefix, word)
    offset = wrapped((prefix & 0x3FFFF) << 16 | word & 0xFFFF, 34, True)
    return found[0], f"{found[1][0]}, {hex(address + offset) if relative else offset}({_base(word)})"


def _reads_link(move: int, load: int) -> bool:
    """Whether they are ``mflr rN`` and ``lwz rM, 0(rN)``, with which no function starts."""
    register = move >> 21 & 31
    return move == 0x7C08_02A6 | register << 21 and load & 0xFC1F_FFFF == 0x8000_0000 | register << 16


def disassemble(order: ByteOrder, code: bytes, address: int) -> Iterator[tuple[int, str, str]]:
    words = struct.unpack_from(f"{'<' if order == 'little' else '>'}{len(code) // 4}I", code)
    at = 0
    while at < len(words):
        word, size = words[at], 4
        opcode = word >> 26
        if opcode == _PREFIX:
            if at + 1 == len(words):
                return
            size, text = 8, _prefixed(word, words[at + 1], address)
        elif word in _OVER_A_WORD:
            after = words[at + 2 : at + 4]
            if len(after) < 2 and at:
                return
            skips_data = opcode == _CONDITIONAL or (len(after) == 2 and _reads_link(*after))
            text = "bcl" if skips_data else "bl", hex(address + 8)
        elif opcode in (_CONDITIONAL, _JUMP) or (
            opcode == _TO_REGISTER and word >> 1 & 0x3FF in _REGISTER_TARGETS
        ):
            text = _branch(word, address)
        elif opcode == SETS_LINK:
            text = ".link", hex(address + wrapped(word, 26, True))
        else:
            text = _plain(word)
        yield size, *text
        address += size
        at += size // 4
