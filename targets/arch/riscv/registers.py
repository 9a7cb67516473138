"""RISC-V's registers, by the names that the ABI gives them."""

from targets.isa.base import Register

NAMES = (
    *("zero", "ra", "sp", "gp", "tp", "t0", "t1", "t2", "s0", "s1"),
    *(f"a{index}" for index in range(8)),
    *(f"s{index}" for index in range(2, 12)),
    *(f"t{index}" for index in range(3, 7)),
)
FLOAT_NAMES = (
    *(f"ft{index}" for index in range(8)),
    *("fs0", "fs1"),
    *(f"fa{index}" for index in range(8)),
    *(f"fs{index}" for index in range(2, 12)),
    *(f"ft{index}" for index in range(8, 12)),
)
FIRST_FLOAT = len(NAMES)
SLOTS = {name: slot for slot, name in enumerate((*NAMES, *FLOAT_NAMES))}
#: Semantics take a register's width from XLEN or from the instruction, and never from here.
REGISTERS = {
    name: Register(slot, 64)
    for name, slot in (SLOTS | {f"x{slot}": slot for slot in range(32)} | {"fp": SLOTS["s0"]}).items()
}
#: Those that a prologue saves, in the order in which it takes more of them.
SAVED = ("ra", *(f"s{index}" for index in range(12)))
