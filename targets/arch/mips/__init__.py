"""MIPS with the o32 and n64 ABIs, in both byte orders."""

from dataclasses import replace

from litmus.data_layout import ILP32, LP64
from targets.arch.row import Arch, TargetFlags

MIPSEL = Arch(
    name="mipsel",
    family="mips",
    macro="_ABIO32",
    elf_machine=8,
    triple="mipsel-linux-gnu",
    layout=ILP32,
    qemu="qemu-mipsel",
    qemu_cpu="74Kf",
    flags=TargetFlags(processor="-march="),
)
MIPS = replace(
    MIPSEL, name="mips", triple="mips-linux-gnu", layout=replace(ILP32, byte_order="big"), qemu="qemu-mips"
)
MIPS64EL = replace(
    MIPSEL,
    name="mips64el",
    macro="_ABI64",
    triple="mips64el-linux-gnuabi64",
    layout=LP64,
    qemu="qemu-mips64el",
    qemu_cpu="MIPS64R2-generic",
)
MIPS64 = replace(
    MIPS64EL,
    name="mips64",
    herd_name="MIPS",
    triple="mips64-linux-gnuabi64",
    layout=replace(LP64, byte_order="big"),
    qemu="qemu-mips64",
)
ROWS = (MIPS, MIPSEL, MIPS64, MIPS64EL)
