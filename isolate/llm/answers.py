"""The JSON that the model must answer with, and its check against the real candidates."""

import json
import re
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from isolate.llm.chat import Schema
from isolate.llm.errors import ModelFailure
from isolate.llm.orderings import resolve
from isolate.llm.responses import Reply

TOP = 10
KINDS = ("source", "dump", "summary")
REASON = "one short sentence"  # as the task describes it, which small models copy
_MAX_STARTS = 200  # bounds the work on an answer that is all brackets


class Lookup(NamedTuple):
    kind: str
    name: str


@dataclass(frozen=True)
class ModelRanking:
    ranking: tuple[str, ...]  # real candidates only, each once
    invented: tuple[str, ...]
    requests: tuple[Lookup, ...]
    reason: str


class Unusable(ModelFailure):
    """Its message is also shown to the model, so that the next try differs."""


def schema_for(names: Sequence[str], count: int, lookups: int) -> Schema:
    count = min(count, len(names))
    fields: dict[str, object] = {
        "ranking": {"type": "array", "items": {"type": "string", "enum": list(names)}}
        | {"minItems": count, "maxItems": count},
        "reason": {"type": "string", "maxLength": 200},
    }
    if lookups:
        kind, name = {"type": "string", "enum": KINDS}, {"type": "string", "maxLength": 120}
        item = object_schema({"kind": kind, "name": name})
        fields["requests"] = {"type": "array", "items": item, "maxItems": lookups}
    return object_schema(fields)


def object_schema(fields: dict[str, object]) -> Schema:
    return {"type": "object", "properties": fields, "required": list(fields), "additionalProperties": False}


def json_values(text: str) -> Iterator[Any]:
    """The outermost arrays and objects in a text, which may also hold prose and code fences."""
    decoder, end = json.JSONDecoder(), 0
    for start, _ in zip(re.finditer(r"[{\[]", text), range(_MAX_STARTS), strict=False):
        if start.start() >= end:
            try:
                value, end = decoder.raw_decode(text, start.start())
            except (ValueError, RecursionError):
                continue
            yield value


def read_answer(reply: Reply, names: Collection[str]) -> ModelRanking:
    """The last ranking in the text counts, since earlier ones are drafts."""
    answers = []
    for value in json_values(reply.text):
        # What is left of a cut-off object may hold a whole list, but not the whole answer.
        whole = isinstance(value, dict) and ("ranking" in value or "requests" in value)
        if whole or not (reply.cut_off or '"ranking"' in reply.text):
            answers.append(_checked(value, names))
    if usable := [each for each in answers if each.ranking or each.requests]:
        return usable[-1]
    if reply.cut_off:
        raise Unusable("the answer was cut off at its length limit")
    if any(each.invented for each in answers):
        raise Unusable("the answer named none of the candidates")
    raise Unusable("the answer held no ranking in JSON")


def _checked(value: Any, names: Collection[str]) -> ModelRanking:
    fields = value if isinstance(value, dict) else {"ranking": value}
    found = {name: resolve(name, names) for name in _names(fields)}
    asked = fields.get("requests")
    requests = [
        Lookup(each["kind"], each["name"].strip())
        for each in (asked if isinstance(asked, list) else [])
        if isinstance(each, dict) and each.get("kind") in KINDS and isinstance(each.get("name"), str)
    ]
    return ModelRanking(
        ranking=tuple(dict.fromkeys(real[0] for real in found.values() if len(real) == 1)),
        invented=tuple(name for name, real in found.items() if len(real) != 1),
        requests=tuple(dict.fromkeys(requests)),
        reason=reason if isinstance(reason := fields.get("reason"), str) and reason != REASON else "",
    )


def _names(fields: dict[str, Any]) -> list[str]:
    """Where no schema binds them, models also write rows of objects, or a rank for each name."""
    lists = (value for key, value in fields.items() if isinstance(value, list) and key != "requests")
    ranking = fields.get("ranking", next(lists, fields))
    if isinstance(ranking, dict):
        ranks = {name: int(rank) for name, rank in ranking.items() if re.fullmatch("[0-9]{1,4}", str(rank))}
        return sorted(ranks, key=ranks.__getitem__)
    rows = (_name(row) for row in (ranking if isinstance(ranking, list) else []))
    return [row for row in rows if row]


def _name(row: Any) -> str:
    if isinstance(row, dict):
        parts = (row.get("file"), row.get("function") or row.get("name"))
        return ":".join(part for part in parts if isinstance(part, str))
    return row if isinstance(row, str) else ""
