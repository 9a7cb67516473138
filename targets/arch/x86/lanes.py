"""Read and write x86's vector operands."""

from collections.abc import Sequence

from targets.arch.x86.operands import Memory, Vector, address_of, read, write
from targets.isa.base import Register, aligned
from targets.isa.cpu import Cpu
from targets.isa.word import Word, concatenate

Source = Vector | Memory | Register
#: Lanes of any widths, the lowest first.
Lanes = Sequence[Word]


def read_lanes(cpu: Cpu, source: Source, bits: int) -> list[Word]:
    if isinstance(source, Vector):
        words = [cpu.get(source.slot + index, 128) for index in range(source.bits // 128)]
    elif isinstance(source, Memory) and source.bits >= 128:
        address = address_of(cpu, source)
        with cpu.unordered():
            words = [cpu.load(address + offset, 128, atom=64) for offset in range(0, source.bits // 8, 16)]
    elif isinstance(source, Memory) and source.copies > 1:
        words = [concatenate(group) for group in groups_of([read(cpu, source)] * source.copies)]
    else:
        words = [read(cpu, source)]
    return [lane for word in words for lane in word.lanes(min(bits, word.bits))]


def groups_of(lanes: Lanes) -> list[Lanes]:
    """Most instructions work on each 128 bits apart."""
    count = 128 // lanes[0].bits
    return [lanes[first : first + count] for first in range(0, len(lanes), count)]


def write_lanes(vex: bool, cpu: Cpu, target: Source, lanes: Lanes) -> None:
    """Zeros follow the lanes: to the end of the register with a VEX prefix, and to 128 bits without."""
    words = [concatenate(group) for group in groups_of(lanes)]
    if isinstance(target, Vector):
        if words[0].bits < 128:
            words[0] = words[0].below(cpu.word(0, 128 - words[0].bits))
        if vex:
            words += [cpu.word(0, 128)] * (4 - len(words))
        for index, word in enumerate(words):
            cpu.put(target.slot + index, word)
    elif isinstance(target, Memory) and target.bits >= 128:
        address = address_of(cpu, target)
        with cpu.unordered():
            for index, word in enumerate(words):
                cpu.store(address + 16 * index, word, atom=64)
    else:
        write(cpu, target, words[0])


def move_aligned(vex: bool, cpu: Cpu, target: Source, source: Source) -> None:
    """Intel and AMD promise that these 16 bytes are atomic on a processor that has AVX."""
    for operand in (target, source):
        if isinstance(operand, Memory):
            aligned(cpu, address_of(cpu, operand), operand.bits)
    atomic = target.bits == 128 and cpu.has("avx")
    if atomic and isinstance(target, Memory):
        cpu.store(address_of(cpu, target), read_lanes(cpu, source, 128)[0])
    elif atomic and isinstance(source, Memory):
        write_lanes(vex, cpu, target, [cpu.load(address_of(cpu, source), 128)])
    else:
        write_lanes(vex, cpu, target, read_lanes(cpu, source, 128))
