"""Draw a pipeline of passes for ``opt``."""

import functools
import random
import re

from targets.compilers.compiler import Compiler
from targets.compilers.dealer import Dealer
from targets.compilers.llvm_commands import CHOOSES_PASSES, OFF_BY_DEFAULT, PASSES, pass_name, single_passes
from targets.compilers.pipelines import Pass, default_pipelines, listed_passes

#: Default pipelines have these, which only serve other languages, profiles, instrumentation or the link.
_IDLE = re.compile(
    r"verify|annotation|coro|openmp|prof|pgo|devirt|type-?tests|cfi|lto|warning|instrument|token"
    r"|^(extra-|invalidate|require)"
)
#: They reason about memory, so they come more often.
_ABOUT_MEMORY = re.compile(
    r"licm|gvn|dse|cse|instcombine|simplifycfg|memcpy|mldst|sink|jump-threading|globalopt|attr|idiom|sccp|inline"
)
_WEIGHT_OF_MEMORY = 4
#: A number would have to be chosen, the mode is unfinished, or it stops the compile on purpose.
_NOT_DRAWN = re.compile(r"=|memoryssa|verify|vfe|lto")
#: Without it, instcombine stops wherever a second round would find more to do.
_NO_SELF_CHECK = "no-verify-fixpoint"
_ADAPTORS = {"Module": "{}", "CGSCC": "cgscc({})", "Function": "function({})"}
#: The loop passes that need MemorySSA. Many of the others do not keep it up to date.
_NEEDS_MEMORY_SSA = ("licm", "lnicm")
#: Until locals are in registers and helpers are inlined, few passes find anything to do.
_OPENINGS = (
    (),
    ("function(mem2reg)",),
    *[("function(sroa)",)] * 2,
    *[("cgscc(inline)", "function(sroa)")] * 4,
)
_LEVELS = ("O1", "O2", "O3", "Os", "Oz")
_LENGTHS = (1, 2, 3, 4, 6, 8, 12, 20)


def draw_pipeline(opt: Compiler, rng: random.Random, dealer: Dealer) -> list[str]:
    """None if the command has passes of its own. Each pass has a turn before any has a second."""
    if any(map(CHOOSES_PASSES.match, opt.command)) or not (passes := optimisations(opt)):
        return []
    weights = [_WEIGHT_OF_MEMORY if _ABOUT_MEMORY.search(name) else 1 for name in passes]
    names = [*rng.choices(list(passes), weights, k=rng.choice(_LENGTHS)), *dealer.deal(list(passes))[:1]]
    drawn = [_spelled(passes[name], rng) for name in names]
    drawn += [f"default<{rng.choice(_LEVELS)}>"] if rng.random() < 0.2 else []
    drawn += ["require<globals-aa>"] if rng.random() < 0.3 else []
    rng.shuffle(drawn)
    return [PASSES + ",".join([*rng.choice(_OPENINGS), *drawn])]


@functools.cache
def optimisations(opt: Compiler) -> dict[str, Pass]:
    """Those that the default pipelines run, and the known optimisations that they leave out.

    Any other pass may instrument the code, lower its atomics, or need what only a code generator has.
    """
    usual = default_pipelines(opt)
    names = {*map(pass_name, single_passes(usual)), *OFF_BY_DEFAULT}
    return {
        each.name: each for each in listed_passes(opt) if each.name in names and not _IDLE.search(each.name)
    }


def _spelled(chosen: Pass, rng: random.Random) -> str:
    """With its adaptors, so that it can stand anywhere in a pipeline."""
    free = [each for each in chosen.parameters if not _NOT_DRAWN.search(each)]
    # A pass with two modes takes only one, and none takes both a setting and its negation.
    most = 1 if len(free) < 4 else 3
    settings = {
        each.removeprefix("no-"): each for each in rng.sample(free, min(len(free), rng.randint(0, most)))
    }
    parameters = [*settings.values(), *([_NO_SELF_CHECK] if _NO_SELF_CHECK in chosen.parameters else [])]
    text = f"{chosen.name}<{';'.join(parameters)}>" if parameters else chosen.name
    loop = "function(loop-mssa({}))" if chosen.name in _NEEDS_MEMORY_SSA else "function(loop({}))"
    return _ADAPTORS.get(chosen.unit, loop).format(text)
