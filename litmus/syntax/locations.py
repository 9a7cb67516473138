"""Work out a test's locations from its init block and its threads' parameters."""

import re
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from pycparser import c_ast

from litmus import reals
from litmus.c_printer import print_c
from litmus.condition import Value
from litmus.ctyping import Types, error_at, require_complete
from litmus.errors import InputError
from litmus.floats import Real, decode, encode
from litmus.initialisers import initialised
from litmus.layout import address_name, part_at, split_path
from litmus.limits import MAX_LOCATION_BYTES, MAX_LOCATIONS
from litmus.location import Location, parameter_types
from litmus.syntax.c_parser import parse_c
from litmus.syntax.conditions import VALUE, VARIABLE, value_of, variable_name
from litmus.syntax.frame import Init
from litmus.tree import parameters, walk
from litmus.types import (
    INT,
    Array,
    CType,
    Float,
    Int,
    Pointer,
    Scalar,
    Struct,
    Void,
    declare,
    fields,
    has_union,
    is_complex,
    shape,
)

_UNTYPED = re.compile(rf"({VARIABLE})(?:\s*=\s*(?:({VALUE})|(.+)))?", re.ASCII | re.DOTALL)
_TYPED_REGISTER = re.compile(r"([\w\s*()]*?[\s*)])P?(\d{1,9})\s*:\s*(\w.*)", re.ASCII | re.DOTALL)
#: herd7's ``*p = &x`` declares a pointer, and its ``ATOMIC_INIT(1)`` is 1.
_HERD_INIT = re.compile(r"\A\*\s*+(?=[\w:\s]++=[\s&]*+[A-Za-z_])|\bATOMIC_INIT\b")
_BRACKETED = re.compile(r"\[\s*([A-Za-z_]\w*)\s*\](?=\s*(?:=|\Z))")
#: A long literal is a value here, though no C constant can hold it.
_LONG_NUMBER = re.compile(r"(?<![\w.])(?:0[xX][0-9a-fA-F]{16,40}|[1-9]\d{18,40})(?![\w.])")
_HEX = re.compile(r"\b0[xX]")
_NUMBER_NAME = "__number_"


class Entry(NamedTuple):
    """An entry of the init block. ``value`` is a C initialiser, or what a simple one came to."""

    variable: str
    type: CType | None
    value: c_ast.Node | Value | None
    line: int
    hex: bool = False  # it has a hexadecimal number, which may spell the bits of a negative one


def does_not_fit(value: int, ctype: Int, variable: str) -> str:
    low = -(1 << ctype.bits - 1) if ctype.signed else 0
    limits = f"{low} to {low + (1 << ctype.bits) - 1}"
    return f"{value} does not fit {variable}: its '{declare(ctype)}' holds {limits}"


def require_fit(value: int, ctype: Int, variable: str, in_hex: bool, line: int) -> int:
    """No bit is lost in -1 for an unsigned type, or in 0xff for a signed byte, and both are customary."""
    held = ctype.convert(value)
    if held != value and (ctype.is_bool or not ctype.has_bits_for(value) or (value > 0 and not in_hex)):
        raise InputError(does_not_fit(value, ctype, variable), None, line)
    return held


def _real(number: Real | int, ctype: Float) -> str:
    held = decode(bits := encode(number, ctype.format), ctype.format)
    if not isinstance(number, float) and held != number and (ctype.is_long or isinstance(held, float)):
        raise InputError(
            f"the value does not fit '{ctype.spelling}'" + ": it must be exact as a double" * ctype.is_long
        )
    return reals.text_of(bits, ctype.format)


def _paths(ctype: CType) -> list[str]:
    return [""] if isinstance(ctype, Scalar) else [field.path for field in fields(ctype)]


def _check_unions(name: str, ctype: CType, paths: Iterable[str]) -> None:
    chosen: dict[str, str] = {}
    for path in paths if has_union(ctype) else ():
        for step in re.finditer(r"\.\w+", path):
            outer = part_at(ctype, path[: step.start()])
            in_union = outer and isinstance(outer.type, Struct) and outer.type.union
            if in_union and chosen.setdefault(path[: step.start()], step[0]) != step[0]:
                raise InputError(f"two members of the union '{name}{path[: step.start()]}' are given values")


def read_entries(inits: Iterable[Init], types: Types, file: str) -> list[Entry]:
    entries = []
    for init in inits:
        text, thread = _HERD_INIT.sub("", init.text), ""
        in_hex = bool(_HEX.search(text))
        if untyped := _UNTYPED.fullmatch(text):
            value = value_of(untyped[2]) if untyped[2] else None
            if untyped[3]:
                value = _declarations(f"int _ = {untyped[3]}", types, file, init.line)[0].init
            entries.append(Entry(variable_name(untyped[1]), None, value, init.line, in_hex))
            continue
        if register := _TYPED_REGISTER.fullmatch(text):
            text, thread = f"{register[1]} {register[3]}", f"{int(register[2])}:"
        elif (bracketed := _BRACKETED.search(text)) and not types.named(bracketed[1]):
            text = f"{text[: bracketed.start()]} {bracketed[1]}{text[bracketed.end() :]}"
        for decl in _declarations(text, types, file, init.line):
            ctype = types.of(decl)
            require_complete(ctype, decl)
            entries.append(Entry(thread + decl.name, ctype, decl.init, init.line, in_hex))
    return entries


def _declarations(text: str, types: Types, file: str, line: int) -> list[c_ast.Decl]:
    text = _LONG_NUMBER.sub(lambda match: _NUMBER_NAME + match[0], text)
    nodes = parse_c(text + ";", types.typedefs, file, line)
    if not nodes or not all(
        isinstance(node, c_ast.Decl)
        and node.name
        and not any(isinstance(part, c_ast.FuncDecl) or getattr(part, "decls", None) for part in walk(node))
        for node in nodes
    ):
        raise InputError("expected an initial value such as 'x = 1' or 'int a[2] = {1, 2}'", file, line)
    return nodes


class Memory:
    """The locations of a test that is being read."""

    def __init__(self, entries: Sequence[Entry], threads: Sequence[c_ast.FuncDef], types: Types, file: str):
        self.types = types
        self.file = file
        self.entries = [entry for entry in entries if ":" not in entry.variable]
        implied = parameter_types(threads, types)
        names = [split_path(entry.variable)[0] for entry in self.entries]
        names += [parameter.name for thread in threads for parameter in parameters(thread)]
        # A location may appear only as the value of a pointer.
        names += [
            split_path(entry.value)[0]
            for entry in entries
            if isinstance(entry.value, str)
            and not types.named(entry.value)
            and reals.number_of(entry.value) is None
        ]
        self.type_of: dict[str, CType] = {name: implied.get(name, INT) for name in names}
        if len(self.type_of) > MAX_LOCATIONS:
            raise InputError(f"the test is over the limit of {MAX_LOCATIONS} locations", file)
        self.type_of |= {entry.variable: entry.type for entry in self.entries if entry.type}
        for entry in self.entries:
            untyped = entry.variable not in implied and self.type_of.get(entry.variable) is INT
            if untyped and not entry.type and (pointer := self.pointer_to(entry.value)):
                self.type_of[entry.variable] = pointer
        if sum(ctype.size for ctype in self.type_of.values()) > MAX_LOCATION_BYTES:
            raise InputError(f"the locations are over the limit of {MAX_LOCATION_BYTES} bytes in all", file)
        for thread in threads:
            for parameter in parameters(thread):
                self._check_parameter(parameter)

    def pointer_to(self, value: c_ast.Node | Value | None) -> Pointer | None:
        """The type of ``value``, if it names a location or a part of one."""
        if not isinstance(value, str):
            return None
        name, path = split_path(value)
        part = part_at(self.type_of[name], path) if name in self.type_of else None
        if not part or part.unit:
            return None
        return self.types.pointer(part.type.element if isinstance(part.type, Array) else part.type)

    def _check_parameter(self, parameter: c_ast.Decl) -> None:
        own, actual = self.types.of(parameter), self.type_of[parameter.name]
        require_complete(actual, parameter)
        seen = own.target if isinstance(own, Pointer) else own
        if seen is not actual and not isinstance(seen, Void) and shape(seen) != shape(actual):
            cause = f"'{print_c(parameter)[:-1]}' does not point to '{declare(actual, parameter.name)}'"
            raise error_at(parameter, f"{cause}: mixed-size accesses are not supported")

    def locations(self) -> tuple[Location, ...]:
        given: dict[str, dict[str, Value]] = {name: {} for name in self.type_of}
        for entry in self.entries:
            name, path = split_path(entry.variable)
            part = part_at(self.type_of[name], path)
            try:
                if not part:
                    raise InputError(f"'{declare(self.type_of[name], name)}' has no part {path}")
                if entry.value is not None:
                    if not path and given[name]:
                        raise InputError(f"'{name}' is given two initial values")
                    for inner, ctype, init in self._scalars(part.type, entry.value, path):
                        if inner in given[name]:
                            raise InputError(f"'{name}{inner}' is given two initial values")
                        given[name][inner] = self.initial_value(init, ctype, entry)
                    _check_unions(name, self.type_of[name], given[name])
            except InputError as error:
                raise InputError(error.cause, self.file, entry.line) from None
        return tuple(
            Location(name, ctype, tuple([given[name].get(path, 0) for path in _paths(ctype)]))
            for name, ctype in self.type_of.items()
        )

    def _scalars(
        self, ctype: CType, init: c_ast.Node | Value, path: str
    ) -> Iterable[tuple[str, Scalar, c_ast.Node | Value]]:
        if not isinstance(init, int | str):
            return initialised(ctype, init, self.types, path)
        if isinstance(ctype, Scalar):
            return [(path, ctype, init)]
        if init != 0 and not is_complex(ctype):
            raise InputError(f"'{declare(ctype)}' needs a list in braces as its initial value")
        first = next(fields(ctype, path))
        return [(first.path, first.type, init)]

    def initial_value(self, init: c_ast.Node | Value, ctype: Scalar, entry: Entry) -> Value:
        value = self.resolve(init if isinstance(init, int | str) else self.evaluate(init), ctype)
        if isinstance(ctype, Float):
            return reals.bits_of(str(value), ctype) or 0
        if not isinstance(ctype, Int) or not isinstance(value, int):
            return value
        return require_fit(value, ctype, entry.variable, entry.hex, entry.line)

    def evaluate(self, node: c_ast.Node) -> Value:
        match node:
            case c_ast.ID() if node.name.startswith(_NUMBER_NAME) and _LONG_NUMBER.fullmatch(
                digits := node.name.removeprefix(_NUMBER_NAME)
            ):
                return int(digits, 0)
            case c_ast.UnaryOp(op="-", expr=c_ast.ID() | c_ast.Constant()):
                if isinstance(value := self.evaluate(node.expr), int):
                    return -value
                if reals.number_of(value) is not None:
                    return f"-{value}"
            case c_ast.Constant() if reals.constant(node.value):
                return str(node.value)
            case c_ast.UnaryOp(op="&"):
                return print_c(node.expr)
            case c_ast.ID():
                return str(node.name)
        if (constant := self.types.constant(node)) is None:
            raise InputError("an initial value must be a constant or the address of a location")
        return constant

    def resolve(self, value: Value, ctype: Scalar) -> Value:
        """A value as a state holds it: a constant's name as its number, an address under its one name."""
        if isinstance(value, str) and value not in self.type_of and (named := self.types.named(value)):
            value = named[0]
        number = reals.number_of(value) if isinstance(value, str) and value not in self.type_of else None
        if isinstance(ctype, Float) and (given := value if isinstance(value, int) else number) is not None:
            return _real(given, ctype)
        if number is not None:
            raise InputError(f"'{declare(ctype)}' cannot hold {value}")
        if isinstance(value, int):
            if value and isinstance(ctype, Pointer):
                raise InputError(f"a pointer cannot be {value}: give 0 or a location")
            return value
        name, path = split_path(value)
        part = part_at(self.type_of[name], path) if name in self.type_of else None
        if not part or part.unit:
            raise InputError(f"'{value}' is neither a constant nor a location")
        if not isinstance(ctype, Pointer):
            raise InputError(f"'{declare(ctype)}' cannot hold the address of {value}: declare a pointer")
        return address_name(name, self.type_of[name], part.offset)
