"""AArch64's loads and stores."""

from functools import partial

from targets.arch.aarch64.operands import ZR, Address, Operand, Vector, read, shifted, write
from targets.isa.base import Register, Semantics, Unsupported, refuse_registers_if
from targets.isa.cpu import Cpu, Tags
from targets.isa.word import Word, concatenate

SIZES = {"": None, "b": 8, "h": 16}
#: An address dependency does not order such a load, and LSE2 does not make such a store one access.
_NON_TEMPORAL = "non-temporal"


def locate(cpu: Cpu, address: Address, after: Operand | None = None) -> Word:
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
    at: Address | int,
    after: int | None = None,
) -> None:
    bits, place = bits or target.bits, cpu.word(at) if isinstance(at, int) else locate(cpu, at, after)
    write(cpu, target, cpu.load(place, bits, tags, _atom(bits)).resize(target.bits, signed))


def _store(
    bits: int | None, tags: Tags, cpu: Cpu, source: Register, at: Address, after: int | None = None
) -> None:
    value = read(cpu, source).resize(bits or source.bits)
    cpu.store(locate(cpu, at, after), value, tags, _atom(value.bits))


def _pair_is_atomic(cpu: Cpu, register: Register, place: Word) -> bool:
    """With LSE2, Linux's uscat, a pair of general registers within 16 aligned bytes is one access."""
    return register.slot <= ZR and not cpu.is_private(place) and cpu.has("uscat")


def _within_block(place: Word, bits: int) -> bool:
    """A pair of words at a computed address is taken as two accesses, which is never too strong."""
    return bits == 64 or (place.known is not None and place.known % 16 <= 8)


def pair(cpu: Cpu, first: Word, second: Word) -> Word:
    """In either byte order, a pair's first register goes with the lower address."""
    return concatenate((first, second), cpu.layout.byte_order)


def halves(cpu: Cpu, value: Word) -> list[Word]:
    """What ``pair`` made it from."""
    return value.lanes(value.bits // 2)[:: 1 if cpu.layout.byte_order == "little" else -1]


def read_pair(cpu: Cpu, first: Register, second: Register) -> Word:
    return pair(cpu, read(cpu, first), read(cpu, second))


def write_pair(cpu: Cpu, first: Register, second: Register, value: Word) -> None:
    refuse_registers_if(cpu, first.slot == second.slot)
    for target, half in zip((first, second), halves(cpu, value), strict=True):
        write(cpu, target, half.resize(target.bits, signed=True))


def _load_pair(
    bits: int | None,
    tags: Tags,
    cpu: Cpu,
    first: Register,
    second: Register,
    at: Address,
    after: int | None = None,
) -> None:
    """The halves of an ordered pair are read one after the other, if they are not one access."""
    place, bits = locate(cpu, at, after), bits or first.bits
    if _NON_TEMPORAL in tags:
        place, tags = place.independent() if cpu.compiled else place, ()
    if bits == first.bits and _pair_is_atomic(cpu, first, place) and _within_block(place, bits):
        write_pair(cpu, first, second, cpu.load(place, 2 * bits, tags))
    elif bits == 128 or tags:
        refuse_registers_if(cpu, first.slot == second.slot)
        words = [cpu.load(place + offset, bits, tags, _atom(bits)) for offset in (0, bits // 8)]
        write(cpu, first, words[0])
        write(cpu, second, words[1])
    else:
        write_pair(cpu, first, second, cpu.load(place, 2 * bits, atom=bits))


def _store_pair(
    tags: Tags, cpu: Cpu, first: Register, second: Register, at: Address, after: int | None = None
) -> None:
    """The halves of an ordered pair are written upward, or downward when it is pushed."""
    low, high = read(cpu, first), read(cpu, second)
    place, bits = locate(cpu, at, after), first.bits
    if _NON_TEMPORAL in tags:
        cpu.store(place, low, atom=_atom(bits))
        cpu.store(place + bits // 8, high, atom=_atom(bits))
    elif _pair_is_atomic(cpu, first, place) and _within_block(place, bits):
        cpu.store(place, pair(cpu, low, high), tags)
    elif bits == 128 or tags:
        for offset, half in [(0, low), (bits // 8, high)][:: -1 if at.write_back else 1]:
            cpu.store(place + offset, half, tags, _atom(bits))
    else:
        cpu.store(place, pair(cpu, low, high), atom=bits)


def _offsets(vectors: list[Vector], interleaved: bool) -> list[range]:
    """Where each register's lanes are in memory."""
    size, step = vectors[0].bits // 8, vectors[0].lane // 8
    if interleaved:
        return [
            range(index * step, len(vectors) * size, len(vectors) * step) for index in range(len(vectors))
        ]
    return [range(index * size, (index + 1) * size, step) for index in range(len(vectors))]


def _load_list(
    interleaved: bool, cpu: Cpu, targets: list[Vector], at: Address, after: Operand | None = None
) -> None:
    place = locate(cpu, at, after)
    for target, offsets in zip(targets, _offsets(targets, interleaved), strict=True):
        write(cpu, target, concatenate(cpu.load(place + offset, target.lane) for offset in offsets))


def _store_list(
    interleaved: bool, cpu: Cpu, sources: list[Vector], at: Address, after: Operand | None = None
) -> None:
    place = locate(cpu, at, after)
    for source, offsets in zip(sources, _offsets(sources, interleaved), strict=True):
        for offset, lane in zip(offsets, read(cpu, source).lanes(source.lane), strict=True):
            cpu.store(place + offset, lane)


def _load_to_all_lanes(cpu: Cpu, targets: list[Vector], at: Address, after: Operand | None = None) -> None:
    place = locate(cpu, at, after)
    for index, target in enumerate(targets):
        lane = cpu.load(place + index * target.lane // 8, target.lane)
        write(cpu, target, concatenate([lane] * (target.bits // lane.bits)))


def _load_acquire_lane(cpu: Cpu, targets: list[Vector], at: Address) -> None:
    write(cpu, targets[0], cpu.load(locate(cpu, at), 64, ("Q",)))


def _store_release_lane(cpu: Cpu, sources: list[Vector], at: Address) -> None:
    cpu.store(locate(cpu, at), read(cpu, sources[0]), ("L",))


def _table() -> dict[str, Semantics]:
    table: dict[str, Semantics] = {
        "ldp": partial(_load_pair, None, ()),
        "stp": partial(_store_pair, ()),
        "ldnp": partial(_load_pair, None, (_NON_TEMPORAL,)),
        "stnp": partial(_store_pair, (_NON_TEMPORAL,)),
        "ldpsw": partial(_load_pair, 32, ()),
        "ldiapp": partial(_load_pair, None, ("Q",)),
        "stilp": partial(_store_pair, ("L",)),
        "ldap1": _load_acquire_lane,
        "stl1": _store_release_lane,
        **{f"ld{count}": partial(_load_list, count > 1) for count in range(1, 5)},
        **{f"st{count}": partial(_store_list, count > 1) for count in range(1, 5)},
        **{f"ld{count}r": _load_to_all_lanes for count in range(1, 5)},
    }
    for name, tags in {"ldr": (), "ldur": (), "ldar": ("A",), "ldapr": ("Q",), "ldapur": ("Q",)}.items():
        table |= {name + size: partial(_load, bits, False, tags) for size, bits in SIZES.items()}
        table |= {f"{name}s{size}": partial(_load, 8 << n, True, tags) for n, size in enumerate("bhw")}
    for name, tags in {"str": (), "stur": (), "stlr": ("L",), "stlur": ("L",)}.items():
        table |= {name + size: partial(_store, bits, tags) for size, bits in SIZES.items()}
    return table


MEMORY = _table()
