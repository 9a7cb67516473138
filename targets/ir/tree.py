"""What a statement of IR is made of. Names have no sigil and no quotes."""

from dataclasses import dataclass

from litmus.floats import Format


@dataclass(frozen=True)
class Int:
    bits: int


@dataclass(frozen=True)
class Float:
    name: str
    bits: int
    #: None for the formats of 16 bits, whose values can only be moved.
    format: Format | None = None


@dataclass(frozen=True)
class Pointer:
    space: int = 0


@dataclass(frozen=True)
class Array:
    count: int
    element: "Type"


@dataclass(frozen=True)
class Vector:
    count: int
    element: "Type"


@dataclass(frozen=True)
class Struct:
    fields: tuple["Type", ...]
    packed: bool = False


@dataclass(frozen=True)
class Named:
    name: str


@dataclass(frozen=True)
class Signature:
    result: "Type"


@dataclass(frozen=True)
class Unsized:
    name: str


Type = Int | Float | Pointer | Array | Vector | Struct | Named | Signature | Unsized
VOID, LABEL = Unsized("void"), Unsized("label")


@dataclass(frozen=True)
class Local:
    name: str


@dataclass(frozen=True)
class Global:
    name: str


@dataclass(frozen=True)
class Literal:
    """A number, or a word such as ``null``."""

    text: str


@dataclass(frozen=True)
class Aggregate:
    items: tuple["Item", ...]


@dataclass(frozen=True)
class BlockAddress:
    function: str
    label: str


@dataclass(frozen=True)
class Assembly:
    template: bytes
    constraints: str


@dataclass(frozen=True)
class Item:
    """What stands between two commas. ``words`` are its attributes, flags and orderings, as written."""

    type: Type | None = None
    value: "Value | None" = None
    words: tuple[str, ...] = ()

    def number(self, word: str) -> int | None:
        """That of ``align 4`` or ``addrspace(5)``."""
        found = next((each for each in self.words if each.startswith((f"{word} ", f"{word}("))), None)
        return int(found[len(word) :].strip(" ()")) if found else None


@dataclass(frozen=True)
class Operation:
    """An instruction, a constant expression or a definition. A call's first item is the callee.

    ``words`` are its own, and but for a call or a definition of a function also those of its items.
    """

    opcode: str
    items: tuple[Item, ...]
    words: tuple[str, ...] = ()
    #: Where an ``invoke`` goes on.
    onward: str | None = None

    @property
    def operands(self) -> list[Item]:
        return [item for item in self.items if item.type and item.value is not None]

    def number(self, word: str) -> int | None:
        return Item(words=self.words).number(word)


Value = Local | Global | Literal | Aggregate | BlockAddress | Assembly | Operation | bytes
POISON, UNDEF, ZERO = Literal("poison"), Literal("undef"), Literal("zeroinitializer")
