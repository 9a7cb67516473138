"""Finds the tests whose code has an instruction that an emulator is known to run wrongly."""

import functools
import re
import tomllib
from collections.abc import Iterable

from harness.stress.digest import functions_of
from targets.arch import Arch
from targets.machines.machine import Machine


def misrun(objects: Iterable[bytes], machine: Machine) -> dict[str, str]:
    """The name of one such instruction, by the prefix of each test's names."""
    facts = machine.facts()
    if not facts.emulated or not (patterns := _patterns(facts.arch)):
        return {}
    return {
        prefix: instruction
        for code in objects
        for prefix, _, text in functions_of(code)
        for instruction, pattern in patterns.items()
        if pattern.match(text)
    }


@functools.cache
def _patterns(arch: Arch) -> dict[str, re.Pattern[bytes]]:
    file = arch.folder / "misrun.toml"
    listed = tomllib.loads(file.read_text()) if file.is_file() else {}
    return {name: re.compile(pattern.encode(), re.DOTALL) for name, pattern in listed.items()}
