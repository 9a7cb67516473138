"""The folder of one build: steps that are done once, and commands whose output goes to a log."""

import contextlib
import fcntl
import shlex
import subprocess
import threading
from collections.abc import Callable, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor, as_completed
from dataclasses import dataclass, field
from pathlib import Path

from litmus.errors import EnvironmentFailure
from targets.machines.process import start, stop
from targets.memo import digest
from targets.toolchains.record import folder_of

_LINES_SHOWN = 8
_TICK = 0.5

#: What is being done, with the parts done and all parts, or zeros if they are not known.
OnProgress = Callable[[str, int, int], None]


@dataclass(frozen=True)
class BuildOptions:
    """What the user asked of a build."""

    jobs: int
    source: Path | None = None  # their own, in place of Debian's
    build: Path | None = None  # their own build of that source
    arch: str | None = None
    release: int | None = None  # of LLVM, as in 22
    lines: tuple[str, ...] = ()  # patterns for the files of LLVM whose lines are counted
    seed: int = 1  # that draws mutants


@dataclass(frozen=True)
class WorkDir:
    name: str
    folder: Path
    report: OnProgress
    _stopping: threading.Event = field(default_factory=threading.Event, repr=False)

    def step(
        self, title: str, inputs: object, action: Callable[[], object], makes: Path | None = None
    ) -> None:
        """Does nothing if the step has been finished with the same ``inputs``, which are plain JSON."""
        stamp = self.folder / "done" / digest(title)
        with contextlib.suppress(OSError):
            if stamp.read_text() == digest(inputs) and (not makes or makes.exists()):
                return
        stamp.parent.mkdir(exist_ok=True)
        stamp.unlink(missing_ok=True)
        self.report(title, 0, 0)
        action()
        stamp.write_text(digest(inputs))

    def together(self, title: str, tasks: Mapping[str, Callable[[], object]], jobs: int) -> None:
        """Do the named tasks, ``jobs`` at once. All are tried, so that one run shows every failure."""
        if not tasks:
            return
        self.report(title, 0, len(tasks))
        failures = []
        with ThreadPoolExecutor(jobs) as pool:
            names = {pool.submit(task): name for name, task in tasks.items()}
            try:
                for done, future in enumerate(as_completed(names), 1):
                    try:
                        future.result()
                    except EnvironmentFailure as error:
                        failures.append(f"{names[future]}: {error}")
                    self.report(title, done, len(tasks))
            except BaseException:
                self._stopping.set()
                pool.shutdown(cancel_futures=True)
                raise
        if failures:
            raise EnvironmentFailure("\n".join(failures))

    def run(
        self,
        argv: Sequence[str | Path],
        cwd: Path | None = None,
        meanwhile: Callable[[], None] = lambda: None,
    ) -> None:
        """A failure quotes the end of the log. Threads may call it at once."""
        words, log = [str(word) for word in argv], self.folder / "build.log"
        with log.open("ab", buffering=0) as stream:
            stream.write(f"$ {shlex.join(words)}\n".encode(errors="replace"))
            begin = stream.tell()
            redirected = ["sh", "-c", 'exec "$@" </dev/null 2>&1', "sh", *words]
            child = start(redirected, cwd or self.folder, stdio=stream.fileno())
        try:
            while child.returncode is None:
                with contextlib.suppress(subprocess.TimeoutExpired):
                    child.wait(_TICK)
                meanwhile()
                if self._stopping.is_set():
                    raise EnvironmentFailure("the build was stopped")
        finally:
            stop(child)
        if child.returncode:
            lines = log.read_bytes()[begin:].decode(errors="replace").splitlines()
            lines = [line for line in lines if not line.startswith("$ ")]  # other threads' commands
            ending = "".join(f"\n  {line[:200]}" for line in lines[-_LINES_SHOWN:])
            raise EnvironmentFailure(f"{Path(words[0]).name} failed; see {log}{ending}")


@contextlib.contextmanager
def open_workdir(name: str, report: OnProgress) -> Iterator[WorkDir]:
    folder = folder_of(name)
    folder.mkdir(exist_ok=True)
    with (folder / "lock").open("w") as lock:
        try:
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            raise EnvironmentFailure(f"another process is building {name}") from None
        yield WorkDir(name, folder, report)
