"""Put into a module's atomics what only IR can say. The result is a new source, with states of its own."""

import itertools
import re
from collections.abc import Iterable
from enum import StrEnum

_OWN_THREAD = 'syncscope("singlethread")'
_ORDER = r"(?:monotonic|acquire|release|acq_rel|seq_cst)\b"
_ACCESS = r"(?:%\S+ = )?(?:load atomic|store atomic|atomicrmw|cmpxchg)"
_FUNCTION = re.compile(r"^define .*?^\}", re.MULTILINE | re.DOTALL)


class Weakening(StrEnum):
    """Most change every other match in a function, since a fault needs a weak and a strong one together."""

    UNORDERED_ODD_LOADS = "unordered-odd-loads"
    UNORDERED_EVEN_LOADS = "unordered-even-loads"
    UNORDERED_ODD_STORES = "unordered-odd-stores"
    UNORDERED_EVEN_STORES = "unordered-even-stores"
    SINGLETHREAD_ODD_FENCES = "singlethread-odd-fences"
    SINGLETHREAD_EVEN_FENCES = "singlethread-even-fences"
    SINGLETHREAD_EVEN_ACCESSES = "singlethread-even-accesses"
    SINGLETHREAD_FENCE_BEFORE = "singlethread-fence-before"
    SINGLETHREAD_FENCE_AFTER = "singlethread-fence-after"


_LOADS = r"^(  %\S+ = load atomic (?!volatile).*) monotonic\b", r"\1 unordered"
_STORES = r"^(  store atomic (?!volatile).*) monotonic\b", r"\1 unordered"
_FENCES = rf"^(  fence) ({_ORDER})", rf"\1 {_OWN_THREAD} \2"
_ACCESSES = rf"^(  {_ACCESS} (?:(?!syncscope).)*?) ({_ORDER})", rf"\1 {_OWN_THREAD} \2"
_ORDERING = rf"^  (?:fence|{_ACCESS} .*?) (?!monotonic){_ORDER}.*"
_ODD, _EVEN, _ALL = (True, False), (False, True), (True,)
#: A pattern, its replacement, and which of the matches change.
_RULES = {
    Weakening.UNORDERED_ODD_LOADS: (*_LOADS, _ODD),
    Weakening.UNORDERED_EVEN_LOADS: (*_LOADS, _EVEN),
    Weakening.UNORDERED_ODD_STORES: (*_STORES, _ODD),
    Weakening.UNORDERED_EVEN_STORES: (*_STORES, _EVEN),
    Weakening.SINGLETHREAD_ODD_FENCES: (*_FENCES, _ODD),
    Weakening.SINGLETHREAD_EVEN_FENCES: (*_FENCES, _EVEN),
    Weakening.SINGLETHREAD_EVEN_ACCESSES: (*_ACCESSES, _EVEN),
    Weakening.SINGLETHREAD_FENCE_BEFORE: (_ORDERING, rf"  fence {_OWN_THREAD} seq_cst\n\g<0>", _ALL),
    Weakening.SINGLETHREAD_FENCE_AFTER: (_ORDERING, rf"\g<0>\n  fence {_OWN_THREAD} seq_cst", _ALL),
}


def weakened(module: str, weakenings: Iterable[Weakening]) -> str:
    """``module`` is as Clang prints it. A function changes in the same way whatever else is in the module."""
    rules = [_RULES[each] for each in weakenings]

    def function(found: re.Match[str]) -> str:
        text = found[0]
        for rule in rules:
            text = _applied(text, *rule)
        return text

    return _FUNCTION.sub(function, module)


def _applied(text: str, pattern: str, replacement: str, chosen: tuple[bool, ...]) -> str:
    turns = itertools.cycle(chosen)
    return re.sub(
        pattern, lambda each: each.expand(replacement) if next(turns) else each[0], text, flags=re.M
    )
