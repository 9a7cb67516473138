"""Tests to grow, and the oracle's judgement of a grown one."""

from functools import cache
from pathlib import Path

import pytest

from litmus.cat import load_model
from litmus.errors import InputError
from litmus.oracle import outcomes
from litmus.syntax import parse_test, read_test


@pytest.fixture(scope="session")
def samples():
    """By name. Each is there for a trap that its description names."""
    return {path.stem: read_test(path) for path in sorted(Path(__file__).with_name("samples").iterdir())}


@pytest.fixture(scope="session")
def judge():
    """``judge(original, grown)`` is "sound", "new state", "race" or "undecided". It rereads the text."""
    before = cache(lambda test, model: outcomes(test, load_model(model), 60))

    def verdict(original, grown, model="c11"):
        allowed = before(original, model)
        assert not allowed.racy and not allowed.unknown
        reread = parse_test(grown.text, grown.name)
        assert (reread.text, reread.condition) == (grown.text, original.condition)
        try:
            found = outcomes(reread, load_model(model), 10)
        except InputError as error:  # the original's own loops multiply what was added
            assert "over the limit" in error.cause
            return "undecided"
        if found.racy:
            return "race"
        if found.states - allowed.states:
            return "new state"
        assert found.states or found.unknown or not allowed.states, "the grown test never ends"
        return "undecided" if found.unknown else "sound"

    return verdict
