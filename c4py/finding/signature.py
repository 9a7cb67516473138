"""What the failures of one group have in common. A finding's title and id are printed from it."""

import hashlib
from collections.abc import Iterable
from dataclasses import dataclass, replace

_WITH, _AND = " with ", ", "


@dataclass(frozen=True)
class Signature:
    compilers: str  # the commands under test
    symptom: str  # the compiler's own words, or the kind of failure
    terms: tuple[str, ...] = ()  # the operations that the reduced test needs, sorted

    @property
    def title(self) -> str:
        head = f"{self.compilers}: {self.symptom}" if self.compilers else self.symptom
        return head + _WITH + _AND.join(self.terms) if self.terms else head

    def id(self, kind: str) -> str:
        return f"{kind}-{hashlib.sha256(self.title.encode(errors='replace')).hexdigest()[:10]}"

    def with_terms(self, terms: Iterable[str]) -> "Signature":
        return replace(self, terms=tuple(sorted(terms)))


#: Of a failure that has only just been seen.
UNGROUPED = Signature("", "")


def signature_of_title(title: str, compilers: str, has_terms: bool) -> Signature:
    """For a record of the first release, which has only a title, or one whose title was edited.

    It prints as that title. Nothing else reads a title back.
    """
    prefix = f"{compilers}: "
    if not compilers or not title.startswith(prefix):
        return Signature("", title)
    rest = title.removeprefix(prefix)
    symptom, found, terms = rest.rpartition(_WITH)
    if has_terms and found:
        return Signature(compilers, symptom, tuple(terms.split(_AND)))
    return Signature(compilers, rest)
