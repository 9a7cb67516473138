"""Compiled programs end as they do on this processor, or under qemu-user."""

from functools import partial

import pytest

from benchmarks.machine_code.differential import Tally, compare, integers
from benchmarks.machine_code.float_subjects import float_subjects
from targets.arch.aarch64 import AARCH64
from targets.compilers.compiler import identify
from targets.isa.word import Word
from tests.samples import HOSTED_ARCHS


def whole_words(arch):
    return partial(integers, arch.layout, ("int32_t", "uint32_t", "int64_t", "uint64_t"))


@pytest.mark.parametrize("arch", HOSTED_ARCHS, ids=str)
@pytest.mark.parametrize(
    ("family", "level", "first"), [("gcc", "-O0", 0), ("gcc", "-O2", 4), ("clang-16", "-O2", 8)]
)
def test_programs_agree(need, arch, family, level, first):
    need(arch.qemu)
    gcc = need(arch.cross_gcc)
    command = gcc if family == "gcc" else f"{need(family)} --target={arch.triple}"
    tally = Tally()
    compare(identify(f"{command} {level}"), range(first, first + 4), tally, whole_words(arch))
    assert tally.wrong == []
    assert all(reason.startswith("vector arithmetic") for reason in tally.unknown)
    assert tally.agreed >= 3


@pytest.mark.parametrize("arch", HOSTED_ARCHS, ids=str)
@pytest.mark.parametrize(("family", "for_oracle"), [("gcc", False), ("clang-19", False), ("gcc", True)])
def test_programs_over_floats_and_structs_agree(need, arch, family, for_oracle):
    need(arch.qemu)
    gcc = need(arch.cross_gcc)
    compiler = identify(f"{gcc} -O2" if family == "gcc" else f"{need(family)} --target={arch.triple} -O2")
    tally = Tally()
    compare(compiler, range(6), tally, float_subjects(compiler, for_oracle))
    assert (tally.wrong, tally.faulty) == ([], [])
    assert tally.agreed >= 4


def test_wrong_semantics_are_noticed(need, monkeypatch):
    need(AARCH64.qemu)
    monkeypatch.setattr(Word, "less", lambda a, b, signed=True: a.equals(b))
    tally = Tally()
    compare(identify(f"{need(AARCH64.cross_gcc)} -O1"), range(4), tally, whole_words(AARCH64))
    assert tally.wrong
