"""A campaign's settings."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from difflib import get_close_matches
from pathlib import Path
from typing import TYPE_CHECKING, Protocol

from harness.target import Target
from isolate.llm.settings import Settings
from isolate.settings import Isolating
from litmus.errors import InputError
from targets.compilers.choose import parse_machine

if TYPE_CHECKING:  # it imports the transforms, which most commands do not need
    from c4py.finding.cause import RootCause, Witness

VERSION = 1
MAX_STEPS = 10_000


@dataclass(frozen=True)
class Entry:
    """A target, and how a campaign treats it."""

    target: Target
    weight: float = 1.0  # its share of its machine's time
    flag_sets: tuple[tuple[str, ...], ...] = ()  # each job adds one
    random_flags: bool = True
    baseline: str = ""  # a failure that this compiler shares is not reported
    methods: tuple[str, ...] = ()  # by default, each that can judge this compiler's code
    discovered: bool = False  # found on PATH, so that it is no error if it cannot be tested
    baseline_is_same_build: bool = (
        False  # the baseline takes the same flags and builtins, so that only it need be probed
    )
    watch: str = ""  # NAME=value, set for the compiles that compare its code with the baseline's
    baseline_cache: Path | None = None  # keeps the baseline's code, for campaigns that draw the same jobs
    turns: int = 1  # how many jobs it has for each batch of subjects, each with other flags

    @property
    def shares_subjects(self) -> bool:
        """A mutant's targets all have its one fault, which shows sooner if each has other subjects."""
        return not self.baseline_is_same_build

    @property
    def stream(self) -> str:
        """Entries that differ only in their machine share their jobs, so one can take over another's."""
        partners = (partner.cc for partner in self.target.partners)
        return f"{self.target.method} {' + '.join([self.target.cc, *partners])}"


@dataclass(frozen=True)
class Limits:
    compile_seconds: float = 10.0
    oracle_seconds: float = 2.0
    subject_seconds: float = 0.012  # of stress, on average
    batch: int = 96
    triage_seconds: float = 60.0
    triage_share: float = 0.2  # of the workers' time; 0 saves failures as they are
    workers: int = 0  # one for each core
    findings: int = 0  # stop after this many new ones; 0 for no limit


class Described(Protocol):
    """What a suppression can tell a finding by."""

    @property
    def id(self) -> str: ...
    @property
    def kind(self) -> str: ...
    @property
    def title(self) -> str: ...
    @property
    def cc(self) -> str: ...
    @property
    def cause(self) -> "RootCause | None": ...
    @property
    def reduced(self) -> bool: ...


@dataclass(frozen=True)
class Suppression:
    """Every part that is given must match."""

    id: str = ""
    kind: str = ""
    title: re.Pattern[str] | None = None
    cc: re.Pattern[str] | None = None
    cause: "RootCause | None" = None
    witness: "Witness | None" = None
    finding: str = ""  # the id of the finding that ``cause`` was measured on, if its record lacks the same
    reason: str = ""
    url: str = ""
    file: str = ""
    line: int | None = None

    @property
    def is_by_cause_alone(self) -> bool:
        return bool(self.cause) and not (self.id or self.kind or self.title or self.cc)

    @property
    def place(self) -> str:
        return f"{self.file}:{self.line}" if self.line else self.file

    @property
    def label(self) -> str:
        """What it matches, in a few words."""
        patterns = (each.pattern for each in (self.title, self.cc) if each)
        return ", ".join(
            filter(
                None, (self.cause.summary if self.cause else "", self.finding, self.id, self.kind, *patterns)
            )
        )

    def matches(self, found: Described) -> bool:
        return (
            self.id in ("", found.id)
            and self.kind in ("", found.kind)
            and bool(not self.title or self.title.search(found.title))
            and bool(not self.cc or self.cc.search(found.cc))
            and (not self.cause or self.covers(found) or self._was_made_from(found))
        )

    def covers(self, found: Described) -> bool:
        return bool(self.cause and found.cause and self.cause.covers(found.cause))

    def _was_made_from(self, found: Described) -> bool:
        return found.id == self.finding and not (found.cause and found.reduced)


@dataclass(frozen=True)
class NamedMachine:
    address: str
    ssh_config: str | None = None


@dataclass(frozen=True)
class Config:
    tests: tuple[Path, ...] = ()
    model: str = "c11"
    seconds: float = 600.0
    seed: int | None = None
    out: Path = Path("c4py-out")
    scheduler: str = ""  # a Dask scheduler's address
    machines: Mapping[str, NamedMachine] = field(default_factory=dict)
    workers: Mapping[str, int] = field(default_factory=dict)  # jobs at once, by a host's address
    entries: tuple[Entry, ...] = ()
    variants: bool = True  # of generated tests
    feedback: bool = True  # later jobs get more of what brought new code
    steps: int = 100
    weights: Mapping[str, float] = field(default_factory=dict)
    limits: Limits = Limits()
    suppressions: tuple[Suppression, ...] = ()
    isolating: Isolating = field(default_factory=Isolating)
    llm: Settings | None = None

    def target(self, cc: str, machine: str | None = None, compile_there: bool = False) -> Target:
        """``machine`` is a name in the config, or an address."""
        target = Target(cc, compile_seconds=self.limits.compile_seconds)
        if machine is None:
            return target
        named = self.machines.get(machine, NamedMachine(machine))
        try:
            found = parse_machine(named.address)
        except InputError as error:
            near = get_close_matches(machine, self.machines, n=1)
            cause = f"unknown machine {machine!r}; did you mean {near[0]!r}?" if near else error.cause
            raise InputError(cause) from None
        host = found.host.name if compile_there else "local"
        return replace(target, host=host, machine=found.name, ssh_config=named.ssh_config)

    def suppresses(self, found: Described) -> bool:
        return bool(self.suppressions_of(found))

    def suppressions_of(self, found: Described) -> list[Suppression]:
        return [rule for rule in self.suppressions if rule.matches(found)]
