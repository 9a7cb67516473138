"""The relocations of RISC-V's ELF ABI that compilers use for C. Nothing is relaxed."""

from targets.isa.base import Patch, Relocation, Unsupported, data_patch

#: NONE, ALIGN, RELAX, TPREL_ADD and TLSDESC_CALL. The padding of an ALIGN stays, and it is nops.
_MARKS = frozenset({0, 43, 51, 32, 65})
_ABSOLUTE = {1: 4, 2: 8}
_RELATIVE = {57: 4, 59: 4}
_ADDED = {33: 1, 34: 2, 35: 4, 36: 8}
_SUBTRACTED = {37: 1, 38: 2, 39: 4, 40: 8}
_CALLS = (18, 19)
_GOT_HIGH, _PC_HIGH, _PC_LOW_I, _PC_LOW_S, _HIGH, _LOW_I, _LOW_S = 20, 23, 24, 25, 26, 27, 28
_DESCRIPTOR_HIGH = 62
#: TLS_GOT_HI20, TLS_GD_HI20, the three TPREL and the two low parts of TLSDESC: what each is made like.
_THREAD_LOCAL = {
    21: _GOT_HIGH,
    22: _GOT_HIGH,
    29: _HIGH,
    30: _LOW_I,
    31: _LOW_S,
    63: _PC_LOW_I,
    64: _PC_LOW_I,
}

#: An instruction's size, then for each piece of its immediate: its lowest bit, its width and where it goes.
Layout = tuple[int, tuple[tuple[int, int, int], ...]]
_I: Layout = 4, ((0, 12, 20),)
_S: Layout = 4, ((0, 5, 7), (5, 7, 25))
_U: Layout = 4, ((12, 20, 12),)
#: BRANCH, JAL, RVC_BRANCH and RVC_JUMP.
_JUMPS: dict[int, Layout] = {
    16: (4, ((1, 4, 8), (5, 6, 25), (11, 1, 7), (12, 1, 31))),
    17: (4, ((1, 10, 21), (11, 1, 20), (12, 8, 12), (20, 1, 31))),
    44: (2, ((1, 2, 3), (3, 2, 10), (5, 1, 2), (6, 2, 5), (8, 1, 12))),
    45: (2, ((1, 3, 3), (4, 1, 11), (5, 1, 2), (6, 1, 7), (7, 1, 6), (8, 2, 9), (10, 1, 8), (11, 1, 12))),
}
#: The low twelve bits are signed, so the upper part is rounded.
_HALF = 0x800


def _patch(layout: Layout, value: int) -> Patch:
    size, pieces = layout
    mask = bits = 0
    for low, width, at in pieces:
        mask |= (1 << width) - 1 << at
        bits |= (value >> low & (1 << width) - 1) << at
    return Patch(size, lambda old: old & ~mask | bits)


def _distance(high: Relocation) -> int:
    kind = _THREAD_LOCAL.get(high.kind, high.kind)
    if kind == _DESCRIPTOR_HIGH:
        return high.descriptor(high.target) - high.place
    if kind not in (_GOT_HIGH, _PC_HIGH):
        raise Unsupported
    return (high.got(high.target) if kind == _GOT_HIGH else high.target) - high.place


def relocate(relocation: Relocation) -> Patch | None:
    kind, target = _THREAD_LOCAL.get(relocation.kind, relocation.kind), relocation.target
    if kind in _MARKS:
        return None
    distance = target - relocation.place
    if kind in _JUMPS:
        return _patch(_JUMPS[kind], distance)
    if kind in _CALLS:
        upper, lower = _patch(_U, distance + _HALF).change, _patch(_I, distance).change
        return Patch(8, lambda old: upper(old & 0xFFFF_FFFF) | lower(old >> 32) << 32)
    if kind in (_PC_LOW_I, _PC_LOW_S):
        return _patch(_I if kind == _PC_LOW_I else _S, _distance(relocation.at(relocation.symbol)))
    if kind in (_LOW_I, _LOW_S):
        return _patch(_I if kind == _LOW_I else _S, target)
    if kind in _ADDED:
        return Patch(_ADDED[kind], lambda old: old + target)
    if kind in _SUBTRACTED:
        return Patch(_SUBTRACTED[kind], lambda old: old - target)
    if kind in _ABSOLUTE:
        return data_patch(_ABSOLUTE[kind], target)
    if kind in _RELATIVE:
        return data_patch(_RELATIVE[kind], distance)
    return _patch(_U, (target if kind == _HIGH else _distance(relocation)) + _HALF)
