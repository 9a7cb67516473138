"""One step of a compile, with which a passing compile becomes a failing one."""

from dataclasses import dataclass

Flags = tuple[str, ...]


@dataclass(frozen=True)
class Step:
    """It runs what ``after`` runs more often than ``before``. Both add to the failing command."""

    name: str  # of its pass
    title: str  # as in "the pass GVNPass" or "step 3 of the debug counter vect_loop"
    before: Flags
    after: Flags
