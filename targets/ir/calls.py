"""How functions are called and left.

Arguments and results pass in registers, a word in each, so the built-in routines work as for machine code.
"""

from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from targets.code.executor import Executor
from targets.code.strings import read_block, write_block
from targets.ir.memory import address_in, allocate
from targets.ir.values import (
    ARGUMENTS,
    DEPTH,
    DEPTH_BITS,
    FRAME_SLOTS,
    RESULTS,
    STACK,
    Lane,
    Lanes,
    Reader,
    Register,
    frame_of,
    settled,
)
from targets.isa.base import Unsupported
from targets.isa.cpu import Cpu
from targets.isa.word import Word, concatenate


class Parameter(NamedTuple):
    register: Register
    widths: tuple[int, ...]
    #: The size and alignment of what it points to, if the function gets a copy of that.
    by_value: tuple[int, int] | None = None


def in_words(cpu: Cpu, scalars: Iterable[Word]) -> Iterator[Word]:
    """One that is wider than a pointer is cut up as in memory."""
    bits = cpu.layout.pointer_bits
    for word in scalars:
        if word.bits <= bits:
            yield word
        else:
            parts = word.resize(word.bits + -word.bits % bits).lanes(bits)
            yield from parts if cpu.layout.byte_order == "little" else parts[::-1]


def _pass(cpu: Cpu, slots: range, value: Iterable[Lane]) -> None:
    words = list(in_words(cpu, [settled(cpu, lane) for lane in value]))
    if len(words) > len(slots):
        raise Unsupported("a call passes too many values")
    for slot, word in zip(slots, words, strict=False):
        cpu.put(slot, word)


def pass_arguments(cpu: Cpu, values: Iterable[Lanes]) -> None:
    _pass(cpu, ARGUMENTS, [lane for value in values for lane in value])


def take(cpu: Cpu, slots: Iterator[int], widths: Sequence[int]) -> Lanes:
    bits, lanes = cpu.layout.pointer_bits, []
    for width in widths:
        parts = [
            cpu.get(slot, min(width, bits)) for _, slot in zip(range(0, width, bits), slots, strict=False)
        ]
        lanes.append(Lane(concatenate(parts, cpu.layout.byte_order).resize(width)))
    return lanes


def call(cpu: Cpu, callee: Reader, arguments: Sequence[Reader], result: Register | None) -> None:
    frame = frame_of(cpu)

    def returned() -> None:
        if result and result.slots:
            result.write(cpu, frame, take(cpu, iter(RESULTS), [bits for _, bits in result.slots]))

    target = address_in(cpu, callee(cpu, frame))
    pass_arguments(cpu, [read(cpu, frame) for read in arguments])
    cpu.call(target, returned)


def enter(cpu: Executor, parameters: Sequence[Parameter], body: int) -> None:
    depth = (cpu.get(DEPTH, DEPTH_BITS).known or 0) + 1
    frame, slots = -depth * FRAME_SLOTS, iter(ARGUMENTS)
    cpu.put(frame, cpu.get(STACK))
    for register, widths, by_value in parameters:
        value = take(cpu, slots, widths)
        if by_value:
            copy = allocate(cpu, *by_value)
            write_block(cpu, copy, read_block(cpu, address_in(cpu, value), by_value[0]))
            value = [Lane(copy.resize(widths[0]))]
        register.write(cpu, frame, value)
    cpu.put(DEPTH, cpu.word(depth, DEPTH_BITS))
    cpu.jump(body)


def leave(cpu: Cpu, result: Reader | None, slots: int) -> None:
    frame = frame_of(cpu)
    if result:
        _pass(cpu, RESULTS, result(cpu, frame))
    cpu.put(STACK, cpu.get(frame))
    cpu.put(DEPTH, cpu.word(-frame // FRAME_SLOTS - 1, DEPTH_BITS))
    cpu.forget(*range(frame, frame + slots))
    cpu.leave()
