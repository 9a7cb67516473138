"""Parse one statement of IR.

No library will do: llvmlite holds one release of LLVM, which reads no newer IR and shows no orderings, and a
compiler's own libLLVM may be static or on another host.
"""

import re
from functools import cache, lru_cache
from pathlib import Path
from typing import Any

from lark import Lark, Token, Transformer, UnexpectedCharacters, UnexpectedToken, v_args

from litmus.cache import cache_dir
from litmus.errors import InputError
from litmus.floats import Format
from targets.ir import tree
from targets.ir.tree import Item, Operation, Type, Value

_FLOATS = {
    each.name: each
    for each in (
        tree.Float("half", 16),
        tree.Float("bfloat", 16),
        tree.Float("float", 32, Format.SINGLE),
        tree.Float("double", 64, Format.DOUBLE),
        tree.Float("x86_fp80", 80, Format.EXTENDED),
        tree.Float("fp128", 128, Format.QUAD),
        tree.Float("ppc_fp128", 128, Format.PAIR),
    )
}
_ESCAPE = re.compile(rb"\\(\\|[\dA-Fa-f]{2})")
_NUMBERED = re.compile(r"%(\d+)(?![-\w$.])")
_Items = tuple[Item, ...]


def unescaped(text: str) -> bytes:
    """Of what stands between quotes."""
    data = text.encode(errors="surrogateescape")
    return _ESCAPE.sub(lambda found: b"\\" if found[1] == b"\\" else bytes([int(found[1], 16)]), data)


def name_of(text: str) -> str:
    """Of a name without its sigil. A first byte of 1 only tells LLVM to add no prefix."""
    return unescaped(text[1:-1]).decode(errors="replace").removeprefix("\1") if text[0] == '"' else text


def _words(parts: tuple[Any, ...]) -> tuple[str, ...]:
    return tuple(str(part) for part in parts if isinstance(part, Token))


def _flat(opcode: str, items: _Items, words: tuple[str, ...] = ()) -> Operation:
    first, *rest = opcode.split()
    return Operation(first, items, (*rest, *words, *(word for item in items for word in item.words)))


@v_args(inline=True)
class _Build(Transformer[Token, Any]):
    def statement(self, name: Token | None, *parts: Any) -> tuple[str | None, Operation]:
        last: Operation = parts[-1]
        whole = Operation(last.opcode, last.items, _words(parts) + last.words, last.onward)
        return name and name_of(name[1:]), whole

    def listed(self, opcode: Token, items: _Items) -> Operation:
        return _flat(opcode, items)

    def paired(self, opcode: Token, *parts: Any) -> Operation:
        *_, left, right = parts
        return _flat(opcode, (left, Item(left.type, right)), _words(parts))

    def cast(self, opcode: Token, source: Item, target: Type) -> Operation:
        return _flat(opcode, (source, Item(target)))

    def expression(self, opcode: Token, *parts: Any) -> Operation:
        items = (parts[-2], Item(parts[-1])) if opcode.type == "CAST" else parts[-1]
        return _flat(opcode, items, _words(parts))

    def phi(self, *parts: Any) -> Operation:
        """Each value is followed by its label."""
        type, *rest = (part for part in parts if not isinstance(part, Token))
        return _flat("phi", tuple(Item(tree.LABEL if at % 2 else type, one) for at, one in enumerate(rest)))

    def switch(self, *items: Item) -> Operation:
        return _flat("switch", items)

    def indirect(self, address: Item, labels: _Items) -> Operation:
        return _flat("indirectbr", (address, *labels))

    def call(self, opcode: Token, callee: Item, arguments: _Items, *rest: Any) -> Operation:
        onward = next((part.value for part in rest if isinstance(part, Item)), None)
        label = onward.name if isinstance(onward, tree.Local) else None
        return Operation(str(opcode), (callee, *arguments), _words(rest), label)

    def bundles(self, *_: Any) -> None:
        """They hold hints."""

    def items(self, *items: Item | None) -> _Items:
        if len(items) > 1 and None in items:
            raise InputError("an operand is missing")
        return tuple(filter(None, items))

    def item(self, *parts: Any) -> Item | None:
        rest = [part for part in parts if not isinstance(part, Token)]
        type = rest.pop(0) if rest and isinstance(rest[0], Type) else None
        return Item(type, rest[0] if rest else None, _words(parts)) if parts else None

    def typed(self, type: Type, value: Value) -> Item:
        return Item(type, value)

    def simple(self, name: Token) -> Type:
        if name[1:].isdigit():
            return tree.Int(int(name[1:]))
        return tree.Pointer() if name == "ptr" else _FLOATS.get(name) or tree.Unsized(str(name))

    def named(self, name: Token) -> Type:
        return tree.Named(name_of(name[1:]))

    def pointer(self, _: Type, space: str = "0") -> Type:
        return tree.Pointer(int(re.sub(r"\D", "", space)))

    def signature(self, result: Type, _: _Items) -> Type:
        return tree.Signature(result)

    def array(self, count: Token, element: Type) -> Type:
        return tree.Array(int(count.split()[-2]), element)

    def vector(self, count: Token, element: Type) -> Type:
        if count.startswith("vscale"):
            return tree.Unsized("scalable vector")
        return tree.Vector(int(count.split()[0]), element)

    def struct(self, items: _Items, packed: bool = False) -> Type:
        fields = tuple(item.type for item in items if item.type and item.value is None)
        if len(fields) < len(items):
            raise InputError("expected the types of a struct's fields")
        return tree.Struct(fields, packed)

    def packed(self, items: _Items) -> Type:
        return self.struct(items, True)

    def local(self, name: Token) -> Value:
        return tree.Local(name_of(name[1:]))

    def global_(self, name: Token) -> Value:
        return tree.Global(name_of(name[1:]))

    def literal(self, text: Token) -> Value:
        return tree.Literal(str(text))

    index = literal

    def bytes_(self, text: Token) -> Value:
        return unescaped(text[2:-1])

    def assembly(self, text: Token) -> Value:
        _, template, _, constraints, _ = text.split('"')
        return tree.Assembly(unescaped(template), constraints)

    def block_address(self, function: Token, label: Token) -> Value:
        return tree.BlockAddress(name_of(function[1:]), name_of(label[1:]))

    def aggregate(self, items: _Items) -> Value:
        return tree.Aggregate(items)


@cache
def _parser() -> Lark:
    grammar = Path(__file__).with_name("ir.lark").read_text(encoding="utf-8")
    tables = str(cache_dir("ir") / "parser-tables")
    return Lark(grammar, start="statement", parser="lalr", lexer="basic", transformer=_Build(), cache=tables)


def parse_instruction(text: str) -> tuple[str | None, Operation]:
    """As ``parse``, where no type has a number for a name.

    Most instructions differ from an earlier one only in their values' numbers, and are not parsed again.
    """
    numbers: dict[str, str] = {}

    def renumbered(found: re.Match[str]) -> str:
        numbers[new := str(len(numbers))] = found[1]
        return f"%{new}"

    def restored(item: Item) -> Item:
        if isinstance(item.value, tree.Local) and item.value.name in numbers:
            return Item(item.type, tree.Local(numbers[item.value.name]), item.words)
        return item

    if '"' in text or "blockaddress" in text:
        return parse(text)
    try:
        name, found = parse(_NUMBERED.sub(renumbered, text))
    except InputError:  # its message would have the wrong numbers
        return parse(text)
    items, onward = tuple(map(restored, found.items)), numbers.get(found.onward or "", found.onward)
    return numbers.get(name or "", name), Operation(found.opcode, items, found.words, onward)


@lru_cache(maxsize=1 << 15)
def parse(text: str) -> tuple[str | None, Operation]:
    """The name that the statement defines, and the rest of it. Raises ``InputError``, with no place."""
    try:
        found: Any = _parser().parse(text)
    except UnexpectedCharacters as error:
        raise InputError(f"unexpected {error.char!r}") from None
    except UnexpectedToken as error:
        if "LISTED" in error.expected and "TYPE" not in error.expected and (word := _first_word(text)):
            raise InputError(f"unknown instruction '{word}'") from None
        raise InputError(
            f"unexpected '{error.token[:40]}'" if error.token else "the line ends too soon"
        ) from None
    name, operation = found
    return name, operation


def _first_word(text: str) -> str | None:
    found = re.match(r"(?:%\S+\s*=\s*)?([a-z_]\w*)", text)
    return found[1] if found else None


def parse_type(text: str) -> Type:
    type = parse(f"type {text}")[1].items[0].type
    if not type:
        raise InputError(f"expected a type, not '{text}'")
    return type
