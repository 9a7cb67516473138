"""How far a compiler's code is judged. A level is named after its method, but for a check of IR."""

from collections.abc import Collection
from dataclasses import dataclass

from targets.arch import ARCHS
from targets.compilers.compiler import Compiler

#: From the lowest.
_MEANINGS = {
    "compile": "only crashes, hangs and refusals of valid code can show",
    "run": "wrong values show, and a lost order only if the machine reorders",
    "check": "all that the processor's model allows is explored",
}
_IR = " (LLVM IR)"
_IR_MEANING = "all that LLVM's memory model allows the IR is explored, and no back end is judged"


@dataclass(frozen=True)
class Level:
    name: str
    limit: str  # why it is not higher; empty for the highest

    @property
    def meaning(self) -> str:
        return _MEANINGS.get(self.name, _IR_MEANING) + (f", since {self.limit}" if self.limit else "")


def architecture_of(compiler: Compiler) -> str:
    """What it gives code for, as a campaign stores it."""
    return compiler.arch.name + (_IR if compiler.emits_ir else "")


def level_of(architecture: str, methods: Collection[str]) -> Level | None:
    """That of the highest of the methods that judged something. None if none did."""
    name = next((each for each in reversed(_MEANINGS) if each in methods), None)
    if name is None:
        return None
    if architecture.endswith(_IR):
        return Level("ir", "the command stops at IR") if name == "check" else Level(name, "no IR was checked")
    if name == "check":
        return Level(name, "")
    row = next((each for each in ARCHS if each.name == architecture), None)
    if not row:
        return Level(name, cannot_judge(architecture))
    return Level(name, "no code was checked" if row.checked else f"c4py has no model of {row}")


def cannot_judge(architecture: str) -> str:
    return f"c4py can neither run nor check code for {architecture}"
