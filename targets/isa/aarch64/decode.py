"""Disassemble AArch64: with capstone, and by hand for the 128-bit atomics that capstone 5 lacks."""

from collections.abc import Iterator

from targets.isa.capstone import disassembler

_capstone = disassembler("ARM64", "ARM")
_LSE128, _LSE128_MASK = {0x19208000: "swpp", 0x19201000: "ldclrp", 0x19203000: "ldsetp"}, 0xFF20FC00
_RCPC3, _RCPC3_MASK = {0x99401800: "ldiapp", 0x99001800: "stilp"}, 0xBFE0FC00


def _extension(word: int) -> tuple[str, str] | None:
    first, second, base = (word >> low & 31 for low in (0, 16, 5))

    def operands(kind: str) -> str:
        pair = ", ".join(kind + ("zr" if index == 31 else str(index)) for index in (first, second))
        return f"{pair}, [{'sp' if base == 31 else f'x{base}'}]"

    if name := _LSE128.get(word & _LSE128_MASK):
        return name + ("", "l", "a", "al")[word >> 22 & 3], operands("x")
    if name := _RCPC3.get(word & _RCPC3_MASK):
        return name, operands("wx"[word >> 30 & 1])
    return None


def disassemble(code: bytes, address: int) -> Iterator[tuple[int, str, str]]:
    offset = 0
    for instruction in _capstone(code, address):
        yield instruction
        offset += 4
    if found := _extension(int.from_bytes(code[offset : offset + 4], "little")):
        yield 4, *found
