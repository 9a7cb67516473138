"""Branches, calls and register windows. SLEIGH tests a branch's condition only after its delay slot."""

import re
from collections.abc import Callable, Sequence
from functools import partial, reduce
from operator import or_

from targets.arch.sparc.registers import (
    DEPTH,
    FIRST_SAVED,
    GENERAL,
    SLOTS,
    Operand,
    Sum,
    parse_operand,
    parse_sum,
    read,
    write,
)
from targets.isa.base import Instruction, Meaning, Register, Unsupported, number, signed
from targets.isa.cpu import Cpu
from targets.isa.pcode import Delayed
from targets.isa.word import Word

LINK = SLOTS["o7"]
#: A call leaves its own address, so a return goes past that and the delay slot.
CALL_BYTES = 8
_OUTS, _LOCALS, _INS = (range(first, first + 8) for first in (8, 16, 24))
_MOST_WINDOWS = 48
_ZERO = Register(0, 64)

_Test = Callable[[Cpu], Word]
#: Each takes what gives a flag by its letter. They are in the order of their numbers, from 1.
_ON_FLAGS: dict[str, Callable[[Callable[[str], Word]], Word]] = {
    "e": lambda flag: flag("z"),
    "le": lambda flag: flag("z") | flag("n") ^ flag("v"),
    "l": lambda flag: flag("n") ^ flag("v"),
    "leu": lambda flag: flag("c") | flag("z"),
    "cs": lambda flag: flag("c"),
    "neg": lambda flag: flag("n"),
    "vs": lambda flag: flag("v"),
}
_OPPOSITES = dict(zip(("ne", "g", "ge", "gu", "cc", "pos", "vc"), _ON_FLAGS, strict=True))
_CONDITIONS = ("n", *_ON_FLAGS, "a", *_OPPOSITES)
#: What each condition on a register is, as one on its difference from zero.
_ON_REGISTER = {"z": "e", "lez": "le", "lz": "l", "nz": "ne", "gz": "g", "gez": "ge"}
#: The values of a floating-point condition code: equal, less, greater and unordered.
_ORDERINGS = "elgu"


def _holds(name: str, flag: Callable[[str], Word]) -> Word:
    return _ON_FLAGS[name](flag) if name in _ON_FLAGS else ~_ON_FLAGS[_OPPOSITES[name]](flag)


def _on_codes(name: str, width: str, cpu: Cpu) -> Word:
    return _holds(name, lambda letter: cpu.get(SLOTS[f"{width}_{letter}f"], 1))


def _on_difference(name: str, bits: int, left: Operand, right: Operand, cpu: Cpu) -> Word:
    a, b = read(cpu, left).resize(bits), read(cpu, right).resize(bits)
    sign = (a - b).sign
    flags = {"z": a.equals(b), "n": sign, "v": a.less(b) ^ sign, "c": a.less(b, signed=False)}
    return _holds(name, flags.__getitem__)


def _on_ordering(name: str, slot: int, cpu: Cpu) -> Word:
    letters = {"ne": "lgu", "o": "elg"}.get(name, name)
    return reduce(or_, (cpu.get(slot, 8).equals(_ORDERINGS.index(letter)) for letter in letters))


def _run(cpu: Cpu, slot: Meaning) -> None:
    slot.run(cpu, *slot.operands)


def _always(cpu: Cpu, target: int, slot: Meaning) -> None:
    _run(cpu, slot)
    cpu.jump(target)


def _branch(test: _Test, cpu: Cpu, target: int, slot: Meaning) -> None:
    condition = test(cpu)
    _run(cpu, slot)
    cpu.branch(condition, target)


def _annulling(test: _Test, cpu: Cpu, target: int, slot: Meaning) -> None:
    cpu.fork(test(cpu), partial(_always, cpu, target, slot), lambda: None, controls=True)


def _link(cpu: Cpu, to: Operand, link: Register, slot: Meaning) -> Word:
    target = read(cpu, to)
    write(cpu, link, cpu.word(cpu.address))
    _run(cpu, slot)
    return target


def _call(cpu: Cpu, to: Operand, link: Register, slot: Meaning) -> None:
    target = _link(cpu, to, link, slot)
    if target.known != cpu.next_address:  # that one only asks for its own address
        cpu.call(target)


def _jump(cpu: Cpu, to: Operand, link: Register, slot: Meaning) -> None:
    target = _link(cpu, to, link, slot)
    cpu.jump(to if isinstance(to, int) else target)


def _return(restores: bool, cpu: Cpu, to: Sum, slot: Meaning) -> None:
    target = read(cpu, to)
    if restores:
        _restore(cpu)
    _run(cpu, slot)
    cpu.leave(target)


def _move(cpu: Cpu, sources: Sequence[int], targets: Sequence[int]) -> None:
    for source, target in zip(sources, targets, strict=True):
        cpu.put(target, cpu.get(source))


def _turn(cpu: Cpu, step: int) -> range:
    """The slots for the locals and ins of the outer of the two windows. They are never spilled."""
    depth = cpu.get(DEPTH).known
    if depth is None or not 0 <= depth + step <= _MOST_WINDOWS:
        raise Unsupported("the register windows are unbalanced")
    cpu.put(DEPTH, cpu.word(depth + step))
    first = FIRST_SAVED + 16 * min(depth, depth + step)
    return range(first, first + 16)


def _save(cpu: Cpu, a: Register, b: Operand, target: Register) -> None:
    total = read(cpu, a) + read(cpu, b)
    _move(cpu, (*_LOCALS, *_INS), _turn(cpu, 1))
    _move(cpu, _OUTS, _INS)
    cpu.forget(*_OUTS, *_LOCALS)
    write(cpu, target, total)


def _restore(cpu: Cpu, a: Register = _ZERO, b: Operand = 0, target: Register = _ZERO) -> None:
    total, saved = read(cpu, a) + read(cpu, b), _turn(cpu, -1)
    _move(cpu, _INS, _OUTS)
    _move(cpu, saved, (*_LOCALS, *_INS))
    cpu.forget(*saved)
    write(cpu, target, total)


WINDOWS = {"save": _save, "restore": _restore}


def _test(kind: str, name: str, operand: str) -> _Test:
    if kind == "br":
        return partial(_on_difference, _ON_REGISTER[name], 64, parse_operand(operand), 0)
    if kind == "fb":
        return partial(_on_ordering, name, SLOTS[operand.removeprefix("%") or "fcc0"])
    return partial(_on_codes, name, "x" if operand == "%xcc" else "i")


def transfer(mnemonic: str, operands: str) -> Meaning | None:
    """None if it is no branch, call or return."""
    if found := re.fullmatch(r"(fb|br|bp(?!os)|b)(\w{1,3})(,a)?(,p[tn])?", mnemonic):
        kind, name, annuls, _ = found.groups()
        operand, _, last = operands.rpartition(",")
        if name == "n":
            raise Unsupported
        target = number(last)
        if name != "a":
            run = partial(_annulling if annuls else _branch, _test(kind, name, operand))
            return Delayed(run, (target,), target=target)
        if annuls:
            return Meaning(lambda cpu: cpu.jump(target), falls_through=False, target=target)
        return Delayed(_always, (target,), False, target)
    if mnemonic in ("ret", "retl", "return"):
        to = parse_sum(operands or f"{'o7' if mnemonic == 'retl' else 'i7'}+{CALL_BYTES}")
        return Delayed(partial(_return, mnemonic == "return"), (to,), False)
    if mnemonic == "call":
        return Delayed(_call, (number(operands), Register(LINK, 64)))
    if mnemonic == "jmpl":
        address, _, link = operands.partition(",")
        calls = link == "o7"
        return Delayed(_call if calls else _jump, (parse_sum(address), parse_operand(link or "g0")), calls)
    return None


def with_tail_call(instruction: Instruction) -> Instruction:
    """A call does not come back if its delay slot replaces the return address."""
    run, operands, _, _ = instruction.meaning
    if run is not _call or not re.search(r"; (restore|(?!cmp).*,o7$)", instruction.text):
        return instruction
    target = operands[0] if isinstance(operands[0], int) else None
    return instruction._replace(meaning=Meaning(_jump, operands, False, target))


def compare_and_branch(word: int, address: int) -> Instruction | None:
    """SPARC T4's branch without a delay slot, which SLEIGH lacks."""
    if word & 0xD1C0_0000 != 0x10C0_0000 or not word >> 25 & 7:
        return None
    name, wide, left = _CONDITIONS[word >> 26 & 8 | word >> 25 & 7], word >> 21 & 1, GENERAL[word >> 14 & 31]
    right = str(signed(word, 5)) if word >> 13 & 1 else GENERAL[word & 31]
    target = address + 4 * signed(word >> 11 & 0x300 | word >> 5 & 0xFF, 10)
    test = partial(_on_difference, name, 32 << wide, parse_operand(left), parse_operand(right))
    meaning = Meaning(lambda cpu: cpu.branch(test(cpu), target), target=target)
    return Instruction(address, 4, f"c{'wx'[wide]}b{name} {left},{right},{target:#x}", meaning)
