"""The body of one thread as it is being written: its blocks, locals and registers."""

import contextlib
from collections import Counter
from collections.abc import Hashable, Iterator

from pycparser import c_ast

from litmus.generator.callees import Part
from litmus.generator.carriers import POOL
from litmus.generator.draft import Cell
from litmus.generator.placement import Placement
from litmus.syntax.literals import number
from litmus.tree import call, declaration
from litmus.types import INT, CType, Int, with_atomic


class Body:
    def __init__(self, memory: Placement, index: int, reads_early: bool) -> None:
        self.memory, self.index, self._reads_early = memory, index, reads_early
        self._early: dict[str, str] = {}  # the local that holds each opaque value
        self.used: set[str] = set()  # parameters
        self.place, self._runs = 0, True  # of the step in hand
        self._counts = Counter[str]()
        self._hoisted: list[c_ast.Node] = []  # the declarations of what is set inside a block
        self._top: list[c_ast.Node] = []
        self._block = self._top
        self._late: list[c_ast.Node] = []
        #: By place and role: the variable that is set, and its value in the forbidden execution.
        self._results: dict[tuple[int, str], tuple[str, int]] = {}
        self._offsets: list[tuple[str, bool]] = []
        self.counter = ""  # a variable that is 0, and is added to each value that is stored
        #: The blocks that are to become helpers, inner ones first.
        self.callees: list[Part] = []

    def finish(self) -> c_ast.Compound:
        if self._late:
            self.add(c_ast.If(self.opaque("late", "c", 1), c_ast.Compound(self._late), None))
        return c_ast.Compound(self._hoisted + self._top)

    def turn_to(self, place: int, runs: bool) -> None:
        self.place, self._runs = place, runs

    def add(self, statement: c_ast.Node) -> None:
        self._block.append(statement)

    @contextlib.contextmanager
    def nested(self) -> Iterator[c_ast.Compound]:
        """What is added meanwhile goes into this block."""
        outer, self._block = self._block, []
        yield c_ast.Compound(self._block)
        self._block = outer

    @contextlib.contextmanager
    def offset_by(self, variable: str, folds: bool = False) -> Iterator[None]:
        """Meanwhile a zero is added to each cell's address: the variable, or if it ``folds``, ``r ^ r``.

        C carries a dependency through the latter, although any compiler drops it.
        """
        self._offsets.append((variable, folds))
        yield
        self._offsets.pop()

    def fresh(self, prefix: str) -> str:
        self._counts[prefix] += 1
        return f"{prefix}{self._counts[prefix] - 1}"

    def local(self, ctype: CType, value: c_ast.Node) -> str:
        self.add(declaration(ctype, name := self.fresh("t"), value))
        return name

    def address(self, scalar: Cell | str) -> c_ast.Node:
        parameter, address = self.memory.address(scalar)
        self.used.add(parameter)
        for name, folds in self._offsets if isinstance(scalar, Cell) else ():
            zero = c_ast.BinaryOp("^", c_ast.ID(name), c_ast.ID(name)) if folds else c_ast.ID(name)
            address = c_ast.BinaryOp("+", address, zero)
        return address

    def wrapped(self, cell: Cell, number: c_ast.Node) -> c_ast.Node:
        """A number as a value of the cell's type."""
        self.used.update([POOL] if cell.carrier else [])
        return cell.carrier.wrap(number) if cell.carrier else number

    def unwrapped(self, cell: Cell, value: c_ast.Node) -> c_ast.Node:
        if not cell.carrier:
            return value
        self.used.add(POOL)
        # C takes no member of an _Atomic struct, and Clang none of an atomic function's result.
        return cell.carrier.unwrap(c_ast.ID(self.local(cell.carrier.type, value)))

    def lvalue(self, scalar: Cell | str) -> c_ast.Node:
        address = self.address(scalar)
        return address.expr if isinstance(address, c_ast.UnaryOp) else c_ast.UnaryOp("*", address)

    def scalar(self, purpose: Hashable, prefix: str, ctype: CType, value: int) -> str:
        return self.memory.add((self.index, purpose), prefix, ctype, value)

    def opaque(self, purpose: Hashable, prefix: str, value: int) -> c_ast.Node:
        """A value that the compiler cannot know."""
        name = self.scalar(purpose, prefix, INT, value)
        if not self._reads_early:
            return self.lvalue(name)
        if name not in self._early:
            self._early[name] = self.fresh("t")
            self._hoisted.append(declaration(INT, self._early[name], self.lvalue(name)))
        return c_ast.ID(self._early[name])

    def supplied(self, role: str, wanted: Int, ctype: Int, value: int) -> str:
        """The load is atomic so that the compiler converts in a register, and does not narrow the load."""
        source = self.address(self.scalar((self.place, role), "k", with_atomic(ctype, True), value))
        return self.local(wanted, call("atomic_load_explicit", source, c_ast.ID("memory_order_relaxed")))

    def result(self, role: str) -> tuple[str, int] | None:
        return self._results.get((self.place, role))

    def keep(self, role: str, ctype: Int, result: c_ast.Node, value: int, late: bool = False) -> None:
        """Record a result in a register: at once, or in a branch at the thread's end."""
        if not (known := self.result(role)):
            variable = register = self.fresh("r")
            self.memory.state[f"{self.index}:{register}"] = value = value if self._runs else 0
            if late:
                self._hoisted.append(declaration(ctype, register, number(0)))
                variable = self.fresh("t")
                self._late.append(c_ast.Assignment("=", c_ast.ID(register), c_ast.ID(variable)))
            known = self._results[self.place, role] = variable, value
            if self._block is self._top:
                return self.add(declaration(ctype, variable, result))
            self._hoisted.append(declaration(ctype, variable, number(0)))
        return self.add(c_ast.Assignment("=", c_ast.ID(known[0]), result))
