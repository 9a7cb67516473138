"""AArch64, in both byte orders."""

from dataclasses import replace

from litmus.data_layout import LP64
from targets.arch.row import Arch, TargetFlags

AARCH64 = Arch(
    name="aarch64",
    family="aarch64",
    aliases=("arm64",),
    herd_name="AArch64",
    macro="__aarch64__",
    elf_machine=183,
    triple="aarch64-linux-gnu",
    layout=replace(LP64, char_is_signed=False),
    qemu="qemu-aarch64",
    qemu_cpu="max",
    # No uscat: before 8.1, qemu splits the 16-byte accesses that Armv8.4 makes atomic.
    qemu_features="crc32 atomics fphp asimdrdm jscvt fcma lrcpc ilrcpc asimddp flagm sve sha3",
    flags=TargetFlags(
        joiner="+",
        base="-march=armv8-a",
        llvm_levels=((r"v(\d+(?:\.\d+)?)a", r"-march=armv\1-a"),),
        switches=("-mstrict-align", "-momit-leaf-frame-pointer"),
        never=("=armv8-r", "=cortex-r"),
        unlinkable=("-mcmodel=tiny",),
        unlisted_extensions=("lse", "rcpc", "rcpc3", "lse128"),
    ),
    announced=(
        ("__ARM_FEATURE_QRDMX", "asimdrdm"),
        ("__ARM_FEATURE_RCPC", "lrcpc"),
        ("__ARM_FEATURE_JCVT", "jscvt"),
        ("__ARM_FEATURE_COMPLEX", "fcma"),
        ("__ARM_FEATURE_DOTPROD", "asimddp"),
        ("__ARM_FEATURE_FP16_SCALAR_ARITHMETIC", "fphp"),
        ("__ARM_FEATURE_MATMUL_INT8", "i8mm"),
        ("__ARM_FEATURE_(ATOMICS|SVE2?|SME2?|CRC32|FRINT|BF16|MOPS|CSSC|SHA3)", r"\1"),
    ),
    unannounced=(
        ("lrcpc", r"\+rcpc|armv8\.[3-9]|armv9|cpu=(neoverse|cortex-(a55|a7[5-9]|a\d\d\d|x))"),
        ("ilrcpc uscat flagm", r"armv8\.[4-9]|armv9|cpu=(neoverse-(v|n[2-9])|cortex-(a\d\d\d|x[2-9]))"),
        ("lrcpc3", r"\+rcpc3"),
        ("lse128", r"\+(lse128|d128)"),
    ),
)
AARCH64_BE = replace(
    AARCH64,
    name="aarch64_be",
    aliases=(),
    herd_name=None,
    triple="aarch64_be-linux-gnu",
    layout=replace(AARCH64.layout, byte_order="big"),
    qemu="qemu-aarch64_be",
)
ROWS = (AARCH64, AARCH64_BE)
