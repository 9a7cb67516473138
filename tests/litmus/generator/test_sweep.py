"""The tests of one operation."""

import itertools
import re

import pytest

import c4py
from litmus.atomics import OPERATIONS
from litmus.capabilities import ALL, NONE, Capabilities
from litmus.cat import load_model
from litmus.generator.sweep import rows, sweep
from litmus.generator.sweep.features import FEATURES, SIDE
from litmus.oracle import outcomes
from litmus.requirements import required_by
from litmus.syntax import parse_test
from litmus.types import Struct

C11 = load_model("c11")


def line(job, capabilities=ALL):
    return list(itertools.islice(sweep(C11, 1, job, capabilities), SIDE))


@pytest.fixture(scope="module")
def array():
    return [each for job in range(SIDE) for each in line(job)]


def test_the_first_lines_of_the_jobs_hold_every_pair_of_choices():
    chosen = [row for job in range(SIDE) for row in itertools.islice(rows(7, job), SIDE)]
    for one, other in itertools.combinations(FEATURES, 2):
        assert len({(row[one], row[other]) for row in chosen}) == SIDE * SIDE


def test_nearly_every_row_gives_a_test_that_reads_back(array):
    made = list(filter(None, array))
    assert len(made) > 0.97 * len(array)
    for each in made[::8]:
        found = outcomes(parse_test(each.test.text), C11)
        assert (found.states, found.racy, found.unknown) == (each.states, False, None), each.test.text


def test_one_array_has_nearly_every_function_operator_and_size(array):
    atomics = [atomic for each in array if each for atomic in each.test.typed.atomics.values()]
    names = {atomic.name for atomic in atomics}
    assert len(OPERATIONS.keys() & names) > 0.85 * len(OPERATIONS)
    assert names >= {
        "=",
        "++",
        "p--",
        *(f"{each}=" for each in ("+", "-", "*", "/", "%", "<<", ">>", "&", "^")),
    }
    structs = [atomic.type.plain or atomic.type for atomic in atomics if isinstance(atomic.type, Struct)]
    assert len({each.size for each in structs}) >= 20
    assert {(each.union, each.complex) for each in structs} == {(False, False), (True, False), (False, True)}


@pytest.mark.parametrize(
    "pattern",
    [
        r"(?s)_Atomic _Bool.* \+= ",
        r"(?s)_Atomic (unsigned )?(int|long|short).* -= [^;]*\d\.\d",
        r"memset\(&seen, 85",
        r"_Thread_local",
        r"malloc\(",
        r" x\[\*k\d\];",
        r"weak, noinline",
        r"volatile",
        r"_Alignas\(64\)",
    ],
)
def test_each_sort_of_test_comes_in_one_array(array, pattern):
    assert any(re.search(pattern, each.test.text) for each in array if each)


@pytest.mark.parametrize("capabilities", [NONE, Capabilities()])
def test_a_compiler_is_given_only_what_it_can_build(capabilities):
    made = [each for job in range(3) for each in line(job, capabilities) if each]
    assert len(made) > 2 * SIDE
    assert all(capabilities.meets(required_by(each.test)) for each in made)


def test_the_sweep_can_be_asked_for():
    tests = c4py.generate(sweep=True, count=40)
    assert len({each.text for each in tests}) == 40
    with pytest.raises(c4py.InputError, match="neither"):
        c4py.generate(sweep=True, variants=True)


def test_bare_tests_have_one_function_on_each_width_and_nothing_else():
    bare = [each.test for each in itertools.islice(sweep(C11, 1, 0, Capabilities(), bare=True), 2 * SIDE)]
    assert all(
        len(test.threads) == 1 and len(re.findall(r"(atomic|sync)_\w+\(", test.text)) == 1 for test in bare
    )
    assert not any(re.search(r"struct|(float|double)\*|volatile|static|for \(", test.text) for test in bare)
    assert all(
        any(f"{name}* x" in test.text for test in bare) for name in ("char", "short", "int", "long long")
    )
