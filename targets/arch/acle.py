"""The macros of Arm's C Language Extensions, which both of its architectures have."""

from collections.abc import Mapping


def arm_profile(macros: Mapping[str, str]) -> str:
    """``A``, ``R``, ``M``, or empty. Clang spells it as a character, and GCC as a number."""
    said = macros.get("__ARM_ARCH_PROFILE", "")
    return chr(int(said)) if said.isdecimal() else said.strip("'")
