"""herd7's X86_64 litmus files, which are in AT&T's syntax, or nearly."""

import re

from targets.arch.x86.integer import BRANCHES, INTEGER
from targets.arch.x86.operands import NAMES, REGISTERS, WIDTHS
from targets.arch.x86.updates import UPDATES
from targets.isa.base import Register, split_operands

_SUFFIXES = {"b": "byte", "w": "word", "l": "dword", "q": "qword"}
_SIZE_NAMES = {bits: name for name, bits in WIDTHS.items()}
_RENAMED = {"jlt": "jl", "jgt": "jg", "ret": "ret.end", "retq": "ret.end"}
_MEMORY = re.compile(r"(?:\w+:)?([-\w]*)\s*[(\[](.*)[)\]]")


def register(name: str) -> tuple[str, Register] | None:
    register = REGISTERS.get(name.lower().removeprefix("%"))
    if not isinstance(register, Register) or register.slot >= len(NAMES):
        return None
    return NAMES[register.slot], Register(register.slot, 64)


def _operand(text: str, size: str) -> str:
    found = _MEMORY.fullmatch(text)
    if not found:
        return text
    base, *index = (part.strip() for part in found[2].split(","))
    return f"{size} ptr [{' + '.join(filter(None, (base, '*'.join(index), found[1])))}]"


def translate(mnemonic: str, operands: str) -> tuple[str, str]:
    name = _RENAMED.get(mnemonic.lower(), mnemonic.lower())
    if name == "lock" or name.startswith("lock;"):
        mnemonic, _, operands = f"{name[len('lock;') :]} {operands}".strip().partition(" ")
        name, operands = translate(mnemonic, operands)
        return f"lock {name}", operands
    texts = split_operands(operands.lower().replace("%", "").replace("$", ""))
    size = next((_SIZE_NAMES[REGISTERS[text].bits] for text in texts if text in REGISTERS), "dword")
    if name not in INTEGER | UPDATES | BRANCHES and name[-1] in _SUFFIXES and name[:-1] in INTEGER | UPDATES:
        name, size = name[:-1], _SUFFIXES[name[-1]]
    texts = [_sized(text, WIDTHS[size]) or _operand(text, size) for text in reversed(texts)]
    # herd7 writes the target of these two first. A compare-exchange has its memory operand there either way.
    if (name == "cmpxchg" and "[" in texts[-1]) or (name == "cmovc" and "[" not in texts[-1]):
        texts.reverse()
    return name, ", ".join(texts)


def _sized(text: str, bits: int) -> str | None:
    """The mnemonic's size counts where the register's is another, as in ``movl (x),%rax``."""
    register = REGISTERS.get(text)
    if not isinstance(register, Register):
        return None
    wanted = Register(register.slot, bits)
    return next(
        (name for name, one in REGISTERS.items() if isinstance(one, Register) and one == wanted), None
    )
