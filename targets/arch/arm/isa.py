"""Arm and Thumb, from Armv4 to Armv9's AArch32 and the M profile, without MVE's vectors."""

from functools import partial
from pathlib import Path

from targets.arch.acle import arm_profile
from targets.arch.arm import dialect, memory
from targets.arch.arm.decode import decode
from targets.arch.arm.operands import CASE, FIRST_FLOAT, FLAGS, FLOAT_FLAGS, LINK, SP
from targets.arch.arm.relocations import relocate
from targets.arch.arm.runtime import ADAPTERS, ALIASES, FLOAT_ABI, HELPERS, ROUTINES
from targets.arch.row import Arch
from targets.isa.base import Command, Isa
from targets.isa.convention import Convention, Preserved
from targets.isa.cpu import Cpu

#: The features that one macro tells of.
_MACROS = {"hard-float": "__ARM_PCS_VFP", "swift": "__ARM_ARCH_7S__"}


def _promises(command: Command, feature: str) -> bool | None:
    """LPAE has no macro. Armv8 has it, and Armv7 if it has the instructions for a hypervisor."""
    macros = command.macros
    if not macros:
        return None
    if feature in _MACROS:
        return _MACROS[feature] in macros
    version, profile = int(macros.get("__ARM_ARCH", "0")), arm_profile(macros)
    if feature == "lpae":
        if version == 7 and profile == "A" and "__ARM_FEATURE_IDIV" in macros:
            return command.assembles("hvc #0")
        return version >= 8 and profile != "M"
    return version >= 8 if feature == "v8" else feature in command.features


def _enter(cpu: Cpu, address: int) -> None:
    for slot in (LINK, CASE):
        cpu.put(slot, cpu.word(0))


CONVENTION = Convention(
    arguments=tuple(range(4)),
    results=(0, 1),
    stack_pointer=SP,
    scratch=(
        *range(4),
        12,
        LINK,
        *FLAGS,
        *FLOAT_FLAGS,
        *(FIRST_FLOAT + n for n in (*range(16), *range(32, 64))),
    ),
    preserved={
        "sp": Preserved(SP, 32),
        **{f"r{n}": Preserved(n, 32) for n in range(4, 12)},
        **{f"s{n}": Preserved(FIRST_FLOAT + n, 32) for n in range(16, 32)},
    },
    even_pairs=True,
)


def isa_for(arch: Arch) -> Isa:
    return Isa(
        model_file=Path(__file__).with_name("armv7.cat"),
        tags=memory.TAGS | dialect.TAGS,
        decode=partial(decode, arch.layout.byte_order),
        relocate=partial(relocate, arch.layout.byte_order),
        convention=CONVENTION,
        barrier=memory.FULL,
        update_tags=memory.EXCLUSIVE,
        dialect=dialect.DIALECT,
        enter=_enter,
        routines=ROUTINES,
        helpers=HELPERS,
        aliases=ALIASES,
        adapters=ADAPTERS,
        floats=FLOAT_ABI,
        promises=_promises,
        fragile_reservations=True,
        odd_functions=True,
        feature_models={"v8": Path(__file__).with_name("armv8.cat")},
    )
