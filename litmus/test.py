"""A C litmus test."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property

from pycparser import c_ast

from litmus.condition import Condition
from litmus.ctyping import Types
from litmus.data_layout import LP64, DataLayout
from litmus.language import C, Language
from litmus.location import Location
from litmus.printer import print_condition, print_head, print_program
from litmus.typed import TypedTree, resolve

__all__ = ["Location", "Test"]


@dataclass(frozen=True, eq=False)
class Test:
    """Nothing changes the syntax trees of a test once it is made. Tests compare by their printed text."""

    name: str
    locations: tuple[Location, ...]
    threads: tuple[c_ast.FuncDef, ...]  # P0, P1, ...
    condition: Condition
    #: File-scope C before the threads: structs, typedefs, helper functions and variables that nothing writes.
    prelude: tuple[c_ast.Node, ...] = ()
    description: str = ""
    info: tuple[tuple[str, str], ...] = ()  # the Key=value lines
    file: str = field(default="", repr=False)
    #: Observed registers that their thread never mentioned: the thread's number, the name and the line.
    unmentioned: tuple[tuple[int, str, int], ...] = field(default=(), repr=False)
    layout: DataLayout = field(default=LP64, repr=False)
    language: Language = field(default=C, repr=False)
    #: Read ``typed``. This field lets ``dataclasses.replace`` pass the work on if the trees stay the same.
    resolved: TypedTree | None = field(default=None, repr=False)

    @cached_property
    def typed(self) -> TypedTree:
        """The types, names and atomic operations of the trees. Raises ``InputError`` if the C is invalid."""
        known = self.resolved
        if (
            known is None
            or (known.prelude, known.types.layout) != (self.prelude, self.layout)
            or tuple(function.node for function in known.threads) != self.threads
        ):
            known = resolve(self.prelude, self.threads, self.layout)
            object.__setattr__(self, "resolved", known)
        return known

    @cached_property
    def variables(self) -> tuple[str, ...]:
        """What a state gives values to, in order."""
        return self.condition.observed_variables()

    @property
    def cautions(self) -> Iterator[str]:
        """What its file may well not mean, though it is valid."""
        for thread, name, line in self.unmentioned:
            yield f"{self.file}:{line}: P{thread} never mentions {name}, which is therefore 0"
        if not self.variables:
            yield f"{self.file}: the test observes no variable, so no state of it can be forbidden"

    @cached_property
    def text(self) -> str:
        head = print_head(self.name, self.description, self.info)
        program = print_program(self.locations, self.prelude, self.threads, Types(self.prelude, self.layout))
        return f"{head}\n\n{program}\n\n{print_condition(self.condition)}\n"

    def __getstate__(self) -> dict[str, object]:
        """Resolving again is quicker than sending the result to another process."""
        return {name: value for name, value in vars(self).items() if name not in ("typed", "resolved")}

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Test) and self.text == other.text

    def __hash__(self) -> int:
        return hash(self.text)
