"""The faults that a session knows of: its findings, those of the config, and those of the baseline."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, replace

from c4py.config import Suppression
from c4py.finding.cause import Witness
from c4py.finding.finding import Finding
from c4py.triage.causes.known import Fate, Known

#: Before any test is tried, a fault counts as hit by one test in so many.
_PRIOR_TESTS = 4


@dataclass(frozen=True)
class Unmatched:
    """A suppression that hid nothing in this session."""

    rule: Suppression
    passing: tuple[str, ...]  # the compilers that pass its fault's test; none fails it


class KnownFaults:
    def __init__(self, rules: Iterable[Suppression]) -> None:
        self._known: dict[str, Known] = {}
        self._rules = list(rules)
        self._faults_of: defaultdict[Suppression, set[str]] = defaultdict(set)
        self._matched: set[Suppression] = set()
        self._tried, self._hits = Counter[str](), Counter[str]()
        for number, rule in enumerate(self._rules):
            # One with further keys holds only for some failures, which triage must title first.
            if rule.cause and rule.is_by_cause_alone:
                self.add(
                    Known(f"suppress-{number}", rule.cause, rule.witness or Witness(""), Fate.SUPPRESSED),
                    [rule],
                )

    def __getitem__(self, name: str) -> Known:
        return self._known[name]

    def __contains__(self, name: str) -> bool:
        return name in self._known

    def all(self) -> list[Known]:
        return [
            replace(each, hit_rate=(1 + self._hits[name]) / (_PRIOR_TESTS + self._tried[name]))
            for name, each in self._known.items()
        ]

    def add(self, known: Known, rules: Iterable[Suppression] = ()) -> None:
        self._known[known.id] = known
        for rule in rules:
            self._faults_of[rule].add(known.id)

    def cause_of(self, finding: Finding) -> Known | None:
        return next((each for each in self._known.values() if each.is_cause_of(finding)), None)

    def note_presence(self, name: str, compilers: str, present: bool | None) -> None:
        """A compiler that was once seen to have the fault keeps it."""
        known = self._known[name]
        if not known.presence.get(compilers):
            self._known[name] = replace(known, presence={**known.presence, compilers: present})

    def note_tests(self, tried: Mapping[str, int], hits: Mapping[str, int]) -> None:
        self._tried.update(tried)
        self._hits.update(hits)

    def note_match(self, rules: Iterable[Suppression]) -> None:
        self._matched.update(rules)

    def unmatched(self) -> Iterator[Unmatched]:
        """An entry still matches while a compiler fails its test, whether or not a drawn test hit it."""
        for rule in self._rules:
            answers = [pair for name in self._faults_of[rule] for pair in self._known[name].presence.items()]
            if rule not in self._matched and not any(present for _, present in answers):
                yield Unmatched(rule, tuple(sorted({cc for cc, present in answers if present is False})))
