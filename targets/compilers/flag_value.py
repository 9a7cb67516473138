"""What a compiler's test-and-set stores, which C leaves to it."""

from targets.compilers.compiler import Compiler, macros_of
from targets.compilers.flags import target_only


def flag_value(compiler: Compiler) -> int:
    """GCC's is 255 on SPARC, as ``ldstub`` stores."""
    text = macros_of(target_only(compiler)).get("__GCC_ATOMIC_TEST_AND_SET_TRUEVAL", "")
    return int(text) if text.isdigit() else 1
