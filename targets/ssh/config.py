"""Ask OpenSSH what a destination means, since paramiko reads no Include or ProxyJump."""

import getpass
import os
import re
import shlex
from collections import defaultdict
from dataclasses import dataclass

from litmus.errors import EnvironmentFailure, InputError
from targets.process import Completed, MissingProgram, run_process


@dataclass(frozen=True)
class Endpoint:
    """One host's settings."""

    destination: str
    config: str | None
    hostname: str
    port: int
    user: str
    identity_files: tuple[str, ...]
    identities_only: bool
    agent: str | None  # the path of its socket
    key_names: tuple[str, ...]  # under which its key may be listed, best first
    known_hosts: tuple[str, ...]
    jumps: tuple[str, ...]
    proxy_command: str | None
    compression: bool

    @property
    def login(self) -> str:
        """The command with which a user reaches this host by hand."""
        return shlex.join(["ssh", *_arguments(self.destination, self.config)])


@dataclass(frozen=True)
class KnownKeys:
    """A host's entries in the known_hosts files, each a key type and its base64 text."""

    trusted: dict[tuple[str, str], str]  # with the file that lists it
    revoked: frozenset[tuple[str, str]]


def resolve(destination: str, config: str | None) -> Endpoint:
    if config and not os.path.isfile(config):
        raise InputError("no such ssh config file", config)
    done = _openssh(["ssh", "-G", *_arguments(destination, config)])
    if not done.ok:
        cause = done.stderr.decode(errors="replace").strip().partition("\n")[0] or done.ending
        raise InputError(f"ssh cannot resolve {destination}: {cause}")
    values = defaultdict(list)
    for line in done.stdout.decode(errors="replace").splitlines():
        key, _, value = line.partition(" ")
        if value != "none":
            values[key].append(value)

    def one(key: str) -> str:
        return values[key][0] if values[key] else ""

    hostname, port = one("hostname"), int(one("port"))
    tokens = {"%": "%", "h": hostname, "p": str(port), "r": one("user"), "n": one("host") or destination}
    tokens |= {"d": os.path.expanduser("~"), "i": str(os.getuid())}

    def expand(text: str) -> str:
        return re.sub(r"%(.)", lambda t: getpass.getuser() if t[1] == "u" else tokens.get(t[1], t[0]), text)

    def path(text: str) -> str:
        return os.path.expandvars(os.path.expanduser(expand(text)))

    names = (hostname,) if port == 22 else (f"[{hostname}]:{port}", hostname)
    agent = one("identityagent") or "SSH_AUTH_SOCK"
    no_agent = b"\nidentityagent none" in done.stdout
    # ssh prints these paths unquoted, so a space ends one only where the next begins.
    lists = re.split(r" (?=[/~])", f"{one('userknownhostsfile')} {one('globalknownhostsfile')}".strip())
    return Endpoint(
        destination=destination,
        config=config,
        hostname=hostname,
        port=port,
        user=one("user"),
        identity_files=tuple(map(path, values["identityfile"])),
        identities_only=one("identitiesonly") == "yes",
        agent=None if no_agent else os.environ.get(agent) if agent == "SSH_AUTH_SOCK" else path(agent),
        key_names=(one("hostkeyalias"),) if one("hostkeyalias") else names,
        known_hosts=tuple(map(path, lists)),
        jumps=tuple(hop.removeprefix("ssh://") for hop in one("proxyjump").split(",") if hop),
        proxy_command=expand(one("proxycommand")) or None,
        compression=one("compression") == "yes",
    )


def known_keys(endpoint: Endpoint) -> KnownKeys:
    """Looked up by ssh-keygen, which knows hashed names, wildcards and markers."""
    trusted: dict[tuple[str, str], str] = {}
    revoked = set()
    for name in endpoint.key_names:
        for file in filter(os.path.isfile, endpoint.known_hosts):
            listed = _openssh(["ssh-keygen", "-F", name, "-f", file]).stdout.decode(errors="replace")
            for marker, kind, key in re.findall(
                r"^(@\S+\s+)?[^#@\s]\S*\s+(\S+)\s+(\S+)", listed, re.MULTILINE
            ):
                if marker.startswith("@revoked"):
                    revoked.add((kind, key))
                elif not marker:
                    trusted[kind, key] = file
        if trusted:
            break
    return KnownKeys(trusted, frozenset(revoked))


def _arguments(destination: str, config: str | None) -> list[str]:
    found = re.fullmatch(r"(.*?)(?::(\d+))?", destination)
    assert found
    host = found[1].replace("[", "").replace("]", "")
    return [*(["-F", config] if config else []), *(["-p", found[2]] if found[2] else []), host]


def _openssh(argv: list[str]) -> Completed:
    try:
        return run_process(argv, seconds=30)
    except MissingProgram:
        raise EnvironmentFailure(f"SSH machines need {argv[0]}; install the OpenSSH client") from None
