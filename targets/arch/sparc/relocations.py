"""The relocations of SPARC's 64-bit ABI that compilers use for C."""

from targets.isa.base import Patch, Relocation, Unsupported, both_patches, data_patch, field_patch, signed

#: NONE, TLS_LDO_ADD, TLS_IE_LD, TLS_IE_LDX, TLS_IE_ADD and GOTDATA_OP.
_MARKS = frozenset({0, 66, 69, 70, 71, 84})
#: 32, UA32, 64, UA64, DISP32 and DISP64.
_DATA = {3: 4, 23: 4, 32: 8, 54: 8, 6: 4, 46: 8}
#: For each kind, the lowest bit of its value that it takes, how many, and the width of the field for them.
_FIELDS = {
    **dict.fromkeys((7, 18), (2, 30, 30)),  # WDISP30, WPLT30
    8: (2, 22, 22),  # WDISP22
    41: (2, 19, 19),  # WDISP19
    **dict.fromkeys((9, 15, 36, 39, 56, 60, 67), (10, 22, 22)),  # HI22, LM22 and their like
    **dict.fromkeys((12, 13, 57, 61, 68), (0, 10, 13)),  # LO10 and its like
    **dict.fromkeys((11, 14), (0, 13, 13)),  # 13, GOT13
    **dict.fromkeys((34, 37), (42, 22, 22)),  # HH22, PC_HH22
    **dict.fromkeys((35, 38), (32, 10, 13)),  # HM10, PC_HM10
    50: (22, 22, 22),  # H44
    85: (12, 22, 22),  # H34
    51: (12, 10, 13),  # M44
    52: (0, 12, 13),  # L44
}
#: The two halves of a signed number, which an xor joins: HIX22 and LOX10, of TLS_LDO, TLS_LE and GOTDATA too.
#: PC22 and PC10 are made so too, since they cannot reach a table that lies before the code, as ours does.
_HIGH_XOR, _LOW_XOR = (17, 48, 64, 72, 80, 82), (16, 49, 65, 73, 81, 83)
_LOW_WITH_OFFSET, _BRANCH_16, _BRANCH_10 = 33, 40, 88
_FROM_PLACE = frozenset({6, 7, 8, 16, 17, 18, 37, 38, 39, 41, 46, _BRANCH_16, _BRANCH_10})
#: GOT10, GOT13, GOT22, and the halves of TLS_IE and GOTDATA_OP.
_ENTRIES = frozenset({13, 14, 15, 67, 68, 82, 83})
_FROM_TABLE, _MODULE = (80, 81), (60, 61)
#: Of TLS_GD and TLS_LDM. The call's relocation names no function, so the sequence is relaxed as a linker
#: would for a program: it adds the offset to the thread pointer, and calls nothing.
_DYNAMIC_ADDS, _DYNAMIC_CALLS = (58, 62), (59, 63)
_THREAD_POINTER, _NOP, _XOR = 7, 0x0100_0000, 3


def _value(relocation: Relocation, kind: int) -> int:
    if kind in _ENTRIES:
        return relocation.got(relocation.target) - relocation.table
    if kind in _FROM_TABLE:
        return relocation.target - relocation.table
    if kind in _FROM_PLACE:
        return relocation.target - relocation.place
    return 0 if kind in _MODULE else relocation.target


def _split(low: int, bits: int, high: int, count: int) -> Patch:
    """A count of instructions, whose two highest bits stand apart from the others."""
    return both_patches(field_patch(low, bits, count), field_patch(high, 2, count >> bits))


def relocate(relocation: Relocation) -> Patch | None:
    """Above its lowest byte, a kind may have a second addend."""
    offset, kind = divmod(relocation.kind, 256)
    if kind in _MARKS:
        return None
    if kind in _DYNAMIC_ADDS:
        return field_patch(14, 5, _THREAD_POINTER)
    if kind in _DYNAMIC_CALLS:
        return data_patch(4, _NOP)
    value = _value(relocation, kind)
    if kind in _DATA:
        return data_patch(_DATA[kind], value)
    if kind in _HIGH_XOR:
        return field_patch(0, 22, max(value, ~value) >> 10)
    if kind in _LOW_XOR:
        if value >= 0:
            return field_patch(0, 13, value & 0x3FF)
        return both_patches(field_patch(0, 13, value | ~0x3FF), field_patch(19, 6, _XOR))
    if kind == _LOW_WITH_OFFSET:
        return field_patch(0, 13, (value & 0x3FF) + signed(offset, 24))
    if kind in (_BRANCH_16, _BRANCH_10):
        return _split(0, 14, 20, value >> 2) if kind == _BRANCH_16 else _split(5, 8, 19, value >> 2)
    if kind not in _FIELDS or (_FIELDS[kind][1] == 13 and value != signed(value, 13)):
        raise Unsupported
    low, bits, width = _FIELDS[kind]
    return field_patch(0, width, value >> low & (1 << bits) - 1)
