"""C types. Those whose size or alignment depends on the target are made from a ``DataLayout``."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from functools import cache, cached_property

from litmus.data_layout import LP64, DataLayout
from litmus.floats import Format


@dataclass(frozen=True)
class Void:
    size = align = 1
    atomic = False


@dataclass(frozen=True)
class Int:
    """An integer type. ``_Bool`` and ``atomic_flag`` have one bit; a bit-field has its width."""

    bits: int
    signed: bool
    spelling: str
    atomic: bool = False
    max_align: int = field(default=LP64.max_align, compare=False, repr=False)

    @cached_property
    def size(self) -> int:
        return max(1, 1 << (self.bits - 1).bit_length() >> 3)

    @property
    def align(self) -> int:
        return self.size if self.atomic else min(self.size, self.max_align)

    @cached_property
    def is_bool(self) -> bool:
        return self.spelling in ("_Bool", "atomic_flag")

    @cached_property
    def toggled(self) -> "Int":
        """With ``_Atomic`` put on or left off."""
        return Int(self.bits, self.signed, self.spelling, not self.atomic, self.max_align)

    def has_bits_for(self, value: int) -> bool:
        """Whether the signed or the unsigned type of this width holds the value."""
        return -(1 << self.bits - 1) <= value < 1 << self.bits

    def convert(self, value: int) -> int:
        """The value after C's conversion to this type."""
        if self.is_bool:
            return int(value != 0)
        value &= (1 << self.bits) - 1
        return value - (1 << self.bits) if self.signed and value >> (self.bits - 1) else value


@dataclass(frozen=True)
class Float:
    """A real floating type. Targets differ on ``long double``, so a test keeps to the values of a double."""

    spelling: str
    size: int
    atomic: bool = False
    max_align: int = field(default=LP64.max_align, compare=False, repr=False)

    @property
    def align(self) -> int:
        power = self.size & -self.size
        return self.size if self.atomic and power == self.size else min(power, self.max_align)

    @property
    def format(self) -> Format:
        """How the oracle and a ``Location`` hold its values."""
        return Format.SINGLE if self.size == 4 else Format.DOUBLE

    @property
    def is_long(self) -> bool:
        return self.spelling == "long double"


@dataclass(frozen=True)
class Pointer:
    target: "CType"
    atomic: bool = False
    size: int = field(default=LP64.pointer_size, repr=False)
    #: Only the reader looks at this, to refuse a write. The emitted C has no ``const``.
    to_const: bool = field(default=False, compare=False, repr=False)

    @property
    def align(self) -> int:
        return self.size


@dataclass(frozen=True)
class Array:
    element: "CType"
    length: int
    #: Its length is worked out at run time, and ``length`` is the most that it may be.
    variable: bool = False
    atomic = False

    @property
    def size(self) -> int:
        return self.element.size * self.length

    @property
    def align(self) -> int:
        return self.element.align


@dataclass(frozen=True)
class Member:
    """A struct member. Adjacent bit-fields are one memory location: they share ``offset`` and ``unit``,
    the unsigned type that spans them, and each starts ``shift`` bits into it."""

    name: str
    type: "CType"
    offset: int
    unit: Int | None = None
    shift: int = 0
    const: bool = False


@dataclass(eq=False)
class Struct:
    """A struct, a union, or a complex number with the members ``real`` and ``imag``.

    Members are filled in after creation, so that a struct can point to its own type.
    """

    spelling: str
    members: tuple[Member, ...] = ()
    size: int = 0
    align: int = 1
    holds_const: bool = False  # at any depth
    depth: int = 1  # of the arrays and structs within one another
    union: bool = False
    complex: bool = False
    #: For an ``_Atomic`` one, the type without that.
    plain: "Struct | None" = None

    @property
    def atomic(self) -> bool:
        return self.plain is not None

    @cached_property
    def as_atomic(self) -> "Struct":
        """Clang pads it to a power of two, up to a limit of the target's that is at most 16 bytes. GCC
        does not. These are the largest size and alignment, and the emitted C rests on no others."""
        size = self.size if self.size > _WIDEST_INLINE else 1 << (self.size - 1).bit_length()
        return replace(self, size=size, align=self.align if size > _WIDEST_INLINE else size, plain=self)

    @cached_property
    def by_name(self) -> dict[str, Member]:
        return {member.name: member for member in self.members}

    @cached_property
    def positions(self) -> dict[str, int]:
        return {member.name: index for index, member in enumerate(self.members)}

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Struct) and (self.spelling, self.atomic) == (other.spelling, other.atomic)

    def __hash__(self) -> int:
        return hash(self.spelling)


CType = Void | Int | Float | Pointer | Array | Struct
Scalar = Int | Float | Pointer

VOID = Void()
BOOL = Int(1, False, "_Bool")
INT = Int(32, True, "int")
UINT = Int(32, False, "unsigned int")
LONG = Int(64, True, "long")
ULONG = Int(64, False, "unsigned long")
FLOAT = Float("float", 4)
DOUBLE = Float("double", 8)
LONG_DOUBLE = Float("long double", 16)
FLOATS = (FLOAT, DOUBLE, LONG_DOUBLE)

_WIDEST_INLINE = 16
_SPELLINGS = {8: "char", 16: "short", 32: "int", 64: "long", 128: "__int128"}


@cache
def integer(bits: int, signed: bool, atomic: bool = False, layout: DataLayout = LP64) -> Int:
    """The standard integer type of 8, 16, 32, 64 or 128 bits."""
    sign = "unsigned " if not signed else "signed " if bits == 8 else ""
    word = "long long" if bits == 64 and layout.long_size < 8 else _SPELLINGS[bits]
    return Int(bits, signed, sign + word, atomic, layout.max_align)


def floating(real: Float, layout: DataLayout) -> Float:
    """The type of that name in a layout."""
    size = layout.long_double_size if real.is_long else real.size
    return Float(real.spelling, size, real.atomic, layout.max_align)


def complex_of(real: Float) -> Struct:
    return _complex_of(real, real.align)


@cache
def _complex_of(real: Float, align: int) -> Struct:
    parts = Member("real", real, 0), Member("imag", real, real.size)
    return Struct(f"{real.spelling} _Complex", parts, 2 * real.size, align, complex=True)


def real_type(ctype: CType) -> Float | None:
    """Of a floating or complex type."""
    if isinstance(ctype, Struct) and ctype.complex:
        ctype = ctype.members[0].type
    return Float(ctype.spelling, ctype.size, False, ctype.max_align) if isinstance(ctype, Float) else None


def is_complex(ctype: CType) -> bool:
    return isinstance(ctype, Struct) and ctype.complex


def is_aggregate(ctype: CType) -> bool:
    """C takes it apart by elements or members, which it does not a complex number."""
    return isinstance(ctype, Array) or (isinstance(ctype, Struct) and not ctype.complex)


def has_variable_length(ctype: CType) -> bool:
    return isinstance(ctype, Array) and ctype.variable


def has_odd_size(ctype: CType) -> bool:
    """An ``_Atomic`` struct whose size depends on the compiler."""
    return isinstance(ctype, Struct) and ctype.plain is not None and ctype.plain.size != ctype.size


def innermost(ctype: CType) -> CType:
    """The type of an array's elements that are no arrays, or else the type itself."""
    while isinstance(ctype, Array):
        ctype = ctype.element
    return ctype


def base_of(ctype: CType) -> CType:
    """The type that a declaration starts with, behind all pointers and arrays."""
    while isinstance(ctype, Pointer | Array):
        ctype = ctype.target if isinstance(ctype, Pointer) else ctype.element
    return ctype


def with_base(ctype: CType, base: CType) -> CType:
    if isinstance(ctype, Pointer):
        return replace(ctype, target=with_base(ctype.target, base))
    return replace(ctype, element=with_base(ctype.element, base)) if isinstance(ctype, Array) else base


def spelling_of(ctype: Int | Float | Struct) -> str:
    """For C that we write: ``long long`` has 64 bits on every target, and ``long`` does not."""
    is_long = isinstance(ctype, Int) and ctype.spelling in (LONG.spelling, ULONG.spelling)
    return f"{ctype.spelling} long" if is_long else ctype.spelling


def portable(ctype: CType) -> CType:
    """The type as ``declare`` is to be given it, for C that we write."""
    base = base_of(ctype)
    return with_base(ctype, replace(base, spelling=spelling_of(base))) if isinstance(base, Int) else ctype


def is_underaligned(ctype: CType) -> bool:
    """A plain scalar that an atomic access needs to be better aligned, as i686's ``long long``."""
    return isinstance(ctype, Int | Float) and with_atomic(ctype, True).align > ctype.align


def within(ctype: CType) -> Iterator[CType]:
    """The type, and those of its elements and members at any depth."""
    if isinstance(ctype, Scalar):
        yield ctype
        return
    seen: set[CType] = {ctype}
    pending: list[CType] = [ctype]
    while pending:
        yield (outer := pending.pop())
        members = outer.members if isinstance(outer, Struct) else ()
        inner = {outer.element} if isinstance(outer, Array) else {member.type for member in members}
        pending += inner - seen
        seen |= inner


def has_union(ctype: CType) -> bool:
    inner = innermost(ctype)
    return isinstance(inner, Struct) and any(getattr(each, "union", False) for each in within(inner))


def with_atomic(ctype: CType, atomic: bool) -> CType:
    if ctype.atomic == atomic:
        return ctype
    if isinstance(ctype, Int):
        return ctype.toggled
    if isinstance(ctype, Struct):
        return ctype.plain or ctype.as_atomic
    if isinstance(ctype, Float):
        return Float(ctype.spelling, ctype.size, atomic, ctype.max_align)
    if isinstance(ctype, Pointer):
        return Pointer(ctype.target, atomic, ctype.size, ctype.to_const)
    return ctype


def decay(ctype: CType, layout: DataLayout = LP64) -> CType:
    return Pointer(ctype.element, size=layout.pointer_size) if isinstance(ctype, Array) else ctype


def shape(ctype: CType) -> object:
    """What two views of one object must agree on. A scalar's sign and ``_Atomic`` may differ."""
    ctype = innermost(ctype)
    if isinstance(ctype, Float):
        return ctype.spelling
    return ctype.bits if isinstance(ctype, Int) else "pointer" if isinstance(ctype, Pointer) else ctype


def has_const_member(ctype: CType) -> bool:
    return isinstance(inner := innermost(ctype), Struct) and inner.holds_const


def declare(ctype: CType, name: str = "") -> str:
    """A C declaration of ``name``, or the bare type name."""
    match ctype:
        case Pointer(target, atomic):
            inner = f"*{'_Atomic ' if atomic else ''}{name}"
            return declare(target, f"({inner})" if isinstance(target, Array) else inner)
        case Array(element, length):
            return declare(element, f"{name}[{length}]")
        case Int(spelling=spelling) | Float(spelling=spelling) | Struct(spelling=spelling):
            base = f"_Atomic {spelling}" if ctype.atomic and spelling != "atomic_flag" else spelling
        case _:
            base = "void"
    return f"{base} {name}".rstrip()


@dataclass(frozen=True)
class Field:
    """A scalar inside an object, found at ``path`` (``""``, ``"[1]"``, ``".f"``); see ``Member``."""

    path: str
    type: Scalar
    offset: int
    unit: Int | None = None
    shift: int = 0

    @property
    def size(self) -> int:
        """The bytes to read at ``offset``."""
        return (self.unit.bits + 7) // 8 if self.unit else self.type.size


def fields(ctype: CType, path: str = "", offset: int = 0) -> Iterator[Field]:
    """The scalars of an object, in the order of their declarations. Those of a union overlap."""
    if isinstance(ctype, Scalar):
        yield Field(path, ctype, offset)
    elif isinstance(ctype, Array):
        for index in range(ctype.length):
            yield from fields(ctype.element, f"{path}[{index}]", offset + index * ctype.element.size)
    elif isinstance(ctype, Struct):
        for member in ctype.members:
            inner, at = f"{path}.{member.name}", offset + member.offset
            if member.unit and isinstance(member.type, Int):
                yield Field(inner, member.type, at, member.unit, member.shift)
            else:
                yield from fields(member.type, inner, at)
