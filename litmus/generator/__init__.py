"""The generator: tests made from the executions that a model only just forbids."""

from litmus.generator.draft import Dialect
from litmus.generator.finish import Generated
from litmus.generator.stream import stream

__all__ = ["Dialect", "Generated", "stream"]
