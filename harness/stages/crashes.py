"""Read the stage of a crash from LLVM's stack dump."""

import re

from harness.stages.stage import Part, Stage
from targets.compilers.diagnosis import crash_frames

_ENTRY = re.compile(r"^\d+\.\t(?!Program arguments)(.*)", re.MULTILINE)
#: The code generator's pass manager puts a pass's name in single quotes, and the optimiser's in double ones.
_PASS = re.compile(r"""Running pass (?:'(.+?)' on|"([^"<(]+)[^"]*" on)""")
_PASS_FRAME = re.compile(r"(?:llvm::)?(\w+Pass)::run")
_MANAGER = re.compile(r"Pass Manager|^(module|cgscc|devirt|function|loop(-mssa)?)$")
_OPTIMISING = re.compile(r"Optimizer|Per-\w+ optimization")
_NOTE = "the compiler's stack dump names it"


def stage_of_crash(messages: str) -> Stage | None:
    """None if there is no dump, or it does not tell."""
    entries = _ENTRY.findall(messages)
    passes = [found for entry in entries if (found := _PASS.match(entry))]
    named = [name for each in passes if not _MANAGER.search(name := each[1] or each[2])]
    if "Code generation" in entries or any(each[1] for each in passes):
        return Stage(Part.BACK_END, named[-1] if named else "", note=_NOTE)
    # Before release 20, only the frames name a pass of the optimiser.
    framed = [found[1] for frame in crash_frames(messages) if (found := _PASS_FRAME.fullmatch(frame))]
    if passes or framed or any(map(_OPTIMISING.match, entries)):
        return Stage(Part.OPTIMISER, next(iter([*reversed(named), *framed]), ""), note=_NOTE)
    return Stage(Part.FRONT_END, note=_NOTE) if entries else None
