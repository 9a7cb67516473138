"""Decide what a campaign tests, from the command line, the config and PATH."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from c4py import cores
from c4py.bench import METHODS, open_bench
from c4py.config import Config, Entry
from c4py.rival import inheriting, program_of
from litmus.errors import EnvironmentFailure, InputError
from targets import find_compilers

#: qemu-user shows its host's ordering, so it can find only wrong values and crashes.
_EMULATED_WEIGHT = 0.15


@dataclass(frozen=True)
class Request:
    """What the command line says of compilers."""

    commands: Sequence[str] = ()
    machine: str | None = None
    baseline: str | None = None
    methods: tuple[str, ...] = ()


def choose_entries(config: Config, request: Request) -> tuple[Entry, ...]:
    """One for each compiler and method. A mistake in a local command shows here, before any writing."""
    chosen = [
        entry
        for wanted in _wanted(config, request)
        for entry in _by_method(replace(wanted, methods=request.methods or wanted.methods), request.baseline)
    ]
    if not chosen:
        raise EnvironmentFailure("no C compiler on PATH can be tested; install gcc or clang, or give --cc")
    return tuple({entry.target.name: entry for entry in chosen}.values())


def _wanted(config: Config, request: Request) -> Sequence[Entry]:
    machine = request.machine
    if request.commands:
        return [Entry(config.target(cc, machine)) for cc in request.commands]
    if not config.entries:
        return [Entry(config.target(found.text, machine), discovered=True) for found in find_compilers()]
    if not machine:
        return config.entries
    address = config.target("", machine).machine
    if there := [entry for entry in config.entries if (entry.target.machine or cores.LOCAL) == address]:
        return there
    raise InputError(f"the config has no compiler on {machine}; give --cc")


def _by_method(entry: Entry, baseline: str | None) -> Iterator[Entry]:
    """A method that was asked for must work. Otherwise one that works is enough."""
    obstacles = []
    methods = entry.methods or tuple(METHODS)
    for method in methods:
        try:
            yield _opened(replace(entry, target=replace(entry.target, method=method)), baseline)
        except EnvironmentFailure as obstacle:
            obstacles.append(obstacle)
    if obstacles and not entry.discovered and (entry.methods or len(obstacles) == len(methods)):
        raise obstacles[0]


def _opened(entry: Entry, baseline: str | None) -> Entry:
    target, baseline = entry.target, baseline or entry.baseline
    if baseline and program_of(baseline) != program_of(target.cc):  # else the flags are what is on trial
        baseline = inheriting(baseline, target.cc)
    if target.site.name != cores.LOCAL or target.host != cores.LOCAL:  # it may be down for now
        return replace(entry, baseline=baseline)
    bench = open_bench(target)
    if baseline and (other := bench.with_cc(baseline).base.arch) != bench.base.arch:
        if entry.discovered:
            raise EnvironmentFailure(f"{target.cc} has no baseline")
        raise InputError(f"{target.cc} compiles for {bench.base.arch}, and its baseline for {other}")
    emulated = entry.discovered and bench.machine.facts().emulated
    return replace(entry, baseline=baseline, weight=_EMULATED_WEIGHT if emulated else entry.weight)
