"""Try a finding again, perhaps with another compiler. A pass counts only if the failure could have shown."""

import re
import shlex
from collections.abc import Sequence
from dataclasses import dataclass, replace

from c4py.config import Config
from c4py.finding.finding import Finding
from c4py.quantities import plural
from harness.bench import Bench, open_bench
from harness.judge import confirm
from harness.observation import Case, Effort, Observation, Verdict
from litmus.errors import EnvironmentFailure, InputError
from litmus.unknown import Cause, Unknown
from targets.compilers.acceptance import complaints
from targets.compilers.compile import attempt
from targets.compilers.compiler import PROBE_SECONDS, TRIVIAL, Compiler, identify
from targets.compilers.diagnosis import Status
from targets.compilers.family import families
from targets.compilers.options import (
    TARGET,
    Option,
    not_overridden,
    options_of,
    program_and_options,
    setting_of,
    words_of,
)

_CHECK_SECONDS = 10.0
_LAST_LOOK_SECONDS = (0.5, 5.0)
#: A compiler runs for as long as this many sightings took, so chance lets a bad one pass once in e^20.
_SIGHTINGS = 20
#: A run says little unless it has as many iterations as this many sightings took.
_FEWEST_SIGHTINGS = 3
_IGNORED = re.compile(r"(?i)ignor|unknown|not supported|unrecogni[sz]ed|not (a )?recogni[sz]ed")


@dataclass(frozen=True)
class Retrial:
    original: Finding
    finding: Finding  # the same, with the command that is tried now
    refused: tuple[str, ...] = ()  # flags of the original that this command's compiler refuses or ignores

    def observe(self, effort: Effort) -> Observation:
        """``ok`` only if this compiler, on this machine, could have shown the failure."""
        bench = self.finding.bench()
        seen = observe_again(self.finding, bench, effort)
        doubt = self._doubt(bench.base, effort) if seen.verdict is Verdict.OK else None
        return seen.undecided(Unknown(Cause.UNCONFIRMED, doubt)) if doubt else seen

    def _doubt(self, compiler: Compiler, effort: Effort) -> str | None:
        architecture = self.original.architecture
        if architecture and compiler.arch.name != architecture:
            return f"the finding is for {architecture}, and {compiler.text} compiles for {compiler.arch}"
        if self.refused and not self._fails_without_refused(effort):
            return f"{compiler.text} does not take {shlex.join(self.refused)}, which the failure may need"
        return None

    def _fails_without_refused(self, effort: Effort) -> bool:
        original, refused = self.original, options_of(self.refused)
        program, _ = program_and_options(original.target.cc)
        kept = [option for option in _options_of(original) if option not in refused]
        try:
            bench = open_bench(replace(original.target, cc=shlex.join([*program, *words_of(kept)])))
            return observe_again(original, bench, effort).verdict is original.kind
        except (EnvironmentFailure, InputError):  # the finding's own compiler is gone
            return False


def retrial_of(finding: Finding, cc: str | None = None) -> Retrial:
    """``cc`` gets each of the finding's flags that it does not override. The old compiler may be gone."""
    if cc is None or cc in (finding.cc, finding.commands[0]):
        return Retrial(finding, finding)
    target = finding.target
    program, own = program_and_options(cc)
    family = None if target.family in families() else target.family
    inherited = not_overridden(_options_of(finding), own)

    def identified(options: Sequence[Option]) -> Compiler:
        return identify([*program, *words_of(options)], target.place(target.host), family)

    # A processor's name is valid only after the target that has it.
    targets = [option for option in (*inherited, *own) if setting_of(option) == TARGET]
    try:
        bare = identified(targets)
    except InputError:
        bare, inherited = identified([]), [option for option in inherited if option not in targets]
    others = [option for option in inherited if option not in targets]
    rejected, ignored = _refusals(bare, others)
    words = [*program, *words_of(option for option in inherited if option not in rejected), *words_of(own)]
    changed = replace(finding, target=replace(target, cc=shlex.join(words), family=family), flags=())
    return Retrial(finding, changed, tuple(words_of([*rejected, *ignored])))


def effort_to_see(failure: Finding, shortest: float, longest: float) -> Effort:
    """Enough to meet the failure again if it is there, within these bounds in seconds."""
    if failure.kind.at_compile_time:
        return Effort(iterations=1)
    seconds = _SIGHTINGS * failure.seen.seconds / max(1, failure.seen.hits)
    return Effort(seconds=min(longest, max(shortest, seconds)), stop_after=1)


def last_look(finding: Finding) -> Observation:
    """A reduction that saw no failure of the finding's kind has not yet shown that the test passes."""
    bench = finding.bench()
    seen = observe_again(finding, bench, effort_to_see(finding, *_LAST_LOOK_SECONDS))
    return confirm(finding.case, seen, bench)


def moved(finding: Finding, machine: str, config: Config) -> Finding:
    """To run on another machine. Its compiler moves too, unless that is a local one."""
    target = finding.target
    there = config.target(target.cc, machine, compile_there=target.host != "local")
    target = replace(target, host=there.host, machine=there.machine, ssh_config=there.ssh_config)
    return replace(finding, target=target)


def observe_again(finding: Finding, bench: Bench, effort: Effort) -> Observation:
    """Where a run shows nothing, the machine code decides. If it cannot, the run must have had a chance."""
    (seen,) = bench.observe([finding.case], effort)
    if seen.verdict is not Verdict.OK or not bench.target.runs or finding.kind.at_compile_time:
        return seen
    (checked,) = bench.reader().observe([finding.case], Effort(seconds=_CHECK_SECONDS))
    if checked.verdict is Verdict.FORBIDDEN:
        return replace(checked, message="No run showed it here, but the machine code allows it.")
    weakness = why_no_state_shows(finding.case, bench) or _too_short(seen, finding.seen)
    if checked.verdict is Verdict.OK or not weakness:
        return seen
    reason = f"{weakness}, and the machine code gives no answer: {checked.title or checked.message}"
    return seen.undecided(Unknown(Cause.MACHINE, reason))


def why_no_state_shows(case: Case, bench: Bench) -> str | None:
    """Why runs on this bench can miss a state however long they are, if they can."""
    threads = len(case.test.threads)
    if not bench.target.runs or threads < 2:
        return None
    facts = bench.machine.facts()
    if facts.emulated:
        return f"{bench.machine.name} runs one thread at a time"
    if facts.cores < threads:
        return f"{bench.machine.name} has {plural(facts.cores, 'usable core')} for {threads} threads"
    return None


def _too_short(seen: Observation, found: Observation) -> str | None:
    needed = _FEWEST_SIGHTINGS * found.iterations // max(1, found.hits)
    if seen.iterations >= needed:
        return None
    return f"{plural(seen.iterations, 'iteration')} are too few for so rare a failure (give more --time)"


def _options_of(finding: Finding) -> list[Option]:
    return [*program_and_options(finding.target.cc)[1], *options_of(finding.flags)]


def _refusals(compiler: Compiler, options: Sequence[Option]) -> tuple[list[Option], list[Option]]:
    """The options that are errors for this compiler, and those that it says it ignores."""
    rejected: list[Option] = []
    ignored: list[Option] = []
    if options and complaints(compiler, words_of(options)) is not None:
        for option in options:
            if attempt(compiler.with_flags(option), TRIVIAL, PROBE_SECONDS).status is Status.ERROR:
                rejected.append(option)
            elif _IGNORED.search(complaints(compiler, option) or ""):
                ignored.append(option)
            else:
                compiler = compiler.with_flags(option)  # a later option may depend on it
    return rejected, ignored
