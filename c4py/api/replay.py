"""``replay``: reproduce a finding, or confirm its fix."""

import secrets
from dataclasses import dataclass, replace
from pathlib import Path

from c4py.api import arguments
from c4py.api.arguments import StrPath
from c4py.api.errors import environment_failures
from c4py.api.results import StateCount, Verdict
from c4py.api.settings import fresh_config
from c4py.api.triage_results import Replay
from c4py.config import Config
from c4py.finding.finding import Finding
from c4py.finding.folder import folder_of, load_record
from c4py.triage.retrial import effort_to_see, moved, retrial_of
from c4py.triage.stored import edit_warning, open_finding
from harness.judge import confirm
from harness.observation import Observation
from litmus.condition import sorted_states
from litmus.logs import state_object

_SECONDS = (5.0, 60.0)


def replay(
    path: StrPath,
    *,
    cc: str | None = None,
    time: float | None = None,
    on: str | None = None,
    config: StrPath | None = None,
) -> Replay:
    """Compile a finding's test again, perhaps with another ``cc``, and look for its failure."""
    folder = arguments.path("path", path, "a finding or the path of its folder")
    cc, on = arguments.optional(arguments.words, "cc", cc), arguments.optional(arguments.machine, "on", on)
    time = None if time is None else arguments.seconds(time)
    with environment_failures():
        return replay_finding(folder, cc, time, on, fresh_config(config)).result


@dataclass(frozen=True)
class Replayed:
    result: Replay
    finding: Finding
    seen: Observation
    banner: str  # of the compiler that was tried


def replay_finding(
    path: Path, cc: str | None, seconds: float | None, machine: str | None, config: Config
) -> Replayed:
    finding = open_finding(path)
    retrial = retrial_of(moved(finding, machine, config) if machine else finding, cc)
    bench = retrial.finding.bench()
    effort = effort_to_see(finding, *((seconds, seconds) if seconds else _SECONDS))
    seen = retrial.observe(replace(effort, seed=secrets.randbits(31)))
    if seen.verdict is not finding.kind:  # another compiler may be right to refuse the test
        seen = confirm(finding.case, seen, bench)
    test, counts = finding.case.test, seen.histogram
    result = Replay(
        id=load_record(folder_of(path)).id,
        test=test.name,
        cc=" + ".join(compiler.text for compiler in bench.compilers),
        verdict=Verdict(seen.verdict.plain),
        kind=seen.verdict.value if seen.verdict.failed else "",
        reproduced=seen.verdict is finding.kind,
        iterations=seen.iterations,
        seconds=round(seen.seconds, 3),
        states=tuple(
            StateCount(
                state=state_object(test.variables, each),
                count=counts[each],
                allowed=each not in seen.forbidden,
            )
            for each in sorted_states(counts)
        ),
        reason=seen.message,
        notes=tuple(filter(None, [edit_warning(finding, path)])),
    )
    return Replayed(result, finding, seen, bench.base.banner)
