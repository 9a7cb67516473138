"""Passes that take floating, complex, flag, pointer, struct and union types towards ``int``."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress

from pycparser import c_ast

from litmus.atomics import Kind
from litmus.condition import split_register
from litmus.ctyping import RECORDS, Types, floating_literal
from litmus.errors import InputError
from litmus.layout import split_path
from litmus.library import FLAG
from litmus.syntax.literals import number
from litmus.test import Test
from litmus.tree import parameters, type_node, walk
from litmus.types import (
    DOUBLE,
    INT,
    Array,
    CType,
    Pointer,
    Scalar,
    Struct,
    complex_of,
    fields,
    is_aggregate,
    is_complex,
    real_type,
    with_atomic,
)
from transforms.shrink.edit import Edit, Node, changed, rebuilt
from transforms.shrink.operations import atomic_call, known_orders
from transforms.shrink.parts import all_nodes, calls, functions, integer_of_size, path_into, statements
from transforms.shrink.values import contents, evaluated, expression, holding

#: From types without ``_Atomic`` to those that take their place.
Changes = Mapping[CType, CType]
Nodes = dict[Node, Sequence[Node]]


def simplify_floats(test: Test) -> Iterator[Edit]:
    """All become integers at once: an integer object with a floating operand would be another operation."""
    types = (with_atomic(each, False) for each in _types(test))
    found = [each for each in dict.fromkeys(types) if real_type(each)]
    if not found:
        return
    yield from _floats_as(test, dict.fromkeys(found, INT))
    yield from _floats_as(test, {each: integer_of_size(each) or INT for each in found})
    yield from _floats_as(test, dict.fromkeys(found, DOUBLE))
    for ctype in found:
        for plainer in dict.fromkeys((DOUBLE, *_between(ctype))):
            yield from _floats_as(test, {ctype: plainer}) if plainer != ctype else ()


def _between(ctype: CType) -> tuple[CType, ...]:
    """A complex type can lose its imaginary part or its precision, and keep the other."""
    real = real_type(ctype)
    return (real, complex_of(DOUBLE)) if real and is_complex(ctype) else ()


def _types(test: Test) -> Iterator[CType]:
    declared = (test.typed.types.of(node) for node in all_nodes(test) if isinstance(node, c_ast.TypeDecl))
    yield from (*declared, *test.typed.node_types.values())


def _floats_as(test: Test, changes: Changes) -> Iterator[Edit]:
    typed, nodes, to_real = (
        test.typed,
        Nodes(),
        any(is_complex(a) and not is_complex(b) for a, b in changes.items()),
    )
    for node in all_nodes(test):
        if (literal := floating_literal(node, test.layout)) and literal[1] in changes:
            nodes[node] = [expression(evaluated(node, typed.types) or 0, changes[literal[1]])]
        elif to_real and isinstance(node, c_ast.FuncCall) and node.name.name.startswith(("CMPLX", "creal")):
            nodes[node] = node.args.exprs[:1]
    yield from _retyped(test, changes, nodes)


def collapse_records(test: Test) -> Iterator[Edit]:
    """A struct or union that is accessed atomically becomes one scalar, which stands for all its members."""
    for record in _records(test):
        for scalar in dict.fromkeys((INT, integer_of_size(record) or INT, next(fields(record)).type)):
            yield from _retyped(test, {record: scalar}, _as_scalar(test, record))


def _records(test: Test) -> list[Struct]:
    types = (with_atomic(each.type, False) for each in test.typed.atomics.values() if each.type)
    return [each for each in dict.fromkeys(types) if isinstance(each, Struct) and is_aggregate(each)]


def _as_scalar(test: Test, record: Struct) -> Nodes:
    typed, nodes = test.typed, Nodes()
    for node in all_nodes(test):
        if initials := _initialises(test, node, record) and typed.initials.get(node):
            nodes[node.init if isinstance(node, c_ast.Decl) else node] = [initials[0].value]
        part = node
        while isinstance(part, c_ast.StructRef | c_ast.ArrayRef) and not _is_member(test, part, record):
            part = part.name
        if _is_member(test, part, record):
            nodes[node] = [part.name if part.type == "." else c_ast.UnaryOp("*", part.name)]
    return nodes


def _initialises(test: Test, node: Node, record: Struct) -> bool:
    """It is a declaration or a compound literal, with a list in braces."""
    ctype = test.typed.node_types.get(node)
    listed = isinstance(getattr(node, "init", None), c_ast.InitList)
    return listed and ctype is not None and with_atomic(ctype, False) == record


def _is_member(test: Test, node: Node, record: Struct) -> bool:
    owner = test.typed.node_types.get(node.name) if isinstance(node, c_ast.StructRef) else None
    owner = owner.target if isinstance(owner, Pointer) else owner
    return owner is not None and with_atomic(owner, False) == record


def drop_members(test: Test) -> Iterator[Edit]:
    """Each member of such a record goes, with its values and uses. A union with one left becomes a struct."""
    for record in _records(test):
        tags = [node for node in all_nodes(test) if isinstance(node, RECORDS)]
        tags = [node for node in tags if test.typed.types.of(node) == record]
        members = [member for node in tags for member in node.decls or ()]
        if len(members) > 1:
            yield from (_without_member(test, record, at, member) for at, member in enumerate(members))
        elif record.union and tags[0].name:
            struct = Struct(f"struct {tags[0].name}")
            nodes: Nodes = {node: [c_ast.Struct(node.name, node.decls)] for node in tags}
            yield from _retyped(test, {record: struct}, nodes)


def _without_member(test: Test, record: Struct, position: int, member: Node) -> Edit:
    nodes: Nodes = {member: ()}
    for node in all_nodes(test):
        if _initialises(test, node, record) and (items := node.init.exprs[position : position + 1]):
            nodes[items[0]] = () if len(node.init.exprs) > 1 else [number(0)]
        elif _is_member(test, node, record) and node.field.name == member.name:
            nodes[node] = [number(0)]
    for statement in (each for function in functions(test) for each in statements(function.body)):
        if isinstance(statement, c_ast.Assignment) and not nodes.keys().isdisjoint(walk(statement.lvalue)):
            nodes[statement] = ()
    inside = {name: path_into(name, _root_type(test, name), [record]) for name in test.variables}
    gone = [
        name
        for name, whole in inside.items()
        if whole != name and split_path(name[len(whole) + 1 :])[0] == member.name
    ]
    return Edit(nodes, observed=dict.fromkeys(gone, False))


def simplify_flags(test: Test) -> Iterator[Edit]:
    """A clear becomes a store of 0, and a test-and-set an exchange with 1. So a flag becomes an integer."""
    plainer = {Kind.CLEAR: (Kind.STORE, 0), Kind.TEST_AND_SET: (Kind.EXCHANGE, 1)}
    nodes, of_flags = Nodes(), Nodes()
    for call in (each for each in calls(test) if each.kind in plainer):
        kind, value = plainer[call.kind]
        made = atomic_call(kind, [call.operands[0], number(value)], known_orders(call))
        (nodes if call.operation.gnu else of_flags)[call.node] = [made]
    yield from (Edit({old: new}) for old, new in nodes.items())
    if of_flags:
        starts = (node for node in all_nodes(test) if getattr(node, "name", None) == "ATOMIC_FLAG_INIT")
        of_flags |= {node: [number(0)] for node in starts}
        yield from _retyped(test, {with_atomic(FLAG, False): INT}, of_flags)


def simplify_pointers(test: Test) -> Iterator[Edit]:
    """A pointer that is accessed atomically becomes an integer: the index of the element that it leads to."""
    typed = test.typed
    found = (with_atomic(each.type, False) for each in typed.atomics.values() if each.type)
    for pointer in (each for each in dict.fromkeys(found) if isinstance(each, Pointer)):
        nodes, followed = Nodes(), {each.operands[0] for each in typed.atomics.values() if each.type}
        arrays = {each for thread in typed.threads for each in thread.parameters if each.type == pointer}
        arrays |= {each for each in typed.lasting if getattr(each.type, "element", None) == pointer.target}
        for node in all_nodes(test):
            match node:
                case c_ast.UnaryOp(op="&", expr=c_ast.ArrayRef()) if (
                    typed.variables.get(node.expr.name) in arrays
                ):
                    nodes[node] = [node.expr.subscript]
                case c_ast.UnaryOp(op="*"):
                    followed.add(node.expr)
                case c_ast.ID() if typed.variables.get(node) in arrays and node not in followed:
                    nodes[node] = [number(0)]
        for scalar in (INT, integer_of_size(pointer) or INT):
            yield from _retyped(test, {pointer: scalar}, nodes)


def _retyped(test: Test, changes: Changes, values: Nodes) -> Iterator[Edit]:
    """``values`` has the other changes to the trees. There is no edit if the new types are invalid."""
    old, nodes = test.typed.types, dict(values)
    kept = {each.type for thread in test.threads for each in parameters(thread)}
    for node in all_nodes(test):
        if isinstance(node, c_ast.TypeDecl | c_ast.PtrDecl) and node not in kept:
            ctype = old.of(node)
            if (new := changes.get(with_atomic(ctype, False))) and not is_aggregate(new):
                nodes[node] = [_declarator(node, with_atomic(new, ctype.atomic))]
    collapsed = [
        each for each, new in changes.items() if isinstance(each, Struct) and isinstance(new, Scalar)
    ]
    moved = {name: path_into(name, _root_type(test, name), collapsed) for name in test.variables}
    locations = {}
    with suppress(InputError):
        types = Types([new for each in test.prelude for new in rebuilt(each, nodes)], test.layout)
        for each in test.locations:
            # The first member's value is the one that stays.
            held = {
                path_into(path, each.type, collapsed): value
                for path, value in reversed(contents(each).items())
            }
            locations[each.name] = holding(each.name, types.of(type_node(_changed(each.type, changes))), held)
        yield Edit(nodes, locations, dict.fromkeys(moved, False) | dict.fromkeys(moved.values(), True))


def _declarator(old: Node, ctype: CType) -> Node:
    name = next(node.declname for node in walk(old) if isinstance(node, c_ast.TypeDecl))
    new = type_node(ctype, name)
    return changed(new, quals=[*(each for each in old.quals if each != "_Atomic"), *new.quals])


def _changed(ctype: CType, changes: Changes) -> CType:
    if new := changes.get(with_atomic(ctype, False)):
        return with_atomic(new, ctype.atomic)
    if isinstance(ctype, Array):
        return Array(_changed(ctype.element, changes), ctype.length)
    if isinstance(ctype, Pointer):
        return Pointer(_changed(ctype.target, changes), ctype.atomic, ctype.size)
    return ctype


def _root_type(test: Test, variable: str) -> CType:
    thread, text = split_register(variable)
    name, typed = split_path(text)[0], test.typed
    if thread is not None:
        return typed.threads[thread].outermost[name].type
    return next((each.type for each in test.locations if each.name == name), None) or typed.globals[name].type
