"""What a command promises of the processor, and what ``cpuid`` tells a library as the program starts."""

from targets.arch.x86.flags import CARRY, LESS, RESULT, SIGN, ZERO
from targets.arch.x86.operands import IDENTIFIES, RAX, RBX, RCX, RDX, RSP
from targets.isa.base import Command, Unsupported, announced
from targets.isa.cpu import Cpu

#: Older libraries trust a 16-byte move only on this vendor's processors. No command promises a vendor.
_INTEL = "GenuineIntel"
#: By the bits of a pointer.
DISPATCH = {32: (frozenset({"cx8"}),), 64: (frozenset({"cx16"}), frozenset({"cx16", "avx", _INTEL}))}
#: Likewise the features in leaf 1, with the bits of EDX above those of ECX. With AVX comes OSXSAVE.
_FEATURE_BITS = {32: {"cx8": 1 << 32 + 8}, 64: {"cx16": 1 << 13, "avx": 1 << 28 | 1 << 27}}
#: The bytes of the widest compare-exchange that each brought. The 386 has none, and no ``xadd``.
_COMPARE_EXCHANGES = {"i486": 4, "cx8": 8, "cx16": 16}
_IDENTIFIES_BIT = 21


def promises(command: Command, feature: str) -> bool | None:
    if size := _COMPARE_EXCHANGES.get(feature):
        return f"__GCC_HAVE_SYNC_COMPARE_AND_SWAP_{size}" in command.macros if command.macros else None
    return announced(command, feature)


def _is_modern(cpu: Cpu) -> bool:
    """A library may be built for a later processor than the command names, and the program then needs one."""
    return cpu.layout.pointer_bits == 64 or cpu.in_library


def require(cpu: Cpu, feature: str) -> None:
    """For a feature that every 64-bit processor has."""
    if not _is_modern(cpu):
        cpu.require(feature)


def atomic_bytes(cpu: Cpu) -> int:
    """The widest aligned access that is atomic without AVX. Eight bytes are since the Pentium."""
    return 8 if _is_modern(cpu) or cpu.has("cx8") else 4


def _cpuid(cpu: Cpu) -> None:
    leaf = cpu.get(RAX, 32).known
    if leaf == 0:
        vendor = (_INTEL if cpu.detect(_INTEL) else "AuthenticAMD").encode()
        parts = (int.from_bytes(vendor[at : at + 4], "little") for at in (0, 4, 8))
        results = {RAX: 1, **dict(zip((RBX, RDX, RCX), parts, strict=True))}
    elif leaf == 1:
        told = _FEATURE_BITS[cpu.layout.pointer_bits]
        edx, ecx = divmod(sum(bits for name, bits in told.items() if cpu.detect(name)), 1 << 32)
        results = {RAX: 0, RBX: 0, RCX: ecx, RDX: edx}
    else:
        raise Unsupported
    for slot, number in results.items():
        cpu.put(slot, cpu.word(number))


def _push_flags(cpu: Cpu) -> None:
    """Only for a 32-bit library's test for ``cpuid``, which looks at no other bit."""
    if not cpu.in_library:
        raise Unsupported
    top = cpu.get(RSP) - 4
    cpu.store(top, cpu.get(IDENTIFIES, 1).resize(32) << _IDENTIFIES_BIT)
    cpu.put(RSP, top)


def _pop_flags(cpu: Cpu) -> None:
    if not cpu.in_library:
        raise Unsupported
    top = cpu.get(RSP)
    cpu.put(IDENTIFIES, cpu.load(top, 32).bit(_IDENTIFIES_BIT))
    cpu.put(RSP, top + 4)
    cpu.forget(ZERO, SIGN, CARRY, LESS, RESULT)


IDENTIFYING = {"cpuid": _cpuid, "pushfd": _push_flags, "popfd": _pop_flags}
