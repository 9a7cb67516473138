"""A campaign's settings, and the TOML file that holds them."""

import re
import shlex
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from difflib import get_close_matches
from pathlib import Path

from c4py.observation import Verdict
from c4py.tables import Table
from c4py.target import Target
from litmus.errors import InputError
from targets import Local, Machine, parse_machine

VERSION = 1
MAX_SEED = 2**63 - 1
MAX_STEPS = 10_000


@dataclass(frozen=True)
class Entry:
    """A target, and how a campaign treats it."""

    target: Target
    weight: float = 1.0  # its share of its machine's time
    flag_sets: tuple[tuple[str, ...], ...] = ()  # each job adds one
    random_flags: bool = True
    baseline: str = ""  # a failure that this compiler shares is not reported


@dataclass(frozen=True)
class Limits:
    compile_seconds: float = 10.0
    oracle_seconds: float = 2.0
    subject_seconds: float = 0.012  # of stress, on average
    batch: int = 48
    triage_seconds: float = 60.0
    triage_share: float = 0.3
    workers: int = 0  # one for each core


@dataclass(frozen=True)
class Suppression:
    """Every part that is given must match."""

    id: str = ""
    kind: str = ""
    title: re.Pattern[str] | None = None
    cc: re.Pattern[str] | None = None

    def matches(self, identity: str, kind: str, title: str, cc: str) -> bool:
        return (
            self.id in ("", identity)
            and self.kind in ("", kind)
            and bool(not self.title or self.title.search(title))
            and bool(not self.cc or self.cc.search(cc))
        )


@dataclass(frozen=True)
class Config:
    tests: tuple[Path, ...] = ()
    model: str = "c11"
    seconds: float = 600.0
    seed: int | None = None
    out: Path = Path("c4py-out")
    machines: Mapping[str, str] = field(default_factory=dict)  # from the user's name to the address
    workers: Mapping[str, int] = field(default_factory=dict)  # jobs at once, by a remote host's address
    entries: tuple[Entry, ...] = ()
    steps: int = 100
    weights: Mapping[str, float] = field(default_factory=dict)
    limits: Limits = Limits()
    suppressions: tuple[Suppression, ...] = ()

    def target(self, cc: str, machine: str | None = None, compile_there: bool = False) -> Target:
        """``machine`` is a name in the config, or an address."""
        if machine is None:
            return Target(cc, compile_seconds=self.limits.compile_seconds)
        try:
            found = parse_machine(self.machines.get(machine, machine))
        except InputError as error:
            near = get_close_matches(machine, self.machines, n=1)
            raise InputError(f"unknown machine {machine!r}; did you mean {near[0]!r}?" if near else error.cause) from None
        host = found.host.name if compile_there else "local"
        return Target(cc, host, found.name, compile_seconds=self.limits.compile_seconds)


def load_config(path: Path | None) -> Config:
    if path is None:
        return Config()
    root = Table.read(path)
    if (version := root.get("version", int, VERSION)) != VERSION:
        raise root.error("version", f"the config has version {version}; this c4py reads version {VERSION}")
    root.allow(
        "version", "tests", "model", "time", "seed", "out", "machines", "compilers", "transforms", "limits", "suppress"
    )
    model = root.get("model", str, Config.model)
    transforms = root.table("transforms").allow("steps", "weights")
    machines = {name: table.allow("address", "workers") for name, table in root.named_tables("machines").items()}
    addresses = {name: _address(table) for name, table in machines.items()}
    config = Config(
        tests=tuple(map(root.place, root.strings("tests"))),
        model=str(root.place(model)) if model.endswith(".cat") else model,
        seconds=root.duration("time", Config.seconds),
        seed=root.integer("seed", 0, 0, MAX_SEED) if "seed" in root.values else None,
        out=root.place(root.required("out")) if "out" in root.values else Config.out,
        machines={name: machine.name for name, machine in addresses.items()},
        workers={
            addresses[name].host.name: table.integer("workers", 0, 1, 1024)
            for name, table in machines.items()
            if "workers" in table.values
        },
        steps=transforms.integer("steps", Config.steps, 0, MAX_STEPS),
        weights=_weights(transforms.table("weights")),
        limits=_limits(root.table("limits")),
        suppressions=tuple(map(_suppression, root.tables("suppress"))),
    )
    return replace(config, entries=tuple(_entry(table, config) for table in root.tables("compilers")))


def _address(table: Table) -> Machine:
    table.required("address")
    return table.parsed("address", parse_machine, Local())


def _entry(table: Table, config: Config) -> Entry:
    table.allow("cc", "machine", "compile", "flag_sets", "random_flags", "weight", "baseline")
    where = table.get("compile", str, "there")
    if where not in ("here", "there"):
        raise table.error("compile", f'{table.name("compile")} must be "here" or "there", not {where!r}')
    cc = table.required("cc")
    target = table.parsed("machine", lambda name: config.target(cc, name, where == "there"), config.target(cc))
    try:
        flag_sets = tuple(tuple(shlex.split(flags)) for flags in table.strings("flag_sets"))
    except ValueError as error:
        raise table.error("flag_sets", f"{table.name('flag_sets')}: {error}") from None
    baseline = table.get("baseline", str, "")
    if target.host == "local":
        target, baseline = replace(target, cc=_anchored(cc, table)), _anchored(baseline, table)
    return Entry(
        target, table.number("weight", 1, 0.001, 1000), flag_sets, table.get("random_flags", bool, True), baseline
    )


def _anchored(command: str, table: Table) -> str:
    """A compiler at a relative path is, like every path in the file, relative to the file."""
    program, space, rest = command.partition(" ")
    if "/" not in program or not re.fullmatch(r"[\w.~][\w./+-]*", program):
        return command
    return shlex.quote(str(table.place(program))) + space + rest


def _weights(table: Table) -> Mapping[str, float]:
    if not table.values:
        return {}
    from transforms import CATALOGUE, Features, resolve_weights

    table.allow("*", *sorted({each.family for each in CATALOGUE.values()}), *CATALOGUE)
    weights = {key: table.number(key, 1, 0, 1e9) for key in table.values}
    try:
        resolve_weights(weights, Features())
    except InputError as error:
        raise table.error("*", f"{error.cause}; to grow nothing, set transforms.steps = 0") from None
    return weights


def _limits(table: Table) -> Limits:
    table.allow("compile_time", "oracle_time", "subject_time", "batch", "triage_time", "triage_share", "workers")
    return Limits(
        table.duration("compile_time", Limits.compile_seconds),
        table.duration("oracle_time", Limits.oracle_seconds),
        table.duration("subject_time", Limits.subject_seconds),
        table.integer("batch", Limits.batch, 1, 1000),
        table.duration("triage_time", Limits.triage_seconds),
        table.number("triage_share", Limits.triage_share, 0, 1),
        table.integer("workers", Limits.workers, 1, 4096),
    )


def _suppression(table: Table) -> Suppression:
    table.allow("id", "kind", "title", "cc", "reason")
    kinds = [verdict.value for verdict in Verdict if verdict.failed]
    if (kind := table.get("kind", str, "")) not in ("", *kinds):
        raise table.error("kind", f"{table.name('kind')} must be one of {', '.join(kinds)}, not {kind!r}")
    title, cc = (table.parsed(key, re.compile, None) if table.get(key, str, "") else None for key in ("title", "cc"))
    suppression = Suppression(table.get("id", str, ""), kind, title, cc)
    if suppression == Suppression():
        raise table.error("reason", "a suppression needs an id, a kind, a title or a cc: this one hides everything")
    return suppression
