"""What a compiler must be able to build in order to take a test."""

from dataclasses import replace
from weakref import WeakKeyDictionary

from pycparser import c_ast

from litmus.atomics import EXTREMES, Kind, Spelling
from litmus.capabilities import Capabilities
from litmus.language import CXX17
from litmus.library import FLAG, OWN_NAMES
from litmus.test import Test
from litmus.typed import TypedTree
from litmus.typed.view import Atomic
from litmus.types import INT, LONG, Float, Int, Pointer, Struct, has_variable_length, real_type

_UPDATES = (Kind.EXCHANGE, Kind.FETCH, Kind.CAS, Kind.TEST_AND_SET)
#: An entry goes with its tree.
_required = WeakKeyDictionary[TypedTree, Capabilities]()


def required_by(test: Test) -> Capabilities:
    """Dead code counts, since it is compiled too."""
    if test.typed not in _required:
        _required[test.typed] = _required_by(test.typed)
    return _required[test.typed]


def _required_by(typed: TypedTree) -> Capabilities:
    functions, atomics = typed.functions, typed.atomics.values()
    accesses = [(each, each.type.size) for each in atomics if each.type]
    wide = {each.spelling for each, size in accesses if size > LONG.size and isinstance(each.type, Int)}
    long = {
        each.spelling for each, size in accesses if size == LONG.size and not isinstance(each.type, Pointer)
    }
    # By identity, since types are shared and slow to hash.
    types = {id(each): each for each in typed.node_types.values()}.values()
    return Capabilities(
        gnu_builtins=any(each.operation.gnu for each in atomics)
        or any(
            name.startswith("__builtin_") or (name in OWN_NAMES and name not in typed.helpers)
            for each in functions
            for name in each.callees
        )
        or any(word.startswith("__attribute__") for each in functions for word in each.node.decl.funcspec),
        atomic128=bool(wide),
        sync128=Spelling.SYNC in wide,
        extremes=any(each.operation.operator in EXTREMES for each in atomics),
        narrow=any(each.kind in _UPDATES and size < INT.size for each, size in accesses),
        any_size=any(_needs_library(typed, each, size) for each, size in accesses),
        floating_fetch=any(each.kind is Kind.FETCH and _is_floating_call(each) for each in atomics),
        any_failure_order=any(each.fails_above for each in atomics),
        assigned_values=_uses_an_assignment(typed),
        int128=any(isinstance(each, Int) and each.bits > LONG.bits for each in types),
        atomic64=bool(long),
        sync64=Spelling.SYNC in long,
        floats=any(map(real_type, types)),
        thread_locals=any(each.thread_local for each in typed.lasting),
        varying_arrays=any(map(has_variable_length, types)),
        heap=bool(typed.allocations),
        sets_one=any(each.kind is Kind.TEST_AND_SET and each.type != FLAG for each in atomics),
    )


def in_least_language(test: Test) -> Test:
    """As C, unless it needs C++17."""
    return (
        replace(test, language=CXX17)
        if any(each.fails_above for each in test.typed.atomics.values())
        else test
    )


def _is_floating_call(atomic: Atomic) -> bool:
    return isinstance(atomic.type, Float) and atomic.spelling is not Spelling.OPERATOR


def _needs_library(typed: TypedTree, atomic: Atomic, size: int) -> bool:
    if atomic.spelling is Spelling.OPERATOR and atomic.kind is Kind.FETCH:
        # GCC leaves the floating-point exceptions of such an update to libatomic.
        return any(real_type(typed.type_of(each)) for each in atomic.operands)
    if isinstance(atomic.type, Struct):
        return (atomic.type.plain or atomic.type).size not in (1, 2, 4, 8)
    return isinstance(atomic.type, Float) and size > LONG.size


def _uses_an_assignment(typed: TypedTree) -> bool:
    return any(type(node) is c_ast.Assignment and node not in typed.statements for node in typed.atomics)
