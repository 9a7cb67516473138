"""Find where a sequence of modules turns from right to wrong."""

import itertools
from collections.abc import Callable, Sequence, Set
from dataclasses import dataclass, replace

from harness.stages.dumps import Dump
from harness.stages.stage import Part, Stage

#: Whether a module shows the failure. None if that cannot be told.
InIr = Callable[[str], bool | None]

#: So many modules that cannot be judged end a search, since each may have used up its time.
_MOST_UNKNOWN = 12
_JUDGED = "the IR allows the state after this pass, and not before it"


@dataclass(frozen=True)
class Step:
    """From a module that is right to one that is wrong. Those between them could not be judged."""

    before: Dump
    passes: Sequence[Dump]

    def stage(self, part: Part) -> Stage:
        names = list(dict.fromkeys(each.name or "the link" for each in self.passes))
        stage = Stage(part, "", self.before.text, self.passes[-1].text)
        if len(names) == 1:
            return replace(stage, name=names[0], note=_JUDGED)
        return replace(stage, note=f"one of {', '.join(names)}: the IR between them cannot be judged")


def faulty_step(modules: Sequence[Dump], in_ir: InIr) -> Step | None:
    """A bisection that steps around what cannot be judged. None unless it has seen both answers."""
    right = 0 if in_ir(modules[0].text) is False else -1
    wrong = len(modules) - bool(in_ir(modules[-1].text))
    unknown = set[int]()
    while len(unknown) < _MOST_UNKNOWN and (at := _next_to_judge(right, wrong, unknown)) is not None:
        if (shows := in_ir(modules[at].text)) is None:
            unknown.add(at)
        elif shows:
            wrong = at
        else:
            right = at
    found = right >= 0 and wrong < len(modules)
    return Step(modules[right], modules[right + 1 : wrong + 1]) if found else None


def _next_to_judge(right: int, wrong: int, unknown: Set[int]) -> int | None:
    """Modules that cannot be judged come in runs, so the gaps on either side of them are searched first."""
    bounds = [right, *sorted(at for at in unknown if right < at < wrong), wrong]
    gaps = list(itertools.pairwise(bounds))
    ordered = (gaps[0], gaps[-1], *sorted(gaps, key=lambda gap: gap[0] - gap[1]))
    return next(((low + high) // 2 for low, high in ordered if high - low > 1), None)
