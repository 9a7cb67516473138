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
    qemu_features="lsx",
    flags=TargetFlags(
        processor="-march=",
        switches=("-mstrict-align", "-mno-relax|-mrelax", "-mcheck-zero-division"),
        never=("la32", "loongarch32"),
    ),
    announced=(
        (r"__loongarch_(a?sx)", r"l\1"),
        (r"__loongarch_(lam_bh|lamcas|scq|div32|frecipe|ld_seq_sa)", r"\1"),
    ),
)
ROWS = (LOONGARCH64,)
