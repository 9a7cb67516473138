"""Read the file in which ``tracer.c`` saves the counters of one process."""

import os
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from isolate.coverage.gcov_files import Counters
from isolate.coverage.profile import FRONT_END

#: By GCC's numbers for the types of pass.
_PREFIXES = ("tree", "rtl", "ipa", "ipa")


@dataclass
class Trace:
    objects: list[str] = field(default_factory=list)  # the paths of their counters
    stretches: list[tuple[str, Counters]] = field(default_factory=list)  # each with the pass that ends it
    frames: list[str] = field(default_factory=list)  # offsets in ``program``, innermost first
    program: str = ""


def read_trace(path: Path) -> Trace:
    """As far as it goes, if the process was killed."""
    trace = Trace()
    with path.open("rb") as stream:
        while (line := stream.readline()).endswith(b"\n"):
            kind, _, rest = os.fsdecode(line[:-1]).partition(" ")
            if kind == "O":
                trace.objects.append(rest)
            elif kind == "S":
                offset, _, trace.program = rest.partition(" ")
                trace.frames.append(offset)
            else:
                *numbers, name = rest.split(" ")
                rows, values, of_pass = map(int, numbers)
                if len(data := stream.read(rows + values)) < rows + values:
                    break
                words = np.frombuffer(data, np.int64)
                files, idents, checksums, lengths = words[: rows // 8].reshape(-1, 4).T
                title = FRONT_END if of_pass < 0 else f"{_PREFIXES[of_pass]}-{name}"
                trace.stretches.append(
                    (title, Counters(files, idents, checksums, lengths, words[rows // 8 :]))
                )
    return trace
