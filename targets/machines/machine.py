"""What a machine can do, and the kinds that need no network: this one, its 32-bit mode, and qemu-user."""

import contextlib
import functools
import os
import platform
import re
import tempfile
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Protocol

from litmus.errors import EnvironmentFailure, InputError
from targets.arch import ARCHS, Arch, arch_named, arch_of_object
from targets.machines.features import cpu_features
from targets.machines.janitor import scratch_folder
from targets.machines.process import Completed, MissingProgram, run_process

BOOT_ID = "/proc/sys/kernel/random/boot_id"
#: A program that every machine has, whose ELF header tells what ``uname`` does not.
SHELL, HEADER_BYTES = "/bin/sh", 64
_QEMU_FAULT = re.compile(
    r"^(?:qemu(?!: uncaught target signal (?!4 ))|Unhandled trap|ERROR:\S+\.c:\d+:|Bail out!).*", re.MULTILINE
)


class HostDown(EnvironmentFailure):
    """The machine cannot be reached just now. The next call connects again, so retry later."""


@dataclass(frozen=True)
class Facts:
    """What was probed on a machine."""

    arch: Arch
    cpus: tuple[int, ...]  # those that our processes may run on
    features: frozenset[str]  # as /proc/cpuinfo names them
    model: str
    boot: str  # the same for machines that share their processors, however they are reached
    emulated: bool = False  # if so, it shows its host's memory ordering, not its architecture's

    @property
    def cores(self) -> int:
        return len(self.cpus)

    @property
    def parallel(self) -> bool:
        """Whether a test's threads can run at the same time. If not, no missing fence can show."""
        return self.cores > 1 and not self.emulated


class Machine(Protocol):
    """Somewhere to run programs. A machine is a hashable, picklable description; it connects on first use."""

    @property
    def name(self) -> str:
        """As `parse_machine` reads it."""

    @property
    def host(self) -> "Machine":
        """The real machine underneath, which is where compilers run."""

    def __hash__(self) -> int:
        """Equal descriptions share their connection and their probes."""

    def facts(self) -> Facts:
        """Probed once a process."""

    def confine(self, cpus: Sequence[int]) -> bool:
        """Run this process's later commands on these processors only. False if that cannot be done."""

    def run(
        self,
        argv: Sequence[str],
        stdin: bytes = b"",
        seconds: float = 60.0,
        inputs: Mapping[str, bytes] | None = None,
        outputs: Sequence[str] = (),
    ) -> Completed:
        """Run ``argv`` in a fresh folder that holds ``inputs``, and fetch the ``outputs`` that exist."""

    def close(self) -> None:
        """Disconnect, leaving nothing there. The machine can be used again."""


def host_arch(uname: str, shell: bytes) -> Arch | None:
    """``uname -m`` does not give MIPS's byte order, has many names for Arm, and calls 32-bit PowerPC by an
    alias of ppc64le. The start of the ``shell``'s file settles those."""
    built_for = arch_of_object(shell)
    try:
        named = arch_named(uname)
    except InputError:
        return built_for
    if not built_for or built_for.layout.byte_order == named.layout.byte_order:
        return named
    # A 64-bit kernel may have a 32-bit shell.
    wanted = (named.family, built_for.layout.byte_order, 8 if "64" in uname else 4)
    return next(
        (arch for arch in ARCHS if (arch.family, arch.layout.byte_order, arch.layout.pointer_size) == wanted),
        None,
    )


def read_facts(name: str, uname: str, shell: bytes, boot: str, cpus: Sequence[int], cpuinfo: str) -> Facts:
    """Facts from a machine's ``uname -m``, the start of its shell, its boot id and /proc/cpuinfo."""
    if not (arch := host_arch(uname, shell)):
        raise EnvironmentFailure(f"{name} has an unsupported architecture, {uname}")
    model = re.search(r"^(?:[Mm]odel [Nn]ame|cpu|cpu model|uarch|CPU part)\s*:\s*(.+)", cpuinfo, re.MULTILINE)
    return Facts(
        arch, tuple(cpus), cpu_features(cpuinfo), model[1].strip() if model else arch.name, boot or name
    )


@dataclass(frozen=True)
class Local:
    """The machine that this process runs on."""

    @property
    def name(self) -> str:
        return "local"

    @property
    def host(self) -> Machine:
        return self

    def facts(self) -> Facts:
        # A scheduler may move this process to other cores, so those are not remembered.
        return replace(_local_facts(), cpus=_usable_cpus())

    def confine(self, cpus: Sequence[int]) -> bool:
        try:
            os.sched_setaffinity(0, cpus)
        except OSError:
            return False
        return True

    def run(
        self,
        argv: Sequence[str],
        stdin: bytes = b"",
        seconds: float = 60.0,
        inputs: Mapping[str, bytes] | None = None,
        outputs: Sequence[str] = (),
    ) -> Completed:
        with (
            _scratch_trouble(),
            tempfile.TemporaryDirectory(dir=scratch_folder(), ignore_cleanup_errors=True) as name,
        ):
            folder = Path(name)
            for file, data in (inputs or {}).items():
                (folder / file).write_bytes(data)
                (folder / file).chmod(0o700)
            # Messages are matched in English, and a killed compiler's temporary files go with the folder.
            env = {**os.environ, "LC_ALL": "C", "TMPDIR": name}
            done = run_process(argv, stdin, seconds, folder, env)
            files = {file: (folder / file).read_bytes() for file in outputs if (folder / file).is_file()}
        return replace(done, files=files)

    def close(self) -> None:
        pass


def _usable_cpus() -> tuple[int, ...]:
    return tuple(sorted(os.sched_getaffinity(0)))


@functools.cache
def _local_facts() -> Facts:
    with open(SHELL, "rb") as file:
        shell = file.read(HEADER_BYTES)
    return read_facts(
        "this machine", platform.machine(), shell, _read(BOOT_ID).strip(), (), _read("/proc/cpuinfo")
    )


def _read(path: str) -> str:
    try:
        return Path(path).read_text(errors="replace")
    except OSError:
        return ""


@contextlib.contextmanager
def _scratch_trouble() -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise EnvironmentFailure(
            f"cannot use the temporary folder: {error.strerror or error} (set TMPDIR to choose another)"
        ) from None


@dataclass(frozen=True)
class Guest:
    """A 64-bit machine, as it runs the 32-bit programs of its own family."""

    arch: Arch
    host: Machine = field(default_factory=Local)

    @property
    def name(self) -> str:
        return self.host.name

    @property
    def launcher(self) -> tuple[str, ...]:
        """The words that go before a program's own."""
        return ()

    def facts(self) -> Facts:
        return replace(self.host.facts(), arch=self.arch)

    def confine(self, cpus: Sequence[int]) -> bool:
        return self.host.confine(cpus)

    def run(
        self,
        argv: Sequence[str],
        stdin: bytes = b"",
        seconds: float = 60.0,
        inputs: Mapping[str, bytes] | None = None,
        outputs: Sequence[str] = (),
    ) -> Completed:
        return self.host.run([*self.launcher, *argv], stdin, seconds, inputs, outputs)

    def close(self) -> None:
        self.host.close()


@dataclass(frozen=True)
class Qemu(Guest):
    """qemu-user on another machine. It runs static executables."""

    @property
    def name(self) -> str:
        own = f"qemu-{self.arch.name}"
        return own if self.host == Local() else f"{self.host.name}+{own}"

    @property
    def launcher(self) -> tuple[str, ...]:
        return (_find_qemu(self.arch, self.host)[0], "-cpu", self.arch.qemu_cpu)

    def facts(self) -> Facts:
        features = frozenset(self.arch.qemu_features.split())
        banner = _find_qemu(self.arch, self.host)[1]
        return replace(self.host.facts(), arch=self.arch, features=features, model=banner, emulated=True)


def own_fault(stderr: bytes) -> str | None:
    """The line in which qemu says that it has failed itself. It also reports a signal that ends its guest."""
    found = _QEMU_FAULT.search(stderr.decode(errors="replace"))
    return found[0] if found else None


@functools.cache
def _find_qemu(arch: Arch, host: Machine) -> tuple[str, str]:
    """The emulator's name on ``host``, and its version line."""
    if not arch.qemu:
        raise EnvironmentFailure(f"no emulator runs {arch} code")
    for program in (arch.qemu, f"{arch.qemu}-static"):
        with contextlib.suppress(MissingProgram):
            done = host.run([program, "--version"])
            if done.ok:
                return program, done.messages.partition("\n")[0]
    raise EnvironmentFailure(f"{host.name} has no {arch.qemu} to run {arch} code; install qemu-user")
