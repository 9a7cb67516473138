"""A test in the making: a forbidden execution, with the choices of how to write each of its events in C."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from enum import Enum, auto

from litmus.atomics import Kind, Order
from litmus.generator.carriers import Carrier
from litmus.generator.execution import NONE, Access, Execution
from litmus.types import INT, Int

_NAMES = "xyzabdfghijlmn"
_KINDS = {
    Access.STORE: Kind.STORE,
    Access.LOAD: Kind.LOAD,
    Access.UPDATE: Kind.EXCHANGE,
    Access.FENCE: Kind.FENCE,
}
#: In place of a function's name: C's own operators, which on an ``_Atomic`` object are seq_cst.
OPERATOR = "operator"


class Style(Enum):
    ATOMIC = auto()
    GNU = auto()  # a plain type, reached through GCC's builtins
    PLAIN = auto()


class Site(Enum):
    """Where a cell lies."""

    PARAMETER = auto()
    EXTERN = auto()
    STATIC = auto()
    ELEMENT = auto()  # of an array, at an index that only the run knows
    HEAP = auto()
    LOCAL = auto()
    THREAD_LOCAL = auto()


#: One thread makes such a cell, and publishes its address.
LENT = (Site.HEAP, Site.LOCAL, Site.THREAD_LOCAL)


class Callee(Enum):
    INLINED = auto()
    CALLED = auto()
    FOREIGN = auto()  # weak, so that a compiler knows no more of it than of one in another unit


@dataclass(eq=False)
class Cell:
    """A shared scalar. ``chain`` has its writes in coherence order."""

    name: str
    type: Int = INT
    style: Style = Style.ATOMIC
    chain: list["Step"] = field(default_factory=list)
    initial: int = 0
    recorded: bool = False
    carrier: Carrier | None = None  # what it is declared as, in place of ``type``
    site: Site = Site.PARAMETER
    qualifier: str = ""  # of a named variable: volatile or aligned
    owner: int = 0  # the thread that lends it
    lent_late: bool = False  # a step ``publishes`` it, and others borrow it only when they use it
    maker: Callee | None = None  # a helper allocates it, does what comes before that step, and returns it

    @property
    def final(self) -> int:
        return self.chain[-1].written if self.chain else self.initial


@dataclass(eq=False)
class Step:
    """One event. Its values are those of the forbidden execution."""

    kind: Kind
    order: Order  # of a CAS that fails, the failure order
    cell: Cell  # of a fence, one that is in no test
    source: "Step | None" = None  # the write that it reads, unless that is the initial one
    #: Whether the execution is forbidden for what it reads, and for what it writes.
    read_matters: bool = False
    write_matters: bool = False

    function: str = ""  # if empty, the usual one
    operator: str = ""  # of a fetch
    increments: bool = False  # an operator that adds or takes 1 is ``++`` or ``--``
    late_orders: bool = False  # they are known only at run time
    consumes: bool = False  # its acquire is a consume, and the later addresses depend on its result
    neutral: bool = False  # it writes what it read
    fails: bool = False
    weak: bool = False
    retries: bool = False  # a CAS in a loop
    other_order: Order | None = None  # for the way that a CAS does not go
    expected_in_memory: bool = True  # herd7 reads no ``&local``
    #: A cell that holds what the function takes by pointer: a CAS's expected value, or else the new one.
    operand_in: Cell | None = None
    copies: bool = False  # a store of what a load has just found there

    keeps_value: bool = True
    keeps_success: bool = True
    result_type: Int | None = None
    probe: tuple[str, int] | None = None  # only the truth of ``result OPERATOR constant`` is kept
    late_use: bool = False  # the result is recorded in a branch at the thread's end
    guards: bool = False  # the rest of the thread runs only if the result is the execution's
    waits: bool = False  # a guard that tries until it is
    only_if: bool | None = None  # it stands under a condition of this value, which the compiler cannot know
    loop: int = 0  # so many steps, from this one on, stand in a loop that runs once
    indexed: bool = False  # the counter of that loop is added to their addresses
    counted: bool = False  # or to the values that they store
    callee: tuple[Callee, int] | None = None  # so many steps, from this one on, stand in a helper
    publishes: tuple[Cell, ...] = ()  # their addresses are stored just before it

    operand: int = 0
    expected: int = 0
    written: int = 0
    #: For ``operand`` or ``expected``: the type and value of a location that it is loaded and converted from.
    supplies: dict[str, tuple[Int, int]] = field(default_factory=dict)
    dead_copy: "DeadCopy | None" = None

    @property
    def reads(self) -> bool:
        return self.kind not in (Kind.STORE, Kind.CLEAR, Kind.FENCE)

    @property
    def writes(self) -> bool:
        return self.kind not in (Kind.LOAD, Kind.FENCE) and not self.fails

    @property
    def updates(self) -> bool:
        return self.reads and self.writes

    @property
    def read(self) -> int:
        return self.source.written if self.source else self.cell.initial

    @property
    def branches(self) -> bool:
        return self.guards and not self.waits


@dataclass(frozen=True)
class DeadCopy:
    """What stands for a step in the arm of a branch that never runs."""

    step: Step
    first: bool  # that arm comes first
    whole: bool  # the arms hold the whole thread


def fence(order: Order) -> Step:
    return Step(Kind.FENCE, order, Cell(""))


class Draft:
    def __init__(self, execution: Execution) -> None:
        events = [event for thread in execution for event in thread]
        self.cells = [Cell(_NAMES[at]) for at in range(1 + max(event.location for event in events))]
        #: If not empty, these cells are the elements of one array.
        self.packed: list[Cell] = []
        #: Whether all locations are the members of one struct.
        self.together = False
        self.reads_early = False
        self.threads = [
            [
                Step(_KINDS[access], order, self.cells[at]) if at != NONE else fence(order)
                for access, at, _, _, order in thread
            ]
            for thread in execution
        ]
        pairs = list(zip(events, self.steps(), strict=True))
        for event, step in sorted(pairs, key=lambda pair: pair[0].written):
            if step.writes:
                step.cell.chain.append(step)
                step.operand = step.written = event.written
        for event, step in pairs:
            step.source = step.cell.chain[event.read - 1] if event.read > 0 else None
            step.read_matters, step.write_matters = step.reads, step.writes
        for cell in self.cells:
            cell.recorded = len(cell.chain) > 1
        if len(self.threads) == 1 and self.cells:
            # Nothing can disturb a lone thread, but another can see what it wrote on the way.
            self.threads.append([Step(Kind.LOAD, Order.RELAXED, self.cells[0])])

    def steps(self) -> Iterator[Step]:
        return (step for thread in self.threads for step in thread)

    def accesses(self, cell: Cell | None = None) -> list[Step]:
        """Those to one cell, or to any."""
        return [step for step in self.steps() if step.kind is not Kind.FENCE and cell in (None, step.cell)]

    def new_cell(self) -> Cell:
        self.cells.append(Cell(_NAMES[len(self.cells)]))
        return self.cells[-1]

    def make_update(self, step: Step, kind: Kind) -> None:
        """A store also reads the write before it; a load also writes, just after the write that it reads."""
        chain = step.cell.chain
        if not step.reads:
            at = chain.index(step)
            step.source = chain[at - 1] if at else None
        elif not step.writes:
            at = chain.index(step.source) + 1 if step.source else 0
            if at < len(chain) and chain[at].reads and chain[at].source is step.source:
                chain[at].source = step
            chain.insert(at, step)
        step.kind = kind

    def make_plain(self, cell: Cell) -> bool:
        """If only relaxed loads and stores reach the cell, make them plain, and wait for each flag.

        The oracle has to say whether that leaves a race.
        """
        if any(step.order is not Order.RELAXED or step.updates or step.fails for step in self.accesses(cell)):
            return False
        cell.style = Style.PLAIN
        for thread in self.threads:
            for step in thread:
                flag = step.read_matters and step.source is not None and step.cell.style is not Style.PLAIN
                step.guards = flag and step is not thread[-1]
        return True
