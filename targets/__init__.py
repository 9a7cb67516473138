"""Compilers, their flags, and the machines that run their output."""

from targets.arch import ARCHS, Arch, arch_named
from targets.batch import Batch, JointFailure, Unit, compile_batch
from targets.choose import machine_for, parse_machine
from targets.compile import Compiled, Status, compile_argv, compile_source
from targets.compiler import Compiler, find_compilers, identify
from targets.family import Family
from targets.flags import draw_flags, runnable
from targets.link import LinkError, Support, link, link_flags, supports, trusted_compiler, trusted_object
from targets.machine import Facts, HostDown, Local, Machine, Qemu
from targets.process import Completed

__all__ = [
    "ARCHS",
    "Arch",
    "Batch",
    "Compiled",
    "Compiler",
    "Completed",
    "Facts",
    "Family",
    "HostDown",
    "JointFailure",
    "LinkError",
    "Local",
    "Machine",
    "Qemu",
    "Status",
    "Support",
    "Unit",
    "arch_named",
    "compile_argv",
    "compile_batch",
    "compile_source",
    "draw_flags",
    "find_compilers",
    "identify",
    "link",
    "link_flags",
    "machine_for",
    "parse_machine",
    "runnable",
    "supports",
    "trusted_compiler",
    "trusted_object",
]
