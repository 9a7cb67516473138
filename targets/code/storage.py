"""The routines that give a thread memory: from the heap, or its own copy of a thread-local variable."""

from functools import partial

from targets.code.executor import Executor, Routine
from targets.code.image import DESCRIPTOR
from targets.code.strings import read_block
from targets.isa.base import Semantics, Unsupported
from targets.isa.word import Word

#: C++'s operators as the Itanium ABI spells them: for one object or an array, and what else they may take.
_ALIGNED, _NOTHROW = "St11align_val_t", "RKSt9nothrow_t"
_NEW = [f"_Zn{kind}{size}" for kind in "wa" for size in "mj"]
_DELETE = [f"_Zd{kind}Pv{size}" for kind in "la" for size in ("", "m", "j")]


def _block(cpu: Executor, size: Word, align: Word, zeroed: bool = False) -> Word:
    def aligned(count: int) -> Word:
        return cpu.for_each(align, lambda step: cpu.word(cpu.heap.fresh(cpu.caller, count, step, zeroed)))

    return cpu.for_each(size, aligned)


def _allocate(size: int, align: int | None, cpu: Executor) -> Word:
    """The numbers are those of the arguments."""
    return _block(cpu, cpu.argument(size), cpu.word(1) if align is None else cpu.argument(align))


def _calloc(cpu: Executor) -> Word:
    return _block(cpu, cpu.argument(0) * cpu.argument(1), cpu.word(1), zeroed=True)


def _posix_memalign(cpu: Executor) -> Word:
    cpu.store(cpu.argument(0), _allocate(2, 1, cpu))
    return cpu.word(0)


def _free(cpu: Executor) -> None:
    cpu.free(cpu.argument(0))


def _thread_local(cpu: Executor) -> Word:
    """The argument points to an entry of the global offset table, where the linker put the offset."""
    return cpu.load(cpu.argument(0), cpu.layout.pointer_bits) + cpu.thread_pointer


def _emulated(cpu: Executor) -> Word:
    """The argument points to a size, an alignment, a word for the library, and the initial value or null."""
    control = cpu.argument(0)
    size, align, _, template = (word.known for word in read_block(cpu, control, 4 * cpu.layout.pointer_size))
    if control.known is None or template is None or not size or not align:
        raise Unsupported("a thread-local variable is not known")
    initial = read_block(cpu, cpu.word(template), size) if template else []
    data = b"".join((word.known or 0).to_bytes(word.bits // 8, cpu.layout.byte_order) for word in initial)
    return cpu.word(cpu.heap.own(control.known, data.ljust(size, b"\0"), align))


def _descriptor(cpu: Executor) -> None:
    """It gets the descriptor's address where it gives the offset, and keeps every other register."""
    slot = cpu.convention.results[0]
    cpu.put(slot, cpu.load(cpu.get(slot) + cpu.layout.pointer_size, cpu.layout.pointer_bits))


STORAGE: dict[str, Routine] = {
    "malloc": partial(_allocate, 0, None),
    "calloc": _calloc,
    "aligned_alloc": partial(_allocate, 1, 0),
    "posix_memalign": _posix_memalign,
    "free": _free,
    **{
        name + aligned + nothrow: partial(_allocate, 0, 1 if aligned else None)
        for name in _NEW
        for aligned in ("", _ALIGNED)
        for nothrow in ("", _NOTHROW)
    },
    **{name + more: _free for name in _DELETE for more in ("", _ALIGNED, _NOTHROW, _ALIGNED + _NOTHROW)},
    "__tls_get_addr": _thread_local,
    "__emutls_get_address": _emulated,
}
#: Those with a calling convention of their own.
PRESERVING: dict[str, Semantics] = {DESCRIPTOR: _descriptor}
