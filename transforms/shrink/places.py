"""Passes that move an object from a place of its own into a location, which threads reach by a parameter."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence

from pycparser import c_ast

from litmus.atomics import Kind
from litmus.ctyping import is_complete
from litmus.layout import split_path
from litmus.library import library_name
from litmus.test import Location, Test
from litmus.tree import parameters, walk
from litmus.typed import Function, Storage, Variable
from litmus.types import Array, CType, Pointer, Scalar
from transforms.shrink.edit import Edit, Node, changed, mentions, renamed, with_root, with_targets
from transforms.shrink.parts import base_of, inner, is_varying, statements
from transforms.shrink.values import given_by, holding


def pass_variables(test: Test) -> Iterator[Edit]:
    """Those that last and are written, and the locals that atomics work on: all at once, then each alone."""
    typed = test.typed
    objects = {typed.variables.get(base_of(each.operands[0])) for each in typed.atomics.values() if each.type}
    found = [each for each in typed.lasting if each in typed.written]
    found += [
        each
        for function in typed.functions
        for each in function.locals
        if not each.lasts and (is_varying(each) or (each in objects and _holds_its_object(each)))
    ]
    for chosen in [found, *([each] for each in found)] if len(found) > 1 else filter(None, [found]):
        # A location can point only to another.
        starts = (node for each in chosen if each.decl.init for node in walk(each.decl.init))
        targets = (each for each in map(typed.variables.get, starts) if each and each.lasts)
        yield _as_locations(test, list(dict.fromkeys([*chosen, *targets])))


def _holds_its_object(variable: Variable) -> bool:
    return variable.type.atomic or not isinstance(variable.type, Pointer)


def _as_locations(test: Test, chosen: Sequence[Variable]) -> Edit:
    typed, taken = test.typed, _names(test)
    names = {each: _fresh(each.name, taken) for each in chosen}
    targets = {each.name: name for each, name in names.items()}
    edit, declared = Edit(), {}
    for variable, name in names.items():
        ctype, declarator = variable.type, renamed(variable.decl, {variable.name: name}).type
        if isinstance(ctype, Array):
            ctype, declarator = Array(ctype.element, ctype.length), declarator.type
        location = holding(name, ctype, given_by(variable.decl.init, ctype, typed.types))
        declared[name] = _parameter(name, c_ast.PtrDecl([], declarator))
        nodes = {variable.decl: (), **_through_pointer(test, variable, name)}
        edit |= Edit(nodes, {name: with_targets(location, targets)}, _observed(test, variable, location))
    return edit | _passing(test, declared, {name: typed.uses[each] for each, name in names.items()})


def _through_pointer(test: Test, variable: Variable, name: str) -> dict[Node, Sequence[Node]]:
    uses, pointer = set(test.typed.uses[variable]), c_ast.ID(name)
    if isinstance(variable.type, Array):
        return dict.fromkeys(uses, (pointer,))
    nodes: dict[Node, Sequence[Node]] = dict.fromkeys(uses, (c_ast.UnaryOp("*", pointer),))
    for node in (node for function in test.typed.functions for node in walk(function.node.body)):
        if isinstance(node, c_ast.UnaryOp) and node.op == "&" and node.expr in uses:
            nodes[node] = [pointer]
        elif isinstance(node, c_ast.StructRef) and node.type == "." and node.name in uses:
            nodes[node] = [c_ast.StructRef(pointer, "->", node.field)]
    return nodes


def _observed(test: Test, variable: Variable, location: Location) -> dict[str, bool]:
    """A scalar is observed in any case, so that the code that read it at the end can go."""
    own = _in_states(test, variable)
    moved = {with_root(name.rpartition(":")[2], {variable.name: location.name}): True for name in own}
    return dict.fromkeys(own, False) | moved | ({location.name: True} if _is_number(location.type) else {})


def _is_number(ctype: CType) -> bool:
    return isinstance(ctype, Scalar) and not isinstance(ctype, Pointer)


def _in_states(test: Test, variable: Variable) -> list[str]:
    owners = enumerate(test.typed.threads)
    roots = [f"{at}:{variable.name}" for at, each in owners if each.outermost.get(variable.name) is variable]
    roots += [variable.name] if variable.storage is Storage.FILE else []
    return [name for name in test.variables if split_path(name)[0] in roots]


def pass_pointers(test: Test) -> Iterator[Edit]:
    """The local pointers of one name, or of one type, become one parameter, if a call gives any its value.

    That is how threads come by memory that is allocated or lent.
    """
    alike: defaultdict[object, list[Variable]] = defaultdict(list)
    for variable in (each for function in test.typed.functions for each in function.locals):
        if isinstance(ctype := variable.type, Pointer) and not ctype.atomic and is_complete(ctype.target):
            alike[variable.name, ctype].append(variable)
            alike[ctype].append(variable)
    for group in dict.fromkeys(map(tuple, alike.values())):
        yield from _as_one_parameter(test, group)


def _as_one_parameter(test: Test, group: Sequence[Variable]) -> Iterator[Edit]:
    typed, first = test.typed, group[0]
    assert isinstance(first.type, Pointer)
    uses = [node for each in group for node in typed.uses[each]]
    whole = [each for function in typed.functions for each in statements(function.node.body)]
    stores = [each for each in whole if isinstance(each, c_ast.Assignment) and each.lvalue in uses]
    values = [*(each.decl.init for each in group if each.decl.init), *(each.rvalue for each in stores)]
    if not any(isinstance(node, c_ast.FuncCall) for value in values for node in walk(value)):
        return
    name, ctype = _fresh(first.name, _names(test)), first.type.target
    gone = [*(each.decl for each in group), *stores, *(each for each in whole if _frees(each, uses))]
    nodes: dict[Node, Sequence[Node]] = {**dict.fromkeys(uses, (c_ast.ID(name),)), **dict.fromkeys(gone, ())}
    observed = {each: False for variable in group for each in _in_states(test, variable)}
    declared = _parameter(name, renamed(first.decl, {first.name: name}).type)
    edit = Edit(nodes, {name: Location(name, ctype)}, observed | ({name: True} if _is_number(ctype) else {}))
    edit |= _passing(test, {name: declared}, {name: uses})
    # Once nothing orders it before the other threads, the write that prepares the object would be a race.
    for statement, value in _plain_writes(test, uses):
        yield Edit({statement: ()}, {name: holding(name, ctype, given_by(value, ctype, typed.types))}) | edit
    yield edit


def _frees(statement: Node, pointers: Sequence[Node]) -> bool:
    is_free = isinstance(statement, c_ast.FuncCall) and library_name(statement.name.name) == "free"
    return is_free and statement.args.exprs[0] in pointers


def _plain_writes(test: Test, pointers: Sequence[Node]) -> Iterator[tuple[Node, Node]]:
    """Each function's first that is in its outermost block, with the value."""
    for function in test.typed.functions:
        for statement in inner(function.node.body):
            atomic = function.atomics.get(statement)
            if atomic and atomic.kind is Kind.INIT:
                target, value = atomic.operands
            elif isinstance(statement, c_ast.Assignment) and statement.lvalue not in pointers:
                target, value = statement.lvalue, statement.rvalue
            else:
                continue
            if base_of(target) in pointers:
                yield statement, value
                break


def _names(test: Test) -> set[str]:
    roots = (*test.prelude, *test.threads)
    declared = {node.name for root in roots for node in walk(root) if isinstance(node, c_ast.Decl)}
    return declared | mentions(roots) | {each.name for each in test.locations}


def _fresh(name: str, taken: set[str]) -> str:
    while name in taken:
        name += "_"
    taken.add(name)
    return name


def _parameter(name: str, declarator: Node) -> Node:
    return c_ast.Decl(name, [], [], [], [], declarator, None, None)


def _passing(test: Test, declared: Mapping[str, Node], uses: Mapping[str, Sequence[Node]]) -> Edit:
    """Each parameter is added to the functions that have a use of it, and to those that call them."""
    functions = test.typed.functions
    bodies = {function: list(walk(function.node.body)) for function in functions}
    needs: defaultdict[str, list[str]] = defaultdict(list)
    for name in declared:
        for user in _with_callers([each for each in functions if set(uses[name]) & set(bodies[each])], test):
            needs[user.name].append(name)
    nodes = {}
    for function, body in bodies.items():
        signature, added = function.node.decl.type, [declared[name] for name in needs[function.name]]
        if added:
            nodes[signature] = [changed(signature, args=c_ast.ParamList(parameters(function.node) + added))]
        for call in (node for node in body if isinstance(node, c_ast.FuncCall) and needs[node.name.name]):
            arguments = [*(call.args or ()), *map(c_ast.ID, needs[call.name.name])]
            nodes[call] = [changed(call, args=c_ast.ExprList(arguments))]
    return Edit(nodes)


def _with_callers(found: list[Function], test: Test) -> list[Function]:
    for callee in found:  # which grows meanwhile
        found += [each for each in test.typed.functions if callee.name in each.callees and each not in found]
    return found
