"""The relocations of Arm's ELF ABI that compilers use for C. An addend is in the place itself."""

from collections.abc import Callable
from typing import NamedTuple

from targets.isa.base import Patch, Relocation, Unsupported, data_patch, field_patch, signed

_NONE, _V4BX, _PREL31, _CALL, _DESCRIPTOR = 0, 40, 42, 28, 90
#: A descriptor's call is relaxed away, so its word is the variable's offset. These are Arm's and Thumb's nop.
_DESCRIPTOR_CALLS = {91: 0xE1A0_0000, 93: 0x46C0_46C0}
#: Each gives a word's value, less its addend.
_WORDS: dict[int, Callable[[Relocation], int]] = {
    **dict.fromkeys((2, 38, 106, 108), lambda at: at.symbol),  # ABS32, TARGET1, TLS_LDO32, TLS_LE32
    3: lambda at: at.symbol - at.place,  # REL32
    24: lambda at: at.symbol - at.table,  # GOTOFF32
    25: lambda at: at.table - at.place,  # BASE_PREL
    26: lambda at: at.got(at.symbol) - at.table,  # GOT_BREL
    # TARGET2, GOT_PREL, TLS_GD32 and TLS_IE32
    **dict.fromkeys((41, 96, 104, 107), lambda at: at.got(at.symbol) - at.place),
    105: lambda at: at.got(0) - at.place,  # TLS_LDM32
}
_FIRST_MOVE, _FIRST_BYTE = 43, 132
_THUMB_CALL, _THUMB_JUMP = 10, 30


class _Immediate(NamedTuple):
    """A signed number that is scattered over an instruction."""

    size: int
    #: The lowest bit and the width of each of its fields, the least significant first.
    fields: tuple[tuple[int, int], ...]

    @property
    def bits(self) -> int:
        return sum(bits for _, bits in self.fields)

    def of(self, word: int) -> int:
        value = 0
        for low, bits in reversed(self.fields):
            value = value << bits | word >> low & (1 << bits) - 1
        return signed(value, self.bits)

    def into(self, word: int, value: int) -> int:
        for low, bits in self.fields:
            word, value = field_patch(low, bits, value).change(word), value >> bits
        return word


_ARM_MOVE = _Immediate(4, ((0, 12), (16, 4)))
_THUMB_MOVE = _Immediate(4, ((16, 8), (28, 3), (10, 1), (0, 4)))
#: Each counts halfwords. Only Arm's ``blx`` has the lowest bit of its count, in its bit 24.
_BRANCHES = {
    **dict.fromkeys((1, 27, _CALL, 29), _Immediate(4, ((24, 1), (0, 24)))),
    **dict.fromkeys(
        (_THUMB_CALL, _THUMB_JUMP), _Immediate(4, ((16, 11), (0, 10), (27, 1), (29, 1), (10, 1)))
    ),
    51: _Immediate(4, ((16, 11), (0, 6), (29, 1), (27, 1), (10, 1))),
    102: _Immediate(2, ((0, 11),)),
    103: _Immediate(2, ((0, 8),)),
}


def relocate(relocation: Relocation) -> Patch | None:
    kind, old = relocation.kind, relocation.original(relocation.place, 4)
    if kind in (_NONE, _V4BX):
        return None
    if kind in _WORDS:
        return data_patch(4, _WORDS[kind](relocation) + old)
    if kind == _PREL31:
        return field_patch(0, 31, relocation.symbol + old - relocation.place)
    if kind == _DESCRIPTOR or kind in _DESCRIPTOR_CALLS:
        return data_patch(4, _DESCRIPTOR_CALLS.get(kind, relocation.symbol))
    if kind in _BRANCHES:
        return _branch(relocation, old)
    if kind - _FIRST_BYTE in range(4):
        return data_patch(1, relocation.symbol + (old & 0xFF) >> 8 * (kind - _FIRST_BYTE))
    if (index := kind - _FIRST_MOVE) not in range(8):
        raise Unsupported
    # The bits of its index say whether it is Thumb's, relative, and movt.
    immediate = _THUMB_MOVE if index & 4 else _ARM_MOVE
    value = relocation.symbol + immediate.of(old) - (relocation.place if index & 2 else 0)
    return data_patch(4, immediate.into(old, value >> 16 if index & 1 else value))


def _flipped(word: int) -> int:
    """Thumb's longest branches have two bits inverted unless their count is negative."""
    return word if word & 1 << 10 else word ^ (1 << 27 | 1 << 29)


def _branch(relocation: Relocation, old: int) -> Patch:
    """Mapping symbols tell the instruction set at a target, so a call need only be able to reach it."""
    kind, immediate = relocation.kind, _BRANCHES[relocation.kind]
    of_arm, longest = immediate is _BRANCHES[_CALL], kind in (_THUMB_CALL, _THUMB_JUMP)
    plain = _flipped(old) | 1 << 28 if longest else old & ~(1 << 24) if of_arm else old
    count = immediate.of(plain) + (relocation.code - relocation.place) // 2
    if count != signed(count, immediate.bits) or (of_arm and count % 2 and kind != _CALL):
        raise Unsupported
    new = immediate.into(plain, count)
    if of_arm:
        new = new | 0xFA00_0000 if count % 2 else new | old & 1 << 24
    return data_patch(immediate.size, _flipped(new) if longest else new)
