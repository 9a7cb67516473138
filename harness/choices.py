"""What a campaign drew for a bench, as a list from which a reduction can drop any part."""

from collections.abc import Sequence
from typing import NamedTuple

from harness.bench import Bench
from targets.compilers.options import apart, options_of, together, words_of
from targets.compilers.weakening import Weakening


class AddedOption(NamedTuple):
    compiler: int  # 0, or more for one that is mixed in
    words: list[str]  # a flag with its arguments


Choice = AddedOption | Weakening


def choices_of(bench: Bench) -> list[Choice]:
    flags = [bench.flags, *(partner.flags for partner in bench.target.partners)]
    joiner = bench.base.arch.flags.joiner
    options = (
        AddedOption(number, words)
        for number, each in enumerate(flags)
        for words in apart(options_of(each), joiner)
    )
    return [*options, *bench.target.weakenings]


def with_choices(bench: Bench, choices: Sequence[Choice]) -> Bench:
    options = [each for each in choices if isinstance(each, AddedOption)]
    own, *others = (
        words_of(
            together(
                (each.words for each in options if each.compiler == number), bench.base.arch.flags.joiner
            )
        )
        for number in range(1 + len(bench.partners))
    )
    weakenings = [each for each in choices if isinstance(each, Weakening)]
    return bench.with_flags(own).with_partner_flags(others).with_weakenings(weakenings)
