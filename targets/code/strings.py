"""The C library's routines on blocks of memory.

It promises no order and no atomicity beyond a byte's, which only another thread can see. With ``bytewise``
false the routines access whole words, for a caller that holds a lock or works on its own copy.
"""

import math
from collections.abc import Callable
from functools import partial

from targets.code.executor import Executor, Routine
from targets.isa.base import Unsupported
from targets.isa.word import Word, concatenate

_MAX_BYTES = 1 << 16


def pieces(cpu: Executor, count: int) -> list[tuple[int, int]]:
    """The offsets and bits of the accesses that cover this many bytes."""
    if count > _MAX_BYTES:
        raise Unsupported("a block of memory is too large")
    found, at = [], 0
    while at < count:
        size = min(cpu.layout.pointer_size, 1 << (count - at).bit_length() - 1)
        found.append((at, 8 * size))
        at += size
    return found


def _atom(cpu: Executor, address: Word, bits: int, bytewise: bool) -> int | None:
    """Whole words are cut only as far as their alignment needs."""
    if cpu.is_private(address):
        return None
    return 8 if bytewise else math.gcd(bits, 8 * (address.known or 0))


def read_block(cpu: Executor, address: Word, count: int, bytewise: bool = False) -> list[Word]:
    places = [(address + at, bits) for at, bits in pieces(cpu, count)]
    with cpu.unordered():
        return [cpu.load(place, bits, atom=_atom(cpu, place, bits, bytewise)) for place, bits in places]


def write_block(cpu: Executor, address: Word, words: list[Word], bytewise: bool = False) -> None:
    with cpu.unordered():
        for word in words:
            cpu.store(address, word, atom=_atom(cpu, address, word.bits, bytewise))
            address += word.bits // 8


def _copy(bytewise: bool, cpu: Executor, count: int) -> Word:
    write_block(cpu, cpu.argument(0), read_block(cpu, cpu.argument(1), count, bytewise), bytewise)
    return cpu.argument(0)


def _fill(bytewise: bool, cpu: Executor, count: int) -> Word:
    pattern = concatenate([cpu.argument(1, 8)] * cpu.layout.pointer_size)
    write_block(cpu, cpu.argument(0), [pattern.resize(bits) for _, bits in pieces(cpu, count)], bytewise)
    return cpu.argument(0)


def _repeat(size: int, bytewise: bool, cpu: Executor, count: int) -> Word:
    """The second argument points to a pattern of this size."""
    order = cpu.layout.byte_order
    pattern = concatenate(read_block(cpu, cpu.argument(1), size, bytewise) * 2, order)
    words = [pattern.bytes_at(at % size, bits // 8, order) for at, bits in pieces(cpu, count)]
    write_block(cpu, cpu.argument(0), words, bytewise)
    return cpu.argument(0)


def _zero(bytewise: bool, cpu: Executor) -> None:
    def run(count: int) -> Word:
        write_block(cpu, cpu.argument(0), [cpu.word(0, bits) for _, bits in pieces(cpu, count)], bytewise)
        return cpu.argument(0)

    cpu.for_each(cpu.argument(1), run)


def _compare(bytewise: bool, cpu: Executor, count: int) -> Word:
    left, right = (read_block(cpu, cpu.argument(index), count, bytewise) for index in (0, 1))
    result = cpu.word(0)
    for pair in reversed(list(zip(left, right, strict=True))):
        a, b = (word.reverse(8) if cpu.layout.byte_order == "little" else word for word in pair)
        order = a.less(b, signed=False).choose(cpu.word(-1), 1)
        result = pair[0].equals(pair[1]).choose(result, order)
    return result


def _counted(run: Callable[[Executor, int], Word], cpu: Executor) -> Word:
    return cpu.for_each(cpu.argument(2), partial(run, cpu))


def _checked(run: Routine, cpu: Executor) -> Word | None:
    """With ``_FORTIFY_SOURCE``, a fourth argument is the size of the target."""
    cpu.doubt(cpu.argument(3).less(cpu.argument(2), signed=False), "the code may abort")
    return run(cpu)


def string_routines(bytewise: bool) -> dict[str, Routine]:
    copy, fill, compare = (partial(_counted, partial(run, bytewise)) for run in (_copy, _fill, _compare))
    writing: dict[str, Routine] = {"memcpy": copy, "memmove": copy, "memset": fill}
    return {
        **writing,
        **{f"__{name}_chk": partial(_checked, run) for name, run in writing.items()},
        **{f"memset_pattern{n}": partial(_counted, partial(_repeat, n, bytewise)) for n in (4, 8, 16)},
        **dict.fromkeys(("bzero", "__bzero"), partial(_zero, bytewise)),
        **dict.fromkeys(("memcmp", "bcmp", "__memcmpeq"), compare),
    }
