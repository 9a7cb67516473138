"""Disassemble with capstone."""

from collections.abc import Callable, Iterator
from functools import cache
from typing import Any

_AT_ONCE = 24


def disassembler(arch: str, *modes: str) -> Callable[[bytes, int], Iterator[tuple[int, str, str]]]:
    """The names are capstone's: ``disassembler("X86", "64")``. Litmus files never load the library."""

    @cache
    def engine() -> Any:
        import capstone

        mode = sum(getattr(capstone, f"CS_MODE_{name}") for name in modes)
        return capstone.Cs(getattr(capstone, f"CS_ARCH_{arch}"), mode)

    def disassemble(code: bytes, address: int) -> Iterator[tuple[int, str, str]]:
        for _, size, mnemonic, operands in engine().disasm_lite(code, address, _AT_ONCE):
            yield size, mnemonic, operands

    return disassemble
