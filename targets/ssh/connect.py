"""Open an SSH connection: through jump hosts, to a known host key, with the user's keys."""

import base64
import contextlib
import functools
import logging
import os
import shlex
import socket
import threading
from collections.abc import Iterator
from dataclasses import replace

import paramiko
from paramiko.agent import AgentSSH

from litmus.errors import EnvironmentFailure, InputError
from targets.machine import HostDown
from targets.process import start, stop
from targets.ssh.config import Endpoint, KnownKeys, known_keys, resolve

MAX_HOPS = 8
LINK_ERRORS = (OSError, EOFError, paramiko.SSHException)

# Without a handler, paramiko's thread prints a traceback whenever a connection drops.
logging.getLogger("paramiko").addHandler(logging.NullHandler())


class Connection:
    """An authenticated transport, with the sockets, jump hosts and proxy that carry it."""

    def __init__(self, destination: str, config: str | None, patience: float) -> None:
        self.name = f"ssh:{destination}"
        self.patience = patience
        self.sockets: list[socket.socket] = []
        self._parts = contextlib.ExitStack()
        self._closing = threading.Lock()
        try:
            self.transport = self._open(resolve(destination, config), MAX_HOPS)
        except BaseException:
            self.close()
            raise

    def close(self) -> None:
        with self._closing:
            for end in self.sockets:  # first, so that nothing below can wait on a dead link
                with contextlib.suppress(OSError):
                    end.shutdown(socket.SHUT_RDWR)
            with contextlib.suppress(*LINK_ERRORS):
                self._parts.close()

    @contextlib.contextmanager
    def within(self, seconds: float, doing: str) -> Iterator[None]:
        """Turns a lost link into HostDown. Some of paramiko's waits have no limit, so a timer ends them."""
        timer = threading.Timer(min(seconds, threading.TIMEOUT_MAX), self.close)
        timer.daemon = True
        timer.start()
        try:
            yield
        except LINK_ERRORS as error:
            late = timer.finished.is_set() or self._closing.locked()
            cause = "no answer in time" if late else getattr(error, "strerror", None) or str(error)
            raise HostDown(f"{self.name} is down: {cause or 'the connection closed'} ({doing})") from None
        finally:
            timer.cancel()

    def _open(self, endpoint: Endpoint, hops: int) -> paramiko.Transport:
        if not hops:
            raise InputError(f"the ProxyJump settings for {self.name} form a loop")
        jump = None
        if endpoint.jumps:
            last = resolve(endpoint.jumps[-1], endpoint.config)
            jump = self._open(replace(last, jumps=endpoint.jumps[:-1] or last.jumps), hops - 1)
        known = known_keys(endpoint)
        with self.within(self.patience, f"connecting to {endpoint.hostname} port {endpoint.port}"):
            transport = paramiko.Transport(self._carrier(endpoint, jump))
            self._parts.callback(transport.close)
            transport.banner_timeout = transport.auth_timeout = self.patience
            transport.use_compression(endpoint.compression)
            # A host has several keys, and must show one of the kind that the user has on file.
            kinds = {kind for kind, _ in known.trusted}
            options = transport.get_security_options()
            options.key_types = sorted(
                options.key_types,
                key=lambda name: ("ssh-rsa" if name.startswith("rsa-") else name) not in kinds,
            )
            try:
                transport.start_client()
            except paramiko.ssh_exception.IncompatiblePeer as error:
                raise EnvironmentFailure(f"cannot talk to {endpoint.destination}: {error}") from None
            _check_host_key(endpoint, known, transport.get_remote_server_key())
            _authenticate(endpoint, transport)
            transport.set_keepalive(30)
        return transport

    def _carrier(
        self, endpoint: Endpoint, jump: paramiko.Transport | None
    ) -> socket.socket | paramiko.Channel:
        address = (endpoint.hostname, endpoint.port)
        if jump:
            tunnel = jump.open_channel("direct-tcpip", address, ("127.0.0.1", 0))
            # paramiko's thread closes it at its end, and prints a traceback if the jump host is gone.
            tunnel.close = functools.partial(_close_quietly, tunnel)  # type: ignore[method-assign]
            return tunnel
        if endpoint.proxy_command:
            ours, theirs = socket.socketpair()
            with theirs:
                proxy = start(["/bin/sh", "-c", f"exec {endpoint.proxy_command}"], stdio=theirs.fileno())
            self._parts.callback(stop, proxy)
        else:
            ours = socket.create_connection(address, self.patience)
            ours.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        self.sockets.append(self._parts.enter_context(ours))
        return ours


def _close_quietly(channel: paramiko.Channel) -> None:
    with contextlib.suppress(*LINK_ERRORS):
        paramiko.Channel.close(channel)


def _check_host_key(endpoint: Endpoint, known: KnownKeys, key: paramiko.PKey) -> None:
    shown = (key.get_name(), key.get_base64())
    subject = f"the host key of {endpoint.destination} ({key.fingerprint})"
    if shown in known.revoked:
        raise EnvironmentFailure(f"{subject} is revoked; ask the host's administrator for a new one")
    if not known.trusted:
        raise EnvironmentFailure(
            f"{subject} is unknown; run `{endpoint.login}` once, check the fingerprint and accept it"
        )
    if shown not in known.trusted:
        forget = shlex.join(
            ["ssh-keygen", "-R", endpoint.key_names[0], "-f", next(iter(known.trusted.values()))]
        )
        raise EnvironmentFailure(
            f"{subject} has changed; if you know why, run `{forget}`, then `{endpoint.login}` to accept it"
        )


def _authenticate(endpoint: Endpoint, transport: paramiko.Transport) -> None:
    tried = 0
    with contextlib.closing(_Agent(endpoint.agent)) as agent:
        for key in _keys(endpoint, agent):
            try:
                transport.auth_publickey(endpoint.user, key)
            except paramiko.AuthenticationException:
                if not transport.is_active() and not tried:  # paramiko's word for a link lost meanwhile
                    raise
            except paramiko.SSHException:
                if not tried:
                    raise
                break  # the server has had enough of wrong keys
            if transport.is_authenticated():
                return
            tried += 1
    raise EnvironmentFailure(
        f"{endpoint.destination} accepts none of {tried} keys for {endpoint.user}; `{endpoint.login}` must "
        "work without a password (use ssh-copy-id, and ssh-add for a key with a passphrase)"
    )


def _keys(endpoint: Endpoint, agent: AgentSSH) -> Iterator[paramiko.PKey]:
    """The configured identities, from the agent or from their files, and then the agent's others."""
    held = {key.asbytes(): key for key in agent.get_keys()}
    for path in endpoint.identity_files:
        if key := held.pop(_public_half(path), None):
            yield key
        elif os.path.isfile(path):
            try:
                loaded = paramiko.PKey.from_path(path)
            except (OSError, ValueError, TypeError, paramiko.SSHException, paramiko.pkey.UnknownKeyType):
                continue  # it has a passphrase, or is of a kind that only an agent can use
            yield loaded
    if not endpoint.identities_only:
        yield from held.values()


def _public_half(path: str) -> bytes:
    try:
        with open(path.removesuffix(".pub") + ".pub") as stream:
            return base64.b64decode(stream.read().split()[1])
    except (OSError, ValueError, IndexError):
        return b""


class _Agent(AgentSSH):
    """The agent at a given socket; paramiko's own class ignores IdentityAgent. It has no keys if absent."""

    def __init__(self, path: str | None) -> None:
        super().__init__()
        self._socket = socket.socket(socket.AF_UNIX)
        self._socket.settimeout(30)
        if path:
            with contextlib.suppress(*LINK_ERRORS):
                self._socket.connect(path)
                self._connect(self._socket)  # type: ignore[attr-defined]

    def close(self) -> None:
        self._socket.close()
