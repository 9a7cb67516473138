"""The page of a mutation trial: the kill matrix, kills against time, and every mutant's fate."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from c4py.campaign.mutation.results import METHODS, Result, Score, load_result, result_folders, stored_terms
from c4py.finding.folder import FINDINGS, TEST, listed
from c4py.report.page import render
from c4py.report.plots import count_plot
from litmus.errors import InputError
from litmus.files import read_text

#: What needs a reader's attention comes first.
_FATES = ("survived", "unknown", "killed", "equivalent")


@dataclass(frozen=True)
class Row:
    result: Result
    cc: str = ""
    test: str = ""


def read_rows(out: Path, complain: Callable[[Path, InputError], None]) -> list[Row]:
    rows = []
    for folder in result_folders(out):
        try:
            if result := load_result(folder):
                rows.append(Row(result))
                if result.kill:
                    finding = folder / FINDINGS / result.kill.finding
                    rows[-1] = Row(result, listed(finding).cc, read_text(finding / TEST))
        except InputError as error:
            complain(folder, error)
    return sorted(rows, key=lambda row: (_FATES.index(row.result.fate), row.result.mutant.id))


def mutants_page(out: Path, rows: list[Row]) -> str:
    terms, results = stored_terms(out), [row.result for row in rows]
    families: dict[str, list[Result]] = {}
    for result in sorted(results, key=lambda result: result.mutant.id):
        families.setdefault(result.mutant.family, []).append(result)
    groups = {name: members for name, members in families.items() if name} | {"All": results}
    times = [result.seconds for result in results if result.kill]
    longest = max((result.seconds for result in results), default=0)
    return render(
        "mutants.html.j2",
        [*map(str, terms.get("compiler") or ())],
        folder=out.absolute(),
        terms=terms,
        rows=rows,
        score=Score.of(results),
        families=families,
        matrix={name: (Score.of(members), _by_method(members)) for name, members in groups.items()},
        methods=METHODS,
        plot=count_plot("Kills", "kill", times, longest) if longest else None,
    )


def _by_method(results: list[Result]) -> list[int]:
    return [sum(bool(each.kill and each.kill.method == method) for each in results) for method in METHODS]
