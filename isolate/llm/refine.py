"""Let a language model raise rows of an isolation. If it fails or wavers, the ranking is unchanged."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import zip_longest

from isolate.coverage.profile import Meter
from isolate.failure import Failure
from isolate.llm.agreement import ORDERS, REACH, Agreement, agree, finalists_of
from isolate.llm.answers import Unusable
from isolate.llm.chat import Chat
from isolate.llm.dossier import Dossier, assemble, context_of
from isolate.llm.errors import ModelFailure
from isolate.llm.lookups import Lookups
from isolate.llm.orderings import Orderer, arranged, matching, name_of, read_order
from isolate.llm.prompt import Question
from isolate.llm.ranker import Ranker
from isolate.llm.settings import Settings
from isolate.llm.summaries import Summaries
from isolate.llm.usage import Usage
from isolate.ranking.results import Isolation, ModelReport, Rankings, Suspect
from isolate.settings import Level


@dataclass(frozen=True)
class Refinement:
    isolation: Isolation  # with the new ranking as its fused one, and the warnings among its notes
    settings: Settings = field(repr=False)
    applied: bool = False  # its answers were weighed, though they may have moved nothing
    model: str = ""
    usage: Usage = field(default_factory=Usage)
    warnings: tuple[str, ...] = ()
    reason: str = ""  # the model's own words
    looked_up: tuple[str, ...] = ()
    agreement: Agreement = field(default_factory=Agreement)

    def report(self, level: Level) -> ModelReport:
        return ModelReport(
            self.applied,
            self.settings.server,
            self.model,
            **vars(self.usage),
            cost=self.usage.cost(self.settings),
            warnings=self.warnings,
            reason=self.reason,
            looked_up=self.looked_up,
            level=level,
            summary=self.describe(),
        )

    def describe(self) -> str:
        """One line for the user."""
        return (
            f"Language model {self.model or self.settings.server}: {self.usage.describe(self.settings)}."
            + (f" It asked for {', '.join(self.looked_up)}." if self.looked_up else "")
            + (f" It moved no row: {self.agreement.doubt}." if self.agreement.doubt else "")
            + (f" It says: {self.reason}" if self.reason else "")
        )


def refine(
    isolation: Isolation, failure: Failure, meter: Meter | None, level: Level, settings: Settings
) -> Refinement:
    """Only a bad order file raises, as `InputError`."""
    result, rankings = Refinement(isolation, settings), isolation.rankings[level]
    names, warnings = _shortlist(Orderer(rankings, isolation.profile, meter), rankings, level, settings)
    if len(names) < 2:
        return _warned(result, ["the language model was not asked, since there are not two suspects to rank"])
    context, ranked = context_of(isolation, failure, meter), list(dict.fromkeys(map(name_of, rankings.fused)))
    try:
        with Chat(settings) as chat:
            summaries = Summaries(chat, context.root)
            lookups = Lookups(isolation, failure, context.root, summaries)
            ranker, again = Ranker(chat, settings, summaries, lookups), Ranker(chat, settings, summaries)
            segment, also = (settings.segment, []) if level is Level.FUNCTION else (len(ranked), ranked)
            try:
                dossier = assemble(isolation, context, level, names)
                first = ranker.rank(Question(dossier, dossier.candidates), segment, also, later=2 * ORDERS)
                finalists = assemble(isolation, context, level, finalists_of(ranked, first))
                ask = partial(_ask_again, again, finalists, tuple(ranker.requested), segment)
                agreement = agree(ranked, first, ask, settings.seed)
            finally:
                result = replace(result, model=chat.model, usage=chat.usage, looked_up=tuple(lookups.served))
    except ModelFailure as error:
        return _warned(result, [f"the ranking stands without the language model, which failed: {error}"])
    warnings += chat.warnings
    if ranker.narrowed or again.narrowed:
        warnings.append("the segments were made smaller, to fit the model's context")
    if ranker.invented:
        invented = chat.endpoint.redact(", ".join(dict.fromkeys(ranker.invented)), 150)
        warnings.append(f"the model named what is not a candidate, which was dropped: {invented}")
    raised = {**isolation.rankings, level: replace(rankings, fused=_raised(rankings.fused, agreement.places))}
    result = replace(result, isolation=replace(isolation, rankings=raised), applied=True, agreement=agreement)
    return _warned(replace(result, reason=chat.endpoint.redact(ranker.reason)), warnings)


def _ask_again(
    ranker: Ranker,
    dossier: Dossier,
    requested: tuple[tuple[str, str], ...],
    segment: int,
    order: Sequence[str],
    with_failure: bool,
    later: int,
) -> list[str]:
    """No answer is an answer too: without the failure, a model may well decline."""
    if not with_failure:
        dossier, requested = dossier.without_failure(), ()
    shown = tuple(sorted(dossier.candidates, key=lambda each: order.index(each.name)))
    try:
        return ranker.rank(Question(dossier, shown, count=REACH, requested=requested), segment, later=later)
    except Unusable:
        return []


def _shortlist(
    orderer: Orderer, rankings: Rankings, level: Level, settings: Settings
) -> tuple[list[str], list[str]]:
    """The candidates in the order in which they are shown, and warnings."""
    ranked, warnings = list(dict.fromkeys(map(name_of, rankings.fused))), []
    names = ranked[: settings.candidates]
    if level is Level.FILE and not settings.shows("evidence"):
        # Neither the choice of files nor their order may reveal the ranking that was left out.
        shown = {"test-coverage": rankings.test_coverage, "execution-coverage": rankings.execution_coverage}
        rows = zip_longest(*(rows for part, rows in shown.items() if settings.shows(part)))
        known = set(ranked)
        merged = dict.fromkeys(each.file for row in rows for each in row if each and each.file in known)
        names = sorted(list(merged)[: settings.candidates] or names)
    if settings.order != "fused":
        ordered = orderer.order(settings.order, names, settings.seed)
        if ordered is None:
            warnings.append(f"this build does not tell what the order {settings.order!r} needs")
        names = ordered or names
    if settings.order_file:
        first = matching(read_order(settings.order_file), ranked, settings.candidates)
        if not first:
            warnings.append(f"{settings.order_file} names no {level.value} of the ranking")
        chosen = list(dict.fromkeys([*first, *arranged(names, ranked)]))[: settings.candidates]
        names = arranged(chosen, [*first, *names])
    return names, warnings


def _raised(ranking: Sequence[Suspect], places: Mapping[str, int]) -> tuple[Suspect, ...]:
    """The model gives no scores, so a row gets one between those of its new neighbours."""
    rows, at = list(ranking), -1
    for name in sorted(places, key=places.__getitem__):
        was = list(map(name_of, rows)).index(name)
        at = max(at + 1, places[name] - 1)  # two that share a place follow each other
        if at < was:
            row, below = rows.pop(was), rows[at].score
            score = (rows[at - 1].score + below) / 2 if at else below + 1
            said = f"the model ranks it {places[name]} or better in every order (was {was + 1})"
            rows.insert(at, replace(row, score=score, evidence=(said, *row.evidence)))
    return tuple(rows)


def _warned(result: Refinement, warnings: Sequence[str]) -> Refinement:
    isolation = replace(result.isolation, notes=(*result.isolation.notes, *warnings))
    return replace(result, isolation=isolation, warnings=tuple(warnings))
