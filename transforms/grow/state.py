"""A test while it grows: its syntax trees, with indexes of the places that a step can change."""

from dataclasses import dataclass, field, replace
from enum import Enum, auto
from zlib import crc32

from pycparser import c_ast

from litmus.atomics import OPERATIONS, ORDER_NAMES, Kind, Operation, Order
from litmus.capabilities import Capabilities
from litmus.ctyping import Types
from litmus.data_layout import LP64
from litmus.test import Location, Test
from litmus.types import CType, Int, Pointer
from transforms.grow import nodes
from transforms.grow.nodes import Node

#: Past this many added events the oracle gets slow, so later steps avoid memory in live code.
_MAX_EVENTS = 300


class Role(Enum):
    """What may be done with a variable. Every transform's argument rests on these promises."""

    #: The test's own local. Live code that we add only reads it.
    REGISTER = auto()
    #: The test's own location. Live code that we add never changes its value.
    ORIGINAL = auto()
    #: A local that live code sets to nothing but ``value``. Dead code may overwrite it.
    KNOWN = auto()
    #: A location or a file-scope variable that no code writes, dead code included.
    FIXED = auto()
    #: A location of one thread that no code sets to anything but ``value``.
    STEADY = auto()
    #: A local, or a location of one thread, that holds anything. Its value reaches no other role.
    SCRATCH = auto()
    #: A location of one thread that, between statements, equals the local ``mirror``.
    MIRRORED = auto()
    #: An atomic location of all threads. What is written to it depends on no other location that changes.
    CONTENDED = auto()


@dataclass(slots=True, eq=False)
class Variable:
    """An integer object. In a location, ``pointee`` is what the parameter ``name`` points to, and ``path``
    the member or the index that leads to the integer."""

    name: str
    type: Int
    role: Role
    value: int = 0
    pointee: CType | None = None
    path: str | int | None = None
    volatile: bool = False
    bit_width: int = 0  # of a bit-field
    mirror: str = ""
    #: Of an original location: every access to it, in every thread, is atomic and made through its own name.
    atomic_only: bool = False
    #: Otherwise the pointer or the array ``name`` is a local.
    by_parameter: bool = True
    key: int = field(init=False)

    def __post_init__(self) -> None:
        self.key = crc32(f"{self.name}.{self.path}".encode())

    def lvalue(self, pointer: Node | None = None) -> Node:
        base = pointer or nodes.name(self.name)
        if self.pointee is None:
            return base
        if self.path is None:
            return nodes.unary("*", base)
        if isinstance(self.path, int):
            return c_ast.ArrayRef(base, nodes.number(self.path))
        return c_ast.StructRef(base, "->", nodes.name(self.path))

    def address(self) -> Node:
        if self.pointee is not None and self.path is None:
            return nodes.name(self.name)
        return nodes.unary("&", self.lvalue())

    def parameter(self) -> Node:
        assert self.pointee is not None
        return nodes.declare(self.name, Pointer(self.pointee), volatile=self.volatile)


@dataclass(slots=True, eq=False)
class Thread:
    test: "GrowingTest"
    index: int
    definition: Node
    parameters: dict[str, Node]
    #: Every name that the test's own code declares or uses in this thread.
    names: set[str] = field(default_factory=set)
    #: The names of those variables, other than locations, that another thread may reach.
    shared: set[str] = field(default_factory=set)
    #: It has a variable-length array, with which a thread may have no label and no jump.
    varying: bool = False
    #: It has a label, a switch or a return.
    jumps: bool = False
    #: The declarations of the test's own locals, in any block.
    locals: dict[str, Node] = field(default_factory=dict)
    #: The test's own variables that cannot be passed on to a function under their names.
    pinned: set[str] = field(default_factory=set)
    #: The statements of the outermost block that the test came with, and its end.
    first_sites: list["Site"] = field(default_factory=list)
    sites: list["Site"] = field(default_factory=list)
    #: The atomic calls that the test came with.
    first_accesses: list["Access"] = field(default_factory=list)
    #: Declarations that go before everything else, so that they are in scope everywhere.
    head: list[Node] = field(default_factory=list)
    #: Statements that go after everything else.
    tail: list[Node] = field(default_factory=list)
    #: Plain integers of the outermost block, in the order of their declarations.
    registers: list[Variable] = field(default_factory=list)
    originals: list[Variable] = field(default_factory=list)
    #: The types of the test's own unqualified integer locals, in any block.
    local_types: dict[str, Int] = field(default_factory=dict)
    pools: dict[str, list[Variable]] = field(default_factory=dict)
    #: No thread of the test, as it came, has a seq_cst operation.
    without_seq_cst: bool = False
    #: A register that the state shows, if the thread has one and always runs to its end.
    witness: Variable | None = None
    #: A failed check can be made to show: through the witness, or else by a trap.
    reports: bool = False
    #: The local that is non-zero once a check has failed.
    failure_flag: str = ""


@dataclass(slots=True, eq=False)
class Block:
    """A compound statement that takes new statements. The last of its ``sites`` is its end."""

    thread: Thread
    node: Node
    dead: bool = False
    #: The test's own code may run it any number of times.
    spins: bool = False
    #: Otherwise it runs at most this often.
    trips: int = 1
    depth: int = 0
    in_loop: bool = False
    in_switch: bool = False
    sites: list["Site"] = field(default_factory=list)


@dataclass(slots=True, eq=False)
class Site:
    """A statement, and the point just before it. The end of a block is a site with no statement."""

    key: str
    block: Block
    node: Node | None
    #: The key of the nearest site that the test came with.
    origin: str
    #: How many of the thread's ``registers`` are in scope.
    rank: int = 0
    #: It lies between two of the thread's original accesses, where a barrier would hide a reordering.
    in_window: bool = False
    #: It can go inside another statement: no jump leaves it and no name that it declares is lost.
    movable: bool = False
    #: It can be copied: it holds no label and no block.
    leaf: bool = False
    blocks: tuple[Block, ...] = ()

    @property
    def site(self) -> "Site":
        return self

    @property
    def statement(self) -> Node:
        assert self.node is not None
        return self.node


@dataclass(slots=True, eq=False)
class Access:
    """A call of an atomic function. ``variable`` is its object, where that is known."""

    key: str
    site: Site
    call: Node
    operation: Operation
    variable: Variable | None
    original: bool = False
    volatile: bool = False
    #: Its pointer is no longer the variable's own address.
    aliased: bool = False
    #: The call is no longer in the thread.
    gone: bool = False

    @property
    def function(self) -> str:
        return str(self.call.name.name)

    @property
    def kind(self) -> Kind:
        return self.operation.kind

    @property
    def arguments(self) -> list[Node]:
        return self.call.args.exprs if self.call.args else []

    @property
    def operands(self) -> list[Node]:
        return self.arguments[: self.operation.operands]

    @property
    def orders(self) -> tuple[Order, ...]:
        """Empty if they are computed at run time."""
        operation = self.operation
        if not operation.orders:
            return (operation.implied,) * (2 if operation.kind is Kind.CAS else 1)
        found = []
        for argument in self.arguments[-operation.orders :]:
            if not isinstance(argument, c_ast.ID) or argument.name not in ORDER_NAMES:
                return ()
            found.append(ORDER_NAMES[argument.name])
        return tuple(found)

    def become(self, function: str, *arguments: Node) -> None:
        self.call.name = nodes.name(function)
        self.operation = OPERATIONS.get(function, self.operation)  # a helper makes the same call
        self.call.args = c_ast.ExprList(list(arguments)) if arguments else None


@dataclass(slots=True, eq=False)
class GrowingTest:
    source: Test
    capabilities: Capabilities
    locations: dict[str, Location]
    prelude: list[Node]
    threads: list[Thread] = field(default_factory=list)
    #: Every name in the source, which no new name may equal.
    taken: set[str] = field(default_factory=set)
    blocks: list[Block] = field(default_factory=list)
    sites: list[Site] = field(default_factory=list)
    dead_sites: list[Site] = field(default_factory=list)
    accesses: list[Access] = field(default_factory=list)
    anchors: dict[str, Site | Access] = field(default_factory=dict)
    #: Variables that all threads may use.
    pools: dict[str, list[Variable]] = field(default_factory=dict)
    #: For each location whose every use is the object of an atomic call: those calls.
    direct: dict[str, list[Access]] = field(default_factory=dict)
    #: No step has added code yet, so nothing but the test's own code depends on a location's type.
    pristine: bool = True
    #: An upper estimate of the memory events that were added to live code.
    events: int = 0

    @property
    def at_event_limit(self) -> bool:
        return self.events > _MAX_EVENTS

    def add_site(self, site: Site) -> Site:
        self.anchors[site.key] = site
        self.sites.append(site)
        site.block.thread.sites.append(site)
        if site.block.dead:
            self.dead_sites.append(site)
        return site

    def add_access(self, access: Access) -> None:
        self.anchors[access.key] = access
        self.accesses.append(access)

    def finish(self, name: str) -> Test:
        """The grown test. It takes the trees over, so the program must not change after this."""
        for block in self.blocks:
            block.node.block_items = [site.node for site in block.sites if site.node is not None]
        for thread in self.threads:
            body = thread.definition.body
            body.block_items = [*thread.head, *body.block_items, *thread.tail]
            if thread.parameters:
                thread.definition.decl.type.args = c_ast.ParamList(list(thread.parameters.values()))
        locations = tuple(self.locations.values())
        if self.source.layout != LP64:  # in which the rules make their types
            types = Types(self.prelude, self.source.layout)
            locations = tuple(replace(each, type=types.adopted(each.type, {})) for each in locations)
        threads = tuple(thread.definition for thread in self.threads)
        self._unlink()
        return replace(
            self.source,
            name=name,
            locations=locations,
            threads=threads,
            prelude=tuple(self.prelude),
            file="",
            resolved=None,
        )

    def _unlink(self) -> None:
        """The indexes refer to each other in circles, which would keep the trees until a collection."""
        for block in self.blocks:
            block.sites.clear()
        for site in self.sites:
            site.blocks = ()
        for thread in self.threads:
            del thread.test, thread.sites, thread.first_sites, thread.first_accesses
