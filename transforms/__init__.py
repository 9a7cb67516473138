"""Grow a test without adding an outcome, and shrink one."""

import transforms.rules  # noqa: F401  (fills the catalogue)
from transforms.catalogue import CATALOGUE, Transform
from transforms.engine import Grown, grow, replay
from transforms.program import Features
from transforms.swarm import resolve_weights
from transforms.trace import Step, Trace

__all__ = [
    "CATALOGUE",
    "Features",
    "Grown",
    "Step",
    "Trace",
    "Transform",
    "grow",
    "replay",
    "resolve_weights",
]
