"""Arm as herd7's files spell it, and where herd7 departs from the manual, as it runs them."""

import re
from functools import partial
from pathlib import Path

from targets.arch.arm.conditions import ALWAYS, CONDITIONS
from targets.arch.arm.control import ARM
from targets.arch.arm.meanings import parse
from targets.arch.arm.operands import REGISTERS
from targets.isa.base import Dialect, Meaning, Register, Unsupported, nothing, number
from targets.isa.cpu import Cpu

_OPTIONS = ("sy", "st", "ish", "ishst", "nsh", "nshst", "osh", "oshst")
#: herd7's sets for its barriers. Those with other options are in none.
_BARRIERS = {"dmb sy": "DMB", "dmb ish": "DMB.ISH", "dmb st": "DMB.ST", "dsb sy": "DSB", "dsb st": "DSB.ST"}
TAGS = frozenset(_BARRIERS.values())
#: A test may have more symbolic registers than Arm has real ones, so floating-point ones stand in.
_SPARE = {f"SYMBOLIC{index}": f"s{index}" for index in range(1, 32)}
#: herd7's FP is not R11.
_REGISTERS = {
    **{f"R{index}": f"r{index}" for index in range(13)},
    "IP": "r12",
    "SP": "sp",
    "LR": "lr",
    "FP": "s0",
    **_SPARE,
}
_CONDITIONAL = re.compile(r"(mov[wt]?|ldr|str|and)(eq|ne)")
_BARE_BASE = re.compile(r"^(\w+\s*,)\s*([a-z]\w*)$")


def _register(name: str) -> tuple[str, Register] | None:
    found = _REGISTERS.get(name.upper())
    return (name.upper().replace("IP", "R12"), REGISTERS[found]) if found else None


def _barrier(tags: tuple[str, ...], cpu: Cpu) -> None:
    cpu.fence(*tags)


def _parse(mnemonic: str, operands: str) -> Meaning:
    name, condition = mnemonic.lower(), ALWAYS
    text = re.sub(r"\w+", lambda word: _REGISTERS.get(word[0].upper(), word[0].lower()), operands)
    if name in ("dmb", "dsb"):
        if text and text not in _OPTIONS:
            raise Unsupported
        tag = _BARRIERS.get(f"{name} {text or 'sy'}")
        return Meaning(partial(_barrier, (tag,) if tag else ()))
    if name in ("push", "pop") or (name == "andeq" and len(set(re.findall(r"\w+", text))) == 1):
        return Meaning(nothing)
    if found := _CONDITIONAL.fullmatch(name):
        name, condition = found[1], CONDITIONS.index(found[2])
    if name in ("xor", "eors"):
        name = "eor"
    elif name == "movt":  # it clears the low half
        target, _, half = text.partition(",")
        name, text = "mov", f"{target}, {number(half.strip('# ')) << 16}"
    elif name in ("ldr", "str", "ldrex"):
        text = _BARE_BASE.sub(r"\1 [\2]", text)
    elif name == "ldrd":
        text = re.sub(r"^r(\d+)\s*,(?=\s*\[)", lambda low: f"{low[0]} r{int(low[1]) + 1},", text)
    return parse(ARM, condition, None, name, text)


DIALECT = Dialect(_register, tuple(_SPARE), _parse, Path(__file__).with_name("arm-herd7.cat"))
