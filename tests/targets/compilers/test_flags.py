"""Drawn flags are accepted, run on the machine, and leave the user's own alone."""

import random
from dataclasses import dataclass, replace

import pytest

from targets.compilers.acceptance import accepted
from targets.compilers.choose import machine_for
from targets.compilers.compile import compile_source
from targets.compilers.compiler import identify
from targets.compilers.diagnosis import Status
from targets.compilers.family import define_family
from targets.compilers.flags import runnable
from targets.compilers.link import link
from targets.compilers.support import breaks_wide_atomics, supports
from targets.flags.draw import draw_flags
from targets.machines.features import cpu_features
from targets.machines.machine import Local
from tests.samples import HOSTED_ARCHS

PROGRAM = """int x, a[64];
int main(void) {
  for (int i = 0; i < 64; i++) a[i] += __atomic_fetch_add(&x, i, __ATOMIC_ACQ_REL) << (x & 3);
  return __atomic_load_n(&x, __ATOMIC_ACQUIRE) != 2016;
}"""


def draws(compiler, machine, count):
    rng = random.Random(1)
    return [draw_flags(compiler, machine, rng) for _ in range(count)]


def drawn(compiler, machine, count):
    return {flag for flags in draws(compiler, machine, count) for flag in flags}


def with_family(command, **values):
    return identify(command, family=define_family("mine", values))


@dataclass(frozen=True)
class Processor(Local):
    """This machine, with another processor's /proc/cpuinfo."""

    arch: object
    cpuinfo: str

    def facts(self):
        return replace(Local().facts(), arch=self.arch, features=cpu_features(self.cpuinfo))


@pytest.mark.parametrize(
    "arch",
    [*HOSTED_ARCHS[:2], *(pytest.param(each, marks=pytest.mark.slow) for each in HOSTED_ARCHS[2:])],
    ids=str,
)
@pytest.mark.parametrize("family", ["gcc", "clang"])
def test_what_is_drawn_compiles_links_and_runs(need, family, arch):
    need(arch.qemu), need(arch.cross_gcc)
    compiler = identify(arch.cross_gcc if family == "gcc" else f"{need('clang-16')} --target={arch.triple}")
    machine = machine_for(compiler)
    sets = draws(compiler, machine, 3)
    assert len(set(sets)) == 3 and sets[:1] == draws(compiler, machine, 1)
    for flags in sets:
        compiled = compile_source(compiler.with_flags(flags), PROGRAM)
        assert (compiled.status, compiled.messages) == (Status.OK, ""), flags
        assert machine.run(["./p"], inputs={"p": link([compiled.output], machine, compiler)}).ok, flags


def test_the_users_flags_are_not_overridden(need):
    command = f"{need('aarch64-linux-gnu-gcc')} -O1 -march=armv8-a -fPIC -mno-outline-atomics -fno-tree-pre"
    switches = ["-fPIE|-fno-pic", "-ftree-pre", "-fweb"]
    flags = drawn(with_family(command, base="gcc", switches=switches), None, 15)
    assert {flag for flag in flags if not flag.startswith(("-mcmodel=", "-flto"))} == {
        "-fweb",
        "-mstrict-align",
        "-momit-leaf-frame-pointer",
    }


def test_a_level_that_a_wrapper_passes_is_kept(script, gcc):
    assert not any(flag.startswith("-O") for flag in drawn(identify(script('exec gcc -O2 "$@"')), Local(), 3))


@pytest.mark.slow
def test_refused_and_ignored_flags_are_never_drawn(need):
    switches = ["-fbogus", "-fgcse", "-fno-inline|-fmissing", "-fno-builtin"]  # Clang only warns of -fgcse
    compiler = with_family(need("clang-14"), levels=["-O1", "-Obogus"], switches=switches)
    flags = {flag for flag in drawn(compiler, Local(), 10) if not flag.startswith("-m")} - {"-fno-pic"}
    assert flags == {"-O1", "-fno-inline", "-fno-builtin"}


def test_a_level_that_crashes_is_drawn_but_not_such_a_processor(script, need):
    crashing = 'case " $* " in *-O3*" -c "*|*armv8.1*" -c "*) kill -SEGV $$;; esac'
    command = script(f'{crashing}; exec {need("aarch64-linux-gnu-gcc")} "$@"')
    compiler = with_family(command, levels=["-O3"], arch_levels=["-march=armv8.1-a", "-march=armv8-a"])
    assert drawn(compiler, None, 8) & {"-O3", "-march=armv8.1-a", "-march=armv8-a"} == {
        "-O3",
        "-march=armv8-a",
    }


def test_only_code_that_is_run_is_limited_by_the_machine(need):
    levels = ["-march=armv8-a", "-march=armv8.1-a", "-march=armv8.3-a", "-march=armv8.4-a"]
    compiler = with_family(need("aarch64-linux-gnu-gcc"), arch_levels=levels)
    cortex_a72 = Processor(compiler.arch, "Features\t: fp asimd evtstrm crc32 cpuid")
    assert drawn(compiler, cortex_a72, 8) & {*levels} == {levels[0]}
    assert drawn(compiler, None, 25) >= {*levels}


NEHALEM = "flags\t: fpu sse sse2 pni ssse3 cx16 sse4_1 sse4_2 popcnt lahf_lm"
NEOVERSE_N1 = "Features\t: fp asimd crc32 atomics fphp asimdhp asimdrdm lrcpc dcpop asimddp ssbs"


@pytest.mark.parametrize(
    ("command", "cpuinfo", "lacks"),
    [
        ("x86_64-linux-gnu-gcc -march=x86-64-v2", NEHALEM, None),
        ("x86_64-linux-gnu-gcc -march=nehalem", NEHALEM, None),
        ("x86_64-linux-gnu-gcc -march=haswell", NEHALEM, "avx2"),
        ("x86_64-linux-gnu-gcc -mcx16", "flags\t: sse sse2", "cx16"),
        ("aarch64-linux-gnu-gcc -mcpu=neoverse-n1", NEOVERSE_N1, None),
        ("aarch64-linux-gnu-gcc -march=armv8.4-a", NEOVERSE_N1, "uscat"),
        ("aarch64-linux-gnu-gcc -march=armv8.1-a", f"{NEOVERSE_N1}\nFeatures\t: fp asimd crc32", "atomics"),
        ("powerpc64le-linux-gnu-gcc -mcpu=power9", "cpu\t\t: POWER9 (raw), altivec supported", None),
        ("powerpc64le-linux-gnu-gcc -mcpu=power10", "cpu\t\t: POWER9 (raw), altivec supported", "power10"),
        ("riscv64-linux-gnu-gcc -march=rv64gc_zba", "isa\t\t: rv64imafdc_zicsr_zba", None),
        ("riscv64-linux-gnu-gcc -march=rv64gc_zbb", "isa\t\t: rv64imafdc_zicsr_zba", "zbb"),
    ],
)
def test_runnable(need, command, cpuinfo, lacks):
    need(command.split()[0])
    compiler = identify(command)
    why = runnable(compiler, Processor(compiler.arch, cpuinfo))
    assert lacks in why if lacks else why is None


@pytest.mark.parametrize(
    ("command", "atomic128", "sync128"),
    [
        ("x86_64-linux-gnu-gcc", True, False),  # no library has the __sync function that it calls
        ("aarch64-linux-gnu-gcc -mno-outline-atomics", True, False),  # inlined, but the others take a lock
        ("clang-14 --target=x86_64-linux-gnu", False, False),
        ("clang-14 --target=x86_64-linux-gnu -O2 -mcx16", True, True),
    ],
)
def test_wide_atomics(need, command, atomic128, sync128):
    need(command.split()[0])
    compiler = identify(command)
    need(compiler.arch.qemu)
    found = supports(compiler)
    assert (found.atomic128, found.sync128, found.extremes) == (atomic128, sync128, "clang" in command)


def test_an_emulators_fault_limits_only_code_that_runs_on_it(need):
    need("qemu-ppc64le")
    compiler = identify(need("powerpc64le-linux-gnu-gcc"))
    machine = machine_for(compiler)
    assert supports(compiler).atomic128
    assert supports(compiler, machine).atomic128 is not breaks_wide_atomics(machine)


def test_a_command_that_stops_at_ir_gets_no_processor_that_its_back_end_refuses(need):
    whole = identify(f"{need('clang-19')} --target=loongarch32-linux-gnu")
    at_ir = whole.with_flags(["-emit-llvm"])
    processors = {flag for flag in drawn(at_ir, None, 8) if flag.startswith("-march=")}
    assert processors == set(accepted(whole, sorted(processors), may_crash=False))
    assert not accepted(whole, ["-march=la464"], may_crash=False) and accepted(at_ir, ["-march=la464"])
