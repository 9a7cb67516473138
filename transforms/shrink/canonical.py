"""Give a test the names and the order of threads that every test like it has."""

import itertools
from collections.abc import Iterator, Sequence
from dataclasses import replace

from pycparser import c_ast

from litmus.condition import Condition, in_state_order, split_register
from litmus.test import Test
from litmus.tree import parameters, walk
from transforms.shrink.edit import (
    Node,
    identifiers,
    numbered,
    renamed,
    with_parameters,
    with_root,
    with_targets,
)

_MOST_PERMUTED = 4


def canonical(test: Test) -> Test:
    """The same test but for names and thread numbers. Its condition only lists the observed variables."""
    numbers = range(len(test.threads))
    orders = itertools.permutations(numbers) if len(numbers) <= _MOST_PERMUTED else [tuple(numbers)]
    return min((_in_order(test, order) for order in orders), key=lambda each: each.text)


def _in_order(test: Test, order: Sequence[int]) -> Test:
    shared = [location.name for location in test.locations]
    used = [node.name for number in order for node in identifiers(test.threads[number].body)]
    by_use = dict.fromkeys([*(name for name in used if name in shared), *shared])
    places = dict(zip(by_use, itertools.chain("xyzw", _series("v")), strict=False))
    outer = dict(zip(_file_scope(test), _series("g"), strict=False))
    rank = list(places.values())
    threads, observed = [], [with_root(name, outer | places) for name in test.variables if ":" not in name]
    for new, old in enumerate(order):
        thread = test.threads[old]
        own = {each.name: places[each.name] for each in parameters(thread)}
        names = outer | _locals(thread.body) | own
        thread = numbered(renamed(thread, names), new)
        threads.append(
            with_parameters(thread, sorted(parameters(thread), key=lambda each: rank.index(each.name)))
        )
        registers = (name for number, name in map(split_register, test.variables) if number == old)
        observed += [f"{new}:{with_root(name, names)}" for name in registers]
    prelude = [
        renamed(node, _locals(node) | outer if hasattr(node, "body") else outer) for node in test.prelude
    ]
    locations = [replace(with_targets(each, places), name=places[each.name]) for each in test.locations]
    locations.sort(key=lambda each: rank.index(each.name))
    condition = Condition(locations=in_state_order(observed))
    parts = tuple(locations), tuple(threads), condition, tuple(prelude)
    return Test(test.name, *parts, layout=test.layout, language=test.language)


def _file_scope(test: Test) -> list[str]:
    """Its variables and the functions that it defines."""
    variables = [
        node
        for node in test.prelude
        if isinstance(node, c_ast.Decl) and not isinstance(node.type, c_ast.FuncDecl)
    ]
    helpers = [node.decl for node in test.prelude if isinstance(node, c_ast.FuncDef)]
    return [decl.name for decl in (*variables, *helpers) if decl.name]


def _locals(root: Node) -> dict[str, str]:
    declared = (node.name for node in walk(root) if isinstance(node, c_ast.Decl) and node.name)
    return dict(zip(dict.fromkeys(declared), _series("r"), strict=False))


def _series(stem: str) -> Iterator[str]:
    return (f"{stem}{number}" for number in itertools.count())
