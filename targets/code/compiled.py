"""A C test after compilation: its threads' functions, called as ``litmus.emit`` says."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

from litmus.emit import Emitted, Slot
from litmus.errors import InputError
from litmus.oracle.c.usage import likely_uses
from litmus.test import Test
from litmus.types import Int, Scalar, integer
from targets.code.binary import Binary
from targets.code.cpu import Interpreter
from targets.code.processor import Processor
from targets.code.program import MachineProgram, Observed, Thread
from targets.code.sharing import Region, Use

_SPACING = 1 << 20
#: How far the thread's results lie after its table of locations.
_OUT = 0x3000


def compiled_program(
    test: Test,
    emitted: Emitted,
    prefix: str,
    binaries: Binary | Sequence[Binary],
    processor: Processor | None = None,
    literal: bool = False,
) -> MachineProgram:
    """``emitted`` is ``emit(test, prefix)``. With several ``binaries``, each thread comes from its own.

    The ``processor`` has every feature unless it is given, as by ``processor_of``. With
    ``literal``, every read of a location is searched for, even if no other thread writes it.
    """
    sources = [binaries] * len(test.threads) if isinstance(binaries, Binary) else binaries
    if len({binary.arch for binary in sources}) > 1:
        raise InputError("the threads of one test must be compiled for one architecture")
    arch, space, layout = sources[0].arch, sources[0].space, test.layout
    # The emitted C spells out the sign of each char.
    if replace(arch.layout, char_is_signed=layout.char_is_signed) != layout:
        raise InputError(f"the test was read with another data layout than that of {arch}")
    addresses = [space.first_location + index * _SPACING for index in range(len(test.locations))]
    regions = []
    for location, address, image in zip(test.locations, addresses, emitted.images, strict=True):
        data = bytearray(image.data)
        for offset, target, inside in image.pointers:
            pointer = (addresses[target] + inside).to_bytes(layout.pointer_size, layout.byte_order)
            data[offset : offset + len(pointer)] = pointer
        regions.append(Region(location.name, address, bytes(data), location.type))
    threads = []
    for number, binary in enumerate(sources):
        entry = binary.symbols.get(f"{prefix}P{number}")
        if entry is None:
            raise InputError(f"the object file has no code for P{number}, as with -flto", test.file or None)
        code = binary.with_runtime(processor.runtime) if processor else binary
        threads.append(Thread(code, entry, partial(_start, addresses, space.above_frame, entry)))
    observed = [
        Observed(
            slot.variable,
            slot.thread,
            (space.above_frame + _OUT if slot.location is None else addresses[slot.location]) + slot.offset,
            slot.size,
            _compared(slot),
            slot.shift,
            slot.format,
        )
        for slot in emitted.slots
    ]
    program = MachineProgram(threads, regions, observed, processor, literal)
    program.sharing.expect(
        Use(addresses[index] + offset, size, thread, thread in use.writers)
        for index, offset, size, use in likely_uses(test)
        for thread in use.users
    )
    return program


def _start(addresses: list[int], table: int, entry: int, cpu: Interpreter) -> None:
    for index, address in enumerate(addresses):
        cpu.store(cpu.word(table + cpu.layout.pointer_size * index), cpu.word(address))
    cpu.enter(entry, (table, table + _OUT))


def _compared(slot: Slot) -> Scalar:
    """A byte other than 0 or 1 in a bool is a wrong value, which its low bit alone would hide."""
    whole_bool = isinstance(slot.type, Int) and slot.type.is_bool and not slot.bit_field
    return integer(8, False) if whole_bool else slot.type
