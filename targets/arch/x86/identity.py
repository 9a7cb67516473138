"""What ``cpuid`` tells a library that chooses its atomic instructions as the program starts."""

from targets.arch.x86.operands import RAX, RBX, RCX, RDX
from targets.isa.base import Unsupported
from targets.isa.cpu import Cpu

#: Older libraries trust a 16-byte move only on this vendor's processors. No command promises a vendor.
_INTEL = "GenuineIntel"
DISPATCH = (frozenset({"cx16"}), frozenset({"cx16", "avx", _INTEL}))
#: The bits of ECX in leaf 1. With AVX comes OSXSAVE.
_FEATURE_BITS = {"cx16": 1 << 13, "avx": 1 << 28 | 1 << 27}


def cpuid(cpu: Cpu) -> None:
    leaf = cpu.get(RAX, 32).known
    if leaf == 0:
        vendor = (_INTEL if cpu.detect(_INTEL) else "AuthenticAMD").encode()
        parts = (int.from_bytes(vendor[at : at + 4], "little") for at in (0, 4, 8))
        results = {RAX: 1, **dict(zip((RBX, RDX, RCX), parts, strict=True))}
    elif leaf == 1:
        features = sum(bits for name, bits in _FEATURE_BITS.items() if cpu.detect(name))
        results = {RAX: 0, RBX: 0, RCX: features, RDX: 0}
    else:
        raise Unsupported
    for slot, number in results.items():
        cpu.put(slot, cpu.word(number))
