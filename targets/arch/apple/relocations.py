"""Mach-O's relocations. Those of data and of x86-64 add to the number that is in their place."""

from targets.arch.aarch64.offsets import page_distance, page_offset
from targets.isa.base import Patch, Relocation, Unsupported, added_patch, field_patch
from targets.objects.macho import QUAD

_UNSIGNED = 0
#: SIGNED, BRANCH, and SIGNED_1, SIGNED_2 and SIGNED_4, whose addends allow for the bytes after the place.
_X86_RELATIVE = (1, 2, 6, 7, 8)
#: GOT_LOAD, GOT and TLV.
_X86_ENTRY = (3, 4, 9)
_X86_SUBTRACTOR = 5
_ARM_SUBTRACTOR, _BRANCH, _PAGE, _OFFSET = 1, 2, 3, 4
#: GOT_LOAD and TLVP_LOAD, each with PAGE21 and PAGEOFF12.
_ENTRY_PAGES, _ENTRY_OFFSETS = (5, 8), (6, 9)


def _of_data(relocation: Relocation, subtractor: int) -> Patch:
    """A difference of two symbols has a relocation for each."""
    kind, size = relocation.kind & ~QUAD, 8 if relocation.kind & QUAD else 4
    if kind not in (_UNSIGNED, subtractor):
        raise Unsupported
    return added_patch(size, relocation.target if kind == _UNSIGNED else -relocation.target)


def relocate_x86(relocation: Relocation) -> Patch:
    end = relocation.place + 4
    if relocation.kind in _X86_RELATIVE:
        return added_patch(4, relocation.target - end)
    if relocation.kind in _X86_ENTRY:
        return added_patch(4, relocation.got(relocation.target) - end)
    return _of_data(relocation, _X86_SUBTRACTOR)


def relocate_aarch64(relocation: Relocation) -> Patch:
    kind, target = relocation.kind, relocation.target
    if kind == _BRANCH:
        return field_patch(0, 26, target - relocation.place >> 2)
    if kind == _PAGE or kind in _ENTRY_PAGES:
        return page_distance(relocation, target if kind == _PAGE else relocation.got(target))
    if kind == _OFFSET or kind in _ENTRY_OFFSETS:
        return page_offset(relocation, target if kind == _OFFSET else relocation.got(target))
    return _of_data(relocation, _ARM_SUBTRACTOR)
