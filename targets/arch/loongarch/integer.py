"""The integer instructions that SLEIGH has wrong, or spells in a way that is slow to follow."""

from collections.abc import Callable
from functools import partial

from targets.arch.loongarch.registers import SLOTS, Operand, read, write
from targets.isa.base import Meaning, Register, Semantics, nothing
from targets.isa.cpu import Cpu
from targets.isa.floating import undefined_if
from targets.isa.word import Word, concatenate

#: Each takes a count that is below its width.
SHIFTS: dict[str, Callable[[Word, Word], Word]] = {
    "sll": Word.__lshift__,
    "srl": Word.__rshift__,
    "sra": Word.shift_signed,
    "rotr": Word.rotate_right,
}
DIVISIONS = {"div": Word.divide, "mod": Word.remainder}


def _compute(
    operation: Callable[..., Word], bits: int, cpu: Cpu, target: Register, *sources: Operand
) -> None:
    write(cpu, target, operation(*(read(cpu, source, bits) for source in sources)))


def shifted(name: str, word: Word, count: Word) -> Word:
    return SHIFTS[name](word, count & word.bits - 1)


def divided(name: str, signed: bool, cpu: Cpu, a: Word, b: Word) -> Word:
    return undefined_if(cpu, b.equals(0), DIVISIONS[name](a, b, signed))


def _divide(name: str, signed: bool, bits: int, cpu: Cpu, target: Register, j: Register, k: Register) -> None:
    """Without a promise, one of 32 bits needs operands that are extended by their signs."""
    a, b = read(cpu, j), read(cpu, k)
    result = divided(name, signed, cpu, a.resize(bits), b.resize(bits))
    if bits == 32 and not cpu.has("div32"):
        first, second = (word.resize(32).resize(64, signed=True).equals(word) for word in (a, b))
        result = undefined_if(cpu, ~(first & second), result)
    write(cpu, target, result)


def _insert(bits: int, cpu: Cpu, target: Register, source: Register, high: int, low: int) -> None:
    mask = (2 << high) - (1 << low)
    write(cpu, target, read(cpu, target, bits) & ~mask | read(cpu, source, bits) << low & mask)


def _pick_bytes(bits: int, cpu: Cpu, target: Register, j: Register, k: Register, count: int) -> None:
    write(cpu, target, read(cpu, j, bits).below(read(cpu, k, bits)).field(bits - 8 * count, bits))


def _jump_and_link(cpu: Cpu, link: Register, base: Register, offset: int) -> None:
    target = read(cpu, base) + offset
    write(cpu, link, cpu.word(cpu.next_address))
    if link.slot:
        cpu.call(target)
    elif base.slot == SLOTS["ra"]:
        cpu.leave(target)
    else:
        cpu.jump(target)


def jump_and_link(link: Operand, base: Operand, offset: Operand) -> Meaning:
    return Meaning(_jump_and_link, (link, base, offset), falls_through=link != Register(0, 64))


def _of_size(size: str, bits: int) -> dict[str, Semantics]:
    return {
        **{
            f"{name}{immediate}.{size}": partial(_compute, partial(shifted, name), bits)
            for name in SHIFTS
            for immediate in ("", "i")
        },
        **{
            f"{name}.{size}{sign}": partial(_divide, name, not sign, bits)
            for name in DIVISIONS
            for sign in ("", "u")
        },
        f"bstrins.{size}": partial(_insert, bits),
        f"bytepick.{size}": partial(_pick_bytes, bits),
        f"ctz.{size}": partial(_compute, Word.trailing_zeros, bits),
    }


INTEGER: dict[str, Semantics] = {
    **_of_size("w", 32),
    **_of_size("d", 64),
    "maskeqz": partial(_compute, lambda a, b: b.choose(a, 0), 64),
    "masknez": partial(_compute, lambda a, b: b.equals(0).choose(a, 0), 64),
    "revh.2w": partial(_compute, lambda a: concatenate(half.reverse(16) for half in a.lanes(32)), 64),
    **dict.fromkeys(("preld", "preldx"), nothing),
}
