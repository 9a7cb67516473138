"""Give an added object of one thread a place. Alias analysis treats each place differently.

Every such object starts as 0, and lives for as long as its thread runs.
"""

from collections.abc import Callable
from typing import NamedTuple

from pycparser import c_ast

from litmus.types import INT, UINT, VOID, Array, CType, Pointer
from transforms.grow import nodes, variables
from transforms.grow.edit import Edit
from transforms.grow.nodes import Node

#: The linker may put another definition in the place of such a function, so callers know nothing of it.
FOREIGN = "__attribute__((weak, noinline))"


class Placed(NamedTuple):
    """``pointee`` and ``path`` are as in a ``Variable``."""

    name: str
    pointee: CType | None = None
    path: int | None = None
    volatile: bool = False

    def address(self) -> Node:
        name = nodes.name(self.name)
        if self.pointee is None:
            return nodes.unary("&", name)
        return name if self.path is None else nodes.unary("&", c_ast.ArrayRef(name, nodes.number(self.path)))


Place = Callable[[Edit, CType], Placed]


def _volatile(edit: Edit, ctype: CType) -> bool:
    """``nodes.declare`` would qualify what a pointer points to."""
    return edit.rng.chance(15) and not isinstance(ctype, Pointer)


def _variable(edit: Edit, stem: str, ctype: CType, scope: list[Node], *storage: str) -> Placed:
    placed = Placed(edit.fresh(stem), volatile=_volatile(edit, ctype))
    declaration = nodes.declare(placed.name, ctype, volatile=placed.volatile)
    declaration.storage = list(storage)
    scope.append(nodes.aligned(declaration, edit.rng.pick((32, 64))) if edit.rng.chance(30) else declaration)
    return placed


def lend(edit: Edit, address: Node) -> Node:
    """A call that does nothing, though the compiler must take it that the address escapes."""
    name, parameter = edit.fresh("lend"), nodes.declare(edit.fresh("a"), Pointer(VOID))
    edit.test.prelude.append(nodes.function(name, VOID, [parameter], nodes.braces(), [FOREIGN]))
    return nodes.call(name, nodes.cast(Pointer(VOID), address))


def location(edit: Edit, ctype: CType) -> Placed:
    target = ctype.element if isinstance(ctype, Array) else ctype
    placed = Placed(edit.fresh("object"), target, volatile=target is ctype and _volatile(edit, ctype))
    variables.add_location(edit, placed.name, ctype)
    edit.thread.parameters[placed.name] = nodes.declare(placed.name, Pointer(target), None, placed.volatile)
    return placed


def local(edit: Edit, ctype: CType) -> Placed:
    return _variable(edit, "local", ctype, edit.thread.head)


def lent(edit: Edit, ctype: CType) -> Placed:
    placed = _variable(edit, "lent", ctype, edit.thread.head)
    edit.thread.head.append(lend(edit, placed.address()))
    return placed


def file_scope(edit: Edit, ctype: CType) -> Placed:
    """Once written it is a named location, which a stress run must reset between two iterations."""
    return _variable(edit, "named", ctype, edit.test.prelude, *edit.rng.pick(((), ("static",))))


def thread_local(edit: Edit, ctype: CType) -> Placed:
    return _variable(
        edit, "tls", ctype, edit.test.prelude, *edit.rng.pick(((), ("static",))), "_Thread_local"
    )


def heap(edit: Edit, ctype: CType) -> Placed:
    placed, thread = Placed(edit.fresh("heap"), ctype), edit.thread
    memory = nodes.call("__builtin_calloc", nodes.number(1), nodes.number(ctype.size))
    thread.head.append(nodes.declare(placed.name, Pointer(ctype), memory))
    thread.tail.append(nodes.call("__builtin_free", placed.address()))
    return placed


def varying(edit: Edit, ctype: CType) -> Placed:
    """Only for a thread without ``jumps``."""
    length, source = edit.rng.between(1, 5), variables.external(edit)
    placed = Placed(edit.fresh("varying"), ctype, edit.rng.below(length))
    declaration = nodes.declare(placed.name, Array(ctype, length))
    mask = nodes.unsigned(UINT.convert(source.value) ^ length)
    declaration.type.dim = nodes.cast(INT, nodes.binary("^", nodes.cast(UINT, source.lvalue()), mask))
    edit.thread.head.append(declaration)
    edit.thread.varying = True
    return placed
