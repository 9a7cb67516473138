"""How far a compiler's code is judged. A level is named after its method."""

from collections.abc import Collection
from dataclasses import dataclass

from targets.arch import ARCHS

#: From the lowest.
_MEANINGS = {
    "compile": "only crashes, hangs and refusals of valid code can show",
    "run": "wrong values show, and a lost order only if the machine reorders",
    "check": "all that the processor's model allows is explored",
}


@dataclass(frozen=True)
class Level:
    name: str
    limit: str  # why it is not higher; empty for the highest

    @property
    def meaning(self) -> str:
        return _MEANINGS[self.name] + (f", since {self.limit}" if self.limit else "")


def level_of(architecture: str, methods: Collection[str]) -> Level | None:
    """That of the highest of the methods that judged something. None if none did."""
    name = next((each for each in reversed(_MEANINGS) if each in methods), None)
    if name is None:
        return None
    if name == "check":
        return Level(name, "")
    row = next((each for each in ARCHS if each.name == architecture), None)
    if not row:
        return Level(name, cannot_judge(architecture))
    return Level(name, "no code was checked" if row.checked else f"c4py has no model of {row}")


def cannot_judge(architecture: str) -> str:
    return f"c4py can neither run nor check code for {architecture}"
