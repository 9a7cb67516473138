"""The relocations of the x86-64 psABI that compilers use for C."""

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


def relocate(relocation: Relocation) -> Patch | None:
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
