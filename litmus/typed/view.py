"""What is known of a test's syntax trees once they are checked. Nodes are the keys, by identity."""

from collections.abc import Iterable, Mapping, Sequence, Set
from dataclasses import dataclass
from enum import Enum, auto
from functools import cached_property
from typing import NamedTuple

from pycparser import c_ast

from litmus.atomics import Kind, Operation, Order, Spelling, may_fail_with
from litmus.ctyping import Types
from litmus.initialisers import Initial
from litmus.types import CType, Scalar, Struct


class Storage(Enum):
    FILE = auto()
    STATIC = auto()  # in a function, with the lifetime of a variable at file scope
    PARAMETER = auto()
    LOCAL = auto()


_LASTING = (Storage.FILE, Storage.STATIC)


@dataclass(eq=False, slots=True)
class Variable:
    """One declaration. Two variables of one name are not equal."""

    name: str
    type: CType  # an array parameter is a pointer
    decl: c_ast.Decl
    storage: Storage
    const: bool = False

    @property
    def lasts(self) -> bool:
        """It outlives any call of a function."""
        return self.storage in _LASTING

    @property
    def thread_local(self) -> bool:
        return "_Thread_local" in self.decl.storage


class Atomic(NamedTuple):
    """A call of an atomic function, or a read, assignment, ``++`` or ``--`` of an ``_Atomic`` object."""

    node: c_ast.Node
    name: str  # the function or the operator; empty for a read
    operation: Operation
    type: Scalar | Struct | None  # of the object; None for a fence
    #: The object's address, then the values. For an operator the first is the object itself.
    operands: Sequence[c_ast.Node]
    #: A CAS has two. None stands for one that is worked out at run time.
    orders: tuple[Order | None, ...]
    order_nodes: Sequence[c_ast.Node] = ()  # empty if the orders are implied

    @property
    def kind(self) -> Kind:
        return self.operation.kind

    @property
    def fails_above(self) -> bool:
        """It is a CAS whose failure order is stronger than C allows."""
        if len(self.orders) == 1:
            return False
        success, failure = self.orders
        return success is not None and failure is not None and not may_fail_with(success, failure)

    @property
    def spelling(self) -> Spelling:
        return self.operation.spelling if isinstance(self.node, c_ast.FuncCall) else Spelling.OPERATOR


@dataclass(frozen=True, eq=False)
class Function:
    """A thread, or a helper that has a body."""

    node: c_ast.FuncDef
    returns: CType
    parameters: tuple[Variable, ...]
    outermost: Mapping[str, Variable]  # the parameters and the variables of the outermost block
    locals: tuple[Variable, ...]  # of all blocks, in source order
    atomics: Mapping[c_ast.Node, Atomic]  # inner operations first, otherwise in source order
    callees: Set[str]  # the helpers and library functions that it calls
    jumps: bool  # it has a goto, a switch or a return

    @property
    def name(self) -> str:
        return str(self.node.decl.name)


@dataclass(frozen=True, eq=False)
class TypedTree:
    types: Types
    prelude: Sequence[c_ast.Node]
    threads: tuple[Function, ...]
    helpers: Mapping[str, Function]
    globals: Mapping[str, Variable]
    #: Of each expression, before an array decays, and of each variable's declaration.
    node_types: Mapping[c_ast.Node, CType]
    #: For each name of a variable, and each variable's declaration. Names of constants are not here.
    variables: Mapping[c_ast.Node, Variable]
    #: For each initialised declaration and each compound literal. Parts that are left out are 0.
    initials: Mapping[c_ast.Node, Sequence[Initial]]
    #: Variables that are assigned, stepped or have their address taken, whole or in part. The first holds
    #: no write through a pointer, and the second no array that only decays.
    assigned: Set[Variable]
    addressed: Set[Variable]
    #: The lasting variables that a thread may write: by name, or through an address that is passed on.
    written: Set[Variable]
    #: For each call that allocates, the type that its result is converted to point to.
    allocations: Mapping[c_ast.Node, CType]
    #: The assignments and calls that are statements, so that nothing takes their values.
    statements: Set[c_ast.Node]

    def type_of(self, node: c_ast.Node) -> CType:
        return self.node_types[node]

    @property
    def functions(self) -> tuple[Function, ...]:
        return *self.threads, *self.helpers.values()

    @cached_property
    def lasting(self) -> Sequence[Variable]:
        """The variables at file scope, and then the static ones of the functions."""
        return [*self.globals.values(), *(v for each in self.functions for v in each.locals if v.lasts)]

    @cached_property
    def named_locations(self) -> Sequence[Variable]:
        """The variables that threads share, and name directly."""
        return [each for each in self.lasting if each in self.written and not each.thread_local]

    @cached_property
    def atomics(self) -> Mapping[c_ast.Node, Atomic]:
        return {node: each for function in self.functions for node, each in function.atomics.items()}

    @cached_property
    def uses(self) -> Mapping[Variable, Sequence[c_ast.ID]]:
        """Where each variable is named, apart from its declaration."""
        found: dict[Variable, list[c_ast.ID]] = {variable: [] for variable in self.variables.values()}
        for node, variable in self.variables.items():
            if node is not variable.decl:
                found[variable].append(node)
        return found

    @cached_property
    def reachable(self) -> Set[str]:
        """The functions that a thread calls, directly or through helpers."""
        return called_from(self.threads, self.helpers)


def called_from(functions: Iterable[Function], helpers: Mapping[str, Function]) -> set[str]:
    found: set[str] = set()
    pending = list(functions)
    while pending:
        fresh = pending.pop().callees - found
        found |= fresh
        pending += [helpers[name] for name in fresh if name in helpers]
    return found
