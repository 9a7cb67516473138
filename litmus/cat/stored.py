"""Keep the terms of a model in the user's cache, for as long as its files and our code stay the same."""

import json
import os
from pathlib import Path
from typing import Any

from litmus.cache import cache_dir, fingerprint, save_json
from litmus.cat.terms import Check, Demand, Model, Op, Role, Term
from litmus.errors import InputError
from litmus.files import read_text


class Files:
    """Notes all that the reading of a model learns from the disk."""

    def __init__(self) -> None:
        self.texts: dict[str, str] = {}
        self.absent: list[str] = []

    def exists(self, path: str) -> bool:
        if not (found := os.path.isfile(path)):
            self.absent.append(path)
        return found

    def read(self, path: str) -> str:
        self.texts[path] = read_text(path)
        return self.texts[path]


def _path(key: str) -> Path:
    code = (path.read_bytes() for path in sorted(Path(__file__).parent.glob("*.py")))
    return cache_dir("cat") / f"model-{fingerprint(os.fsencode(key), *code)}.json"


def find(key: str) -> Model | None:
    """None if it is missing, stale or damaged."""
    try:
        checksum, text = json.loads(_path(key).read_bytes())
        if checksum != fingerprint(text.encode()):
            return None
        texts, absent, rows = json.loads(text)
        if any(map(os.path.isfile, absent)) or any(read_text(path) != texts[path] for path in texts):
            return None
    except (OSError, ValueError, TypeError, AttributeError, RecursionError, InputError):
        return None
    return _model(*rows)


def keep(key: str, model: Model, files: Files) -> None:
    text = json.dumps([files.texts, files.absent, _rows(model)])
    save_json(_path(key), [fingerprint(text.encode()), text])


def _rows(model: Model) -> list[object]:
    numbers: dict[Term, int] = {}
    terms: list[object] = []

    def number(term: Term) -> int:
        if term not in numbers:
            terms.append([term.op.name, term.is_set, list(map(number, term.args)), term.name])
            numbers[term] = len(terms) - 1
        return numbers[term]

    checks = [
        [each.name, each.role.name, each.demand.name, each.negated, number(each.term)]
        for each in model.checks
    ]
    fixpoints = [[[number(name), number(body)] for name, body in group] for group in model.fixpoints]
    names = {name: number(term) for name, term in model.names.items()}
    return [model.name, model.digest, model.file, terms, checks, fixpoints, names]


def _model(name: str, digest: str, file: str, rows: Any, checks: Any, fixpoints: Any, names: Any) -> Model:
    terms: list[Term] = []
    for op, is_set, args, label in rows:
        terms.append(Term(Op[op], is_set, tuple([terms[at] for at in args]), label))
    return Model(
        name,
        digest,
        tuple(
            Check(each, Role[role], Demand[demand], no, terms[at]) for each, role, demand, no, at in checks
        ),
        tuple(tuple((terms[own], terms[body]) for own, body in group) for group in fixpoints),
        {each: terms[at] for each, at in names.items()},
        file,
    )
