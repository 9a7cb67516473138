"""Try each machine and compiler on a small test, and advise on those that fail."""

import functools
import glob
import importlib.util
import os
import shutil
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import asdict, dataclass, field, replace
from enum import StrEnum
from pathlib import Path

from c4py.campaign.entries import CompilerOptions, choose_entries
from c4py.config import Config
from c4py.quantities import plural
from c4py.triage.reduction.tools import C_REDUCER, IR_REDUCER
from harness.bench import Bench, open_bench
from harness.judge import case_of
from harness.levels import architecture_of, level_of
from harness.observation import Case, Effort, Observation, Verdict
from harness.target import METHODS, Target
from litmus.cat import load_model
from litmus.errors import EnvironmentFailure, InputError
from litmus.syntax import find_tests, parse_test
from targets.arch import ARCHS
from targets.compilers.compiler import Compiler, identify
from targets.compilers.dialect import language_of
from targets.compilers.discover import survey
from targets.compilers.linkable import require_linkable
from targets.machines.machine import Local, Machine
from targets.toolchains.record import Toolchain, installed_toolchains

_TEST = """C doctor
{ x = 0; y = 0; }
P0(atomic_int* x, atomic_int* y) { atomic_store(x, 1); int r0 = atomic_load(y); }
P1(atomic_int* x, atomic_int* y) { atomic_store(y, 1); int r0 = atomic_load(x); }
exists (0:r0=0 /\\ 1:r0=0)
"""
_EFFORT = Effort(iterations=1000, seconds=1.0)


class Health(StrEnum):
    OK = "ok"
    LIMITED = "limited"
    FAILED = "failed"


@dataclass(frozen=True)
class Check:
    check: str  # machine, compiler, tool or toolchain
    name: str
    status: Health
    detail: str
    advice: list[str] = field(default_factory=list)
    facts: Mapping[str, object] = field(default_factory=dict)


def examine(
    config: Config, commands: Sequence[str], machine: str | None, show: Callable[[Check], None]
) -> bool:
    """Whether some compiler works, and each machine and compiler that was named."""
    named = _named_targets(config, commands, machine)
    places = [config.target("", name) for name in ([machine] if machine else ["local", *config.machines])]
    machines = dict.fromkeys(target.place(target.machine or target.host) for target in [*places, *named])

    def passes(check: Check) -> bool:
        show(check)
        return check.status is not Health.FAILED

    down = {each.name for each in machines if not passes(_machine(each))}
    if named:
        works = [passes(_compiler(target)) for target in named if target.machine not in down]
    else:
        works = [] if down else [passes(check) for check in _discovered(config, machine)]
    for check in (*_tools(), *_toolchains()):
        show(check)
    return not down and (all(works) if named else any(works))


def require_usable(config: Config, path: Path) -> None:
    """Raises what ``fuzz`` would at its start, for the model, the tests, a flag set or a baseline."""
    try:
        load_model(config.model)
        for file in find_tests(config.tests):
            if not file.exists():
                raise InputError("no such file or folder", str(file))
        if config.entries:
            choose_entries(config, CompilerOptions())
    except InputError as error:
        raise InputError(str(error), str(path)) from None


def _named_targets(config: Config, commands: Sequence[str], machine: str | None) -> list[Target]:
    if commands:
        return [config.target(cc, machine) for cc in commands]
    address = config.target("", machine).machine
    targets = [entry.target for entry in config.entries]
    return [target for target in targets if not machine or (target.machine or "local") == address]


def _machine(machine: Machine) -> Check:
    try:
        facts = machine.facts()
    except (EnvironmentFailure, InputError) as error:
        return Check("machine", machine.name, Health.FAILED, str(error))
    advice = []
    if facts.cores < 2:
        advice.append("threads take turns on one core, so a run shows no reordering; use a larger machine")
    if facts.emulated:
        advice.append(
            "qemu shows its host's ordering: it finds wrong values and crashes, but no missing fence"
        )
    status = Health.LIMITED if advice else Health.OK
    if not facts.arch.weak:
        advice.append(
            f"{facts.arch} hides most missing fences; to find them, check code for Arm, POWER or RISC-V "
            'from a cross GCC or --cc "clang --target=aarch64-linux-gnu"'
        )
    known = {
        "architecture": facts.arch.name,
        "cores": facts.cores,
        "model": facts.model,
        "emulated": facts.emulated,
    }
    detail = f"{facts.arch}, {plural(facts.cores, 'core')}, {facts.model}"
    return Check(
        "machine", machine.name, status, detail, advice, {**known, "features": sorted(facts.features)}
    )


def _discovered(config: Config, machine: str | None) -> Iterator[Check]:
    """The compilers on PATH, here and on the machine's own host."""
    here, there = config.target("", machine), config.target("", machine, compile_there=True)
    targets = [
        replace(target, cc=name)
        for target in dict.fromkeys((here, there))
        for name, found in survey(target.place(target.host)).items()
        if isinstance(found, str) or _suits(found, target)
    ]
    yield from (_compiler(target, discovered=True) for target in targets)
    if not targets:
        yield Check("compiler", "cc", Health.FAILED, "none on PATH", ["install gcc or clang, or give --cc"])


def _suits(compiler: Compiler, target: Target) -> bool:
    """A machine that was named is tried only with compilers for its own architecture."""
    return not target.machine or compiler.arch == target.place(target.machine).facts().arch


def _compiler(target: Target, discovered: bool = False) -> Check:
    try:
        compiler = identify(target.cc, target.place(target.host), target.family)
        language = language_of(compiler)
    except (EnvironmentFailure, InputError) as error:
        return Check("compiler", target.name, Health.FAILED, str(error))
    # The stress runtime takes seconds to build, and there may be a dozen cross compilers on PATH.
    works, advice = _methods(target, compiler, briefly=discovered)
    level = level_of(architecture_of(compiler), works)
    if level and level.limit:
        advice.append(level.meaning)
    if compiler.family.llvm and not (compiler.has_row or compiler.emits_ir or compiler.reads_ir):
        advice.append("with -emit-llvm, its IR can be checked")
    if compiler.family.name == "generic":
        advice.append("its family is unknown, so only -O levels are drawn; define one in the config")
    status = Health.FAILED if not works else Health.LIMITED if advice else Health.OK
    ways = [
        f"{method} on {where}" if where != compiler.host.name else method for method, where in works.items()
    ]
    said = f"{compiler.family.name} {compiler.version} for {compiler.arch}"
    detail = "; ".join([f"{said}, as {language}" if compiler.cxx else said, *ways])
    detail += f"; level {level.name}" if level else ""
    known = {"cc": compiler.text, "family": compiler.family.name, "version": compiler.version}
    facts: dict[str, object] = {**known, "architecture": compiler.arch.name, "host": compiler.host.name}
    facts |= {"methods": list(works), "language": str(language)}
    facts |= {"level": level and level.name, "level_limit": level and (level.limit or None)}
    return Check("compiler", target.name, status, detail, advice, facts)


def _methods(target: Target, compiler: Compiler, briefly: bool) -> tuple[dict[str, str], list[str]]:
    """The machine of each method that works, and advice. Compiling counts only where no other does."""
    works: dict[str, str] = {}
    advice = []
    for method in METHODS:
        tried = replace(target, method=method)
        if tried.only_compiles:
            if works or (target.machine and compiler.has_row):
                continue
        elif compiler.emits_ir:
            if tried.runs and not target.machine:
                continue
        elif not compiler.has_row and not target.machine:
            continue
        try:
            bench = open_bench(tried)
            seen = _observe(bench, briefly)
        except EnvironmentFailure as error:
            advice.append(f"cannot {method}: {error}")
            continue
        # Other tests may need less of a small target than this one does.
        declined = tried.only_compiles and seen.verdict is Verdict.UNKNOWN
        if seen.verdict in (Verdict.UNKNOWN, Verdict.COMPILE_ERROR):
            advice.append(f"cannot {method} a test of atomics: {seen.title or seen.message}")
            if not declined:
                continue
        works[method] = bench.machine.name
        if seen.verdict.failed:
            advice.append(f"{method} gives {seen.verdict} on a four-access test; `c4py fuzz` will report it")
    return works, advice


def _observe(bench: Bench, briefly: bool) -> Observation:
    if briefly and bench.target.runs and bench.machine.facts().emulated:
        require_linkable(bench.base, bench.machine)
        return Observation(Verdict.OK)
    return bench.observe([_case()], _EFFORT)[0]


@functools.cache
def _case() -> Case:
    case = case_of(parse_test(_TEST, "doctor.litmus"), load_model("c11"), 60.0)
    assert isinstance(case, Case)
    return case


def _tools() -> Iterator[Check]:
    yield _tool("ssh", shutil.which("ssh"), "SSH machines", "the OpenSSH client")
    for arch in ARCHS:
        if arch.qemu and arch != Local().facts().arch:
            found = shutil.which(arch.qemu) or shutil.which(f"{arch.qemu}-static")
            yield _tool(arch.qemu, found, f"emulating {arch}", "qemu-user")
    yield _tool(
        C_REDUCER, shutil.which(C_REDUCER), "reducing C and C++ further", "C-Vise: `apt install cvise`"
    )
    releases = sorted(
        {name for folder in os.get_exec_path() for name in glob.glob(f"{IR_REDUCER}*", root_dir=folder)}
    )
    use = "reducing IR further" + (f", with {', '.join(releases)}" if releases else "")
    yield _tool(IR_REDUCER, releases, use, "LLVM's tools of your compiler's release: `apt install llvm-N`")
    yield _tool(
        "dask", importlib.util.find_spec("distributed"), "fuzz --scheduler", "Dask: `pip install distributed`"
    )


def _toolchains() -> Iterator[Check]:
    built = installed_toolchains()
    yield from map(_toolchain, built)
    if not any(each.coverage for each in built):
        advice = "isolation gives only what a stock compiler tells; see `c4py toolchain build --help`"
        yield Check("toolchain", "coverage", Health.LIMITED, "no build", [advice])


def _toolchain(built: Toolchain) -> Check:
    try:
        identify(built.cc)
    except (EnvironmentFailure, InputError) as error:
        advice = f"run `c4py toolchain build {built.name}` again"
        return Check("toolchain", built.name, Health.LIMITED, str(error), [advice])
    detail = f"{built.family} {built.version} for {', '.join(built.arches)}"
    detail += f"; coverage by {built.coverage}" if built.coverage else ""
    return Check("toolchain", built.name, Health.OK, detail, facts=asdict(built))


def _tool(name: str, found: object, use: str, package: str) -> Check:
    """Only some commands need a tool, so its absence is no failure."""
    if found:
        return Check("tool", name, Health.OK, f"for {use}")
    return Check("tool", name, Health.LIMITED, "absent", [f"for {use}, install {package}"])
