"""Digest a function with all that it can reach, so that the same code is known wherever it was linked.

What a function reaches in one section is taken as one rigid body, and a relocation as a place in such a body.
So two functions with one digest do the same for as long as they stay within their footprints. Code may
leave its own with no relocation to show it, as by an offset from a section's anchor. Whoever relies on a
digest must therefore ask the footprint about each address that was used.
"""

import hashlib
import re
from bisect import bisect_left, bisect_right
from typing import NamedTuple

from targets.code.image import Image, Part, Reference
from targets.objects.file import FUNCTION

#: The size of a constant with no symbol: a vector, and the few bytes by which an addend may be off.
_UNNAMED_BYTES = 24
#: Code may round the program counter to this, to find its constants.
_CODE_ALIGN = 4
#: As the tests of a batch have. C++ may put more before it.
_PREFIX = re.compile(r"t\d+m?_")


class Footprint(NamedTuple):
    digest: bytes
    #: The functions and variables that the digest covers.
    objects: list[range]
    #: Likewise the constants that have no symbol.
    unnamed: list[range]
    #: The symbols that it uses, and that no object file defines.
    externals: list[str]

    def has_data(self, address: int, size: int) -> bool:
        return any(each.start <= address <= each.stop - size for each in (*self.objects, *self.unnamed))


class Footprints:
    """Those of an image that holds many tests, each with its prefix on its names.

    A test's variables and static functions are in each of its footprints, which so agree on them.
    """

    def __init__(self, image: Image) -> None:
        self.image = image
        self._parts = sorted(image.parts)
        self._starts = [part.start for part in self._parts]
        self._references = sorted(image.references, key=lambda each: each.place)
        self._places = [each.place for each in self._references]
        self.extents: dict[int, range] = {}
        self._owned: dict[str, list[range]] = {}
        for symbol, extent in sorted(image.objects, key=lambda each: each[1].start):
            self.extents.setdefault(extent.start, extent)
            if not (symbol.kind == FUNCTION and symbol.exported) and (prefix := _PREFIX.search(symbol.name)):
                self._owned.setdefault(prefix[0], []).append(extent)
        self.functions = {extent.start for symbol, extent in image.objects if symbol.kind == FUNCTION}
        self._found: dict[str, Footprint] = {}

    def of(self, name: str, function: range) -> Footprint:
        if name not in self._found:
            owned = self._owned.get(prefix[0], []) if (prefix := _PREFIX.match(name)) else []
            self._found[name] = _Trace(self, function, owned).footprint()
        return self._found[name]

    def part_at(self, address: int) -> Part | None:
        """A label may stand just past the end."""
        index = bisect_right(self._starts, address) - 1
        return self._parts[index] if index >= 0 and address <= self._parts[index].stop else None

    def references_in(self, extent: range) -> list[Reference]:
        return self._references[
            bisect_left(self._places, extent.start) : bisect_left(self._places, extent.stop)
        ]


class _Trace:
    def __init__(self, index: Footprints, function: range, owned: list[range]) -> None:
        self._index, self._found = index, Footprint(b"", [*owned, function], [], [])
        self._pending = self._found.objects.copy()
        #: For each part that was reached, its number and the address that offsets count from.
        self._bodies: dict[Part | None, tuple[int, int]] = {}
        for extent in owned:
            self._place(index.part_at(extent.start), extent.start)
        self._with_owned, self._owned = set(self._bodies), len(owned)

    def footprint(self) -> Footprint:
        described = [self._describe(extent) for extent in self._pending]  # which grows meanwhile
        digest = hashlib.blake2b(repr((self._owned, described)).encode(), digest_size=16)
        return self._found._replace(digest=digest.digest())

    def _place(self, part: Part | None, address: int) -> tuple[int, int]:
        number, origin = self._bodies.setdefault(part, (len(self._bodies), address))
        return number, address - origin

    def _describe(self, extent: range) -> tuple[object, ...]:
        image, part = self._index.image, self._index.part_at(extent.start)
        is_function = extent.start in self._index.functions
        return (
            self._place(part, extent.start),
            part
            and (
                part.writable,
                part.thread_local,
                extent.start % (_CODE_ALIGN if is_function else part.align),
            ),
            image.modes_in(extent),
            image.unlinked[extent.start - image.base : extent.stop - image.base],
            [
                (each.place - extent.start, each.kind, each.symbol.exported, self._target(each))
                for each in self._index.references_in(extent)
            ],
        )

    def _target(self, reference: Reference) -> tuple[object, ...]:
        _, _, symbol, address, addend = reference
        if address is None or not (part := self._index.part_at(address)):
            self._found.externals.append(symbol.name)
            return _PREFIX.sub("", symbol.name, 1), symbol.value, addend
        if not part.writable:
            self._reach(
                part,
                self._index.image.entries.get(address, address) if symbol.is_object else address + addend,
            )
        # An assembler may give a place by its section, whose start is no part of the body.
        return (self._place(part, address), addend) if symbol.name else self._place(part, address + addend)

    def _reach(self, part: Part, address: int) -> None:
        found = self._found
        if any(address in each for each in found.objects):
            return
        if extent := self._index.extents.get(address):
            found.objects.append(extent)
        else:
            extent = range(max(address, part.start), min(address + _UNNAMED_BYTES, part.stop))
            if part in self._with_owned or extent in found.unnamed:
                return
            found.unnamed.append(extent)
        self._pending.append(extent)
