"""Run c4py, of this or an earlier revision, and keep each object file that its jobs judge.

python benchmarks/keeping_objects.py FOLDER ARGUMENTS...
"""

import importlib
import sys
import uuid
from pathlib import Path
from typing import Any


def main() -> None:
    from c4py import cli
    from c4py.campaign.runner import Runner

    try:
        builds: Any = importlib.import_module("harness.check.builds")
    except ModuleNotFoundError:
        builds = importlib.import_module("c4py.checking.builds")
    folder, compile_batch, observe = Path(sys.argv.pop(1)), builds.compile_batch, Runner._observe

    def keeping(*arguments: Any, **options: Any) -> Any:
        batch = compile_batch(*arguments, **options)
        for unit in batch.units:
            (folder / uuid.uuid4().hex).write_bytes(unit.code)
        return batch

    def observing(runner: Runner, *arguments: Any) -> Any:
        """What is compiled to confirm or reduce a failure does not count."""
        builds.compile_batch = keeping
        try:
            return observe(runner, *arguments)
        finally:
            builds.compile_batch = compile_batch

    Runner._observe = observing
    cli.main()


if __name__ == "__main__":
    main()
