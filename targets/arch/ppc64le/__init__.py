"""Little-endian 64-bit POWER."""

from dataclasses import replace

from litmus.data_layout import LP64
from litmus.floats import Format
from targets.arch.row import Arch, TargetFlags

ARCH = Arch(
    name="ppc64le",
    aliases=("powerpc64le", "ppc64el", "ppc", "power"),
    herd_name="PPC",
    macro="__powerpc64__",
    elf_machine=21,
    triple="powerpc64le-linux-gnu",
    layout=replace(LP64, char_is_signed=False, long_double=Format.PAIR),
    qemu="qemu-ppc64le",
    qemu_cpu="power9",
    qemu_features="power8 power9",
    flags=TargetFlags(switches=("-misel|-mno-isel", "-mno-update")),
    announced=((r"_ARCH_PWR([89]|\d\d)", r"power\1"),),
)
