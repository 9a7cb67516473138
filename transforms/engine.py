"""Grow a test step by step, and replay the steps."""

import re
from collections.abc import Mapping
from dataclasses import dataclass

from litmus.errors import InputError
from litmus.test import Test
from transforms.catalogue import CATALOGUE, Transform, Where
from transforms.dice import Dice, digest
from transforms.edit import Edit
from transforms.intake import take_in
from transforms.program import Access, Features, Program, Site
from transforms.swarm import Swarm, resolve_weights
from transforms.trace import Step, Trace

_DEFAULT_FEATURES = Features()


@dataclass(frozen=True)
class Grown:
    test: Test
    trace: Trace


def grow(
    test: Test,
    seed: int,
    steps: int = 100,
    weights: Mapping[str, float] | None = None,
    features: Features = _DEFAULT_FEATURES,
) -> Grown:
    """Apply ``steps`` random transforms, or fewer if none applies. The result has no new state.

    ``weights`` scales the default weight of a transform, a family or ``"*"``; 0 turns it off.
    """
    if steps < 0:
        raise InputError(f"the number of steps cannot be negative: {steps}")
    resolved = resolve_weights(weights, features)
    program = take_in(test, features)
    dice = Dice(digest(f"{seed} {test.name}"))
    swarm = Swarm(program, dice, resolved)
    made: list[Step] = []
    while len(made) < steps and (drawn := swarm.draw()):
        transform, anchor = drawn
        step = Step(len(made) + 1, transform.name, dice.seed(), _anchor_keys(anchor))
        _apply(program, transform, step, anchor)
        made.append(step)
    return _finish(program, made)


def replay(test: Test, trace: Trace) -> Grown:
    """Apply the steps of a trace, which may be a subset of those that ``grow`` made.

    A step whose anchors are gone is skipped; the result's trace holds those that applied.
    Any trace is sound on any test, since each step checks again that it applies.
    """
    program = take_in(test, trace.features)
    made = []
    for step in trace.steps:
        transform = CATALOGUE[step.transform]
        for key in step.anchors if transform.available(trace.features) else ():
            anchor = program.anchors.get(key)
            if anchor and transform.applies(program, anchor):
                _apply(program, transform, step, anchor)
                made.append(step)
                break
    return _finish(program, made)


def _anchor_keys(anchor: Site | Access) -> tuple[str, ...]:
    """A step at an added live site can fall back on the nearest original one."""
    if isinstance(anchor, Site) and not anchor.block.dead and anchor.origin != anchor.key:
        return anchor.key, anchor.origin
    return (anchor.key,)


def _apply(program: Program, transform: Transform, step: Step, anchor: Site | Access) -> None:
    edit = Edit(program, step.number, step.seed, anchor.site)
    if isinstance(anchor, Access):
        transform.apply(edit, anchor)
    else:
        transform.apply(edit)
    program.pristine &= transform.where is Where.PRISTINE


def _finish(program: Program, steps: list[Step]) -> Grown:
    source = program.source.name
    choices = [(step.transform, step.seed) for step in steps]
    mark = digest(f"{source} {program.features} {choices}") >> 24
    # Growing a grown test again must not make its name ever longer.
    stem = re.sub(r"_g[0-9a-f]{10}$", "", source)
    return Grown(program.finish(f"{stem}_g{mark:010x}"), Trace(source, program.features, tuple(steps)))
