"""The calling conventions: ELFv1 and ELFv2 for 64 bits, and System V's for 32."""

from collections.abc import Iterator
from functools import partial

from litmus.data_layout import DataLayout
from targets.arch.power.memory import MEMORY
from targets.arch.power.operands import (
    ENTRY,
    FIRST_CONDITION,
    FIRST_VECTOR,
    LINK,
    ROUNDING,
    SCRATCH,
    STACK,
    TOC,
    Address,
)
from targets.arch.power.vector import VECTORS
from targets.isa.base import Register, Semantics
from targets.isa.convention import Convention, Preserved
from targets.isa.cpu import Cpu

#: The register that has the thread pointer, by the width.
_THREAD = {64: 13, 32: 2}
#: Where a frame keeps its callee's return address, likewise.
_SAVED_LINK = {64: 16, 32: 4}
#: Where 32-bit code has the end of the area in which registers are saved.
_AREA = 11


def convention(layout: DataLayout) -> Convention:
    """A big-endian 64-bit function may be of ELFv1, whose caller always leaves room for its arguments."""
    bits = layout.pointer_bits
    elf_v1 = bits == 64 and layout.byte_order == "big"
    frame = 8 if bits == 32 else 112 if elf_v1 else 32
    return Convention(
        arguments=tuple(range(3, 11)),
        results=(3, 4),
        stack_pointer=STACK,
        scratch=SCRATCH,
        preserved={
            **{f"r{n}": Preserved(n, bits) for n in (STACK, _THREAD[bits], *range(13, 32))},
            **{f"f{n}": Preserved(FIRST_VECTOR + n, 64, low=64) for n in range(14, 32)},
            **{f"v{n}": Preserved(FIRST_VECTOR + 32 + n, 128) for n in range(20, 32)},
            **{f"bit {n % 4} of cr{n // 4}": Preserved(FIRST_CONDITION + n, 1) for n in range(8, 20)},
            "the rounding mode": Preserved(ROUNDING, 2),
        },
        stack_arguments=frame if bits == 32 or elf_v1 else frame + 64,  # past room for the first eight
        caller_frame=frame,  # where it saves the link register, and with 64 bits more
        even_pairs=bits == 32,
        table_pointer=TOC if elf_v1 else None,
    )


def enter(cpu: Cpu, address: int) -> None:
    cpu.put(ENTRY, cpu.word(address))
    cpu.put(LINK, cpu.word(0))
    cpu.put(ROUNDING, cpu.word(0, 2))
    cpu.put(_THREAD[cpu.layout.pointer_bits], cpu.word(cpu.thread_pointer))


def _move(access: Semantics, file: Register, size: int, first: int, base: int, cpu: Cpu) -> None:
    """The registers of a file from the first on. The base points at the end of their area."""
    for index in range(first, 32):
        place = Address(-size * (32 - index), Register(base, cpu.layout.pointer_bits))
        access(cpu, file._replace(slot=file.slot + index), place)


def _save_link(move: Semantics, cpu: Cpu) -> None:
    move(cpu)
    cpu.store(cpu.get(STACK) + _SAVED_LINK[64], cpu.get(0))


def _restore_link(move: Semantics, base: int, cpu: Cpu) -> None:
    """The base is the caller's stack pointer."""
    move(cpu)
    bits = cpu.layout.pointer_bits
    cpu.put(LINK, cpu.load(cpu.get(base) + _SAVED_LINK[bits], bits))
    cpu.put(STACK, cpu.get(base))


def _move_vectors(access: Semantics, first: int, cpu: Cpu) -> None:
    """r0 points at the end of their area, and r12 is lost, or r11 with 32 bits."""
    _move(access, Register(FIRST_VECTOR + 32, 128), 16, first, 0, cpu)
    cpu.forget(ENTRY if cpu.layout.pointer_bits == 64 else _AREA)


def _routines(bits: int) -> Iterator[tuple[str, Semantics]]:
    general = (MEMORY["std"], MEMORY["ld"]) if bits == 64 else (MEMORY["stw"], MEMORY["lwz"])
    files = {
        "gpr": (general, Register(0, bits), bits // 8),
        "fpr": ((VECTORS["stfd"], VECTORS["lfd"]), Register(FIRST_VECTOR, 128), 8),
    }
    for first in range(13, 32):
        for name, (accesses, file, size) in files.items():
            save, restore = (partial(_move, access, file, size, first) for access in accesses)
            if bits == 32:
                yield f"_save{name}_{first}", partial(save, _AREA)
                yield f"_rest{name}_{first}", partial(restore, _AREA)
                yield f"_rest{name}_{first}_x", partial(_restore_link, partial(restore, _AREA), _AREA)
                continue
            kind = "0" if name == "gpr" else ""
            yield f"_save{name}{kind}_{first}", partial(_save_link, partial(save, STACK))
            yield f"_rest{name}{kind}_{first}", partial(_restore_link, partial(restore, STACK), STACK)
            if name == "gpr":
                yield f"_savegpr1_{first}", partial(save, ENTRY)
                yield f"_restgpr1_{first}", partial(restore, ENTRY)
    for first in range(20, 32):
        yield f"_savevr_{first}", partial(_move_vectors, VECTORS["stvx"], first)
        yield f"_restvr_{first}", partial(_move_vectors, VECTORS["lvx"], first)


#: By the width, the routines that save and restore registers. The linker gives them to code built for size.
ROUTINES = {bits: dict(_routines(bits)) for bits in (32, 64)}
