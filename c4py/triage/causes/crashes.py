"""The cause of a compiler's crash, hang or error, as far as its own words tell it."""

import re

from c4py.finding.cause import RootCause
from c4py.triage.causes.known import lineage
from harness.bench import Bench
from harness.observation import Observation
from harness.stages.crashes import stage_of_crash
from harness.stages.stage import Part
from targets.compilers.diagnosis import HANG_TITLE

#: Any fault may end in these, so they tell none from another.
_WORDLESS = re.compile(rf"SIG\w+|Segmentation fault|Illegal instruction|Bus error|Aborted|crash|{HANG_TITLE}")
_GCC_BACK_END = "during RTL pass"
_DETAILS = (
    (r"(?i)(cannot select: |unable to \w+ instruction: )(?:[^=]* = )?(\w+).*", r"\1\2"),
    (r"(?i)(?<=atomicload)u?(min|max)\b|(?<=atomicrmw_)u?(min|max)\b", "MinMax"),
    (r"(?<![\w`])'[^']*'(?: \(aka '[^']*'\))?", "'_'"),
    (r"\b(?:v\d+)?[fis](?:8|16|32|64|80|128)\b", "T"),
    (r"(?<=\w\.c)c\b", ""),  # GCC's files were renamed
)


def gist(title: str) -> str:
    """Without operands and types. It is empty if the compiler said nothing of its own."""
    for pattern, replacement in _DETAILS:
        title = re.sub(pattern, replacement, title)
    return "" if _WORDLESS.fullmatch(title) else title


def is_signal(message: str) -> bool:
    """Whether it tells only where the compiler died, which for one fault may differ between builds."""
    return bool(_WORDLESS.match(message))


def crash_cause(seen: Observation, bench: Bench) -> RootCause:
    """It has no operations, which only a reduced test can tell."""
    stage = stage_of_crash(seen.message)
    in_back_end = (stage and stage.part is Part.BACK_END) or _GCC_BACK_END in seen.message
    return RootCause(seen.verdict, *lineage(bench), portable=not in_back_end, message=gist(seen.title))
