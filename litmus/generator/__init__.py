"""The generator: tests made from the executions that a model only just forbids."""

from litmus.generator.draft import Dialect
from litmus.generator.finish import Generated
from litmus.generator.stream import stream
from litmus.generator.suite import Request, generate

__all__ = ["Dialect", "Generated", "Request", "generate", "stream"]
