"""A campaign's findings in their folders, and which of them the config hides."""

import contextlib
import itertools
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from c4py.campaign.errors import EXPECTED
from c4py.campaign.job import BASELINE_NOTE
from c4py.campaign.known_faults import KnownFaults
from c4py.campaign.progress import Progress
from c4py.campaign.store import Category
from c4py.config import Config, Suppression
from c4py.finding.cause import Affected, RootCause
from c4py.finding.finding import Finding
from c4py.finding.folder import (
    FINDINGS,
    REPORT,
    Listed,
    finding_folders,
    listed,
    load_finding,
    load_record,
    remove_partial_folders,
    save_finding,
    update_finding,
)
from c4py.finding.signature import Signature
from c4py.system.disk import make_output_folder
from c4py.triage.causes.known import Fate, Known, known_from, witness_of
from c4py.triage.report import with_report
from harness.observation import Verdict
from litmus.errors import InputError
from targets.machines.machine import Local


class Catalogue:
    def __init__(self, config: Config, progress: Progress) -> None:
        self._config, self._parent = config, config.out / FINDINGS
        make_output_folder(self._parent)
        remove_partial_folders(self._parent)
        self.faults = KnownFaults(config.suppressions)
        self.added: list[Listed] = []  # to ``findings``, in order; one that is reduced later comes again
        self._saved: dict[str, Listed] = {}
        self._shown: dict[str, Listed] = {}
        #: Each finding's id by its title. A folder that was given a new title keeps its id.
        self._ids: dict[str, str] = {}
        self._hidden: dict[str, list[Suppression]] = {}  # by id, with what hides it; nothing if it is damaged
        self._categories: set[Category] = set()  # those with a finding that is shown
        self._signatures: dict[Signature, None] = {}
        for folder in finding_folders(config.out):
            try:
                self._enter(listed(folder))
            except InputError as error:
                cause = f"{error.cause}; move that folder away, and the campaign can find it again"
                progress.bad_file(folder, InputError(cause, error.file, error.line))
                self._hidden[folder.name] = []

    def __contains__(self, name: str) -> bool:
        return name in self._saved

    @property
    def findings(self) -> list[Listed]:
        return list(self._shown.values())

    @property
    def signatures(self) -> list[Signature]:
        """Of all that was saved or hidden."""
        return list(self._signatures)

    def has_finding(self, category: Category) -> bool:
        return category in self._categories

    def titled(self, title: str) -> Listed | None:
        return self._saved.get(self._ids.get(title, ""))

    def with_title_of(self, finding: Finding) -> Listed | None:
        """Unless the causes of both are known, in which case a title says nothing."""
        found = self.titled(finding.title) or self._saved.get(finding.id)
        return None if found and found.cause and finding.cause else found

    def is_hidden(self, name: str) -> bool:
        self.faults.note_match(self._hidden.get(name, ()))
        return name in self._hidden

    def hide(self, finding: Finding) -> bool:
        """Whether the config suppresses it, or its folder is damaged. Its fault is then known."""
        # Another fault may have the id of the finding that a rule was made from.
        rules = [
            each for each in self._config.suppressions_of(finding) if not each.cause or each.covers(finding)
        ]
        if rules:
            self.faults.note_match(rules)
            self._signatures[finding.signature] = None
        if rules and finding.cause:
            name = next(each for each in _numbered(finding.id) if each not in self.faults)
            self._know_hidden(known_from(name, finding), [finding.target.compilers], rules)
        return bool(rules) or self._hidden.get(finding.id) == []

    def save(self, finding: Finding) -> Listed:
        """It gets a number if another fault has its title."""
        signature = finding.signature
        for symptom in _numbered(signature.symptom):
            finding = replace(finding, signature=replace(signature, symptom=symptom))
            if finding.title not in self._ids and not (self._parent / finding.id).exists():
                break
        return self._enter(listed(save_finding(_with_files(finding), self._parent)), is_present=True)

    def improve(self, old: Listed, finding: Finding) -> None:
        """The folder keeps its id and its place, since it was announced."""
        if old.reduced:
            self.adopt_cause(old, finding.cause)
        elif finding.reduced and Path(old.path).is_dir():
            update_finding(_with_files(replace(finding, affected=old.affected)), Path(old.path))
            self._enter(listed(Path(old.path)), is_present=True)

    def adopt_cause(self, old: Listed, cause: RootCause | None) -> None:
        if cause and not (old.cause and old.reduced):
            self._rewrite(replace(old, cause=cause))

    def note_presence(self, name: str, compiler: Affected, present: bool | None) -> None:
        self.faults.note_presence(name, compiler.cc, present)
        found = self._shown.get(name)
        if present and found and compiler.cc not in _compilers_of(found):
            self._rewrite(replace(found, affected=(*found.affected, compiler)))

    def _rewrite(self, found: Listed) -> None:
        """Its user may have moved or damaged the folder meanwhile."""
        folder = Path(found.path)
        with contextlib.suppress(InputError):
            update_finding(replace(load_finding(folder), cause=found.cause, affected=found.affected), folder)
        self._enter(found)

    def _enter(self, found: Listed, is_present: bool = False) -> Listed:
        old, rules = self._saved.get(found.id), self._config.suppressions_of(found)
        self._saved[found.id] = found
        self._ids.setdefault(found.title, found.id)
        self._signatures[found.group] = None
        if rules:
            self._hidden[found.id] = rules
            self._shown.pop(found.id, None)
        else:
            self._shown[found.id] = found
            self.added += [found] if not old or old.reduced != found.reduced else []
            self._categories |= {Category(Verdict(found.kind), cc) for cc in _compilers_of(found)}
        if found.cause and not (old and old.cause == found.cause):
            self._know(found, rules, is_present)
        return found

    def _know(self, found: Listed, rules: Sequence[Suppression], is_present: bool) -> None:
        record = load_record(Path(found.path))
        assert found.cause
        witness = witness_of(record.text, record.target, record.flags, record.compiler_version)
        known = Known(
            found.id, found.cause, witness, presence={found.group.compilers: True} if is_present else {}
        )
        if not rules:
            self.faults.add(known)
        elif not any(rule.is_by_cause_alone for rule in rules):
            whole = any(rule.id for rule in rules)
            self._know_hidden(known, _compilers_of(found)[: None if whole else 1], rules)

    def _know_hidden(self, known: Known, compilers: Sequence[str], rules: Sequence[Suppression]) -> None:
        """A rule that names a title or a command says nothing of other compilers."""
        self.faults.add(replace(known, fate=Fate.SUPPRESSED, only=frozenset(compilers)), rules)


def category_of(found: Finding | Listed) -> Category:
    signature = found.signature if isinstance(found, Finding) else found.group
    return Category(Verdict(found.kind), signature.compilers)


def _compilers_of(found: Listed) -> list[str]:
    return [found.group.compilers, *(each.cc for each in found.affected)]


def _numbered(text: str) -> Iterator[str]:
    return itertools.chain([text], (f"{text} (fault {number})" for number in itertools.count(2)))


def _with_files(finding: Finding) -> Finding:
    """They show assembly, which is not worth a wait for a remote host here."""
    if REPORT in finding.files or finding.target.site != Local():
        return finding
    if not finding.files.keys() - {BASELINE_NOTE}:
        with contextlib.suppress(*EXPECTED):
            finding = finding.with_reproducer(finding.bench())
    return with_report(finding)
