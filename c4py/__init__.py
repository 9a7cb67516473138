"""A tester for the way C compilers translate atomics.

The names in ``__all__`` are its Python API, and stable. No module under it is.
"""

from typing import TYPE_CHECKING

__all__ = [
    "Bisection",
    "Campaign",
    "CheckResult",
    "EnvironmentFailure",
    "Finding",
    "Grown",
    "InputError",
    "Isolation",
    "Outcomes",
    "Reduction",
    "Replay",
    "RunResult",
    "State",
    "StateCount",
    "Suspect",
    "Test",
    "Tried",
    "Verdict",
    "bisect",
    "check",
    "findings",
    "fuzz",
    "generate",
    "isolate",
    "outcomes",
    "parse",
    "reduce",
    "replay",
    "run",
    "transform",
]

if TYPE_CHECKING:
    __version__: str
    from c4py.api.bisect import bisect
    from c4py.api.check import check
    from c4py.api.findings import findings
    from c4py.api.fuzz import fuzz
    from c4py.api.generate import generate
    from c4py.api.isolate import isolate
    from c4py.api.outcomes import outcomes
    from c4py.api.parse import parse
    from c4py.api.reduce import reduce
    from c4py.api.replay import replay
    from c4py.api.results import (
        CheckResult,
        Grown,
        Isolation,
        Outcomes,
        RunResult,
        State,
        StateCount,
        Suspect,
        Test,
        Verdict,
    )
    from c4py.api.run import run
    from c4py.api.transform import transform
    from c4py.api.triage_results import Bisection, Campaign, Finding, Reduction, Replay, Tried
    from litmus.errors import EnvironmentFailure, InputError
else:  # a type checker that saw __getattr__ would accept any name

    def __getattr__(name: str) -> object:
        """They are imported at their first use, so that ``c4py --help`` waits for none."""
        if name == "__version__":
            from importlib.metadata import version

            return version("c4py")
        if name not in __all__:
            raise AttributeError(f"module 'c4py' has no attribute {name!r}")
        from importlib import import_module

        from c4py.api.siblings import require_unhidden

        require_unhidden()
        # All of them, in one order: threads that began with different ones would see half-made modules.
        functions = {each: import_module(f"c4py.api.{each}") for each in __all__ if each.islower()}
        if name in functions:
            return getattr(functions[name], name)
        types = map(import_module, ("litmus.errors", "c4py.api.results", "c4py.api.triage_results"))
        return next(getattr(module, name) for module in types if hasattr(module, name))

    def __dir__() -> list[str]:
        return [*__all__, *(name for name in globals() if name.startswith("__"))]
