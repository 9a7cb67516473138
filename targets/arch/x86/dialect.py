"""herd7's litmus files: X86_64 in AT&T's syntax, or nearly, and X86 in Intel's."""

import re

from targets.arch.x86.integer import BRANCHES, INTEGER
from targets.arch.x86.operands import NAMES, REGISTERS, WIDTHS
from targets.arch.x86.updates import UPDATES
from targets.isa.base import Register, split_operands

_SUFFIXES = {"b": "byte", "w": "word", "l": "dword", "q": "qword"}
_SIZE_NAMES = {bits: name for name, bits in WIDTHS.items()}
_RENAMED = {"jlt": "jl", "jgt": "jg", "ret": "ret.end", "retq": "ret.end"}
_MEMORY = re.compile(r"(?:\w+:)?([-\w]*)\s*[(\[](.*)[)\]]")


def register_64(name: str) -> tuple[str, Register] | None:
    register = REGISTERS.get(name.lower().removeprefix("%"))
    if not isinstance(register, Register) or register.slot >= len(NAMES):
        return None
    return NAMES[register.slot], Register(register.slot, 64)


def register_32(name: str) -> tuple[str, Register] | None:
    register = REGISTERS.get(name.lower())
    return (name.upper(), register) if isinstance(register, Register) and register.bits == 32 else None


def _operand(text: str, size: str) -> str:
    found = _MEMORY.fullmatch(text)
    if not found:
        return text
    base, *index = (part.strip() for part in found[2].split(","))
    return f"{size} ptr [{' + '.join(filter(None, (base, '*'.join(index), found[1])))}]"


def translate(bits: int, mnemonic: str, operands: str) -> tuple[str, str]:
    """To capstone's spelling."""
    name = _RENAMED.get(mnemonic.lower(), mnemonic.lower())
    if name == "lock" or name.startswith("lock;"):
        mnemonic, _, operands = f"{name[len('lock;') :]} {operands}".lstrip("; ").partition(" ")
        name, operands = translate(bits, mnemonic, operands)
        return f"lock {name}", operands
    texts = split_operands(operands.lower().replace("%", "").replace("$", ""))
    name, texts = (_from_att if bits == 64 else _from_intel)(name, texts)
    return name, ", ".join(texts)


def _from_intel(name: str, texts: list[str]) -> tuple[str, list[str]]:
    """Only a move has a size, which is that of its access."""
    if name[:-1] == "mov" and name[-1] in _SUFFIXES:
        return "mov", [_operand(text, _SUFFIXES[name[-1]]) for text in texts]
    return name, [_operand(text, "dword") for text in texts]


def _from_att(name: str, texts: list[str]) -> tuple[str, list[str]]:
    size = next((_SIZE_NAMES[REGISTERS[text].bits] for text in texts if text in REGISTERS), "dword")
    if name not in INTEGER | UPDATES | BRANCHES and name[-1] in _SUFFIXES and name[:-1] in INTEGER | UPDATES:
        name, size = name[:-1], _SUFFIXES[name[-1]]
    texts = [_sized(text, WIDTHS[size]) or _operand(text, size) for text in reversed(texts)]
    # herd7 writes the target of these two first. A compare-exchange has its memory operand there either way.
    if (name == "cmpxchg" and "[" in texts[-1]) or (name == "cmovc" and "[" not in texts[-1]):
        texts.reverse()
    return name, texts


def _sized(text: str, bits: int) -> str | None:
    """The mnemonic's size counts where the register's is another, as in ``movl (x),%rax``."""
    register = REGISTERS.get(text)
    if not isinstance(register, Register):
        return None
    wanted = Register(register.slot, bits)
    return next(
        (name for name, one in REGISTERS.items() if isinstance(one, Register) and one == wanted), None
    )
