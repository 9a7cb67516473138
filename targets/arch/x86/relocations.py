"""The relocations of the x86-64 and i386 psABIs that compilers use for C."""

from targets.isa.base import Patch, Relocation, Unsupported, data_patch

#: NONE and TLSDESC_CALL.
_MARKS = (0, 35)
#: 64, 32 and 32S, then DTPOFF64, TPOFF64, DTPOFF32 and TPOFF32, with their sizes.
_ABSOLUTE = {1: 8, 10: 4, 11: 4, 17: 8, 18: 8, 21: 4, 23: 4}
#: PC32, PLT32, PC64, GOTPC32 and GOTPC64. The symbol of the last two is the table's.
_RELATIVE = {2: 4, 4: 4, 24: 8, 26: 4, 29: 8}
#: GOTPCREL, GOTPCRELX, REX_GOTPCRELX, TLSGD and GOTTPOFF.
_ENTRY_RELATIVE = (9, 41, 42, 19, 22)
_MODULE, _DESCRIPTOR = 20, 34
#: GOTOFF64 and PLTOFF64, of the large code model, as is GOT64.
_FROM_TABLE = (25, 31)
_ENTRY_FROM_TABLE = 27


def relocate_64(relocation: Relocation) -> Patch | None:
    kind, place, target = relocation.kind, relocation.place, relocation.target
    if kind in _RELATIVE:
        return data_patch(_RELATIVE[kind], target - place)
    if kind in _ABSOLUTE:
        return data_patch(_ABSOLUTE[kind], target)
    if kind in _ENTRY_RELATIVE:
        return data_patch(4, relocation.got(relocation.symbol) + relocation.addend - place)
    if kind in (_MODULE, _DESCRIPTOR):
        entry = relocation.got(0) if kind == _MODULE else relocation.descriptor(relocation.symbol)
        return data_patch(4, entry + relocation.addend - place)
    if kind in _FROM_TABLE:
        return data_patch(8, target - relocation.table)
    if kind == _ENTRY_FROM_TABLE:
        return data_patch(8, relocation.got(relocation.symbol) + relocation.addend - relocation.table)
    if kind not in _MARKS:
        raise Unsupported
    return None


#: Of i386: NONE and TLS_DESC_CALL.
_MARKS_32 = (0, 40)
_GOT32, _GOTOFF, _GOT32X = 3, 9, 43
_TLS_IE, _TLS_LDM, _TLS_IE_32, _TLS_LE_32, _TLS_GOTDESC = 15, 19, 33, 34, 39
#: 32, TLS_LE and TLS_LDO_32.
_ABSOLUTE_32 = (1, 17, 32)
#: PC32, PLT32 and GOTPC.
_RELATIVE_32 = (2, 4, 10)
#: With TLS_GOTIE and TLS_GD.
_ENTRY_FROM_TABLE_32 = (_GOT32, _GOT32X, 16, 18)
#: The bits of a ModRM byte that choose the address, and their value for one with no register.
_ADDRESS_FORM, _NO_BASE = 0xC7, 0x05


def relocate_32(relocation: Relocation) -> Patch | None:
    """The addend is in the place itself."""
    if relocation.kind in _MARKS_32:
        return None
    value = _value_32(relocation)
    return Patch(4, lambda addend: value + addend)


def _value_32(relocation: Relocation) -> int:
    kind, symbol, table = relocation.kind, relocation.symbol, relocation.table
    if kind in _ABSOLUTE_32:
        return symbol
    if kind in _RELATIVE_32:
        return symbol - relocation.place
    if kind == _GOTOFF:
        return symbol - table
    if kind == _TLS_IE or (kind in (_GOT32, _GOT32X) and _has_no_base(relocation)):
        return relocation.got(symbol)
    if kind in _ENTRY_FROM_TABLE_32:
        return relocation.got(symbol) - table
    if kind == _TLS_LDM:
        return relocation.got(0) - table
    if kind == _TLS_GOTDESC:
        return relocation.descriptor(symbol) - table
    if kind == _TLS_IE_32:  # code subtracts this offset, and the next
        return relocation.got(-symbol) - table
    if kind == _TLS_LE_32:
        return -symbol
    raise Unsupported


def _has_no_base(relocation: Relocation) -> bool:
    """As in ``call *f@GOT``, which ``-fno-plt`` gives in code that is not position-independent."""
    return relocation.original(relocation.place - 1, 1) & _ADDRESS_FORM == _NO_BASE
