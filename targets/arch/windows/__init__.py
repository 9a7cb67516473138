"""Windows on AArch64 and x86-64, with Microsoft's ABI and with MinGW's."""

from dataclasses import replace

from litmus.data_layout import LP64
from litmus.floats import Format
from targets.arch.aarch64 import AARCH64
from targets.arch.row import System
from targets.arch.x86 import X86_64
from targets.objects import coff
from targets.objects.file import Identity, ObjectFormat

_LLP64 = replace(LP64, long_size=4, long_double=Format.DOUBLE)
_ARM64 = System("windows", "_WIN64", Identity(ObjectFormat.COFF, coff.ARM64))
_AMD64 = replace(_ARM64, identity=Identity(ObjectFormat.COFF, coff.AMD64))

# MinGW differs only on x86-64, in its long double. Its row is found first, since its name comes first.
ROWS = (
    AARCH64.on(_ARM64, "aarch64-windows", "aarch64-pc-windows-msvc", _LLP64),
    X86_64.on(
        replace(_AMD64, macro="__MINGW64__"),
        "x86-64-mingw",
        "x86_64-w64-mingw32",
        replace(_LLP64, long_double=Format.EXTENDED),
    ),
    X86_64.on(_AMD64, "x86-64-windows", "x86_64-pc-windows-msvc", _LLP64),
)
