"""LSX and LASX: their accesses, what crosses 128 bits or leaves the vectors, and how the rest is run."""

from collections.abc import Callable
from functools import partial, reduce
from operator import or_

from targets.arch.loongarch.lanes import (
    BITS,
    Lanes,
    Lanewise,
    by_pairs_of_bits,
    chosen,
    constant,
    lanewise,
    replaced,
)
from targets.arch.loongarch.registers import Operand, locate, read, write
from targets.isa.base import Register, Semantics, Unsupported, requiring
from targets.isa.cpu import Cpu
from targets.isa.word import Word, concatenate


def _lanes(cpu: Cpu, vector: Register, bits: int) -> list[Word]:
    halves = (cpu.get(vector.slot + half, 128) for half in range(vector.bits // 128))
    return [lane for half in halves for lane in half.lanes(bits)]


def _put(cpu: Cpu, vector: Register, lanes: Lanes) -> None:
    count = 128 // lanes[0].bits
    write(cpu, vector, concatenate(lanes[:count]))
    if vector.bits > 128:
        cpu.put(vector.slot + 1, concatenate(lanes[count:]))


def _fill(cpu: Cpu, vector: Register, lane: Word) -> None:
    _put(cpu, vector, [lane] * (vector.bits // lane.bits))


def _load(cpu: Cpu, target: Register, base: Register, offset: Operand) -> None:
    """The manuals do not say so, but GCC relies on 16 aligned bytes being atomic."""
    address = locate(cpu, base, offset)
    with cpu.unordered():
        _put(cpu, target, [cpu.load(address + at, 128) for at in range(0, target.bits // 8, 16)])


def _store(cpu: Cpu, source: Register, base: Register, offset: Operand) -> None:
    address = locate(cpu, base, offset)
    with cpu.unordered():
        for index, half in enumerate(_lanes(cpu, source, 128)):
            cpu.store(address + 16 * index, half)


def _load_repeated(bits: int, cpu: Cpu, target: Register, base: Register, index: int) -> None:
    _fill(cpu, target, cpu.load(locate(cpu, base, index * bits // 8), bits))


def _store_lane(bits: int, cpu: Cpu, source: Register, base: Register, index: int, lane: int) -> None:
    cpu.store(locate(cpu, base, index * bits // 8), _lanes(cpu, source, bits)[lane])


def _insert(bits: int, cpu: Cpu, target: Register, source: Register, index: int) -> None:
    _put(cpu, target, replaced(_lanes(cpu, target, bits), index, read(cpu, source, bits)))


def _pick(bits: int, cpu: Cpu, target: Register, source: Register, index: int) -> None:
    _put(cpu, target, replaced([cpu.word(0, bits)] * (256 // bits), 0, _lanes(cpu, source, bits)[index]))


def _extract(signed: bool, bits: int, cpu: Cpu, target: Register, source: Register, index: int) -> None:
    write(cpu, target, _lanes(cpu, source, bits)[index].resize(64, signed))


def _extend(signed: bool, wide: int, bits: int, cpu: Cpu, target: Register, source: Register) -> None:
    _put(
        cpu,
        target,
        [lane.resize(wide, signed) for lane in cpu.get(source.slot, 128).lanes(bits)[: 256 // wide]],
    )


def _test(
    holds: Callable[[Word], Word], negates: bool, bits: int, cpu: Cpu, flag: Register, j: Register
) -> None:
    some = reduce(or_, map(holds, _lanes(cpu, j, bits)))
    write(cpu, flag, ~some if negates else some)


def _permute(cpu: Cpu, target: Register, j: Register, k: Register) -> None:
    _put(cpu, target, [chosen(_lanes(cpu, j, 32), index) for index in _lanes(cpu, k, 32)])


def _permute_halves(cpu: Cpu, target: Register, j: Register, code: int) -> None:
    if code & 0xCC:
        raise Unsupported
    halves = _lanes(cpu, j, 128) + _lanes(cpu, target, 128)
    _put(cpu, target, [halves[code & 3], halves[code >> 4]])


def _by_halves(operation: Lanewise, cpu: Cpu, target: Register, *sources: Operand) -> None:
    def part(source: Operand, half: int) -> Lanes | Word | int:
        if isinstance(source, int):
            return source
        return (
            cpu.get(source.slot + half, 128).lanes(operation.bits) if source.bits > 64 else read(cpu, source)
        )

    every = (target, *sources) if operation.reads_target else sources
    halves = (operation.run(cpu, *(part(each, half) for each in every)) for half in range(target.bits // 128))
    _put(cpu, target, [lane for half in halves for lane in half])


_WHOLE: dict[str, Semantics] = {
    **dict.fromkeys(("ld", "ldx"), _load),
    **dict.fromkeys(("st", "stx"), _store),
    "ldi": lambda cpu, target, code: _fill(cpu, target, cpu.word(constant(code))),
    "perm.w": _permute,
    "permi.d": lambda cpu, target, j, code: _put(cpu, target, by_pairs_of_bits(_lanes(cpu, j, 64), code)),
    "permi.q": _permute_halves,
}
#: These first take the bits of a lane.
_SIZED: dict[str, Semantics] = {
    "ldrepl": _load_repeated,
    "stelm": _store_lane,
    **dict.fromkeys(
        ("replgr2vr", "replve0"), lambda bits, cpu, target, j: _fill(cpu, target, read(cpu, j, bits))
    ),
    **dict.fromkeys(("insgr2vr", "insve0"), _insert),
    "pickve": _pick,
    "seteqz": partial(_test, lambda lane: ~lane.equals(0), True),
    "setnez": partial(_test, lambda lane: ~lane.equals(0), False),
    "setanyeqz": partial(_test, lambda lane: lane.equals(0), False),
    "setallnez": partial(_test, lambda lane: lane.equals(0), True),
}


def _semantics(mnemonic: str) -> Semantics:
    if mnemonic in _WHOLE:
        return _WHOLE[mnemonic]
    name, *kinds = mnemonic.split(".")
    bits, signed = BITS[kinds[-1][0]], not mnemonic.endswith("u")
    if name == "pickve2gr":
        return partial(_extract, signed, bits)
    if name == "ext2xv":
        return partial(_extend, signed, BITS[kinds[0][0]], bits)
    return partial(_SIZED[name], bits) if name in _SIZED else partial(_by_halves, lanewise(mnemonic))


def vector_semantics(mnemonic: str) -> Semantics:
    """Raises ``Unsupported``."""
    wide = mnemonic.startswith(("xv", "vext2xv"))
    return requiring("lasx" if wide else "lsx", _semantics(mnemonic.partition("v")[2]))
