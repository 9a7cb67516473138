"""Where Apple's ABIs depart from those of Linux."""

from dataclasses import replace

from targets.arch.aarch64 import AARCH64
from targets.arch.apple.relocations import relocate_aarch64, relocate_x86
from targets.arch.row import Arch
from targets.arch.x86 import X86_64
from targets.isa.base import Isa, nothing
from targets.isa.convention import Preserved
from targets.isa.cpu import Cpu


def _thread_local(cpu: Cpu) -> None:
    """A variable's descriptor has this routine, a key and an offset. It keeps every other register."""
    cpu.put(cpu.convention.results[0], cpu.load(cpu.argument(0) + 16, 64) + cpu.thread_pointer)


#: The others only touch the pages of a large frame.
_ROUTINES = {"_tlv_bootstrap": _thread_local, "__chkstk_darwin": nothing, "___chkstk_darwin": nothing}


def isa_for(arch: Arch) -> Isa:
    if arch.family == X86_64.family:
        return replace(X86_64.isa, relocate=relocate_x86, routines=_ROUTINES)
    convention = replace(AARCH64.isa.convention.reserving("x18", Preserved(18, 64)), even_pairs=False)
    return replace(AARCH64.isa, relocate=relocate_aarch64, convention=convention, routines=_ROUTINES)
