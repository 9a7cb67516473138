"""Branches, traps, and the other instructions that test a condition."""

from collections.abc import Callable
from functools import partial

from targets.arch.s390x.operands import (
    ALWAYS,
    LINK,
    Access,
    Address,
    General,
    Operand,
    among,
    has_facility,
    holds,
    locate,
    read,
    write,
)
from targets.isa.base import Meaning, Semantics, Unsupported, nothing
from targets.isa.cpu import Cpu
from targets.isa.word import Word

_TRAP = "the code may trap"
#: With no register to go to, a branch with this mask serialises from z196 on, and did nothing before.
_FAST_SERIALISATION = 14
_Test = Callable[[Cpu], Word]


def _branch(test: _Test, cpu: Cpu, target: int) -> None:
    """Compilers trap by a jump into the middle of the jump itself."""
    if target == cpu.address + 2:
        cpu.doubt(test(cpu), _TRAP)
    else:
        cpu.branch(test(cpu), target)


def _when(cpu: Cpu, condition: Word, run: Callable[[], None]) -> None:
    cpu.fork(condition, run, lambda: None, controls=True)


def _branch_indirectly(test: _Test, cpu: Cpu, place: General | Address) -> None:
    """A return is one too, by any register."""
    _when(
        cpu,
        test(cpu),
        lambda: cpu.jump(read(cpu, place) if isinstance(place, General) else locate(cpu, place)),
    )


def _serialise(mask: int, cpu: Cpu) -> None:
    if mask == ALWAYS or (mask == _FAST_SERIALISATION and has_facility(cpu, "z196")):
        cpu.fence("SERIAL")


def _compared(bits: int, signed: bool, mask: int, left: General, right: Operand, cpu: Cpu) -> Word:
    a, b = read(cpu, left, bits), read(cpu, right, bits)
    return among(cpu, mask, cpu.word(0, 1), a.equals(b), a.less(b, signed))


def _counted(bits: int, register: General, cpu: Cpu) -> Word:
    count = read(cpu, register, bits)
    write(cpu, register, count - 1)
    return ~count.equals(1)


def _indexed(bits: int, high: bool, index: General, step: General, cpu: Cpu) -> Word:
    total, limit = read(cpu, index, bits) + read(cpu, step, bits), read(cpu, General(step.slot | 1), bits)
    write(cpu, index, total)
    return limit.less(total) if high else ~limit.less(total)


def _call(cpu: Cpu, link: General, target: General | int) -> None:
    """Register 0 is no target, and only reads the program counter."""
    address = target if isinstance(target, int) else read(cpu, target) if target.slot else None
    write(cpu, link, cpu.word(cpu.next_address))
    if address is not None:
        cpu.call(address)


def _link_and_jump(cpu: Cpu, link: General, target: int) -> None:
    write(cpu, link, cpu.word(cpu.next_address))
    cpu.jump(target)


#: The comparisons that branch or trap, by the start of their mnemonics, each with its width and sign.
COMPARISONS = {
    f"c{logical}{wide}{kind}": (64 if wide else 32, not logical)
    for logical in ("", "l")
    for wide in ("", "g")
    for kind in "ri"
}
_COUNTS = {"brct": 32, "brctg": 64}
_INDEXES = {"brxh": (32, True), "brxle": (32, False), "brxhg": (64, True), "brxlg": (64, False)}


def _going(test: _Test, target: General | Address | int, always: bool = False) -> Meaning:
    if isinstance(target, int):
        return Meaning(partial(_branch, test), (target,), not always, target)
    return Meaning(partial(_branch_indirectly, test), (target,), not always)


def branch_meaning(name: str, operands: tuple[object, ...]) -> Meaning | None:
    """None if the instruction goes on to the next one and nowhere else. A mask is the first operand."""
    match name, operands:
        case "bcr", (int() as mask, General(0)):
            return Meaning(partial(_serialise, mask))
        case "bc" | "bcr" | "brc" | "brcl", (0, _):
            return Meaning(nothing)
        case "bc" | "bcr" | "brc" | "brcl", (int() as mask, General() | Address() | int() as target):
            return _going(partial(holds, mask=mask), target, mask == ALWAYS)
        case "bras" | "brasl", (General(slot), int() as target) if slot != LINK:  # over a pool of constants
            return Meaning(_link_and_jump, operands, False, target)
        case _, (General() as register, int() as target) if name in _COUNTS:
            return _going(partial(_counted, _COUNTS[name], register), target)
        case _, (General() as index, General() as step, int() as target) if name in _INDEXES:
            return _going(partial(_indexed, *_INDEXES[name], index, step), target)
        case _, (int() as mask, General() as a, General() | int() as b, Address() | int() as target) if (
            name[:-1] in COMPARISONS
        ):
            return _going(partial(_compared, *COMPARISONS[name[:-1]], mask, a, b), target)
    return None


def _trap_if(bits: int, signed: bool, cpu: Cpu, mask: int, left: General, right: Operand) -> None:
    cpu.doubt(_compared(bits, signed, mask, left, right, cpu), _TRAP)


def _select(bits: int, cpu: Cpu, mask: int, target: General, yes: Operand, no: General | None = None) -> None:
    """A processor may fetch from memory whether or not the condition holds."""
    write(cpu, target, holds(cpu, mask).choose(read(cpu, yes, bits), read(cpu, no or target, bits)))


def _store_if(bits: int, cpu: Cpu, mask: int, source: General, place: Address) -> None:
    _when(cpu, holds(cpu, mask), lambda: write(cpu, place, read(cpu, source, bits)))


def _insert_program_mask(cpu: Cpu, target: General) -> None:
    """Linux leaves the mask, which would let an overflow trap, at zero."""
    code = holds(cpu, 0b0101).below(holds(cpu, 0b0011))
    write(cpu, General(target.slot, 24), code.resize(8) << 4)


def _extract_access(cpu: Cpu, target: General, source: Access) -> None:
    """The first two have the halves of the thread pointer."""
    if source.number > 1:
        raise Unsupported
    write(cpu, target, cpu.word(cpu.thread_pointer >> 32 * (1 - source.number), 32))


#: Each takes a mask before its other operands.
CONDITIONAL: dict[str, Semantics] = {
    **{
        name.format(wide): partial(run, bits)
        for names, run in (("loc{} loc{}r loc{}hi sel{}r", _select), ("stoc{}", _store_if))
        for name in names.split()
        for wide, bits in (("", 32), ("g", 64))
    },
    **{f"{name.replace('cli', 'clfi')}t": partial(_trap_if, *kind) for name, kind in COMPARISONS.items()},
    "clt": partial(_trap_if, 32, False),
    "clgt": partial(_trap_if, 64, False),
}
CONTROL: dict[str, Semantics] = {
    **CONDITIONAL,
    **dict.fromkeys(("bras", "brasl", "basr"), _call),
    **dict.fromkeys(("pfd", "pfdrl", "bpp", "bprp", "niai"), nothing),
    "ipm": _insert_program_mask,
    "ear": _extract_access,
}
