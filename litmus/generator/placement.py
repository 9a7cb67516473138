"""Where a draft's cells lie, and which variables its state records."""

from pycparser import c_ast

from litmus.condition import Value
from litmus.ctyping import Types
from litmus.generator.carriers import POOL, POOL_LENGTH
from litmus.generator.draft import LENT, Cell, Draft, Site, Style
from litmus.syntax.literals import number
from litmus.test import Location
from litmus.tree import clone, declaration
from litmus.types import LONG, Array, CType, Pointer, with_atomic

_ARRAY, _STRUCT = "v", "s"
_NAMED = {Site.STATIC: ["static"], Site.EXTERN: []}


class Placement:
    """A scalar is known by its name. ``state`` has the forbidden execution's value of each recorded one."""

    def __init__(self, draft: Draft) -> None:
        self._together = draft.together and not draft.packed
        self._packed = draft.packed
        self._by_builtins = {cell.name for cell in draft.cells if cell.style is Style.GNU}
        self._scalars: dict[str, Location] = {}
        self._arrays: dict[str, Location] = {}
        self._added: dict[object, str] = {}
        carriers = [cell.carrier for cell in draft.cells if cell.carrier]
        self._types = [clone(each) for each in dict.fromkeys(each.definition for each in carriers) if each]
        self._variables: list[c_ast.Node] = []
        for pointer in (each.type for each in carriers if isinstance(each.type, Pointer)):
            self._arrays[POOL] = Location(POOL, Array(pointer.target, POOL_LENGTH))
        self.state: dict[str, Value] = {f"{_ARRAY}[{at}]": cell.final for at, cell in enumerate(draft.packed)}
        for cell in draft.cells:
            if cell not in draft.packed and cell.site not in LENT:
                self._place(cell)

    def _place(self, cell: Cell) -> None:
        name, ctype = cell.name, declared_type(cell)
        initial = cell.carrier.initial(cell.initial) if cell.carrier else (cell.initial,)
        if cell.site in _NAMED:
            self.define(cell, name, _NAMED[cell.site])
        elif cell.site is Site.ELEMENT:
            self._arrays[self.array_of(cell)] = Location(self.array_of(cell), Array(ctype, 2), initial * 2)
            name = f"{self.array_of(cell)}[1]"
        else:
            self._scalars[name] = Location(name, ctype, initial)
            name = f"{_STRUCT}.{name}" if self._together else name
        final = cell.carrier.final(cell.final) if cell.carrier else {"": cell.final}
        self.state |= {name + path: value for path, value in final.items() if cell.recorded}

    def define(self, cell: Cell, name: str, storage: list[str]) -> None:
        """A variable at file scope."""
        value = cell.carrier.initialiser(cell.initial) if cell.carrier else number(cell.initial)
        decl = declaration(declared_type(cell), name, value if cell.site in _NAMED else None)
        decl.storage = list(storage)
        if cell.qualifier == "volatile" and cell.site in _NAMED:
            decl.type.quals.append("volatile")
        if cell.qualifier == "aligned":
            decl.align = [c_ast.Alignas(number(64))]
        self._variables.append(decl)

    def array_of(self, cell: Cell) -> str:
        return f"{cell.name}s"

    def add(self, purpose: object, prefix: str, ctype: CType, value: int) -> str:
        """A scalar that serves one purpose. Asked again, it gives the same."""
        key = purpose, prefix, ctype, value
        if key not in self._added:
            name = self._added[key] = f"{prefix}{sum(each[0] == prefix for each in self._added.values())}"
            self._scalars[name] = Location(name, ctype, (value,))
        return self._added[key]

    def record(self, name: str, value: int) -> None:
        self.state[f"{_STRUCT}.{name}" if self._together else name] = value

    def address(self, scalar: Cell | str) -> tuple[str, c_ast.Node]:
        """The parameter that leads to it, if one does, and the way from there."""
        if isinstance(scalar, Cell) and scalar in self._packed:
            element = c_ast.ArrayRef(c_ast.ID(_ARRAY), number(self._packed.index(scalar)))
            return _ARRAY, c_ast.UnaryOp("&", element)
        name = scalar.name if isinstance(scalar, Cell) else scalar
        if isinstance(scalar, Cell) and scalar.site is not Site.PARAMETER:
            return "", c_ast.UnaryOp("&", c_ast.ID(name)) if scalar.site in _NAMED else c_ast.ID(name)
        if self._together and name not in self._arrays:
            return _STRUCT, c_ast.UnaryOp("&", c_ast.StructRef(c_ast.ID(_STRUCT), "->", c_ast.ID(name)))
        return name, c_ast.ID(name)

    def finish(self) -> tuple[tuple[Location, ...], tuple[c_ast.Node, ...]]:
        """The test's locations and its prelude."""
        scalars, types = tuple(self._scalars.values()), self._types
        if self._together and scalars:
            members = [declaration(each.type, each.name) for each in scalars]
            for member, each in zip(members, scalars, strict=True):
                # Some targets align a wide plain integer less than its atomics need.
                if each.name in self._by_builtins and each.type.size >= LONG.size:
                    member.align = [c_ast.Alignas(number(each.type.size))]
            types = [*types, c_ast.Decl(None, [], [], [], [], c_ast.Struct("shared", members), None, None)]
            values = tuple(value for each in scalars for value in each.values)
            scalars = (Location(_STRUCT, Types(types).of(types[-1]), values),)
        if self._packed:
            ctype = Array(declared_type(self._packed[0]), len(self._packed))
            scalars = (Location(_ARRAY, ctype, tuple(cell.initial for cell in self._packed)), *scalars)
        return (*scalars, *self._arrays.values()), (*types, *self._variables)


def held_type(cell: Cell) -> CType:
    return cell.carrier.type if cell.carrier else cell.type


def declared_type(cell: Cell) -> CType:
    return with_atomic(held_type(cell), cell.style is Style.ATOMIC)
