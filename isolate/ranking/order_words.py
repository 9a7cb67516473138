"""Which sites of a compiler speak of memory orders, by the text of its source."""

import functools
import re
from pathlib import Path

import numpy as np

from isolate.ranking.spectrum import Spectrum, Unit, Vector
from isolate.settings import Level
from targets.toolchains.llvm_tree import text_of

_ORDER = re.compile(
    r"Ordering|[oO]rdered|Stronger|[fF]ence|FENCE|[aA]cquire|Release|SeqCst|Monotonic|[bB]arrier|isAtomic\("
)
_ATOMIC = re.compile(r"[aA]tomic|ATOMIC")
#: Beside a site that asks for an order or makes a fence: one that only handles some atomic operation.
_ONLY_ATOMIC = 0.1


def order_words(spectrum: Spectrum, source: Path) -> Vector:
    """From 0 to 1 for each site, by its line, or by its name if it is a whole function."""

    @functools.cache
    def lines_of(file: str) -> list[str]:
        return text_of(source / file).split("\n") if (source / file).is_file() else []

    def weight(unit: Unit, line: int) -> float:
        file, text = unit[0], unit[1] or ""
        if spectrum.has_lines(file):
            text = "".join(lines_of(file)[line - 1 : line]).partition("//")[0]
        return 1.0 if _ORDER.search(text) else _ONLY_ATOMIC if _ATOMIC.search(text) else 0.0

    units = map(spectrum.units[Level.FUNCTION].__getitem__, spectrum.unit_of[Level.FUNCTION].tolist())
    return np.array([*map(weight, units, spectrum.line_of.tolist())])
