"""Final states, and the conditions that tests put on them."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from enum import Enum
from functools import cached_property, lru_cache

#: An integer, a floating value as ``reals.text_of`` spells it, or for a pointer the location that it
#: points to (``"x"``, ``"a[1]"``).
Value = int | str
#: The values of a test's ``variables``, in their order.
State = tuple[Value, ...]


@dataclass(frozen=True)
class Equals:
    """``variable`` is a register (``0:r0``) or a location (``x``, ``a[1]``, ``s.f``)."""

    variable: str
    value: Value


@dataclass(frozen=True)
class Not:
    part: "Proposition"


@dataclass(frozen=True)
class And:
    parts: tuple["Proposition", ...]


@dataclass(frozen=True)
class Or:
    parts: tuple["Proposition", ...]


@dataclass(frozen=True)
class Same:
    """Two variables have one value.

    Each is a part that compares it with 0, so that whatever checks or renames comparisons covers it too.
    """

    parts: tuple["Proposition", ...]


Proposition = Equals | Not | And | Or | Same
TRUE = And(())
FALSE = Or(())


def all_of(parts: Iterable[Proposition]) -> Proposition:
    found = tuple(parts)
    return found[0] if len(found) == 1 else And(found)


def any_of(parts: Iterable[Proposition]) -> Proposition:
    found = tuple(parts)
    return found[0] if len(found) == 1 else Or(found)


def one_of_states(variables: Sequence[str], states: Iterable[State]) -> Proposition:
    """True of exactly these states."""
    return any_of(all_of(map(Equals, variables, state)) for state in states)


def holds(proposition: Proposition, state: Mapping[str, Value]) -> bool:
    if isinstance(proposition, Equals):
        return state[proposition.variable] == proposition.value
    if isinstance(proposition, Not):
        return not holds(proposition.part, state)
    if isinstance(proposition, Same):
        left, right = variables_of(proposition)
        return state[left] == state[right]
    decisive = isinstance(proposition, Or)
    for part in proposition.parts:
        if (state[part.variable] == part.value if type(part) is Equals else holds(part, state)) == decisive:
            return decisive
    return not decisive


def variables_of(proposition: Proposition) -> list[str]:
    if isinstance(proposition, Equals):
        return [proposition.variable]
    if isinstance(proposition, Not):
        return variables_of(proposition.part)
    found = []
    for part in proposition.parts:
        if type(part) is Equals:
            found.append(part.variable)
        else:
            found += variables_of(part)
    return found


def map_atoms(proposition: Proposition, change: Callable[[Equals], Equals]) -> Proposition:
    if isinstance(proposition, Equals):
        return change(proposition)
    if isinstance(proposition, Not):
        return Not(map_atoms(proposition.part, change))
    return type(proposition)(tuple(map_atoms(part, change) for part in proposition.parts))


@lru_cache(maxsize=1024)
def split_register(variable: str) -> tuple[int | None, str]:
    """``(0, "r0")`` for ``0:r0``, and ``(None, "x")`` for a location."""
    thread, colon, name = variable.partition(":")
    return (int(thread), name) if colon else (None, variable)


def in_state_order(variables: Iterable[str]) -> tuple[str, ...]:
    """Registers by thread, then locations, as herd7 prints them."""

    def key(variable: str) -> tuple[bool, int, str]:
        thread, name = split_register(variable)
        return thread is None, thread or 0, name

    return tuple(sorted(set(variables), key=key))


def sorted_states(states: Iterable[State]) -> list[State]:
    listed = list(states)
    try:
        return sorted(listed)
    except TypeError:  # a pointer is null in some states
        return sorted(listed, key=lambda state: [(isinstance(value, str), value) for value in state])


@lru_cache(maxsize=1024)
def logged(variable: str) -> str:
    """As herd7's logs spell it."""
    return variable if ":" in variable or "[" in variable else f"[{variable}]"


def show(proposition: Proposition, spell: Callable[[str], str] = str) -> str:
    """``spell`` words the variable on the left of each comparison."""
    if isinstance(proposition, Equals):
        return f"{spell(proposition.variable)}={proposition.value}"
    if isinstance(proposition, Not):
        return f"not ({show(proposition.part, spell)})"
    if isinstance(proposition, Same):
        left, right = variables_of(proposition)
        return f"{spell(left)}={right if ':' in right else f'[{right}]'}"
    if not proposition.parts:
        return "true" if isinstance(proposition, And) else "false"
    joint = " /\\ " if isinstance(proposition, And) else " \\/ "
    texts = []
    for part in proposition.parts:
        text = show(part, spell)
        texts.append(f"({text})" if isinstance(part, (And, Or)) and part.parts else text)
    return joint.join(texts)


class Quantifier(Enum):
    EXISTS = "exists"
    NOT_EXISTS = "~exists"
    FORALL = "forall"


@dataclass(frozen=True)
class Condition:
    """A test's last lines: ``locations``, ``filter`` and the quantified proposition."""

    quantifier: Quantifier = Quantifier.FORALL
    proposition: Proposition = TRUE
    locations: tuple[str, ...] = ()
    filter: Proposition | None = None

    def __str__(self) -> str:
        """As herd7's logs have it."""
        return f"{self.quantifier.value} ({show(self.proposition, logged)})"

    @cached_property
    def _shown(self) -> tuple[str, ...]:
        return in_state_order([*self.locations, *variables_of(self.proposition)])

    def shown_variables(self) -> tuple[str, ...]:
        return self._shown

    def observed_variables(self) -> tuple[str, ...]:
        """Those shown, and those that only the filter needs."""
        return in_state_order([*self._shown, *variables_of(self.filter)]) if self.filter else self._shown
