"""Where a compiler lays out types, or computes with them, unlike the oracle or unlike another compiler."""

import functools
import re
from collections.abc import Callable, Sequence
from typing import NamedTuple

from pycparser import c_ast

from harness.language import layout_of, unless_valid
from harness.observation import Observation
from litmus.ctyping import RECORDS, Types
from litmus.data_layout import DataLayout
from litmus.syntax.c_parser import parse_declarations
from litmus.test import Test
from litmus.tree import walk
from litmus.types import CType, Struct, base_of, declare, is_underaligned, with_atomic, within
from litmus.unknown import Cause
from targets.compilers.compile import attempt
from targets.compilers.compiler import PROBE_SECONDS, Compiler, macros_of
from targets.compilers.diagnosis import Status
from targets.compilers.flags import target_only
from targets.memo import remember

#: C++ defines no type inside an expression.
_TYPES = """struct c4_pair { char c; void *p; };
struct c4_wide { char c; long long l; char d; double e; };
struct c4_widest { char c; long double l; };
struct c4_fields { char c; int b : 3; short s : 3; };
struct c4_whole { int b : 32; int i; };
enum c4_enum { c4_one };
"""
_MACROS = """#if defined(__FAST_MATH__) || __FINITE_MATH_ONLY__ || defined(__NO_SIGNED_ZEROS__)
#define C4_IEEE 0
#elif defined(__ASSOCIATIVE_MATH__) || defined(__RECIPROCAL_MATH__)
#define C4_IEEE 0
#else
#define C4_IEEE 1
#endif
#if __FLT_EVAL_METHOD__ == 0 || __FLT_EVAL_METHOD__ == 16
#define C4_IN_OWN_TYPE 1
#else
#define C4_IN_OWN_TYPE 0
#endif
#ifdef __cplusplus
#define C4_IN_C(condition) 1
#else
#define C4_IN_C(condition) (condition)
#endif
struct c4_8 { char c[8]; };
struct c4_16 { char c[16]; };
"""
_ATOMIC_MEMBER = """#ifdef __cplusplus
#include <atomic>
#define C4_ATOMIC(type) std::atomic<type>
#else
#define C4_ATOMIC(type) _Atomic(type)
#endif
typedef {plain};
struct c4_holder {{ char c; C4_ATOMIC(c4_plain) held; }};
"""
_ABI_MACRO = re.compile(r"_abi_|^_CALL_ELF$|_PCS_VFP$|(?i:soft_?float|single_float)")


class _Assumption(NamedTuple):
    """``condition`` holds in the layout, and bears on the tests that have a node which it is ``about``."""

    about: Callable[[c_ast.Node], bool]
    condition: str
    #: Compilers that differ on it have two ABIs, and are not mixed even on other tests.
    parts_abis: bool = False


def _is_record(node: c_ast.Node) -> bool:
    return isinstance(node, RECORDS)


def _is_bit_field(node: c_ast.Node) -> bool:
    return type(node) is c_ast.Decl and node.bitsize is not None


def _is_enum(node: c_ast.Node) -> bool:
    return type(node) is c_ast.Enum


def _is_floating(node: c_ast.Node) -> bool:
    words = node.type.split() if type(node) is c_ast.Constant else getattr(node, "names", ())
    return "float" in words or "double" in words


def _is_long_double(node: c_ast.Node) -> bool:
    return {"long", "double"} <= set(getattr(node, "names", ()))


def _has_member(is_it: Callable[[c_ast.Node], bool]) -> Callable[[c_ast.Node], bool]:
    """A plain one, or a typedef that may stand for one. The emitted C gives an atomic member its place."""

    def about(node: c_ast.Node) -> bool:
        inner = walk(node) if isinstance(node, (*RECORDS, c_ast.Typedef)) else ()
        return any(
            type(each) is c_ast.TypeDecl and "_Atomic" not in each.quals and is_it(each.type)
            for each in inner
        )

    return about


def _is_int128(node: c_ast.Node) -> bool:
    return any("int128" in name for name in getattr(node, "names", ()))


def _asks_alignment(node: c_ast.Node) -> bool:
    return getattr(node, "op", None) == "_Alignof"


def _assumptions(layout: DataLayout) -> dict[str, _Assumption]:
    structs = Types(parse_declarations(_TYPES), layout).structs

    def sizes(*tags: str) -> str:
        return " && ".join(f"sizeof(struct {tag}) == {structs[f'struct {tag}'].size}" for tag in tags)

    scalars = f"sizeof(int) == 4 && sizeof(long) == {layout.long_size}"
    long_double = f"__LDBL_MANT_DIG__ == {layout.long_double.precision}"
    rounding = f"(C4_IN_OWN_TYPE || {layout.excess_precision:d})"
    atomics = (
        f"_Alignof(_Atomic {name}) == {size}"
        for name, size in (("long long", 8), ("struct c4_8", 8), ("struct c4_16", 16))
    )
    return {
        "the size of an integer or a pointer": _Assumption(
            lambda _: True, f"{scalars} && sizeof(void *) == {layout.pointer_size}", True
        ),
        "the layout of a struct": _Assumption(_is_record, sizes("c4_pair", "c4_wide"), True),
        "the layout of bit-fields": _Assumption(_is_bit_field, sizes("c4_fields"), True),
        "the sign of a bit-field": _Assumption(
            _is_bit_field, "(__typeof__(+((struct c4_whole *)0)->b))-1 < 0"
        ),
        # GCC refuses the address of a member that is stored in the other order.
        "the byte order of a struct": _Assumption(_is_record, "sizeof(&((struct c4_whole *)0)->i)"),
        "the size of an enum": _Assumption(_is_enum, "sizeof(enum c4_enum) == sizeof(int)", True),
        "the sign of an enum": _Assumption(
            _is_enum, f"C4_IN_C(((enum c4_enum)-1 < 0) == {layout.enum_is_signed:d})"
        ),
        "the format of long double": _Assumption(
            _is_long_double,
            f"{long_double} && sizeof(long double) == {layout.long_double_size}",
        ),
        "the place of a long double in a struct": _Assumption(
            _has_member(_is_long_double), sizes("c4_widest")
        ),
        # Clang 14 aligns it to 16 bytes on s390x, whose ABI says 8.
        "the place of an __int128 in a struct": _Assumption(
            _has_member(_is_int128),
            f"__alignof__(__int128) == {min(16, layout.max_align)}" if layout.has_int128 else "1",
        ),
        "the rules of floating point": _Assumption(
            _is_floating, f"C4_IEEE && {rounding} && sizeof(1.0) == sizeof(double)"
        ),
        "the alignment of atomics": _Assumption(_asks_alignment, f"C4_IN_C({' && '.join(atomics)})"),
    }


def unless_other_abi(test: Test, seen: Observation, compilers: Sequence[Compiler]) -> Observation:
    """``seen``, or ``unknown`` if the test is not valid on the target, or under a flag such as
    ``-fpack-struct`` that bears on it."""
    if invalid := unless_valid(test, layout_of(compilers[0])):
        return invalid
    if seen.verdict.at_compile_time:
        return seen
    for name, assumed in (pair for compiler in compilers for pair in _departures(compiler).items()):
        if any(assumed.about(node) for top in (*test.prelude, *test.threads) for node in walk(top)):
            return Observation.unknown(Cause.UNSUPPORTED, f"the compiler's command changes {name}")
    return seen


def abi_difference(first: Compiler, other: Compiler) -> str | None:
    """What keeps the code of two compilers for one architecture from working together."""

    def traits(compiler: Compiler) -> set[tuple[str, str]]:
        macros = {pair for pair in macros_of(compiler).items() if _ABI_MACRO.search(pair[0])}
        return macros | {(name, "") for name, each in _departures(compiler).items() if each.parts_abis}

    return min((name for name, _ in traits(first) ^ traits(other)), default=None)


def agree_on_atomics(test: Test, compilers: Sequence[Compiler]) -> bool:
    """GCC and Clang differ on the size or the alignment of some atomic types, and mix well on all else."""
    types = {part for each in set(test.typed.node_types.values()) for part in within(base_of(each))}
    doubtful = (each for each in types if each.atomic and _may_be_realigned(each))
    return all(len({_aligns_as_we_do(each, cc) for cc in compilers}) == 1 for each in doubtful)


def _may_be_realigned(atomic: CType) -> bool:
    return isinstance(atomic, Struct) or is_underaligned(with_atomic(atomic, False))


def _aligns_as_we_do(atomic: CType, compiler: Compiler) -> bool:
    plain = with_atomic(atomic, False)
    is_struct = isinstance(plain, Struct)
    typedef = f"struct {{ char c[{plain.size}]; }} c4_plain" if is_struct else declare(plain, "c4_plain")
    condition = f"sizeof(struct c4_holder) == {atomic.align + atomic.size}"
    return not _refuses(target_only(compiler), _ATOMIC_MEMBER.format(plain=typedef), condition)


@functools.cache
def _departures(compiler: Compiler) -> dict[str, _Assumption]:
    refuses = functools.partial(_refuses, compiler, _TYPES + _MACROS)
    assumed = _assumptions(layout_of(compiler))
    if not refuses(*(each.condition for each in assumed.values())) or refuses("1"):
        return {}
    return {name: each for name, each in assumed.items() if refuses(each.condition)}


def _refuses(compiler: Compiler, declarations: str, *conditions: str) -> bool:
    """Whether one of the conditions is false. That takes no object file, in whatever format."""
    lines = (f"char c4_abi{at}[({each}) ? 1 : -1];\n" for at, each in enumerate(conditions))
    source = declarations + "".join(lines)
    return remember(
        ("refuses", compiler.key, source),
        lambda: attempt(compiler, source, PROBE_SECONDS).status is Status.ERROR,
    )
