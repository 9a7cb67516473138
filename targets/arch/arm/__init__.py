"""32-bit Arm, with both of its instruction sets."""

from dataclasses import replace

from litmus.data_layout import ILP32
from targets.arch.row import Arch

ARM = Arch(
    name="arm",
    family="arm",
    aliases=("armhf", "armv7", "armv7l", "armv7a", "armv8l", "thumb"),
    macro="__arm__",
    elf_machine=40,
    triple="arm-linux-gnueabihf",
    layout=replace(ILP32, char_is_signed=False),
    qemu="qemu-arm",
    qemu_cpu="max",
    checked=False,
)
ROWS = (ARM,)
