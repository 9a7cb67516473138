"""64-bit RISC-V."""

from dataclasses import replace

from litmus.data_layout import LP64
from targets.arch.row import Arch, TargetFlags

#: Parts of RV64GC, hints, promises about memory, and what only an intrinsic uses.
_HARMLESS = (
    r"xlen|z(?:mmul|aamo|alrsc|a\d+rs|awrs|ama|c[ad]$|kt|icsr|ifencei|icntr|ihpm|ihint|ic64b|icc|icbo)"
)

ARCH = Arch(
    name="riscv64",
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
