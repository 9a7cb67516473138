"""Let C-Vise or llvm-reduce go on with a source. Their script asks this process, so the test stays ours."""

import contextlib
import os
import selectors
import shlex
import shutil
import subprocess
import tempfile
import time
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from targets.compilers.compiler import IR_SOURCE, Compiler
from targets.compilers.release import tool_of
from targets.machines.janitor import scratch_folder
from targets.machines.process import start, stop
from transforms.shrink.text.search import Fails

C_REDUCER, IR_REDUCER = "cvise", "llvm-reduce"
#: llvm-reduce names its candidate, and C-Vise leaves it in the current folder.
_SCRIPT = """#!/bin/sh
pipes={pipes}
mkfifo "$pipes/$$" && exec 3<>"$pipes/$$" || exit 1
printf '%s %s\\n' $$ "${{1:-$PWD/{name}}}" 1<>"$pipes/asks"
read -r status <&3
exit "$status"
"""


@dataclass(frozen=True)
class Tool:
    program: str
    name: str  # of the file that it reduces

    def argv(self, script: Path, file: Path, workers: int) -> list[str]:
        if self.name == IR_SOURCE:
            return [self.program, f"--test={script}", str(file)]
        return [self.program, "--n", str(workers), "--tidy", "--skip-key-off", str(script), file.name]


def tool_for(compiler: Compiler, name: str) -> Tool | None:
    """IR changes with each release, so only the compiler's own llvm-reduce will do."""
    program = tool_of(compiler, IR_REDUCER) if name == IR_SOURCE else shutil.which(C_REDUCER)
    return Tool(program, name) if program else None


def run_tool(tool: Tool, source: str, fails: Fails, deadline: float, workers: int) -> Iterator[str]:
    """Each of its candidates that fails, until it ends. At the ``deadline`` it raises TimeoutError."""
    with contextlib.ExitStack() as stack:
        folder = Path(
            stack.enter_context(tempfile.TemporaryDirectory(dir=scratch_folder(), ignore_cleanup_errors=True))
        )
        script, file, pipes = folder / "interesting.sh", folder / tool.name, folder / "pipes"
        pipes.mkdir()
        os.mkfifo(pipes / "asks")
        asks = stack.enter_context(open(pipes / "asks", "r+b", buffering=0))
        script.write_text(_SCRIPT.format(pipes=shlex.quote(str(pipes)), name=tool.name))
        script.chmod(0o700)
        file.write_text(source, errors="replace")
        environment = {**os.environ, "TMPDIR": str(folder)}
        child = start(tool.argv(script, file, workers), folder, environment, subprocess.DEVNULL)
        stack.callback(stop, child)
        selector = stack.enter_context(selectors.DefaultSelector())
        assert child.stderr
        for stream in (asks, child.stderr):
            selector.register(stream, selectors.EVENT_READ)
        while (left := deadline - time.time()) > 0:
            for key, _ in selector.select(left):
                if not (said := os.read(key.fd, 1 << 16)):
                    return
                if key.fileobj is asks:
                    yield from _answer(os.fsdecode(said).splitlines(), pipes, fails)
    raise TimeoutError


def _answer(asks: list[str], pipes: Path, fails: Fails) -> Iterator[str]:
    """The tool may have withdrawn a question by now, with its script and its file."""
    sources = {}
    for asker, _, path in (ask.partition(" ") for ask in asks):
        try:
            sources[asker] = Path(path).read_text(errors="replace")
        except OSError:
            sources[asker] = ""
    for (asker, source), failed in zip(sources.items(), fails(list(sources.values())), strict=True):
        with (
            contextlib.suppress(OSError),
            open(os.open(pipes / asker, os.O_WRONLY | os.O_NONBLOCK), "w") as pipe,
        ):
            pipe.write(f"{int(not failed)}\n")
        (pipes / asker).unlink(missing_ok=True)
        if failed:
            yield source
