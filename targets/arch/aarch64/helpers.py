"""How Arm's libraries choose their atomic instructions at run time.

The outline atomics here are for a compiler whose runtime library is not at hand. Each is one LSE
instruction if the processor has those, and otherwise a loop of exclusives.
"""

from functools import partial

from targets.arch.aarch64.atomics import ATOMICS, OPERATIONS, ORDERS
from targets.arch.aarch64.memory import halves, pair
from targets.arch.aarch64.operands import SCRATCH, Address
from targets.isa.base import Register, Semantics
from targets.isa.cpu import Cpu
from targets.isa.word import Word

FEATURE_FLAGS = {"__aarch64_have_lse_atomics": "atomics"}
#: Linux's bits for the features, with those of ``AT_HWCAP2`` above those of ``AT_HWCAP``.
_CAPABILITIES = {"atomics": 8, "uscat": 25, "lrcpc3": 64 + 46, "lse128": 64 + 47}
DISPATCH = tuple(frozenset(list(_CAPABILITIES)[: count + 1]) for count in range(len(_CAPABILITIES)))
_HAS_SECOND_ARGUMENT = 1 << 62
_MODELS = {"relax": "", "acq": "a", "rel": "l", "acq_rel": "al", "sync": "al"}
_SUFFIXES = {8: "b", 16: "h"}


def resolver_arguments(cpu: Cpu, address: Word) -> None:
    """As <sys/ifunc.h> has them: ``AT_HWCAP``, and a struct of its own size and both words."""
    second, first = divmod(sum(1 << bit for name, bit in _CAPABILITIES.items() if cpu.detect(name)), 1 << 64)
    for at, number in enumerate((24, first, second)):
        cpu.store(address + 8 * at, cpu.word(number))
    cpu.put(0, cpu.word(first | _HAS_SECOND_ARGUMENT))
    cpu.put(1, address)


def _instruction(name: str, bits: int, model: str, cpu: Cpu) -> None:
    """``__sync_lock_test_and_set`` only acquires."""
    order = "a" if (name, model) == ("swp", "sync") else _MODELS[model]
    if bits == 128:
        ATOMICS[f"casp{order}"](cpu, *(Register(slot, 64) for slot in range(4)), Address(Register(4, 64)))
        return
    first, second = (Register(index, max(32, bits)) for index in (0, 1))
    operands = (second, Address(Register(2, 64))) if name == "cas" else (first, Address(Register(1, 64)))
    ATOMICS[name + order + _SUFFIXES.get(bits, "")](cpu, first, *operands)


def _loop(name: str, bits: int, model: str, cpu: Cpu) -> None:
    """The ``sync`` routines end in a barrier, in place of an acquire."""
    order = _MODELS[model] if model != "sync" else "" if name == "swp" else "l"
    reading, writing = ORDERS[order]
    if bits == 128:
        value, new, address = pair(cpu, cpu.get(0), cpu.get(1)), pair(cpu, cpu.get(2), cpu.get(3)), cpu.get(4)
    else:
        value, new, address = cpu.get(0, bits), cpu.get(1, bits), cpu.get(1 + (name == "cas"))
    old = cpu.load_reserved(address, bits, reading, min(bits, 64))
    if name != "cas":
        new = value if name == "swp" else OPERATIONS[name.removeprefix("ld")](old, value)
        cpu.retry_unless(cpu.store_conditional(address, new, writing).independent())
    elif bits == 128:  # only a store that succeeds shows that the pair was not torn
        stored = cpu.store_conditional(address, old.equals(value).pick(new, old), writing)
        cpu.retry_unless(stored.independent())
    else:
        with cpu.only_if(old.equals(value)):
            cpu.retry_unless(cpu.store_conditional(address, new, writing).independent())
    if model == "sync":
        cpu.fence("DMB.SY")
    for slot, part in enumerate(halves(cpu, old) if bits == 128 else [old]):
        cpu.put(slot, part)


def _helper(name: str, bits: int, model: str, cpu: Cpu) -> None:
    (_instruction if cpu.detect("atomics") else _loop)(name, bits, model, cpu)
    cpu.forget(*SCRATCH[2 if bits == 128 else 1 :])


HELPERS: dict[str, Semantics] = {
    f"__aarch64_{name}{size}_{model}": partial(_helper, name, 8 * size, model)
    for name in ("cas", "swp", "ldadd", "ldclr", "ldeor", "ldset")
    for size in (1, 2, 4, 8, 16)
    if size < 16 or name == "cas"
    for model in _MODELS
}
