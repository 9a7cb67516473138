"""Choose a machine: by the name that a user gives, or to suit a compiler."""

from litmus.errors import InputError
from targets.arch import arch_named
from targets.compiler import Compiler
from targets.machine import Local, Machine, Qemu


def parse_machine(text: str) -> Machine:
    if text == "local":
        return Local()
    if text.startswith("qemu-"):
        return Qemu(arch_named(text.removeprefix("qemu-")))
    raise InputError(f"unknown machine {text!r}")


def machine_for(compiler: Compiler, on: Machine | None = None) -> Machine:
    machine = on or compiler.host
    if machine.facts().arch != compiler.arch:
        machine = Qemu(compiler.arch, machine.host)
        machine.facts()
    return machine
