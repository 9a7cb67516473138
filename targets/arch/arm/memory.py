"""Loads, stores and barriers."""

from functools import partial
from typing import Any

from litmus.unknown import Cause
from targets.arch.arm.operands import (
    SP,
    Address,
    Negated,
    Offset,
    Pc,
    Shift,
    in_memory_order,
    read,
    read_base,
    shifted,
    write,
)
from targets.isa.base import Register, Semantics, Unsupported, aligned, refuse_registers_if
from targets.isa.cpu import Cpu, Tags
from targets.isa.word import Word, concatenate

FULL = ("DMB.SY",)
#: herd7 has had both names.
EXCLUSIVE = ("X", "EX")
TAGS = frozenset({"A", "L", *EXCLUSIVE, *FULL, "DMB.LD", "DMB.ST", "DSB.ST", "ISB"})
#: Where Linux has the count of its helpers for atomics, and what that has been since 3.1.
_HELPERS_ADDRESS, _HELPERS = 0xFFFF_0FFC, 5
_STACK = Register(SP, 32)
_SIZES = {"b": 8, "h": 16, "": 32, "d": 64}
#: By a barrier's option, the accesses that it orders for the other cores.
_ORDERED = {
    **dict.fromkeys(("sy", "ish", "osh"), "SY"),
    **{domain + kind: kind.upper() for domain in ("", "ish", "osh") for kind in ("ld", "st")},
}


def _offset(cpu: Cpu, offset: Offset, shift: Shift | None) -> Word:
    if isinstance(offset, Negated):
        return -_offset(cpu, offset.register, shift)
    return shifted(cpu, read(cpu, offset), shift)


def locate(cpu: Cpu, at: Address, after: Offset | None = None, shift: Shift | None = None) -> Word:
    """It moves the base, if the address says so or an offset comes ``after`` it."""
    address = read_base(cpu, at.base, at.offset) + _offset(cpu, at.offset, at.shift)
    if after is not None:
        write(cpu, at.base, address + _offset(cpu, after, shift))
    elif at.write_back:
        write(cpu, at.base, address)
    return address


def load_pieces(cpu: Cpu, address: Word, sizes: list[int], atom: int = 32) -> list[Word]:
    """Values of these bits, one after another. Only an ``atom`` is single-copy atomic, and in no order."""
    words = []
    with cpu.unordered():
        for bits in sizes:
            words.append(cpu.load(address, bits, atom=_atom(cpu, address, bits, atom)))
            address += bits // 8
    return words


def store_pieces(cpu: Cpu, address: Word, words: list[Word], atom: int = 32) -> None:
    with cpu.unordered():
        for word in words:
            cpu.store(address, word, atom=_atom(cpu, address, word.bits, atom))
            address += word.bits // 8


def _atom(cpu: Cpu, address: Word, bits: int, atom: int) -> int | None:
    return None if bits <= atom or cpu.is_private(address) else atom


def _load(bits: int, signed: bool, cpu: Cpu, target: Register | Pc, *at: Any) -> None:
    address = locate(cpu, *at)
    word = cpu.word(_HELPERS) if address.known == _HELPERS_ADDRESS else cpu.load(address, bits)
    write(cpu, target, word.resize(32, signed), returns=at[0].base == _STACK)


def _store(bits: int, cpu: Cpu, source: Register, *at: Any) -> None:
    word = read(cpu, source).resize(bits)
    cpu.store(locate(cpu, *at), word)


def _pair_atom(cpu: Cpu, address: Word) -> int:
    return 64 if not cpu.is_private(address) and cpu.has("lpae") else 32


def _load_pair(cpu: Cpu, first: Register, second: Register, *at: Any) -> None:
    refuse_registers_if(cpu, first == second)
    address = aligned(cpu, locate(cpu, *at), 32)
    (pair,) = load_pieces(cpu, address, [64], _pair_atom(cpu, address))
    _write_all(cpu, (first, second), pair)


def _store_pair(cpu: Cpu, first: Register, second: Register, *at: Any) -> None:
    pair = _read_all(cpu, (first, second))
    address = aligned(cpu, locate(cpu, *at), 32)
    store_pieces(cpu, address, [pair], _pair_atom(cpu, address))


def _read_all(cpu: Cpu, sources: tuple[Register, ...]) -> Word:
    return concatenate((read(cpu, source) for source in sources), cpu.layout.byte_order)


def _write_all(cpu: Cpu, targets: tuple[Register, ...], word: Word) -> None:
    for target, part in zip(targets, in_memory_order(cpu, word.resize(32 * len(targets))), strict=True):
        write(cpu, target, part)


def _multiple(
    loads: bool, mode: str, cpu: Cpu, at: Register | Address, registers: list[Register | Pc]
) -> None:
    """The ``mode`` says whether the address increases or decreases, and after or before each access."""
    base = at.base if isinstance(at, Address) else at
    sizes = [32 if isinstance(each, Pc) else each.bits for each in registers]
    words = [] if loads else [read(cpu, each) for each in registers]
    old, total = aligned(cpu, read(cpu, base), 32), sum(sizes) // 8
    if isinstance(at, Address):
        write(cpu, base, old + total if mode[0] == "i" else old - total)
    first = old + {"ia": 0, "ib": 4, "da": 4 - total, "db": -total}[mode]
    if not loads:
        store_pieces(cpu, first, words)
        return
    for target, word in zip(registers, load_pieces(cpu, first, sizes), strict=True):
        write(cpu, target, word, returns=True)


def _on_stack(loads: bool, mode: str, cpu: Cpu, registers: list[Register | Pc]) -> None:
    _multiple(loads, mode, cpu, Address(_STACK, write_back=True), registers)


def _load_float(cpu: Cpu, target: Register, at: Address) -> None:
    (word,) = load_pieces(cpu, aligned(cpu, locate(cpu, at), 32), [target.bits])
    write(cpu, target, word)


def _store_float(cpu: Cpu, source: Register, at: Address) -> None:
    store_pieces(cpu, aligned(cpu, locate(cpu, at), 32), [read(cpu, source)])


def _registers_and_address(operands: tuple[object, ...]) -> tuple[tuple[Register, ...], Address]:
    *registers, at = operands
    if not isinstance(at, Address):
        raise Unsupported("unsupported address")
    return tuple(each for each in registers if isinstance(each, Register)), at


def _load_exclusive(bits: int, tags: Tags, cpu: Cpu, *operands: object) -> None:
    """Unlike AArch64's, a pair is single-copy atomic even if no store follows."""
    targets, at = _registers_and_address(operands)
    refuse_registers_if(cpu, len(set(targets)) < len(targets))
    _write_all(cpu, targets, cpu.load_reserved(locate(cpu, at), bits, (*tags, *EXCLUSIVE)))


def _store_exclusive(bits: int, tags: Tags, cpu: Cpu, status: Register, *operands: object) -> None:
    sources, at = _registers_and_address(operands)
    refuse_registers_if(cpu, status in (*sources, at.base))
    value = _read_all(cpu, sources).resize(bits)
    write(cpu, status, ~cpu.store_conditional(locate(cpu, at), value, (*tags, *EXCLUSIVE)).independent())


def _load_acquire(bits: int, cpu: Cpu, target: Register, at: Address) -> None:
    write(cpu, target, cpu.load(locate(cpu, at), bits, ("A",)))


def _store_release(bits: int, cpu: Cpu, source: Register, at: Address) -> None:
    cpu.store(locate(cpu, at), read(cpu, source).resize(bits), ("L",))


def _of_armv8(run: Semantics, cpu: Cpu, *operands: object) -> None:
    """Armv7's model gives it no meaning, so its states cannot count for other processors."""
    if cpu.compiled and not cpu.has("v8"):
        raise Unsupported("the code may trap on a processor before Armv8", Cause.PROCESSOR)
    run(cpu, *operands)


def _barrier(synchronises: bool, cpu: Cpu, option: str = "sy") -> None:
    """``dsb`` is ``dmb``, but that its form for stores also holds back later loads."""
    kind = _ORDERED.get(option)
    if kind == "ST" and cpu.has("swift"):
        raise Unsupported(
            "Apple's processors order more at this barrier than the manual says", Cause.PROCESSOR
        )
    if kind:
        cpu.fence("DSB.ST" if synchronises and kind == "ST" else f"DMB.{kind}")
    elif option not in ("nsh", "nshld", "nshst"):
        raise Unsupported


def _write_coprocessor(cpu: Cpu, number: str, first: int, source: Register, *selector: object) -> None:
    """Armv6 has its barriers in the system coprocessor."""
    if (number, first) != ("p15", 0) or selector not in (("c7", "c10", 4), ("c7", "c10", 5), ("c7", "c5", 4)):
        raise Unsupported
    cpu.fence(*(FULL if selector[1] == "c10" else ["ISB"]))


def _read_coprocessor(cpu: Cpu, number: str, first: int, target: Register, *selector: object) -> None:
    if (number, first, *selector) != ("p15", 0, "c13", "c0", 3):
        raise Unsupported
    write(cpu, target, cpu.word(cpu.thread_pointer))


def _table() -> dict[str, Semantics]:
    table: dict[str, Semantics] = {}
    for size, bits in _SIZES.items():
        table[f"ldrex{size}"] = partial(_load_exclusive, bits, ())
        table[f"strex{size}"] = partial(_store_exclusive, bits, ())
        table[f"ldaex{size}"] = partial(_of_armv8, partial(_load_exclusive, bits, ("A",)))
        table[f"stlex{size}"] = partial(_of_armv8, partial(_store_exclusive, bits, ("L",)))
        if bits < 64:
            table[f"ldr{size}"] = partial(_load, bits, False)
            table[f"str{size}"] = partial(_store, bits)
            table[f"lda{size}"] = partial(_of_armv8, partial(_load_acquire, bits))
            table[f"stl{size}"] = partial(_of_armv8, partial(_store_release, bits))
        if bits < 32:
            table[f"ldrs{size}"] = partial(_load, bits, True)
    for prefix in ("", "v"):
        table[f"{prefix}pop"] = partial(_on_stack, True, "ia")
        table[f"{prefix}push"] = partial(_on_stack, False, "db")
        for mode in ("", "ia", "ib", "da", "db"):
            table[f"{prefix}ldm{mode}"] = partial(_multiple, True, mode or "ia")
            table[f"{prefix}stm{mode}"] = partial(_multiple, False, mode or "ia")
    return table | {
        "ldrd": _load_pair,
        "strd": _store_pair,
        "vldr": _load_float,
        "vstr": _store_float,
        "clrex": lambda cpu: cpu.clear_reservation(),
        "dmb": partial(_barrier, False),
        "dsb": partial(_barrier, True),
        "isb": lambda cpu, option="sy": cpu.fence("ISB"),
        "mcr": _write_coprocessor,
        "mrc": _read_coprocessor,
    }


MEMORY = _table()
