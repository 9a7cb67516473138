"""Record what jobs and triage bring back: counts in the store, findings in their folders.

The folders are the truth about findings. A folder is on the disk before the store hears of it, and the
store before the user does, so a kill at any moment loses nothing that was announced.
"""

import hashlib
import json
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Any

from c4py.campaign.job import Fault, Job, JobResult
from c4py.config import Suppression
from c4py.disk import write_whole
from c4py.finding import Finding, from_record, read_record, to_record
from c4py.folder import FINDINGS, Listed, finding_folders, listed, remove_partial_folders, save_finding
from c4py.observation import Verdict
from c4py.store import Pending, Store

FAULTS = "faults"
_MOST_FAULTS = 20
#: Failures that triage had no time for are mostly duplicates. The others wait in the store for a resume.
_MOST_UNTRIAGED = 5


class Ledger:
    def __init__(self, folder: Path, store: Store, suppressions: Sequence[Suppression]) -> None:
        self.folder = folder
        self._store = store
        self._suppressions = suppressions
        (folder / FINDINGS).mkdir(exist_ok=True)
        remove_partial_folders(folder / FINDINGS)
        self._saved = {found.id: found for found in map(listed, finding_folders(folder))}
        self._hidden: set[str] = set()  # ids that triage came to, and a suppression matched
        self._triaged: Counter[str] = Counter()  # by family, so that each has its turn

    @property
    def findings(self) -> list[Listed]:
        return [found for found in self._saved.values() if not self._suppressed(found)]

    @property
    def known(self) -> list[Path]:
        return [Path(found.path) for found in self._saved.values()]

    def record(self, job: Job, result: JobResult) -> Counter[str]:
        """Returns what it counted: nothing, if the job was recorded before."""
        store, counts, target = self._store, result.counts.copy(), job.entry.target.name
        with store.transaction():
            if not store.close_job(job.seed, target, job.number):
                return Counter()
            for failure in result.failures:
                group = store.group_of(failure.title) or failure.id
                if self._suppressed(failure) or group in self._hidden:
                    counts["suppressed"] += 1
                elif group in self._saved:
                    store.hit(failure.title)
                    store.settle(failure.title, group)
                else:
                    counts["dropped"] += store.queue(_pending(failure))
            store.describe(result.target)
            store.count(target, +counts)
            store.count_transforms(result.transforms)
        return counts

    def save_fault(self, fault: Fault) -> Path | None:
        parent = self.folder / FAULTS
        parent.mkdir(exist_ok=True)
        if sum(1 for _ in parent.iterdir()) >= _MOST_FAULTS:
            return None
        record = json.dumps({"version": 1, "cause": fault.cause, **asdict(fault.origin)}, indent=2)
        path = parent / f"{hashlib.sha256(record.encode()).hexdigest()[:10]}.json"
        write_whole(path, record + "\n")
        return path

    def waiting(self) -> int:
        return len(self._store.pending_titles())

    def next_failure(self) -> Finding | None:
        """The smallest failure of the compiler and kind that triage has served least."""
        queue = self._store.pending_titles()
        if not queue:
            return None
        title, family = min(queue, key=lambda row: self._triaged[row[1]])
        self._triaged[family] += 1
        return self._failure(title)

    def settle(self, title: str, finding: Finding) -> Listed | None:
        """What the failures of ``title`` turned out to be. Returns the finding if it is news."""
        suppressed = self._suppressed(finding)
        fresh = not suppressed and finding.id not in self._saved
        if fresh:
            self._saved[finding.id] = listed(save_finding(finding, self.folder / FINDINGS))
        with self._store.transaction():
            self._store.settle(title, finding.id)
        if suppressed:
            self._hidden.add(finding.id)
        return self._saved[finding.id] if fresh else None

    def settle_the_rest(self) -> Iterator[Listed]:
        """Saves failures as they are, since no time is left to triage them."""
        unreduced = Counter((found.kind, found.target) for found in self._saved.values() if not found.reduced)
        for title, _ in self._store.pending_titles():
            record = self._record(title)
            family = record["kind"], record["target_name"]
            # A crash's own words tell it from other crashes, which only reduction can do for a wrong outcome.
            if Verdict(record["kind"]).at_compile_time or unreduced[family] < _MOST_UNTRIAGED:
                unreduced[family] += 1
                if found := self.settle(title, self._failure(title)):
                    yield found

    def _record(self, title: str) -> dict[str, Any]:
        return read_record(self._store.pending(title).failure, str(self._store.path))

    def _failure(self, title: str) -> Finding:
        record = self._record(title)
        return from_record(record, str(self._store.path), record["contents"])

    def _suppressed(self, found: Finding | Listed) -> bool:
        return any(rule.matches(found.id, found.kind, found.title, found.cc) for rule in self._suppressions)


def _pending(failure: Finding) -> Pending:
    record = json.dumps({**to_record(failure), "contents": failure.files})
    return Pending(failure.title, f"{failure.kind} {failure.target.name}", len(failure.case.test.text), record)
