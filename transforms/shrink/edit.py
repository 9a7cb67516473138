"""A change to a test, held apart from it, so that changes that work alone can be tried together."""

from collections.abc import Iterable, Mapping, Sequence
from copy import copy
from dataclasses import dataclass, field, replace
from typing import TypeAlias

from pycparser import c_ast

from litmus.condition import Condition, in_state_order, split_register
from litmus.ctyping import RECORDS
from litmus.layout import split_path
from litmus.syntax.named import file_variables
from litmus.test import Location, Test
from litmus.tree import clone, parameters, walk

Node: TypeAlias = c_ast.Node
#: Where C wants exactly one statement.
BODIES = ("iftrue", "iffalse", "stmt")


@dataclass(frozen=True)
class Edit:
    """``nodes`` gives what stands in place of each node: nothing, one node, or several statements."""

    nodes: Mapping[Node, Sequence[Node]] = field(default_factory=dict)
    locations: Mapping[str, Location] = field(default_factory=dict)  # changed or new
    observed: Mapping[str, bool] = field(default_factory=dict)  # registers go by their thread's old number
    whole: Test | None = None  # another test altogether, which leaves the rest without effect

    def __or__(self, other: "Edit") -> "Edit":
        """Both. Where they disagree, this one holds."""
        return Edit(
            {**other.nodes, **self.nodes},
            {**other.locations, **self.locations},
            {**other.observed, **self.observed},
            self.whole,
        )


def swap(old: Node, *new: Node) -> Edit:
    return Edit({old: new})


def apply(edit: Edit, test: Test) -> Test:
    """The changed test, less what the change left without a use. It need not be valid."""
    if edit.whole:
        return edit.whole
    changes = dict(edit.nodes)
    kept = {
        number: _without_parameters(new, mentions([old.body]) - mentions([new.body]))
        for number, old in enumerate(test.threads)
        for new in rebuilt(old, changes)
    }
    threads = [numbered(thread, number) for number, thread in enumerate(kept.values())]
    prelude = [new for old in test.prelude for new in rebuilt(old, changes)]
    prelude = _without_orphans(prelude, mentions([*test.threads, *test.prelude]), mentions(threads))
    locations = _reachable({**{each.name: each for each in test.locations}, **edit.locations}, threads)
    shared = {*locations, *file_variables(prelude)}
    wanted = {**dict.fromkeys(test.variables, True), **edit.observed}
    observed = _still_there((name for name, keep in wanted.items() if keep), kept, shared)
    condition = Condition(locations=in_state_order(observed))
    parts = tuple(locations.values()), tuple(threads), condition, tuple(prelude)
    return Test(test.name, *parts, layout=test.layout, language=test.language)


def _without_orphans(prelude: list[Node], was_used: set[str], in_threads: set[str]) -> list[Node]:
    """Less the declarations that had a use, and now have none outside themselves."""
    named = {node: mentions([node]) for node in prelude}
    suspects = was_used - in_threads
    while orphans := [
        node
        for node in named
        if (name := name_of(node)) in suspects
        and not any(name in names for other, names in named.items() if other is not node)
    ]:
        named = {node: names for node, names in named.items() if node not in orphans}
    return list(named)


def rebuilt(node: Node, changes: dict[Node, Sequence[Node]]) -> list[Node]:
    """What ``node`` becomes. Changes also apply inside what they put in."""
    if node in changes:
        parts = changes.pop(node)
        found = [new for part in parts for new in rebuilt(part, changes)]
        changes[node] = parts
        return found
    fresh = node
    for name in node.__slots__[:-2]:  # the last two are its place in the file and its weak reference
        old = new = getattr(node, name)
        if isinstance(old, c_ast.Node):
            parts = rebuilt(old, changes)
            if name in BODIES and len(parts) != 1:
                new = c_ast.Compound(parts) if parts or name != "iffalse" else None
            else:
                new = parts[0] if parts else None
        elif isinstance(old, list) and old and isinstance(old[0], c_ast.Node):
            new = [part for item in old for part in rebuilt(item, changes)]
        if new != old:
            fresh = copy(node) if fresh is node else fresh
            setattr(fresh, name, new)
    return [fresh]


def changed(node: Node, **fields: object) -> Node:
    fresh = copy(node)
    for name, value in fields.items():
        setattr(fresh, name, value)
    return fresh


def name_of(node: Node) -> str | None:
    """What a declaration or definition names; for a bare struct, its tag."""
    decl = getattr(node, "decl", node)
    name: str | None = decl.name or getattr(decl.type, "name", None)
    return name


def mentions(roots: Iterable[Node]) -> set[str]:
    """The names of the variables, functions and types that are used under these nodes."""
    found: set[str] = set()
    for root in roots:
        for node in walk(root):
            if isinstance(node, c_ast.ID | c_ast.Struct | c_ast.Union | c_ast.Enum):
                found.add(node.name)
            elif isinstance(node, c_ast.IdentifierType):
                found.update(node.names)
    return found


def identifiers(root: Node) -> list[Node]:
    """Those that name a variable or a function, not a member."""
    nodes = list(walk(root))
    members = {node.field for node in nodes if isinstance(node, c_ast.StructRef)}
    members.update(step for node in nodes if isinstance(node, c_ast.NamedInitializer) for step in node.name)
    return [node for node in nodes if isinstance(node, c_ast.ID) and node not in members]


def renamed(root: Node, names: Mapping[str, str]) -> Node:
    """A copy with other names for variables and functions."""
    root = clone(root)
    nodes = list(walk(root))
    members = {each for node in nodes if isinstance(node, RECORDS) for each in node.decls or ()}
    for node in [*identifiers(root), *(each for each in nodes if isinstance(each, c_ast.Decl))]:
        if node not in members:
            node.name = names.get(node.name, node.name)
    for node in nodes:
        if isinstance(node, c_ast.Decl):
            _name_declarator(node)
    return root


def _name_declarator(decl: Node) -> None:
    """pycparser keeps a declared name a second time, in the innermost declarator."""
    inner = decl.type
    while isinstance(inner, c_ast.PtrDecl | c_ast.ArrayDecl | c_ast.FuncDecl):
        inner = inner.type
    if isinstance(inner, c_ast.TypeDecl):
        inner.declname = decl.name


def numbered(thread: Node, number: int) -> Node:
    return changed(thread, decl=changed(thread.decl, name=f"P{number}"))


def with_parameters(function: Node, wanted: Iterable[Node]) -> Node:
    signature = changed(function.decl.type, args=c_ast.ParamList(list(wanted)))
    return changed(function, decl=changed(function.decl, type=signature))


def with_root(variable: str, names: Mapping[str, str]) -> str:
    """``s.f`` or ``a[1]`` after its object was renamed."""
    root, path = split_path(variable)
    return names.get(root, root) + path


def with_targets(location: Location, names: Mapping[str, str]) -> Location:
    """A location whose pointers follow the renaming of others."""
    values = tuple(with_root(value, names) if isinstance(value, str) else value for value in location.values)
    return replace(location, values=values)


def _without_parameters(thread: Node, names: set[str]) -> Node:
    return with_parameters(thread, (each for each in parameters(thread) if each.name not in names))


def _reachable(locations: Mapping[str, Location], threads: Sequence[Node]) -> dict[str, Location]:
    names = [each.name for thread in threads for each in parameters(thread) if each.name in locations]
    for name in names:  # which grows meanwhile
        targets = {split_path(value)[0] for value in locations[name].values if isinstance(value, str)}
        names += targets.intersection(locations).difference(names)
    return {name: location for name, location in locations.items() if name in names}


def _still_there(variables: Iterable[str], threads: Mapping[int, Node], shared: set[str]) -> Iterable[str]:
    numbers = {old: new for new, old in enumerate(threads)}
    for variable in variables:
        number, name = split_register(variable)
        root = split_path(name)[0]
        if number is None:
            if root in shared:
                yield variable
        elif number in threads and any(
            isinstance(node, c_ast.Decl | c_ast.ID) and node.name == root
            for node in walk(threads[number].body)
        ):
            yield f"{numbers[number]}:{name}"
