"""Flags come from the compiler, are weighed by what they do, and never change the ABI."""

import pytest

from targets.arch import arch_named
from targets.compilers.choose import machine_for
from targets.compilers.compiler import identify
from targets.compilers.dealer import Dealer
from targets.compilers.flags import target_only
from targets.flags.effects import OPTIMISED, effect_of
from targets.flags.extensions import admitted, changing_atomics, with_extensions
from targets.flags.limits import fits, is_extension
from targets.flags.offers import Extension, offers_of
from targets.flags.target import TargetSampler

RISCV, ARM, X86 = (f"clang-19 --target={name}-linux-gnu" for name in ("riscv64", "aarch64", "x86_64"))
ZALASR = Extension("zalasr", "0p1")


@pytest.fixture
def compiler(need):
    return lambda command: need(command.split()[0]) and identify(command)


@pytest.mark.parametrize(
    ("command", "flags", "extension"),
    [
        (RISCV, "-mcpu=sifive-u74 -march=rva22u64 -mcmodel=medium", ZALASR),
        (ARM, "-mcpu=neoverse-v2 -march=armv9.4-a -mno-outline-atomics", Extension("lse128")),
        (X86, "-march=znver4 -mtune=k8", Extension("raoint")),
        ("x86_64-linux-gnu-gcc", "-march=nocona -mrelax-cmpxchg-loop -mcmodel=large", Extension("cx16")),
        ("aarch64-linux-gnu-gcc", "-mcpu=a64fx -march=armv8.4-a -mtune=ampere1", Extension("rcpc")),
        ("powerpc64le-linux-gnu-gcc", "-mcpu=power10 -mcmodel=small", None),
        ("riscv64-linux-gnu-gcc", "-mcmodel=medany", Extension("zbb")),
    ],
)
def test_a_compiler_lists_its_flags(compiler, command, flags, extension):
    offers = offers_of(compiler(command))
    listed = {
        *offers.levels,
        *offers.processors,
        *offers.tunings,
        *offers.code_models,
        *offers.atomic_switches,
    }
    assert listed >= set(flags.split())
    assert not listed & {"-march=native", "-mcpu=native", "-mcmodel=kernel", "-munsafe-fp-atomics"}
    assert extension is None or extension in offers.extensions


def test_the_extensions_that_change_atomics_are_found_among_others(compiler):
    clang = compiler(RISCV)
    offered = (*map(Extension, ("zabha", "zawrs", "zcf", "zfinx", "zicbom", "zihintntl", "ztso")), ZALASR)
    assert [each.name for each in changing_atomics(clang, offered)] == ["zabha", "ztso"]
    assert with_extensions(clang.arch, "", [Extension("ztso"), ZALASR, Extension("v")]) == [
        "-menable-experimental-extensions",
        "-march=rv64gc_v_zalasr0p1_ztso",
    ]


@pytest.mark.parametrize(
    ("level", "names"),
    [
        ("armv8-a", "crc simd"),
        ("armv9.2-a", "crc dotprod simd"),
        ("armv7-a", "simd"),
        ("armv8.1-m.main", "cdecp0 lob mve"),
        ("armv6", ""),
    ],
)
def test_a_level_admits_only_the_extensions_of_its_profile_and_age(level, names):
    offered = map(Extension, ("cdecp0", "crc", "dotprod", "lob", "mve", "simd"))
    assert [each.name for each in admitted(arch_named("arm"), f"-march={level}", offered)] == names.split()


def test_no_extension_is_drawn_for_a_level_that_cannot_have_it(compiler, monkeypatch):
    clang = compiler("clang-19 --target=arm-linux-gnueabihf")
    monkeypatch.setattr(TargetSampler, "_extensions", lambda *_: [Extension("crc"), Extension("lob")])
    drawn = {
        flag for turn in range(4) for flag in TargetSampler(clang, None, Dealer(1, turn)).instruction_set()
    }
    assert "-march=armv8-a+crc" in drawn and not any("-a+lob" in flag or "+crc+lob" in flag for flag in drawn)


def test_an_extension_that_crashes_on_atomics_is_found(script, need):
    crashing = 'case " $* " in *" -mbmi "*) grep -qs __atomic test.c && kill -SEGV $$;; esac'
    gcc = identify(script(f'{crashing}; exec {need("x86_64-linux-gnu-gcc")} "$@"'))
    offered = tuple(map(Extension, ("aes", "bmi", "cx16", "sha")))
    assert [each.name for each in changing_atomics(gcc, offered)] == ["bmi", "cx16"]


def test_code_with_no_semantics_is_noticed(compiler):
    clang = compiler(RISCV)
    usual, known, vendors = (
        effect_of(clang, (*OPTIMISED, f"-march=rv64gc{name}")) for name in ("", "_zbb", "_xtheadmempair")
    )
    assert known.code != usual.code and known.unreadable == usual.unreadable < vendors.unreadable


@pytest.mark.parametrize(
    ("command", "flag", "allowed"),
    [
        (X86, "-mcx16", True),
        (X86, "-mx32", False),
        (X86, "-ffast-math", False),
        ("x86_64-linux-gnu-gcc", "-mlong-double-64", False),
        ("powerpc64le-linux-gnu-gcc", "-mcpu=power7", False),
        (RISCV, "-march=rv64imac", False),
    ],
)
def test_the_abi_and_the_features_stay(compiler, command, flag, allowed):
    assert fits(compiler(command), [flag], None) is allowed


def test_a_switch_that_adds_no_instruction_is_no_extension(compiler):
    assert [is_extension(compiler(X86), [flag], None) for flag in ("-mavx", "-mseses")] == [True, False]


def test_a_processor_is_not_run_where_a_feature_with_no_macro_is_missing(compiler, need):
    need("qemu-aarch64")
    clang = compiler(ARM)
    qemu = machine_for(clang)
    assert [fits(clang, [f"-mcpu={name}"], qemu) for name in ("apple-a11", "apple-a13")] == [True, False]


def test_a_selector_is_drawn_only_where_it_changes_the_code(compiler):
    """RISC-V has no FastISel."""
    drawn = {
        tuple(TargetSampler(compiler(RISCV), None, Dealer(1, turn)).selector(["-O1"])) for turn in range(20)
    }
    assert {flags[:1] for flags in drawn} == {(), ("-fglobal-isel",)}


def test_flags_that_leave_the_instruction_set_alone_share_their_probes(compiler):
    flags = [
        "-O2",
        "-mcx16",
        "-mllvm",
        "-fast-isel",
        "-mtune=k8",
        "-mcmodel=large",
        "-flto",
        "-mllvm",
        "-mine",
    ]
    assert target_only(compiler(X86).with_flags(flags)).command[2:] == ("-mcx16", "-mllvm", "-mine")
