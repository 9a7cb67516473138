"""What is drawn for opt and llc."""

import random

import pytest

from targets.compilers.acceptance import complaints
from targets.compilers.compile import input_of
from targets.compilers.compiler import identify
from targets.compilers.dealer import Dealer
from targets.flags.draw import draw_flags
from targets.flags.llc import draw_processor
from targets.flags.pipelines import draw_pipeline, optimisations


@pytest.mark.parametrize("release", [14, 19])
def test_only_optimisations_are_drawn_and_opt_takes_them(need, release):
    opt = identify(need(f"opt-{release}"))
    names = optimisations(opt).keys()
    assert names >= {"licm", "gvn", "newgvn", "instcombine", "inline", "globalopt"}
    assert not names & {
        "lower-atomic",
        "loweratomic",
        "tsan",
        "internalize",
        "atomic-expand",
        "ee-instrument",
    }
    drawn = [draw_pipeline(opt, random.Random(turn), Dealer(1, turn))[0] for turn in range(len(names))]
    assert all(any(name in each for each in drawn) for name in names)
    whole = "-passes=" + ",".join(each.removeprefix("-passes=") for each in drawn)
    assert complaints(opt, [whole], may_crash=False) is None


@pytest.mark.parametrize("own", ["-passes=licm", "-O2"])
def test_the_users_own_passes_stay(need, own):
    assert draw_flags(identify([need("opt-19"), own]), None, random.Random(1)) == ()


@pytest.mark.slow
def test_llc_gets_the_processors_that_clang_would(need):
    llc = identify(f"{need('llc-19')} -mtriple=powerpc64le-linux-gnu")
    flags = next(filter(None, (draw_processor(llc, None, Dealer(1, turn)) for turn in range(20))))
    assert all(each.startswith(("-mcpu=", "-mattr=")) for each in flags)
    source = "int f(void) { return 0; }"
    assert input_of(llc.with_flags(flags), source) != input_of(llc, source)
