"""The relocations of AArch64's ELF ABI that compilers use for C."""

from targets.arch.aarch64.offsets import page_distance, split_immediate
from targets.isa.base import Patch, Relocation, Unsupported, data_patch, field_patch

#: NONE, and TLSDESC_LDR, TLSDESC_ADD and TLSDESC_CALL, which only let a linker optimise.
_MARKS = (0, 567, 568, 569)
_ABSOLUTE = {257: 8, 258: 4, 259: 2}
_RELATIVE = {260: 8, 261: 4, 262: 2}
#: MOVW_UABS_G0 to G3, with and without their checks: which 16 bits each takes.
_MOVES = {263: 0, 264: 0, 265: 1, 266: 1, 267: 2, 268: 2, 269: 3}
#: Tells ``movz`` and ``movk`` from ``movn``. Where a value may be negative, the linker chooses.
_NOT_INVERTED = 1 << 30
#: ADD_ABS_LO12_NC and LDST8 to LDST128_ABS_LO12_NC: by how many bits each scales.
_LOW_TWELVE = {277: 0, 278: 0, 284: 1, 285: 2, 286: 3, 299: 4}
#: LD_PREL_LO19, TSTBR14, CONDBR19, JUMP26 and CALL26: the lowest bit and the width of a distance in words.
_DISTANCES = {273: (5, 19), 279: (5, 14), 280: (5, 19), 282: (0, 26), 283: (0, 26)}
_ADR, _PAGE, _PAGE_UNCHECKED = 274, 275, 276
_GOT_NEAR, _GOT_PAGE, _GOT_LOW_TWELVE, _GOT_FROM_PAGE = 309, 311, 312, 313
_ADD, _LOAD = 277, 286
#: Of a variable's offset from the thread pointer or in its module: what each is made like.
_OFFSETS = {
    **{first + at: kind for first in (523, 544) for at, kind in enumerate((267, 265, 266, 263, 264))},
    **{
        first + at: kind
        for first in (529, 550)
        for at, kind in enumerate(each for kind in (_ADD, 278, 284, 285, _LOAD) for each in (kind, kind))
    },
    **dict.fromkeys(range(570, 574), 299),
}
_OFFSET_HIGH_TWELVE = (528, 549)
#: Those of them that stand for the whole offset, with -mtls-size=12.
_CHECKED_OFFSETS = frozenset({*range(550, 560, 2), 570})
#: Likewise of the address of an entry: for TLSGD and TLSIE, for TLSLD, and for TLSDESC.
_ENTRIES = {512: _ADR, 513: _PAGE, 514: _ADD, 541: _PAGE, 542: _LOAD, 543: 273}
_MODULES = {517: _ADR, 518: _PAGE, 519: _ADD}
_DESCRIPTORS = {560: 273, 561: _ADR, 562: _PAGE, 563: _LOAD, 564: _ADD}
#: TLSIE_MOVW_GOTTPREL_G1 and G0_NC, and TLSDESC_OFF_G1 and G0_NC, which count from the table.
_ENTRY_MOVES, _DESCRIPTOR_MOVES = {539: 265, 540: 264}, {565: 265, 566: 264}


def _ordinary(relocation: Relocation) -> tuple[int, int]:
    """The kind and the target of a relocation that makes the same patch, and knows nothing of threads."""
    kind, target = relocation.kind, relocation.target
    if kind in _OFFSET_HIGH_TWELVE:
        return _ADD, target >> 12
    if kind in _ENTRIES:
        return _ENTRIES[kind], relocation.got(target)
    if kind in _MODULES:
        return _MODULES[kind], relocation.got(0)
    if kind in _DESCRIPTORS:
        return _DESCRIPTORS[kind], relocation.descriptor(target)
    if kind in _ENTRY_MOVES:
        return _ENTRY_MOVES[kind], relocation.got(target) - relocation.table
    if kind in _DESCRIPTOR_MOVES:
        return _DESCRIPTOR_MOVES[kind], relocation.descriptor(target) - relocation.table
    if kind in _CHECKED_OFFSETS and target >> 12:
        raise Unsupported
    return _OFFSETS.get(kind, kind), target


def relocate_big_endian(relocation: Relocation) -> Patch | None:
    """Instructions are little-endian whatever the order of data is."""
    patch = relocate(relocation)
    if not patch or relocation.kind in _ABSOLUTE | _RELATIVE:
        return patch
    return Patch(4, lambda old: _swapped(patch.change(_swapped(old))))


def _swapped(instruction: int) -> int:
    return int.from_bytes(instruction.to_bytes(4, "little"), "big")


def relocate(relocation: Relocation) -> Patch | None:
    (kind, target), place = _ordinary(relocation), relocation.place
    if kind in _DISTANCES:
        return field_patch(*_DISTANCES[kind], target - place >> 2)
    if kind in _LOW_TWELVE:
        return field_patch(10, 12, (target & 0xFFF) >> _LOW_TWELVE[kind])
    if kind in (_PAGE, _PAGE_UNCHECKED, _GOT_PAGE):
        return page_distance(relocation, relocation.got(target) if kind == _GOT_PAGE else target)
    if kind == _GOT_NEAR:
        return field_patch(5, 19, relocation.got(target) - place >> 2)
    if kind == _GOT_LOW_TWELVE:
        return field_patch(10, 12, (relocation.got(target) & 0xFFF) >> 3)
    if kind == _GOT_FROM_PAGE:
        return field_patch(10, 12, relocation.got(target) - (relocation.table & ~0xFFF) >> 3)
    if kind in _ABSOLUTE:
        return data_patch(_ABSOLUTE[kind], target)
    if kind in _RELATIVE:
        return data_patch(_RELATIVE[kind], target - place)
    if kind in _MOVES:
        move = field_patch(5, 16, target >> 16 * _MOVES[kind]).change
        return Patch(4, lambda old: move(old) | _NOT_INVERTED)
    if kind == _ADR:
        return split_immediate(target - place)
    if kind not in _MARKS:
        raise Unsupported
    return None
