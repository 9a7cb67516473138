"""Files with which a shell script builds and runs one test, with no need of c4py or Python."""

import contextlib
import itertools
from collections.abc import Mapping

from harness.observation import Case, Effort
from harness.rendering import render
from harness.stress import tuning
from harness.stress.pieces import piece_of, source_of
from harness.stress.protocol import write_plan
from harness.stress.runner import CONFIRMATION, effort_on
from harness.stress.runtime import LINK_FLAGS, RUNTIME_FLAGS, link_with_runtime, runtime_source
from targets.compilers.compile import attempt, compile_argv, input_of
from targets.compilers.compiler import Compiler
from targets.compilers.link import Linker, LinkError, linker_for
from targets.compilers.options import program_and_options, words_of
from targets.machines.machine import Machine, Qemu

_ENOUGH_SIGHTINGS = 1000
#: Their names travel in an environment variable, whose size is limited. The rest print as numbers.
_MOST_NAMED_ADDRESSES = 512


def reproducer(
    case: Case,
    compiler: Compiler,
    machine: Machine,
    compile_seconds: float,
    at_compile_time: bool,
    seconds: float = 10.0,
) -> Mapping[str, str]:
    """``reproduce.sh`` runs the test for at most ``seconds``, and exits with 1 if a fault shows.

    A run that shows none is a pass only with cores for the threads, unless the fault was ``at_compile_time``.
    """
    test, shape = case.test, piece_of(case.test, 0, compiler.arch.layout).shape
    effort = Effort(
        seconds=seconds, stop_after=_ENOUGH_SIGHTINGS, hang_seconds=CONFIRMATION * Effort.hang_seconds
    )
    argv = compile_argv(compiler, compiler.source, "test.o")
    program, options = program_and_options(compiler.command)
    cores = min(len(test.threads), max(2, machine.facts().cores))
    source = source_of(test)
    linker = (
        linker_for(machine) if at_compile_time else _linker_of(source, compiler, machine, compile_seconds)
    )
    script = render(
        "stress/templates/reproduce.sh.j2",
        name=test.name,
        source=compiler.source,
        banner=compiler.banner,
        program=program,
        flags=words_of(options),
        cores=1 if at_compile_time else cores,
        arguments=argv[len(compiler.command) :],
        compile_seconds=f"{CONFIRMATION * compile_seconds:g}",
        trusted=linker.compiler.command,
        runtime_flags=(*linker.compile_flags, *RUNTIME_FLAGS),
        freestanding=bool(linker.library),
        link_flags=(*linker.flags, *LINK_FLAGS),
        launcher=machine.launcher if isinstance(machine, Qemu) else (),
        variables=" ".join(test.variables),
        pointers=" ".join(
            f"{column}:{code}={name}"
            for column, possible in enumerate(shape.ranges, 1)
            if possible is None
            for code, name in itertools.islice(shape.addresses.items(), _MOST_NAMED_ADDRESSES)
        ),
    )
    return {
        compiler.source: input_of(compiler, source)[1].decode(),
        "runtime.c": linker.header + runtime_source(machine, capacity=1),
        **({"libc.c": linker.header + linker.library} if linker.library else {}),
        "plan.txt": write_plan([(0, shape, case)], effort_on(machine, effort), tuning.load(machine)),
        "reproduce.sh": script,
    }


def _linker_of(source: str, compiler: Compiler, machine: Machine, seconds: float) -> Linker:
    if code := attempt(compiler, source, seconds).output:
        with contextlib.suppress(LinkError):
            return link_with_runtime([code], compiler, machine)[0]
    return linker_for(machine)
