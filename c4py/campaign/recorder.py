"""Record what jobs and triage bring back: counts in the store, findings in their folders.

A finding's folder is on the disk before the store records it or it is announced,
so a kill at any moment loses nothing that was announced. The caller holds the store's transaction.
"""

import contextlib
import hashlib
import json
from collections import Counter, defaultdict
from dataclasses import asdict, replace
from pathlib import Path

from c4py.campaign.catalogue import Catalogue, category_of
from c4py.campaign.job import Fault, Job, JobResult
from c4py.campaign.progress import Progress
from c4py.campaign.store import Category, Pending, Store
from c4py.config import Config
from c4py.finding.cause import Affected
from c4py.finding.finding import Finding
from c4py.finding.folder import Listed, load_finding
from c4py.finding.record import pack, unpack
from c4py.system.disk import write_whole
from c4py.triage.causes.known import Fate, Known, may_show
from c4py.triage.examining import Examined, of_baseline
from c4py.triage.groups import signature_of
from litmus.errors import InputError

FAULTS = "faults"
_MOST_FAULTS = _MOST_REOPENED = 20
#: Of a category. Only reduction groups wrong outcomes, so a very rare fault would make a folder each time.
MOST_UNREDUCED = 20
#: Of the latest failures that a compiler shares with its baseline.
_MOST_SHARED = 60


class Recorder:
    def __init__(self, config: Config, store: Store, progress: Progress) -> None:
        self._config, self._store, self._progress = config, store, progress
        self.catalogue = Catalogue(config, progress)
        self.faults = self.catalogue.faults
        self._symptoms: set[tuple[Category, bool]] = set()
        self._shared: defaultdict[str, list[Finding]] = defaultdict(list)  # by compiler
        self.dropped = 0  # failures of this session that nobody will examine

    @property
    def findings(self) -> list[Listed]:
        return self.catalogue.findings

    @property
    def added(self) -> list[Listed]:
        return self.catalogue.added

    def has_finding(self, category: Category) -> bool:
        return self.catalogue.has_finding(category)

    def has_folder(self, title: str) -> bool:
        return self.catalogue.titled(title) is not None

    def known_beside(self, title: str) -> list[Known]:
        """A reopened finding is known itself."""
        own = self.catalogue.titled(title)
        return [each for each in self.faults.all() if not own or each.id != own.id]

    def shared(self, failure: Finding) -> list[Finding]:
        return self._shared[failure.target.compilers]

    def is_surely_new(self, failure: Finding) -> bool:
        """Without triage: its compiler has no finding of its kind, and no known fault looks like it."""
        return not self.has_finding(category_of(failure)) and not self._is_familiar(failure)

    def record(self, job: Job, result: JobResult) -> Counter[str]:
        """Returns what it counted: nothing, if the job was recorded before."""
        store, counts = self._store, result.counts.copy()
        if not store.close_job(job.seed, job.entry.stream, job.number):
            return Counter()
        if compiler := result.compiler:
            for name, present in result.surveyed.items():
                self.catalogue.note_presence(name, compiler, present)
            self._shared[compiler.cc] = [*result.shared, *self._shared[compiler.cc]][:_MOST_SHARED]
        for (name, affected), hits in result.explained.items():
            counts += self._hit(name, affected, hits)
        self.faults.note_tests(result.tried, Counter(name for name, _ in result.explained.elements()))
        for failure in result.failures:
            counts += self._file(failure)
        self.dropped += counts["dropped"]
        store.describe(result.target)
        store.count(result.target.name, +counts)
        store.count_transforms(result.transforms)
        store.count_reasons(result.reasons)
        return counts

    def save_fault(self, fault: Fault) -> Path | None:
        parent = self._config.out / FAULTS
        parent.mkdir(exist_ok=True)
        if sum(1 for _ in parent.iterdir()) >= _MOST_FAULTS:
            return None
        record = json.dumps({"version": 1, "cause": fault.cause, **asdict(fault.origin)}, indent=2)
        path = parent / f"{hashlib.sha256(record.encode()).hexdigest()[:10]}.json"
        write_whole(path, record + "\n")
        return path

    def failure(self, title: str) -> Finding | None:
        """The one that waits under this title. A damaged one would stop every resume, so it goes."""
        try:
            return unpack(self._store.pending_failure(title), str(self._store.path))
        except InputError as error:
            self._progress.note(f"dropping {title!r}, which awaited triage: {error}")
            self._store.discard(title)
            return None

    def settle(self, title: str, result: Examined) -> Listed | None:
        """What the failures of ``title`` turned out to be. Returns the finding if it is new."""
        store, catalogue, finding = self._store, self.catalogue, result.finding
        for each in result.shared:
            self.faults.add(each)
        known = self.faults[result.duplicate_of] if result.duplicate_of else None
        if reopened := catalogue.titled(title):
            if known and not finding.reduced:
                catalogue.adopt_cause(reopened, known.cause)
            else:
                catalogue.improve(reopened, finding)
            store.settle(title, reopened.id)
        elif known := known or self.faults.cause_of(finding):
            hits = self._hit(known.id, finding.compiler, store.hits_waiting(title))
            store.count(finding.target.name, hits)
            store.discard(title)
        elif same := catalogue.with_title_of(finding):
            catalogue.adopt_cause(same, finding.cause)
            store.settle(title, same.id)
        elif catalogue.hide(finding):
            store.count(finding.target.name, {"suppressed": store.hits_waiting(title)})
            store.discard(title)
        elif self._surplus(finding):
            store.count(finding.target.name, {"dropped": 1})
            store.discard(title)
        else:
            saved = catalogue.save(finding)
            store.settle(title, saved.id)
            return saved
        return None

    def reopen(self) -> None:
        """Gives triage the findings that have no measured cause, as those that were not reduced have none."""
        waiting = {title for title, *_ in self._store.pending_titles()}
        tested = {entry.target.compilers for entry in self._config.entries}
        unfinished = [
            found
            for found in self.findings
            if found.title not in waiting
            and (not found.reduced or (not found.cause and found.group.compilers in tested))
        ]
        for found in unfinished[:_MOST_REOPENED]:
            with contextlib.suppress(InputError):
                pending = self._pending(load_finding(Path(found.path)))
                self._store.queue(replace(pending, familiar=False, hits=0))

    def _file(self, failure: Finding) -> Counter[str]:
        """Counts it for what it is already known to be, or else queues it."""
        if known := self.faults.cause_of(failure) or self._crash_of_baseline(failure):
            return self._hit(known.id, failure.compiler, 1)
        found = self.catalogue.titled(failure.title)
        group = self._store.group_of(failure.title) or (found.id if found else failure.id)
        # Triage does not change a crash's title, so a rule for that title can hide it at once.
        titled = (
            replace(failure, signature=signature_of(failure)) if failure.kind.at_compile_time else failure
        )
        if self.catalogue.is_hidden(group) or self.catalogue.hide(titled):
            return Counter(suppressed=1)
        if group in self.catalogue:
            self._store.hit(group)
            return Counter()
        return Counter(dropped=self._store.queue(self._pending(failure)))

    def _crash_of_baseline(self, failure: Finding) -> Known | None:
        """The baseline crashes with the same words on another test."""
        if not (cause := failure.cause) or not any(each.cause == cause for each in self.shared(failure)):
            return None
        self.faults.add(known := of_baseline(failure))
        return known

    def _hit(self, name: str, compiler: Affected, hits: int) -> Counter[str]:
        self.catalogue.note_presence(name, compiler, True)
        if (fate := self.faults[name].fate) is not Fate.REPORTED:
            return Counter({fate.value: hits})
        self._store.hit(name, hits)
        return Counter()

    def _surplus(self, finding: Finding) -> bool:
        if finding.reduced or finding.kind.at_compile_time or not self._config.limits.triage_share:
            return False
        categories = [category_of(found) for found in self.findings if not found.reduced]
        return categories.count(category_of(finding)) >= MOST_UNREDUCED

    def _is_familiar(self, failure: Finding) -> bool:
        compilers = failure.target.compilers
        return any(
            each.presence.get(compilers, each.fate is Fate.REPORTED)
            and not each.cause.message
            and may_show(each.cause, failure.case.test)
            for each in self.faults.all()
        )

    def _pending(self, failure: Finding) -> Pending:
        category, size, familiar = (
            category_of(failure),
            len(failure.case.test.text),
            self._is_familiar(failure),
        )
        # A flood of lost orders must not keep the first wrong value waiting, nor the other way round.
        symptom = category, _has_stray_value(failure)
        if symptom not in self._symptoms and (category, not symptom[1]) in self._symptoms:
            size, familiar = 0, False
        self._symptoms.add(symptom)
        return Pending(failure.title, category, size, pack(failure), familiar)


def _has_stray_value(failure: Finding) -> bool:
    """Whether a variable has a value that it has in no allowed state. A lost order seldom gives one."""
    allowed = {pair for state in failure.case.allowed for pair in enumerate(state)}
    return any(not allowed.issuperset(enumerate(state)) for state in failure.seen.forbidden)
