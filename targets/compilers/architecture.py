"""Tell which row a compiler's target is, or describe one that has no row."""

import re
from collections.abc import Mapping
from dataclasses import replace

from litmus.data_layout import ILP32, DataLayout
from litmus.floats import Format
from targets.arch import ARCHS, Arch, arch_of_macros, arch_of_object
from targets.objects import identity

_BITCODE = (b"BC\xc0\xde", b"\xde\xc0\x17\x0b")  # bare, and in the wrapper that Darwin uses
#: The macros from which a layout is made.
LAYOUT_MACRO = re.compile(
    r"__(SIZEOF_(POINTER|LONG|INT|INT128)|BIGGEST_ALIGNMENT|BYTE_ORDER|CHAR_UNSIGNED|LDBL_MANT_DIG)__"
)


def row_of(macros: Mapping[str, str], code: bytes) -> Arch | None:
    """One whose macros and object format both fit. ``code`` is empty if the compiler wrote none."""
    if not macros:
        return arch_of_object(code)
    row = arch_of_macros(macros)
    if not row or macros.get("__SIZEOF_LONG__", str(row.layout.long_size)) != str(row.layout.long_size):
        return None
    return row if not code or code.startswith(_BITCODE) or identity(code) == row.identity else None


def name_without_row(triple: str) -> str:
    """The same from GCC and Clang, which differ in the vendor. It is never a row's name or triple."""
    name = re.sub(r"-(unknown|pc)\b", "", triple) if re.fullmatch(r"[\w.+-]+", triple) else "unknown"
    return f"{name}-other-abi" if any(name in (row.name, row.triple) for row in ARCHS) else name


def arch_called(name: str, macros: Mapping[str, str]) -> Arch:
    """The row of this name, or else a target that can only be compiled for."""
    return next((row for row in ARCHS if row.name == name), None) or Arch(
        name=name,
        family="",
        macro="",
        elf_machine=0,
        triple=name,
        layout=_layout(macros),
        qemu="",
        qemu_cpu="",
        checked=False,
    )


def _layout(macros: Mapping[str, str]) -> DataLayout:
    def number(name: str, usual: int) -> int:
        return int(text) if (text := macros.get(f"__{name}__", "")).isdigit() else usual

    digits = number("LDBL_MANT_DIG", 0)
    return replace(
        ILP32,
        pointer_size=number("SIZEOF_POINTER", ILP32.pointer_size),
        long_size=number("SIZEOF_LONG", ILP32.long_size),
        int_size=number("SIZEOF_INT", ILP32.int_size),
        max_align=number("BIGGEST_ALIGNMENT", ILP32.max_align),
        byte_order="big" if macros.get("__BYTE_ORDER__") == "__ORDER_BIG_ENDIAN__" else "little",
        char_is_signed="__CHAR_UNSIGNED__" not in macros,
        has_int128="__SIZEOF_INT128__" in macros,
        long_double=next((each for each in Format if each.precision == digits), ILP32.long_double),
    )
