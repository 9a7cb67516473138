"""64-bit LoongArch."""

from litmus.data_layout import LP64
from targets.arch.row import Arch, TargetFlags

LOONGARCH64 = Arch(
    name="loongarch64",
    family="loongarch",
    aliases=("loong64",),
    macro="__loongarch__",
    elf_machine=258,
    triple="loongarch64-linux-gnu",
    layout=LP64,
    qemu="qemu-loongarch64",
    qemu_cpu="la464",
    flags=TargetFlags(processor="-march="),
    checked=False,
)
ROWS = (LOONGARCH64,)
