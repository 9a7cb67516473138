"""Disassemble x86: with capstone, and by hand for RAO-INT, which capstone 5 lacks."""

import re
from collections.abc import Iterator

from targets.isa.capstone import disassembler

_CAPSTONES = {bits: disassembler("X86", str(bits)) for bits in (32, 64)}
#: Other prefixes stand on either side of the one that names the operation. REX comes last.
_REMOTE = re.compile(
    rb"([\x64\x65\x67]*)([\x66\xf2\xf3]?)([\x64\x65\x67]*[\x40-\x4f]?)\x0f\x38\xfc(?=[\0-\xbf])"
)
_REMOTE_NAMES = {b"": "aadd", b"\x66": "aand", b"\xf2": "aor", b"\xf3": "axor"}
_STORE = b"\x89"


def _remote_update(bits: int, code: bytes) -> Iterator[tuple[int, str, str]]:
    """Its operands are encoded as those of a store, which capstone can read."""
    if found := _REMOTE.match(code):
        store = found[1] + found[3] + _STORE + code[found.end() :]
        for size, _, operands in _CAPSTONES[bits](store, 0):
            yield size + len(code) - len(store), _REMOTE_NAMES[found[2]], operands
            return


def disassemble(bits: int, code: bytes, address: int) -> Iterator[tuple[int, str, str]]:
    offset = 0
    for instruction in _CAPSTONES[bits](code, address):
        yield instruction
        offset += instruction[0]
    yield from _remote_update(bits, code[offset:])
