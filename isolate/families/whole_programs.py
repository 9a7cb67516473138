"""Witnesses for a whole program: change one order or drop one line, and let the explorer judge the result."""

import re
import time

from isolate.failure import Failure, Outcome
from isolate.families.witness import Witness, WitnessSource

_ORDER = re.compile(
    r"(?i)\b(memory_order(?:_|::)|__ATOMIC_)(relaxed|consume|acquire|release|acq_rel|seq_cst)\b"
)
_STRONGER = ("acq_rel", "seq_cst")
_STATEMENT = re.compile(r"(?m)^[ \t]+[^\s#].*;[ \t]*$")


class WholeProgramWitnesses(WitnessSource):
    """A variant with a race, or whose source fails, is no witness: its judge rules it unknown."""

    def __init__(self, failure: Failure, seed: int = 0) -> None:
        super().__init__(seed)
        self._failure, source = failure, failure.source
        orders = [
            (found, found[1] + (order.upper() if found[2].isupper() else order))
            for found in _ORDER.finditer(source)
            for order in _STRONGER
            if order != found[2].lower()
        ]
        changes = {"order": orders, "statement": [(found, ";") for found in _STATEMENT.finditer(source)]}
        self._untried = {name: self._rng.sample(each, len(each)) for name, each in changes.items() if each}

    def propose(self, deadline: float) -> Witness | None:
        while self._untried and time.monotonic() < deadline:
            family = self._bandit.choose(self._untried)
            found, new = self._untried[family].pop()
            if not self._untried[family]:
                del self._untried[family]
            source = found.string[: found.start()] + new + found.string[found.end() :]
            if (outcome := self._failure.ask(source=source).outcome) is not Outcome.UNKNOWN:
                origin = f"{family}: {found[0].strip()} becomes {new}"
                return Witness(source, origin, outcome is Outcome.PASS, family)
        return None

    def notes(self) -> tuple[str, ...]:
        return ()
