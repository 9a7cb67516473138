"""A C test after compilation: its threads' functions, called as ``litmus.emit`` says."""

from collections.abc import Hashable, Mapping, Sequence
from dataclasses import replace
from functools import cache, partial
from typing import NamedTuple

from litmus.data_layout import DataLayout
from litmus.emit import Emitted, Slot
from litmus.errors import InputError
from litmus.oracle.c.objects import has_padding
from litmus.oracle.c.usage import likely_uses
from litmus.test import Test
from litmus.types import CType, Int, Scalar, integer, with_atomic
from targets.code.address_space import AddressSpace
from targets.code.binary import Binary
from targets.code.code import Code
from targets.code.cpu import Interpreter
from targets.code.passes import Thread
from targets.code.processor import Processor
from targets.code.program import MachineProgram, Observed
from targets.code.sharing import Region, Use


class Call(NamedTuple):
    """A function that takes a pointer to each of these locations, and then one for each of its results."""

    locations: tuple[int, ...]
    returns: bool = False  # its only result is an integer, which it returns instead


def compiled_program(
    test: Test,
    emitted: Emitted,
    prefix: str,
    binaries: Binary | Sequence[Binary],
    processor: Processor | None = None,
    literal: bool = False,
    calls: Sequence[Call] = (),
    borrowed: Mapping[str, str] | None = None,
) -> MachineProgram:
    """``emitted`` is ``emit(test, prefix)``. With several ``binaries``, each thread comes from its own,
    and the threads can share no variable that they name.

    The ``processor`` has every feature unless it is given, as by ``processor_of``. With
    ``literal``, every read of a location is searched for, even if no other thread writes it.
    With ``calls``, one for each thread and then for ``end``, the functions are called as those say.
    ``borrowed`` has, for the name of a function that was left out, that of another with the same source.
    """
    sources = [binaries] * len(test.threads) if isinstance(binaries, Binary) else binaries
    if len({binary.arch for binary in sources}) > 1:
        raise InputError("the threads of one test must be compiled for one architecture")
    linked = [binary.with_libraries(processor) if processor else binary for binary in sources]
    return program_of(MachineProgram, test, emitted, prefix, linked, processor, literal, calls, borrowed)


def program_of(
    kind: type[MachineProgram],
    test: Test,
    emitted: Emitted,
    prefix: str,
    linked: Sequence[Code],
    processor: Processor | None = None,
    literal: bool = False,
    calls: Sequence[Call] = (),
    borrowed: Mapping[str, str] | None = None,
) -> MachineProgram:
    """As ``compiled_program``, from any code for each thread."""
    arch, space, layout = linked[0].arch, linked[0].space, test.layout
    if not _has_layout(arch.layout, layout):
        raise InputError(f"the test was read with another data layout than that of {arch}")
    if not _fits(emitted, space):
        raise InputError("the test is too large for the target's addresses")
    addresses = list(space.locations[: len(test.locations)])
    regions = []
    for location, address, image in zip(test.locations, addresses, emitted.images, strict=True):
        data = bytearray(image.data)
        for offset, target, inside in image.pointers:
            pointer = (addresses[target] + inside).to_bytes(layout.pointer_size, layout.byte_order)
            data[offset : offset + len(pointer)] = pointer
        regions.append(Region(location.name, address, bytes(data), location.type))
    if emitted.ends and any(code.constructs for code in linked):
        raise InputError("the object file has a constructor, which may initialise a variable")
    outs = [each.results.start for each in (*space.threads[: len(linked)], space.threads[-1])]

    def place(slot: Slot) -> int:
        if slot.thread is not None and calls and calls[slot.thread].returns:
            return linked[slot.thread].isa.convention.results[0]
        return (outs[slot.thread or 0] if slot.location is None else addresses[slot.location]) + slot.offset

    def function(code: Code, name: str, number: int) -> Thread:
        entry = code.symbols[symbol_of(test, code, prefix, name, borrowed or {})]
        if not calls:
            return Thread(code, entry, partial(_start, addresses, entry))
        results = [
            place(slot) for slot in emitted.slots if slot.thread == number and not calls[number].returns
        ]
        arguments = [*(addresses[index] for index in calls[number].locations), *results]
        return Thread(code, entry, lambda cpu: cpu.enter(entry, arguments))

    threads = [function(code, f"P{number}", number) for number, code in enumerate(linked)]
    end = function(linked[0], "end", len(linked)) if emitted.ends else None
    observed = [
        Observed(
            slot.variable,
            slot.thread,
            place(slot),
            slot.size,
            _compared(slot),
            slot.shift,
            slot.format,
        )
        for slot in emitted.slots
    ]
    padded = _has_padded_atomic(_atomic_types(test), arch.isa.narrowest_swap)
    program = kind(threads, regions, observed, processor, literal, end, padded)
    program.aliases = {lent: own for own, lent in (borrowed or {}).items()}
    program.sharing.expect(
        Use(addresses[index] + offset, size, thread, thread in use.writers)
        for index, offset, size, use in likely_uses(test)
        for thread in use.users
    )
    return program


def setting_of(test: Test, emitted: Emitted) -> Hashable:
    """All that ``program_of`` takes from a test. With equal settings, the same code has the same states."""
    uses = (
        (index, offset, size, frozenset(use.users), frozenset(use.writers))
        for index, offset, size, use in likely_uses(test)
    )
    sizes = emitted.out_sizes, len(emitted.threads)
    return test.layout, test.locations, emitted.images, emitted.slots, sizes, _atomic_types(test), tuple(uses)


def symbol_of(test: Test, code: Code, prefix: str, name: str, borrowed: Mapping[str, str]) -> str:
    symbol = borrowed.get(prefix + name, prefix + name)
    if symbol not in code.symbols:
        raise InputError(f"the object file has no code for {name}, as with -flto", test.file or None)
    return symbol


@cache
def _has_layout(target: DataLayout, layout: DataLayout) -> bool:
    """The emitted C spells out the sign of each char."""
    return replace(target, char_is_signed=layout.char_is_signed) == layout


def _fits(emitted: Emitted, space: AddressSpace) -> bool:
    return (
        len(emitted.threads) < len(space.threads)
        and len(emitted.images) <= len(space.locations)
        and all(len(image.data) < space.spacing for image in emitted.images)
        and max(emitted.out_sizes) <= len(space.threads[0].results)
    )


def _start(addresses: list[int], entry: int, cpu: Interpreter) -> None:
    table = cpu.space.above_frame
    for index, address in enumerate(addresses):
        cpu.store(cpu.word(table + cpu.layout.pointer_size * index), cpu.word(address))
    cpu.enter(entry, (table, cpu.space.results.start))


def _atomic_types(test: Test) -> frozenset[CType]:
    return frozenset(each.type for each in test.typed.atomics.values() if each.type)


def _has_padded_atomic(types: frozenset[CType], narrowest: int) -> bool:
    """An object whose size is no power of two, or too small, may be accessed with the bytes after it."""
    sizes = (with_atomic(ctype, False).size for ctype in types)
    return any(map(has_padding, types)) or any(size.bit_count() > 1 or size < narrowest for size in sizes)


def _compared(slot: Slot) -> Scalar:
    """A byte other than 0 or 1 in a bool is a wrong value, which its low bit alone would hide."""
    whole_bool = isinstance(slot.type, Int) and slot.type.is_bool and not slot.bit_field
    return integer(8, False) if whole_bool else slot.type
