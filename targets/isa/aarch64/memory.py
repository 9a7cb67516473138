"""AArch64's loads, stores, exclusives, atomics and barriers, and libgcc's outline atomics."""

import operator
from collections.abc import Callable
from functools import partial

from targets.code.cpu import Cpu, Tags
from targets.isa.aarch64.operands import ZR, Address, Operand, Vector, read, shifted, write
from targets.isa.base import Register, Semantics, Unsupported
from targets.isa.word import Word, concatenate

TAGS = frozenset({"A", "Q", "L", "NoRet", "DMB.SY", "DMB.LD", "DMB.ST", "DSB.ST", "ISB"})
_SIZES = {"": None, "b": 8, "h": 16}
_ORDERS = {"": ((), ()), "a": (("A",), ()), "l": ((), ("L",)), "al": (("A",), ("L",))}
_OPERATIONS: dict[str, Callable[[Word, Word], Word]] = {
    "add": operator.add,
    "clr": lambda old, value: old & ~value,
    "eor": operator.xor,
    "set": operator.or_,
    "smax": partial(Word.maximum, signed=True),
    "smin": partial(Word.minimum, signed=True),
    "umax": partial(Word.maximum, signed=False),
    "umin": partial(Word.minimum, signed=False),
}


def _locate(cpu: Cpu, address: Address, after: Operand | None = None) -> Word:
    """Also moves the base register: before the access for ``!``, and ``after`` it for a post-index."""
    if not isinstance(address, Address):
        raise Unsupported("unsupported address")
    place = read(cpu, address.base)
    if address.offset:
        place += shifted(cpu, address.offset, address.shift, 64)
    if address.write_back or after is not None:
        write(cpu, address.base, place + read(cpu, after or 0))
    return place


def _atom(bits: int) -> int:
    """A 16-byte vector register is accessed as two halves."""
    return min(bits, 64)


def _load(
    bits: int | None,
    signed: bool,
    tags: Tags,
    cpu: Cpu,
    target: Register,
    at: Address,
    after: int | None = None,
) -> None:
    bits = bits or target.bits
    write(cpu, target, cpu.load(_locate(cpu, at, after), bits, tags, _atom(bits)).resize(target.bits, signed))


def _store(
    bits: int | None, tags: Tags, cpu: Cpu, source: Register, at: Address, after: int | None = None
) -> None:
    value = read(cpu, source).resize(bits or source.bits)
    cpu.store(_locate(cpu, at, after), value, tags, _atom(value.bits))


def _pair_is_atomic(cpu: Cpu, register: Register) -> bool:
    """With LSE2, an aligned pair of general registers is one access. Linux calls that feature uscat."""
    return register.bits == 64 and register.slot <= ZR and cpu.has("uscat")


def _load_pair(
    bits: int | None,
    tags: Tags,
    cpu: Cpu,
    first: Register,
    second: Register,
    at: Address,
    after: int | None = None,
) -> None:
    place = _locate(cpu, at, after)
    if first.bits == 128:
        halves = [cpu.load(place + offset, 128, tags, 64) for offset in (0, 16)]
    else:
        each = bits or first.bits
        halves = cpu.load(
            place, 2 * each, tags, 128 if not bits and _pair_is_atomic(cpu, first) else each
        ).lanes(each)
    for target, half in zip((first, second), halves, strict=True):
        write(cpu, target, half.resize(target.bits, signed=True))


def _store_pair(
    tags: Tags, cpu: Cpu, first: Register, second: Register, at: Address, after: int | None = None
) -> None:
    low, high = read(cpu, first), read(cpu, second)
    place = _locate(cpu, at, after)
    if first.bits == 128:
        cpu.store(place, low, tags, 64)
        cpu.store(place + 16, high, tags, 64)
    else:
        cpu.store(place, low.below(high), tags, 128 if _pair_is_atomic(cpu, first) else first.bits)


def _load_list(cpu: Cpu, targets: list[Vector], at: Address, after: Operand | None = None) -> None:
    place = _locate(cpu, at, after)
    for index, target in enumerate(targets):
        write(cpu, target, cpu.load(place + index * target.bits // 8, target.bits, atom=target.lane))


def _store_list(cpu: Cpu, sources: list[Vector], at: Address, after: Operand | None = None) -> None:
    place = _locate(cpu, at, after)
    for index, source in enumerate(sources):
        cpu.store(place + index * source.bits // 8, read(cpu, source), atom=source.lane)


def _load_to_all_lanes(cpu: Cpu, targets: list[Vector], at: Address, after: Operand | None = None) -> None:
    lane = cpu.load(_locate(cpu, at, after), targets[0].lane)
    write(cpu, targets[0], concatenate([lane] * (targets[0].bits // lane.bits)))


def _load_exclusive(bits: int | None, tags: Tags, cpu: Cpu, target: Register, at: Address) -> None:
    write(cpu, target, cpu.load_reserved(_locate(cpu, at), bits or target.bits, tags))


def _load_exclusive_pair(tags: Tags, cpu: Cpu, first: Register, second: Register, at: Address) -> None:
    """Two 64-bit halves may be torn. Only a store-exclusive that succeeds shows that they were not."""
    value = cpu.load_reserved(_locate(cpu, at), 2 * first.bits, tags, 64)
    for target, half in zip((first, second), value.lanes(first.bits), strict=True):
        write(cpu, target, half)


def _store_exclusive(
    bits: int | None, tags: Tags, cpu: Cpu, status: Register, source: Register, at: Address
) -> None:
    _try_store(tags, cpu, status, read(cpu, source).resize(bits or source.bits), at)


def _store_exclusive_pair(
    tags: Tags, cpu: Cpu, status: Register, low: Register, high: Register, at: Address
) -> None:
    _try_store(tags, cpu, status, read(cpu, low).below(read(cpu, high)), at)


def _try_store(tags: Tags, cpu: Cpu, status: Register, value: Word, at: Address) -> None:
    write(cpu, status, ~cpu.store_conditional(_locate(cpu, at), value, tags).independent())


def _tags(order: str, result: Register) -> tuple[Tags, Tags]:
    """A read into the zero register does not acquire, and is no read to a barrier for loads."""
    acquire, release = _ORDERS[order]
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
    old = cpu.update(_locate(cpu, at), value.bits, lambda old: operation(old, value), *_tags(order, result))
    write(cpu, result, old)


def _without_result(fetch: Semantics) -> Semantics:
    return lambda cpu, source, at: fetch(cpu, source, Register(ZR), at)


def _compare_and_swap(tags: tuple[Tags, Tags], cpu: Cpu, expected: Word, new: Word, at: Address) -> Word:
    """On success the result may come from the register, which holds the same value, before the read is done."""
    old = cpu.update(_locate(cpu, at), new.bits, lambda _: new, *tags, only_if=expected.equals)
    matched = old.equals(expected)
    early = (matched.independent() & cpu.either()).pick(expected.depending_on(matched.picked), old)
    return old.independent().depending_on(early.sources)


def _cas(order: str, bits: int | None, cpu: Cpu, expected: Register, new: Register, at: Address) -> None:
    a, b = (read(cpu, source).resize(bits or source.bits) for source in (expected, new))
    write(cpu, expected, _compare_and_swap(_tags(order, expected), cpu, a, b, at))


def _cas_pair(order: str, cpu: Cpu, a: Register, b: Register, c: Register, d: Register, at: Address) -> None:
    expected, new = read(cpu, a).below(read(cpu, b)), read(cpu, c).below(read(cpu, d))
    old = _compare_and_swap(_ORDERS[order], cpu, expected, new, at)
    for target, half in zip((a, b), old.lanes(a.bits), strict=True):
        write(cpu, target, half)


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
        "ldp": partial(_load_pair, None, ()),
        "ldnp": partial(_load_pair, None, ()),
        "ldpsw": partial(_load_pair, 32, ()),
        "stp": partial(_store_pair, ()),
        "stnp": partial(_store_pair, ()),
        "ldxp": partial(_load_exclusive_pair, ()),
        "ldaxp": partial(_load_exclusive_pair, ("A",)),
        "stxp": partial(_store_exclusive_pair, ()),
        "stlxp": partial(_store_exclusive_pair, ("L",)),
        "ld1": _load_list,
        "st1": _store_list,
        "ld1r": _load_to_all_lanes,
        "clrex": lambda cpu, unused=0: cpu.clear_reservation(),
        "dmb": _barrier,
        "dsb": _synchronise,
        "isb": lambda cpu, option="sy": cpu.fence("ISB"),
        **{f"casp{order}": partial(_cas_pair, order) for order in _ORDERS},
    }
    for name, tags in {"ldr": (), "ldur": (), "ldar": ("A",), "ldapr": ("Q",), "ldapur": ("Q",)}.items():
        table |= {name + size: partial(_load, bits, False, tags) for size, bits in _SIZES.items()}
        table |= {f"{name}s{size}": partial(_load, 8 << n, True, tags) for n, size in enumerate("bhw")}
    for size, bits in _SIZES.items():
        for name, tags in {"str": (), "stur": (), "stlr": ("L",), "stlur": ("L",)}.items():
            table[name + size] = partial(_store, bits, tags)
        table[f"ldxr{size}"] = partial(_load_exclusive, bits, ())
        table[f"ldaxr{size}"] = partial(_load_exclusive, bits, ("A",))
        table[f"stxr{size}"] = partial(_store_exclusive, bits, ())
        table[f"stlxr{size}"] = partial(_store_exclusive, bits, ("L",))
        for order in _ORDERS:
            table[f"cas{order}{size}"] = partial(_cas, order, bits)
            table[f"swp{order}{size}"] = partial(_fetch, lambda old, value: value, order, bits)
            for name, operation in _OPERATIONS.items():
                fetch = table[f"ld{name}{order}{size}"] = partial(_fetch, operation, order, bits)
                if "a" not in order:
                    table[f"st{name}{order}{size}"] = _without_result(fetch)
    return table


MEMORY = _table()


def _outline_atomics() -> dict[str, Semantics]:
    """Each routine as the one instruction that it runs on a processor with LSE."""

    def running(mnemonic: str, *operands: object) -> Semantics:
        return lambda cpu: MEMORY[mnemonic](cpu, *operands)

    routines = {}
    for model, order in {"relax": "", "acq": "a", "rel": "l", "acq_rel": "al", "sync": "al"}.items():
        pairs = [Register(index) for index in range(4)]
        routines[f"__aarch64_cas16_{model}"] = running(f"casp{order}", *pairs, Address(Register(4)))
        for count, size in {1: "b", 2: "h", 4: "", 8: ""}.items():
            first, second = (Register(index, max(32, 8 * count)) for index in (0, 1))
            routines[f"__aarch64_cas{count}_{model}"] = running(
                f"cas{order}{size}", first, second, Address(Register(2))
            )
            for name in ("swp", "ldadd", "ldclr", "ldeor", "ldset"):
                routines[f"__aarch64_{name}{count}_{model}"] = running(
                    f"{name}{order}{size}", first, first, Address(Register(1))
                )
    return routines


ROUTINES = _outline_atomics()
