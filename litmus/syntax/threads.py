"""Tell a file's threads from its prelude."""

import re
from collections.abc import Collection, Iterable

from pycparser import c_ast

from litmus.ctyping import Types, error_at
from litmus.errors import InputError
from litmus.limits import MAX_THREADS
from litmus.tree import parameters, type_node, walk
from litmus.typed import Function, TypedTree
from litmus.types import VOID, Array, Pointer

_THREAD = re.compile(r"P(0|[1-9]\d{0,8})")
_LIKE_A_THREAD = re.compile(
    r"(?i:_*(?:p|t|th|thr|thrd|thread|proc|process|processor|cpu|core|task|worker)_*p?\d\w*|thread(?:_?[a-z])?)"
    r"|P[A-Zlo]?|main"
)


def split(nodes: Iterable[c_ast.Node]) -> tuple[tuple[c_ast.Node, ...], list[c_ast.FuncDef]]:
    prelude = []
    threads: dict[int, c_ast.FuncDef] = {}
    for node in nodes:
        if isinstance(node, c_ast.FuncDef) and (match := _THREAD.fullmatch(node.decl.name)):
            if threads.setdefault(int(match[1]), node) is not node:
                raise error_at(node, f"{match[0]} is defined twice")
            if len(threads) > MAX_THREADS:
                raise error_at(node, f"the test is over the limit of {MAX_THREADS} threads")
        else:
            prelude.append(node)
    for node in prelude:
        if (not threads or max(threads) >= len(threads)) and _has_thread_name(node):
            raise _never_run(node)
    if not threads:
        raise InputError("the test has no thread: expected P0(...) { ... }")
    for expected, number in enumerate(sorted(threads)):
        if number != expected:
            raise error_at(threads[number], f"there is a thread P{number} but no P{expected}")
    return tuple(prelude), [threads[number] for number in range(len(threads))]


def check_signature(thread: c_ast.FuncDef, types: Types) -> None:
    decl = thread.decl
    if not isinstance(decl.type, c_ast.FuncDecl) or thread.param_decls:
        raise error_at(thread, f"expected {decl.name}(parameters) {{ ... }}")
    for parameter in (listed := parameters(thread)):
        if not isinstance(parameter, c_ast.Decl) or not isinstance(types.of(parameter), (Pointer, Array)):
            cause = f"each parameter of {decl.name} must point to a location, as in 'atomic_int* x'"
            raise error_at(parameter if parameter.coord else thread, cause)
    decl.storage, decl.funcspec = [], []
    decl.type.type = type_node(VOID, decl.name)
    decl.type.args = c_ast.ParamList(listed)
    thread.body.block_items = thread.body.block_items or []


def decay_parameters(thread: c_ast.FuncDef) -> None:
    for parameter in parameters(thread):
        if isinstance(parameter.type, c_ast.ArrayDecl):
            parameter.type = c_ast.PtrDecl([], parameter.type.type, parameter.coord)


def check_all_run(typed: TypedTree, locations: Collection[str]) -> None:
    """A function that nothing calls is an error if it has the name or the form of a thread."""
    for node in typed.prelude:
        name = getattr(node, "decl", node).name
        if name in typed.reachable:
            continue
        if _has_thread_name(node) or (
            name in typed.helpers and _has_thread_form(typed.helpers[name], locations)
        ):
            raise _never_run(node)


def _has_thread_name(node: c_ast.Node) -> bool:
    decl = getattr(node, "decl", node)
    return isinstance(getattr(decl, "type", None), c_ast.FuncDecl) and bool(
        _LIKE_A_THREAD.fullmatch(decl.name)
    )


def _has_thread_form(function: Function, locations: Collection[str]) -> bool:
    """It takes only pointers, at least one of them to a location, and returns nothing."""
    decl = function.node.decl
    return (
        not (decl.storage or decl.funcspec)
        and all(isinstance(each.type, Pointer) for each in function.parameters)
        and any(each.name in locations for each in function.parameters)
        and not any(isinstance(node, c_ast.Return) and node.expr for node in walk(function.node.body))
    )


def _never_run(node: c_ast.Node) -> InputError:
    name = getattr(node, "decl", node).name
    cure = "a thread has a body and is named P0, P1, ..., and a helper must be called"
    return error_at(node, f"'{name}' looks like a thread, but nothing runs it: {cure}")
