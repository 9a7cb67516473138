"""From C syntax to types and constant values."""

import operator
import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace
from functools import lru_cache
from itertools import pairwise

from pycparser import c_ast

from litmus import reals
from litmus.data_layout import LP64, DataLayout
from litmus.errors import InputError
from litmus.floats import decode, encode
from litmus.layout import lay_out
from litmus.library import TYPEDEFS, basic_type, library_for
from litmus.limits import (
    MAX_ARRAY_LENGTH,
    MAX_OBJECT_BYTES,
    MAX_TYPE_DEPTH,
    MAX_VALUE_BYTES,
    MAX_VARIABLE_LENGTH,
)
from litmus.tree import walk
from litmus.types import (
    FLOAT,
    INT,
    LONG,
    UINT,
    Array,
    CType,
    Float,
    Int,
    Pointer,
    Struct,
    Void,
    complex_of,
    declare,
    floating,
    has_odd_size,
    integer,
    is_aggregate,
    is_complex,
    real_type,
    with_atomic,
    within,
)

Typed = tuple[int, Int]
RECORDS = (c_ast.Struct, c_ast.Union)
_MAX_ALIGN = 4096
_NO_INT128 = "the target has no __int128"


def error_at(node: c_ast.Node, cause: str) -> InputError:
    """An error with the node's file and line, if it came from a file."""
    coord = node.coord
    return InputError(cause, coord.file or None, coord.line) if coord else InputError(cause)


def tagged(node: c_ast.Struct | c_ast.Union) -> str:
    """``struct s`` or ``union u``."""
    return f"{type(node).__name__.lower()} {node.name or id(node)}"


def promote(ctype: Int, layout: DataLayout = LP64) -> Int:
    """C's integer promotion."""
    if ctype.bits <= 32:
        return UINT if ctype.bits == 32 and not ctype.signed else INT
    return integer(ctype.size * 8, ctype.signed, False, layout)


def common(left: Int, right: Int, layout: DataLayout = LP64) -> Int:
    """C's usual arithmetic conversions."""
    if left is right:
        return promote(left, layout)
    left, right = promote(left, layout), promote(right, layout)
    return left if (left.bits, not left.signed) >= (right.bits, not right.signed) else right


def common_floating(left: CType, right: CType) -> CType:
    """The usual arithmetic conversions, where at least one type is floating or complex."""
    real = max(filter(None, (real_type(left), real_type(right))), key=lambda each: (each.size, each.is_long))
    return complex_of(real) if is_complex(left) or is_complex(right) else real


def floating_literal(node: c_ast.Node, layout: DataLayout = LP64) -> tuple[int, Float] | None:
    """The bits and type of a floating constant, ``INFINITY`` or ``NAN``."""
    if type(node) is c_ast.ID and node.name in ("INFINITY", "NAN"):
        return encode(reals.SPECIAL[node.name], FLOAT.format), FLOAT
    found = reals.constant(node.value) if type(node) is c_ast.Constant and not node.value.isdigit() else None
    if not found:
        return None
    number, ctype = found
    held = decode(bits := encode(number, ctype.format), ctype.format)
    if held != number and isinstance(held, float):
        raise error_at(node, f"the constant {node.value[:50]} is out of the range of '{ctype.spelling}'")
    if held != number and ctype.is_long:
        raise error_at(node, f"{node.value[:50]} differs by target: a long double must be exact as a double")
    return bits, floating(ctype, layout)


_INTEGER = re.compile(r"(0x[0-9a-f]+|0b[01]+|0[0-7]*|[1-9][0-9]{0,40})(u?l{0,2}|l{1,2}u)")
_CHARACTER = re.compile(r"'(?:([ -\[\]-~])|\\([0-7]{1,3})|\\x([0-9a-fA-F]{1,2})|\\([abfnrtv\\'\"?]))'")
_ESCAPES = dict(zip("abfnrtv", "\a\b\f\n\r\t\v", strict=True))


def literal(node: c_ast.Constant, layout: DataLayout = LP64) -> Typed:
    """The value and type of an integer or character constant."""
    found = _literal(node.value, layout)
    if isinstance(found, str):
        raise error_at(node, f"the constant {node.value[:50]} {found}")
    return found


@lru_cache(maxsize=4096)
def _literal(text: str, layout: DataLayout) -> Typed | str:
    if match := _CHARACTER.fullmatch(text):
        plain, octal, hexadecimal, escape = match.groups()
        if octal or hexadecimal:
            code = int(octal, 8) if octal else int(hexadecimal, 16)
            return "does not fit in a char" if code > 255 else (library_for(layout).char.convert(code), INT)
        return ord(plain or _ESCAPES.get(escape, escape)), INT
    # The parser never puts a sign in a constant, but code that builds trees may.
    match = _INTEGER.fullmatch(text.lower().removeprefix("-"))
    if not match:
        return "is not supported"
    digits, suffix = match.groups()
    value = int(digits, 8 if digits[0] == "0" and digits.isdigit() else 0)
    signs = (False,) if "u" in suffix else (True, False) if digits[0] == "0" else (True,)
    for bits in ((32, 64), (8 * layout.long_size, 64), (64,))[suffix.count("l")]:
        for signed in signs:
            if value < 1 << (bits - signed):
                ctype = integer(bits, signed, False, layout)
                return ctype.convert(-value if text[0] == "-" else value), ctype
    return "needs a U suffix" if value < 1 << 64 else "does not fit in 64 bits: build it with a shift"


def _quotient(left: int, right: int) -> int:
    return abs(left) // abs(right) * (1 if (left < 0) == (right < 0) else -1)


_ARITHMETIC: dict[str, Callable[[int, int], int]] = {
    "+": operator.add,
    "-": operator.sub,
    "*": operator.mul,
    "/": _quotient,
    "%": lambda left, right: left - right * _quotient(left, right),
    "&": operator.and_,
    "|": operator.or_,
    "^": operator.xor,
}
COMPARISONS: dict[str, Callable[[int, int], bool]] = {
    "==": operator.eq,
    "!=": operator.ne,
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
}


def _result(value: int, ctype: Int) -> Typed | None:
    """None for signed overflow."""
    wrapped = ctype.convert(value)
    return None if ctype.signed and wrapped != value else (wrapped, ctype)


def _binary(op: str, left: Typed, right: Typed, layout: DataLayout) -> Typed | None:
    if op in ("&&", "||"):
        return int(bool(left[0] and right[0] if op == "&&" else left[0] or right[0])), INT
    if op in ("<<", ">>"):
        ctype = promote(left[1], layout)
        if not 0 <= right[0] < ctype.bits or (op == "<<" and left[0] < 0):
            return None
        return _result(left[0] << right[0] if op == "<<" else left[0] >> right[0], ctype)
    ctype = common(left[1], right[1], layout)
    a, b = ctype.convert(left[0]), ctype.convert(right[0])
    if op in COMPARISONS:
        return int(COMPARISONS[op](a, b)), INT
    if op in "/%" and (b == 0 or not _result(_quotient(a, b), ctype)):
        return None
    return _result(_ARITHMETIC[op](a, b), ctype)


class Types:
    """The typedefs, structs and enums of a test's prelude, over those of the C library."""

    def __init__(self, prelude: Iterable[c_ast.Node] = (), layout: DataLayout = LP64) -> None:
        self.layout, self.library = layout, library_for(layout)
        self._spelled: dict[tuple[str, ...], CType] = {}
        self._pointers: dict[tuple[int, bool], Pointer] = {}
        self._const_typedefs: set[str] = set()
        self.typedefs: dict[str, CType] = {}
        self.structs: dict[str, Struct] = {}
        self.enums: dict[str, Int] = {}
        self.enumerators: dict[str, int] = {}
        self._defined: dict[c_ast.Node, CType] = {}
        for node in prelude:
            self.add(node)

    def add(self, node: c_ast.Node) -> None:
        """Take in the types that one more file-scope declaration defines."""
        if isinstance(node, c_ast.Typedef):
            base = getattr(node.type, "type", None)
            if isinstance(node.type, c_ast.TypeDecl) and isinstance(base, RECORDS) and not base.name:
                self._struct(base, node.name)
            self.typedefs[node.name] = self._spelled[(node.name,)] = self.of(node.type)
            if self.is_const(node):
                self._const_typedefs.add(node.name)
        elif isinstance(node, c_ast.FuncDef | c_ast.Decl):
            self.of(node)

    def of(self, node: c_ast.Node) -> CType:
        """The type that a declaration or type node gives. For a function, the type that it returns."""
        kind = type(node)
        if kind is c_ast.Decl and type(node.type) is not c_ast.ArrayDecl:
            node = node.type
            kind = type(node)
        if kind is c_ast.TypeDecl:
            base = node.type
            known = self._spelled.get(tuple(base.names)) if type(base) is c_ast.IdentifierType else None
            ctype = known or self.of(base)
            return self._qualified(ctype, node) if node.quals else ctype
        if kind is c_ast.IdentifierType:
            words = tuple(node.names)
            if known := self._spelled.get(words):
                return known
            name = words[0]
            named = self.typedefs.get(name) or self.library.typedefs.get(name)
            found = named or basic_type(words, self.layout)
            if found is None and (name in TYPEDEFS or basic_type(words)):
                raise error_at(node, _NO_INT128)
            if found is None:
                raise error_at(node, f"the type '{' '.join(node.names)}' is not supported")
            self._spelled[words] = found
            return found
        if kind is c_ast.PtrDecl:
            if isinstance(node.type, c_ast.FuncDecl):
                raise error_at(node, "pointers to functions are not supported")
            target = self.of(node.type)
            if type(target) is not Int:
                _check_depth(target, node)
            pointer = self.pointer(target, self.is_const(node.type))
            return with_atomic(pointer, True) if "_Atomic" in node.quals else pointer
        if kind is c_ast.Decl and node.type.dim is None:
            if not isinstance(node.init, c_ast.InitList):
                return self.pointer(self.of(node.type.type), self.is_const(node))  # a parameter
            return self._array(node.type, self._length(node.init, self.of(node.type.type)))
        if kind is c_ast.Decl and self._varies(node.type.dim):
            return replace(self._array(node.type, MAX_VARIABLE_LENGTH), variable=True)
        if kind in (c_ast.Decl, c_ast.Typename, c_ast.Typedef, c_ast.FuncDecl):
            return self.of(node.type)
        if kind is c_ast.FuncDef:
            return self.of(node.decl)
        if kind is c_ast.ArrayDecl:
            return self._array(node, self.required(node.dim, node, "an array's length"))
        if kind in RECORDS:
            return self._defined.get(node) or self._struct(node, tagged(node))
        if kind is c_ast.Enum:
            return self._defined.get(node) or self._enum(node)
        raise error_at(node, f"{kind.__name__.lower()} types are not supported")

    def _varies(self, length: c_ast.Node) -> bool:
        names = (part for part in walk(length) if type(part) is c_ast.ID)
        return any(not self.named(name.name) for name in names)

    def alignment(self, decl: c_ast.Decl, ctype: CType) -> int:
        """Of a variable or a member, which ``_Alignas`` may raise."""
        found = ctype.align
        for align in decl.align or ():
            of = align.alignment
            value = self.of(of).align if isinstance(of, c_ast.Typename) else self.constant(of)
            if not value or value & value - 1 or not ctype.align <= value <= _MAX_ALIGN or decl.bitsize:
                raise error_at(decl, f"'{decl.name}' cannot have this alignment")
            found = max(found, value)
        return found

    def pointer(self, target: CType, to_const: bool = False) -> Pointer:
        key = id(target), to_const  # equal types may differ in what they do not compare
        found = self._pointers.get(key)
        if not found or found.target is not target:
            found = self._pointers[key] = Pointer(target, False, self.layout.pointer_size, to_const)
        return found

    def integer(self, bits: int, signed: bool) -> Int:
        return integer(bits, signed, False, self.layout)

    def adopted(self, ctype: CType, widths: Mapping[int, int]) -> CType:
        """A type of another layout, as it is here. Integers keep their bits, but for ``widths``."""
        if isinstance(ctype, Pointer):
            return replace(ctype, target=self.adopted(ctype.target, widths), size=self.layout.pointer_size)
        if isinstance(ctype, Array):
            return replace(ctype, element=self.adopted(ctype.element, widths))
        if isinstance(ctype, Float):
            return floating(ctype, self.layout)
        if real := real_type(ctype):
            return with_atomic(complex_of(floating(real, self.layout)), ctype.atomic)
        if isinstance(ctype, Struct):
            return with_atomic(self.structs.get(ctype.spelling, ctype), ctype.atomic)
        if not isinstance(ctype, Int) or ctype.is_bool:
            return ctype
        if ctype.bits > LONG.bits and not self.layout.has_int128:
            raise InputError(_NO_INT128)
        return integer(widths.get(ctype.bits, ctype.bits), ctype.signed, ctype.atomic, self.layout)

    def is_const(self, node: c_ast.Node) -> bool:
        """Whether a declaration or type node makes its object const, or the elements of its array."""
        while type(node) is not c_ast.TypeDecl:
            if type(node) is c_ast.PtrDecl:
                return "const" in node.quals
            if not hasattr(node, "type"):
                return False
            node = node.type
        if node.quals and "const" in node.quals:
            return True
        return type(node.type) is c_ast.IdentifierType and node.type.names[0] in self._const_typedefs

    def named(self, identifier: str) -> Typed | None:
        """An enumerator, or a constant of the library such as ``INT_MAX`` or ``memory_order_relaxed``."""
        if identifier in self.enumerators:
            return self.enumerators[identifier], INT
        return self.library.constants.get(identifier)

    def constant(self, node: c_ast.Node) -> int | None:
        """The value of an integer constant expression. None if it is not one, or is undefined."""
        found = self.typed_constant(node)
        return found[0] if found else None

    def typed_constant(self, node: c_ast.Node) -> Typed | None:
        match node:
            case c_ast.Constant():
                return None if node.type == "string" or floating_literal(node) else literal(node, self.layout)
            case c_ast.ID():
                return self.named(node.name)
            case c_ast.UnaryOp(op="sizeof" | "_Alignof", expr=c_ast.Typename()):
                measured = self.of(node.expr)
                require_agreed_size(measured, node)
                return measured.size if node.op == "sizeof" else measured.align, self.library.size_t
            case c_ast.UnaryOp(op="-" | "+" | "~" | "!") if operand := self.typed_constant(node.expr):
                value, ctype = operand[0], promote(operand[1], self.layout)
                if node.op == "!":
                    return int(not value), INT
                return _result({"-": -value, "+": value, "~": ~value}[node.op], ctype)
            case c_ast.BinaryOp() if left := self.typed_constant(node.left):
                right = self.typed_constant(node.right)
                return right and _binary(node.op, left, right, self.layout)
            case c_ast.TernaryOp() if test := self.typed_constant(node.cond):
                yes, no = self.typed_constant(node.iftrue), self.typed_constant(node.iffalse)
                if yes and no:
                    ctype = common(yes[1], no[1], self.layout)
                    return ctype.convert(yes[0] if test[0] else no[0]), ctype
            case c_ast.Cast() if operand := self.typed_constant(node.expr):
                target = self.of(node.to_type)
                if isinstance(target, Int):
                    return target.convert(operand[0]), replace(target, atomic=False)
        return None

    def required(self, node: c_ast.Node | None, place: c_ast.Node, what: str) -> int:
        """The value where C wants an integer constant expression."""
        value = None if node is None else self.constant(node)
        if value is None:
            raise error_at(place, f"{what} must be a constant")
        if any(type(part) is c_ast.ID and part.name == "NULL" for part in walk(node)):
            raise error_at(place, f"{what} must be a number, not a pointer")
        return value

    def _qualified(self, ctype: CType, node: c_ast.TypeDecl) -> CType:
        if "_Atomic" not in node.quals:
            return ctype
        if isinstance(ctype, Array | Void):
            raise error_at(node, f"{'void' if isinstance(ctype, Void) else 'an array'} cannot be _Atomic")
        require_complete(ctype, node)
        require_value(ctype, node)
        if isinstance(ctype, Struct) and not ctype.atomic and any(each.atomic for each in within(ctype)):
            raise error_at(node, f"{ctype.spelling} has an _Atomic member, so it cannot be _Atomic itself")
        return with_atomic(ctype, True)

    def _array(self, node: c_ast.ArrayDecl, length: int) -> Array:
        array = Array(self.of(node.type), length)
        require_complete(array.element, node)
        require_agreed_size(array.element, node)
        _check_depth(array.element, node)
        if not 0 < length <= MAX_ARRAY_LENGTH:
            raise error_at(
                node, f"an array length of {length} is outside the limit of 1 to {MAX_ARRAY_LENGTH}"
            )
        if array.size > MAX_OBJECT_BYTES:
            raise error_at(node, f"the array is over the object size limit of {MAX_OBJECT_BYTES} bytes")
        return array

    def _length(self, init: c_ast.InitList, element: CType) -> int:
        length = index = 0
        partial = False  # the last item may have left its element open
        for item in init.exprs:
            named = isinstance(item, c_ast.NamedInitializer)
            if named:
                index = self.required(getattr(item.name[0], "expr", None), init, "an index")
            if is_aggregate(element):
                braced = isinstance(item.expr if named else item, c_ast.InitList)
                if not named and (partial or not braced):
                    raise error_at(init, "give the array's length, or put each element in braces")
                partial = not braced or (named and len(item.name) > 1)
            index += 1
            length = max(length, index)
        return length

    def _struct(self, node: c_ast.Struct | c_ast.Union, spelling: str) -> Struct:
        if node.name and node.name in self.enums:
            raise error_at(node, f"'{node.name}' is the tag of an enum")
        union = type(node) is c_ast.Union
        if f"{'struct' if union else 'union'} {node.name}" in self.structs:
            raise error_at(node, f"the tag '{node.name}' is declared twice")
        struct = self.structs.setdefault(spelling, Struct(spelling, union=union))
        if node.decls is None:
            return struct
        if struct.members:
            raise error_at(node, f"{spelling} is defined twice")
        declared = [self._member(decl) for decl in node.decls]
        aligns = {
            decl.name: self.alignment(decl, ctype)
            for decl, (_, ctype, _) in zip(node.decls, declared, strict=True)
            if decl.align
        }
        const = {decl.name for decl in node.decls if self.is_const(decl)}
        lay_out(struct, declared, const, aligns, self.layout.microsoft_bit_fields)
        _check_members(struct, declared, node)
        struct.depth = 1 + max((_check_depth(ctype, node) for _, ctype, _ in declared), default=0)
        if not struct.members or len({member.name for member in struct.members}) < len(struct.members):
            raise error_at(node, f"{spelling} needs members, each with a name of its own")
        if struct.size > MAX_OBJECT_BYTES:
            raise error_at(node, f"{spelling} is over the object size limit of {MAX_OBJECT_BYTES} bytes")
        self._defined[node] = struct
        return struct

    def _member(self, decl: c_ast.Node) -> tuple[str | None, CType, int | None]:
        if not isinstance(decl, c_ast.Decl) or isinstance(decl.type, c_ast.FuncDecl):
            raise error_at(decl, "this kind of struct member is not supported")
        ctype = self.of(decl.type)
        require_complete(ctype, decl)
        if decl.bitsize is None:
            if not decl.name:
                raise error_at(decl, "members without a name are not supported")
            return decl.name, ctype, None
        width = self.required(decl.bitsize, decl, "a bit-field's width")
        if not isinstance(ctype, Int) or ctype.atomic or not bool(decl.name) <= width <= ctype.bits:
            raise error_at(decl, "a bit-field needs a plain integer type and a width that fits it")
        if decl.name and 32 < width < ctype.bits:
            raise error_at(
                decl, "bit-fields of over 32 bits are not supported: compilers compute differently"
            )
        return decl.name, ctype, width

    def _enum(self, node: c_ast.Enum) -> Int:
        if node.values is None:
            if node.name not in self.enums:
                raise error_at(node, f"enum {node.name} is not defined")
            return self.enums[node.name]
        if node.name and (
            node.name in self.enums or {f"struct {node.name}", f"union {node.name}"} & self.structs.keys()
        ):
            raise error_at(node, f"the tag '{node.name}' is declared twice")
        value, ctype = -1, INT if self.layout.enum_is_signed else UINT
        for item in node.values.enumerators:
            value = value + 1 if item.value is None else self.required(item.value, item, item.name)
            if INT.convert(value) != value:
                raise error_at(item, f"{item.name} does not fit in an int")
            if item.name in self.enumerators:
                raise error_at(item, f"'{item.name}' is declared twice")
            self.enumerators[item.name] = value
            ctype = INT if value < 0 else ctype
        self._defined[node] = self.enums[node.name] = ctype
        return ctype


def _check_members(
    struct: Struct, declared: Sequence[tuple[str | None, CType, int | None]], place: c_ast.Node
) -> None:
    for (_, before, _), (_, _, width) in pairwise(declared):
        if width is not None:
            require_agreed_size(before, place)
    if not struct.union:
        return
    require_value(struct, place)
    inner = list(within(struct))
    members = [member for each in inner if isinstance(each, Struct) for member in each.members]
    if any(width is not None for *_, width in declared) or any(member.unit for member in members):
        raise error_at(place, "a bit-field in a union is not supported")
    if any(each.atomic for each in inner):
        raise error_at(place, "an _Atomic member of a union is not supported: make the whole union _Atomic")


def require_agreed_size(ctype: CType, place: c_ast.Node) -> None:
    if has_odd_size(ctype):
        raise error_at(place, f"this needs the size of '{declare(ctype)}', on which compilers differ")


def require_value(ctype: CType, place: c_ast.Node) -> None:
    if ctype.size > MAX_VALUE_BYTES:
        cause = f"'{declare(ctype)}' is over the limit of {MAX_VALUE_BYTES} bytes for a whole value"
        raise error_at(place, cause)


def _check_depth(inner: CType, place: c_ast.Node) -> int:
    """The depth of a type that is to be part of another. A struct behind a pointer counts as one level."""
    depth, pointed = 0, False
    while isinstance(inner, Pointer | Array):
        depth, pointed = depth + 1, pointed or isinstance(inner, Pointer)
        inner = inner.target if isinstance(inner, Pointer) else inner.element
    depth += inner.depth if isinstance(inner, Struct) and not pointed else 0
    if depth >= MAX_TYPE_DEPTH:
        raise error_at(place, f"the type is over the nesting limit of {MAX_TYPE_DEPTH} levels")
    return depth


def is_complete(ctype: CType) -> bool:
    return bool(ctype.members) if isinstance(ctype, Struct) else not isinstance(ctype, Void)


def require_complete(ctype: CType, place: c_ast.Node) -> None:
    if isinstance(ctype, Void):
        raise error_at(place, "an object cannot have the type void")
    if isinstance(ctype, Struct) and not ctype.members:
        raise error_at(place, f"{ctype.spelling} is not defined")
