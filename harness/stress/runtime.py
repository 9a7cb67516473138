"""The source of the runtime, which starts the tests' threads and counts their states."""

import functools
from pathlib import Path

from harness.rendering import render
from litmus.limits import MAX_THREADS

#: Of the plan that the runtime reads and the lines that it prints.
FORMAT_VERSION = 2
#: The most tests in one executable.
CAPACITY = 512
RUNTIME_FLAGS = ("-std=c11", "-O2")
#: The runtime stands in for the C library's allocator.
LINK_FLAGS = ("-Wl,--wrap=malloc,--wrap=calloc,--wrap=aligned_alloc,--wrap=free",)

FOLDER = Path(__file__).with_name("templates") / "runtime"
# Each part uses only those before it.
_PARTS = "base library histogram tuner plan memory cores stress barrier crew watchdog main"


@functools.cache
def runtime_source(capacity: int = CAPACITY) -> str:
    return render(
        "stress/templates/runtime.c.j2",
        parts=[(FOLDER / f"{part}.c").read_text() for part in _PARTS.split()],
        capacity=capacity,
        version=FORMAT_VERSION,
        threads=MAX_THREADS,
    )
