"""What RISC-V's instructions do. A register operand is a ``Register``, and any other a number."""

import operator
from collections.abc import Callable
from functools import partial
from typing import NamedTuple

from targets.isa.base import Register, Semantics, Unsupported
from targets.isa.cpu import Cpu, Tags
from targets.isa.word import Word, concatenate

TAGS = frozenset({"X", "AQ", "RL", "PR", "PW", "SR", "SW", "TSO", "Zalasr"})
_SIZES = {8: "b", 16: "h", 32: "w", 64: "d", 128: "q"}
Binary = Callable[[Word, Word], Word]


class Address(NamedTuple):
    offset: int
    base: Register


def _read(cpu: Cpu, operand: Register | int) -> Word:
    return cpu.word(operand) if isinstance(operand, int) else cpu.get(operand.slot)


def _write(cpu: Cpu, target: Register, word: Word) -> None:
    """A narrow result is extended by its sign."""
    if target.slot:
        cpu.put(target.slot, word.resize(cpu.layout.pointer_bits, signed=True))


def locate(cpu: Cpu, address: Address) -> Word:
    return _read(cpu, address.base) + address.offset


def _binary(operation: Binary, bits: int, cpu: Cpu, target: Register, a: Register, b: Register | int) -> None:
    _write(cpu, target, operation(_read(cpu, a).resize(bits), _read(cpu, b).resize(bits)))


def _unary(
    operation: Callable[[Word], Word], bits: int, cpu: Cpu, target: Register, a: Register | int
) -> None:
    _write(cpu, target, operation(_read(cpu, a).resize(bits)))


def _count(word: Word) -> Word:
    return word & word.bits - 1


def _low(word: Word) -> Word:
    return word.resize(32).resize(64)


def _scaled_sum(count: int, unsigned_word: bool, a: Word, b: Word) -> Word:
    return ((_low(a) if unsigned_word else a) << count) + b


def _zero_if(when_zero: bool, a: Word, b: Word) -> Word:
    return b.choose(a, 0) if when_zero else b.choose(a.like(0), a)


#: These have a form on 32 bits too, with a ``w`` at the end.
_ANY_WIDTH: dict[str, Binary] = {
    "add": operator.add,
    "sub": operator.sub,
    "mul": operator.mul,
    "sll": lambda a, b: a << _count(b),
    "srl": lambda a, b: a >> _count(b),
    "sra": lambda a, b: a.shift_signed(_count(b)),
    "ror": Word.rotate_right,
    "rol": lambda a, b: a.rotate_right(-b),
    "div": lambda a, b: b.choose(a.divide(b, True), -1),
    "divu": lambda a, b: b.choose(a.divide(b, False), -1),
    "rem": lambda a, b: b.choose(a.remainder(b, True), a),
    "remu": lambda a, b: b.choose(a.remainder(b, False), a),
}
#: These are also the operations of AMOs.
_COMBINING: dict[str, Binary] = {
    "add": operator.add,
    "and": operator.and_,
    "or": operator.or_,
    "xor": operator.xor,
    "min": partial(Word.minimum, signed=True),
    "minu": partial(Word.minimum, signed=False),
    "max": partial(Word.maximum, signed=True),
    "maxu": partial(Word.maximum, signed=False),
}
_FULL_WIDTH: dict[str, Binary] = {
    **_ANY_WIDTH,
    **_COMBINING,
    "slt": lambda a, b: a.less(b).resize(a.bits),
    "sltu": lambda a, b: a.less(b, signed=False).resize(a.bits),
    "mulh": partial(Word.multiply_high, signed=True),
    "mulhu": partial(Word.multiply_high, signed=False),
    "mulhsu": lambda a, b: (a.resize(2 * a.bits, signed=True) * b).field(a.bits, a.bits),
    "andn": lambda a, b: a & ~b,
    "orn": lambda a, b: a | ~b,
    "xnor": lambda a, b: ~(a ^ b),
    "bset": lambda a, b: a | a.like(1) << _count(b),
    "bclr": lambda a, b: a & ~(a.like(1) << _count(b)),
    "binv": lambda a, b: a ^ a.like(1) << _count(b),
    "bext": lambda a, b: a >> _count(b) & 1,
    "czero.eqz": partial(_zero_if, True),
    "czero.nez": partial(_zero_if, False),
    "add.uw": partial(_scaled_sum, 0, True),
    "slli.uw": lambda a, b: _low(a) << b,
    **{f"sh{n}add{uw}": partial(_scaled_sum, n, bool(uw)) for n in (1, 2, 3) for uw in ("", ".uw")},
}
_COUNTS = {"clz": Word.leading_zeros, "ctz": Word.trailing_zeros, "cpop": Word.count_ones}
#: Each with the bits that it takes of its operand, if not all.
_UNARY: dict[str, tuple[Callable[[Word], Word], int | None]] = {
    **{
        name + size: (count, bits)
        for name, count in _COUNTS.items()
        for size, bits in (("", None), ("w", 32))
    },
    **{f"sext.{size}": (lambda word: word, 8 << n) for n, size in enumerate("bhw")},
    **{f"zext.{size}": (lambda word: word.resize(64), 8 << n) for n, size in enumerate("bhw")},
    **dict.fromkeys(("li", "mv"), (lambda word: word, None)),
    "lui": (lambda word: word << 12, 32),
    "rev8": (lambda word: word.reverse(8), None),
    "orc.b": (lambda word: concatenate(byte.choose(byte.like(-1), 0) for byte in word.lanes(8)), None),
}
_COMPARISONS: dict[str, Binary] = {
    "beq": Word.equals,
    "bne": lambda a, b: ~a.equals(b),
    "blt": Word.less,
    "bge": lambda a, b: ~a.less(b),
    "bltu": lambda a, b: a.less(b, signed=False),
    "bgeu": lambda a, b: ~a.less(b, signed=False),
}


def _branch(comparison: Binary, cpu: Cpu, a: Register, b: Register, target: int) -> None:
    cpu.branch(comparison(_read(cpu, a), _read(cpu, b)), target)


BRANCHES: dict[str, Semantics] = {name: partial(_branch, test) for name, test in _COMPARISONS.items()}


def call(cpu: Cpu, link: Register, target: Address | int) -> None:
    address = target if isinstance(target, int) else locate(cpu, target)
    _write(cpu, link, cpu.word(cpu.next_address))
    cpu.call(address)


def jump(cpu: Cpu, target: Address | int) -> None:
    cpu.jump(target if isinstance(target, int) else locate(cpu, target))


def _add_to_pc(cpu: Cpu, target: Register, upper: int) -> None:
    _write(cpu, target, cpu.word(upper << 12, 32).resize(64, signed=True) + cpu.address)


def _annotated(cpu: Cpu, tags: Tags) -> Tags:
    """On a load or a store, Zalasr's annotations are RCsc. Those of herd7's files are RCpc."""
    return (*tags, "Zalasr") if tags and cpu.compiled else tags


def _load(bits: int, signed: bool, tags: Tags, cpu: Cpu, target: Register, at: Address) -> None:
    word = cpu.load(locate(cpu, at), bits, _annotated(cpu, tags))
    _write(cpu, target, word.resize(cpu.layout.pointer_bits, signed))


def _store(bits: int, tags: Tags, cpu: Cpu, source: Register, at: Address) -> None:
    cpu.store(locate(cpu, at), _read(cpu, source).resize(bits), _annotated(cpu, tags))


def _promised(cpu: Cpu, tags: Tags, needed: str) -> Tags:
    """The A extension promises no ordering for ``lr.rl`` or ``sc.aq`` alone. herd7 gives them some."""
    return tags if needed in tags or not cpu.compiled else ("X",)


def _load_reserved(bits: int, tags: Tags, cpu: Cpu, target: Register, at: Address) -> None:
    _write(cpu, target, cpu.load_reserved(locate(cpu, at), bits, _promised(cpu, tags, "AQ")))


def _store_conditional(
    bits: int, tags: Tags, cpu: Cpu, status: Register, source: Register, at: Address
) -> None:
    stored = cpu.store_conditional(
        locate(cpu, at), _read(cpu, source).resize(bits), _promised(cpu, tags, "RL")
    )
    _write(cpu, status, (~stored).resize(cpu.layout.pointer_bits))


def _amo(
    operation: Binary, bits: int, tags: Tags, cpu: Cpu, target: Register, source: Register, at: Address
) -> None:
    value = _read(cpu, source).resize(bits)
    _write(cpu, target, cpu.update(locate(cpu, at), bits, lambda old: operation(old, value), tags, tags))


def _read_pair(cpu: Cpu, first: Register) -> Word:
    """``zero`` is a pair by itself."""
    return _read(cpu, first).below(cpu.get(first.slot and first.slot + 1))


def _write_pair(cpu: Cpu, first: Register, word: Word) -> None:
    """A word that fits in the first register leaves the second alone."""
    for index, half in enumerate(word.lanes(min(word.bits, cpu.layout.pointer_bits))):
        _write(cpu, first._replace(slot=first.slot and first.slot + index), half)


def _load_pair(cpu: Cpu, target: Register, at: Address) -> None:
    _write_pair(cpu, target, cpu.load(locate(cpu, at), 64, atom=32))


def _store_pair(cpu: Cpu, source: Register, at: Address) -> None:
    cpu.store(locate(cpu, at), _read_pair(cpu, source), atom=32)


def _cas(bits: int, tags: Tags, cpu: Cpu, target: Register, source: Register, at: Address) -> None:
    """On twice XLEN each operand is a pair of registers. One that fails does not release."""
    expected, new = (_read_pair(cpu, first).resize(bits) for first in (target, source))
    reading = tuple(tag for tag in tags if tag != "RL")
    old = cpu.update(
        locate(cpu, at), bits, lambda _: new.depending_on(expected.sources), reading, tags, expected.equals
    )
    _write_pair(cpu, target, old)


def _fence(cpu: Cpu, before: str = "rw", after: str = "rw") -> None:
    if set(before + after) - set("iorw"):
        raise Unsupported
    cpu.fence(
        *(
            side + kind.upper()
            for side, kinds in (("P", before), ("S", after))
            for kind in kinds
            if kind in "rw"
        )
    )


def _table(xlen: int) -> dict[str, Semantics]:
    table: dict[str, Semantics] = {
        **{name: partial(_binary, operation, xlen) for name, operation in _FULL_WIDTH.items()},
        **{f"{name}w": partial(_binary, operation, 32) for name, operation in _ANY_WIDTH.items()},
        **{name: partial(_unary, operation, bits or xlen) for name, (operation, bits) in _UNARY.items()},
        "auipc": _add_to_pc,
        "fence": _fence,
        "fence.tso": lambda cpu: cpu.fence("TSO"),
    }
    for name in (
        "add",
        "and",
        "or",
        "xor",
        "slt",
        "sll",
        "srl",
        "sra",
        "ror",
        "bset",
        "bclr",
        "binv",
        "bext",
    ):
        table[f"{name}i"] = table[name]
    table |= {f"{name}iw": table[f"{name}w"] for name in ("add", "sll", "srl", "sra", "ror")}
    table["sltiu"] = table["sltu"]
    for order, annotations in {"": (), ".aq": ("AQ",), ".rl": ("RL",), ".aqrl": ("AQ", "RL")}.items():
        tags = ("X", *annotations)
        table[f"amocas.{_SIZES[2 * xlen]}{order}"] = partial(_cas, 2 * xlen, tags)
        for bits, size in _SIZES.items():
            if bits > xlen:
                break
            table[f"l{size}{order}"] = partial(_load, bits, True, annotations)
            table[f"l{size}u{order}"] = partial(_load, bits, False, annotations)
            table[f"s{size}{order}"] = partial(_store, bits, annotations)
            table[f"lr.{size}{order}"] = partial(_load_reserved, bits, tags)
            table[f"sc.{size}{order}"] = partial(_store_conditional, bits, tags)
            table[f"amocas.{size}{order}"] = partial(_cas, bits, tags)
            for name, operation in (_COMBINING | {"swap": lambda old, value: value}).items():
                table[f"amo{name}.{size}{order}"] = partial(_amo, operation, bits, tags)
    return table if xlen == 64 else table | {"ld": _load_pair, "sd": _store_pair}


#: By XLEN.
SEMANTICS = {xlen: _table(xlen) for xlen in (32, 64)}
