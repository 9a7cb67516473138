"""A batch's subjects are made once, and its jobs are given to the worker that made them."""

import math
from collections import Counter
from dataclasses import replace

import pytest

from c4py.campaign.entries import CompilerOptions, choose_entries
from c4py.campaign.job import batch_of, jobs_of, plan_job
from c4py.campaign.numbering import Numbering
from c4py.campaign.runner import Runner
from c4py.campaign.scheduler import Scheduler
from c4py.campaign.store import Store
from c4py.campaign.subjects import Recipe, Sampler
from c4py.campaign.supply import supply_for
from c4py.config import Config, Entry, Limits
from harness.target import Target
from litmus.capabilities import ALL
from litmus.data_layout import LP64

LESSER = replace(ALL, extremes=False, assigned_values=False, floating_fetch=False, sync128=False)


def drawn(capabilities, **options):
    recipe = Recipe("c11", (), 16, variants=True, steps=10, weights={}, oracle_seconds=10)
    return list(Sampler(recipe, 3, 0, capabilities, **options).subjects())


def test_compilers_share_what_both_can_build_and_it_does_not_matter_which_came_first():
    supply_for.cache_clear()
    alone = drawn(LESSER)
    supply_for.cache_clear()
    greater, lesser = drawn(ALL), drawn(LESSER)
    assert lesser == alone
    assert all(LESSER.meets(each.required) for each in lesser)
    shared = [each for each in lesser if any(each is other for other in greater)]
    assert len(lesser) // 2 < len(shared) < len(lesser)
    assert any(each.trace for each in shared)


def test_another_layout_gets_its_own_copies():
    big = replace(LP64, byte_order="big")
    assert {each.case.test.layout for each in drawn(ALL)} == {LP64}
    assert {each.case.test.layout for each in drawn(ALL, layout=big)} == {big}


def test_the_turns_of_a_batch_have_one_set_of_subjects_and_other_flags(need):
    target = Target(need("gcc"), method="check")
    wanted = Entry(target, flag_sets=(("-O1",), ("-O2",)), random_flags=False, methods=("check",))
    config = Config(seed=1, entries=(wanted,), limits=Limits(batch=2))
    (entry,) = choose_entries(config, CompilerOptions())
    first, second = (Runner(plan_job(config, entry, each, [], math.inf)) for each in jobs_of(8, entry.turns))
    assert first.bench.flags != second.bench.flags
    assert first.sampler == second.sampler


@pytest.mark.parametrize("turns", [1, 2, 3])
def test_each_job_has_one_batch(turns):
    jobs = [(number, batch) for batch in range(20) for number in jobs_of(batch, turns)]
    assert jobs == [(number, batch_of(number, turns)) for number in range(len(jobs))]


def session(store, seconds, workers=2, files=0, jobs=600):
    """The jobs that it starts, each as its compiler, its number and its worker."""
    entries = tuple(Entry(Target(cc), turns=2) for cc in seconds)
    scheduler, numbering = Scheduler(entries), Numbering(Config(seed=1, entries=entries), files, store)
    busy, now, started = {}, 0.0, []
    while len(started) < jobs:
        if len(busy) == workers:
            now, began, state = busy.pop(min(busy, key=lambda each: busy[each][0]))
            scheduler.ended(state, began, now)
        worker = min(set(range(workers)) - busy.keys())
        state = scheduler.choose(now, bool, None, lambda each, at=worker: numbering.has_turn(each.entry, at))
        cc, number = state.entry.target.cc, numbering.take(state.entry, worker)
        store.close_job(1, state.entry.stream, number)
        scheduler.started(state, now)
        busy[worker] = now + seconds[cc], now, state
        started.append((cc, number, worker))
    return started


@pytest.fixture
def store(tmp_path):
    with Store(tmp_path) as store, store.transaction():
        yield store


@pytest.mark.parametrize("workers", [1, 2, 16])
def test_a_batch_stays_with_one_worker_and_serves_every_compiler(store, workers):
    started = session(store, {"a": 0.5, "b": 0.5, "c": 0.55, "d": 0.6}, workers)
    batches = {batch_of(number, 2) for _, number, _ in started}
    assert len({(batch_of(number, 2), worker) for _, number, worker in started}) == len(batches)
    assert len(started) > 6 * len(batches)


def test_a_slow_compiler_skips_batches_and_keeps_to_its_share(store):
    seconds = {"quick": 0.5, "slow": 10}
    jobs = Counter(cc for cc, _, _ in session(store, seconds))
    assert jobs["slow"] * seconds["slow"] == pytest.approx(jobs["quick"] * seconds["quick"], rel=0.15)


def test_a_compiler_that_hangs_does_not_take_every_worker(store):
    started = session(store, {"hangs": 1000, "a": 0.5, "b": 0.5}, jobs=100)
    assert sum(cc == "hangs" for cc, _, _ in started) == 1


def test_a_resume_repeats_only_what_was_interrupted(store):
    seconds = {"a": 0.5, "b": 2}
    for _ in range(31):  # in their order, as the first release gave them out
        store.close_job(1, "run a", store.open_job(1, "run a"))
    interrupted = store.open_job(1, "run a")
    jobs = [(cc, number) for _ in range(3) for cc, number, _ in session(store, seconds, jobs=25)]
    assert len(set(jobs)) == len(jobs)
    assert min(number for cc, number in jobs if cc == "a") == interrupted


def test_even_a_slow_compiler_has_each_of_the_users_files(store):
    started = session(store, {"quick": 0.5, "slow": 5}, files=500)
    assert {batch_of(number, 2) for cc, number, _ in started if cc == "slow"} >= set(range(13))
