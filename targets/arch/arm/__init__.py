"""32-bit Arm, with both of its instruction sets, in both byte orders."""

from dataclasses import replace

from litmus.data_layout import ILP32
from targets.arch.row import Arch, TargetFlags

ARM = Arch(
    name="arm",
    family="arm",
    aliases=("armhf", "armv7", "armv7l", "armv7a", "armv8l", "thumb"),
    herd_name="ARM",
    macro="__arm__",
    elf_machine=40,
    triple="arm-linux-gnueabihf",
    layout=replace(ILP32, char_is_signed=False),
    qemu="qemu-arm",
    qemu_cpu="max",
    # No lpae: qemu 7.2 splits the ldrd and strd that it makes atomic.
    qemu_features="neon vfpv4 idiva crc32",
    flags=TargetFlags(
        joiner="+",
        base="-march=armv8-a",
        llvm_levels=((r"armv\d[\w.-]*", r"-march=\g<0>"),),
        extension_levels=(
            (r"mve(\.fp)?|lob|pacbti", r"v8\.1-m"),
            (r"cdecp\d", r"v8(\.1)?-m\.main"),
            ("dsp", r"v(7e?-m|8(\.1)?-m\.main)"),
            ("simd|neon|mp|sec|virt", r"v7(-a|ve)|v[89][\d.]*-a"),
            ("aes|sha2|crypto|crc", r"v[89][\d.]*-[ar]"),
            ("sb|ras", r"v[89][\d.]*-a"),
            ("fp16|fp16fml|dotprod|bf16|i8mm", r"v(8\.[2-9]|9[\d.]*)-a"),
        ),
        switches=("-marm|-mthumb", "-mno-unaligned-access", "-mrestrict-it", "-mlong-calls"),
        never=(r"=(swift|armv7[sk]|armv[23]\w?|iwmmxt2?)$",),
    ),
    announced=(
        ("__ARM_NEON", "neon"),
        ("__ARM_FEATURE_FMA", "vfpv4"),
        ("__ARM_FEATURE_IDIV", "idiva"),
        # Linux has no name for Armv8 itself, and no earlier processor has this feature.
        (r"__ARM_ARCH_[89]\w*|__ARM_FEATURE_CRC32", "crc32"),
    ),
    unannounced=(("lpae", r"armv7ve|armv[89][\d.]*-[ar]|cpu=(neoverse|exynos|cortex-(a(7|\d\d)|x))"),),
)
ARMEB = replace(
    ARM,
    name="armeb",
    aliases=("armebv7", "armebv7a", "armv7b", "thumbeb"),
    herd_name=None,
    triple="armeb-linux-gnueabihf",
    layout=replace(ARM.layout, byte_order="big"),
    qemu="qemu-armeb",
)
ROWS = (ARM, ARMEB)
