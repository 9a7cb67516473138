"""Find a model by its name or its file, and make each ``Model`` once."""

import os
from functools import cache
from pathlib import Path

from litmus.cat import stored
from litmus.cat.terms import C_TAGS, Model
from litmus.errors import InputError

MODELS = Path(__file__).parents[1] / "models"
#: The models under here are c4py's own, which most commands load.
_INSTALLED = Path(__file__).parents[2]


def built_in_models() -> list[str]:
    return list(_built_in())


@cache
def _built_in() -> dict[str, str]:
    return {path.stem: str(path) for path in sorted(MODELS.glob("*.cat"))}


def load_model(name_or_path: str | Path, tags: frozenset[str] = C_TAGS, names: Path | None = None) -> Model:
    """A built-in model by name, or a cat file. ``tags`` are the sets that events carry besides the base ones.

    With ``names``, it is a processor's model that may use herd7's names. That file, if it exists, defines
    those of its architecture.

    A process reads each model once, and again only if the file has changed.
    """
    given = str(name_or_path)
    if isinstance(name_or_path, str) and given in _built_in():
        return _load(_built_in()[given], frozenset(tags), names, ())
    try:
        status = os.stat(given)
    except (OSError, ValueError):
        known = ", ".join(built_in_models())
        raise InputError(f"no such model file; the built-in models are {known}", given) from None
    return _load(given, frozenset(tags), names, (status.st_ino, status.st_mtime_ns, status.st_size))


@cache
def _load(file: str, tags: frozenset[str], names: Path | None, _version: tuple[int, ...]) -> Model:
    key = repr((file, sorted(tags), str(names))) if Path(file).is_relative_to(_INSTALLED) else None
    if key and (model := stored.find(key)):
        return model
    from litmus.cat.reading import read_model  # its parser takes longer to load than a small test to solve

    files = stored.Files()
    model = read_model(file, tags, names, MODELS, files)
    if key:
        stored.keep(key, model, files)
    return model
