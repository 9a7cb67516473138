"""What the command of ``opt`` or ``llc`` says of its target, and its pipeline of passes."""

import itertools
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress

from litmus.errors import InputError
from targets.arch import arch_named

#: It has no pointer, so every release reads it. Like the trivial C program, it has a loop and no atomics.
TRIVIAL_IR = """define i32 @c4py_probe(i32 %n) {
entry:
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  %sum = phi i32 [ 0, %entry ], [ %mixed, %loop ]
  %mixed = xor i32 %sum, %i
  %next = add i32 %i, 1
  %more = icmp slt i32 %next, %n
  br i1 %more, label %loop, label %exit
exit:
  ret i32 %mixed
}
"""
PASSES = "-passes="
CHOOSES_PASSES = re.compile(r"--?(passes|p)(=|$)|--?O\w$")
#: Optimisations that no default pipeline runs. Their maintainers give less weight to a fault in one.
OFF_BY_DEFAULT = frozenset(
    """attributor attributor-cgscc attributor-light attributor-light-cgscc dfa-jump-threading flatten-cfg
    flattencfg gvn-hoist gvn-sink hotcoldsplit irce lnicm load-store-vectorizer loop-bound-split loop-flatten
    loop-interchange loop-unroll-and-jam loop-versioning-licm nary-reassociate newgvn partial-inliner sink
    slsr""".split()  # noqa: SIM905
)
#: The names that ``-march`` has for back ends, where a triple starts otherwise.
_IN_TRIPLE = {"x86-64": "x86_64", "x86": "i686", "ppc32": "powerpc", "systemz": "s390x"}


def values_of(words: Sequence[str], option: str) -> list[str]:
    """LLVM's tools take one dash or two, and a value after ``=`` or as the next word."""
    pairs = itertools.pairwise([*words, ""])
    found = ((re.fullmatch(rf"--?{option}(?:=(.*))?", word), after) for word, after in pairs)
    return [after if match[1] is None else match[1] for match, after in found if match]


def named_triple(words: Sequence[str]) -> str:
    """Empty if the command leaves the target to its input."""
    triple, back_end = ("".join(values_of(words, option)[-1:]) for option in ("mtriple", "march"))
    if not back_end:
        return triple
    first = _IN_TRIPLE.get(back_end, back_end)
    if triple:
        return triple if triple.startswith(first) else "-".join([first, *triple.split("-")[1:]])
    with suppress(InputError):
        return arch_named(first).triple
    return first


def target_flags(words: Sequence[str]) -> list[str]:
    """Those that make Clang compile for the tool's target and processor."""
    triple = named_triple(words)
    settings = [("-target-cpu", name) for name in values_of(words, "mcpu")[-1:]]
    settings += [("-target-abi", name) for name in values_of(words, "target-abi")[-1:]]
    for feature in (each for value in values_of(words, "mattr") for each in value.split(",") if each):
        settings.append(("-target-feature", feature if feature[0] in "+-" else f"+{feature}"))
    flags = [word for setting in settings for each in setting for word in ("-Xclang", each)]
    return [f"--target={triple}", *flags] if triple else flags


def elements(pipeline: str) -> list[str]:
    """The outermost: ``a,function(b,c)`` has two."""
    found, depth = [""], 0
    for character in pipeline:
        depth += (character in "(<") - (character in ")>")
        if character == "," and not depth:
            found.append("")
        else:
            found[-1] += character
    return list(filter(None, found))


def single_passes(pipeline: str) -> Iterator[str]:
    """Each pass as a pipeline of its own: ``function(b,c)`` gives ``function(b)`` and ``function(c)``."""
    for element in elements(pipeline):
        if nested := re.fullmatch(r"([\w-]+(?:<[^>]*>)?)\((.*)\)", element):
            yield from (f"{nested[1]}({inner})" for inner in single_passes(nested[2]))
        else:
            yield element


def pass_name(single: str) -> str:
    """``licm`` of ``function(loop-mssa(licm<allowspeculation>))``."""
    return re.split(r"[<)]", single.rpartition("(")[2])[0]
