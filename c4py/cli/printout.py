"""An answer about one file, as text and as JSON."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

from c4py.api import results

if TYPE_CHECKING:
    from harness.observation import Verdict

#: The keys that the JSON leaves out where they are empty.
_OPTIONAL = ("kind", "reason", "message", "execution", "lines", "executions")


@dataclass(frozen=True)
class Printout:
    """Only what is printed leaves a worker: a syntax tree costs more to send than to parse."""

    verdict: "Verdict | results.Verdict"  # only the first knows a mismatch, and only the second ``compiled``
    fields: dict[str, object]
    text: str
    cautions: tuple[str, ...] = ()


def json_fields(result: object) -> dict[str, object]:
    return {key: value for key, value in vars(result).items() if value or key not in _OPTIONAL}
