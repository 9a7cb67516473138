"""Give no verdict where a compiler lays out a test's types, or computes with them, unlike the oracle."""

import functools
from collections.abc import Callable, Sequence

from pycparser import c_ast

from harness.observation import Observation
from litmus.ctyping import RECORDS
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
#if defined(__FAST_MATH__) || __FINITE_MATH_ONLY__ || __FLT_EVAL_METHOD__ == 2 || __FLT_EVAL_METHOD__ < 0
#define C4_IEEE 0
#elif defined(__NO_SIGNED_ZEROS__) || defined(__ASSOCIATIVE_MATH__) || defined(__RECIPROCAL_MATH__)
#define C4_IEEE 0
#else
#define C4_IEEE 1
#endif
"""


def _is_record(node: c_ast.Node) -> bool:
    return isinstance(node, RECORDS)


def _is_floating(node: c_ast.Node) -> bool:
    words = node.type.split() if type(node) is c_ast.Constant else getattr(node, "names", ())
    return "float" in words or "double" in words


def _is_long_double(node: c_ast.Node) -> bool:
    return {"long", "double"} <= set(getattr(node, "names", ()))


#: Each compiles only under the usual ABI, and is about the tests that declare that kind of type.
_ASSUMED: dict[str, tuple[Callable[[c_ast.Node], bool], str]] = {
    "the layout of a struct": (_is_record, "sizeof(struct c4_pair) == 2 * sizeof(void *)"),
    "the layout of bit-fields": (_is_record, "sizeof(struct c4_fields) == 4"),
    "the sign of a bit-field": (_is_record, "(__typeof__(+((struct c4_whole *)0)->b))-1 < 0"),
    # GCC refuses the address of a member that is stored in the other order.
    "the byte order of a struct": (_is_record, "sizeof(&((struct c4_whole *)0)->i)"),
    "the size of an enum": (lambda node: type(node) is c_ast.Enum, "sizeof(enum c4_enum) == sizeof(int)"),
    "the format of long double": (
        _is_long_double,
        "__LDBL_MANT_DIG__ == {digits} && sizeof(long double) == 16",
    ),
    "the rules of floating point": (_is_floating, "C4_IEEE && sizeof(1.0) == sizeof(double)"),
}


def unless_other_abi(test: Test, seen: Observation, compilers: Sequence[Compiler]) -> Observation:
    """``seen``, or ``unknown`` under a flag such as ``-fpack-struct`` that bears on this test."""
    if seen.verdict.at_compile_time:
        return seen
    for name in (name for compiler in compilers for name in _departures(compiler)):
        nodes = (node for top in (*test.prelude, *test.threads) for node in walk(top))
        if any(map(_ASSUMED[name][0], nodes)):
            return Observation.unknown(Cause.UNSUPPORTED, f"the compiler's command changes {name}")
    return seen


@functools.cache
def _departures(compiler: Compiler) -> list[str]:
    def refuses(*conditions: str) -> bool:
        lines = (f"char c4_abi{at}[({each}) ? 1 : -1];\n" for at, each in enumerate(conditions))
        return attempt(compiler, _TYPES + "".join(lines), PROBE_SECONDS).status is Status.ERROR

    digits = compiler.arch.layout.long_double.precision
    conditions = {name: condition.format(digits=digits) for name, (_, condition) in _ASSUMED.items()}

    def probe() -> list[str]:
        if not refuses(*conditions.values()) or refuses("1"):
            return []
        return [name for name, condition in conditions.items() if refuses(condition)]

    return remember(("departures", compiler.key, _TYPES, conditions), probe)
