"""Find the plainest source that still shows a finding's fault, and try other compilers on it."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from enum import Enum, auto

from c4py.filing.code import SECONDS, Translation, translation_of
from c4py.filing.driver import Driver, driver_of
from c4py.filing.source import Source, harnessed_source, outlined_source, plain_source
from c4py.finding.finding import Finding
from harness.bench import Bench
from harness.check.builds import Mix
from harness.observation import Case, Effort, Verdict
from litmus.errors import EnvironmentFailure, InputError
from targets.compilers.batch import HANG_FACTOR
from targets.compilers.compile import Compiled, attempt
from targets.compilers.compiler import Compiler
from targets.compilers.diagnosis import Status
from targets.compilers.options import TARGET, program_and_options, setting_of

#: The hang was proved once, with the harness. Here each compiler that hangs costs this long.
_HANG_SECONDS = 2.0
_NO_LIBC = "-nostdlibinc"


class Way(Enum):
    """How a source is seen to fail."""

    COMPILING = auto()
    MODEL = auto()
    RUNNING = auto()


@dataclass(frozen=True)
class Trial:
    compiler: Compiler
    fails: bool | None  # None if it could not be judged, or fails in another way
    code: Translation | None = None
    compiled: Compiled | None = None


@dataclass(frozen=True)
class Reproducer:
    finding: Finding
    bench: Bench
    case: Case
    source: Source
    way: Way
    mix: Mix | None = None  # if the fault needs more than one compiler

    @property
    def driver(self) -> Driver | None:
        return driver_of(self.case, self.source, self.finding.seen)

    @property
    def seconds(self) -> float:
        """For one compile."""
        limit = HANG_FACTOR * self.finding.target.compile_seconds
        return min(limit, _HANG_SECONDS) if self.finding.kind is Verdict.COMPILER_TIMEOUT else limit

    def command(self, compiler: Compiler) -> Compiler:
        """Clang's <stdatomic.h> turns to the host's libc, which has no headers for another target."""
        crosses = TARGET in map(setting_of, program_and_options(compiler.command)[1])
        includes = self.source.calls and "#include" in self.source.text()
        needed = crosses and includes and compiler.family.llvm and not compiler.cxx
        return compiler.with_flags([_NO_LIBC]) if needed and _NO_LIBC not in compiler.command else compiler

    def attempt(self, compiler: Compiler) -> Trial:
        try:
            if self.way is Way.COMPILING:
                return self._compile(compiler)
            if self.way is Way.MODEL:
                return self._explore([compiler], Mix((0,) * len(self.case.test.threads)))
            return Trial(compiler, self.driver.fails(compiler, self.bench.machine) if self.driver else None)
        except (EnvironmentFailure, InputError):
            return Trial(compiler, None)

    def own_trial(self) -> Trial:
        if self.mix:
            return self._explore(self.bench.compilers, self.mix)
        trial = self.attempt(self.bench.compiler)
        is_another = trial.compiled and trial.compiled.title != self.finding.seen.title
        return replace(trial, fails=None) if is_another and self.finding.seen.title else trial

    def assembly(self, compiler: Compiler, number: int = 0) -> str:
        """Empty if there is none, as with ``-flto``."""
        compiled = attempt(self.command(compiler), self.source.text(number), self.seconds, assembly=True)
        return compiled.output.decode(errors="replace")

    def _compile(self, compiler: Compiler) -> Trial:
        given = self.command(compiler)
        if compiler != self.bench.compiler and compiler.family.quick_crash:
            given = replace(given, command=("env", compiler.family.quick_crash, *given.command))
        compiled = attempt(given, self.source.text(), self.seconds)
        same = compiled.status.value == self.finding.kind.value
        # Another release may refuse a flag, so only its own words show that it refuses the source.
        if same and compiled.status is Status.ERROR and compiled.title != self.finding.seen.title:
            same = False
        return Trial(compiler, same or (False if compiled.status is Status.OK else None), compiled=compiled)

    def _explore(self, compilers: Sequence[Compiler], mix: Mix) -> Trial:
        objects = [
            attempt(self.command(each), self.source.text(number), self.seconds).output
            for number, each in enumerate(compilers)
        ]
        if not all(objects):
            return Trial(compilers[0], None)
        code = translation_of(self.case, self.source, compilers, objects, mix)
        return Trial(compilers[0], code.fails, code)


def reproduce(finding: Finding, bench: Bench) -> tuple[Reproducer, Trial] | None:
    """None if the fault does not show again."""
    for reproducer in _candidates(finding, bench):
        if (trial := reproducer.own_trial()).fails:
            return reproducer, trial
    return None


def _candidates(finding: Finding, bench: Bench) -> Iterator[Reproducer]:
    case, arch = bench.own(finding.case), bench.compiler.arch
    returning, storing = (plain_source(case.test, arch.layout, each) for each in (True, False))
    plain = [returning] if returning.calls == storing.calls else [returning, storing]
    harnessed = harnessed_source(case.test, arch.layout)
    if bench.partners:
        (checked,) = bench.check([case], Effort(seconds=SECONDS, mixes=None))
        if mix := checked.witness:
            for source in [outlined_source(case.test, arch.layout)] if mix.operations else plain:
                yield Reproducer(finding, bench, case, source, Way.MODEL, mix)
        return
    if finding.kind.at_compile_time:
        ways = [(source, Way.COMPILING) for source in (*plain, harnessed)]
    else:
        is_checked = finding.kind is Verdict.FORBIDDEN and arch.checked
        ways = [(source, Way.MODEL) for source in plain if is_checked]
        ways += [(returning, Way.RUNNING)] if finding.target.runs else []
        ways += [(harnessed, Way.MODEL)] if is_checked else []
    yield from (Reproducer(finding, bench, case, source, way) for source, way in ways)
