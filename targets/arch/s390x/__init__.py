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
    qemu_features="vx vxe vxe2",
    flags=TargetFlags(processor="-march=", switches=("-mbackchain", "-mmvcle"), never=("-mesa", "-m31")),
    announced=(("__VX__", "vx"),),
    # Each came with other instructions, for which Linux has no name.
    unannounced=(
        ("vxe", r"-march=(z1[4-9]|arch1[2-9])"),
        ("vxe2", r"-march=(z1[5-9]|arch1[3-9])"),
        ("vxe3", r"-march=(z1[7-9]|arch1[5-9])"),
    ),
)
ROWS = (S390X,)
