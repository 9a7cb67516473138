"""A campaign's SQLite database: which jobs are done, what they counted, and the failures that await triage.

Findings live in folders beside it. Every table here is bounded, or grows only with findings.
"""

import contextlib
import errno
import fcntl
import os
import sqlite3
import time
import zlib
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import astuple, dataclass
from pathlib import Path
from typing import Any, NamedTuple, Self

from c4py.quantities import plural
from c4py.system.disk import make_output_folder
from harness.levels import Level, level_of
from harness.observation import Verdict
from litmus.errors import EnvironmentFailure, InputError

FILE = "campaign.sqlite"
#: Step n takes a database from version n to n + 1. A released step is never edited: add another.
_MIGRATIONS = (
    """
    CREATE TABLE sessions (
        id INTEGER PRIMARY KEY, started REAL NOT NULL, seconds REAL NOT NULL, seed INTEGER NOT NULL);
    CREATE TABLE targets (
        name TEXT PRIMARY KEY, cc TEXT NOT NULL, version TEXT NOT NULL, architecture TEXT NOT NULL,
        machine TEXT NOT NULL, method TEXT NOT NULL);
    CREATE TABLE streams (seed INTEGER, stream TEXT, next_job INTEGER NOT NULL, PRIMARY KEY (seed, stream));
    CREATE TABLE open_jobs (seed INTEGER, stream TEXT, job INTEGER, PRIMARY KEY (seed, stream, job));
    CREATE TABLE counts (target TEXT, name TEXT, count INTEGER NOT NULL, PRIMARY KEY (target, name));
    CREATE TABLE transforms (name TEXT PRIMARY KEY, count INTEGER NOT NULL);
    CREATE TABLE samples (
        seconds REAL NOT NULL, subjects INTEGER NOT NULL, iterations INTEGER NOT NULL,
        findings INTEGER NOT NULL);
    CREATE TABLE groups (finding TEXT PRIMARY KEY, seconds REAL NOT NULL, hits INTEGER NOT NULL);
    CREATE TABLE titles (title TEXT PRIMARY KEY, finding TEXT NOT NULL);
    CREATE TABLE pending (
        title TEXT PRIMARY KEY, family TEXT NOT NULL, size INTEGER NOT NULL, hits INTEGER NOT NULL,
        familiar INTEGER NOT NULL, traits TEXT NOT NULL, failure BLOB NOT NULL);
    CREATE INDEX queue ON pending (familiar, size, family, title);
    """,
    "CREATE TABLE reasons (reason TEXT PRIMARY KEY, count INTEGER NOT NULL);",
    """
    ALTER TABLE pending RENAME COLUMN family TO compilers;
    ALTER TABLE pending ADD COLUMN kind TEXT NOT NULL DEFAULT '';
    UPDATE pending SET
        kind = substr(compilers, 1, instr(compilers, ' ') - 1),
        compilers = substr(compilers, instr(compilers, ' ') + 1);
    DROP INDEX queue;
    CREATE INDEX queue ON pending (familiar, size, kind, compilers, title);
    """,
)
VERSION = len(_MIGRATIONS)
MAX_SAMPLES = 1000
MAX_PENDING = 100  # for each category
MAX_TITLES = 10_000
MAX_REASONS = 50
#: The plain error is that of a table or a column that is not as our version has it.
_DAMAGE = (sqlite3.SQLITE_NOTADB, sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_ERROR)


@dataclass(frozen=True)
class Sample:
    """The campaign's totals after it had run for ``seconds``, over all its sessions."""

    seconds: float
    subjects: int
    iterations: int
    findings: int


@dataclass(frozen=True)
class TargetRow:
    """What a report shows of a target."""

    name: str
    cc: str
    version: str
    architecture: str
    machine: str
    method: str


class Category(NamedTuple):
    """What is known of a failure's group before it is reduced."""

    kind: Verdict
    compilers: str


@dataclass(frozen=True)
class Pending:
    """A failure that awaits triage."""

    title: str
    category: Category
    size: int
    failure: str
    familiar: bool = False  # it has a known fault's operation, so it waits behind the others
    hits: int = 1


def judged(counts: Counter[str]) -> int:
    """How many of the counted subjects got a verdict, or compiled to the baseline's code."""
    return counts["subjects"] - counts["unknown"] - counts["racy"] - counts["unconfirmed"]


def why_inconclusive(counts: Counter[str], waiting: int) -> str:
    """Why a campaign with no findings has not passed. Empty if it has."""
    if waiting:
        return f"{plural(waiting, 'failing test')} not yet examined; resume the campaign"
    return "" if judged(counts) else "no subject was judged"


class StoreReader:
    """Safe beside a running campaign."""

    def __init__(self, folder: Path, mode: str = "ro") -> None:
        self.path = folder / FILE
        if mode == "ro" and not self.path.is_file():
            raise InputError(f"not a campaign's folder: it has no {FILE}", str(folder))
        with self._explained():
            self._db = self._connect(mode)
            self.version: int = self._db.execute("PRAGMA user_version").fetchone()[0]
        if self.version > VERSION:
            self._db.close()
            cause = f"written by a newer c4py (version {self.version}; this one reads up to {VERSION})"
            raise InputError(cause, str(self.path))

    def _connect(self, mode: str) -> sqlite3.Connection:
        # After kill -9 the first reader must roll the journal back, which takes write access.
        access = "rw" if mode == "ro" and os.access(self.path, os.W_OK) else mode
        uri = f"{self.path.absolute().as_uri()}?mode={access}"
        return sqlite3.connect(uri, uri=True, timeout=30, isolation_level=None)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def close(self) -> None:
        self._db.close()

    def totals(self, target: str | None = None) -> Counter[str]:
        """``subjects``, ``iterations``, ``jobs``, and a count for each verdict."""
        sql = "SELECT name, sum(count) FROM counts WHERE ?1 IS NULL OR target = ?1 GROUP BY name"
        return Counter(dict(self._rows(sql, target)))

    def targets(self) -> list[TargetRow]:
        return [TargetRow(*row) for row in self._rows("SELECT * FROM targets ORDER BY name")]

    def levels(self) -> dict[str, Level]:
        """For each target, the level at which its compiler was judged. It has none if nothing was."""
        rows = self.targets()
        methods: defaultdict[tuple[str, str], set[str]] = defaultdict(set)
        for row in rows:
            if judged(self.totals(row.name)):
                methods[row.cc, row.version].add(row.method)
        levels = ((row.name, level_of(row.architecture, methods[row.cc, row.version])) for row in rows)
        return {name: level for name, level in levels if level}

    def transforms(self) -> Counter[str]:
        return Counter(dict(self._rows("SELECT name, count FROM transforms")))

    def reasons(self) -> Counter[str]:
        """Why subjects were unknown. A reader does not upgrade a store that has no such table yet."""
        return Counter(dict(self._rows("SELECT reason, count FROM reasons") if self.version > 1 else []))

    def samples(self) -> list[Sample]:
        return [Sample(*row) for row in self._rows("SELECT * FROM samples ORDER BY seconds")]

    def seconds(self) -> float:
        return float(sum(seconds for (seconds,) in self._rows("SELECT seconds FROM sessions")))

    def last_seed(self) -> int | None:
        rows = self._rows("SELECT seed FROM sessions ORDER BY id DESC LIMIT 1")
        return rows[0][0] if rows else None

    def hits(self) -> Counter[str]:
        """How many subjects showed each finding, by its id."""
        return Counter(dict(self._rows("SELECT finding, hits FROM groups")))

    def found_after(self) -> dict[str, float]:
        """How long the campaign had run, in seconds, when it came to each finding."""
        return dict(self._rows("SELECT finding, seconds FROM groups"))

    def group_of(self, title: str) -> str | None:
        """The finding that failures of this title turned out to be."""
        rows = self._rows("SELECT finding FROM titles WHERE title = ?", title)
        return rows[0][0] if rows else None

    def waiting(self) -> int:
        return sum(count for (count,) in self._rows("SELECT count(*) FROM pending"))

    def pending_failure(self, title: str) -> str:
        ((packed,),) = self._rows("SELECT failure FROM pending WHERE title = ?", title)
        try:
            return zlib.decompress(packed).decode()
        except (zlib.error, TypeError, UnicodeDecodeError):
            raise InputError("its record is damaged", str(self.path)) from None

    def open_jobs(self, seed: int, stream: str) -> list[int]:
        sql = "SELECT job FROM open_jobs WHERE seed = ? AND stream = ? ORDER BY job"
        return [job for (job,) in self._rows(sql, seed, stream)]

    def _rows(self, sql: str, *values: object) -> list[Any]:
        if self.version == 0:  # the campaign was killed before it made its tables
            return []
        with self._explained():
            return self._db.execute(sql, [_storable(value) for value in values]).fetchall()

    @contextlib.contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except sqlite3.DatabaseError as error:
            if getattr(error, "sqlite_errorcode", 0) & 0xFF in _DAMAGE:
                cause = f"{error}; move it away, and the campaign starts again with the same findings"
                raise InputError(cause, str(self.path)) from None
            raise EnvironmentFailure(f"{self.path}: {error}") from None


class Store(StoreReader):
    """The one writer. Changes belong inside ``transaction``."""

    def __init__(self, folder: Path) -> None:
        make_output_folder(folder)
        self._lock = _lock(folder)
        try:
            super().__init__(folder, "rwc")
            if not self.version and self._db.execute("SELECT 1 FROM sqlite_master").fetchone():
                self._db.close()
                raise InputError("c4py did not write this database; give another --out", str(self.path))
            for step in _MIGRATIONS[self.version :]:
                self.version += 1
                with self._explained():
                    self._db.executescript(f"BEGIN; {step} PRAGMA user_version = {self.version}; COMMIT;")
        except BaseException:
            os.close(self._lock)
            raise
        self._session = 0

    def close(self) -> None:
        super().close()
        os.close(self._lock)

    @contextlib.contextmanager
    def transaction(self) -> Iterator[None]:
        """All or nothing. Each costs a wait for the disk, so many changes should share one."""
        with self._explained():
            self._db.execute("BEGIN IMMEDIATE")
            with self._db:
                yield

    def begin_session(self, seed: int) -> None:
        sql = "INSERT INTO sessions (started, seconds, seed) VALUES (?, 0, ?)"
        self._session = self._db.execute(sql, (time.time(), seed)).lastrowid or 0

    def describe(self, target: TargetRow) -> None:
        self._rows("INSERT OR REPLACE INTO targets VALUES (?, ?, ?, ?, ?, ?)", *astuple(target))

    def next_job(self, seed: int, stream: str) -> int:
        """Neither this number nor a higher one was ever opened."""
        rows = self._rows("SELECT next_job FROM streams WHERE seed = ? AND stream = ?", seed, stream)
        return rows[0][0] if rows else 0

    def open_job(self, seed: int, stream: str, job: int | None = None) -> int:
        """By default the ``next_job``. It stays open until ``close_job``."""
        following = self.next_job(seed, stream)
        job = following if job is None else job
        self._rows("INSERT OR REPLACE INTO streams VALUES (?, ?, ?)", seed, stream, max(following, job + 1))
        self._rows("INSERT INTO open_jobs VALUES (?, ?, ?)", seed, stream, job)
        return job

    def close_job(self, seed: int, stream: str, job: int) -> bool:
        """False if it was closed before, so that a job that ran twice counts once."""
        sql = "DELETE FROM open_jobs WHERE seed = ? AND stream = ? AND job = ?"
        return self._db.execute(sql, (seed, _storable(stream), job)).rowcount == 1

    def count(self, target: str, counts: Mapping[str, int]) -> None:
        sql = (
            "INSERT INTO counts VALUES (?, ?, ?) ON CONFLICT (target, name) DO UPDATE SET count = count + ?3"
        )
        for name, count in counts.items():
            self._rows(sql, target, name, count)

    def count_transforms(self, counts: Mapping[str, int]) -> None:
        sql = "INSERT INTO transforms VALUES (?, ?) ON CONFLICT (name) DO UPDATE SET count = count + ?2"
        self._db.executemany(sql, counts.items())

    def count_reasons(self, counts: Mapping[str, int]) -> None:
        """Keeps the commonest, and of equals the latest."""
        sql = "INSERT INTO reasons VALUES (?, ?) ON CONFLICT (reason) DO UPDATE SET count = count + ?2"
        rare = "SELECT rowid FROM reasons ORDER BY count DESC, rowid DESC LIMIT -1 OFFSET ?"
        for reason, count in counts.items():
            self._rows(sql, reason, count)
            self._rows(f"DELETE FROM reasons WHERE rowid IN ({rare})", MAX_REASONS)

    def sample(self, session_seconds: float, findings: int) -> None:
        """Notes the totals. The samples thin out evenly as the campaign grows older."""
        self._rows("UPDATE sessions SET seconds = ? WHERE id = ?", session_seconds, self._session)
        totals, now = self.totals(), self.seconds()
        row = (now, totals["subjects"], totals["iterations"], findings)
        self._rows("INSERT INTO samples VALUES (?, ?, ?, ?)", *row)
        if self._rows("SELECT count(*) FROM samples")[0][0] > MAX_SAMPLES:
            keep = "SELECT max(rowid) FROM samples GROUP BY CAST(seconds / ? AS INTEGER)"
            self._rows(f"DELETE FROM samples WHERE rowid NOT IN ({keep})", 2 * now / MAX_SAMPLES)

    def hit(self, finding: str, hits: int = 1) -> None:
        sql = "INSERT INTO groups VALUES (?, ?, ?) ON CONFLICT (finding) DO UPDATE SET hits = hits + ?3"
        self._rows(sql, finding, self.seconds(), hits)

    def queue(self, pending: Pending) -> int:
        """Keeps the smallest failure of a title, and the smallest of a category. Returns how many left."""
        kind, compilers = pending.category
        self._rows("UPDATE pending SET hits = hits + ? WHERE title = ?", pending.hits, pending.title)
        self._rows(
            "INSERT INTO pending VALUES (?, ?, ?, ?, ?, '[]', ?, ?) "  # nothing reads traits any more
            "ON CONFLICT (title) DO UPDATE SET size = ?3, failure = ?6 WHERE ?3 < size",
            *(pending.title, compilers, pending.size, pending.hits, pending.familiar),
            *(zlib.compress(pending.failure.encode(), 1), kind),
        )
        alike = "SELECT rowid FROM pending WHERE kind = ? AND compilers = ? ORDER BY familiar, size"
        sql = f"DELETE FROM pending WHERE rowid IN ({alike} LIMIT -1 OFFSET ?)"
        return self._db.execute(sql, (kind, _storable(compilers), MAX_PENDING)).rowcount

    def pending_titles(self) -> list[tuple[str, Category, bool]]:
        """Each with its category and whether it is familiar, in the order of triage."""
        rows = self._rows("SELECT title, kind, compilers, familiar FROM pending ORDER BY familiar, size")
        return [(title, Category(Verdict(kind), cc), familiar) for title, kind, cc, familiar in rows]

    def hits_waiting(self, title: str) -> int:
        return sum(hits for (hits,) in self._rows("SELECT hits FROM pending WHERE title = ?", title))

    def discard(self, title: str) -> None:
        self._rows("DELETE FROM pending WHERE title = ?", title)

    def settle(self, title: str, finding: str) -> None:
        """Failures of this title belong to ``finding``. A title that is forgotten is only triaged again."""
        self.hit(finding, self.hits_waiting(title))
        self.discard(title)
        self._rows("INSERT OR REPLACE INTO titles VALUES (?, ?)", title, finding)
        self._rows("DELETE FROM titles WHERE rowid <= (SELECT max(rowid) FROM titles) - ?", MAX_TITLES)


def _storable(value: object) -> object:
    """SQLite takes only valid Unicode, which a path on the command line need not be."""
    return value.encode(errors="backslashreplace").decode() if isinstance(value, str) else value


def _lock(folder: Path) -> int:
    """A POSIX lock ends with its process, and forked workers do not inherit it."""
    descriptor = os.open(folder / "campaign.lock", os.O_RDWR | os.O_CREAT, 0o666)
    try:
        fcntl.lockf(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except OSError as error:
        os.close(descriptor)
        if error.errno in (errno.EACCES, errno.EAGAIN):
            raise InputError(
                "another campaign is running in this folder; give another --out", str(folder)
            ) from None
        raise
    return descriptor
