"""The relocations that compilers use for C, of both 64-bit ABIs and of the 32-bit one."""

from litmus.data_layout import ByteOrder
from litmus.oracle.values import wrapped
from targets.arch.power.encodings import SETS_LINK
from targets.isa.base import Patch, Relocation, Unsupported, data_patch, field_patch

#: NONE, TOCSAVE, ENTRY, PLTSEQ, PLTCALL, their NOTOC forms and PCREL_OPT, which only let a linker optimise,
#: as do TLS, TLSGD and TLSLD.
_HINTS = (0, 109, 118, 119, 120, 121, 122, 123, 67, 107, 108)
#: ADDR32, ADDR64, TPREL64 and DTPREL64.
_ABSOLUTE = {1: 4, 38: 8, 73: 8, 78: 8}
_RELATIVE = {26: 4, 44: 8}
#: REL24, REL14 and REL24_NOTOC, with the width of a distance in words.
_BRANCHES = {10: 24, 11: 14, 116: 24}
#: The parts of a number that take 16 bits: its low half, its adjusted high half, or all of it.
_LOW, _HIGH, _ALL = range(3)
_ADDRESS_HALVES = {4: _LOW, 6: _HIGH, 57: _LOW}
_ADDRESS_HALVES |= {69: _ALL, 70: _LOW, 72: _HIGH, 95: _ALL, 96: _LOW}  # TPREL16
_ADDRESS_HALVES |= {74: _ALL, 75: _LOW, 77: _HIGH, 101: _ALL, 102: _LOW}  # DTPREL16
_TOC_HALVES = {47: _ALL, 48: _LOW, 50: _HIGH, 63: _ALL, 64: _LOW}
#: Of GOT16 and PLT16, which both lead to an entry that holds the address.
_ENTRY_HALVES = {14: _ALL, 15: _LOW, 17: _HIGH, 58: _ALL, 59: _LOW, 29: _LOW, 31: _HIGH, 60: _LOW}
#: GOT_TLSGD16, GOT_TPREL16 and GOT_DTPREL16.
_ENTRY_HALVES |= {
    first + at: part for first in (79, 87, 91) for at, part in ((0, _ALL), (1, _LOW), (3, _HIGH))
}
_MODULE_HALVES = {83: _ALL, 84: _LOW, 86: _HIGH}
_RELATIVE_HALVES = {250: _LOW, 252: _HIGH}
_TOC, _PCREL34, _MODULE_PCREL34 = 51, 132, 149
#: GOT_PCREL34, both PLT_PCREL34, GOT_TLSGD_PCREL34 and GOT_TPREL_PCREL34; then TPREL34 and DTPREL34.
_ENTRY_PCREL34, _ABSOLUTE34 = (133, 134, 135, 148, 150), (146, 147)
#: ``addis r2, r12, 0`` and ``addi r2, r2, 0``, and what they become: ``lis r2, 0`` and the same.
_SETS_TOC = {0x3C4C_0000: 0x3C40_0000, 0x3842_0000: 0x3842_0000}
# Where the 32-bit ABI differs.
_REL24, _PLTREL24, _LOCAL24PC, _PLT_LOW, _PLT_HIGH = 10, 18, 23, 29, 31
_HINTS_32, _ABSOLUTE_32 = (95, 96), (73, 78)


def _half(part: int, value: int) -> int:
    if part == _ALL and value != wrapped(value, 16, True):
        raise Unsupported
    return (value + 0x8000 >> 16 if part == _HIGH else value) & 0xFFFF


def _half_patch(part: int, value: int) -> Patch:
    """The field is zero, but for two bits of the opcode in some instructions, where the value has zeros."""
    half = _half(part, value)
    return Patch(2, lambda old: old | half)


def _relative_half(order: ByteOrder, relocation: Relocation) -> Patch:
    """A global entry is made to set r2 without r12, as linkers do, so that any call may go there."""
    part = _RELATIVE_HALVES[relocation.kind]

    def change(old: int) -> int:
        if relocation.symbol == relocation.table and old in _SETS_TOC:
            return _SETS_TOC[old] | _half(part, relocation.table)
        return old | _half(part, relocation.target - relocation.place)

    return Patch(4, change, before=2 if order == "big" else 0)


def _prefixed_patch(order: ByteOrder, offset: int) -> Patch:
    """GNU as leaves the addend in the instruction."""
    high, low = offset >> 16 & 0x3FFFF, offset & 0xFFFF
    if order == "big":
        return Patch(8, lambda old: old & ~0x3FFFF_0000_FFFF | high << 32 | low)
    return Patch(8, lambda old: old & ~0xFFFF_0003_FFFF | high | low << 32)


def relocate(order: ByteOrder, relocation: Relocation) -> Patch | None:
    kind, place, target = relocation.kind, relocation.place, relocation.target
    if kind in _TOC_HALVES:
        return _half_patch(_TOC_HALVES[kind], target - relocation.table)
    if kind in _BRANCHES:
        return field_patch(2, _BRANCHES[kind], relocation.code + relocation.addend - place >> 2)
    if kind in _RELATIVE:
        return data_patch(_RELATIVE[kind], target - place)
    if kind in _ABSOLUTE:
        return data_patch(_ABSOLUTE[kind], target)
    if kind in _RELATIVE_HALVES:
        return _relative_half(order, relocation)
    if kind in _ENTRY_HALVES:
        return _half_patch(_ENTRY_HALVES[kind], relocation.got(target) - relocation.table)
    if kind in _ADDRESS_HALVES:
        return _half_patch(_ADDRESS_HALVES[kind], target)
    if kind in _MODULE_HALVES:
        return _half_patch(_MODULE_HALVES[kind], relocation.got(0) - relocation.table)
    if kind == _MODULE_PCREL34 or kind in _ENTRY_PCREL34:
        return _prefixed_patch(order, relocation.got(0 if kind == _MODULE_PCREL34 else target) - place)
    if kind == _PCREL34 or kind in _ABSOLUTE34:
        return _prefixed_patch(order, target - place if kind == _PCREL34 else target)
    if kind == _TOC:
        return data_patch(8, relocation.table)
    if kind not in _HINTS:
        raise Unsupported
    return None


def relocate_32(relocation: Relocation) -> Patch | None:
    """The addend of a call through the PLT only says where r30 points, so such calls are made without r30."""
    kind, symbol = relocation.kind, relocation.symbol
    if kind in _HINTS_32:
        return None
    if kind in _ABSOLUTE_32:
        return data_patch(4, relocation.target)
    if kind == _PLT_LOW:
        return _half_patch(_LOW, relocation.got(symbol))
    if kind == _PLT_HIGH:
        high = _half(_HIGH, relocation.got(symbol))
        return Patch(4, lambda old: old & ~0x1F_FFFF | high, before=2)
    if kind == _LOCAL24PC and symbol == relocation.table:  # a linker puts blrl just before the table
        return data_patch(4, SETS_LINK << 26 | relocation.table - relocation.place & 0x3FF_FFFF)
    if kind in (_PLTREL24, _LOCAL24PC):
        relocation = relocation._replace(kind=_REL24, addend=0 if kind == _PLTREL24 else relocation.addend)
    return relocate("big", relocation)
