"""What ordinary programs make a compiler execute. Code that most of them run is seldom at fault."""

import contextlib
import json
import math
import re
import shlex
import tempfile
import time
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from importlib import resources
from pathlib import Path
from typing import Any

from isolate.coverage.profile import Invocation, Meter, Profile
from litmus.cache import cache_dir
from targets.compilers.compiler import identify
from targets.compilers.options import options_of, words_of
from targets.machines.janitor import scratch_folder
from targets.memo import digest, remember
from targets.toolchains.record import SourceFunction

FORMAT = 1
#: The compiler's own tests of C, where its source has them, with how many of each are taken.
_SUITES = {
    "gcc/testsuite/gcc.c-torture/execute": 70,
    "gcc/testsuite/gcc.c-torture/compile": 30,
    "gcc/testsuite/gcc.dg/torture": 70,
    "gcc/testsuite/gcc.dg/tree-ssa": 30,
    "gcc/testsuite/gcc.dg/vect": 30,
    "gcc/testsuite/gcc.dg/ipa": 10,
}
_LEVELS = ("-O2", "-O3", "-O1", "-O2", "-O3", "-Os")
_MAX_BYTES = 4000
_SECONDS = 10.0
_OPTIONS = re.compile(r'dg-(?:additional-)?options "([^"]*)" *\}')
_TARGET = re.compile(r"--target=.*")
#: Stands for the share 1 in a profile, whose counts are whole numbers.
ALL = 10_000


class _Unfinished(Exception):
    """It holds the shares so far, which must not be remembered as the build's."""


def background(meter: Meter, flags: Sequence[str] = (), deadline: float = math.inf) -> tuple[Profile, bool]:
    """For each site, the share of ordinary compiles that ran it, out of `ALL`; and whether all were made.

    Each is made once for a build. What is left at the deadline falls to the next call.
    """
    if identify(meter.toolchain.cc).reads_ir:  # opt and llc have no usual pipeline, and take no C
        return Profile({}, {}), True
    target = [flag for flag in flags if _TARGET.fullmatch(flag)]
    target += [f"--target={flags[at + 1]}" for at, flag in enumerate(flags[:-1]) if flag == "-target"]
    # A compiler's identity includes its folders of headers, which change whenever a package is installed.
    cc = words_of(each for each in options_of(shlex.split(meter.toolchain.cc)) if each[0] != "-isystem")
    key = ("background", FORMAT, meter.toolchain.build, identify(cc).build, target)
    draft = cache_dir("background") / digest(*key)
    try:
        return _unpacked(remember(key, lambda: _survey(meter, target, deadline, draft))), True
    except _Unfinished as early:
        return _unpacked(early.args[0]), False


def ordinary_programs() -> list[str]:
    here = resources.files(__package__)
    return [
        path.read_text() for path in (here / "everyday.c", *sorted((here / "ordinary").iterdir(), key=str))
    ]


def _survey(meter: Meter, target: Sequence[str], deadline: float, draft: Path) -> list[Any]:
    tried, compiles, counts = _resumed(draft)
    functions = Counter(counts.functions)
    lines = defaultdict(Counter[int], {file: Counter(ran) for file, ran in counts.lines.items()})
    with tempfile.TemporaryDirectory(dir=scratch_folder()) as folder:
        for arguments in list(_compiles(Path(meter.toolchain.source)))[tried:]:
            if time.monotonic() > deadline:
                with contextlib.suppress(OSError):
                    draft.write_text(json.dumps([tried, compiles, _packed(functions, lines, ALL)]))
                raise _Unfinished(_packed(functions, lines, compiles))
            call = Invocation([*target, "-w", "-c", "-o", "test.o", *arguments], Path(folder), _SECONDS)
            done, profile = meter.measure(call)
            tried += 1
            if done.ok:
                compiles += 1
                functions.update(profile.functions.keys())
                for file, ran in profile.lines.items():
                    lines[file].update(ran.keys())
    draft.unlink(missing_ok=True)
    return _packed(functions, lines, compiles)


def _resumed(draft: Path) -> tuple[int, int, Profile]:
    """The compiles that were tried, those that worked, and their counts. A torn draft is as good as none."""
    try:
        tried, compiles, counts = json.loads(draft.read_bytes())
        return int(tried), int(compiles), _unpacked(counts)
    except (OSError, ValueError, TypeError, AttributeError):
        return 0, 0, Profile({}, {})


def _packed(
    functions: Mapping[SourceFunction, int], lines: Mapping[str, Mapping[int, int]], whole: int
) -> list[Any]:
    """As JSON, with each count as a share of ``whole``."""
    return [
        [[*function, count * ALL // whole] for function, count in functions.items()],
        {file: [list(ran), [count * ALL // whole for count in ran.values()]] for file, ran in lines.items()},
    ]


def _unpacked(packed: Sequence[Any]) -> Profile:
    functions, lines = packed
    return Profile(
        {SourceFunction(*function): share for *function, share in functions},
        {file: dict(zip(*columns, strict=True)) for file, columns in lines.items()},
    )


def _compiles(source: Path) -> Iterator[list[str]]:
    for program in sorted(map(str, resources.files(__package__).joinpath("ordinary").iterdir())):
        yield from ([level, program] for level in ("-O0", *dict.fromkeys(_LEVELS)))
    for suite, count in _SUITES.items():
        tests = [path for path in (source / suite).glob("*.c") if path.stat().st_size <= _MAX_BYTES]
        for number, test in enumerate(sorted(tests, key=lambda path: digest(path.name))[:count]):
            asked = shlex.split(" ".join(_OPTIONS.findall(test.read_text(errors="replace"))).replace("'", ""))
            harmless = (word for word in asked if re.match(r"-(O|m|std=|f(?!dump|plugin|profile))", word))
            yield ["-O3" if suite.endswith("vect") else _LEVELS[number % len(_LEVELS)], *harmless, str(test)]
