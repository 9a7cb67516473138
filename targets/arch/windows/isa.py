"""Where Windows's ABIs depart from those of Linux.

The thread pointer stands for the thread's environment block. ``_tls_index`` is undefined, and so reads as 0.
"""

from dataclasses import replace
from functools import partial

from targets.arch.aarch64 import AARCH64
from targets.arch.row import Arch
from targets.arch.windows import win64
from targets.arch.windows.relocations import relocate_aarch64, relocate_x86
from targets.arch.x86 import X86_64
from targets.arch.x86.isa import decoder
from targets.isa.base import Isa, Semantics, nothing
from targets.isa.convention import Preserved
from targets.isa.cpu import Cpu

#: Where that block points to the list of each module's thread-local variables, and where we keep the list.
_STORAGE, _MODULES = 0x58, 0x50
_PLATFORM = 18


def _enter(linux: Isa, cpu: Cpu, address: int) -> None:
    linux.enter(cpu, address)
    block = cpu.word(cpu.thread_pointer)
    cpu.store(block + _STORAGE, block + _MODULES)
    cpu.store(block + _MODULES, block)


def _enter_aarch64(cpu: Cpu, address: int) -> None:
    _enter(AARCH64.isa, cpu, address)
    cpu.put(_PLATFORM, cpu.word(cpu.thread_pointer))


def _check_cookie(cpu: Cpu) -> None:
    """The stack protector's cookie is undefined too."""
    cpu.doubt(~cpu.argument(0).equals(0), "the code may abort")


def _routines(*spoiled: int) -> dict[str, Semantics]:
    """``__chkstk`` only touches the pages of a large frame, with these registers. MinGW's keeps them too."""
    return {
        "__chkstk": lambda cpu: cpu.forget(*spoiled),
        "___chkstk_ms": nothing,
        "__security_check_cookie": _check_cookie,
    }


def isa_for(arch: Arch) -> Isa:
    if arch.family == AARCH64.family:
        return replace(
            AARCH64.isa,
            relocate=relocate_aarch64,
            convention=AARCH64.isa.convention.reserving("x18", Preserved(_PLATFORM, 64)),
            enter=_enter_aarch64,
            routines=_routines(16, 17),
        )
    return replace(
        X86_64.isa,
        decode=decoder(64, "gs"),
        relocate=relocate_x86,
        convention=win64.CONVENTION,
        enter=partial(_enter, X86_64.isa),
        routines=_routines(10, 11),
        floats=win64.FLOAT_ABI,
    )
