"""The record of how a test was grown, and its JSON form."""

import json
import re
from collections.abc import Iterable
from dataclasses import MISSING, asdict, dataclass, fields, replace
from typing import Any

from litmus.capabilities import Capabilities
from litmus.errors import InputError
from litmus.records import convert, parse_json
from transforms.grow.catalogue import CATALOGUE

#: Rises whenever an old trace would replay to another test.
VERSION = 1


def recorded(capabilities: Capabilities) -> Capabilities:
    """Only those that the transforms ask about, which a trace stores."""
    return _capabilities(_features(capabilities))


@dataclass(frozen=True)
class Step:
    """``anchors`` name where it acts: the first of them that exists and suits the transform."""

    number: int
    transform: str
    seed: int
    anchors: tuple[str, ...]


@dataclass(frozen=True)
class _Features:
    gnu: bool
    int128: bool
    narrow: bool = True
    any_size: bool = False
    atomic64: bool = True
    sync64: bool = True
    floats: bool = True
    thread_locals: bool = True
    varying_arrays: bool = True
    heap: bool = True


#: A trace holds these only where they differ. They are named as in ``Capabilities``.
_USUAL = {each.name: each.default for each in fields(_Features) if each.default is not MISSING}


def _features(can: Capabilities) -> _Features:
    return _Features(can.gnu_builtins, can.atomic128, **{name: getattr(can, name) for name in _USUAL})


def _capabilities(features: _Features) -> Capabilities:
    return Capabilities(features.gnu, features.int128, **{name: getattr(features, name) for name in _USUAL})


@dataclass(frozen=True)
class _Stored:
    version: int
    source: str
    features: _Features
    steps: list[Any]  # each is checked apart, so that an error can give its position


@dataclass(frozen=True)
class Trace:
    source: str  # the name of the test that was grown
    capabilities: Capabilities
    steps: tuple[Step, ...]

    @property
    def actions(self) -> list[str]:
        return [step.transform for step in self.steps]

    def keeping(self, steps: Iterable[Step]) -> "Trace":
        return replace(self, steps=tuple(steps))

    def to_json(self) -> dict[str, Any]:
        features = asdict(_features(self.capabilities))
        return {
            "version": VERSION,
            "source": self.source,
            "features": {name: value for name, value in features.items() if value != _USUAL.get(name)},
            "steps": [
                {"number": s.number, "transform": s.transform, "seed": s.seed, "anchors": list(s.anchors)}
                for s in self.steps
            ],
        }

    def dumps(self) -> str:
        """JSON with a line for each step, so that an editor can take steps out."""
        record = self.to_json()
        steps = ",\n".join(map(json.dumps, record.pop("steps")))
        return f'{json.dumps(record)[:-1]}, "steps": [\n{steps}\n]}}\n'

    @staticmethod
    def loads(text: str, file: str | None = None) -> "Trace":
        # Whoever deletes the last step's line leaves a comma after the one before.
        return Trace.from_json(parse_json(re.sub(r",(\s*\]\s*\}\s*)$", r"\1", text), file), file)

    @staticmethod
    def from_json(data: object, file: str | None = None) -> "Trace":
        """The inverse of ``to_json``, on the result of ``json.loads``."""
        if isinstance(data, dict) and (version := data.get("version", VERSION)) != VERSION:
            raise InputError(
                f"the trace has version {version!r:.20}; this c4py replays version {VERSION}", file
            )
        stored = convert(_Stored, data, "trace", file)
        steps: list[Step] = []
        for position, each in enumerate(stored.steps, 1):
            step = convert(Step, each, f"trace's step {position}", file)
            if step.transform not in CATALOGUE:
                raise InputError(f"step {position} names an unknown transform '{step.transform}'", file)
            if not step.anchors:
                raise InputError(f"step {position} has no anchor", file)
            if step.number <= (steps[-1].number if steps else 0):
                raise InputError(f"at step {position}: the numbers must rise, from 1 or more", file)
            steps.append(step)
        return Trace(stored.source, _capabilities(stored.features), tuple(steps))
