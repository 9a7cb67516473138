"""Have the model rank candidates, a segment at a time, carrying the top ten forward."""

from collections.abc import Collection, Sequence
from dataclasses import replace
from math import ceil

from isolate.llm.answers import ModelRanking, Unusable, read_answer, schema_for
from isolate.llm.chat import Chat, size_of
from isolate.llm.dossier import Candidate
from isolate.llm.errors import OverBudget, TooLong
from isolate.llm.lookups import Lookups
from isolate.llm.prompt import Question, write_prompt
from isolate.llm.settings import Settings
from isolate.llm.summaries import Summaries

_MAX_SHRINKS = 6
#: Fewer bytes than this, beyond the names and the task, would leave the model nothing to judge by.
_LEAST_CONTENT = 600


class Ranker:
    def __init__(
        self, chat: Chat, settings: Settings, summaries: Summaries, lookups: Lookups | None = None
    ) -> None:
        self._chat, self._settings, self._summaries, self._lookups = chat, settings, summaries, lookups
        self._lookups_left = settings.lookups if lookups else 0
        self.invented: list[str] = []
        self.narrowed = False  # the context forced smaller segments than were asked for
        self.reason = ""
        self.requested: list[tuple[str, str]] = []  # all that the model asked to see

    def rank(self, whole: Question, segment: int, also: Collection[str] = (), later: int = 0) -> list[str]:
        """``also`` are real, though not shown, and may be named in the last answer.

        The budget must also last for ``later`` more prompts.
        """
        waiting, top = whole.fresh, list[str]()
        known = {each.name: each for each in waiting}
        while waiting:
            fresh, rest = waiting[:segment], waiting[segment:]
            question = replace(whole, fresh=fresh, carried=tuple(known[name] for name in top))
            try:
                answer = self._consult(question, () if rest else also, later + ceil(len(waiting) / segment))
            except TooLong:
                if len(fresh) < 2:
                    raise
                segment, self.narrowed = len(fresh) // 2, True
                continue
            waiting, top, self.reason = rest, list(answer.ranking[: whole.count]), answer.reason
        return top

    def _consult(self, question: Question, also: Collection[str], prompts: int) -> ModelRanking:
        names = dict.fromkeys([*(each.name for each in question.shown), *also])
        best: ModelRanking | None = None
        failures = shrinks = 0
        while True:
            try:
                answer = self._ask(replace(question, lookups=self._lookups_left), names, prompts)
                self.invented += answer.invented
                best = answer if answer.ranking else best
                requests = answer.requests[: self._lookups_left]
                if not (requests and self._lookups):
                    if best:
                        return best
                    raise Unusable("it held only requests, and no more are allowed")
                self._lookups_left -= len(requests)
                served = tuple(map(self._lookups.serve, requests))
                self.requested += served
                question = replace(question, requested=question.requested + served, complaint="")
            except (Unusable, TooLong, OverBudget) as failure:
                failures += isinstance(failure, Unusable)
                shrinks += isinstance(failure, TooLong)
                if (
                    failures > self._settings.retries
                    or shrinks > _MAX_SHRINKS
                    or isinstance(failure, OverBudget)
                ):
                    if not best:
                        raise
                    self._chat.warn(f"the model's answer from before its requests stands: {failure}")
                    return best
                if isinstance(failure, Unusable):
                    question = replace(question, complaint=f"{failure} (try {failures})")

    def _ask(self, question: Question, names: Collection[str], prompts: int) -> ModelRanking:
        chat, settings = self._chat, self._settings
        summaries = self._summaries_of(question.shown)
        schema = schema_for([each.name for each in question.shown], question.count, question.lookups)
        whole = write_prompt(question, summaries, settings, 1 << 30)
        least = min(size_of(write_prompt(question, summaries, settings, 0)) + _LEAST_CONTENT, size_of(whole))
        if least > chat.room:
            raise TooLong("the candidates' names and the task alone overfill the model's context")
        # Later prompts need their share. If even the least is too much, `ask` refuses it.
        share = chat.share(prompts, schema)
        prompt = write_prompt(question, summaries, settings, min(chat.room, max(share, least)))
        reply = chat.ask(prompt, schema, chat.answer_tokens)
        if prompt != whole:
            chat.warn(f"the prompt was cut to fit the {'budget' if share < chat.room else 'context'}")
        return read_answer(reply, names)

    def _summaries_of(self, shown: Sequence[Candidate]) -> dict[str, str]:
        wanted = shown if self._settings.shows("summaries") else ()
        return {each.file: self._summaries.of(each.file) for each in wanted}
