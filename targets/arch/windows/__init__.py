"""Windows on AArch64 and x86-64, with Microsoft's ABI and with MinGW's."""

from dataclasses import replace

from litmus.data_layout import LP64
from litmus.floats import Format
from targets.arch.aarch64 import AARCH64
from targets.arch.row import System
from targets.arch.x86 import X86_64
from targets.objects import coff
from targets.objects.file import Identity, ObjectFormat

_MINGW = replace(LP64, long_size=4, long_double=Format.DOUBLE, microsoft_bit_fields=True)
_MSVC = replace(_MINGW, enum_is_signed=True)


def _system(macro: str, machine: int) -> System:
    return System("windows", macro, Identity(ObjectFormat.COFF, machine))


# MinGW defines both macros. Its rows are tried first, since their names come first.
ROWS = (
    AARCH64.on(_system("__MINGW64__", coff.ARM64), "aarch64-mingw", "aarch64-w64-mingw32", _MINGW),
    AARCH64.on(_system("_WIN64", coff.ARM64), "aarch64-windows", "aarch64-pc-windows-msvc", _MSVC),
    X86_64.on(
        _system("__MINGW64__", coff.AMD64),
        "x86-64-mingw",
        "x86_64-w64-mingw32",
        replace(_MINGW, long_double=Format.EXTENDED),
    ),
    X86_64.on(_system("_WIN64", coff.AMD64), "x86-64-windows", "x86_64-pc-windows-msvc", _MSVC),
)
