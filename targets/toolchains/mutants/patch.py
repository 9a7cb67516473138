"""Puts every mutant into the source at once. Text is only added, and never a line."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import combinations
from pathlib import Path

from litmus.errors import InputError
from targets.toolchains.mutants.locate import bodies, code_only, marked
from targets.toolchains.mutants.rule import Action, Mutant, Rule, Site


@dataclass(frozen=True)
class Wrap:
    """Text to put on both sides of a part of a file."""

    mutant: Mutant
    start: int
    end: int
    opening: str
    closing: str


def apply(rules: Iterable[Rule], source: Path) -> dict[str, str]:
    """The changed text of each file. One error names all the rules that do not fit."""
    sites: dict[str, list[tuple[Mutant, Site]]] = defaultdict(list)
    for rule in rules:
        for site in rule.sites:
            sites[site.file].append((rule.mutant, site))
    changed, faults = {}, []
    for file, here in sorted(sites.items()):
        try:
            text = (source / file).read_bytes().decode()
        except (OSError, UnicodeDecodeError) as error:
            cause = error.strerror if isinstance(error, OSError) else "not UTF-8"
            names = dict.fromkeys(mutant.name for mutant, _ in here)
            faults.append(f"{source / file}: rule {', '.join(names)}: {cause}")
            continue
        code, wraps = code_only(text), []
        for mutant, site in here:
            try:
                wraps += _wraps(code, mutant, site)
            except LookupError as error:
                faults.append(f"{source / file}: rule {mutant.name}: {error}")
        faults += (f"{source / file}: {fault}" for fault in _crossings(wraps))
        changed[file] = wrapped(text, wraps)
    if faults:
        raise InputError("\n".join(faults))
    return changed


def _wraps(code: str, mutant: Mutant, site: Site) -> list[Wrap]:
    overloads = list(bodies(code, site.function))
    if not overloads:
        raise LookupError(f"{site.function} is not defined here")
    spans = [span for body in overloads for span in marked(code, body, site.anchor)]
    if len(spans) != site.matches:
        raise LookupError(
            f"`{site.anchor}` matches {len(spans)} times in {site.function}, not {site.matches}"
        )
    return [Wrap(mutant, *span, *_sides(mutant.id, site)) for span in spans]


def _sides(number: int, site: Site) -> tuple[str, str]:
    chosen = f"({site.when}) && ::c4py::mutant({number})"
    match site.action:
        case Action.VALUE:
            return f" C4PY_VALUE({number}, ({site.when}), ({site.code}), (", "))"
        case Action.CALL:
            return f"({chosen} ? ({site.code}) : (", "))"
        case Action.INSTEAD:
            return f"if ({chosen}) {{ {site.code} }} else ", ""
        case Action.BEFORE:
            return f"if ({chosen}) {{ {site.code} }} ", ""


def _crossings(wraps: list[Wrap]) -> Iterator[str]:
    for first, second in combinations(sorted(wraps, key=lambda wrap: wrap.start), 2):
        if first.start < second.start < first.end < second.end:
            yield f"rules {first.mutant.name} and {second.mutant.name} overlap, and neither holds the other"


def wrapped(text: str, wraps: list[Wrap]) -> str:
    # Outermost first: added statements, then replaced ones, then expressions by length.
    nested = sorted(wraps, key=lambda w: (w.start, bool(w.closing), w.opening.endswith("else "), -w.end))
    additions = [(wrap.end, -depth, wrap.closing) for depth, wrap in enumerate(nested, 1)]
    additions += [(wrap.start, depth, wrap.opening) for depth, wrap in enumerate(nested, 1)]
    pieces, done = [], 0
    for offset, _, addition in sorted(additions):
        pieces += [text[done:offset], addition]
        done = offset
    return "".join(pieces) + text[done:]
