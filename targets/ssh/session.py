"""This process's dealings with one host: a connection that is made again when lost, and its shells."""

import atexit
import contextlib
import itertools
import os
import secrets
import signal
import threading
import time
from collections.abc import Iterator, Mapping, Sequence

import paramiko

from litmus.errors import EnvironmentFailure
from targets.machine import HostDown
from targets.process import Completed, MissingProgram
from targets.ssh.connect import Connection
from targets.ssh.shell import Reply, Shell, call

MAX_SHELLS = 8  # with the folder's keeper, under sshd's ten sessions a connection
SLOWEST_LINK = 10_000  # bytes a second


class _Visit:
    """One connection, and the remote folder that lasts as long as it does."""

    def __init__(self, connection: Connection) -> None:
        self.connection = connection
        self.idle: list[Shell] = []
        self.slots = threading.BoundedSemaphore(MAX_SHELLS)
        with connection.within(connection.patience, "starting a shell"):
            self.keeper = Shell(connection.transport)
            reply = self.keeper.ask([call("keep", f"c4py-{secrets.token_hex(8)}")])
        self.folder = self._checked(reply).stdout.decode(errors="surrogateescape")

    @property
    def alive(self) -> bool:
        return self.connection.transport.is_active() and not self.keeper.channel.closed

    @contextlib.contextmanager
    def shell(self) -> Iterator[Shell]:
        """A shell for one request. If that is interrupted, closing the shell stops what it was running."""
        with self.slots:
            shell = self._take_shell()
            try:
                yield shell
            except BaseException:
                shell.close()
                raise
            self.idle.append(shell)

    def ask(self, shell: Shell, commands: Sequence[str], payload: Sequence[bytes], seconds: float) -> Reply:
        allowed = seconds + self.connection.patience + sum(map(len, payload)) / SLOWEST_LINK
        with self.connection.within(allowed, "waiting for a command"):
            reply = shell.ask(commands, payload)
        if reply.word in ("timeout", "trouble"):
            shell.close(wait=2)
        return self._checked(reply)

    def _checked(self, reply: Reply) -> Reply:
        if reply.word == "trouble":
            cause = reply.stderr.decode(errors="replace").strip().partition("\n")[0]
            raise EnvironmentFailure(f"cannot store files on {self.connection.name}: {cause}")
        return reply

    def _take_shell(self) -> Shell:
        """An idle shell or a new one. A server that allows fewer sessions than usual makes us wait."""
        give_up = time.monotonic() + self.connection.patience
        while True:
            with contextlib.suppress(IndexError):
                while (shell := self.idle.pop()).channel.closed:
                    shell.close()
                return shell
            with self.connection.within(self.connection.patience, "starting a shell"):
                try:
                    return Shell(self.connection.transport)
                except paramiko.SSHException:
                    if not self.alive or time.monotonic() > give_up:
                        raise
            time.sleep(0.1)

    def close(self) -> None:
        with contextlib.suppress(HostDown), self.connection.within(5, "closing"):
            for shell in self.idle:
                shell.close()
            self.keeper.close(wait=5 if self.alive else 0)
        self.connection.close()


class Session:
    """The operations of an SSH machine. Several threads may use it at once."""

    def __init__(self, destination: str, config: str | None, patience: float) -> None:
        self._address = (destination, config, patience)
        self._lock = threading.RLock()
        self._numbers = itertools.count()
        self.visit: _Visit | None = None
        self.cpus: tuple[int, ...] = ()  # none: all that the host gives us

    def run(
        self,
        argv: Sequence[str],
        stdin: bytes,
        seconds: float,
        inputs: Mapping[str, bytes],
        outputs: Sequence[str],
    ) -> Completed:
        visit = self._connected()
        files = {f"./{name}": data for name, data in inputs.items()} | ({".stdin": stdin} if stdin else {})
        with visit.shell() as shell:
            sending, payload = shell.deliver(files)
            commands = [
                *shell.confine(self.cpus),
                call("enter", f"{visit.folder}/run-{next(self._numbers)}"),
                *sending,
                *([call("chmod +x", *files)] if inputs else []),
                call("launch", f"{max(seconds, 0):.3f}", ".stdin" if stdin else "/dev/null", *argv),
                call("finish", *outputs),
            ]
            began = time.monotonic()
            reply = visit.ask(shell, commands, payload, seconds)
        if reply.word == "missing":
            raise MissingProgram(f"cannot run {argv[0]} on {visit.connection.name}: no such program")
        timed_out = reply.word == "timeout"
        # A shell reports a signal as 128 more than its number.
        code = 0 if timed_out else int(reply.word)
        killed = 128 < code < 128 + signal.SIGRTMIN
        return Completed(
            status=None if timed_out or killed else code,
            signal=code - 128 if killed else None,
            stdout=reply.stdout,
            stderr=reply.stderr,
            timed_out=timed_out,
            seconds=time.monotonic() - began,
            files={name: data for name, data in zip(outputs, reply.files, strict=False) if data is not None},
        )

    def close(self) -> None:
        with self._lock:
            visit, self.visit = self.visit, None
        if visit:
            visit.close()

    def _connected(self) -> _Visit:
        with self._lock:
            if self.visit and not self.visit.alive:
                self.close()
            if not self.visit:
                connection = Connection(*self._address)
                try:
                    self.visit = _Visit(connection)
                except BaseException:
                    connection.close()
                    raise
            return self.visit


_sessions: dict[tuple[str, str | None, float], Session] = {}
_inherited: list[Session] = []


def session_for(destination: str, config: str | None, patience: float) -> Session:
    key = (destination, config, patience)
    return _sessions.get(key) or _sessions.setdefault(key, Session(*key))


def _disown_sessions() -> None:
    """After a fork, let go of the parent's sockets, but keep its channels: freeing one sends on it."""
    for session in _sessions.values():
        for end in session.visit.connection.sockets if session.visit else ():
            end.close()
        _inherited.append(session)
    _sessions.clear()


def _close_sessions() -> None:
    """At exit no timer thread can start, so just hang up: the far side cleans up by itself."""
    for session in _sessions.values():
        if session.visit:
            session.visit.connection.close()


os.register_at_fork(after_in_child=_disown_sessions)
atexit.register(_close_sessions)
