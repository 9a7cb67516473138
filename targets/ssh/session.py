"""This process's dealings with one host: a connection that is made again when lost, and its shells."""

import atexit
import contextlib
import itertools
import os
import secrets
import signal
import threading
import time
from collections.abc import Mapping, Sequence
from pathlib import Path

import paramiko

from litmus.errors import EnvironmentFailure
from targets.machine import HostDown, Local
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

    def ask(self, commands: Sequence[str], payload: Sequence[bytes], seconds: float) -> Reply:
        allowed = seconds + self.connection.patience + sum(map(len, payload)) / SLOWEST_LINK
        with self.slots:
            shell = self._shell()
            try:
                with self.connection.within(allowed, "waiting for a command"):
                    reply = shell.ask(commands, payload)
            except BaseException:
                shell.close()
                raise
            if reply.word in ("timeout", "trouble"):
                shell.close(wait=2)
            else:
                self.idle.append(shell)
        return self._checked(reply)

    def _checked(self, reply: Reply) -> Reply:
        if reply.word == "trouble":
            cause = reply.stderr.decode(errors="replace").strip().partition("\n")[0]
            raise EnvironmentFailure(f"cannot store files on {self.connection.name}: {cause}")
        return reply

    def _shell(self) -> Shell:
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
        # Remote files go with their connection, so each has a local copy to be sent again from.
        self._copies: dict[str, str] = {}
        self._unwanted: list[str] = []

    def put(self, data: bytes) -> str:
        with self._lock:
            visit = self._connected()
            path = f"{visit.folder}/put-{next(self._numbers)}"
            self._send(visit, path, data)
            self._copies[path] = Local().put(data)
        return path

    def remove(self, path: str) -> None:
        """Costs no round trip: the file goes with the next request."""
        with self._lock:
            if copy := self._copies.pop(path, None):
                Local().remove(copy)
                self._unwanted.append(path)

    def run(
        self,
        argv: Sequence[str],
        stdin: bytes,
        seconds: float,
        inputs: Mapping[str, bytes],
        outputs: Sequence[str],
    ) -> Completed:
        with self._lock:
            visit = self._connected()
            unwanted, self._unwanted = [_place(visit, path) for path in self._unwanted], []
            argv = [_place(visit, word) if word in self._copies else word for word in argv]
        files = {f"./{name}": data for name, data in inputs.items()} | ({".stdin": stdin} if stdin else {})
        commands = [
            *([call("rm -f", *unwanted)] if unwanted else []),
            call("enter", f"{visit.folder}/run-{next(self._numbers)}"),
            *(call("receive", name, len(data)) for name, data in files.items()),
            *([call("chmod +x", *files)] if inputs else []),
            call("launch", f"{max(seconds, 0):.3f}", ".stdin" if stdin else "/dev/null", *argv),
            call("finish", *outputs),
        ]
        began = time.monotonic()
        reply = visit.ask(commands, list(files.values()), seconds)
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
            for path in list(self._copies):
                self.remove(path)
            visit, self.visit = self.visit, None
        if visit:
            visit.close()

    def _connected(self) -> _Visit:
        if self.visit and not self.visit.alive:
            self.visit.close()
            self.visit = None
        if not self.visit:
            connection = Connection(*self._address)
            try:
                visit = _Visit(connection)
                for path, copy in self._copies.items():
                    self._send(visit, _place(visit, path), Path(copy).read_bytes())
            except BaseException:
                connection.close()
                raise
            self.visit = visit
        return self.visit

    def _send(self, visit: _Visit, path: str, data: bytes) -> None:
        commands = [call("work=; receive", path, len(data)), call("chmod +x", path), "answer 0"]
        visit.ask(commands, [data], 0)


def _place(visit: _Visit, path: str) -> str:
    """Where a file is now that was stored as ``path``, perhaps over an earlier connection."""
    return f"{visit.folder}/{os.path.basename(path)}"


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
