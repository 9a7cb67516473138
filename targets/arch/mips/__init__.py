"""MIPS with the o32 and n64 ABIs, in both byte orders."""

from dataclasses import replace

from litmus.data_layout import ILP32, LP64
from targets.arch.row import Arch, TargetFlags

#: The processors that have nothing beyond Release 2.
_EMULATED = r"(?:MIPS(?:[234]|32|64|32R[235]|64R[235])|\d+K\w*|R[48]\d00|R1\d000)$"

MIPSEL = Arch(
    name="mipsel",
    family="mips",
    macro="_ABIO32",
    elf_machine=8,
    triple="mipsel-linux-gnu",
    layout=ILP32,
    qemu="qemu-mipsel",
    qemu_cpu="74Kf",
    flags=TargetFlags(
        processor="-march=",
        switches=("-mxgot", "-mno-check-zero-division", "-mbranch-likely", "-mlong-calls"),
        never=("mips16", "micromips", "=mips1$", "=r[23]000", "=r[35]900", "=m14k"),
    ),
    announced=(
        (rf"_MIPS_ARCH_(?!{_EMULATED})(\w+)", r"\1"),
        (r"__mips_(micromips|nan2008|msa|dspr?2?|loongson_\w+)", r"\1"),
    ),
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
