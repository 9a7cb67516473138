"""Choose a machine: by the name that a user gives, or to suit a compiler."""

import functools
import re

from litmus.errors import EnvironmentFailure, InputError
from targets.arch import arch_named
from targets.compilers.compiler import Compiler
from targets.compilers.link import link, trusted_object
from targets.machines.machine import Guest, HostDown, Local, Machine, Qemu
from targets.machines.ssh import Ssh


def parse_machine(text: str, ssh_config: str | None = None) -> Machine:
    """``local``, ``qemu-ARCH``, ``ssh:HOST`` or ``ssh:HOST+qemu-ARCH``. Nothing is probed yet."""
    found = re.fullmatch(r"(?:(local)|ssh:(?://)?(.+?)/?)??(?:(?:^|\+)qemu[-:]([\w-]+))?", text)
    if not text or not found or text.startswith("+"):
        raise InputError(f"unknown machine {text!r}; write local, qemu-ARCH, ssh:HOST or ssh:HOST+qemu-ARCH")
    host: Machine = Ssh(found[2], ssh_config) if found[2] else Local()
    return Qemu(arch_named(found[3]), host) if found[3] else host


def machine_for(compiler: Compiler, on: Machine | None = None) -> Machine:
    """``on`` (by default the compiler's own host) if it can run the compiler's code, else qemu on it."""
    machine = on or compiler.host
    facts = machine.facts()
    if facts.arch == compiler.arch:
        return machine
    if machine.host.facts().arch == compiler.arch and not facts.emulated:
        return machine.host
    if facts.emulated:
        raise InputError(f"{compiler.text} compiles for {compiler.arch}, which {machine.name} cannot run")
    if _runs_natively(native := Guest(compiler.arch, machine.host)):
        return native
    emulator = Qemu(compiler.arch, machine.host)
    emulator.facts()
    return emulator


@functools.cache
def _runs_natively(guest: Guest) -> bool:
    """Whether the kernel takes these 32-bit programs, and does not hand them to qemu."""
    own, wide = guest.arch, guest.host.facts().arch
    alike = (own.family, own.layout.byte_order) == (wide.family, wide.layout.byte_order)
    if own.system or not alike or own.layout.pointer_size >= wide.layout.pointer_size:
        return False
    try:
        program = link([trusted_object(guest, "int main(void) { return 7; }")], guest)
    except HostDown:
        raise
    except EnvironmentFailure:
        return False
    # With this variable, qemu prints its version and runs nothing.
    return guest.run(["env", "QEMU_VERSION=1", "./probe"], inputs={"probe": program}).status == 7
