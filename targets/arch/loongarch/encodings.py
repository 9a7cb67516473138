"""The instructions that SLEIGH lacks, as those of LoongArch 1.1, or whose operands it misprints."""

from targets.arch.loongarch.registers import FLOATS, GENERAL
from targets.isa.base import signed

_OLDER = [
    *(f"{name}{{}}.{size}" for name in ("swap", "add", "and", "or", "xor", "max", "min") for size in "wd"),
    *(f"{name}{{}}.{size}u" for name in ("max", "min") for size in "wd"),
]
_NEWER = [[f"cas{{}}.{size}" for size in "bhwd"], [f"{a}{{}}.{b}" for a in ("swap", "add") for b in "bh"]]
#: The atomic updates by their high 17 bits. Each group comes first without a barrier and then with one.
_UPDATES = dict(
    enumerate(
        (
            f"am{name.format(ending)}"
            for group in (*_NEWER, _OLDER)
            for ending in ("", "_db")
            for name in group
        ),
        0x70B0,
    )
) | {0x70AE: "sc.q"}
#: By their high 22 bits.
_LINKED = dict(enumerate(("llacq.w", "screl.w", "llacq.d", "screl.d"), 0xE15E0))
_SET_STATUS, _GET_STATUS, _SINGLE_FROM_LONG = 0x4530, 0x4532, 0x4746
#: By their high 12 bits.
_FUSED = {
    first + 4 * index: f"f{name}.{size}"
    for index, name in enumerate(("madd", "msub", "nmadd", "nmsub"))
    for first, size in ((0x81, "s"), (0x82, "d"))
}
_JUMP_AND_LINK = 0x13


def disassemble(code: bytes) -> tuple[str, str] | None:
    word = int.from_bytes(code, "little")
    d, j, k, a = (word >> low & 31 for low in (0, 5, 10, 15))
    if word >> 15 in _UPDATES:
        return _UPDATES[word >> 15], f"{GENERAL[d]}, {GENERAL[k]}, {GENERAL[j]}"
    if word >> 10 in _LINKED:
        return _LINKED[word >> 10], f"{GENERAL[d]}, {GENERAL[j]}"
    if word >> 26 == _JUMP_AND_LINK:
        return "jirl", f"{GENERAL[d]}, {GENERAL[j]}, {4 * signed(word >> 10, 16)}"
    if word >> 20 in _FUSED:
        return _FUSED[word >> 20], ", ".join(FLOATS[field] for field in (d, j, k, a))
    return {
        _SET_STATUS: ("movgr2fcsr", f"{d}, {GENERAL[j]}"),
        _GET_STATUS: ("movfcsr2gr", f"{GENERAL[d]}, {j}"),
        _SINGLE_FROM_LONG: ("ffint.s.l", f"{FLOATS[d]}, {FLOATS[j]}"),
    }.get(word >> 10)
