"""AArch64's exclusives, atomics and barriers."""

import operator
from collections.abc import Callable
from functools import partial

from targets.arch.aarch64.memory import SIZES, locate, read_pair, write_pair
from targets.arch.aarch64.operands import ZR, Address, read, write
from targets.isa.base import Register, Semantics, Unsupported, refuse_registers_if
from targets.isa.cpu import Cpu, Tags
from targets.isa.word import Word

TAGS = frozenset({"A", "Q", "L", "NoRet", "DMB.SY", "DMB.LD", "DMB.ST", "DSB.ST", "ISB"})
ORDERS = {"": ((), ()), "a": (("A",), ()), "l": ((), ("L",)), "al": (("A",), ("L",))}
OPERATIONS: dict[str, Callable[[Word, Word], Word]] = {
    "add": operator.add,
    "clr": lambda old, value: old & ~value,
    "eor": operator.xor,
    "set": operator.or_,
    "smax": partial(Word.maximum, signed=True),
    "smin": partial(Word.minimum, signed=True),
    "umax": partial(Word.maximum, signed=False),
    "umin": partial(Word.minimum, signed=False),
}


def _swap(old: Word, value: Word) -> Word:
    return value


def _load_exclusive(bits: int | None, tags: Tags, cpu: Cpu, target: Register, at: Address) -> None:
    write(cpu, target, cpu.load_reserved(locate(cpu, at), bits or target.bits, tags))


def _load_exclusive_pair(
    atom: int, tags: Tags, cpu: Cpu, first: Register, second: Register, at: Address
) -> None:
    """Two 64-bit halves may be torn. Only a store-exclusive that succeeds shows that they were not."""
    bits = 2 * first.bits
    write_pair(cpu, first, second, cpu.load_reserved(locate(cpu, at), bits, tags, min(atom, bits)))


def _store_exclusive(
    bits: int | None, tags: Tags, cpu: Cpu, status: Register, source: Register, at: Address
) -> None:
    refuse_registers_if(cpu, status.slot == source.slot)
    _try_store(tags, cpu, status, read(cpu, source).resize(bits or source.bits), at)


def _store_exclusive_pair(
    tags: Tags, cpu: Cpu, status: Register, first: Register, second: Register, at: Address
) -> None:
    refuse_registers_if(cpu, status.slot in (first.slot, second.slot))
    _try_store(tags, cpu, status, read_pair(cpu, first, second), at)


def _try_store(tags: Tags, cpu: Cpu, status: Register, value: Word, at: Address) -> None:
    refuse_registers_if(cpu, status.slot == at.base.slot)
    write(cpu, status, ~cpu.store_conditional(locate(cpu, at), value, tags).independent())


def _tags(order: str, result: Register) -> tuple[Tags, Tags]:
    """A read into the zero register does not acquire, and is no read to a barrier for loads."""
    acquire, release = ORDERS[order]
    return ("NoRet",) if result.slot == ZR else acquire, release


def _fetch(
    operation: Callable[[Word, Word], Word],
    order: str,
    bits: int | None,
    cpu: Cpu,
    source: Register,
    result: Register,
    at: Address,
) -> None:
    value = read(cpu, source).resize(bits or source.bits)
    old = cpu.update(locate(cpu, at), value.bits, lambda old: operation(old, value), *_tags(order, result))
    write(cpu, result, old)


def _without_result(fetch: Semantics) -> Semantics:
    return lambda cpu, source, at: fetch(cpu, source, Register(ZR, 64), at)


def _compare_and_swap(tags: tuple[Tags, Tags], cpu: Cpu, expected: Word, new: Word, at: Address) -> Word:
    """On success the result may come early from the register, which holds the same value."""
    address = locate(cpu, at)
    old = cpu.update(address, new.bits, lambda _: new, *tags, only_if=expected.equals)
    matched = old.equals(expected)
    # The early result allows all that the late one does, if it waits only for older reads of the same place.
    is_early = 1 if matched.known == 0 or cpu.was_read_from(expected, address) else cpu.either()
    early = (matched.independent() & is_early).pick(expected.depending_on(matched.picked), old)
    return old.independent().depending_on(early.sources)


def _cas(order: str, bits: int | None, cpu: Cpu, expected: Register, new: Register, at: Address) -> None:
    a, b = (read(cpu, source).resize(bits or source.bits) for source in (expected, new))
    write(cpu, expected, _compare_and_swap(_tags(order, expected), cpu, a, b, at))


def _cas_pair(order: str, cpu: Cpu, a: Register, b: Register, c: Register, d: Register, at: Address) -> None:
    expected, new = read_pair(cpu, a, b), read_pair(cpu, c, d)
    write_pair(cpu, a, b, _compare_and_swap(ORDERS[order], cpu, expected, new, at))


def _fetch_pair(
    operation: Callable[[Word, Word], Word],
    order: str,
    cpu: Cpu,
    first: Register,
    second: Register,
    at: Address,
) -> None:
    value = read_pair(cpu, first, second)
    write_pair(
        cpu,
        first,
        second,
        cpu.update(locate(cpu, at), 128, lambda old: operation(old, value), *ORDERS[order]),
    )


_DOMAINS = {"sy": "SY", "ld": "LD", "st": "ST"} | {
    domain + kind: kind.upper() or "SY" for domain in ("ish", "osh") for kind in ("", "ld", "st")
}


def _barrier(cpu: Cpu, option: str = "sy") -> None:
    """A barrier for the non-shareable domain orders nothing that another core sees."""
    if option in _DOMAINS:
        cpu.fence(f"DMB.{_DOMAINS[option]}")
    elif option not in ("nsh", "nshld", "nshst"):
        raise Unsupported


def _synchronise(cpu: Cpu, option: str = "sy") -> None:
    """``dsb`` is ``dmb``, but that its form for stores also holds back later loads."""
    if _DOMAINS.get(option) == "ST":
        cpu.fence("DSB.ST")
    else:
        _barrier(cpu, option)


def _table() -> dict[str, Semantics]:
    table: dict[str, Semantics] = {
        "clrex": lambda cpu, unused=0: cpu.clear_reservation(),
        "dmb": _barrier,
        "dsb": _synchronise,
        "isb": lambda cpu, option="sy": cpu.fence("ISB"),
    }
    for name, tags in {"ldx": (), "ldax": ("A",)}.items():
        table |= {f"{name}r{size}": partial(_load_exclusive, bits, tags) for size, bits in SIZES.items()}
        table[f"{name}p"] = partial(_load_exclusive_pair, 64, tags)
        table[f"{name}p.whole"] = partial(_load_exclusive_pair, 128, tags)
    for name, tags in {"stx": (), "stlx": ("L",)}.items():
        table |= {f"{name}r{size}": partial(_store_exclusive, bits, tags) for size, bits in SIZES.items()}
        table[f"{name}p"] = partial(_store_exclusive_pair, tags)
    for order in ORDERS:
        table[f"casp{order}"] = partial(_cas_pair, order)
        for name, operation in {"swp": _swap, "ldclr": OPERATIONS["clr"], "ldset": operator.or_}.items():
            table[f"{name}p{order}"] = partial(_fetch_pair, operation, order)
        for size, bits in SIZES.items():
            table[f"cas{order}{size}"] = partial(_cas, order, bits)
            table[f"swp{order}{size}"] = partial(_fetch, _swap, order, bits)
            for name, operation in OPERATIONS.items():
                fetch = table[f"ld{name}{order}{size}"] = partial(_fetch, operation, order, bits)
                if "a" not in order:
                    table[f"st{name}{order}{size}"] = _without_result(fetch)
    return table


ATOMICS = _table()
