"""Tell a patch's failures from those that the compiler had before."""

from c4py.bench import Bench
from c4py.finding import Finding
from c4py.observation import Effort, Verdict

#: The baseline runs for as long as this many sightings took, so chance lets it pass about once in e^20.
_SIGHTINGS = 20
_SHORTEST, _LONGEST = 0.5, 5.0


def shared_with_baseline(failure: Finding, bench: Bench, cc: str) -> bool:
    """True unless the baseline compiler passes the very subject."""
    seen = failure.seen
    seconds = min(_LONGEST, max(_SHORTEST, _SIGHTINGS * seen.seconds / max(1, seen.hits)))
    effort = Effort(iterations=1) if failure.kind.at_compile_time else Effort(seconds=seconds, stop_after=1)
    baseline = bench.with_cc(cc).with_flags(failure.flags)
    (before,) = baseline.observe([failure.case], effort)
    if before.verdict is Verdict.COMPILE_ERROR and failure.kind is not Verdict.COMPILE_ERROR:
        # An older compiler may not know a flag that was drawn for the new one.
        levels = [flag for flag in failure.flags if flag.startswith("-O")]
        (before,) = baseline.with_flags(levels).observe([failure.case], effort)
    return before.verdict is not Verdict.OK
