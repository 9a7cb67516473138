"""Passes over threads, locations and the variables that a state shows."""

import itertools
from collections.abc import Collection, Iterator

from pycparser import c_ast

from litmus.ctyping import Types
from litmus.layout import part_at, split_path
from litmus.test import Location, Test
from litmus.tree import declaration, parameters, walk
from litmus.types import Array, CType, Pointer, Struct, fields, with_atomic
from transforms.shrink.edit import (
    Edit,
    Node,
    changed,
    identifiers,
    renamed,
    with_parameters,
    with_root,
    with_targets,
)
from transforms.shrink.parts import atomic_only, inner, path_into, statements
from transforms.shrink.structure import runs

#: Passes over pairs wait until there are no more than this many to pair.
_FEW = 5


def delete_threads(test: Test) -> Iterator[Edit]:
    yield from (Edit(dict.fromkeys(run, ())) for run in runs(test.threads) if len(run) < len(test.threads))


def join_threads(test: Test) -> Iterator[Edit]:
    """One thread does its own work and then another's."""
    if len(test.threads) > _FEW:
        return
    for first, second in itertools.permutations(range(len(test.threads)), 2):
        host, guest = test.threads[first], test.threads[second]
        own = (each.name for each in statements(guest.body) if isinstance(each, c_ast.Decl))
        names = {name: f"{name}_{second}" for name in own}
        body = changed(host.body, block_items=[*inner(host.body), *inner(renamed(guest.body, names))])
        joined = _with_each_parameter_once(changed(host, body=body), parameters(guest))
        moved = {f"{first}:{with_root(name, names)}": True for name in _registers(test, second)}
        yield Edit({host: [joined], guest: ()}, observed=moved)


def mirror_threads(test: Test) -> Iterator[Edit]:
    """One thread against a copy of itself that has the first and the last of its locations exchanged.

    This closes the shortest cycle through that thread, and leaves no other code to suspect.
    """
    for number, thread in enumerate(test.threads if len(test.threads) > 1 else ()):
        own = {each.name for each in parameters(thread)}
        touched = [node.name for node in identifiers(thread.body) if node.name in own]
        if not touched or touched[0] == touched[-1]:
            continue
        names = {touched[0]: touched[-1], touched[-1]: touched[0]}
        copy = (number + 1) % len(test.threads)
        nodes = {other: () for other in test.threads if other is not thread}
        observed = {f"{copy}:{name}": False for name in _registers(test, copy)}
        observed |= {f"{copy}:{name}": True for name in _registers(test, number)}
        observed |= {with_root(name, names): True for name in test.variables if ":" not in name}
        yield Edit({**nodes, test.threads[copy]: [renamed(thread, names)]}, observed=observed)


def _registers(test: Test, thread: int) -> list[str]:
    return [name.partition(":")[2] for name in test.variables if name.startswith(f"{thread}:")]


def _with_each_parameter_once(thread: Node, more: list[Node]) -> Node:
    return with_parameters(thread, {each.name: each for each in (*parameters(thread), *more)}.values())


def join_locations(test: Test) -> Iterator[Edit]:
    atomic = atomic_only(test) if len(test.locations) <= _FEW else set()
    for kept, gone in itertools.combinations((each for each in test.locations if each.name in atomic), 2):
        if kept.type == gone.type:
            names = {gone.name: kept.name}
            yield Edit(
                {each: [_with_each_parameter_once(renamed(each, names), [])] for each in test.threads},
                {each.name: with_targets(each, names) for each in test.locations},
                {with_root(name, names): True for name in test.variables if ":" not in name},
            )


def split_locations(test: Test) -> Iterator[Edit]:
    """Each element or member that is used becomes a location of its own. A whole value stays whole."""
    types = test.typed.types
    wholes = {
        with_atomic(each.type, False) for each in test.typed.atomics.values() if isinstance(each.type, Struct)
    }
    for whole in test.locations:
        if not isinstance(whole.type, Array | Struct) or with_atomic(whole.type, False) in wholes:
            continue
        parts = {
            path: Location(
                f"{whole.name}_{index}", ctype, whole.values[index : index + len(list(fields(ctype)))]
            )
            for index, path, ctype in _parts(whole.type, wholes)
        }
        nodes: dict[Node, list[Node]] = {}
        for thread in test.threads:
            used = {
                node: parts[path]
                for node in walk(thread.body)
                if (path := _path(node, whole, types)) in parts
            }
            nodes |= {node: [c_ast.UnaryOp("*", c_ast.ID(part.name))] for node, part in used.items()}
            added = [declaration(Pointer(part.type), part.name) for part in dict.fromkeys(used.values())]
            nodes |= {each: [each, *added] for each in parameters(thread) if each.name == whole.name}
        shown = {
            part.name + field.path: True
            for path, part in parts.items()
            for field in fields(part.type)
            if whole.name + path + field.path in test.variables
        }
        yield Edit(nodes, {part.name: part for part in parts.values()}, shown)


def shorten_arrays(test: Test) -> Iterator[Edit]:
    """An array becomes its first element. Unlike splitting, this needs no change to a helper."""
    for whole in test.locations:
        if isinstance(whole.type, Array):
            element, start = whole.type.element, f"{whole.name}[0]"
            own = [name for name in test.variables if split_path(name)[0] == whole.name]
            kept = [whole.name + name.removeprefix(start) for name in own if name.startswith(start)]
            first = Location(whole.name, element, whole.values[: len(list(fields(element)))])
            yield Edit({}, {whole.name: first}, dict.fromkeys(own, False) | dict.fromkeys(kept, True))


def _parts(ctype: CType, wholes: Collection[CType]) -> Iterator[tuple[int, str, CType]]:
    """The scalars and the ``wholes`` in an object, each with the number of its first field and its path."""
    seen = set()
    for index, field in enumerate(fields(ctype)):
        path = path_into(field.path, ctype, wholes)
        if path not in seen and (part := part_at(ctype, path)) and not part.unit:
            seen.add(path)
            yield index, path, part.type


def _path(node: Node, whole: Location, types: Types) -> str:
    """Where in the location an expression leads, if constants alone say so."""
    path = ""
    while isinstance(node, c_ast.StructRef | c_ast.ArrayRef):
        is_member = isinstance(node, c_ast.StructRef)
        path = (f".{node.field.name}" if is_member else f"[{types.constant(node.subscript)}]") + path
        node = node.name
    return path if isinstance(node, c_ast.ID) and node.name == whole.name else ""


def observe_less(test: Test) -> Iterator[Edit]:
    yield from (Edit(observed=dict.fromkeys(run, False)) for run in runs(test.variables))
