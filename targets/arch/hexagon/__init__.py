"""Qualcomm's Hexagon, whose code is run and not checked."""

from dataclasses import replace

from litmus.data_layout import ILP32
from targets.arch.row import Arch

HEXAGON = Arch(
    name="hexagon",
    family="hexagon",
    macro="__hexagon__",
    elf_machine=164,
    triple="hexagon-linux-musl",
    layout=replace(ILP32, char_is_signed=False),
    qemu="qemu-hexagon",
    qemu_cpu="v67",
    checked=False,
    announced=(("__HVX__", "hvx"),),
)
ROWS = (HEXAGON,)
