"""The campaign's stream of variants."""

import random
import re
import subprocess
from itertools import islice

import pytest

from harness.stress.pieces import source_of
from litmus.atomics import CAS_ORDERS, OPERATIONS
from litmus.capabilities import Capabilities
from litmus.cat import load_model
from litmus.errors import InputError
from litmus.generator import stream
from litmus.generator.cache import executions
from litmus.generator.draft import Draft, Style
from litmus.generator.names import named
from litmus.generator.render import render
from litmus.generator.stream import bare_variants, from_executions
from litmus.generator.variants import control, data, events
from litmus.generator.variants.choices import Choices
from litmus.oracle import outcomes
from litmus.syntax import parse_test
from litmus.types import fields, integer

C11 = load_model("c11")


def draw(count, seed=1, job=0, capabilities=None, model=C11):
    return list(islice(from_executions(model, seed, job, capabilities or Capabilities()), count))


@pytest.fixture(scope="module")
def drawn():
    return draw(1000, capabilities=Capabilities(atomic128=True, extremes=True))


def test_the_seed_and_the_job_decide_the_tests():
    first, again, *others = (
        [each.test for each in draw(20, *key)] for key in ((1, 0), (1, 0), (2, 0), (1, 1))
    )
    assert first == again
    assert first not in others


def test_the_text_reads_back_with_the_same_states(drawn):
    for each in drawn[:120]:
        test = parse_test(each.test.text)
        found = outcomes(test, C11)
        assert test == each.test
        assert (found.states, found.racy, found.unknown) == (each.states, False, None), test.text


def test_only_the_model_forbids_the_witness(drawn, tmp_path):
    """A state that no candidate execution reaches would be forbidden to no purpose."""
    (tmp_path / "none.cat").write_text("empty rmw & (rf^-1 & rmw)")
    lawless, decided = load_model(tmp_path / "none.cat"), 0
    for each in [each for each in drawn if each.test.text.count("_explicit") < 7][:200]:
        assert each.witness not in each.states
        found = outcomes(each.test, lawless, 1.0)
        assert each.witness in found.states or found.unknown, each.test.text
        decided += each.witness in found.states
    assert decided > 150


@pytest.mark.parametrize(
    "pattern",
    [
        r"\n +atomic_exchange_explicit\(",  # an unused result
        r"fetch_add_explicit\(\w, 0,",
        r"fetch_and_explicit\(\w, -1,",
        r"fence\(memory_order_release\);\n.*relaxed\);\n.*fence\(memory_order_acquire\)",
        r"atomic_int\* \w, _Atomic __int128\* \w\)",
        r"_Atomic unsigned char\* \w, _Atomic (unsigned )?long long\* \w",
        r"\b2147483648l",
        r"if \(\*c0\) \{\n.*relaxed\);\n  \} else \{\n.*(acquire|release|seq_cst)\);",
        r"if \(r0 == 1\) \{\n +r1 = (\*|s->)?\w;",
        r"while \(!atomic_compare_exchange_weak",
        r"t0 = atomic_load_explicit\(k0",
        r"&v\[\d\]",
        r"atomic_flag_test_and_set",
        r"__sync_",
        r"nand",
        r"__atomic_fetch_max",
        r"\*\w \*= 3;",
        r"\(\*\w\)\+\+|\+\+",
        r"t0 = \*o0;\n.*, t0\);",  # an order at run time
        r"(?is)(r\d) = [^\n]*consume\);.*\(\1 \^ \1\)",
        r"if \(\*c0\) \{\n +r\d = t0;",
        r"\n +atomic_load_explicit\(\S+, memory_order_(acquire|seq_cst)\)",  # an unused load
        r"store\w*\((\S+, \w+), \w+(relaxed|RELAXED)\);\n +\w*store\w*\(\1,",
        r"\) & \d+\) != 0",
        r"struct shared \{ int \w; atomic_int \w;",
        r"do \{\n.*acquire\);\n +\} while \(r0 != 1\);\n +(s->|\*)\w = ",
        r"for \(int i0 = 0; i0 < t\d; i0\+\+\) \{\n.*\+ i0",
        r"signal_fence",
        r"thread_fence\(memory_order_acq_rel\)",
        r"(t\d) = atomic_load_explicit\((\w), memory_order_relaxed\);\n +atomic_store_explicit\(\2, \1,",
        r"compare_exchange\w+\(\S+, (&s->)?[xyzab],",  # its expected value is shared
        r"exchange_explicit\(\w, 0,",
        r"__sync_lock_release",
        r"(?m)^static int \w = ",
        r"(?s)noinline.*malloc.*return \w;",
        r"own_\w;",
        r"_Thread_local",
        r"&\ws\[",
        r"_Atomic (float|double)",
        r"_Atomic struct",
        r"pool \+ 1",
        r"weak, noinline",
    ],
)
def test_each_kind_of_variant_comes_soon(drawn, pattern):
    assert any(re.search(pattern, each.test.text) for each in drawn)


def test_every_pair_of_cas_orders_and_most_functions_come(drawn):
    text = "".join(each.test.text for each in drawn)
    pairs = set(re.findall(r"compare_exchange.*(memory_order_\w+), (memory_order_\w+)\)", text))
    assert pairs == {(success.c_name, failure.c_name) for success, failure in CAS_ORDERS}
    assert len(OPERATIONS.keys() & set(re.findall(r"\w+", text))) > len(OPERATIONS) // 2


def test_a_wait_ends_whatever_the_order_of_the_threads(drawn):
    """What it waits for is written once, and not behind a branch on what a thread has read."""
    waiting = [each for each in drawn if "do {" in each.test.text]
    assert len(waiting) > 30
    for each in waiting:
        assert each.waits and "if (r" not in each.test.text, each.test.text


def test_no_thread_waits_on_a_plain_location():
    """C lets a compiler assume that such a loop ends."""
    (_, execution), *_ = (pair for pair in named(executions(C11, (2, 2))) if pair[0] == "MP")
    for style in (Style.ATOMIC, Style.PLAIN):
        draft = Draft(execution)
        reader = next(step for step in draft.steps() if step.source)
        reader.guards, reader.cell.style = True, style
        control.waiting(draft, Choices(random.Random(1), Capabilities()))
        assert reader.waits == (style is Style.ATOMIC)


def test_a_narrow_product_fits_in_an_int():
    (_, execution), *_ = (pair for pair in named(executions(C11, (2, 2))) if pair[0] == "MP")
    products = []
    for seed in range(300):
        draft, choose = Draft(execution), Choices(random.Random(seed), Capabilities())
        for cell in draft.cells:
            cell.type = integer(16, False)
        for rule in (data.operators, data.boundary_values):
            rule(draft, choose)
        products += [step.operand * 0xFFFF for step in draft.steps() if step.operator == "*"]
    assert len(products) > 50 and max(products) < 2**31


def test_a_step_that_never_runs_changes_no_state():
    (_, execution), *_ = (pair for pair in named(executions(C11, (2, 2))) if pair[0] == "MP")
    plain = outcomes(render(Draft(execution), "plain")[0], C11)
    for seed in range(20):
        draft, choose = Draft(execution), Choices(random.Random(seed), Capabilities())
        draft.together, draft.reads_early = seed % 2, seed % 3
        for rule in (control.looped, control.both_arms):
            rule(draft, choose)
        test, witness = render(draft, "branched")
        assert "else" in test.text and "for" in test.text
        assert (outcomes(test, C11).states, witness) == (plain.states, (1, 0))


def test_a_flag_starts_set_and_holds_no_other_value():
    (_, execution), *_ = (pair for pair in named(executions(C11, (2, 2))) if pair[0] == "MP")
    for seed in range(10):
        draft, choose = Draft(execution), Choices(random.Random(seed), Capabilities())
        for rule in (events.flag, data.widths, data.gnu_builtins, data.neighbours, data.boundary_values):
            rule(draft, choose)
        test, _ = render(draft, "flags")
        assert "__atomic_test_and_set" in test.text
        assert {location.values for location in test.locations} == {(1,)}


def test_a_plain_dialect_is_respected():
    text = "".join(each.test.text for each in draw(300, capabilities=Capabilities(gnu_builtins=False)))
    assert not re.search("__atomic|__sync|__int128", text)


def test_no_wide_location_mixes_sync_builtins_with_others():
    for each in draw(200, capabilities=Capabilities(atomic128=True, sync128=True)):
        for name in re.findall(r"__int128\* (\w)\b", each.test.text):
            assert len(set(re.findall(rf"__(sync|atomic)\w+\({name}\b", each.test.text))) < 2


@pytest.mark.parametrize("compiler", ["gcc", "clang-14"])
def test_compilers_take_the_tests(need, tmp_path, compiler):
    for number, each in enumerate(
        draw(30, capabilities=Capabilities(atomic128=True, extremes=compiler != "gcc"))
    ):
        (tmp_path / f"{number}.c").write_text(source_of(each.test))
    strict = [
        "-Werror=incompatible-pointer-types",
        "-Werror=overflow",
        "-Werror=implicit-function-declaration",
    ]
    command = [need(compiler), "-std=c11", "-fsyntax-only", *strict, *tmp_path.glob("*.c")]
    done = subprocess.run(command, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr


def test_a_late_job_does_not_wait_for_z3_past_its_deadline(tmp_path, monkeypatch):
    monkeypatch.setenv("C4PY_CACHE", str(tmp_path))
    assert next(stream(C11, 1, 10**6, deadline=0.0)).states
    assert len(list(tmp_path.glob("executions-*/*.json"))) == 4


def test_a_model_that_forbids_nothing_is_an_error(tmp_path):
    (tmp_path / "all.cat").write_text("acyclic po")
    with pytest.raises(InputError, match="forbids nothing"):
        draw(1, model=load_model(tmp_path / "all.cat"))


def test_a_dialect_without_narrow_updates_has_narrow_locations_only_to_load_operands_from():
    def narrow(capabilities):
        locations = (at for each in draw(70, capabilities=capabilities) for at in each.test.locations)
        scalars = (field for at in locations if at.name[0] in "xyz" for field in fields(at.type))
        return any(field.type.size < 4 for field in scalars)

    assert narrow(Capabilities())
    assert not narrow(Capabilities(narrow=False))


def bare(count, capabilities):
    return list(filter(None, islice(bare_variants(C11, 1, 0, capabilities), count)))


def test_a_bare_test_is_small_and_its_one_order_matters():
    tests = bare(120, Capabilities())
    assert len(tests) > 100 and {each.test.name.split("+")[0] for each in tests} == {"MP", "SB", "LB"}
    for each in tests:
        assert len(each.test.threads) == 2 and not re.search(r"for \(|malloc|static", each.test.text)
        assert each.witness not in each.states


@pytest.mark.parametrize("as_in_cxx", [False, True])
def test_a_cas_fails_above_its_success_order_only_where_the_language_lets_it(as_in_cxx):
    tests = [each.test for each in bare(120, Capabilities(any_failure_order=as_in_cxx))]
    above = [test for test in tests if any(each.fails_above for each in test.typed.atomics.values())]
    assert bool(above) == as_in_cxx
    assert all(test.language.takes_any_failure_order for test in above)
