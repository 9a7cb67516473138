"""Disassemble RV64: with capstone, and by a table for the extensions that capstone 5 lacks."""

from collections.abc import Iterator

from targets.isa.capstone import disassembler

NAMES = (
    *("zero", "ra", "sp", "gp", "tp", "t0", "t1", "t2", "s0", "s1"),
    *(f"a{index}" for index in range(8)),
    *(f"s{index}" for index in range(2, 12)),
    *(f"t{index}" for index in range(3, 7)),
)
_FLOAT_NAMES = (
    *(f"ft{index}" for index in range(8)),
    *("fs0", "fs1"),
    *(f"fa{index}" for index in range(8)),
    *(f"fs{index}" for index in range(2, 12)),
    *(f"ft{index}" for index in range(8, 12)),
)
#: Zfa, by the top 5 bits and funct3.
_FLOAT, _ZFA = 0x53, {(5, 2): "fminm", (5, 3): "fmaxm", (20, 4): "fleq", (20, 5): "fltq"}
_capstone = disassembler("RISCV", "RISCV64", "RISCVC")
_JUMPS = frozenset({"j", "jal", "c.j", "c.beqz", "c.bnez"})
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
    (_IMMEDIATE, 5): {0x287: "orc.b", 0x6B8: "rev8"},
    (_IMMEDIATE_32, 1): {0x600: "clzw", 0x601: "ctzw", 0x602: "cpopw"},
    (_REGISTERS_32, 4): {0x080: "zext.h"},
}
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
        return f"fli.{size}", f"{_FLOAT_NAMES[rd]}, {rs1}"
    if word & 0xFDF0707F == 0x40401053:
        return f"fround.{size}", f"{_FLOAT_NAMES[rd]}, {_FLOAT_NAMES[rs1]}, rtz"
    if word & 0x400007F == _FLOAT and (name := _ZFA.get((word >> 27, word >> 12 & 7))):
        target = (NAMES if name.endswith("q") else _FLOAT_NAMES)[rd]
        return f"{name}.{size}", f"{target}, {_FLOAT_NAMES[rs1]}, {_FLOAT_NAMES[rs2]}"
    return None


def _extension(word: int) -> tuple[str, str] | None:
    opcode, funct3 = word & 0x7F, word >> 12 & 7
    rd, rs1, rs2 = (NAMES[word >> low & 31] for low in (7, 15, 20))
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


def disassemble(code: bytes, address: int) -> Iterator[tuple[int, str, str]]:
    """A jump's operand becomes its target, where capstone gives the distance."""
    offset = 0
    for size, mnemonic, operands in _capstone(code, address):
        if mnemonic in _JUMPS or (size == 4 and code[offset] & 0x7F == _BRANCH):
            *registers, distance = operands.split(", ")
            operands = ", ".join([*registers, hex(address + offset + int(distance, 0))])
        yield size, mnemonic, operands
        offset += size
    if found := _compressed(int.from_bytes(code[offset : offset + 2], "little")):
        yield 2, *found
    elif len(code) >= offset + 4 and (
        found := _extension(int.from_bytes(code[offset : offset + 4], "little"))
    ):
        yield 4, *found
