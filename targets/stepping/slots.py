"""A thread's registers and its own copy of memory, as layers of changes that later states share."""

from collections.abc import Callable, Iterable, Iterator
from itertools import groupby, repeat
from typing import Any

from litmus.cat.relations import members
from litmus.data_layout import ByteOrder
from targets.isa.word import Word, concatenate
from targets.stepping.value import unwritten, unwritten_register

#: Memory is kept in lines of this many bytes.
_LINE = 32
_MAX_LAYERS = 6
#: What a byte is part of: a word that was stored, and its address.
_Entry = tuple[int, Word]
_EMPTY_LINE: tuple[_Entry | None, ...] = (None,) * _LINE
_DISCARDED: _Entry = 0, unwritten(0, 8)
_UNCHANGED: Any = object()
#: No instruction set numbers a register so high, and no memory lies lower.
_FIRST_ADDRESS = 1 << 24

#: The newest first. Each maps a register's slot to a word or None, and a line's address to its entries.
Layers = tuple[dict[int, Any], ...]


class Positions(dict[int, int]):
    """Sets of registers and bytes are masks. This has each register's bit, and each line's first."""

    _next = 0

    def __missing__(self, key: int) -> int:
        self[key] = position = self._next
        self._next += _LINE if key >= _FIRST_ADDRESS else 1
        return position


class Slots:
    """The changes since the ``layers``. ``initial`` gives so many bytes that the thread has not written."""

    def __init__(
        self, layers: Layers, positions: Positions, initial: Callable[[int, int], Word], order: ByteOrder
    ) -> None:
        self._layers, self._positions, self._initial, self._order = layers, positions, initial, order
        self._changed: dict[int, Any] = {}
        self._undo: list[tuple[int, Any]] = []
        self._older_registers: dict[int, Word | None] = {}
        self._older_bytes = self._written_bytes = self._written_before = 0

    def commit(self) -> None:
        self._undo.clear()
        self._written_before = self._written_bytes

    def roll_back(self) -> None:
        """To the last ``commit``."""
        for key, old in reversed(self._undo):
            if old is _UNCHANGED:
                self._changed.pop(key, None)
            else:
                self._changed[key] = old
        self._written_bytes = self._written_before

    def _older(self, key: int) -> Any:
        for layer in self._layers:
            if key in layer:
                return layer[key]
        return None

    def get(self, slot: int) -> Word | None:
        word: Word | None = self._changed.get(slot, _UNCHANGED)
        if word is _UNCHANGED and (word := self._older_registers.get(slot)) is None:
            word = self._older_registers[slot] = self._older(slot)
        return word

    def put(self, slot: int, word: Word) -> None:
        self._undo.append((slot, self._changed.get(slot, _UNCHANGED)))
        self._changed[slot] = word

    def forget(self, slots: tuple[int, ...]) -> None:
        self._undo += zip(slots, map(self._changed.get, slots, repeat(_UNCHANGED)), strict=True)
        self._changed.update(dict.fromkeys(slots))

    def registers(self) -> dict[int, Word]:
        slots = (key for key in _flat(self.frozen()) if key < _FIRST_ADDRESS)
        return {slot: word for slot in slots if (word := self.get(slot))}

    def _line(self, key: int) -> tuple[_Entry | None, ...]:
        return self._changed.get(key) or self._older(key) or _EMPTY_LINE

    def _entries(self, address: int, size: int) -> tuple[_Entry | None, ...]:
        offset = address % _LINE
        entries = self._line(address - offset)[offset : offset + size]
        if len(entries) < size:
            entries += self._entries(address + len(entries), size - len(entries))
        return entries

    def _mask(self, address: int, size: int) -> int:
        offset = address % _LINE
        if (rest := offset + size - _LINE) > 0:
            return self._mask(address, size - rest) | self._mask(address + size - rest, rest)
        return (1 << size) - 1 << self._positions[address - offset] + offset

    def read(self, address: int, size: int) -> Word:
        mask = self._mask(address, size)
        if older := mask ^ mask & self._written_bytes:
            self._older_bytes |= older
        return self.peek(address, size)

    def peek(self, address: int, size: int) -> Word:
        """As ``read``, but it is no use of the bytes."""
        entries = self._entries(address, size)
        if entries.count(entries[0]) == size:
            return self._part(entries[0], address, size)
        parts = []
        for entry, run in groupby(entries):
            parts.append(self._part(entry, address, length := len(list(run))))
            address += length
        return concatenate(parts, self._order)

    def _part(self, entry: _Entry | None, address: int, size: int) -> Word:
        if not entry:
            return self._initial(address, size)
        if entry is _DISCARDED:
            return unwritten(address, 8 * size, self._order)
        start, word = entry
        return word if word.bits == 8 * size else word.bytes_at(address - start, size, self._order)

    def has_written(self, address: int, size: int) -> bool:
        return all(self._entries(address, size))

    def write(self, address: int, word: Word) -> None:
        self._fill(address, address + word.bits // 8, (address, word))

    def discard(self, address: int, size: int) -> None:
        self._fill(address, address + size, _DISCARDED)

    def blur(self, mask: int) -> None:
        """Each register and each stored word that has a part in the mask gets any value."""
        for key, held in _flat(self._layers).items() if mask else ():
            part = mask >> self._positions[key] & (1 << _LINE) - 1
            if key >= _FIRST_ADDRESS:
                entries = (held[offset] for offset in members(part))
                for start, word in (each for each in entries if each and each is not _DISCARDED):
                    self.write(start, unwritten(start, word.bits, self._order).depending_on(word.sources))
            elif held and part & 1:
                self.put(key, unwritten_register(key, held.bits).depending_on(held.sources))

    def _fill(self, address: int, end: int, entry: _Entry) -> None:
        while address < end:
            offset = address % _LINE
            key, count = address - offset, min(end - address, _LINE - offset)
            self._written_bytes |= (1 << count) - 1 << self._positions[key] + offset
            line = self._line(key)
            self._undo.append((key, self._changed.get(key, _UNCHANGED)))
            self._changed[key] = line[:offset] + (entry,) * count + line[offset + count :]
            address += count

    def frozen(self) -> Layers:
        """The state as it is now, provided that nothing more is changed."""
        layers = (self._changed, *self._layers) if self._changed else self._layers
        if len(layers) <= _MAX_LAYERS:
            return layers
        return ({key: held for key, held in _flat(layers).items() if held},)

    def copy(self) -> Layers:
        return (_flat(self.frozen()),)

    def _register_mask(self, slots: Iterable[int]) -> int:
        return sum(1 << self._positions[slot] for slot in slots if slot < _FIRST_ADDRESS)

    @property
    def used(self) -> int:
        """What was read as the ``layers`` had it."""
        return self._older_bytes | self._register_mask(self._older_registers)

    @property
    def written(self) -> int:
        return self._written_bytes | self._register_mask(self._changed)

    def differences(self, other: Layers) -> int:
        """Where the state has other values than that one. Dependencies do not count."""
        now, then, mask = _flat(self.frozen()), _flat(other), 0
        for key in now.keys() | then.keys():
            new, old = now.get(key), then.get(key)
            if new is old:
                continue
            if key < _FIRST_ADDRESS:
                mask |= (not is_same(new, old)) << self._positions[key]
            else:
                for offset in self._differing(key, new or _EMPTY_LINE, old or _EMPTY_LINE):
                    mask |= 1 << self._positions[key] + offset
        return mask

    def _differing(self, key: int, *lines: tuple[_Entry | None, ...]) -> Iterator[int]:
        for offset, (new, old) in enumerate(zip(*lines, strict=True)):
            at = key + offset
            if new is not old and not is_same(self._part(new, at, 1), self._part(old, at, 1)):
                yield offset


def is_same(a: Word | None, b: Word | None) -> bool:
    return a is b or bool(a and b and a.node == b.node and a.undefined == b.undefined and a.bits == b.bits)


def _flat(layers: Layers) -> dict[int, Any]:
    flat: dict[int, Any] = {}
    for layer in reversed(layers):
        flat.update(layer)
    return flat
