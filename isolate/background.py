"""What ordinary programs make a compiler execute. Code that most of them run is seldom at fault."""

import re
import shlex
import tempfile
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from importlib import resources
from pathlib import Path
from typing import Any

from isolate.coverage.profile import Function, Meter, Profile
from targets import identify
from targets.memo import digest, remember
from targets.process import scratch_folder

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


def background(meter: Meter, flags: Sequence[str] = ()) -> Profile:
    """For each site, the share of ordinary compiles that ran it, out of `ALL`. Measured once a build."""
    target = [flag for flag in flags if _TARGET.fullmatch(flag)]
    target += [f"--target={flags[at + 1]}" for at, flag in enumerate(flags[:-1]) if flag == "-target"]
    key = ("background", FORMAT, meter.toolchain.build, identify(meter.toolchain.cc).build, target)
    functions, lines = remember(key, lambda: _survey(meter, target))
    return Profile(
        {Function(*function): share for *function, share in functions},
        {file: dict(zip(*columns, strict=True)) for file, columns in lines.items()},
    )


def ordinary_programs() -> list[str]:
    here = resources.files(__package__)
    return [
        path.read_text() for path in (here / "everyday.c", *sorted((here / "ordinary").iterdir(), key=str))
    ]


def _survey(meter: Meter, target: Sequence[str]) -> list[Any]:
    functions: Counter[Function] = Counter()
    lines: dict[str, Counter[int]] = defaultdict(Counter)
    compiles = 0
    with tempfile.TemporaryDirectory(dir=scratch_folder()) as folder:
        for arguments in _compiles(Path(meter.toolchain.source)):
            done, profile = meter.measure(
                [*target, "-w", "-c", "-o", "test.o", *arguments], Path(folder), _SECONDS
            )
            if done.ok:
                compiles += 1
                functions.update(profile.functions.keys())
                for file, ran in profile.lines.items():
                    lines[file].update(ran.keys())
    return [
        [[*function, count * ALL // compiles] for function, count in functions.items()],
        {
            file: [list(ran), [count * ALL // compiles for count in ran.values()]]
            for file, ran in lines.items()
        },
    ]


def _compiles(source: Path) -> Iterator[list[str]]:
    for program in sorted(map(str, resources.files(__package__).joinpath("ordinary").iterdir())):
        yield from ([level, program] for level in ("-O0", *dict.fromkeys(_LEVELS)))
    for suite, count in _SUITES.items():
        tests = [path for path in (source / suite).glob("*.c") if path.stat().st_size <= _MAX_BYTES]
        for number, test in enumerate(sorted(tests, key=lambda path: digest(path.name))[:count]):
            asked = shlex.split(" ".join(_OPTIONS.findall(test.read_text(errors="replace"))).replace("'", ""))
            harmless = (word for word in asked if re.match(r"-(O|m|std=|f(?!dump|plugin|profile))", word))
            yield ["-O3" if suite.endswith("vect") else _LEVELS[number % len(_LEVELS)], *harmless, str(test)]
