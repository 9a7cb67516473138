"""Disassemble RISC-V: with capstone, and by a table for the extensions that capstone 5 lacks."""

import re
from collections.abc import Iterator

from litmus.layout import round_up
from targets.arch.riscv.registers import FLOAT_NAMES, NAMES, SAVED
from targets.isa.capstone import disassembler

#: Zfa, by the top 5 bits and funct3.
_FLOAT, _ZFA = 0x53, {(5, 2): "fminm", (5, 3): "fmaxm", (20, 4): "fleq", (20, 5): "fltq"}
_CAPSTONES = {xlen: disassembler("RISCV", f"RISCV{xlen}", "RISCVC") for xlen in (32, 64)}
_JUMPS = frozenset({"j", "jal", "c.j", "c.jal", "c.beqz", "c.bnez"})
_BRANCH, _IMMEDIATE, _IMMEDIATE_32, _ATOMIC, _REGISTERS, _REGISTERS_32 = 0x63, 0x13, 0x1B, 0x2F, 0x33, 0x3B
_FLOAT_ACCESSES = (0x07, 0x27)
_VECTOR_OPCODES = (*_FLOAT_ACCESSES, 0x57)

#: By opcode and funct7, then by funct3.
_THREE_REGISTERS = {
    (_REGISTERS, 0x05): {4: "min", 5: "minu", 6: "max", 7: "maxu"},
    (_REGISTERS, 0x07): {5: "czero.eqz", 7: "czero.nez"},
    (_REGISTERS, 0x10): {2: "sh1add", 4: "sh2add", 6: "sh3add"},
    (_REGISTERS, 0x14): {1: "bset"},
    (_REGISTERS, 0x20): {4: "xnor", 6: "orn", 7: "andn"},
    (_REGISTERS, 0x24): {1: "bclr", 5: "bext"},
    (_REGISTERS, 0x30): {1: "rol", 5: "ror"},
    (_REGISTERS, 0x34): {1: "binv"},
    (_REGISTERS_32, 0x04): {0: "add.uw"},
    (_REGISTERS_32, 0x10): {2: "sh1add.uw", 4: "sh2add.uw", 6: "sh3add.uw"},
    (_REGISTERS_32, 0x30): {1: "rolw", 5: "rorw"},
}
#: By opcode and funct3, then by the top 12 bits.
_TWO_REGISTERS = {
    (_IMMEDIATE, 1): {0x600: "clz", 0x601: "ctz", 0x602: "cpop", 0x604: "sext.b", 0x605: "sext.h"},
    (_IMMEDIATE, 5): {0x287: "orc.b"},
    (_IMMEDIATE_32, 1): {0x600: "clzw", 0x601: "ctzw", 0x602: "cpopw"},
}
#: Those whose encoding goes by XLEN: by that, and the bits that are no register.
_BY_WIDTH = {
    32: {0x6980_5013: "rev8", 0x0800_4033: "zext.h"},
    64: {0x6B80_5013: "rev8", 0x0800_403B: "zext.h"},
}
#: Zilsd gives RV32 the ``ld`` and ``sd`` of RV64. These are their opcodes with funct3.
_PAIR_ACCESSES = (0x3003, 0x3023)
#: By opcode and funct3, then by the top 6 bits.
_WITH_COUNT = {
    (_IMMEDIATE, 1): {0x0A: "bseti", 0x12: "bclri", 0x1A: "binvi"},
    (_IMMEDIATE, 5): {0x12: "bexti", 0x18: "rori"},
    (_IMMEDIATE_32, 1): {0x02: "slli.uw"},
    (_IMMEDIATE_32, 5): {0x18: "roriw"},
}
#: By the top 5 bits. Zabha adds the two small sizes, and Zacas the compare-and-swap.
_ATOMICS = {
    0: "amoadd",
    1: "amoswap",
    4: "amoxor",
    5: "amocas",
    8: "amoor",
    12: "amoand",
    16: "amomin",
    20: "amomax",
    24: "amominu",
    28: "amomaxu",
}
#: Zalasr, by the top 7 bits. A load without ``aq`` and a store without ``rl`` are reserved.
_LOAD_ACQUIRE, _STORE_RELEASE = {0x1A: "aq", 0x1B: "aqrl"}, {0x1D: "rl", 0x1F: "aqrl"}
_FENCE_TSO = 0x8330000F
#: Zcb, by bits 15 to 10, 6 and 1 to 0: the accesses, with what bit 6 adds to their offset.
_COMPRESSED_ACCESSES = {
    0x8000: ("lbu", 0),
    0x8040: ("lbu", 1),
    0x8400: ("lhu", 0),
    0x8440: ("lh", 0),
    0x8800: ("sb", 0),
    0x8840: ("sb", 1),
    0x8C00: ("sh", 0),
}
_COMPRESSED_UNARY = ("zext.b", "sext.b", "zext.h", "sext.h", "zext.w", "not")
#: Extensions that take the encodings of floating-point instructions, each with a pattern for those.
_REUSED = {
    "zcmp": r"c\.fsdsp",
    "zclsd": r"c\.f[ls]w",
    "zfinx": r"f(?!ence)",
    "xqccmp": r"c\.fsdsp",
    "xwchc": r"c\.f[ls]d",
}
#: Zcmp, by the top 8 bits, and by those that are no register.
_FRAMES = {0xB8: "cm.push", 0xBA: "cm.pop", 0xBC: "cm.popretz", 0xBE: "cm.popret"}
_DOUBLE_MOVES = {0xAC22: "cm.mvsa01", 0xAC62: "cm.mva01s"}


def reusing_extensions(attributes: bytes) -> tuple[str, ...]:
    """Those that an object's build attributes name."""
    return tuple(name for name in _REUSED if re.search(rf"_{name}\d".encode(), attributes))


def _zcmp(xlen: int, half: int) -> tuple[str, str] | None:
    if name := _DOUBLE_MOVES.get(half & 0xFC63):
        return name, f"s{half >> 7 & 7}, s{half >> 2 & 7}"
    if (name := _FRAMES.get(half >> 8)) and (code := half >> 4 & 15) >= 4:
        saved = SAVED if code == 15 else SAVED[: code - 3]
        size = round_up(len(saved) * xlen // 8, 16) + 16 * (half >> 2 & 3)
        return name, f"{{{', '.join(saved)}}}, {-size if name == 'cm.push' else size}"
    return None


def _as_rv64(code: bytes) -> tuple[str, str] | None:
    return next(((mnemonic, operands) for _, mnemonic, operands in _CAPSTONES[64](code, 0)), None)


def _reused(xlen: int, extension: str, code: bytes) -> tuple[str, str] | None:
    if extension == "zcmp":
        return _zcmp(xlen, int.from_bytes(code, "little"))
    return _as_rv64(code) if extension == "zclsd" else None


def _compressed(half: int) -> tuple[str, str] | None:
    """As the instruction that it abbreviates."""
    low = half >> 2 & 7
    first, second = NAMES[8 + (half >> 7 & 7)], NAMES[8 + low]
    if access := _COMPRESSED_ACCESSES.get(half & 0xFC43):
        return access[0], f"{second}, {access[1] + (half >> 4 & 2)}({first})"
    if half & 0xFC63 == 0x9C41:
        return "mul", f"{first}, {first}, {second}"
    if half & 0xFC63 == 0x9C61 and low < len(_COMPRESSED_UNARY):
        return _COMPRESSED_UNARY[low], f"{first}, {first}"
    return None


def _zfa(word: int) -> tuple[str, str] | None:
    """The constant of ``fli`` is given by its index."""
    size, (rd, rs1, rs2) = "sd"[word >> 25 & 1], (word >> low & 31 for low in (7, 15, 20))
    if word & 0xFDF0707F == 0xF0100053:
        return f"fli.{size}", f"{FLOAT_NAMES[rd]}, {rs1}"
    if word & 0xFDF0707F == 0x40401053:
        return f"fround.{size}", f"{FLOAT_NAMES[rd]}, {FLOAT_NAMES[rs1]}, rtz"
    if word & 0xFFF0707F == 0xE2100053:
        return "fmvh.x.d", f"{NAMES[rd]}, {FLOAT_NAMES[rs1]}"
    if word & 0xFE00707F == 0xB2000053:
        return "fmvp.d.x", f"{FLOAT_NAMES[rd]}, {NAMES[rs1]}, {NAMES[rs2]}"
    if word & 0x400007F == _FLOAT and (name := _ZFA.get((word >> 27, word >> 12 & 7))):
        target = (NAMES if name.endswith("q") else FLOAT_NAMES)[rd]
        return f"{name}.{size}", f"{target}, {FLOAT_NAMES[rs1]}, {FLOAT_NAMES[rs2]}"
    return None


def _extension(xlen: int, word: int) -> tuple[str, str] | None:
    opcode, funct3 = word & 0x7F, word >> 12 & 7
    rd, rs1, rs2 = (NAMES[word >> low & 31] for low in (7, 15, 20))
    if xlen == 32 and opcode in (_IMMEDIATE_32, _REGISTERS_32):
        return None
    if word & 0x707F in _PAIR_ACCESSES:
        return _as_rv64(word.to_bytes(4, "little"))
    if name := _BY_WIDTH[xlen].get(word & 0xFFF0707F):
        return name, f"{rd}, {rs1}"
    if name := _THREE_REGISTERS.get((opcode, word >> 25), {}).get(funct3):
        return name, f"{rd}, {rs1}, {rs2}"
    if name := _TWO_REGISTERS.get((opcode, funct3), {}).get(word >> 20):
        return name, f"{rd}, {rs1}"
    if name := _WITH_COUNT.get((opcode, funct3), {}).get(word >> 26):
        return name, f"{rd}, {rs1}, {word >> 20 & 63}"
    if opcode == _ATOMIC and funct3 < 5 and (name := _ATOMICS.get(word >> 27)):
        order = ("", ".rl", ".aq", ".aqrl")[word >> 25 & 3]
        return f"{name}.{'bhwdq'[funct3]}{order}", f"{rd}, {rs2}, ({rs1})"
    if opcode == _ATOMIC and funct3 < 4:
        if word >> 25 in _LOAD_ACQUIRE and rs2 == "zero":
            return f"l{'bhwd'[funct3]}.{_LOAD_ACQUIRE[word >> 25]}", f"{rd}, ({rs1})"
        if word >> 25 in _STORE_RELEASE and rd == "zero":
            return f"s{'bhwd'[funct3]}.{_STORE_RELEASE[word >> 25]}", f"{rs2}, ({rs1})"
    if opcode in _VECTOR_OPCODES and not (opcode in _FLOAT_ACCESSES and funct3 in (2, 3)):
        return "vector", f"{word:#010x}"
    return ("fence.tso", "") if word == _FENCE_TSO else _zfa(word)


def disassemble(
    xlen: int, reusing: tuple[str, ...], code: bytes, address: int
) -> Iterator[tuple[int, str, str]]:
    """A jump's operand becomes its target, where capstone gives the distance."""
    offset = 0
    for size, mnemonic, operands in _CAPSTONES[xlen](code, address):
        for extension in reusing:
            if re.match(_REUSED[extension], mnemonic):
                if found := _reused(xlen, extension, code[offset : offset + size]):
                    yield size, *found
                return
        if mnemonic in _JUMPS or (size == 4 and code[offset] & 0x7F == _BRANCH):
            *registers, distance = operands.split(", ")
            operands = ", ".join([*registers, hex(address + offset + int(distance, 0))])
        yield size, mnemonic, operands
        offset += size
    if found := _compressed(int.from_bytes(code[offset : offset + 2], "little")):
        yield 2, *found
    elif len(code) >= offset + 4 and (
        found := _extension(xlen, int.from_bytes(code[offset : offset + 4], "little"))
    ):
        yield 4, *found
