"""Barriers, atomic updates, and loads and stores, all of which trap unless they are aligned."""

from functools import partial

from targets.arch.sparc.registers import Float, Operand, Sum, read, write
from targets.isa.base import Register, Semantics, Unsupported, aligned
from targets.isa.cpu import Cpu
from targets.isa.word import Word

FULL, ATOMIC, _LOOKASIDE = ("STORE-LOAD",), ("X",), ("LOOKASIDE",)
TAGS = frozenset({*FULL, *ATOMIC, *_LOOKASIDE})
#: Of a barrier's mask: #StoreLoad, #MemIssue and #Sync; and #Lookaside. TSO implies the other three bits.
_FULL_BITS, _LOOKASIDE_BIT = 0x62, 0x10
_SIZES = {"b": 8, "h": 16, "w": 32, "x": 64}


def _membar(cpu: Cpu, mask: int) -> None:
    if mask & (_FULL_BITS | _LOOKASIDE_BIT):
        cpu.fence(*FULL if mask & _FULL_BITS else _LOOKASIDE)


def locate(cpu: Cpu, at: Sum, bits: int) -> Word:
    address = read(cpu, at)
    known = address.known
    return address if known is not None and known % (bits // 8) == 0 else aligned(cpu, address, bits)


def _load(bits: int, signed: bool, cpu: Cpu, at: Sum, target: Register) -> None:
    write(cpu, target, cpu.load(locate(cpu, at, bits), bits).resize(64, signed))


def _store(bits: int, cpu: Cpu, source: Operand, at: Sum) -> None:
    cpu.store(locate(cpu, at, bits), read(cpu, source).resize(bits))


def _atom(register: Operand) -> int | None:
    if not isinstance(register, Float):  # ldd and std also take a pair of general registers
        raise Unsupported
    return 64 if register.bits > 64 else None


def _load_float(cpu: Cpu, at: Sum, target: Float) -> None:
    """The kernel completes a wider one that is aligned only to a word."""
    write(cpu, target, cpu.load(locate(cpu, at, 32), target.bits, atom=_atom(target)))


def _store_float(cpu: Cpu, source: Float, at: Sum) -> None:
    cpu.store(locate(cpu, at, 32), read(cpu, source), atom=_atom(source))


def _swap(bits: int, cpu: Cpu, at: Sum, register: Register, new: Operand | None = None) -> None:
    word = read(cpu, register if new is None else new).resize(bits)
    write(cpu, register, cpu.update(locate(cpu, at, bits), bits, lambda _: word, ATOMIC, ATOMIC))


def _compare_and_swap(bits: int, cpu: Cpu, at: Sum, expected: Register, register: Register) -> None:
    wanted, word = read(cpu, expected).resize(bits), read(cpu, register).resize(bits)
    old = cpu.update(locate(cpu, at, bits), bits, lambda _: word, ATOMIC, ATOMIC, wanted.equals)
    write(cpu, register, old)


MEMORY: dict[str, Semantics] = {
    "membar": _membar,
    **{f"ld{sign}{size}": partial(_load, _SIZES[size], sign == "s") for sign in "su" for size in "bhw"},
    "ldx": partial(_load, 64, False),
    **{f"st{size}": partial(_store, bits) for size, bits in _SIZES.items()},
    "clrx": lambda cpu, at: _store(64, cpu, 0, at),
    **dict.fromkeys(("ld", "ldd", "ldq"), _load_float),
    **dict.fromkeys(("st", "std", "stq"), _store_float),
    "swap": partial(_swap, 32),
    "ldstub": partial(_swap, 8, new=0xFF),
    "casa": partial(_compare_and_swap, 32),
    "casxa": partial(_compare_and_swap, 64),
}
