"""Armv8.8's instructions that copy and set blocks of memory.

Each is a prologue, a main part and an epilogue, which compilers emit together. A processor shares the work
among the three as it likes. Here the prologue does all of it, and leaves the registers as the epilogue must.
"""

from functools import partial

from targets.arch.aarch64.operands import LESS, Address, C, N, Z, read, write
from targets.isa.base import Register, Semantics, Unsupported, nothing
from targets.isa.cpu import Cpu
from targets.isa.word import Word, concatenate

_MOST_BYTES = 4096


def _pieces(cpu: Cpu, size: Register) -> list[tuple[int, int]]:
    """Offsets, each with a width in bits."""
    count = read(cpu, size).known
    if count is None or count > _MOST_BYTES:
        raise Unsupported("a block of memory has a size that is not known")
    whole = count - count % 8
    return [(at, 64) for at in range(0, whole, 8)] + [(at, 8) for at in range(whole, count)]


def _write_block(cpu: Cpu, to: Register, size: Register, words: dict[int, Word]) -> None:
    """Only single bytes are atomic, and they are written in any order."""
    start = read(cpu, to)
    with cpu.unordered():
        for offset, word in words.items():
            cpu.store(start + offset, word, atom=8)
    write(cpu, to, start + read(cpu, size))
    write(cpu, size, cpu.word(0))
    cpu.forget(N, Z, C, LESS)


def _copy(forward: bool, cpu: Cpu, to: Address, source: Address, size: Register) -> None:
    """One that may go either way leaves its addresses where the processor chooses."""
    start, count = read(cpu, source.base), read(cpu, size)
    if forward:
        ahead = read(cpu, to.base) - start
        cpu.doubt(~ahead.equals(0) & ahead.less(count, signed=False), "a block may overlap its copy")
    with cpu.unordered():
        words = {at: cpu.load(start + at, bits, atom=8) for at, bits in _pieces(cpu, size)}
    write(cpu, source.base, start + count)
    _write_block(cpu, to.base, size, words)
    if not forward:
        cpu.forget(to.base.slot, source.base.slot)


def _set(cpu: Cpu, to: Address, size: Register, value: Register) -> None:
    pattern = concatenate([read(cpu, value).resize(8)] * 8)
    _write_block(cpu, to.base, size, {at: pattern.resize(bits) for at, bits in _pieces(cpu, size)})


BLOCKS: dict[str, Semantics] = {
    "cpyfp": partial(_copy, True),
    "cpyp": partial(_copy, False),
    "setp": _set,
    **{name + part: nothing for name in ("cpyf", "cpy", "set") for part in "me"},
}
