"""RISC-V, with 64 and 32 bits."""

from dataclasses import replace

from litmus.data_layout import ILP32, LP64
from litmus.floats import Format
from targets.arch.row import Arch, TargetFlags

#: Parts of RV64GC, hints, promises about memory, and what only an intrinsic uses.
_HARMLESS = (
    r"xlen|z(?:mmul|aamo|alrsc|a\d+rs|awrs|ama|c[adf]$|kt|icsr|ifencei|icntr|ihpm|ihint|ic64b|icc|icbo)"
)

RISCV64 = Arch(
    name="riscv64",
    family="riscv",
    aliases=("rv64", "riscv"),
    herd_name="RISCV",
    macro="__riscv",
    elf_machine=243,
    triple="riscv64-linux-gnu",
    layout=replace(LP64, char_is_signed=False),
    qemu="qemu-riscv64",
    qemu_cpu="rv64",
    qemu_features="i m a f d c zicsr zifencei zba zbb zbc zbs",
    flags=TargetFlags(
        joiner="_",
        base="-march=rv64gc",
        llvm_levels=((r"rv[ab]\d+u64", r"-march=\g<0>"),),
        switches=("-mstrict-align", "-mno-relax", "-msave-restore"),
        unlisted_extensions=("zba", "zbb", "zbs"),
        unlisted_tunings=("-mtune=rocket", "-mtune=sifive-7-series"),
    ),
    announced=((rf"__riscv_([mafdcvpq]|(?!{_HARMLESS})[xz]\w+)", r"\1"),),
)
RISCV32 = replace(
    RISCV64,
    name="riscv32",
    aliases=("rv32",),
    herd_name=None,
    triple="riscv32-linux-gnu",
    layout=replace(ILP32, max_align=16, char_is_signed=False, long_double=Format.QUAD),
    qemu="qemu-riscv32",
    qemu_cpu="rv32",
    flags=replace(RISCV64.flags, base="-march=rv32gc", llvm_levels=()),
)
ROWS = (RISCV64, RISCV32)
