"""64-bit POWER in both byte orders, and 32-bit PowerPC."""

from dataclasses import replace

from litmus.data_layout import ILP32, LP64
from litmus.floats import Format
from targets.arch.row import Arch, TargetFlags

PPC64LE = Arch(
    name="ppc64le",
    family="power",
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
PPC64 = replace(
    PPC64LE,
    name="ppc64",
    aliases=("powerpc64",),
    herd_name=None,
    triple="powerpc64-linux-gnu",
    layout=replace(PPC64LE.layout, byte_order="big"),
    qemu="qemu-ppc64",
)
PPC32 = replace(
    PPC64,
    name="ppc32",
    aliases=("powerpc",),
    macro="__powerpc__",
    elf_machine=20,
    triple="powerpc-linux-gnu",
    layout=replace(ILP32, max_align=16, byte_order="big", char_is_signed=False, long_double=Format.PAIR),
    qemu="qemu-ppc",
    qemu_cpu="7450",
    qemu_features="",
    flags=TargetFlags(
        switches=("-mno-update", "-mmultiple"), never=("-mpowerpc64", "-m64bit.*", "-m(efpu2|spe)")
    ),
    announced=((r"_ARCH_PWR([4-9]|\d\d)", r"power\1"),),
    # Embedded processors add isel and more, and others fsqrt.
    unannounced=(("booke", r"-mcpu=(?!(ppc(32)?|powerpc|generic|60[34]\w*|7\d{2,3}|[gG][34]\+?)$)|-misel"),),
)
ROWS = (PPC64LE, PPC64, PPC32)
