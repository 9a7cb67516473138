"""Give a thread the declarations that C needs, where herd7, which has no scopes, does without."""

from collections.abc import Callable, Collection, Iterable

from pycparser import c_ast

from litmus.ctyping import Types, error_at
from litmus.tree import clone, declaration, parameters, walk
from litmus.types import INT, Scalar


def zero() -> c_ast.Constant:
    return c_ast.Constant("int", "0")


def declare_registers(
    thread: c_ast.FuncDef, wanted: Iterable[str], outer: Collection[str], types: Types
) -> None:
    """Declare each of ``wanted`` in the outermost block, unless it is there.

    Its declarations in inner blocks become assignments, but for those that shadow another of them.
    ``outer`` are the names at file scope.
    """
    body = thread.body
    declared = outermost(thread)
    hoisted: dict[str, c_ast.Decl | None] = {name: None for name in wanted if name not in declared}
    if not hoisted:
        return

    def demote(decl: c_ast.Decl) -> c_ast.Node:
        ctype, first = types.of(decl), hoisted[decl.name]
        if not isinstance(ctype, Scalar) or decl.name in outer or "static" in decl.storage:
            raise error_at(decl, f"declare '{decl.name}' in the thread's outermost block")
        if first is None:
            hoisted[decl.name] = first = clone(decl)
            first.init = zero()
            first.quals = _without_const(first.quals)
            first.type.quals = _without_const(first.type.quals)
        elif types.of(first) != ctype:
            raise error_at(decl, f"the register '{decl.name}' is declared with two types")
        return as_assignment(decl)

    _rewrite(body, frozenset(hoisted), demote)
    body.block_items[:0] = [decl or declaration(INT, name, zero()) for name, decl in hoisted.items()]


def _without_const(quals: list[str]) -> list[str]:
    return [qual for qual in quals if qual != "const"]


def as_assignment(decl: c_ast.Decl) -> c_ast.Assignment:
    value = decl.init
    if isinstance(value, c_ast.InitList):
        if len(value.exprs) > 1:
            raise error_at(value, f"the initialiser does not fit '{decl.name}'")
        value = value.exprs[0] if value.exprs else None
    return c_ast.Assignment("=", c_ast.ID(decl.name, decl.coord), value or zero(), decl.coord)


def outermost(thread: c_ast.FuncDef) -> dict[str, c_ast.Decl]:
    """The parameters, and the variables of the outermost block."""
    items = [*parameters(thread), *(thread.body.block_items or ())]
    return {item.name: item for item in reversed(items) if isinstance(item, c_ast.Decl)}


def merge_redeclarations(thread: c_ast.FuncDef, types: Types) -> None:
    """Make a second ``int r0 = ...`` in the outermost block an assignment."""
    seen: dict[str, c_ast.Decl] = {}
    items = thread.body.block_items
    for index, item in enumerate(items):
        if isinstance(item, c_ast.Decl) and seen.setdefault(item.name, item) is not item:
            ctype = types.of(item)
            if (
                isinstance(ctype, Scalar)
                and "static" not in item.storage
                and ctype == types.of(seen[item.name])
            ):
                items[index] = as_assignment(item)


def register_candidates(thread: c_ast.FuncDef) -> dict[str, c_ast.Decl]:
    """The names that the thread assigns to or declares, but not in its outermost block, each as declared."""
    declared: dict[str, c_ast.Decl] = {}
    assigned: dict[str, None] = {}
    for node in walk(thread.body):
        if isinstance(node, c_ast.Decl) and node.name:
            declared.setdefault(node.name, node)
        elif isinstance(node, c_ast.Assignment) and isinstance(node.lvalue, c_ast.ID):
            assigned[node.lvalue.name] = None
    found = {name: declaration(INT, name) for name in assigned if name not in declared} | declared
    outer = outermost(thread)
    return {name: decl for name, decl in found.items() if name not in outer}


def is_register(thread: c_ast.FuncDef, name: str) -> bool:
    """Whether the thread assigns to ``name``, or declares it anywhere."""
    return any(
        (isinstance(node, c_ast.Decl) and node.name == name)
        or (
            isinstance(node, c_ast.Assignment)
            and isinstance(node.lvalue, c_ast.ID)
            and node.lvalue.name == name
        )
        for node in walk(thread.body)
    )


def _rewrite(
    node: c_ast.Node, names: frozenset[str], demote: Callable[[c_ast.Decl], c_ast.Node]
) -> c_ast.Node:
    """``names`` are those that no enclosing block has declared yet."""
    decls = getattr(node.init, "decls", ()) if isinstance(node, c_ast.For) else ()
    if any(decl.name in names for decl in decls):
        node.init = None
        node = c_ast.Compound([*decls, node], node.coord)
    for field in ("block_items", "stmts"):
        items, inner = getattr(node, field, None) or [], names
        for index, item in enumerate(items):
            if isinstance(item, c_ast.Decl) and item.name in names:
                items[index] = demote(item)
                inner -= {item.name}
            else:
                items[index] = _rewrite(item, inner, demote)
    if isinstance(node, c_ast.If | c_ast.For | c_ast.While | c_ast.DoWhile | c_ast.Switch | c_ast.Label):
        for field in ("iftrue", "iffalse", "stmt"):
            if child := getattr(node, field, None):
                setattr(node, field, _rewrite(child, names, demote))
    return node
