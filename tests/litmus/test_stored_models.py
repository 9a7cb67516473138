"""Models in the cache."""

import pytest

from litmus.cache import cache_dir
from litmus.cat import C_TAGS, stored
from litmus.cat.loader import MODELS
from litmus.cat.reading import read_model
from litmus.oracle.bytecode import axioms, compile_model


@pytest.fixture
def kept(tmp_path, monkeypatch):
    monkeypatch.setenv("C4PY_CACHE", str(tmp_path / "cache"))
    path, files = tmp_path / "my.cat", stored.Files()
    path.write_text('include "rc11.cat"\nlet rec far = po | far; far\nflag ~empty far & loc as near\n')
    model = read_model(str(path), C_TAGS, None, MODELS, files)
    stored.keep("key", model, files)
    return model


def test_a_model_comes_back_as_it_was(kept):
    found = stored.find("key")
    assert (found.name, found.digest, found.file) == (kept.name, kept.digest, kept.file)
    assert list(found.names) == list(kept.names)
    every = [tuple((check, True) for check in each.checks) for each in (found, kept)]
    assert compile_model(found, every[0]) == compile_model(kept, every[1])
    assert len(axioms(found)) == len(axioms(kept)) < len(kept.checks)
    assert stored.find("another") is None


@pytest.mark.parametrize("name", ["my.cat", "rc11.cat"], ids=["changed", "hides an included one"])
def test_a_file_makes_it_stale(kept, tmp_path, name):
    (tmp_path / name).write_text("acyclic po")
    assert stored.find("key") is None


def test_a_damaged_entry_is_passed_over(kept):
    (entry,) = cache_dir("cat").glob("model-*")
    for text in (entry.read_text().replace("UNION", "DIFFERENCE", 1), "[1, 2]", "{", ""):
        entry.write_text(text)
        assert stored.find("key") is None
