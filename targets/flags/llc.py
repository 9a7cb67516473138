"""Draw a processor and an instruction selector for ``llc``."""

import re
import shlex
from collections.abc import Sequence

from targets.compilers.acceptance import accepted
from targets.compilers.compile import attempt
from targets.compilers.compiler import PROBE_SECONDS, TRIVIAL, Compiler, macros_of
from targets.compilers.dealer import Dealer
from targets.compilers.front_end import clang_for
from targets.compilers.llvm_commands import values_of
from targets.flags.target import TargetSampler
from targets.machines.machine import Machine


def draw_processor(llc: Compiler, machine: Machine | None, dealer: Dealer) -> list[str]:
    """It is drawn for Clang, whose macros show that it is within the limits, and then spelled for ``llc``."""
    if values_of(llc.command, "mcpu") or values_of(llc.command, "mattr"):
        return []
    clang = clang_for(llc)
    if not (drawn := TargetSampler(clang, machine, dealer).instruction_set()):
        return []
    (usual, had), (processor, features) = _attributes(clang), _attributes(clang.with_flags(drawn))
    gained = [each for each in features if each not in had and each.startswith("+")]
    flags = [f"-mcpu={processor}"] if processor != usual else []
    flags += [f"-mattr={','.join(gained)}"] if gained else []
    # Some choices are also part of the triple, as on Arm.
    return flags if macros_of(llc.with_flags(flags)) == macros_of(clang.with_flags(drawn)) else []


def draw_selector(llc: Compiler, level: Sequence[str], dealer: Dealer) -> list[str]:
    """A target that lacks a selector crashes on any program."""
    dealt = dealer.deal(llc.family.selectors, 0.25)[:1]
    taken = accepted(llc.with_flags(level), dealt, may_crash=False)
    return shlex.split(taken[0]) if taken else []


def _attributes(clang: Compiler) -> tuple[str, list[str]]:
    """The processor and the features that it gives a function."""
    module = attempt(clang.with_flags(["-emit-llvm"]), TRIVIAL, PROBE_SECONDS).output.decode(errors="replace")
    found = dict(re.findall(r'"target-(cpu|features)"="([^"]*)"', module))
    return found.get("cpu", ""), found.get("features", "").split(",")
