"""Decide what a campaign tests, from the command line, the config and PATH."""

import contextlib
import shlex
from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, replace

from c4py.config import Config, Entry
from c4py.triage.baseline import inheriting, program_of
from harness.bench import open_bench
from harness.target import METHODS, Partner, Target
from litmus.errors import EnvironmentFailure, InputError
from targets.arch import Arch
from targets.compilers.compiler import identify
from targets.compilers.discover import find_compilers
from targets.compilers.flags import fixes_processor, foreign_abi
from targets.compilers.linkable import require_linkable
from targets.machines import cores
from targets.machines.machine import Local

#: qemu-user shows its host's ordering, so it can find only wrong values and crashes.
_EMULATED_WEIGHT = 0.1
_MIXING_WEIGHT = 0.2
#: A user who names two processors of one architecture most likely wants to know whether their code mixes.
_NAMED_PROCESSORS_WEIGHT = 1.0
#: Of a compiler that nobody named, and whose code nothing can judge.
_COMPILING_WEIGHT = 0.2
#: TSO leaves compilers little to disagree on, so those that nobody named are seldom mixed.
_IDLE_MIXING_WEIGHT = 0.03
#: With so many targets, making a subject is a small part of what is spent on it.
_ENOUGH_SHARERS = 8


@dataclass(frozen=True)
class CompilerOptions:
    """What the command line says of compilers."""

    commands: Sequence[str] = ()
    machine: str | None = None
    baseline: str | None = None
    methods: tuple[str, ...] = ()


def choose_entries(config: Config, request: CompilerOptions) -> tuple[Entry, ...]:
    """One for each compiler and method. A mistake in a local command shows here, before any writing."""
    chosen: list[Entry] = []
    obstacles = []
    for wanted in _wanted(config, request):
        try:
            chosen += _by_method(replace(wanted, methods=request.methods or wanted.methods), request.baseline)
        except (EnvironmentFailure, InputError) as obstacle:
            if not wanted.discovered:
                raise
            obstacles.append(str(obstacle))
    if not chosen:
        cause = f": {obstacles[0]}" if obstacles else "; install gcc or clang, or give --cc"
        raise EnvironmentFailure(f"no C compiler on PATH can be tested{cause}")
    entries = _shared_by_kin({entry.target.name: entry for entry in chosen}.values())
    mixed = tuple(_mixed(entries))
    if not config.tests:  # a user's files come again in any case
        entries = [replace(each, turns=_turns(each, entries)) for each in entries]
    return (*entries, *mixed)


def _turns(entry: Entry, entries: Collection[Entry]) -> int:
    """A second set of flags pays only where making the subjects would be much of the work."""
    methods = sum(each.target.cc == entry.target.cc for each in entries)
    is_cheap = not (entry.target.runs or entry.baseline)
    has_other_flags = entry.random_flags or len(entry.flag_sets) > 1
    return 2 if is_cheap and has_other_flags and methods == 1 and len(entries) < _ENOUGH_SHARERS else 1


def _shared_by_kin(entries: Collection[Entry]) -> list[Entry]:
    """Cross compilers that nobody named have one share for each family of rows, which is one back end."""
    found = (each for each in entries if each.discovered and _is_local(each.target))
    archs = {each.target.name: open_bench(each.target).base.arch for each in found}
    cross = {name: arch for name, arch in archs.items() if arch != Local().facts().arch}
    rows = Counter(arch.family or arch.name for arch in set(cross.values()))
    shares = {name: rows[arch.family or arch.name] for name, arch in cross.items()}
    return [replace(each, weight=each.weight / shares.get(each.target.name, 1)) for each in entries]


def _mixed(entries: Collection[Entry]) -> Iterator[Entry]:
    """Each checked compiler with the next of its ABI. One that has no such peer meets its own other flags."""
    groups: dict[tuple[Arch, str | None], list[Entry]] = {}
    for entry in entries:
        if entry.target.checks and entry.target.host == cores.LOCAL and not entry.baseline:
            compiler = open_bench(entry.target).base
            if not (compiler.reads_ir or compiler.emits_ir):
                groups.setdefault((compiler.arch, foreign_abi(compiler)), []).append(entry)
    for group in groups.values():
        pairs = list(zip(group, [*group[1:], group[0]], strict=True))
        for entry, other in pairs[:1] if len(group) == 2 else pairs:
            if entry is other and not _varies(entry):
                continue
            target = replace(entry.target, partners=(Partner(other.target.cc),))
            with contextlib.suppress(InputError):  # their ABIs differ
                open_bench(target)
                weight = _mixing_share(entry, other) * entry.weight / (1 + (entry is other))
                random_flags = entry.random_flags and other.random_flags
                yield replace(entry, target=target, weight=weight, random_flags=random_flags, discovered=True)


def _mixing_share(entry: Entry, other: Entry) -> float:
    compilers = [open_bench(each.target).base for each in (entry, other)]
    if entry.discovered:
        return _MIXING_WEIGHT if compilers[0].arch.weak else _IDLE_MIXING_WEIGHT
    return _NAMED_PROCESSORS_WEIGHT if all(map(fixes_processor, compilers)) else _MIXING_WEIGHT


def _varies(entry: Entry) -> bool:
    """Whether the flags that are drawn for it can change a mapping that matters."""
    compiler = open_bench(entry.target).base
    return compiler.arch.weak and entry.random_flags and not fixes_processor(compiler)


def _wanted(config: Config, request: CompilerOptions) -> Sequence[Entry]:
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


def _by_method(entry: Entry, baseline: str | None) -> list[Entry]:
    """A method or a machine that was asked for must work. Otherwise one method that works is enough."""
    opened: list[Entry] = []
    obstacles = []
    asked = entry.target.machine or (entry.methods and not entry.discovered)
    for method in entry.methods or METHODS:
        target = replace(entry.target, method=method)
        target = target if target.runs else replace(target, machine="")
        try:
            if entry.methods or _is_worth_applying(target, opened, entry.discovered):
                opened.append(_opened(replace(entry, target=target), baseline))
        except EnvironmentFailure as obstacle:
            obstacles.append(obstacle)
    if obstacles and (asked or not opened):
        raise obstacles[0 if asked else -1]
    return opened if entry.methods else [*opened, *_as_ir(opened[0])]


def _as_ir(entry: Entry) -> Iterator[Entry]:
    """A Clang whose code can only be compiled can still have its IR checked."""
    if not (entry.target.only_compiles and _is_local(entry.target)):
        return
    compiler = open_bench(entry.target).base
    if compiler.family.llvm and not compiler.reads_ir:
        target = replace(entry.target, cc=f"{entry.target.cc} -emit-llvm", method="check")
        with contextlib.suppress(EnvironmentFailure, InputError):
            open_bench(target)
            yield replace(entry, target=target, baseline=entry.baseline and f"{entry.baseline} -emit-llvm")


def _is_worth_applying(target: Target, others: Sequence[Entry], discovered: bool) -> bool:
    """Of a method that nobody asked for."""
    if target.only_compiles:
        return not others
    if not _is_local(target):
        return _may_have_row(target)
    bench = open_bench(target)
    if target.checks:
        return bench.base.arch.checked or bench.base.emits_ir
    if not discovered and not target.machine and bench.machine.facts().emulated:
        require_linkable(bench.base, bench.machine)
    return True


def _is_local(target: Target) -> bool:
    return target.site.name == cores.LOCAL and target.host == cores.LOCAL


def _may_have_row(target: Target) -> bool:
    """A remote compiler may be down for now."""
    try:
        return bool(target.machine) or target.compiler().has_row
    except EnvironmentFailure:
        return True


def _opened(entry: Entry, baseline: str | None) -> Entry:
    target, baseline = entry.target, baseline or entry.baseline
    if baseline and program_of(baseline) != program_of(target.cc):  # else the flags are what is on trial
        baseline = inheriting(baseline, target.cc)
    if not _is_local(target):  # it may be down for now
        return replace(entry, baseline=baseline)
    bench = open_bench(target)
    for flags in entry.flag_sets:  # one that is refused would only lose the jobs that draw it
        arch = identify((*bench.base.command, *flags), bench.base.host, target.family).arch
        if arch != bench.base.arch:
            raise InputError(f"the flag set {shlex.join(flags)!r} makes {target.cc} compile for {arch}")
    if baseline:
        try:
            other = bench.with_cc(baseline).base.arch
        except EnvironmentFailure as error:
            raise EnvironmentFailure(f"the baseline fails: {error}") from None
        if other != bench.base.arch:
            raise InputError(f"{target.cc} compiles for {bench.base.arch}, and its baseline for {other}")
    emulated = not target.machine and bench.machine.facts().emulated
    idle = entry.discovered and not bench.base.has_row
    share = _EMULATED_WEIGHT if emulated else _COMPILING_WEIGHT if idle else 1
    return replace(entry, baseline=baseline, weight=entry.weight * share)
