"""What holds on each target whose code can be checked. Clang compiles for all of them."""

import shutil
from functools import partial

import pytest

from benchmarks.machine_code.differential import Tally, compare, integers
from litmus.cat import load_model
from litmus.emit import HEADER, emit
from litmus.oracle import outcomes
from litmus.syntax import parse_test
from targets.arch import CHECKED_ARCHS
from targets.code.binary import Binary
from targets.code.compiled import compiled_program
from targets.code.promises import processor_of
from targets.compilers.compile import compile_source
from targets.compilers.compiler import identify
from tests.samples import HOSTED_ARCHS
from tests.targets.code.test_compiled import EXACT

#: The tests of each feature cover the hosted ones.
OTHERS = [arch for arch in CHECKED_ARCHS if arch not in HOSTED_ARCHS]
#: Building the freestanding library takes seconds, so two rows of MIPS and one of Arm stand for the rest.
EMULATED = [arch for arch in OTHERS if arch.qemu and arch.name not in ("armeb", "mipsel", "mips64")]

BUFFERING = """{{ }} P0(atomic_int* x, atomic_int* y) {{ {store}(x, 1{order}); int r = {load}(y{order}); }}
    P1(atomic_int* x, atomic_int* y) {{ {store}(y, 1{order}); int r = {load}(x{order}); }}
    locations [0:r; 1:r]"""
FENCED = BUFFERING.format(store="atomic_store", load="atomic_load", order="")
UNFENCED = BUFFERING.format(
    store="atomic_store_explicit", load="atomic_load_explicit", order=", memory_order_relaxed"
)
PLACES = """{ } static atomic_int flag; _Thread_local int own = 3; int* _Atomic shared;
    P0() { int* made = malloc(sizeof(int)); *made = own++; shared = made; flag = own; }
    P1() { int r = flag; if (r) r += *shared + own; } locations [1:r]"""


def explored(need, arch, level, texts):
    """Each test, with the outcomes of its code."""
    compiler = identify(f"{need('clang-19')} --target={arch.triple} {level} -fno-unroll-loops")
    assert compiler.arch == arch
    tests = [parse_test(f"C t\n{text}", layout=arch.layout) for text in texts]
    emitted = [emit(test, f"t{n}_") for n, test in enumerate(tests)]
    binary = Binary(
        compile_source(compiler, HEADER + "".join(each.source for each in emitted), 60).output, arch=arch
    )
    processor = processor_of([compiler])
    for n, test in enumerate(tests):
        yield test, compiled_program(test, emitted[n], f"t{n}_", binary, processor).outcomes(seconds=60)


@pytest.mark.parametrize("arch", OTHERS, ids=str)
@pytest.mark.parametrize("level", ["-O0", "-O2"])
def test_code_has_the_states_of_its_source(need, arch, level):
    """Unoptimised code is slow to explore, and gets fewer tests. Every model lets a load pass a store."""
    texts = [*(EXACT.values() if level == "-O2" else [EXACT["a CAS loop"]]), FENCED, UNFENCED, PLACES]
    for test, found in explored(need, arch, level, texts):
        allowed = outcomes(test, load_model("c11"), 60).states
        assert (found.unknown, found.states) == (None, allowed), test.text


@pytest.mark.parametrize("arch", EMULATED, ids=str)
def test_programs_agree_with_qemu(need, arch):
    need(arch.qemu)
    # Only GNU ld links ELFv1.
    abi = "-mabi=elfv2" if arch.name == "ppc64" and not shutil.which(arch.cross_gcc) else ""
    compiler, tally = identify(f"{need('clang-19')} --target={arch.triple} -O1 {abi}"), Tally()
    compare(compiler, range(3), tally, partial(integers, arch.layout, ("int8_t", "uint32_t")))
    assert (tally.wrong, tally.faulty) == ([], [])
    assert tally.agreed >= 2
