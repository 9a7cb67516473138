"""The floating-point instructions that SLEIGH has wrong, and how library routines take floating values."""

from collections.abc import Sequence
from functools import partial, reduce
from operator import or_

from litmus.floats import Format
from targets.arch.mips.registers import FIRST_FLOAT, STATUS, Register, read, write
from targets.isa.base import Command, Meaning, announced, need_float_registers
from targets.isa.calls import Call
from targets.isa.cpu import Cpu
from targets.isa.floating import CHANGED_MODE, IEEE_MODES, FloatAbi, Fpu, stored
from targets.isa.word import Word, concatenate

#: Their macros. The R5900 has only single precision, and Clang does not say so.
_FEWER_REGISTERS = frozenset({"__mips_soft_float", "__mips_single_float", "_MIPS_ARCH_R5900"})
#: Of ``c.cond``, by their numbers. Bits 0 to 2 of one ask for unordered, equal and less.
CONDITIONS = (
    "f",
    "un",
    "eq",
    "ueq",
    "olt",
    "ult",
    "ole",
    "ule",
    "sf",
    "ngle",
    "seq",
    "ngl",
    "lt",
    "nge",
    "le",
    "ngt",
)
#: The status register's rounding mode and its flushing to zero.
_MODE = 1 << 24 | 3
_FIRST_ARGUMENT = FIRST_FLOAT + 12


def _get(cpu: Cpu, slot: int, bits: int, paired: bool) -> Word:
    """Registers of 32 bits hold a double in a pair."""
    return cpu.get(slot, 32).below(cpu.get(slot + 1, 32)) if paired and bits == 64 else cpu.get(slot, bits)


def _bit(code: int) -> int:
    """Where the status register has one of the eight condition codes. SLEIGH knows only the first."""
    return 24 + code if code else 23


def _holds(cpu: Cpu, code: int, wanted: bool) -> Word:
    bit = cpu.get(STATUS, 32).bit(_bit(code))
    return bit if wanted else ~bit


def branch_on_code(wanted: bool, likely: bool, cpu: Cpu, code: int, target: int, slot: Meaning) -> None:
    """A branch that is ``likely`` runs its delay slot only if it is taken."""
    condition = _holds(cpu, code, wanted)
    delayed = partial(slot.run, cpu, *slot.operands)
    if likely:
        cpu.fork(condition, delayed, lambda: None, controls=True)
    else:
        delayed()
    cpu.branch(condition, target)


def move_on_code(
    wanted: bool, bits: int | None, cpu: Cpu, target: Register, source: Register, code: int
) -> None:
    """Without ``bits``, of general registers."""
    condition = _holds(cpu, code, wanted)
    for at in (0, 1) if bits == 64 and cpu.layout.pointer_size == 4 else (0,):
        new, old = (read(cpu, Register(each.slot + at)) for each in (source, target))
        write(cpu, Register(target.slot + at), condition.pick(new, old))


def compare(condition: int, bits: int, cpu: Cpu, code: int, a: Register, b: Register) -> None:
    found = Fpu().compare(*(_get(cpu, each.slot, bits, cpu.layout.pointer_size == 4) for each in (a, b)))
    asked = [
        holds for bit, holds in enumerate((found.unordered, found.equal, found.less)) if condition >> bit & 1
    ]
    cpu.put(STATUS, cpu.get(STATUS, 32).insert(_bit(code), reduce(or_, asked, cpu.word(0, 1))))


def set_status(cpu: Cpu, source: Register) -> None:
    word = read(cpu, source).resize(32)
    cpu.doubt(~(word & _MODE).equals(0), CHANGED_MODE)
    cpu.put(STATUS, word)


def promises(command: Command, feature: str) -> bool | None:
    """Library routines are known only as they are with floating registers for both precisions."""
    if feature == "fpu":
        return _FEWER_REGISTERS.isdisjoint(command.macros)
    return announced(command, feature)


def _o32_arguments(call: Call, format: Format, count: int) -> Sequence[Word]:
    """The first two are in floating-point registers, and still take up their integer ones."""
    need_float_registers(call.cpu)
    words = [call.integer(format.bits) for _ in range(count)]
    first = [_get(call.cpu, _FIRST_ARGUMENT + 2 * index, format.bits, True) for index in range(min(count, 2))]
    return first + words[2:]


def _o32_results(call: Call, format: Format, words: Sequence[Word]) -> dict[int, Word]:
    need_float_registers(call.cpu)
    return {
        FIRST_FLOAT + 2 * index + at: half
        for index, word in enumerate(words)
        for at, half in enumerate(word.lanes(32))
    }


def _n64_arguments(call: Call, format: Format, count: int) -> Sequence[Word]:
    cpu, parts = call.cpu, -(-format.bits // 64)
    need_float_registers(cpu)
    # After the address of a result, a long double starts at the next even word.
    first = 2 if format is Format.QUAD and count == 4 else 0
    words = [
        cpu.get(_FIRST_ARGUMENT + at, min(format.bits, 64)) if at < 8 else cpu.argument(at)
        for at in range(first, first + parts * count)
    ]
    return [concatenate(words[at : at + parts], cpu.layout.byte_order) for at in range(0, len(words), parts)]


def _n64_results(call: Call, format: Format, words: Sequence[Word]) -> dict[int, Word]:
    need_float_registers(call.cpu)
    if _in_memory(format, len(words)):
        return stored(call, words)
    order = call.cpu.layout.byte_order
    parts = [words[0].bytes_at(at, 8, order) for at in (0, 8)] if format is Format.QUAD else words
    return {FIRST_FLOAT + 2 * index: part for index, part in enumerate(parts)}


def _in_memory(format: Format, parts: int) -> bool:
    return format is Format.QUAD and parts > 1


O32_FLOATS = FloatAbi({"sf": Format.SINGLE, "df": Format.DOUBLE}, _o32_arguments, _o32_results)
N64_FLOATS = FloatAbi(IEEE_MODES, _n64_arguments, _n64_results, _in_memory, extends_by_sign=True)
