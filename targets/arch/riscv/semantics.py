"""What RV64's instructions do. A register operand is a ``Register``, and any other a number."""

import operator
from collections.abc import Callable
from functools import partial
from typing import NamedTuple

from targets.isa.base import Register, Semantics, Unsupported
from targets.isa.cpu import Cpu, Tags
from targets.isa.word import Word, concatenate

TAGS = frozenset({"X", "AQ", "RL", "PR", "PW", "SR", "SW", "TSO", "Zalasr"})
FIRST_FLOAT = 32
Binary = Callable[[Word, Word], Word]


class Address(NamedTuple):
    offset: int
    base: Register


def _read(cpu: Cpu, operand: Register | int) -> Word:
    return cpu.word(operand) if isinstance(operand, int) else cpu.get(operand.slot)


def _write(cpu: Cpu, target: Register, word: Word) -> None:
    """A narrow result is extended by its sign."""
    if target.slot:
        cpu.put(target.slot, word.resize(64, signed=True))


def _locate(cpu: Cpu, address: Address) -> Word:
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
    "slt": lambda a, b: a.less(b).resize(64),
    "sltu": lambda a, b: a.less(b, signed=False).resize(64),
    "mulh": partial(Word.multiply_high, signed=True),
    "mulhu": partial(Word.multiply_high, signed=False),
    "mulhsu": lambda a, b: (a.resize(128, signed=True) * b).field(64, 64),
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
_UNARY: dict[str, tuple[Callable[[Word], Word], int]] = {
    **{name + size: (count, bits) for name, count in _COUNTS.items() for size, bits in (("", 64), ("w", 32))},
    **{f"sext.{size}": (lambda word: word, 8 << n) for n, size in enumerate("bhw")},
    **{f"zext.{size}": (lambda word: word.resize(64), 8 << n) for n, size in enumerate("bhw")},
    **dict.fromkeys(("li", "mv"), (lambda word: word, 64)),
    "lui": (lambda word: word << 12, 32),
    "rev8": (lambda word: word.reverse(8), 64),
    "orc.b": (lambda word: concatenate(byte.choose(byte.like(-1), 0) for byte in word.lanes(8)), 64),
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
    address = target if isinstance(target, int) else _locate(cpu, target)
    _write(cpu, link, cpu.word(cpu.next_address))
    cpu.call(address)


def jump(cpu: Cpu, target: Address | int) -> None:
    cpu.jump(target if isinstance(target, int) else _locate(cpu, target))


def _add_to_pc(cpu: Cpu, target: Register, upper: int) -> None:
    _write(cpu, target, cpu.word(upper << 12, 32).resize(64, signed=True) + cpu.address)


def _annotated(cpu: Cpu, tags: Tags) -> Tags:
    """On a load or a store, Zalasr's annotations are RCsc. Those of herd7's files are RCpc."""
    return (*tags, "Zalasr") if tags and cpu.compiled else tags


def _load(bits: int, signed: bool, tags: Tags, cpu: Cpu, target: Register, at: Address) -> None:
    _write(cpu, target, cpu.load(_locate(cpu, at), bits, _annotated(cpu, tags)).resize(64, signed))


def _store(bits: int, tags: Tags, cpu: Cpu, source: Register, at: Address) -> None:
    cpu.store(_locate(cpu, at), _read(cpu, source).resize(bits), _annotated(cpu, tags))


def _promised(cpu: Cpu, tags: Tags, needed: str) -> Tags:
    """The A extension promises no ordering for ``lr.rl`` or ``sc.aq`` alone. herd7 gives them some."""
    return tags if needed in tags or not cpu.compiled else ("X",)


def _load_reserved(bits: int, tags: Tags, cpu: Cpu, target: Register, at: Address) -> None:
    _write(cpu, target, cpu.load_reserved(_locate(cpu, at), bits, _promised(cpu, tags, "AQ")))


def _store_conditional(
    bits: int, tags: Tags, cpu: Cpu, status: Register, source: Register, at: Address
) -> None:
    stored = cpu.store_conditional(
        _locate(cpu, at), _read(cpu, source).resize(bits), _promised(cpu, tags, "RL")
    )
    _write(cpu, status, (~stored).resize(64))


def _amo(
    operation: Binary, bits: int, tags: Tags, cpu: Cpu, target: Register, source: Register, at: Address
) -> None:
    value = _read(cpu, source).resize(bits)
    _write(cpu, target, cpu.update(_locate(cpu, at), bits, lambda old: operation(old, value), tags, tags))


def _cas(bits: int, tags: Tags, cpu: Cpu, target: Register, source: Register, at: Address) -> None:
    """On 128 bits each operand is a pair of registers. One that fails does not release."""

    def whole(first: Register) -> Word:
        return _read(cpu, first).below(cpu.get(first.slot and first.slot + 1)).resize(bits)

    expected, new, reading = whole(target), whole(source), tuple(tag for tag in tags if tag != "RL")
    old = cpu.update(
        _locate(cpu, at), bits, lambda _: new.depending_on(expected.sources), reading, tags, expected.equals
    )
    for index, half in enumerate(old.lanes(min(bits, 64))):
        _write(cpu, Register(target.slot and target.slot + index, 64), half)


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


def _table() -> dict[str, Semantics]:
    table: dict[str, Semantics] = {
        **{name: partial(_binary, operation, 64) for name, operation in _FULL_WIDTH.items()},
        **{f"{name}w": partial(_binary, operation, 32) for name, operation in _ANY_WIDTH.items()},
        **{name: partial(_unary, *how) for name, how in _UNARY.items()},
        "fld": partial(_load, 64, True, ()),
        **{f"fs{size}": partial(_store, bits, ()) for size, bits in (("w", 32), ("d", 64))},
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
        table[f"amocas.q{order}"] = partial(_cas, 128, tags)
        for size, bits in {"b": 8, "h": 16, "w": 32, "d": 64}.items():
            table[f"l{size}{order}"] = partial(_load, bits, True, annotations)
            table[f"l{size}u{order}"] = partial(_load, bits, False, annotations)
            table[f"s{size}{order}"] = partial(_store, bits, annotations)
            table[f"lr.{size}{order}"] = partial(_load_reserved, bits, tags)
            table[f"sc.{size}{order}"] = partial(_store_conditional, bits, tags)
            table[f"amocas.{size}{order}"] = partial(_cas, bits, tags)
            for name, operation in (_COMBINING | {"swap": lambda old, value: value}).items():
                table[f"amo{name}.{size}{order}"] = partial(_amo, operation, bits, tags)
    return table


SEMANTICS = _table()

_STACK = 2
#: In the order in which they are saved, downward: ra, and s0 to s11.
_SAVED = (1, 8, 9, *range(18, 28))


def _frame_bytes(count: int) -> int:
    return 16 * (count // 2 + 1)


def _save(count: int, cpu: Cpu) -> None:
    top = cpu.get(_STACK)
    for index, slot in enumerate(_SAVED[: count + 1], 1):
        cpu.store(top - 8 * index, cpu.get(slot))
    cpu.put(_STACK, top - _frame_bytes(count))


def _restore(count: int, cpu: Cpu) -> None:
    top = cpu.get(_STACK) + _frame_bytes(count)
    for index, slot in enumerate(_SAVED[: count + 1], 1):
        cpu.put(slot, cpu.load(top - 8 * index, 64))
    cpu.put(_STACK, top)


#: The prologues and epilogues that ``-msave-restore`` calls.
ROUTINES: dict[str, Semantics] = {
    f"__riscv_{name}_{count}": partial(routine, count)
    for name, routine in (("save", _save), ("restore", _restore))
    for count in range(len(_SAVED))
}
