"""Show a model the same candidates in other orders, segments and names, and see where the faulty land."""

import random
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

from isolate.llm.bias.cases import BiasCase
from isolate.llm.bias.kendall import order_at, tau_between
from isolate.llm.bias.renaming import new_names, rename_all, renamed
from isolate.llm.chat import Chat
from isolate.llm.errors import ModelFailure, ServerFailure
from isolate.llm.orderings import arranged, matching
from isolate.llm.prompt import Question
from isolate.llm.ranker import Ranker
from isolate.llm.summaries import Summaries
from isolate.settings import Level

TAUS = (1.0, 0.5, 0.0, -0.5, -1.0)
#: These parts carry an order of their own, which would blur the one under study.
_ORDERED_PARTS = ("test-coverage", "execution-coverage", "evidence")


@dataclass(frozen=True)
class Condition:
    order: float | str  # a tau to the perfect order, or the name of an ordering
    segment: int  # 0: all at once
    renamed: bool = False


@dataclass(frozen=True)
class Trial:
    case: str
    condition: Condition
    repeat: int
    tau: float | None = None  # of the order that was shown
    rank: int | None = None  # of the first faulty candidate; none if it is not in the top ten
    chose_first: bool = False  # its first choice was the first that it was shown
    failure: str = ""  # why there is no ranking, which is neither a hit nor a miss


class Study:
    def __init__(self, chat: Chat, total: int | None = None, listed: Sequence[str] = ()) -> None:
        """``total`` bounds the tokens of all rankings together, and ``listed`` is the ordering ``file``."""
        self._chat, self._total, self._listed = chat, total, listed
        self._granted = chat.left

    def run(self, case: BiasCase, conditions: Sequence[Condition], repeats: int) -> Iterator[Trial]:
        names: Mapping[str, str] | None = None
        for repeat in range(repeats):
            for condition in conditions:
                trial = Trial(case.id, condition, repeat)
                try:
                    if condition.renamed and names is None:
                        self._renew()
                        names = new_names(self._chat, case.dossier)
                    yield self._try(trial, case, names if names and condition.renamed else {})
                except ServerFailure:
                    raise
                except ModelFailure as failure:
                    yield replace(trial, failure=str(failure))

    def _renew(self) -> None:
        chat = self._chat
        if self._total is not None:
            self._total = max(0, self._total - (self._granted - chat.left))
        budget = chat.settings.budget
        chat.left = self._granted = budget if self._total is None else min(budget, self._total)

    def _try(self, trial: Trial, case: BiasCase, names: Mapping[str, str]) -> Trial:
        self._renew()
        chat, order = self._chat, self._order(case, trial)
        known = {each.name: each for each in case.dossier.candidates}
        dossier = renamed(replace(case.dossier, candidates=tuple(known[name] for name in order)), names)
        # A function is judged by its source; a file also by its summary.
        left_out = (*_ORDERED_PARTS, *(["summaries"] if dossier.level is Level.FUNCTION else []))
        settings = replace(chat.settings, without=(*chat.settings.without, *left_out))
        ranker = Ranker(chat, settings, Summaries(chat, dossier.root))
        top = ranker.rank(Question(dossier, dossier.candidates), trial.condition.segment or len(order))
        if ranker.narrowed:
            raise ModelFailure("a segment of this size does not fit the model's context")
        faulty = rename_all(case.faulty, names)
        return replace(
            trial,
            tau=tau_between(list(known), order),
            rank=next((place for place, name in enumerate(top, 1) if name in faulty), None),
            chose_first=top[0] == dossier.candidates[0].name,
        )

    def _order(self, case: BiasCase, trial: Trial) -> Sequence[str]:
        """It does not depend on the segment or the names, so that those are compared on equal orders."""
        way, perfect = trial.condition.order, [each.name for each in case.dossier.candidates]
        rng = random.Random(f"{self._chat.settings.seed} {case.id} {trial.repeat} {way}")
        if not isinstance(way, str):
            return order_at(perfect, way, rng)
        if way == "random":
            return rng.sample(perfect, len(perfect))
        if way == "file":
            if first := matching(self._listed, perfect, len(perfect)):
                return arranged(case.orders.get("fused") or sorted(perfect), first)
            raise ModelFailure("the order's file names none of the candidates")
        if way not in case.orders:
            raise ModelFailure(f"the case does not hold what the order {way!r} needs")
        return case.orders[way]
