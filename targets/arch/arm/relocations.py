"""The relocations of Arm's ELF ABI that compilers use for C. An addend is in the place itself."""

from collections.abc import Callable
from typing import NamedTuple

from litmus.data_layout import ByteOrder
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
#: Those of movw and movt: absolute and then relative, for Arm and then for Thumb.
_MOVES = range(43, 51)
#: Thumb's for the bytes of an address, the lowest first.
_BYTES = range(132, 136)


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


_ARM_MOVE, _ARM_BRANCH = _Immediate(4, ((0, 12), (16, 4))), _Immediate(4, ((24, 1), (0, 24)))
_LONGEST = _Immediate(4, ((16, 11), (0, 10), (27, 1), (29, 1), (10, 1)))
#: A Thumb instruction has its first half in the low bits. A branch counts halfwords, though of Arm's only
#: ``blx`` has the lowest bit of that count.
_IMMEDIATES = {
    **dict.fromkeys(_MOVES[:4], _ARM_MOVE),
    **dict.fromkeys(_MOVES[4:], _Immediate(4, ((16, 8), (28, 3), (10, 1), (0, 4)))),
    **dict.fromkeys((1, 27, _CALL, 29), _ARM_BRANCH),  # with PC24, PLT32 and JUMP24
    **dict.fromkeys((10, 30), _LONGEST),  # THM_CALL and THM_JUMP24
    51: _Immediate(4, ((16, 11), (0, 6), (29, 1), (27, 1), (10, 1))),  # THM_JUMP19
    102: _Immediate(2, ((0, 11),)),  # THM_JUMP11
    103: _Immediate(2, ((0, 8),)),  # THM_JUMP8
}


def relocate(order: ByteOrder, relocation: Relocation) -> Patch | None:
    kind, place, original = relocation.kind, relocation.place, relocation.original
    if kind in (_NONE, _V4BX):
        return None
    if kind in _WORDS:
        return data_patch(4, _WORDS[kind](relocation) + original(place, 4))
    if kind == _PREL31:
        return field_patch(0, 31, relocation.symbol + original(place, 4) - place)
    if kind == _DESCRIPTOR or kind in _DESCRIPTOR_CALLS:
        return data_patch(4, _DESCRIPTOR_CALLS.get(kind, relocation.symbol))
    if kind in _BYTES:
        old = original(place, 2)
        return data_patch(2, old & 0xFF00 | relocation.symbol + (old & 0xFF) >> 8 * _BYTES.index(kind) & 0xFF)
    if not (immediate := _IMMEDIATES.get(kind)):
        raise Unsupported
    change = _move if kind in _MOVES else _branch
    if immediate in (_ARM_MOVE, _ARM_BRANCH):
        return data_patch(4, change(relocation, immediate, original(place, 4)))
    high, low = divmod(
        change(relocation, immediate, original(place + 2, 2) << 16 | original(place, 2)), 1 << 16
    )
    if immediate.size == 2:
        return data_patch(2, low)
    return data_patch(4, high << 16 | low if order == "little" else low << 16 | high)


def _move(relocation: Relocation, immediate: _Immediate, old: int) -> int:
    relative, high = divmod(_MOVES.index(relocation.kind) % 4, 2)
    value = relocation.symbol + immediate.of(old) - (relocation.place if relative else 0)
    return immediate.into(old, value >> 16 if high else value)


def _flipped(word: int) -> int:
    """Thumb's longest branches have two bits inverted unless their count is negative."""
    return word if word & 1 << 10 else word ^ (1 << 27 | 1 << 29)


def _branch(relocation: Relocation, immediate: _Immediate, old: int) -> int:
    """Mapping symbols tell the instruction set at a target, so a call need only be able to reach it."""
    of_arm, longest = immediate is _ARM_BRANCH, immediate is _LONGEST
    plain = _flipped(old) | 1 << 28 if longest else old & ~(1 << 24) if of_arm else old
    count = immediate.of(plain) + (relocation.code - relocation.place) // 2
    if count != signed(count, immediate.bits) or (of_arm and count % 2 and relocation.kind != _CALL):
        raise Unsupported
    new = immediate.into(plain, count)
    if of_arm:
        new = new | 0xFA00_0000 if count % 2 else new | old & 1 << 24
    return _flipped(new) if longest else new
