"""The relocations of the s390x ABI that compilers use for C."""

from targets.isa.base import Patch, Relocation, Unsupported, data_patch, signed

#: NONE, and TLS_LOAD, TLS_GDCALL and TLS_LDCALL, which only let a linker optimise.
_HINTS = (0, 37, 38, 39)
#: With their sizes: 32, 64, TLS_LE64 and TLS_LDO64.
_ABSOLUTE = {4: 4, 22: 8, 51: 8, 53: 8}
#: PC32, PLT32, PC64 and PLT64.
_RELATIVE = {5: 4, 8: 4, 23: 8, 25: 8}
#: Distances in halfwords: PC16DBL, PLT16DBL, PC32DBL, PLT32DBL and GOTPCDBL.
_HALVED = {17: 2, 18: 2, 19: 4, 20: 4, 21: 4}
#: Likewise, to an entry of the table: GOTENT, GOTPLTENT and TLS_IEENT.
_HALVED_ENTRY = (26, 33, 49)
#: An entry's offset in the table: GOT64, TLS_GD64 and TLS_GOTIE64.
_ENTRY_64 = (24, 41, 44)
#: Likewise, in an instruction's short or long displacement: GOT and TLS_GOTIE.
_ENTRY_12, _ENTRY_20 = (6, 42), (58, 60)
#: GOTOFF64 and PLTOFF64.
_FROM_TABLE = (28, 36)
_MODULE, _ENTRY_ADDRESS = 46, 48


def _halved(size: int, distance: int) -> Patch:
    if distance % 2 or distance != signed(distance, 8 * size + 1):
        raise Unsupported
    return data_patch(size, distance // 2)


def relocate(relocation: Relocation) -> Patch | None:
    kind, place, target, table = relocation.kind, relocation.place, relocation.target, relocation.table
    if kind in _HALVED:
        return _halved(_HALVED[kind], target - place)
    if kind in _ABSOLUTE:
        return data_patch(_ABSOLUTE[kind], target)
    if kind in _RELATIVE:
        return data_patch(_RELATIVE[kind], target - place)
    if kind in _FROM_TABLE:
        return data_patch(8, target - table)
    if kind in _HINTS:
        return None
    entry = relocation.got(0 if kind == _MODULE else relocation.symbol) + relocation.addend
    offset = entry - table
    if kind in _HALVED_ENTRY:
        return _halved(4, entry - place)
    if kind in (*_ENTRY_64, _MODULE, _ENTRY_ADDRESS):
        return data_patch(8, entry if kind == _ENTRY_ADDRESS else offset)
    if kind in _ENTRY_12 and offset in range(1 << 12):
        return Patch(2, lambda old: old | offset)
    if kind in _ENTRY_20:  # its low 12 bits come first
        return Patch(4, lambda old: old | (offset & 0xFFF) << 16 | (offset >> 12 & 0xFF) << 8)
    raise Unsupported
