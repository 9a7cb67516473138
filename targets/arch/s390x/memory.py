"""Interlocked updates, and the instructions that access several registers' worth or a block of bytes.

What an instruction accesses at once is from "Block-Concurrent References" in the Principles of Operation.
"""

import operator
from collections.abc import Callable, Iterator
from functools import partial, reduce

from targets.arch.s390x.integer import BITWISE, LOGIC, Operation, add, add_logical
from targets.arch.s390x.operands import (
    Address,
    General,
    compare,
    has_facility,
    locate,
    odd,
    read,
    read_pair,
    set_code,
    with_each,
    write,
    write_pair,
)
from targets.isa.base import Semantics, Unsupported, aligned
from targets.isa.cpu import Cpu
from targets.isa.word import Word, concatenate

SERIALISING = ("SERIAL",)
_DOUBLEWORD = 8
_MAX_BYTES = 1 << 16


def _swap_if_equal(cpu: Cpu, place: Address, expected: Word, new: Word) -> Word:
    address = aligned(cpu, locate(cpu, place), new.bits)
    old = cpu.update(address, new.bits, lambda _: new, SERIALISING, SERIALISING, expected.equals)
    set_code(cpu, expected.equals(old), 1)
    return old


def _compare_and_swap(bits: int, cpu: Cpu, first: General, new: General, place: Address) -> None:
    write(cpu, first, _swap_if_equal(cpu, place, read(cpu, first, bits), read(cpu, new, bits)))


def _compare_double_and_swap(bits: int, cpu: Cpu, first: General, new: General, place: Address) -> None:
    write_pair(cpu, first, _swap_if_equal(cpu, place, read_pair(cpu, first, bits), read_pair(cpu, new, bits)))


def _load_and(
    operation: Operation, bits: int, cpu: Cpu, target: General, source: General, place: Address
) -> None:
    if not cpu.in_library:
        cpu.require("z196")
    address, value = aligned(cpu, locate(cpu, place), bits), read(cpu, source, bits)
    old = cpu.update(address, bits, lambda old: operation(cpu, old, value), SERIALISING, SERIALISING)
    operation(cpu, old, value)  # for the condition code, wherever the address led
    write(cpu, target, old)


def _change(level: str, operation: Operation, bits: int, cpu: Cpu, place: Address, number: int) -> None:
    """From that level on it is interlocked, if it is aligned."""
    address, value = locate(cpu, place), cpu.word(number, bits)

    def plain() -> None:
        cpu.store(address, operation(cpu, cpu.load(address, bits), value))

    def interlocked() -> None:
        operation(cpu, cpu.update(address, bits, lambda old: operation(cpu, old, value), (), ()), value)

    if cpu.is_private(address) or not has_facility(cpu, level):
        plain()
    else:
        cpu.fork((address & bits // 8 - 1).equals(0), interlocked, plain, controls=False)


def _load_quadword(cpu: Cpu, even: General, place: Address) -> None:
    write_pair(cpu, even, cpu.load(aligned(cpu, locate(cpu, place), 128), 128))


def _store_quadword(cpu: Cpu, even: General, place: Address) -> None:
    cpu.store(aligned(cpu, locate(cpu, place), 128), read_pair(cpu, even, 64))


def _multiple(stores: bool, bits: int, cpu: Cpu, first: General, last: General, place: Address) -> None:
    address = locate(cpu, place)
    for index in range((last.slot - first.slot) % 16 + 1):
        register, at = General((first.slot + index) % 16, first.low), address + index * bits // 8
        if stores:
            cpu.store(at, read(cpu, register, bits))
        else:
            write(cpu, register, cpu.load(at, bits))


def _offset(address: Word) -> int:
    """In its doubleword. If that is not known the pieces are cut as for 0, and the core cuts them further."""
    return (address & _DOUBLEWORD - 1).known or 0


def _pieces(address: Word, size: int) -> Iterator[tuple[int, int]]:
    """The offsets and sizes of the largest aligned pieces. No atomic object lies in two."""
    at, start = 0, _offset(address)
    while at < size:
        aligned_to = (start + at | _DOUBLEWORD) & -(start + at | _DOUBLEWORD)
        yield at, (piece := min(aligned_to, 1 << (size - at).bit_length() - 1))
        at += piece


def load_bytes(cpu: Cpu, address: Word, size: int) -> Word:
    return concatenate([cpu.load(address + at, 8 * piece) for at, piece in _pieces(address, size)], "big")


def store_bytes(cpu: Cpu, address: Word, word: Word) -> None:
    for at, piece in _pieces(address, word.bits // 8):
        cpu.store(address + at, word.bytes_at(at, piece, "big"))


def _steps(first: Word, size: int, most: int = _DOUBLEWORD) -> Iterator[tuple[int, int]]:
    """An instruction on blocks goes from left to right, by the doublewords of its first operand."""
    at, start = 0, _offset(first)
    while at < size:
        yield at, (step := min(most, size - at, _DOUBLEWORD - (start + at) % _DOUBLEWORD))
        at += step


def _distance(cpu: Cpu, first: Address, second: Address) -> int | None:
    if isinstance(second, Address) and first.registers == second.registers:
        return first.offset - second.offset
    distance = locate(cpu, first) - locate(cpu, second)
    if distance.known is None:
        cpu.doubt(
            (distance - 1).less(min(first.length, _DOUBLEWORD) - 1, signed=False), "two blocks may overlap"
        )
    return distance.known


def _combine(name: str | None, cpu: Cpu, first: Address, second: Address) -> None:
    """With no name it moves. It works as if by bytes, so a target just after the source repeats its start."""
    target, source, distance = locate(cpu, first), locate(cpu, second), _distance(cpu, first, second)
    zero = cpu.word(1, 1)
    for at, size in _steps(target, first.length, distance if distance and distance > 0 else _DOUBLEWORD):
        word = cpu.word(0, 8 * size) if (name, distance) == ("x", 0) else load_bytes(cpu, source + at, size)
        if name and (name, distance) != ("x", 0):
            word = LOGIC[name](load_bytes(cpu, target + at, size), word)
            zero &= word.equals(0)
        store_bytes(cpu, target + at, word)
    if name:
        set_code(cpu, zero, 1)


def _compare_blocks(cpu: Cpu, first: Address, second: Address) -> None:
    left, right = locate(cpu, first), locate(cpu, second)
    pairs = [
        (load_bytes(cpu, left + at, size), load_bytes(cpu, right + at, size))
        for at, size in _steps(left, first.length)
    ]
    low = cpu.word(0, 1)
    for a, b in reversed(pairs):
        low = a.less(b, signed=False) | a.equals(b) & low
    set_code(cpu, reduce(operator.and_, (a.equals(b) for a, b in pairs)), low)


def _move_long(cpu: Cpu, first: General, second: General, padding: Address | int) -> None:
    """Each pair has an address and a length. It may stop early, but compilers then repeat it."""
    move = partial(_move_and_pad, cpu, first, second, padding)
    with_each(
        cpu, read(cpu, odd(first)), lambda size: with_each(cpu, read(cpu, odd(second)), partial(move, size))
    )


def _move_and_pad(
    cpu: Cpu, first: General, second: General, padding: Address | int, size: int, given: int
) -> None:
    if size > _MAX_BYTES:
        raise Unsupported("a block of memory is too large")
    target, source = read(cpu, first), read(cpu, second)
    moved, fill = min(size, given), locate(cpu, padding).resize(8)
    for at, step in _steps(target, moved):
        store_bytes(cpu, target + at, load_bytes(cpu, source + at, step))
    for at, step in _steps(target + moved, size - moved):
        store_bytes(cpu, target + moved + at, concatenate([fill] * step))
    write_pair(cpu, first, cpu.word(0).below(target + size))
    write_pair(cpu, second, cpu.word(given - moved).below(source + moved))
    compare(cpu, cpu.word(size), given, signed=False)


def _chosen(mask: int) -> list[int]:
    """The lowest bits of the bytes of a word that a mask chooses, from the left."""
    if not mask:
        raise Unsupported
    return [8 * index for index in (3, 2, 1, 0) if mask >> index & 1]


def _gathered(cpu: Cpu, source: General, mask: int) -> Word:
    word = read(cpu, source, 32)
    return word if mask == 15 else concatenate((word.field(low, 8) for low in _chosen(mask)), "big")


def _insert_characters(cpu: Cpu, target: General, mask: int, place: Address) -> None:
    found = load_bytes(cpu, locate(cpu, place), len(_chosen(mask)))
    if mask // (mask & -mask) + 1 == 1 << mask.bit_count():
        write(cpu, General(target.slot, target.low + _chosen(mask)[-1]), found)
    else:
        for low, byte in zip(reversed(_chosen(mask)), found.lanes(8), strict=True):
            write(cpu, General(target.slot, target.low + low), byte)
    compare(cpu, found, 0)


def _store_characters(cpu: Cpu, source: General, mask: int, place: Address) -> None:
    store_bytes(cpu, locate(cpu, place), _gathered(cpu, source, mask))


def _compare_characters(cpu: Cpu, source: General, mask: int, place: Address) -> None:
    word = _gathered(cpu, source, mask)
    compare(cpu, word, load_bytes(cpu, locate(cpu, place), word.bits // 8), signed=False)


#: By their mnemonics and opcodes.
_ON_BLOCKS: dict[tuple[str, int], Callable[[Cpu, Address, Address], None]] = {
    ("mvc", 0xD2): partial(_combine, None),
    ("nc", 0xD4): partial(_combine, "n"),
    ("clc", 0xD5): _compare_blocks,
    ("oc", 0xD6): partial(_combine, "o"),
    ("xc", 0xD7): partial(_combine, "x"),
}


def _execute(cpu: Cpu, register: General, place: Address | int) -> None:
    """Compilers use it only to give an instruction on blocks its length."""
    halves = [cpu.load(locate(cpu, place) + at, 16).known for at in (0, 2, 4)]
    head, *fields = (half or 0 for half in halves)
    run = next((run for (_, opcode), run in _ON_BLOCKS.items() if opcode == head >> 8), None)
    if not run or None in halves:
        raise Unsupported
    places = [Address(field & 0xFFF, (field >> 12,) if field >> 12 else ()) for field in fields]
    with_each(
        cpu,
        read(cpu, register, 8) if register.slot else cpu.word(0),
        lambda extra: run(cpu, places[0]._replace(length=(head & 0xFF | extra) + 1), places[1]),
    )


_FETCHING: dict[str, Operation] = {"a": add, "al": add_logical, **{name: BITWISE[name] for name in "nox"}}
MEMORY: dict[str, Semantics] = {
    **{
        f"{name}{ending}": partial(run, bits)
        for name, run in (("cs", _compare_and_swap), ("cds", _compare_double_and_swap))
        for ending, bits in (("", 32), ("y", 32), ("g", 64))
    },
    **{
        f"la{name}{wide}": partial(_load_and, operation, bits)
        for name, operation in _FETCHING.items()
        for wide, bits in (("", 32), ("g", 64))
    },
    **{
        f"{name}{wide}si": partial(_change, "z196", _FETCHING[name], bits)
        for name in ("a", "al")
        for wide, bits in (("", 32), ("g", 64))
    },
    **{f"{name}i{y}": partial(_change, "zec12", BITWISE[name], 8) for name in "nox" for y in ("", "y")},
    "lpq": _load_quadword,
    "stpq": _store_quadword,
    **{
        f"{name}m{ending}": partial(_multiple, name == "st", bits)
        for name in ("l", "st")
        for ending, bits in (("", 32), ("y", 32), ("g", 64))
    },
    **{name: run for (name, _), run in _ON_BLOCKS.items()},
    "mvcle": _move_long,
    **dict.fromkeys(("icm", "icmy"), _insert_characters),
    **dict.fromkeys(("stcm", "stcmy"), _store_characters),
    **dict.fromkeys(("clm", "clmy"), _compare_characters),
    **dict.fromkeys(("ex", "exrl"), _execute),
}
