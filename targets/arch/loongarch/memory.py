"""The instructions that order accesses."""

import operator
from collections.abc import Callable
from functools import partial

from targets.arch.loongarch.registers import locate, read, write
from targets.isa.base import Register, Semantics, Unsupported, aligned, refuse_registers_if, requiring
from targets.isa.cpu import Cpu, Tags
from targets.isa.word import Word

#: In the order of the bits of a hint that leave them out, the lowest first.
FULL = ("SW", "SR", "PW", "PR")
ATOMIC = ("X",)
TAGS = frozenset({*FULL, *ATOMIC, "BEFORE", "AFTER", "AQ", "RL", "LOOSE", "SAME"})
SIZES = {"b": 8, "h": 16, "w": 32, "d": 64}
_SAME_ADDRESS = 0x700
_CHANGES: dict[str, Callable[[Word, Word], Word]] = {
    "swap": lambda old, value: value,
    "add": operator.add,
    "and": operator.and_,
    "or": operator.or_,
    "xor": operator.xor,
}
_EXTREMES = {"max": Word.maximum, "min": Word.minimum}


def _dbar(cpu: Cpu, hint: int) -> None:
    """Bit 4 chooses between completion and ordering, which differ only for devices."""
    if hint == _SAME_ADDRESS:
        cpu.fence("SAME")
    elif hint < 32 and hint % 16 != 15:
        cpu.fence(*(tag for bit, tag in enumerate(FULL) if not hint >> bit & 1))
    else:
        raise Unsupported("a barrier's hint has no published meaning")


def _load_linked(bits: int, tags: Tags, cpu: Cpu, target: Register, base: Register, offset: int = 0) -> None:
    tags += () if cpu.has("ld_seq_sa") else ("LOOSE",)
    word = cpu.load_reserved(aligned(cpu, locate(cpu, base, offset), bits), bits, tags)
    write(cpu, target, word.resize(min(bits, 64)))


def _store_if_linked(cpu: Cpu, tags: Tags, address: Word, word: Word, status: Register) -> None:
    write(cpu, status, cpu.store_conditional(aligned(cpu, address, word.bits), word, tags).resize(64))


def _store_conditional(
    bits: int, tags: Tags, cpu: Cpu, source: Register, base: Register, offset: int = 0
) -> None:
    _store_if_linked(cpu, tags, locate(cpu, base, offset), read(cpu, source, bits), source)


def _store_pair(cpu: Cpu, low: Register, high: Register, base: Register) -> None:
    _store_if_linked(cpu, ("X", "AFTER"), read(cpu, base), read(cpu, low).below(read(cpu, high)), low)


def _update(
    change: Callable[[Word, Word], Word] | None,
    bits: int,
    tags: Tags,
    cpu: Cpu,
    target: Register,
    source: Register,
    base: Register,
) -> None:
    """Without a ``change`` it is a compare-and-swap."""
    address, value = aligned(cpu, read(cpu, base), bits), read(cpu, source, bits)
    if change:
        refuse_registers_if(cpu, bool(target.slot) and target in (source, base))
        old = cpu.update(address, bits, lambda old: change(old, value), tags, tags)
    else:
        old = cpu.update(address, bits, lambda _: value, tags, tags, read(cpu, target, bits).equals)
    write(cpu, target, old)


def _updates(ending: str, tags: Tags) -> dict[str, Semantics]:
    table: dict[str, Semantics] = {}
    for size, bits in SIZES.items():
        table[f"amcas{ending}.{size}"] = requiring("lamcas", partial(_update, None, bits, tags))
        for name, change in _CHANGES.items():
            run = partial(_update, change, bits, tags)
            table[f"am{name}{ending}.{size}"] = requiring("lam_bh" if bits < 32 else None, run)
        for name, extreme in _EXTREMES.items():
            for sign in ("", "u"):
                change = partial(extreme, signed=not sign)
                table[f"am{name}{ending}.{size}{sign}"] = partial(_update, change, bits, tags)
    return table


#: What an ``ll.d`` does if an ``sc.q`` ends its sequence: it reserves the high half too.
LOAD_LINKED_PAIR = partial(_load_linked, 128, ("X", "BEFORE"))
MEMORY: dict[str, Semantics] = {
    "dbar": _dbar,
    **_updates("", ATOMIC),
    **_updates("_db", ("X", "BEFORE", "AFTER")),
    **{
        f"{name}.{size}": partial(run, SIZES[size], ("X", tag))
        for name, run, tag in (
            ("ll", _load_linked, "BEFORE"),
            ("llacq", _load_linked, "AQ"),
            ("sc", _store_conditional, "AFTER"),
            ("screl", _store_conditional, "RL"),
        )
        for size in "wd"
    },
    "sc.q": requiring("scq", _store_pair),
}
