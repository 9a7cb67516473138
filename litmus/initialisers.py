"""Match a C initialiser with the scalars that it sets, elided braces and designators included."""

import re
from collections.abc import Iterator

from pycparser import c_ast

from litmus.ctyping import Types, error_at
from litmus.layout import part_at
from litmus.types import CType, Field, declare, fields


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
