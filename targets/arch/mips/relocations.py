"""The relocations of MIPS's o32 and n64 ABIs that compilers use for C. The global pointer is the table."""

from targets.isa.base import Patch, Relocation, Unsupported, data_patch, field_patch, signed

_NONE, _JUMP, _HIGH, _LOW, _GOT, _SUBTRACT, _HINT = 0, 4, 5, 6, 9, 24, 37
_GP_16, _GP_32, _PAGE, _MODULE, _PC_HIGH, _PC_LOW, _PC_32 = 7, 12, 20, 43, 64, 65, 248
#: 32, GPREL32, 64 and PC32.
_DATA = {2: 4, _GP_32: 4, 18: 8, _PC_32: 4}
#: Those that give an entry of the table for the symbol: GOT16, CALL16, GOT_DISP, the halves of large
#: tables' offsets, TLS_GD and TLS_GOTTPREL.
_ENTRIES = frozenset({_GOT, 11, 19, 22, 23, 30, 31, 42, 46})
#: Which 16 bits of their value the others take, if not the lowest.
_PARTS = {**dict.fromkeys((_HIGH, 22, 30, 44, 49, _PC_HIGH), 1), 28: 2, 29: 3}
#: LO16, GOT_OFST, GOT_LO16, CALL_LO16, the two of thread-local offsets and PCLO16: no value is too large.
_LOWS = frozenset({_LOW, 21, 23, 31, 45, 50, _PC_LOW})
#: The bits of the field that holds a count of instructions: 26, PC16, PC21_S2, PC26_S2 and PC19_S2.
_COUNTS = {_JUMP: 26, 10: 16, 60: 21, 61: 26, 63: 19}
_KNOWN = {*_DATA, *_ENTRIES, *_PARTS, *_LOWS, *_COUNTS, _GP_16, _PAGE, _MODULE, _SUBTRACT}


def relocate_o32(relocation: Relocation) -> Patch | None:
    return _patch(relocation, [relocation.kind], _addend(relocation))


def relocate_n64(relocation: Relocation) -> Patch | None:
    """Of up to three kinds, each takes the value of the one before as its addend."""
    kinds = [kind for kind in relocation.kind.to_bytes(4, "little")[:3] if kind != _NONE]
    return _patch(relocation, kinds or [_NONE], relocation.addend)


def _addend(relocation: Relocation) -> int:
    """It is in the place itself. The low half of a high part's is in the next low part's."""
    kind, old = relocation.kind, relocation.original(relocation.place, 4)
    if kind in _DATA:
        return signed(old, 32)
    if kind in _COUNTS:
        return 4 * signed(old, _COUNTS[kind])
    if kind not in (_HIGH, _PC_HIGH) and not (kind == _GOT and relocation.local):
        return signed(old, 16)
    for low in relocation.later():
        if low.kind == (_PC_LOW if kind == _PC_HIGH else _LOW):
            return signed(old << 16, 32) + signed(low.original(low.place, 4), 16)
    raise Unsupported


def _value(relocation: Relocation, kind: int, symbol: int, addend: int) -> int:
    target, table = symbol + addend, relocation.table
    if kind == _PAGE or (kind == _GOT and relocation.local):
        return relocation.got(target + 0x8000 & ~0xFFFF) - table
    if kind in _ENTRIES or kind == _MODULE:
        return relocation.got(0 if kind == _MODULE else target) - table
    if kind in (_GP_16, _GP_32):
        return target - table
    if kind in (_PC_HIGH, _PC_LOW, _PC_32) or (kind in _COUNTS and kind != _JUMP):
        return target - relocation.place
    return symbol - addend if kind == _SUBTRACT else target


def _patch(relocation: Relocation, kinds: list[int], value: int) -> Patch | None:
    last = kinds[-1]
    if last in (_NONE, _HINT):
        return None
    if not _KNOWN.issuperset(kinds):
        raise Unsupported
    if (
        kinds in ([_HIGH], [_LOW]) and not relocation.symbol
    ):  # _gp_disp, from the function's first instruction
        value += relocation.table - relocation.place + (4 if last == _LOW else 0)
    for index, kind in enumerate(kinds):
        value = _value(relocation, kind, 0 if index else relocation.symbol, value)
    if last in _DATA:
        return data_patch(_DATA[last], value)
    if last in _COUNTS:
        return field_patch(0, _COUNTS[last], value >> 2)
    if last not in _PARTS and last not in _LOWS and value != signed(value, 16):
        raise Unsupported
    for _ in range(_PARTS.get(last, 0)):  # each lower part is signed
        value = value + 0x8000 >> 16
    return field_patch(0, 16, value)
