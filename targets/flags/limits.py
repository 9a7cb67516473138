"""What a drawn flag may not do: change the ABI or the arithmetic, undo a feature, or outrun the machine."""

import re
from collections.abc import Mapping, Sequence

from targets.code.promises import processor_of
from targets.compilers.compiler import Compiler, macros_of
from targets.compilers.flags import needed_features, runnable
from targets.machines.features import lacking
from targets.machines.machine import Machine

#: The macros that tell of sizes, the calling convention and floating-point arithmetic.
_FIXED = re.compile(
    r"__SIZEOF_(POINTER|INT|LONG|LONG_DOUBLE|WCHAR_T)__|__(FLT|DBL|LDBL)_MANT_DIG__|__(CHAR_UNSIGNED|BYTE_ORDER)__"
    r"|__FAST_MATH__|__FINITE_MATH_ONLY__|__FLT_EVAL_METHOD__"
    r"|(?i:.*(soft_?f(loat|p)|single_float|no_fprs|float_abi|_abi_|call_elf|pcs_|long_double_).*)"
)
#: A size that was lock-free must stay so, or parts of a program would disagree on how to access it.
_LOCK_FREE = "__GCC_HAVE_SYNC_COMPARE_AND_SWAP_"


def fits(plain: Compiler, flags: Sequence[str], machine: Machine | None) -> bool:
    """Whether the compiler may be tried with these flags. With no machine, any instruction will do."""
    changed = plain.with_flags(flags)
    before, after = macros_of(plain), macros_of(changed)
    # Taking features away would undo a -march that a wrapper passes.
    if _fixed(before) != _fixed(after) or _features(plain, before) - _features(plain, after):
        return False
    if machine and not (after and runnable(changed, machine) is None):
        return False
    return not machine or not _may_use_unannounced(changed, machine)


def is_extension(plain: Compiler, flags: Sequence[str], machine: Machine | None) -> bool:
    """A switch that adds instructions says so by a macro. To be run, the feature must be one that we know."""
    changed = plain.with_flags(flags)
    if machine:
        return bool(needed_features(changed) - needed_features(plain))
    return bool(plain.arch.flags.joiner or macros_of(changed).keys() - macros_of(plain).keys())


def _fixed(macros: Mapping[str, str]) -> dict[str, str]:
    return {name: value for name, value in macros.items() if _FIXED.fullmatch(name)}


def _features(compiler: Compiler, macros: Mapping[str, str]) -> set[str]:
    return compiler.arch.needed_features(macros) | {name for name in macros if name.startswith(_LOCK_FREE)}


def _may_use_unannounced(compiler: Compiler, machine: Machine) -> bool:
    """The row's patterns cannot know a new processor's name, so the compiler is asked as `check` asks it."""
    arch = compiler.arch
    unannounced = [feature for features, _ in arch.unannounced for feature in features.split()]
    missing = lacking(unannounced, machine.facts().features) if arch.checked else []
    return any(processor_of([compiler]).promises(feature) is not False for feature in missing)
