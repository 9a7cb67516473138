"""POWER's loads, stores, reservations and barriers."""

from functools import partial

from targets.arch.power.operands import (
    Address,
    Field,
    Operand,
    address_of,
    condition,
    set_conditions,
    set_field,
)
from targets.isa.base import Register, Semantics, Unsupported, aligned, refuse_registers_if
from targets.isa.cpu import Cpu
from targets.isa.word import Word

_BARRIERS = ("sync", "lwsync", "isync", "eieio")
TAGS = frozenset({"X", *map(str.upper, _BARRIERS)})
_RESERVING = ("X",)
_SIZES = {"b": 8, "h": 16, "w": 32, "d": 64}
_LOADS = {"lbz": 8, "lhz": 16, "lha": 16, "lwz": 32, "lwa": 32, "ld": 64}
_STORES = {f"st{size}": bits for size, bits in _SIZES.items()}
_EQUAL = 2


def _get(cpu: Cpu, register: Register, bits: int) -> Word:
    """A quadword lies in two registers, its high half first."""
    if bits < 128:
        return cpu.get(register.slot, bits)
    _check_pair(cpu, bits, register)
    return cpu.get(register.slot + 1).below(cpu.get(register.slot))


def _put(cpu: Cpu, register: Register, word: Word) -> None:
    for slot, half in enumerate(reversed(word.lanes(64)) if word.bits == 128 else [word], register.slot):
        cpu.put(slot, half)


def _check_pair(cpu: Cpu, bits: int, first: Register, *place: Address | Operand) -> None:
    """A quadword's first register is even. If it is loaded, it is no part of the address."""
    if bits == 128:
        used = (part.base if isinstance(part, Address) else part for part in place)
        refuse_registers_if(cpu, first.slot % 2 == 1 or first in used)


def _load(bits: int, signed: bool, cpu: Cpu, target: Register, *place: Operand) -> None:
    _check_pair(cpu, bits, target, *place)
    word = cpu.load(address_of(cpu, *place), bits)
    _put(cpu, target, word.resize(target.bits, signed=True) if signed else word)


def _store(bits: int, cpu: Cpu, source: Register, *place: Operand) -> None:
    cpu.store(address_of(cpu, *place), _get(cpu, source, bits))


def _updating(access: Semantics, cpu: Cpu, register: Register, *place: Address | Operand) -> None:
    base, address = place[0].base if isinstance(place[0], Address) else place[0], address_of(cpu, *place)
    if isinstance(base, int):
        raise Unsupported("unsupported address")
    access(cpu, register, *place)
    cpu.put(base.slot, address)


def _load_reversed(bits: int, unit: int, cpu: Cpu, target: Register, *place: Operand) -> None:
    _check_pair(cpu, bits, target, *place)
    _put(cpu, target, cpu.load(address_of(cpu, *place), bits).reverse(unit))


def _store_reversed(bits: int, unit: int, cpu: Cpu, source: Register, *place: Operand) -> None:
    cpu.store(address_of(cpu, *place), _get(cpu, source, bits).reverse(unit))


def _prefixed_quadword(big: Semantics, little: Semantics, cpu: Cpu, *operands: object) -> None:
    """With a prefix, the first register goes with the lower address in either byte order."""
    (big if cpu.layout.byte_order == "big" else little)(cpu, *operands)


def _multiple(stores: bool, cpu: Cpu, first: Register, place: Address) -> None:
    """A word for each register from the first on."""
    if cpu.layout.byte_order == "little":
        raise Unsupported
    address, base = address_of(cpu, place), place.base
    refuse_registers_if(cpu, not stores and isinstance(base, Register) and base.slot >= first.slot)
    for index, slot in enumerate(range(first.slot, 32)):
        if stores:
            cpu.store(address + 4 * index, cpu.get(slot, 32))
        else:
            cpu.put(slot, cpu.load(address + 4 * index, 32))


def _load_reserved(
    bits: int, cpu: Cpu, target: Register, base: Operand, index: Register, hint: int = 0
) -> None:
    address = aligned(cpu, address_of(cpu, base, index), bits)
    _check_pair(cpu, bits, target, base, index)
    _put(cpu, target, cpu.load_reserved(address, bits, _RESERVING))


def _store_conditional(bits: int, cpu: Cpu, source: Register, base: Operand, index: Register) -> None:
    address = aligned(cpu, address_of(cpu, base, index), bits)
    stored, zero = cpu.store_conditional(address, _get(cpu, source, bits), _RESERVING), cpu.word(0, 1)
    set_field(cpu, Field(0), zero, zero, stored.independent().depending_on(stored.picked))


def _store_conditional_of_herd(cpu: Cpu, source: Register, base: Operand, index: Register) -> None:
    """In herd7 the result depends on the instruction's registers, whether it succeeds or not."""
    _store_conditional(32, cpu, source, base, index)
    sources = cpu.get(source.slot).sources | address_of(cpu, base, index).sources
    set_conditions(cpu, _EQUAL, condition(cpu, _EQUAL).depending_on(sources))


def forms(name: str, access: Semantics) -> dict[str, Semantics]:
    """With an offset, an index or a prefix, and with the address left in the base."""
    return {
        **dict.fromkeys((name, f"{name}x", f"p{name}"), access),
        **dict.fromkeys((f"{name}u", f"{name}ux"), partial(_updating, access)),
    }


_ACCESSES: dict[str, Semantics] = {
    **{name: partial(_load, bits, name.endswith("a")) for name, bits in _LOADS.items()},
    **{name: partial(_store, bits) for name, bits in _STORES.items()},
}
MEMORY: dict[str, Semantics] = {
    **{form: run for name, access in _ACCESSES.items() for form, run in forms(name, access).items()},
    "pla": lambda cpu, target, place: cpu.put(target.slot, address_of(cpu, place)),
    "lq": partial(_load, 128, False),
    "stq": partial(_store, 128),
    "plq": partial(_prefixed_quadword, partial(_load, 128, False), partial(_load_reversed, 128, 64)),
    "pstq": partial(_prefixed_quadword, partial(_store, 128), partial(_store_reversed, 128, 64)),
    "lmw": partial(_multiple, False),
    "stmw": partial(_multiple, True),
    **{f"l{size}brx": partial(_load_reversed, bits, 8) for size, bits in _SIZES.items()},
    **{f"st{size}brx": partial(_store_reversed, bits, 8) for size, bits in _SIZES.items()},
    **{f"l{size}arx": partial(_load_reserved, bits) for size, bits in {**_SIZES, "q": 128}.items()},
    **{f"st{size}cx.": partial(_store_conditional, bits) for size, bits in {**_SIZES, "q": 128}.items()},
    "stwcx.herd": _store_conditional_of_herd,
    **{name: partial(lambda tag, cpu: cpu.fence(tag), name.upper()) for name in _BARRIERS},
}
