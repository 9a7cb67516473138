"""Compiler families: how to recognise one, which flags to draw for it, and how it says that it crashed."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Family:
    name: str
    macro: str
    crashes: tuple[str, ...]
    quiet_flags: tuple[str, ...] = ()


FAMILIES = (
    Family(
        "clang", "__clang__", ("PLEASE submit a bug report", "error in backend"), ("-fno-crash-diagnostics",)
    ),
    Family("gcc", "__GNUC__", ("internal compiler error",)),
)
