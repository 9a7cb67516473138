"""The relocations of LoongArch's ELF ABI that compilers use for C. Nothing is relaxed."""

from targets.isa.base import (
    Patch,
    Relocation,
    Unsupported,
    added_patch,
    both_patches,
    data_patch,
    field_patch,
    signed,
)

#: NONE, MARK_LA, MARK_PCREL, RELAX, ALIGN, TLS_DESC_LD, TLS_DESC_CALL and TLS_LE_ADD_R. The padding of an
#: ALIGN stays, and it is nops.
_MARKS = frozenset({0, 20, 21, 100, 102, 119, 120, 122})
_ABSOLUTE, _RELATIVE = {1: 4, 2: 8}, {99: 4, 109: 8}
_ADDED, _SUBTRACTED = {47: 1, 48: 2, 50: 4, 51: 8}, {52: 1, 53: 2, 55: 4, 56: 8}
#: The bits of a branch's count beyond the first 16: B16, B21 and B26.
_BRANCHES = {64: 0, 65: 5, 66: 10}
_FAR_CALL, _ROUNDED_HIGH = 110, 121
#: PCREL20_S2, and the same of TLS_LD, TLS_GD and TLS_DESC.
_NEAR = (103, 124, 125, 126)
#: A value is built in up to four parts, which have consecutive kinds. These are the first kinds of ABS, GOT,
#: TLS_LE, TLS_IE and TLS_DESC; and of PCALA, GOT_PC, TLS_IE_PC and TLS_DESC_PC, which start from a page.
_WHOLE, _PAGED = (67, 79, 83, 91, 115), (71, 75, 87, 111)
#: Which part each kind is, and whether of a paged value. TLS_LD and TLS_GD have only a first of their own.
_PARTS = {
    **{first + part: (part, first in _PAGED) for first in (*_WHOLE, *_PAGED) for part in range(4)},
    **{kind: (0, kind % 2 == 1) for kind in range(95, 99)},
    123: (1, False),  # TLS_LE_LO12_R
}
#: For each part: the lowest bit of its field, its width, and the lowest bit of the value that it takes.
_FIELDS = ((5, 20, 12), (10, 12, 0), (5, 20, 32), (10, 12, 52))
_ENTRIES = frozenset({*range(75, 83), *range(87, 99), 124, 125})
_DESCRIPTORS = frozenset({*range(111, 119), 126})
_JUMP_AND_LINK = 0x13


def _from_page(target: int, place: int, part: int) -> int:
    """The first two parts are signed, and the last two make up for that. Those are 8 and 12 bytes on."""
    if part == 1:
        return target
    distance = (target + 0x800 & ~0xFFF) - (place - 4 * part & ~0xFFF)
    return distance - signed(distance, 32) - (target & 0x800 and 1 << 32) if part else distance


def _target(relocation: Relocation) -> int:
    if relocation.kind in _DESCRIPTORS:
        return relocation.descriptor(relocation.target)
    return relocation.got(relocation.target) if relocation.kind in _ENTRIES else relocation.target


def relocate(relocation: Relocation) -> Patch | None:
    kind, place = relocation.kind, relocation.place
    if kind in _MARKS:
        return None
    target = _target(relocation)
    count = target - place >> 2
    if kind in _PARTS:
        part, paged = _PARTS[kind]
        if part == 1 and relocation.original(place, 4) >> 26 == _JUMP_AND_LINK:
            return field_patch(10, 16, signed(target, 12) >> 2)
        low, bits, shift = _FIELDS[part]
        return field_patch(low, bits, (_from_page(target, place, part) if paged else target) >> shift)
    if kind in _BRANCHES:
        return both_patches(field_patch(10, 16, count), field_patch(0, _BRANCHES[kind], count >> 16))
    if kind == _FAR_CALL:
        upper, lower = field_patch(5, 20, count + 0x8000 >> 16).change, field_patch(10, 16, count).change
        return Patch(8, lambda old: upper(old & 0xFFFF_FFFF) | lower(old >> 32) << 32)
    if kind in _NEAR or kind == _ROUNDED_HIGH:
        return field_patch(5, 20, count if kind in _NEAR else target + 0x800 >> 12)
    if kind in _ADDED:
        return added_patch(_ADDED[kind], target)
    if kind in _SUBTRACTED:
        return added_patch(_SUBTRACTED[kind], -target)
    if kind in _ABSOLUTE:
        return data_patch(_ABSOLUTE[kind], target)
    if kind in _RELATIVE:
        return data_patch(_RELATIVE[kind], target - place)
    raise Unsupported
