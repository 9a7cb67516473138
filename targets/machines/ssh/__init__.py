"""A machine reached over SSH. It needs only sshd, a POSIX shell and the usual file commands."""

import functools
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

from litmus.errors import EnvironmentFailure, InputError
from targets.machines.machine import BOOT_ID, HEADER_BYTES, SHELL, Facts, Machine, read_facts
from targets.machines.process import Completed, MissingProgram

if TYPE_CHECKING:
    from targets.machines.ssh.session import Session

_PROBE = f"""uname -m; echo $(od -An -v -tx1 -N{HEADER_BYTES} {SHELL}); echo "$(cat {BOOT_ID})"
sed -n 's/^Cpus_allowed_list:[[:space:]]*//p' /proc/self/status; cat /proc/cpuinfo"""


@dataclass(frozen=True)
class Ssh:
    """``destination`` is ``[user@]host[:port]``, where the host may be an alias from the ssh config."""

    destination: str
    config: str | None = None  # a file to read in place of ~/.ssh/config
    patience: float = 30.0  # seconds that the host may be late with an answer before it counts as down

    def __post_init__(self) -> None:
        found = re.fullmatch(r"(\w[\w.@-]*@)?(\w[\w.+-]*|\[[\w:.%]+\])(?::(\d{1,5}))?", self.destination)
        if not found or not 0 < int(found[3] or 22) < 1 << 16:
            raise InputError(f"{self.destination!r} is not an SSH destination; write [USER@]HOST[:PORT]")

    @property
    def name(self) -> str:
        return f"ssh:{self.destination}"

    @property
    def host(self) -> Machine:
        return self

    def facts(self) -> Facts:
        facts = _facts(self)
        return replace(facts, cpus=self._session().cpus or facts.cpus)

    def confine(self, cpus: Sequence[int]) -> bool:
        usable = tuple(cpu for cpu in _facts(self).cpus if cpu in cpus)
        try:
            possible = bool(usable) and self.run(["taskset", "-c", str(usable[0]), "true"]).ok
        except MissingProgram:
            return False
        if possible:
            self._session().cpus = usable
        return possible

    def run(
        self,
        argv: Sequence[str],
        stdin: bytes = b"",
        seconds: float = 60.0,
        inputs: Mapping[str, bytes] | None = None,
        outputs: Sequence[str] = (),
    ) -> Completed:
        return self._session().run(argv, stdin, seconds, inputs or {}, outputs)

    def close(self) -> None:
        self._session().close()

    def _session(self) -> "Session":
        from targets.machines.ssh.session import session_for  # paramiko is slow to import

        return session_for(self.destination, self.config, self.patience)


@functools.cache
def _facts(machine: Ssh) -> Facts:
    done = machine.run(["sh", "-c", _PROBE])
    found = re.match(
        r"(\S+)\n([0-9a-f ]*)\n(\S*)\n([\d,-]+)\n(.*)", done.stdout.decode(errors="replace"), re.DOTALL
    )
    if not found:
        raise EnvironmentFailure(f"cannot read the processor of {machine.name} from /proc; it must run Linux")
    uname, shell, boot, mask, cpuinfo = found.groups()
    spans = [[int(end) for end in span.split("-")] for span in mask.split(",")]
    allowed = [cpu for span in spans for cpu in range(span[0], span[-1] + 1)]
    # The mask also covers processors that are offline, as on POWER with SMT turned down.
    online = {int(cpu) for cpu in re.findall(r"^processor\s*:\s*(\d+)", cpuinfo, re.MULTILINE)}
    return read_facts(
        machine.name,
        uname,
        bytes.fromhex(shell),
        boot,
        [cpu for cpu in allowed if cpu in online] or allowed,
        cpuinfo,
    )
