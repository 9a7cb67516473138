"""Check a C initialiser and match it with the scalars that it sets."""

import re
from collections.abc import Iterator
from typing import TYPE_CHECKING

from pycparser import c_ast

from litmus.ctyping import Types, error_at
from litmus.layout import part_at
from litmus.library import FLAG
from litmus.types import Array, CType, Field, Struct, declare, fields

if TYPE_CHECKING:
    from litmus.scope import Scope


def initialised(
    ctype: CType, init: c_ast.Node, types: Types, path: str = "", offset: int = 0
) -> Iterator[tuple[Field, c_ast.Node]]:
    """Each scalar that ``init`` gives a value, with that value's expression."""
    scalars = list(fields(ctype, path, offset))
    if not isinstance(init, c_ast.InitList):
        yield scalars[0], init
        return
    at = 0
    for item in init.exprs:
        target = None
        if isinstance(item, c_ast.NamedInitializer):
            target, item = path + "".join(_designator(step, types) for step in item.name), item.expr
            at = next((k for k, field in enumerate(scalars) if _within(field.path, target)), len(scalars))
        if at >= len(scalars):
            raise error_at(init, f"the initial value does not fit '{declare(ctype)}'")
        if not isinstance(item, c_ast.InitList):
            yield scalars[at], item
            at += 1
            continue
        if target is None:
            # Braces open the largest part that starts at the next scalar.
            here = scalars[at].path
            cuts = [match.end() for match in re.finditer(r"\]|\.\w+", here) if match.end() > len(path)]
            starts = (here[:cut] for cut in cuts if not at or not _within(scalars[at - 1].path, here[:cut]))
            target = next(starts, here)
        part = part_at(ctype, target[len(path) :])
        assert part
        for field, value in initialised(part.type, item, types, target, offset + part.offset):
            yield scalars[at] if part.unit else field, value
        at += sum(1 for _ in fields(part.type))


def _designator(step: c_ast.Node, types: Types) -> str:
    return f"[{types.constant(step.expr)}]" if isinstance(step, c_ast.ArrayDesignator) else f".{step.name}"


def _within(path: str, outer: str) -> bool:
    return path == outer or path.startswith((f"{outer}.", f"{outer}["))


def check_initialiser(scope: "Scope", node: c_ast.Node, ctype: CType) -> None:
    if not isinstance(node, c_ast.InitList):
        if ctype is not FLAG or scope.types.constant(node) != 0:
            scope.convert(node, ctype)
    elif _items(scope, node.exprs, 0, ctype, True) < len(node.exprs):
        raise error_at(node.exprs[-1], f"the initialiser does not fit '{declare(ctype)}'")


def _items(scope: "Scope", items: list[c_ast.Node], at: int, ctype: CType, braced: bool) -> int:
    """Check the items from ``at`` that initialise one object, and return where the next begins."""
    parts = _parts(ctype)
    index = 0
    while at < len(items):
        item = items[at]
        if isinstance(item, c_ast.NamedInitializer):
            if not braced:
                break
            steps = [_designate(scope, step, ctype) for step in item.name[:1]]
            for step in item.name[1:]:
                steps.append(_designate(scope, step, steps[-1][1]))
            check_initialiser(scope, item.expr, steps[-1][1])
            index, at = steps[0][0], at + 1
        elif index >= len(parts):
            break
        elif isinstance(item, c_ast.InitList) or not isinstance(parts[index], Array | Struct):
            check_initialiser(scope, item, parts[index])
            at += 1
        elif scope.type_of(item) == parts[index] and isinstance(parts[index], Struct):
            at += 1
        else:
            at = _items(scope, items, at, parts[index], False)
        index += 1
    return at


def _designate(scope: "Scope", step: c_ast.Node, ctype: CType) -> tuple[int, CType]:
    if isinstance(ctype, Array) and isinstance(step, c_ast.ArrayDesignator):
        index = scope.types.constant(step.expr)
        if index is not None and 0 <= index < ctype.length:
            return index, ctype.element
    if isinstance(ctype, Struct) and isinstance(step, c_ast.ID) and step.name in ctype.by_name:
        return list(ctype.by_name).index(step.name), ctype.by_name[step.name].type
    raise error_at(step, f"the designator names no part of '{declare(ctype)}'")


def _parts(ctype: CType) -> list[CType]:
    if isinstance(ctype, Array):
        return [ctype.element] * ctype.length
    return [member.type for member in ctype.members] if isinstance(ctype, Struct) else [ctype]
