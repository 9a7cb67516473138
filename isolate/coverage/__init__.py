"""Coverage of one compile, from each kind of instrumented build."""

import os
import pkgutil
import shlex
from pathlib import Path

from isolate.coverage.profile import Meter
from litmus.errors import InputError
from targets.compilers.compiler import Compiler, identify
from targets.toolchains.record import Toolchain, installed_toolchains

#: What reads each kind of counters, the most detailed first. Only the one in use is imported.
_READERS = {"gcov": "gcov:GcovMeter", "llvm-cov": "llvm_cov:LlvmCovMeter", "calls": "calls:CallMeter"}


def open_meter(toolchain: Toolchain) -> Meter:
    if toolchain.coverage not in _READERS:
        raise InputError(f"{toolchain.name} was built without coverage")
    meter: Meter = pkgutil.resolve_name(f"{__name__}.{_READERS[toolchain.coverage]}")(toolchain)
    return meter


def toolchain_for(compiler: Compiler) -> Toolchain | None:
    """The built toolchain with coverage that the command itself runs, or else one of the same release."""
    usable = [each for each in installed_toolchains() if each.coverage in _READERS]
    usable.sort(key=lambda each: (each.version != compiler.version, list(_READERS).index(each.coverage)))
    own = (each for each in usable if set(shlex.split(each.cc)) <= set(compiler.command))
    alike = (
        each
        for each in usable
        if each.family == compiler.family.name
        and each.version.partition(".")[0] == compiler.version.partition(".")[0]
        and compiler.arch.name in each.arches
        # A build with mutants is used for a stock compiler only if there is no plain build.
        and not ("mutants" in each.name and any(other.name == "llvm-coverage" for other in usable))
    )
    return next(own, None) or next(alike, None)


def describe_build(cc: str, source: Path, build: Path) -> Toolchain:
    """A build that the user made: with ``--coverage`` if it has notes files, and else for llvm-cov."""
    for folder in (source, build):
        if not folder.is_dir():
            raise InputError("no such folder", str(folder))
    compiler = identify(cc)
    has_notes = any(name.endswith(".gcno") for _, _, names in os.walk(build) for name in names)
    if not has_notes and not compiler.family.llvm:
        raise InputError("it holds no .gcno file; configure GCC with --enable-coverage", str(build))
    return Toolchain(
        name=str(build.absolute()),
        cc=compiler.text,
        family=compiler.family.name,
        version=compiler.version,
        arches=(compiler.arch.name,),
        source=str(source.resolve()),
        build=str(build.resolve()),
        coverage="gcov" if has_notes else "llvm-cov",
    )
