"""The instructions that order accesses, and those whose accesses SLEIGH makes too wide."""

from collections.abc import Callable
from functools import partial

from targets.arch.mips.registers import Address, Register, locate, read, write
from targets.isa.base import Semantics, Unsupported, aligned, nothing
from targets.isa.cpu import Cpu
from targets.isa.word import Word

FULL = ("SYNC.RR", "SYNC.RW", "SYNC.WR", "SYNC.WW")
TAGS = frozenset({"X", *FULL})
#: By their types: SYNC, SYNC_WMB, SYNC_MB, SYNC_ACQUIRE, SYNC_RELEASE and SYNC_RMB.
_BARRIERS = {0: FULL, 4: FULL[3:], 16: FULL, 17: FULL[:2], 18: FULL[1::2], 19: FULL[:1]}


def _sync(cpu: Cpu, kind: int = 0) -> None:
    if kind not in _BARRIERS:
        raise Unsupported("a barrier's type is a vendor's own")
    cpu.fence(*_BARRIERS[kind])


def _load_linked(bits: int, cpu: Cpu, target: Register, at: Address) -> None:
    write(cpu, target, cpu.load_reserved(aligned(cpu, locate(cpu, at), bits), bits, ("X",)))


def _store_conditional(bits: int, cpu: Cpu, source: Register, at: Address) -> None:
    stored = cpu.store_conditional(
        aligned(cpu, locate(cpu, at), bits), read(cpu, source).resize(bits), ("X",)
    )
    write(cpu, source, stored.resize(bits))


def _by_offset(cpu: Cpu, address: Word, size: int, act: Callable[[int], None], offset: int = 0) -> None:
    """Acts on the address's offset in its aligned word, for each that it may be."""
    found = address & size - 1
    if found.known is not None or offset == size - 1:
        act(offset if found.known is None else found.known)
    else:
        rest = partial(_by_offset, cpu, address, size, act, offset + 1)
        cpu.fork(found.equals(offset), partial(act, offset), rest, controls=False)


def _unaligned(bits: int, left: bool, stores: bool, cpu: Cpu, register: Register, at: Address) -> None:
    """The register's high or low part, and the bytes from the address to one end of its aligned word."""
    address, size = locate(cpu, at), bits // 8
    upward = left == (cpu.layout.byte_order == "big")

    def act(offset: int) -> None:
        start, part = (address, 8 * (size - offset)) if upward else (address - offset, 8 * (offset + 1))
        low, atom, old = (
            bits - part if left else 0,
            None if part == bits else 8,
            read(cpu, register).resize(bits),
        )
        if stores:
            cpu.store(start, old.field(low, part), atom=atom)
        else:
            write(cpu, register, old.insert(low, cpu.load(start, part, atom=atom)))

    _by_offset(cpu, address, size, act)


MEMORY: dict[str, Semantics] = {
    "sync": _sync,
    "ll": partial(_load_linked, 32),
    "lld": partial(_load_linked, 64),
    "sc": partial(_store_conditional, 32),
    "scd": partial(_store_conditional, 64),
    **dict.fromkeys(("pref", "ehb", "ssnop"), nothing),
    **{
        f"{kind}{width}{side}": partial(_unaligned, bits, side == "l", kind == "s")
        for kind in "ls"
        for width, bits in (("w", 32), ("d", 64))
        for side in "lr"
    },
}
