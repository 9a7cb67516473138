"""COFF's relocations, whose addends are in their places.

Only thread-local variables are given by their offset in a section, which is their symbol's value here.
"""

from targets.arch.aarch64.offsets import page_distance, page_offset, scale_at, split_immediate
from targets.isa.base import Patch, Relocation, Unsupported, added_patch, field_patch, signed

#: ADDR64, ADDR32 and SECREL, with their sizes.
_X86_ABSOLUTE = {1: 8, 2: 4, 11: 4}
#: REL32, and REL32_1 to REL32_5 for an instruction that goes on after the place.
_X86_RELATIVE = range(4, 10)
#: ADDR32, SECREL and ADDR64.
_ARM_ABSOLUTE = {1: 4, 8: 4, 14: 8}
#: BRANCH26, BRANCH19 and BRANCH14: the lowest bit and the width of a distance in words.
_DISTANCES = {3: (0, 26), 15: (5, 19), 16: (5, 14)}
#: PAGEOFFSET_12A and 12L, and SECREL_LOW12A and LOW12L.
_OFFSETS = (6, 7, 9, 11)
_PAGE, _ADR, _HIGH_TWELVE, _ARM_RELATIVE = 4, 5, 10, 17


def relocate_x86(relocation: Relocation) -> Patch:
    kind = relocation.kind
    if kind in _X86_RELATIVE:
        return added_patch(4, relocation.symbol - (relocation.place + 4 + _X86_RELATIVE.index(kind)))
    if kind not in _X86_ABSOLUTE:
        raise Unsupported
    return added_patch(_X86_ABSOLUTE[kind], relocation.symbol)


def relocate_aarch64(relocation: Relocation) -> Patch:
    kind, symbol, place = relocation.kind, relocation.symbol, relocation.place
    word = relocation.original(place, 4)
    if kind in _DISTANCES:
        low, bits = _DISTANCES[kind]
        return field_patch(low, bits, (symbol - place >> 2) + (word >> low))
    if kind in (_PAGE, _ADR):
        target = symbol + signed(word >> 29 & 3 | word >> 5 << 2, 21)
        return page_distance(relocation, target) if kind == _PAGE else split_immediate(target - place)
    if kind in _OFFSETS:
        return page_offset(relocation, symbol + ((word >> 10 & 0xFFF) << scale_at(relocation)))
    if kind == _HIGH_TWELVE:
        return field_patch(10, 12, (symbol >> 12) + (word >> 10))
    if kind == _ARM_RELATIVE:
        return added_patch(4, symbol - (place + 4))
    if kind not in _ARM_ABSOLUTE:
        raise Unsupported
    return added_patch(_ARM_ABSOLUTE[kind], symbol)
