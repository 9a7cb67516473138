"""The parts of a test's text, as they are gathered."""

from dataclasses import dataclass, field

from litmus.generator.sweep.features import Row
from litmus.generator.sweep.objects import POOL, Sort, scalars, sort_of
from litmus.types import LONG, Pointer

#: Of a larger struct, the first and the last scalar are observed, and some between.
_MOST_OBSERVED = 5


@dataclass
class Text:
    row: Row
    inits: list[str] = field(default_factory=list)
    parameters: dict[str, str] = field(default_factory=dict)  # each declaration, by name
    prelude: list[str] = field(default_factory=list)
    observed: list[str] = field(default_factory=list)
    #: The pool is a named variable, which a state cannot point into.
    named_pool: bool = False

    def location(self, spelling: str, value: str, name: str = "", suffix: str = "") -> str:
        """Returns its name."""
        name = name or f"k{len(self.inits)}"
        self.inits.append(f"{spelling} {name}{suffix} = {value};")
        self.parameters[name] = f"{spelling}* {name}"
        return name

    def opaque(self, value: int) -> str:
        """An expression whose value no compiler knows."""
        return f"*{self.location('int', str(value))}"

    def observe(self, variable: str, sort: Sort) -> None:
        paths = [path for path, _ in scalars(sort.type)]
        if len(paths) > _MOST_OBSERVED:
            paths = [paths[0], paths[-1], *self.row.rng.sample(paths[1:-1], _MOST_OBSERVED - 2)]
        self.observed += [variable + path for path in paths]


@dataclass
class Thread:
    """Its registers are declared first. In a helper, they are reached ``by_pointer``."""

    text: Text
    number: int
    registers: dict[str, str] = field(default_factory=dict)  # each one's type, by name
    by_pointer: bool = False

    def keep(self, sort: Sort, value: str) -> str:
        """The statement that records a value."""
        if isinstance(sort.type, Pointer) and self.text.named_pool:
            sort, value = sort_of(LONG), f"({value}) - {POOL}"
        name = f"r{len(self.registers)}"
        self.registers[name] = sort.spelling
        self.text.observe(f"{self.number}:{name}", sort)
        return f"{'*' * self.by_pointer}{name} = {value};"
