"""Grow a test step by step, and replay the steps."""

import re
from collections.abc import Mapping
from dataclasses import dataclass

from litmus.capabilities import Capabilities
from litmus.errors import InputError
from litmus.test import Test
from transforms.grow.catalogue import CATALOGUE, Transform, Where
from transforms.grow.edit import Edit
from transforms.grow.intake import take_in
from transforms.grow.rng import Rng, digest
from transforms.grow.state import Access, GrowingTest, Site
from transforms.grow.swarm import Swarm, resolve_weights
from transforms.grow.trace import Step, Trace, recorded

_DEFAULT = Capabilities()


@dataclass(frozen=True)
class Grown:
    test: Test
    trace: Trace


def grow(
    source: Test,
    seed: int,
    steps: int = 100,
    weights: Mapping[str, float] | None = None,
    capabilities: Capabilities = _DEFAULT,
) -> Grown:
    """Apply ``steps`` random transforms, or fewer if none applies. The result has no new state.

    ``weights`` scales the default weight of a transform, a family or ``"*"``; 0 turns it off.
    """
    if steps < 0:
        raise InputError(f"the number of steps cannot be negative: {steps}")
    capabilities = recorded(capabilities)
    resolved = resolve_weights(weights, capabilities)
    test = take_in(source, capabilities)
    rng = Rng(digest(f"{seed} {source.name}"))
    swarm = Swarm(test, rng, resolved)
    made: list[Step] = []
    while len(made) < steps and (drawn := swarm.draw()):
        transform, anchor = drawn
        step = Step(len(made) + 1, transform.name, rng.seed(), _anchor_keys(anchor))
        _apply(test, transform, step, anchor)
        made.append(step)
    return _finish(test, made)


def replay(source: Test, trace: Trace) -> Grown:
    """Apply the steps of a trace, which may be a subset of those that ``grow`` made.

    A step whose anchors are gone is skipped; the result's trace holds those that applied.
    Any trace is sound on any test, since each step checks again that it applies.
    """
    test = take_in(source, trace.capabilities)
    made = []
    for step in trace.steps:
        transform = CATALOGUE[step.transform]
        for key in step.anchors if transform.available(trace.capabilities) else ():
            anchor = test.anchors.get(key)
            if anchor and transform.applies(test, anchor):
                _apply(test, transform, step, anchor)
                made.append(step)
                break
    return _finish(test, made)


def _anchor_keys(anchor: Site | Access) -> tuple[str, ...]:
    """A step at an added live site can fall back on the nearest original one."""
    if isinstance(anchor, Site) and not anchor.block.dead and anchor.origin != anchor.key:
        return anchor.key, anchor.origin
    return (anchor.key,)


def _apply(test: GrowingTest, transform: Transform, step: Step, anchor: Site | Access) -> None:
    edit = Edit(test, step.number, step.seed, anchor.site)
    if isinstance(anchor, Access):
        transform.apply(edit, anchor)
    else:
        transform.apply(edit)
    anchor.site.block.thread.jumps |= transform.jumps
    test.pristine &= transform.where is Where.PRISTINE


def _finish(test: GrowingTest, steps: list[Step]) -> Grown:
    source = test.source.name
    choices = [(step.transform, step.seed) for step in steps]
    gnu, int128 = test.capabilities.gnu_builtins, test.capabilities.atomic128
    # The trace format fixes this text: a stored trace must give the same name again.
    mark = digest(f"{source} Features(gnu={gnu}, int128={int128}) {choices}") >> 24
    # Growing a grown test again must not make its name ever longer.
    stem = re.sub(r"_g[0-9a-f]{10}$", "", source)
    return Grown(test.finish(f"{stem}_g{mark:010x}"), Trace(source, test.capabilities, tuple(steps)))
