"""A confirmed failure that stands for its group."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace

from c4py.finding.cause import Affected, RootCause
from c4py.finding.signature import Signature
from harness.bench import Bench, open_bench
from harness.observation import Case, Observation, Verdict
from harness.stages.stage import Stage
from harness.target import Partner, Target
from targets.compilers.options import experimental_options


@dataclass(frozen=True)
class Origin:
    """The subject as the campaign drew it. Reduction leaves this alone."""

    source: str  # the name of the test before it was grown
    original: str  # its text
    grown: str = ""  # the grown test's text; empty if the test was not grown
    trace: str = ""  # the transforms' trace, as JSON
    flags: tuple[str, ...] = ()
    seed: int = 0
    job: int = 0


@dataclass(frozen=True)
class Finding:
    """``case`` fails as ``seen`` says, under ``target`` with ``flags`` added."""

    signature: Signature  # of its title and its id
    case: Case
    seen: Observation
    target: Target
    flags: tuple[str, ...]
    banner: str  # the compiler's version line
    architecture: str
    model: str  # a built-in model's name, or a cat file's absolute path
    origin: Origin
    baseline: str = ""  # a compiler that passes this test, if the campaign was given one
    reduced: bool = False
    #: More files for the folder, by name: the reproducer, a report.
    files: Mapping[str, str] = field(default_factory=dict)
    cause: RootCause | None = None  # None until it is measured
    stage: Stage | None = None
    affected: tuple[Affected, ...] = ()  # the other compilers that have the fault

    @property
    def title(self) -> str:
        return self.signature.title

    @property
    def kind(self) -> Verdict:
        return self.seen.verdict

    @property
    def id(self) -> str:
        return self.signature.id(self.kind)

    @property
    def cc(self) -> str:
        """The exact command, or those that are mixed."""
        return " + ".join(self.commands)

    @property
    def commands(self) -> list[str]:
        return commands_of(self.target, self.flags)

    @property
    def compiler(self) -> Affected:
        """The one that shows it."""
        return Affected(self.target.compilers, self.banner, self.architecture)

    @property
    def experimental(self) -> tuple[str, ...]:
        """The options of its commands that the compiler calls experimental or internal."""
        return tuple(dict.fromkeys(option for each in self.commands for option in experimental_options(each)))

    def bench(self) -> Bench:
        return open_bench(self.target).with_flags(self.flags)

    def with_reproducer(self, bench: Bench) -> "Finding":
        """Call this after any change to the test or the flags."""
        bench = bench.with_flags(self.flags)
        files = bench.reproducer(self.case, self.kind.at_compile_time)
        return replace(self, case=bench.own(self.case), files={**self.files, **files})


def commands_of(target: Target, flags: tuple[str, ...]) -> list[str]:
    """More than one if compilers are mixed."""
    return [each.text for each in (Partner(target.cc, flags), *target.partners)]
