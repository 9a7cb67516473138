"""The cases of a study of order bias: isolated now, or read from what was saved."""

import shlex
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from c4py.cli.output import Output
from c4py.triage.isolation import isolate_bug, isolate_finding
from c4py.triage.stored import open_finding
from c4py.triage.user_files import source_file_at
from isolate.coverage import open_meter
from isolate.failure import Failure
from isolate.isolation import Isolated, isolate_file
from isolate.judging.files import MAX_BYTES
from isolate.llm.bias.cases import BiasCase, case_from_json, make_case
from isolate.llm.dossier import FailureContext, context_of
from isolate.ranking.labelled import json_lines, parsed, read_bug
from isolate.ranking.results import Isolation, Rankings, SavedRanking
from isolate.settings import Level, Plan
from litmus.errors import InputError
from litmus.files import read_text
from litmus.records import convert
from targets.toolchains.record import installed_toolchains


@dataclass(frozen=True)
class CaseReader:
    plan: Plan
    level: Level | None
    labels: Sequence[str]
    count: int  # of candidates
    cc: str | None
    good: str | None
    program: Path | None  # of a saved ranking
    root: Path | None  # of a labelled set's tests
    output: Output

    def cases(self, paths: Sequence[Path]) -> Iterator[BiasCase]:
        """A bad file or line is reported, and does not stop the rest."""
        seen = set()
        for path in paths:
            try:
                for case in self._of_path(path):
                    if case.id in seen:
                        self.output.bad_file(path, InputError(f"the case {case.id!r} is given twice"))
                    else:
                        seen.add(case.id)
                        yield case
            except InputError as error:
                self.output.bad_file(path, error)

    def _of_path(self, path: Path) -> Iterator[BiasCase]:
        if source_file_at(path) or path.is_dir():
            yield self._case(str(path), self._isolated(path), self._labels(path))
            return
        for line, record in _records(path):
            try:
                yield self._of_record(record, path, line)
            except InputError as error:
                self.output.bad_file(path, InputError(str(error), str(path), line))

    def _isolated(self, path: Path) -> tuple[Failure, Isolated] | None:
        if not (file := source_file_at(path)):
            return isolate_finding(open_finding(path), self.plan)
        return isolate_file(file, self.cc, self.good, self.plan)

    def _case(self, id: str, found: tuple[Failure, Isolated] | None, labels: Sequence[str]) -> BiasCase:
        if not found:
            raise InputError("the failure does not show")
        failure, isolated = found
        meter = open_meter(isolated.toolchain) if isolated.toolchain else None
        context, level = context_of(isolated.isolation, failure, meter), self.level or Level.FUNCTION
        return make_case(id, isolated.isolation, context, meter, level, labels, self.count)

    def _labels(self, path: Path) -> Sequence[str]:
        if not self.labels:
            self.output.note(f"{path}: with no --faulty, the top of the ranking stands in for the fault")
        return self.labels

    def _of_record(self, record: object, path: Path, line: int) -> BiasCase:
        if isinstance(record, dict) and "bias_case" in record:
            return case_from_json(record)
        if isinstance(record, dict) and ("ranking" in record or "functions" in record):
            return self._of_ranking(convert(SavedRanking, record, "ranking"), path, line)
        if isinstance(record, dict) and "faulty_files" in record:
            bug = read_bug(record, self.root or path.parent, self.cc or "gcc")
            self.output.note(f"Isolating {bug.id}")
            return self._case(bug.id, isolate_bug(bug, self.plan), bug.labels(self.level or Level.FUNCTION))
        raise InputError("neither a labelled bug, a saved case nor a ranking")

    def _of_ranking(self, saved: SavedRanking, path: Path, line: int) -> BiasCase:
        level = self.level or Level.FUNCTION
        if saved.ranking:
            level = Level.FUNCTION if any(row.function for row in saved.ranking) else Level.FILE
            if self.level not in (None, level):
                raise InputError(f"it ranks {level}s; run `c4py isolate --level {self.level}`")
        try:
            command = shlex.split(saved.cc)
        except ValueError as error:
            raise InputError(f"the ranking is damaged: cc: {error}") from None
        rankings = dict.fromkeys(Level, Rankings(())) | {level: Rankings(saved.suspects(level))}
        isolation = Isolation(rankings, None, (), saved.guilty_pass, saved.stack, 0, (), 0)
        roots = {each.name: each.source for each in installed_toolchains()}
        roots |= {str(each.build): str(each.source) for each in self.plan.builds}
        root = roots.get(saved.toolchain or "", "")
        if not root:
            self.output.note(f"{path}: the compiler's source is not at hand, so the model sees only names")
        if not self.program:
            self.output.note(f"{path}: with no --program, the model does not see the failing program")
        program = read_text(self.program) if self.program else ""
        context = FailureContext("A compiler fails on a C program.", command, program, root)
        return make_case(f"{path}:{line}", isolation, context, None, level, self._labels(path), self.count)


def _records(path: Path) -> list[tuple[int, object]]:
    """One JSON value, or one a line. A line that is not JSON gives none."""
    text = read_text(path, MAX_BYTES)
    if (whole := parsed(text)) is not None:
        return [(1, whole)]
    records = list(json_lines(text))
    if all(record is None for _, record in records):
        raise InputError("the file holds no JSON, and is not a .c file")
    return records
