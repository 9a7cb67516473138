"""The generator: tests made from the executions that a model only just forbids."""

from litmus.generator.finish import Generated
from litmus.generator.stream import stream
from litmus.generator.suite import Suite, generate
from litmus.generator.sweep import swept

__all__ = ["Generated", "Suite", "generate", "stream", "swept"]
