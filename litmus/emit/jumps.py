"""Find the declarations that a jump can pass over, which C would leave without a value."""

from collections.abc import Iterable, Iterator

from pycparser import c_ast

_NESTED = {
    c_ast.If: ("iftrue", "iffalse"),
    c_ast.For: ("init", "stmt"),
    **dict.fromkeys((c_ast.While, c_ast.DoWhile, c_ast.Switch, c_ast.Label), ("stmt",)),
}


def _inner(node: c_ast.Node) -> list[c_ast.Node]:
    if type(node) in _NESTED:
        return [part for name in _NESTED[type(node)] if (part := getattr(node, name))]
    return list(node.block_items or ()) if type(node) is c_ast.Compound else []


def _flat(items: Iterable[c_ast.Node]) -> Iterator[c_ast.Node]:
    """The statements of one block. pycparser nests those after a label under it."""
    for item in items:
        if type(item) is c_ast.DeclList:
            yield from item.decls
            continue
        yield item
        if type(item) in (c_ast.Case, c_ast.Default):
            yield from _flat(item.stmts or ())
        elif type(item) is c_ast.Label and item.stmt:
            yield from _flat([item.stmt])


def _scan(items: Iterable[c_ast.Node], found: dict[c_ast.Decl, None]) -> set[type]:
    """Add to ``found`` the declarations that come before a label. Return the kinds of statement met."""
    kinds: set[type] = set()
    pending = []
    for item in _flat(items):
        if type(item) is c_ast.Decl:
            pending.append(item)
            continue
        inner = _inner(item) if type(item) is not c_ast.Label else None
        met = {type(item)} | (_scan(inner, found) if inner else set())
        if type(item) is c_ast.Switch:
            met -= {c_ast.Case, c_ast.Default}
        if not met.isdisjoint((c_ast.Label, c_ast.Case, c_ast.Default)):
            found.update(dict.fromkeys(pending))
            pending.clear()
        kinds |= met
    return kinds


def bypassed(body: c_ast.Compound, is_thread: bool) -> list[c_ast.Decl]:
    """A thread's ``return`` is a jump as well: to the code that records its registers."""
    found: dict[c_ast.Decl, None] = {}
    items = list(body.block_items or ())
    jumps = {c_ast.Goto, c_ast.Return} if is_thread else {c_ast.Goto}
    if not _scan(items, found) & jumps and not found:
        return []
    jumped = False
    for item in items:
        if type(item) is not c_ast.Decl:
            jumped = jumped or bool(_scan([item], {}) & jumps)
        elif not jumped:
            found.pop(item, None)
        elif is_thread:
            found[item] = None
    return list(found)
