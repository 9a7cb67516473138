"""Give no verdict where a compiler lays out a test's types otherwise than the oracle does."""

import functools
from collections.abc import Sequence

from pycparser import c_ast

from harness.observation import Observation
from litmus.test import Test
from litmus.tree import walk
from litmus.unknown import Cause
from targets.compilers.compile import attempt
from targets.compilers.compiler import PROBE_SECONDS, Compiler
from targets.compilers.diagnosis import Status
from targets.memo import remember

#: C++ defines no type inside an expression.
_TYPES = """struct c4_pair { char c; void *p; };
struct c4_fields { char c; int b : 3; short s : 3; };
struct c4_whole { int b : 32; int i; };
enum c4_enum { c4_one };
"""
#: Each compiles only under the usual ABI, and is about the tests that declare that kind of type.
_ASSUMED: dict[str, tuple[type[c_ast.Node], str]] = {
    "the layout of a struct": (c_ast.Struct, "sizeof(struct c4_pair) == 2 * sizeof(void *)"),
    "the layout of bit-fields": (c_ast.Struct, "sizeof(struct c4_fields) == 4"),
    "the sign of a bit-field": (c_ast.Struct, "(__typeof__(+((struct c4_whole *)0)->b))-1 < 0"),
    # GCC refuses the address of a member that is stored in the other order.
    "the byte order of a struct": (c_ast.Struct, "sizeof(&((struct c4_whole *)0)->i)"),
    "the size of an enum": (c_ast.Enum, "sizeof(enum c4_enum) == sizeof(int)"),
}


def unless_other_abi(test: Test, seen: Observation, compilers: Sequence[Compiler]) -> Observation:
    """``seen``, or ``unknown`` under a flag such as ``-fpack-struct`` that bears on this test."""
    if seen.verdict.at_compile_time:
        return seen
    for name in (name for compiler in compilers for name in _departures(compiler)):
        nodes = (node for top in (*test.prelude, *test.threads) for node in walk(top))
        if any(isinstance(node, _ASSUMED[name][0]) for node in nodes):
            return Observation.unknown(Cause.UNSUPPORTED, f"the compiler's command changes {name}")
    return seen


@functools.cache
def _departures(compiler: Compiler) -> list[str]:
    def refuses(*conditions: str) -> bool:
        lines = (f"char c4_abi{at}[({each}) ? 1 : -1];\n" for at, each in enumerate(conditions))
        return attempt(compiler, _TYPES + "".join(lines), PROBE_SECONDS).status is Status.ERROR

    conditions = {name: condition for name, (_, condition) in _ASSUMED.items()}

    def probe() -> list[str]:
        if not refuses(*conditions.values()) or refuses("1"):
            return []
        return [name for name, condition in conditions.items() if refuses(condition)]

    return remember(("departures", compiler.key, conditions), probe)
