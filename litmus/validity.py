"""Hold a test that was built from trees to what the reader asks of a file."""

from collections.abc import Mapping

from litmus.condition import split_register
from litmus.ctyping import error_at
from litmus.errors import InputError
from litmus.layout import part_at, split_path
from litmus.test import Test
from litmus.typed import Storage
from litmus.types import CType, Float, Int, Pointer, Scalar, Void, fields, shape


def check_test(test: Test) -> Test:
    """Raises ``InputError`` if the test is invalid. Unlike the reader, it declares no missing register."""
    if not test.threads:
        raise InputError("the test has no thread")
    check_language(test)
    locations = {location.name: location.type for location in test.locations}
    for thread in test.typed.threads:
        for parameter in thread.parameters:
            own, actual = parameter.type, locations.get(parameter.name)
            if not isinstance(own, Pointer) or not actual:
                raise InputError(f"the parameter '{parameter.name}' points to no location")
            if not isinstance(own.target, Void) and shape(own.target) != shape(actual):
                raise InputError(f"the parameter '{parameter.name}' differs in size from its location")
    for location in test.locations:
        for field, value in zip(fields(location.type), location.values, strict=False):
            if isinstance(value, str):
                fits = isinstance(field.type, Pointer) and _type_at(value, locations) is not None
            elif isinstance(field.type, Float):
                fits = 0 <= value < 1 << field.type.format.bits
            else:
                fits = value == (field.type.convert(value) if isinstance(field.type, Int) else 0)
            if not fits:
                raise InputError(f"{value} does not fit {location.name}{field.path}")
    registers = [
        {name: each.type for name, each in thread.outermost.items() if each.storage is Storage.LOCAL}
        for thread in test.typed.threads
    ]
    shared = {
        name: each.type for name, each in test.typed.globals.items() if not each.thread_local
    } | locations
    for variable in test.variables:
        number, name = split_register(variable)
        objects = shared if number is None else registers[number] if number < len(registers) else {}
        if not isinstance(_type_at(name, objects), Scalar):
            raise InputError(f"'{variable}' is not a scalar of the test")
    return test


def check_language(test: Test) -> None:
    """Raises ``InputError`` for what only another language allows."""
    for atomic in () if test.language.takes_any_failure_order else test.typed.atomics.values():
        if atomic.fails_above:
            success, failure = (order.c_name for order in atomic.orders if order is not None)
            cause = f"the failure order {failure} is stronger than the success order {success}"
            raise error_at(atomic.order_nodes[1], f"{cause}, which only C++17 and later allow")


def _type_at(variable: str, objects: Mapping[str, CType]) -> CType | None:
    name, path = split_path(variable)
    part = part_at(objects[name], path) if name in objects else None
    return part.type if part else None
