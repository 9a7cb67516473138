"""The source of the runtime, which starts the tests' threads and counts their states."""

import functools
from collections.abc import Sequence
from pathlib import Path

from harness.rendering import render
from litmus.limits import MAX_THREADS
from targets.compilers.compiler import Compiler
from targets.compilers.link import Linker, LinkError, linkers
from targets.machines.machine import Machine

#: Of the plan that the runtime reads and the lines that it prints.
FORMAT_VERSION = 2
#: The most tests in one executable.
CAPACITY = 512
RUNTIME_FLAGS = ("-std=c11", "-O2")
#: The runtime stands in for the C library's allocator.
LINK_FLAGS = ("-Wl,--wrap=malloc,--wrap=calloc,--wrap=aligned_alloc,--wrap=free",)

FOLDER = Path(__file__).with_name("templates") / "runtime"
# Each part uses only those before it.
_PARTS = "base text library histogram tuner plan memory cores stress barrier crew watchdog main"


@functools.cache
def runtime_source(machine: Machine, capacity: int = CAPACITY) -> str:
    facts = machine.facts()
    files = [*facts.arch.folder.glob("stress.h"), *(FOLDER / f"{part}.c" for part in _PARTS.split())]
    return render(
        "stress/templates/runtime.c.j2",
        parts=[file.read_text() for file in files],
        capacity=capacity,
        version=FORMAT_VERSION,
        threads=MAX_THREADS,
        emulated=facts.emulated,
    )


def link_with_runtime(objects: Sequence[bytes], compiler: Compiler, machine: Machine) -> tuple[Linker, bytes]:
    """The first linker that takes the objects, and its program. They may be for another ABI than the C
    library's, or too new for the system's linker."""
    errors = []
    for linker in linkers(machine):
        runtime = linker.compile(runtime_source(machine), RUNTIME_FLAGS)
        try:
            return linker, linker.link_with_stubs([runtime, *objects], "c4py_missing", compiler, LINK_FLAGS)
        except LinkError as error:
            errors.append(error)
    raise errors[0]
