"""Move a test to another data layout, and tell whether that can change its states."""

from collections.abc import Iterator
from dataclasses import replace

from pycparser import c_ast

from litmus.atomics import Kind
from litmus.ctyping import Types
from litmus.data_layout import DataLayout
from litmus.layout import part_at, split_path
from litmus.library import ALLOCATORS, library_name
from litmus.location import Location, parameter_types
from litmus.test import Test
from litmus.typed import TypedTree
from litmus.types import (
    VOID,
    Array,
    CType,
    Int,
    Pointer,
    Struct,
    base_of,
    has_union,
    is_underaligned,
    real_type,
    shape,
)
from litmus.validity import check_test

_ON_BYTES = frozenset({"memcpy", "memset"})


def in_layout(test: Test, layout: DataLayout) -> Test:
    """The same C, as it is read there. Raises ``InputError`` if it is not valid there."""
    if test.layout == layout:
        return test
    types = Types(test.prelude, layout)
    before, after = (parameter_types(test.threads, each) for each in (test.typed.types, types))
    locations = tuple(
        _location(each, before.get(each.name, VOID), after.get(each.name, VOID), types)
        for each in test.locations
    )
    return check_test(replace(test, locations=locations, layout=layout))


def _location(location: Location, before: CType, after: CType, types: Types) -> Location:
    """A location's own type has lost its spelling, so its integers change as those of its parameter do."""
    old, new = base_of(before), base_of(after)
    widths = {old.bits: new.bits} if isinstance(old, Int) and isinstance(new, Int) else {}
    return replace(location, type=types.adopted(location.type, widths))


def may_differ(test: Test, moved: Test) -> bool:
    """Whether the test that ``in_layout`` gave may have other states, or be undefined in other places."""
    if test.layout == moved.layout:
        return False
    old, new = test.typed, moved.typed
    if _uses_bytes(new):
        return True
    if replace(test.layout, byte_order=moved.layout.byte_order) == moved.layout:
        return False
    pairs = ((ctype, new.node_types[node]) for node, ctype in old.node_types.items())
    return (
        any(_values(before) != _values(after) for before, after in pairs)
        or (test.layout.excess_precision != moved.layout.excess_precision and _has_floats(new))
        or any(_uses_sizes(old))
        or any(_uses_sizes(new))
        or _observes_pointers(moved)
    )


def _values(ctype: CType) -> object:
    """What decides the values that an expression of the type has. Members are expressions of their own."""
    if isinstance(ctype, Pointer):
        return _values(ctype.target)
    if isinstance(ctype, Array):
        return ctype.length, _values(ctype.element)
    if isinstance(ctype, Struct):
        inner = (each.type for each in ctype.members)
        return [None if isinstance(each, Pointer) else _values(each) for each in inner]
    return (ctype.bits, ctype.signed) if isinstance(ctype, Int) else None


def _called(typed: TypedTree) -> set[str]:
    return {library_name(name) for function in typed.functions for name in function.callees}


def _has_floats(typed: TypedTree) -> bool:
    return any(map(real_type, typed.node_types.values()))


def _uses_bytes(typed: TypedTree) -> bool:
    return bool(_called(typed) & _ON_BYTES) or any(map(has_union, set(typed.node_types.values())))


def _uses_sizes(typed: TypedTree) -> Iterator[bool]:
    """For each part of the test, whether it may show a size, an offset, an alignment or padding."""
    yield bool(_called(typed) & ALLOCATORS)
    for atomic in typed.atomics.values():
        in_bytes = atomic.kind is Kind.FETCH and atomic.operation.gnu and isinstance(atomic.type, Pointer)
        yield in_bytes or is_underaligned(atomic.type or VOID)
        yield isinstance(atomic.type, Struct) and (atomic.kind is Kind.CAS or not atomic.type.atomic)
    for node, ctype in typed.node_types.items():
        yield getattr(node, "op", None) in ("sizeof", "_Alignof")
        yield isinstance(ctype, Pointer) and ctype.target == VOID and getattr(node, "name", None) != "NULL"
        if type(node) is c_ast.Cast and isinstance(ctype, Pointer):
            source = typed.type_of(node.expr)
            yield isinstance(source, Pointer | Array) and not _alike(source, ctype)


def _alike(source: Pointer | Array, target: Pointer) -> bool:
    pointee = source.target if isinstance(source, Pointer) else source.element
    return shape(pointee) == shape(target.target) and pointee.align >= target.target.align


def _observes_pointers(test: Test) -> bool:
    """A state names an address at which nothing starts, such as the end of an object, by its offset."""
    return any(isinstance(each, Pointer) for each in observed_types(test))


def observed_types(test: Test) -> list[CType]:
    """One for each of its variables."""
    types = {each.name: each.type for each in test.typed.globals.values()}
    types |= {each.name: each.type for each in test.locations}
    for number, thread in enumerate(test.typed.threads):
        types |= {f"{number}:{name}": each.type for name, each in thread.outermost.items()}
    parts = (part_at(types[name], path) for name, path in map(split_path, test.variables))
    return [part.type if part else VOID for part in parts]
