"""SPARC V9."""

from dataclasses import replace

from litmus.data_layout import LP64
from targets.arch.row import Arch, TargetFlags

SPARC64 = Arch(
    name="sparc64",
    family="sparc",
    aliases=("sparcv9",),
    macro="__sparc__",
    elf_machine=43,
    triple="sparc64-linux-gnu",
    weak=False,
    layout=replace(LP64, byte_order="big"),
    qemu="qemu-sparc64",
    qemu_cpu="TI UltraSparc II",
    flags=TargetFlags(
        switches=("-mflat", "-mno-app-regs", "-mhard-quad-float", "-mmemory-model=pso|-mmemory-model=rmo"),
        never=(
            r"-mcpu=(?!v9|ultrasparc|niagara|m8)",  # compilers take those of 32 bits without complaint
            "memory-model=sc",
            "cmodel=(32|embmedany)",
            "v8plus|fpu|soft-float|stack-bias|faster-structs|unaligned-doubles",
        ),
    ),
)
ROWS = (SPARC64,)
