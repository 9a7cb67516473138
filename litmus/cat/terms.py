"""A memory model after parsing: checks over a graph of set and relation terms."""

from dataclasses import dataclass
from enum import Enum, auto

#: What every execution provides. ``co`` is transitive; ``loc``, ``int`` and ``si`` (same instruction) are
#: reflexive on the events that they relate. An initial write is in no thread. An update is a read and a
#: write joined by ``rmw``; ``amo`` is the part of ``rmw`` that comes from a single instruction.
#: A ``pick-`` dependency passes through the condition of an instruction that selects a value, as Arm's do.
BASE_RELATIONS = frozenset(
    {"po", "rf", "co", "loc", "int", "si", "rmw", "amo"}
    | {"addr", "data", "ctrl", "pick-addr", "pick-data", "pick-ctrl"}
)
BASE_SETS = frozenset({"_", "R", "W", "F", "IW"})
#: The tags of C events. Both halves of an update are in ``RMW`` and carry its order. ``A`` holds the atomic
#: accesses and the fences, ``NA`` the plain accesses and the initial writes. ``CON`` is always empty.
C_TAGS = frozenset({"RMW", "A", "NA", "RLX", "CON", "ACQ", "REL", "ACQ_REL", "SC"})


class Op(Enum):
    BASE = auto()  # a base set, a tag or a base relation, by ``name``
    EMPTY = auto()
    UNION = auto()
    INTERSECTION = auto()
    DIFFERENCE = auto()  # also the complement, as a difference from ``_`` or ``_ * _``
    SEQUENCE = auto()
    PRODUCT = auto()  # of two sets
    INVERSE = auto()
    CLOSURE = auto()  # transitive; ``r?`` is ``r | [_]`` and ``r*`` is ``r+ | [_]``
    IDENTITY = auto()  # ``[S]``
    DOMAIN = auto()
    RANGE = auto()
    RECURSIVE = auto()  # a ``let rec`` name; ``Model.fixpoints`` has its definition


@dataclass(frozen=True, eq=False)
class Term:
    """Terms are shared, so equal ones are the same object. An operator has one argument or two."""

    op: Op
    is_set: bool
    args: tuple["Term", ...] = ()
    name: str = ""


class Demand(Enum):
    ACYCLIC = "acyclic"
    IRREFLEXIVE = "irreflexive"
    EMPTY = "empty"


class Role(Enum):
    AXIOM = auto()  # an execution that fails it is forbidden
    UNDEFINED = auto()  # ``undefined_unless``: an allowed execution that fails it makes the test racy
    FLAG = auto()  # ``flag``: an allowed execution that passes it raises the flag


@dataclass(frozen=True)
class Check:
    name: str
    role: Role
    demand: Demand
    negated: bool  # ``~empty r``
    term: Term

    def __hash__(self) -> int:
        return hash(self.term)  # checks are hashed for every search, and enums are slow at that


#: One ``let rec ... and ...``: each RECURSIVE term with its definition. The meaning is the least fixed
#: point. A definition is monotone in its group's names and refers to no later or enclosing group.
Fixpoint = tuple[tuple[Term, Term], ...]


@dataclass(frozen=True, eq=False)
class Model:
    name: str
    digest: str  # of the text, includes and all: a key for caches
    checks: tuple[Check, ...]
    fixpoints: tuple[Fixpoint, ...]
    names: dict[str, Term]  # the top-level ``let`` names, for explanations
    file: str = ""
