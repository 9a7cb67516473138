"""Match a C initialiser with the parts of the object that it sets (C11 6.7.9)."""

from collections.abc import Callable, Iterator
from typing import NamedTuple

from pycparser import c_ast

from litmus.ctyping import Types, error_at
from litmus.library import FLAG
from litmus.types import (
    Array,
    CType,
    Member,
    Scalar,
    Struct,
    declare,
    fields,
    is_complex,
    with_atomic,
)


class Initial(NamedTuple):
    """``part`` is a scalar, or a struct that gets another's value. Its name is its path in the object."""

    part: Member
    value: c_ast.Node


def match_initialiser(
    ctype: CType, init: c_ast.Node, types: Types, type_of: Callable[[c_ast.Node], CType | None]
) -> list[Initial]:
    """Each part is named at most once. ``type_of`` is called once for each value, in source order."""
    whole = Member("", ctype, 0)
    if type(init) is c_ast.InitList:
        matcher = _Matcher(ctype, types, type_of)
        matcher.braces(whole, init)
        return list(matcher.found.values())
    if ctype is not FLAG or not _is_flag_init(init):
        type_of(init)
    if isinstance(ctype, Array):
        raise error_at(init, "an array needs a list in braces as its initialiser, with no string in it")
    return [Initial(whole, init)]


def initialised(
    ctype: CType, init: c_ast.Node, types: Types, path: str = ""
) -> Iterator[tuple[str, Scalar, c_ast.Node]]:
    """The path and type of each scalar that ``init`` gives a value, if none of its values is a struct."""
    for part, value in match_initialiser(ctype, init, types, lambda _: None):
        if isinstance(part.type, Scalar):
            yield path + part.name, part.type, value
        elif is_complex(part.type):
            paired = type(value) is c_ast.FuncCall and getattr(value.name, "name", "").startswith("CMPLX")
            given = value.args.exprs if paired and value.args and len(value.args.exprs) == 2 else [value]
            for field, each in zip(fields(part.type, path + part.name), given, strict=False):
                yield field.path, field.type, each
        else:
            raise error_at(value, f"'{declare(part.type)}' needs a list in braces as its initialiser")


def _is_flag_init(node: c_ast.Node) -> bool:
    return type(node) is c_ast.ID and node.name == "ATOMIC_FLAG_INIT"


def _length(ctype: CType) -> int:
    if isinstance(ctype, Struct):
        return 0 if ctype.complex else len(ctype.members)
    return ctype.length if isinstance(ctype, Array) else 0


def _following(outer: Member, index: int) -> tuple[Member, int]:
    """A union is done after one member."""
    return outer, _length(outer.type) if isinstance(outer.type, Struct) and outer.type.union else index + 1


def _are_alike(given: CType, wanted: CType) -> bool:
    return isinstance(given, Struct) and with_atomic(given, False) == with_atomic(wanted, False)


def _child(outer: Member, index: int) -> Member:
    ctype = outer.type
    if isinstance(ctype, Array):
        return Member(f"{outer.name}[{index}]", ctype.element, outer.offset + index * ctype.element.size)
    assert isinstance(ctype, Struct)
    own = ctype.members[index]
    return Member(f"{outer.name}.{own.name}", own.type, outer.offset + own.offset, own.unit, own.shift)


class _Matcher:
    def __init__(self, ctype: CType, types: Types, type_of: Callable[[c_ast.Node], CType | None]) -> None:
        self.ctype, self.types, self.type_of = ctype, types, type_of
        self.found: dict[str, Initial] = {}
        #: The paths of the arrays and structs of which some part has a value.
        self.begun: set[str] = set()
        #: By its path, the member of each union that has a value.
        self.chosen: dict[str, int] = {}

    def braces(self, whole: Member, init: c_ast.InitList) -> None:
        if not _length(whole.type):
            self._scalar_braces(whole, init)
            return
        if whole.name in self.begun or whole.name in self.found:
            raise self._twice(whole, init)
        self.begun.add(whole.name)
        # The way to the next part: each array or struct that is open, with an index into it.
        way = [(whole, 0)]
        for item in init.exprs:
            if isinstance(item, c_ast.NamedInitializer):
                way, item = self._designated(whole, item), item.expr
            while way[-1][1] == _length(way[-1][0].type):
                way.pop()
                if not way:
                    raise self._excess(item)
                way[-1] = _following(*way[-1])
            part = _child(*way[-1])
            self._choose(way, item)
            if isinstance(item, c_ast.InitList):
                self.braces(part, item)
            elif _is_flag_init(item) and part.type is FLAG:
                self._set(part, item)
            else:
                given = self.type_of(item)
                while _length(part.type) and not (given and _are_alike(given, part.type)):
                    if isinstance(part.type, Array) and getattr(item, "type", None) == "string":
                        raise error_at(item, "a string cannot initialise an array here: list the values")
                    way.append((self._open(part, item), 0))
                    self._choose(way, item)
                    part = _child(part, 0)
                self._set(part, item)
            way[-1] = _following(*way[-1])

    def _choose(self, way: list[tuple[Member, int]], place: c_ast.Node) -> None:
        for outer, index in way:
            is_union = isinstance(outer.type, Struct) and outer.type.union
            if is_union and self.chosen.setdefault(outer.name, index) != index:
                raise error_at(place, "the initialiser sets two members of one union")

    def _scalar_braces(self, part: Member, init: c_ast.InitList) -> None:
        if len(init.exprs) > 1:
            raise self._excess(init.exprs[1])
        if not init.exprs and not part.name:
            return
        if not init.exprs or isinstance(init.exprs[0], c_ast.InitList | c_ast.NamedInitializer):
            raise error_at(init, f"braces for '{declare(part.type)}' must hold one value")
        if part.name and part.type.atomic and part.type is not FLAG:
            raise error_at(init, "Clang takes no braces around the value of an _Atomic element or member")
        self.type_of(init.exprs[0])
        self._set(part, init.exprs[0])

    def _designated(self, whole: Member, item: c_ast.NamedInitializer) -> list[tuple[Member, int]]:
        way: list[tuple[Member, int]] = []
        for step in item.name:
            outer = self._open(_child(*way[-1]), step) if way else whole
            way.append((outer, self._index(outer.type, step)))
        return way

    def _index(self, ctype: CType, step: c_ast.Node) -> int:
        if isinstance(ctype, Array) and isinstance(step, c_ast.ArrayDesignator):
            index = self.types.required(step.expr, step, "an index")
            if 0 <= index < ctype.length:
                return index
        if (
            isinstance(ctype, Struct)
            and not ctype.complex
            and isinstance(step, c_ast.ID)
            and step.name in ctype.by_name
        ):
            return ctype.positions[step.name]
        raise error_at(step, f"the designator names no part of '{declare(ctype)}'")

    def _open(self, part: Member, place: c_ast.Node) -> Member:
        if part.name in self.found:
            raise self._twice(part, place)
        self.begun.add(part.name)
        return part

    def _set(self, part: Member, value: c_ast.Node) -> None:
        # Compilers differ on whether a value that is replaced is computed, and on what is left of a struct.
        earlier = self.found.pop(part.name, None)
        if part.name in self.begun or (earlier and self.types.constant(earlier.value) is None):
            raise self._twice(part, value)
        self.found[part.name] = Initial(part, value)

    def _twice(self, part: Member, place: c_ast.Node) -> Exception:
        return error_at(place, f"the initialiser sets {part.name} twice")

    def _excess(self, place: c_ast.Node) -> Exception:
        return error_at(place, f"the initialiser does not fit '{declare(self.ctype)}'")
