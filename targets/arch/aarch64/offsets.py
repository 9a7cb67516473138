"""Offsets within a page, for object formats whose relocations do not say how an instruction scales them."""

from targets.isa.base import Patch, Relocation, Unsupported, field_patch

_ACCESS_BITS, _ACCESS, _QUAD_ACCESS = 0x3B00_0000, 0x3900_0000, 0x0480_0000


def scale_at(relocation: Relocation) -> int:
    """By how many bits the ``add``, load or store shifts its immediate."""
    word = relocation.original(relocation.place, 4)
    if word & _ACCESS_BITS != _ACCESS:
        return 0
    return 4 if word & _QUAD_ACCESS == _QUAD_ACCESS else word >> 30


def page_offset(relocation: Relocation, address: int) -> Patch:
    scale = scale_at(relocation)
    if address % (1 << scale):
        raise Unsupported
    return field_patch(10, 12, (address & 0xFFF) >> scale)


def page_distance(relocation: Relocation, address: int) -> Patch:
    """For ``adrp``."""
    return split_immediate((address >> 12) - (relocation.place >> 12))


def split_immediate(value: int) -> Patch:
    """That of ``adr`` and ``adrp``, whose two lowest bits stand apart."""
    return Patch(4, lambda old: old & 0x9F00_001F | (value & 3) << 29 | (value >> 2 & 0x7FFFF) << 5)
