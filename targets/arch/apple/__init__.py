"""macOS, iOS and Apple's other systems, on AArch64 and x86-64."""

from dataclasses import replace

from litmus.data_layout import LP64
from litmus.floats import Format
from targets.arch.aarch64 import AARCH64
from targets.arch.row import System
from targets.arch.x86 import X86_64
from targets.objects import macho
from targets.objects.file import Identity, ObjectFormat


def _system(machine: int) -> System:
    return System("apple", "__APPLE__", Identity(ObjectFormat.MACH_O, machine))


# A triple with no version means macOS 10.4, which has no thread-local variables.
ROWS = (
    AARCH64.on(
        _system(macho.ARM64), "aarch64-apple", "arm64-apple-macos11", replace(LP64, long_double=Format.DOUBLE)
    ),
    X86_64.on(_system(macho.X86_64), "x86-64-apple", "x86_64-apple-macos11", X86_64.layout),
)
