"""The shared objects of a test."""

from collections.abc import Iterable
from dataclasses import dataclass

from pycparser import c_ast

from litmus.condition import Value
from litmus.ctyping import Types
from litmus.tree import parameters
from litmus.types import CType, Pointer, Void


@dataclass(frozen=True)
class Location:
    """A shared object. A thread reaches it through the pointer parameter of the same name.

    ``values`` are the initial values of its ``litmus.types.fields``; those left out are 0. A floating
    value is its bits in ``Float.format``, and only one member of a union has any other than 0.
    """

    name: str
    type: CType
    values: tuple[Value, ...] = ()


def parameter_types(threads: Iterable[c_ast.FuncDef], types: Types) -> dict[str, CType]:
    """For each location, the type that the first parameter to point to it implies."""
    implied: dict[str, CType] = {}
    for thread in threads:
        for parameter in parameters(thread):
            if parameter.name not in implied:
                ctype = types.of(parameter)
                target = ctype.target if isinstance(ctype, Pointer) else ctype
                if not isinstance(target, Void):
                    implied[parameter.name] = target
    return implied
