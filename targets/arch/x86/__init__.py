"""x86, with 64 and 32 bits."""

from dataclasses import replace

from litmus.data_layout import ILP32, LP64
from litmus.floats import Format
from targets.arch.row import Arch, TargetFlags

X86_64 = Arch(
    name="x86-64",
    family="x86",
    aliases=("x86_64", "amd64", "x64", "x86"),
    herd_name="X86_64",
    macro="__x86_64__",
    elf_machine=62,
    triple="x86_64-linux-gnu",
    weak=False,
    layout=replace(LP64, long_double=Format.EXTENDED),
    qemu="qemu-x86_64",
    qemu_cpu="max",
    qemu_features="sse sse2 pni ssse3 sse4_1 sse4_2 popcnt cx8 cx16 lahf_lm",
    flags=TargetFlags(
        processor="-march=",
        switches=("-mno-red-zone", "-mstackrealign", "-momit-leaf-frame-pointer"),
        never=("-mcmodel=kernel",),
    ),
    announced=(
        ("__SSE3__", "pni"),
        ("__BMI__", "bmi1"),
        ("__LZCNT__", "abm"),
        ("__LAHF_SAHF__", "lahf_lm"),
        ("__PRFCHW__", "3dnowprefetch"),
        ("__3dNOW__", "3dnow"),
        ("__3dNOW_A__", "3dnowext"),
        (r"__(SSSE3|SSE4\w*|AVX\w*|APX\w*|FMA4?|XOP|TBM|BMI2|F16C|MOVBE|POPCNT|ADX|GFNI)__", r"\1"),
        ("__(RAOINT|CMPCCXADD)__", r"\1"),
    ),
    unannounced=(("cx16", r"^-mcx16|^-march=(?!x86-64$|k8$|opteron$|athlon|native)"),),
)
I686 = replace(
    X86_64,
    name="i686",
    aliases=("i386", "i486", "i586"),
    herd_name="X86",
    macro="__i386__",
    elf_machine=3,
    triple="i686-linux-gnu",
    layout=replace(ILP32, max_align=4, long_double=Format.EXTENDED, excess_precision=True),
    qemu="qemu-i386",
    qemu_features="sse sse2 pni ssse3 sse4_1 sse4_2 popcnt cx8 lahf_lm",
    # Lakemont has no x87, and so another ABI.
    flags=replace(X86_64.flags, never=(*X86_64.flags.never, "=lakemont")),
    announced=(*X86_64.announced, ("__(SSE2?)__", r"\1")),
    unannounced=(),
)
ROWS = (X86_64, I686)
