"""A command loads only what it uses, since a user waits for every module before the first answer."""

import subprocess
import sys
from pathlib import Path

import pytest

TEST = str(Path(__file__).parents[2] / "examples/sb.litmus")
SELDOM_USED = [
    *(
        "c4py.filing.dossier",
        "harness.programs.exploring",
        "isolate.engine",
        "targets.ir",
        "targets.stepping",
    ),
    *("httpx", "jinja2", "lief", "numpy", "paramiko", "pydantic", "pygments", "pypcode", "tomlkit", "z3"),
]


def loaded_by(*arguments: str) -> set[str]:
    code = "import atexit, sys, c4py.cli; atexit.register(lambda: print(*sys.modules)); c4py.cli.main()"
    printed = subprocess.check_output([sys.executable, "-c", code, *arguments], text=True)
    return set(printed.splitlines()[-1].split())


@pytest.mark.parametrize(
    ("arguments", "unused"),
    [
        (["outcomes", TEST], ["capstone", "isolate", "litmus.emit", "rich", "targets", "transforms"]),
        (["check", TEST, "--cc", "gcc -O2"], ["c4py.campaign", "rich", "targets.arch.arm.isa", "transforms"]),
        (["fuzz", "--help"], ["capstone"]),
    ],
    ids=["outcomes", "check", "fuzz"],
)
def test_a_command_loads_nothing_that_it_does_not_use(need, arguments, unused):
    need("gcc")
    loaded = loaded_by(*arguments)
    assert f"c4py.cli.{arguments[0]}" in loaded
    assert loaded & {*SELDOM_USED, *unused} == set()
