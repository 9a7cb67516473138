"""``finding.json``, which holds all of a finding but its files."""

import functools
import json
import math
from collections.abc import Mapping
from dataclasses import asdict, dataclass, replace
from typing import Any, TypeVar

from c4py.finding.cause import Affected, RootCause
from c4py.finding.finding import Finding, Origin
from c4py.finding.signature import Signature, signature_of_title
from harness.observation import Case, Observation, Verdict
from harness.programs.program import SUFFIXES, WholeProgram, program_of
from harness.stages.stage import Stage
from harness.target import Target
from litmus.cat import load_model
from litmus.condition import State, Value, sorted_states
from litmus.data_layout import LP64, DataLayout
from litmus.errors import InputError
from litmus.explain.gaps import follows_orders
from litmus.language import Language
from litmus.logs import state_object
from litmus.records import convert, parse_record
from litmus.syntax import parse_test
from litmus.test import Test
from targets.compilers.family import define_family

VERSION = 1


@dataclass(frozen=True)
class SeenState:
    state: dict[str, Value]
    count: int
    allowed: bool


@dataclass(frozen=True, kw_only=True)
class Record:
    """Its fields are the file's keys. Reading one does not parse the test, so thousands are quick to read."""

    version: int = VERSION
    id: str  # it stays when a reduction changes the title
    kind: Verdict
    title: str
    group: Signature | None = None  # the first release wrote none
    cause: RootCause | None = None
    stage: Stage | None = None
    affected: tuple[Affected, ...] = ()
    cc: str
    compiler_version: str
    architecture: str
    target_name: str
    target: Target
    flags: tuple[str, ...]
    experimental: tuple[str, ...] = ()  # follows from the commands; the first release wrote none
    model: str
    baseline: str
    reduced: bool
    test: str
    text: str
    program: str = ""  # if the text is a whole program, the ending of its file's name
    cxx: int = 0  # the year of the C++ standard for which ``allowed`` holds; 0 for C
    layout: DataLayout | None = None  # and the data layout, unless that is LP64
    waits: bool
    allowed: tuple[dict[str, Value], ...]
    states: tuple[SeenState, ...]
    iterations: int
    seconds: float
    message: str
    signature: str  # the stable line of ``message``
    origin: Origin
    files: tuple[str, ...] = ()
    digests: dict[str, str] | None = None  # of the files as c4py wrote them; the first release wrote none

    def group_signature(self) -> Signature:
        """It always prints as the title, on which suppressions and the store depend."""
        if self.group and self.group.title == self.title:
            return self.group
        return signature_of_title(self.title, self.target.compilers, has_terms=not self.kind.at_compile_time)


@dataclass(frozen=True, kw_only=True)
class _WithFiles(Record):
    contents: dict[str, str]


R = TypeVar("R", bound=Record)


def to_record(finding: Finding) -> Record:
    case, seen = finding.case, finding.seen
    named = functools.partial(state_object, case.test.variables)
    return Record(
        id=finding.id,
        kind=finding.kind,
        title=finding.title,
        group=finding.signature,
        cause=finding.cause,
        stage=finding.stage,
        affected=finding.affected,
        cc=finding.cc,
        compiler_version=finding.banner,
        architecture=finding.architecture,
        target_name=finding.target.name,
        target=finding.target,
        flags=finding.flags,
        experimental=finding.experimental,
        model=finding.model,
        baseline=finding.baseline,
        reduced=finding.reduced,
        test=case.test.name,
        text=case.test.text,
        program=case.test.suffix if isinstance(case.test, WholeProgram) else "",
        cxx=case.test.language.cxx,
        layout=None if case.test.layout == LP64 else case.test.layout,
        waits=case.waits,
        allowed=tuple(map(named, sorted_states(case.allowed))),
        states=tuple(
            SeenState(named(state), seen.histogram[state], state not in seen.forbidden)
            for state in sorted_states(seen.histogram)
        ),
        iterations=seen.iterations,
        seconds=seen.seconds,
        message=seen.message,
        signature=seen.title,
        origin=finding.origin,
        files=tuple(sorted(finding.files)),
    )


def from_record(record: Record, file: str, files: Mapping[str, str]) -> Finding:
    try:
        test = _test_of(record, file)
    except InputError as error:  # its line is one of the test, and not of the file
        where = f", line {error.line}" if error.line else ""
        raise _damaged(f"text{where}: {error.cause}", file) from None

    def state(values: Mapping[str, Value]) -> State:
        if missing := [variable for variable in test.variables if variable not in values]:
            raise _damaged(f"a state has no value for {missing[0]}", file)
        return tuple(values[variable] for variable in test.variables)

    seen = Observation(
        record.kind,
        {state(row.state): row.count for row in record.states},
        frozenset(state(row.state) for row in record.states if not row.allowed),
        record.iterations,
        record.seconds,
        record.message,
        record.signature,
    )
    return Finding(
        record.group_signature(),
        Case(
            test,
            frozenset(map(state, record.allowed)),
            record.waits,
            _follows_orders(record.model),
            record.model,
        ),
        seen,
        record.target,
        record.flags,
        record.compiler_version,
        record.architecture,
        record.model,
        record.origin,
        record.baseline,
        record.reduced,
        files,
        record.cause,
        record.stage,
        record.affected,
    )


def _test_of(record: Record, file: str) -> Test:
    if record.program:
        return program_of(record.test, record.text, record.program)
    test = parse_test(record.text, file, record.layout or LP64, stored=True)
    return replace(test, language=Language(record.cxx))


def read_record(text: str, file: str) -> Record:
    return _read(Record, text, file)


def pack(finding: Finding) -> str:
    """The record with the text of its files, as the store keeps a failure that awaits triage."""
    return json.dumps({**asdict(to_record(finding)), "contents": finding.files})


def unpack(text: str, file: str) -> Finding:
    record = _read(_WithFiles, text, file)
    return from_record(record, file, record.contents)


def _read(kind: type[R], text: str, file: str) -> R:
    record = convert(kind, parse_record(text, "finding", VERSION, file), "finding", file)
    sound = {
        "kind must be a failure": record.kind.failed,
        f"program must be one of {', '.join(SUFFIXES)}": record.program in ("", *SUFFIXES),
        "iterations must not be negative": record.iterations >= 0,
        "states.count must not be negative": all(row.count >= 0 for row in record.states),
        "seconds must be finite and not negative": 0 <= record.seconds < math.inf,
        "target.compile_seconds must be finite and above 0": 0 < record.target.compile_seconds < math.inf,
    }
    if broken := [rule for rule, holds in sound.items() if not holds]:
        raise _damaged(broken[0], file)
    if record.target.family:
        values: dict[str, Any] = asdict(record.target.family)
        try:
            define_family(values.pop("name"), values)
        except InputError as error:
            raise _damaged(error.cause, file) from None
    return record


def _damaged(cause: str, file: str) -> InputError:
    return InputError(f"the finding is damaged: {cause}", file)


@functools.cache
def _follows_orders(model: str) -> bool:
    try:
        return follows_orders(load_model(model))
    except InputError:  # what needs the model reports this
        return False
