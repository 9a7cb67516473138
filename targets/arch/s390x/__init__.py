"""IBM Z."""

from dataclasses import replace

from litmus.data_layout import LP64
from targets.arch.row import Arch, TargetFlags

S390X = Arch(
    name="s390x",
    family="s390x",
    aliases=("systemz",),
    macro="__s390x__",
    elf_machine=22,
    triple="s390x-linux-gnu",
    weak=False,
    layout=replace(LP64, max_align=8, byte_order="big", char_is_signed=False),
    qemu="qemu-s390x",
    qemu_cpu="max",
    flags=TargetFlags(processor="-march="),
    checked=False,
)
ROWS = (S390X,)
