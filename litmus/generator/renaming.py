"""Tell when two generated tests are the same up to renaming."""

import re
from itertools import permutations

from litmus.syntax import print_c
from litmus.test import Test
from litmus.types import declare

_WORD = re.compile(r"\b\w+")


def normal_form(test: Test) -> str:
    """Equal for tests that differ only in the order of threads, the names of locations or numbers."""
    types = {location.name: declare(location.type) for location in test.locations}

    def spell(threads: tuple[str, ...]) -> str:
        met: dict[str, int] = {}

        def rename(word: re.Match[str]) -> str:
            if word[0] in types:
                return f"<{met.setdefault(word[0], len(met))} {types[word[0]]}>"
            return "0" if word[0][0].isdigit() else word[0]

        return _WORD.sub(rename, "".join(threads))

    return min(map(spell, permutations(print_c(thread.body) for thread in test.threads)))
