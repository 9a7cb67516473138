"""The program as each pass leaves it. All are dumped at once, so no text of the model's reaches a command."""

import re
import tempfile
from pathlib import Path

from isolate.failure import Failure
from litmus.errors import EnvironmentFailure
from targets.compilers.compile import compile_argv
from targets.machines.janitor import scratch_folder
from targets.machines.machine import Local
from targets.machines.process import run_process

_FLAGS = {
    "gcc": ("-fdump-tree-all", "-fdump-ipa-all", "-fdump-rtl-all-slim"),
    "clang": ("-mllvm", "-print-after-all"),
}
_MAX_BYTES = 1 << 16
_SLOWER = 6  # than a plain compile
_HEADER = re.compile(r"^(?:[;#] )?\*\*\* IR Dump After (.+?)(?: on .*)? \*\*\*:?$", re.MULTILINE)


def pass_dumps(failure: Failure) -> dict[str, str]:
    """By the name of the pass, in the order in which they ran. Empty if this compiler gives none."""
    compiler = failure.compiler
    if compiler.family.name not in _FLAGS or compiler.host != Local():
        return {}
    argv = compile_argv(
        compiler.with_flags(_FLAGS[compiler.family.name]), compiler.source, "test.s", assembly=True
    )
    with tempfile.TemporaryDirectory(dir=scratch_folder()) as name:
        folder = Path(name)
        (folder / compiler.source).write_text(failure.source, errors="replace")
        try:
            done = run_process(argv, seconds=_SLOWER * failure.seconds, cwd=folder)
        except EnvironmentFailure:
            return {}
        return _from_files(folder) or _from_messages(done.messages)


def _from_files(folder: Path) -> dict[str, str]:
    dumps = {}
    for path in sorted(folder.iterdir()):
        if found := re.search(r"\.\d+[tir]\.(.+)", path.name):
            with path.open(errors="replace") as stream:
                dumps[found[1]] = stream.read(_MAX_BYTES).strip()
    return dumps


def _from_messages(messages: str) -> dict[str, str]:
    dumps: dict[str, str] = {}
    _, *parts = _HEADER.split(messages)
    for name, text in zip(parts[::2], parts[1::2], strict=True):
        dumps[name] = (dumps.get(name, "") + text)[:_MAX_BYTES]
    return dumps


def find_pass(text: str, names: list[str]) -> str | None:
    """The model may write ``tree-vrp`` for ``vrp1``, or ``instcombine`` for ``InstCombinePass``."""

    def plain(name: str) -> str:
        return re.sub(r"^(tree|rtl|ipa)[-:]|^pass_|pass$|[\W_]", "", name.lower())

    wanted = plain(text)
    exact = (name for name in names if wanted in (plain(name), plain(name.rpartition("(")[2])))
    near = (name for name in names if plain(name).startswith(wanted))
    return next(exact, None) or next(near, None) if wanted else None
