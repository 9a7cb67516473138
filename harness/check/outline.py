"""Print a test with each atomic operation in a function of its own, for any compiler to supply."""

import weakref
from collections.abc import Hashable
from dataclasses import dataclass

from pycparser import c_ast

from litmus.atomics import Kind, Order
from litmus.c_printer import POSTFIX
from litmus.data_layout import DataLayout
from litmus.emit import Emitted, emit
from litmus.emit.writer import Writer
from litmus.test import Test
from litmus.types import INT, VOID, CType, Struct, base_of, declare

#: These make no instruction of their own, so they have no mapping.
_UNMAPPED = (Kind.INIT, Kind.SIGNAL_FENCE)


@dataclass(frozen=True)
class Site:
    """An operation. The threads call ``symbol``, which nothing defines."""

    symbol: str
    returns: CType
    parameters: tuple[CType, ...]
    call: str  # over the parameters a0, a1, ...

    def version(self, compiler: int) -> str:
        """The function in which the compiler of this number translates it."""
        return f"{self.symbol}_by{compiler + 1}"

    def head(self, name: str) -> str:
        parameters = ", ".join(declare(ctype, f"a{at}") for at, ctype in enumerate(self.parameters))
        return declare(self.returns, f"{name}({parameters or 'void'})")

    def definition(self, compiler: int) -> str:
        statement = self.call if self.returns == VOID else f"return {self.call}"
        return f"{self.head(self.version(compiler))} {{ {statement}; }}\n"


@dataclass(frozen=True)
class Outlined:
    emitted: Emitted
    sites: tuple[Site, ...]

    def source(self, compiler: int) -> str:
        """The threads, and this compiler's version of each operation."""
        prototypes = [f"{site.head(site.symbol)};\n" for site in self.sites]
        versions = [site.definition(compiler) for site in self.sites]
        return "".join([*prototypes, self.emitted.source, *versions])


#: By the identity of a test, for as long as it lives. Every pair of compilers is given the same tests.
_outlined: dict[int, dict[Hashable, Outlined]] = {}


def outline(test: Test, prefix: str, target: DataLayout | None = None) -> Outlined:
    if id(test) not in _outlined:
        _outlined[id(test)] = {}
        weakref.finalize(test, _outlined.pop, id(test))
    known = _outlined[id(test)]
    key = prefix, target, target and target.long_double  # in which equal layouts may differ
    if key not in known:
        writer = Outliner(test, prefix)
        known[key] = Outlined(emit(test, prefix, writer, target), tuple(writer.sites))
    return known[key]


class Outliner(Writer):
    def __init__(self, test: Test, prefix: str) -> None:
        super().__init__(test, prefix)
        self.sites: list[Site] = []

    def expression_FuncCall(self, node: c_ast.FuncCall) -> tuple[str, int]:
        name, arguments = node.name.name, node.args.exprs if node.args else []
        atomic = self.typed.atomics.get(node)
        if not atomic or atomic.operation.kind in _UNMAPPED:
            return super().expression_FuncCall(node)
        operation = atomic.operation
        parameters = self.operands(operation, arguments[0]) if operation.operands else []
        if any(map(_names_a_struct, parameters)):  # its declaration may be out of a prototype's reach
            return super().expression_FuncCall(node)
        passed = list(map(self.converted, arguments, parameters))
        inner = [f"a{at}" for at in range(len(parameters))]
        for at, argument in enumerate(arguments[len(parameters) :], len(parameters)):
            # An order that is known must stay so, since it chooses the instructions.
            known = self.types.constant(argument)
            if known is None:
                inner.append(f"a{len(parameters)}")
                parameters.append(INT)
                passed.append(self.converted(argument, INT))
            elif at < operation.arity - operation.orders:
                inner.append(str(known))
            else:
                inner.append(Order(known).gnu_name if operation.gnu else Order(known).c_name)
        symbol = f"{self.prefix}op{len(self.sites)}"
        call = f"{name}({', '.join(inner)})"
        self.sites.append(Site(symbol, self.typed.type_of(node), tuple(parameters), call))
        return f"{symbol}({', '.join(passed)})", POSTFIX


def _names_a_struct(ctype: CType) -> bool:
    return isinstance(base_of(ctype), Struct)
