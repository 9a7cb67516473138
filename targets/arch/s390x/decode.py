"""Disassemble with capstone, but for what its release 5 lacks or spells irregularly.

That is all of z15, a few older instructions, and the vector ones. Those show their masks as numbers.
"""

from collections.abc import Iterator

from targets.isa.base import signed
from targets.isa.capstone import disassembler

_capstone = disassembler("SYSZ", "BIG_ENDIAN")
_VECTOR = 0xE7
#: Instructions with these first bytes have the rest of their opcode in their last.
_SPLIT = (_VECTOR, 0xEC)
#: Which bit of an instruction's tenth half-byte extends the number of a vector register in each other.
_EXTENSIONS = {2: 8, 3: 4, 4: 2, 8: 1}

# An operand is a letter and the half-byte where its field starts, then how many it has if more than one.
#   r, v  a register         u, s  an unsigned or a signed number      j  a distance in halfwords
#   b     a base and an offset, from half-byte 4 on                    x  likewise, with an index before
# fmt: off
_OPCODES: dict[str, dict[str, int]] = {
    "r6": {"sfpc": 0xB384, "efpc": 0xB38C},
    "r6 r7 u4": {"popcnt": 0xB9E1},
    "r6 r7 r4": {
        "nngrk": 0xB964, "ocgrk": 0xB965, "nogrk": 0xB966, "nxgrk": 0xB967, "ncgrk": 0xB9E5,
        "nnrk": 0xB974, "ocrk": 0xB975, "nork": 0xB976, "nxrk": 0xB977, "ncrk": 0xB9F5,
    },
    "r6 r7 r4 u5": {"selfhr": 0xB9C0, "selgr": 0xB9E3, "selr": 0xB9F0},
    "r2 r3 j44": {"brxhg": 0xEC44, "brxlg": 0xEC45},
}
_VECTOR_OPCODES: dict[str, dict[str, int]] = {
    "v2 x3 u8": {
        "vleb": 0x00, "vleh": 0x01, "vleg": 0x02, "vlef": 0x03, "vllez": 0x04, "vlrep": 0x05, "vl": 0x06,
        "vsteb": 0x08, "vsteh": 0x09, "vsteg": 0x0A, "vstef": 0x0B, "vst": 0x0E,
    },
    "r2 v3 b4 u8": {"vlgv": 0x21},
    "v2 r3 b4 u8": {"vlvg": 0x22},
    "v2 v3 b4 u8": {"vesl": 0x30, "verll": 0x33, "vlm": 0x36, "vesrl": 0x38, "vesra": 0x3A, "vstm": 0x3E},
    "v2 r3 b4": {"vll": 0x37, "vstl": 0x3F},
    "v2 s44 u8": {"vleib": 0x40, "vleih": 0x41, "vleig": 0x42, "vleif": 0x43, "vrepi": 0x45},
    "v2 u44": {"vgbm": 0x44},
    "v2 u42 u62 u8": {"vgm": 0x46},
    "v2 v3 u43 u8 u7": {"vftci": 0x4A},
    "v2 v3 u44 u8": {"vrep": 0x4D},
    "v2 r3 r4": {"vlvgp": 0x62},
    "v2 v3": {"vlr": 0x56, "vtm": 0xD8},
    "v2 v3 u8": {
        "vpopct": 0x50, "vctz": 0x52, "vclz": 0x53, "vseg": 0x5F, "vupll": 0xD4, "vuplh": 0xD5, "vupl": 0xD6,
        "vuph": 0xD7, "vecl": 0xD9, "vec": 0xDB, "vlc": 0xDE, "vlp": 0xDF,
    },
    "v2 v3 u8 u7": {"vfll": 0xC4, "wfk": 0xCA, "wfc": 0xCB},
    "v2 v3 u8 u7 u6": {
        "vclfp": 0xC0, "vcfpl": 0xC1, "vcsfp": 0xC2, "vcfps": 0xC3, "vflr": 0xC5, "vfi": 0xC7, "vfpso": 0xCC,
    },
    "v2 v3 v4": {
        "vn": 0x68, "vnc": 0x69, "vo": 0x6A, "vno": 0x6B, "vnx": 0x6C, "vx": 0x6D, "vnn": 0x6E, "voc": 0x6F,
        "vsl": 0x74, "vslb": 0x75, "vsrl": 0x7C, "vsrlb": 0x7D, "vsra": 0x7E, "vsrab": 0x7F,
    },
    "v2 v3 v4 u8": {
        "vmrl": 0x60, "vmrh": 0x61, "vsum": 0x64, "vsumg": 0x65, "vsumq": 0x67, "veslv": 0x70, "verllv": 0x73,
        "vesrlv": 0x78, "vesrav": 0x7A, "vpdi": 0x84, "vpk": 0x94, "vmlh": 0xA1, "vml": 0xA2, "vmh": 0xA3,
        "vmle": 0xA4, "vmlo": 0xA5, "vme": 0xA6, "vmo": 0xA7, "vacc": 0xF1, "va": 0xF3, "vscbi": 0xF5,
        "vs": 0xF7, "vmnl": 0xFC, "vmxl": 0xFD, "vmn": 0xFE, "vmx": 0xFF,
    },
    "v2 v3 v4 u62": {"vsldb": 0x77, "vsld": 0x86, "vsrd": 0x87},
    "v2 v3 v4 u62 u8": {"verim": 0x72},
    "v2 v3 v4 u8 u6": {"vceq": 0xF8, "vchl": 0xF9, "vch": 0xFB},
    "v2 v3 v4 u8 u7": {"vfs": 0xE2, "vfa": 0xE3, "vfd": 0xE5, "vfm": 0xE7},
    "v2 v3 v4 u8 u7 u6": {"vfce": 0xE8, "vfche": 0xEA, "vfch": 0xEB, "vfmin": 0xEE, "vfmax": 0xEF},
    "v2 v3 v4 v8": {"vperm": 0x8C, "vsel": 0x8D},
    "v2 v3 v4 v8 u5": {"vmal": 0xAA, "vaccc": 0xB9, "vac": 0xBB, "vsbcbi": 0xBD, "vsbi": 0xBF},
    "v2 v3 v4 v8 u7 u5": {"vfms": 0x8E, "vfma": 0x8F, "vfnms": 0x9E, "vfnma": 0x9F},
}
# fmt: on
#: By their opcodes, the mnemonics and their operands.
ENCODINGS = {
    first << 8 | opcode: (name, fields.split())
    for first, table in ((0, _OPCODES), (_VECTOR, _VECTOR_OPCODES))
    for fields, opcodes in table.items()
    for name, opcode in opcodes.items()
}


def _operand(field: str, digits: str, address: int) -> str:
    kind, start, count = field[0], int(field[1]), int(field[2:] or 1)
    value = int(digits[start : start + count], 16)
    if kind in "bx":
        registers = ", ".join(f"%r{int(digit, 16)}" for digit in digits[start:5] if digit != "0")
        return f"{int(digits[5:8], 16)}({registers})" if registers else str(int(digits[5:8], 16))
    if kind == "v":
        return f"%v{value + 16 * bool(int(digits[9], 16) & _EXTENSIONS[start])}"
    if kind == "j":
        return hex(address + 2 * signed(value, 4 * count))
    return f"%r{value}" if kind == "r" else str(signed(value, 4 * count) if kind == "s" else value)


def disassemble(code: bytes, address: int) -> Iterator[tuple[int, str, str]]:
    while code and len(one := code[: (size := (2, 4, 4, 6)[code[0] >> 6])]) == size:
        if found := ENCODINGS.get(one[0] << 8 | one[-1 if one[0] in _SPLIT else 1]):
            yield size, found[0], ", ".join(_operand(field, one.hex(), address) for field in found[1])
        elif one[0] == _VECTOR:
            yield size, ".vector", f"0x{one.hex()}"
        elif known := next(_capstone(one, address), None):
            yield known
        else:
            return
        code, address = code[size:], address + size
