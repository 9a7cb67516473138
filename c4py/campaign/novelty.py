"""Remember which code a campaign has met, in files of fixed size that all workers share."""

import contextlib
import hashlib
import os
import zlib
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path

from targets.machines.janitor import scratch_folder

#: The numbers are the formats' versions.
FILE, REACHED_FILE = "seen-1.bin", "reached-1.bin"
_BITS = 1 << 23
_SLOTS = 1 << 17
_TAG = 6
_COUNT = 2


@dataclass(frozen=True)
class Novelty:
    """A direct-mapped table of what was run. A collision or a lost update only makes old code look new."""

    path: Path
    machine: str

    def favours(self, digest: str) -> bool:
        """True at the 1st, 2nd, 4th, 8th... sight, since a rare state may need more than one run."""
        sights = self._note(hashlib.sha256(os.fsencode(f"{self.machine} {digest}")).digest())
        return sights & (sights - 1) == 0

    def _note(self, key: bytes) -> int:
        tag, offset = key[:_TAG], int.from_bytes(key[-4:]) % _SLOTS * (_TAG + _COUNT)
        try:
            with _opened(self.path) as table:
                slot = os.pread(table, _TAG + _COUNT, offset)
                sights = 1 + (int.from_bytes(slot[_TAG:]) if slot[:_TAG] == tag else 0)
                os.pwrite(table, tag + (sights % (1 << 8 * _COUNT)).to_bytes(_COUNT), offset)
        except OSError:
            return 1
        return sights


@dataclass(frozen=True)
class Reached:
    """A bit for each thing that the campaign has met. A collision only makes a new one look old."""

    path: Path

    def count_new(self, scope: str, names: Iterable[str]) -> int:
        """From now on they are old."""
        new = 0
        with contextlib.suppress(OSError), _opened(self.path) as table:
            for name in names:
                offset, bit = divmod(zlib.crc32(os.fsencode(f"{scope} {name}")) % _BITS, 8)
                byte = int.from_bytes(os.pread(table, 1, offset))
                if not byte >> bit & 1:
                    os.pwrite(table, bytes([byte | 1 << bit]), offset)
                    new += 1
        return new


@contextlib.contextmanager
def _opened(path: Path) -> Iterator[int]:
    """A worker of a cluster that cannot see the campaign's folder keeps a file of its own."""
    path = path if path.parent.is_dir() else scratch_folder() / path.name
    descriptor = os.open(path, os.O_RDWR | os.O_CREAT, 0o666)
    try:
        yield descriptor
    finally:
        os.close(descriptor)
