"""Which row a real host is, which 32-bit code it runs itself, and when an emulator has failed."""

import platform

import pytest

from targets.arch import arch_named
from targets.compilers.choose import machine_for
from targets.compilers.compiler import identify
from targets.compilers.link import link, trusted_object
from targets.machines.features import cpu_features
from targets.machines.machine import host_arch, own_fault


def shell_of(name):
    """The start of an ELF header."""
    layout, machine = arch_named(name).layout, arch_named(name).elf_machine
    start = b"\x7fELF" + bytes([layout.pointer_size // 4, 1 if layout.byte_order == "little" else 2])
    return start.ljust(18, b"\0") + machine.to_bytes(2, layout.byte_order)


@pytest.mark.parametrize(
    ("uname", "shell", "row"),
    [
        *(
            (name, name, name)
            for name in ("i686", "ppc64", "ppc64le", "s390x", "mips", "sparc64", "loongarch64")
        ),
        ("armv7l", "arm", "arm"),
        ("armv6l", "arm", "arm"),
        ("ppc", "ppc32", "ppc32"),
        ("ppc64", "ppc32", "ppc64"),
        ("x86_64", "i686", "x86-64"),
        ("mips", "mipsel", "mipsel"),
        ("mips64", "mips", "mips64"),
        ("mips64", "mipsel", "mips64el"),
        ("mips64", "mips64el", "mips64el"),
    ],
)
def test_a_host_is_known_by_its_uname_and_its_shell(uname, shell, row):
    assert host_arch(uname, shell_of(shell)) == arch_named(row)


def test_a_shell_that_cannot_be_read_leaves_the_name():
    assert (host_arch("aarch64", b""), host_arch("vax", b"")) == (arch_named("aarch64"), None)


@pytest.mark.parametrize(
    ("line", "feature"),
    [
        ("isa\t: rv32imafdc_zba", "c"),
        ("isa\t: mips1 mips2 mips32r2", "mips32r2"),
        ("features\t: esan3 zarch vx", "vx"),
        ("cpu\t: 7447A, altivec supported", "altivec"),
    ],
)
def test_each_kernel_lists_features_in_its_own_way(line, feature):
    assert feature in cpu_features(line)


@pytest.mark.skipif(platform.machine() != "x86_64", reason="needs a processor with a 32-bit mode")
def test_32_bit_code_runs_here_if_the_kernel_allows_and_else_under_qemu(need):
    machine = machine_for(identify(f"{need('clang-19')} --target=i686-linux-gnu"))
    program = {"p": link([trusted_object(machine, "int main(void) { return 5; }")], machine)}
    assert machine.run(["./p"], inputs=program).status == 5
    natively = machine.host.run(["env", "QEMU_VERSION=1", "./p"], inputs=program).status == 5
    assert machine.facts().emulated is not natively


@pytest.mark.parametrize(
    ("line", "own"),
    [
        ("qemu: unhandled CPU exception 0x8 - aborting", True),
        ("qemu: uncaught target signal 4 (Illegal instruction) - core dumped", True),
        ("qemu: uncaught target signal 11 (Segmentation fault) - core dumped", False),
        ("test.c:3:5: runtime error: shift exponent is negative", False),
    ],
)
def test_an_emulators_own_failure_is_told_from_its_guests(line, own):
    assert own_fault(f"{line}\n".encode()) == (line if own else None)
