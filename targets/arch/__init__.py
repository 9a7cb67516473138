"""The architectures, a folder each. Nothing outside a folder branches on its architecture.

In a folder, ``__init__.py`` defines ``ROWS``, one for each width and byte order. That is enough to run tests.
To check them it also needs ``isa.py``, whose ``isa_for`` gives a row's ``Isa``, and ``mapping.cat``.
"""

from collections.abc import Mapping
from importlib import import_module
from pathlib import Path

from litmus.errors import InputError
from targets.arch.row import Arch
from targets.objects import identity

__all__ = ["ARCHS", "CHECKED_ARCHS", "Arch", "arch_named", "arch_of_macros", "arch_of_object"]

_FOLDERS = [file.parent.name for file in Path(__file__).parent.glob("*/__init__.py")]
#: Those with the strongest ordering first, and otherwise by name.
ARCHS: tuple[Arch, ...] = tuple(
    sorted(
        (row for folder in _FOLDERS for row in import_module(f"{__name__}.{folder}").ROWS),
        key=lambda arch: (arch.weak, arch.name),
    )
)
#: Those whose code can be checked, and not only run.
CHECKED_ARCHS = tuple(arch for arch in ARCHS if arch.checked)
_OTHER_SYSTEMS = ("_WIN32", "__CYGWIN__", "__APPLE__", "_AIX")


def arch_named(text: str) -> Arch:
    """The architecture with this name, alias or triple."""
    word = text.strip().lower()
    exact = (arch for arch in ARCHS if word in (arch.name, arch.triple))
    near = (arch for arch in ARCHS if word.split("-")[0] in (arch.name, *arch.aliases))
    if found := next(exact, None) or next(near, None):
        return found
    raise InputError(f"unknown architecture {text!r}; choose from {', '.join(a.name for a in ARCHS)}")


def arch_of_macros(macros: Mapping[str, str]) -> Arch | None:
    """The architecture that a compiler with these predefined macros targets, if it is one of ours."""
    foreign = any(system in macros for system in _OTHER_SYSTEMS)
    order = "big" if macros.get("__BYTE_ORDER__") == "__ORDER_BIG_ENDIAN__" else "little"
    for arch in ARCHS:
        size = str(arch.layout.pointer_size)
        same_layout = macros.get("__SIZEOF_POINTER__", size) == size and order == arch.layout.byte_order
        same_system = arch.system.macro in macros if arch.system else not foreign
        if arch.macro in macros and same_layout and same_system:
            return arch
    return None


def arch_of_object(code: bytes) -> Arch | None:
    """The first architecture whose object files are like this one. Rows may differ in their layout alone."""
    found = identity(code)
    return next((arch for arch in ARCHS if arch.identity == found), None)
