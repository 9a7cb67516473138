"""What brought new code is measured, and later jobs get more of it."""

import math
import subprocess
from dataclasses import replace

import pytest

from c4py.campaign import gains
from c4py.campaign.feedback import FIRST_BATCH, Feedback
from c4py.campaign.job import Gains, JobResult, plan_job
from c4py.campaign.novelty import Reached
from c4py.campaign.runner import Runner, run_job
from c4py.campaign.store import TargetRow
from c4py.campaign.subjects import Sampler
from c4py.config import Config, Entry, Limits
from harness.observation import Observation, Verdict
from harness.target import Target
from isolate.coverage import describe_build
from litmus.capabilities import Capabilities
from tests.samples import STORE_BUFFERING
from transforms.grow.swarm import resolve_weights

STORES = STORE_BUFFERING.format(name="stores", write="atomic_store_explicit")
DRIVER = """#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>
int main(int argc, char **argv) {
  int status, optimising = 0;
  for (int at = 1; at < argc; at++)
    if (!strcmp(argv[at], "-O2"))
      optimising++;
  argv[0] = "gcc";
  if (!fork()) execvp("gcc", argv);
  wait(&status);
  return WEXITSTATUS(status);
}
"""


@pytest.fixture
def plan(tmp_path):
    def planned(number, cc="gcc -O2", method="check", files=(), flag_sets=(), **settings):
        entry = Entry(Target(cc, method=method), random_flags=False, flag_sets=flag_sets)
        config = Config(seed=1, out=tmp_path, limits=Limits(batch=6), **settings)
        return plan_job(config, entry, number, files, math.inf)

    return planned


def result(*brought):
    return JobResult(TargetRow("gcc", "gcc", "", "", "", "check"), gains=Gains(*brought))


def test_a_thing_is_new_once_in_each_scope(tmp_path):
    names = [f"name {number}" for number in range(100)]
    counts = [Reached(tmp_path / "bits").count_new(scope, names * 2) for scope in ("a", "a", "b")]
    assert counts == [100, 0, 100]


def test_code_for_an_atomic_is_a_gain_the_first_time(need, plan):
    first, again = (run_job(plan(0, f"{need('gcc')} -O2")).gains for _ in range(2))
    assert first.total > 0
    assert first.favourites
    assert (again.total, again.favourites) == (0, [])


def test_a_compilers_new_lines_are_a_gain(need, plan, litmus, tmp_path, monkeypatch):
    (tmp_path / "driver.c").write_text(DRIVER)
    subprocess.run([need("gcc"), "--coverage", tmp_path / "driver.c", "-o", "driver"], check=True)
    toolchain = describe_build(str(tmp_path / "driver"), tmp_path, tmp_path)
    monkeypatch.setattr(gains, "toolchain_for", lambda _: toolchain)
    jobs = (
        plan(0, toolchain.cc, "compile", [litmus / "stores.litmus"], ((level,),), steps=0)
        for level in ("-O1", "-O1", "-O2")
    )
    first, again, optimising = (run_job(job).gains.total for job in jobs)
    assert (first > 5, again, optimising) == (True, 0, pytest.approx(1))


def test_a_favourite_is_grown_again_by_every_job_of_one_batch(plan):
    feedback = Feedback()
    feedback.learn(plan(FIRST_BATCH - 1), result(2, [(0.1, "of less worth"), (0.5, STORES)]))
    early, one, other, later = (feedback.applied(plan(FIRST_BATCH + step)) for step in (-1, 0, 0, 1))
    assert [job.recipe.favourites for job in (early, one, other, later)] == [(), (STORES,), (STORES,), ()]
    favourite = next(Sampler(one.recipe, 1, 0, Capabilities()).subjects())
    assert favourite.original.name == "stores"
    assert favourite.trace


def test_the_flags_that_brought_the_most_come_again(need, plan):
    feedback, sets = Feedback(), tuple((f"-DSET={number}",) for number in range(50))
    jobs = [plan(FIRST_BATCH + step, need("gcc"), flag_sets=sets) for step in range(4)]
    for job, total in zip(jobs[:3], (1, 5, 2), strict=True):
        assert feedback.applied(job).flags_of == job.number
        feedback.learn(job, result(total))
    repeat = feedback.applied(jobs[3])
    assert Runner(repeat).bench.flags == Runner(jobs[1]).bench.flags != Runner(jobs[3]).bench.flags


def test_transforms_are_weighed_by_their_yield_within_the_users_weights(plan):
    feedback, names = Feedback(), ("do-once", "fence", "strengthen")
    brought, cost = dict(zip(names, (90, 1, 90), strict=True)), dict.fromkeys(names, 1e6)
    feedback.learn(plan(FIRST_BATCH), result(1, [], brought, cost))
    job = plan(FIRST_BATCH + 1, weights={"*": 3, "strengthen": 0})
    before, after = (
        resolve_weights(each.recipe.weights, Capabilities()) for each in (job, feedback.applied(job))
    )
    shifts = {name: after[name] / before[name] for name in after if after[name] != before[name]}
    assert shifts == {"do-once": pytest.approx(1.48, abs=0.01), "fence": 0.5}
    assert feedback.applied(replace(job, reached=None)).recipe == job.recipe


def test_a_subject_that_took_long_for_no_answer_is_left_out_of_later_checks_and_not_counted(need, plan):
    feedback, job = Feedback(), plan(0, f"{need('gcc')} -O2")
    runner = Runner(job)
    slow = Observation(Verdict.UNKNOWN, seconds=job.limits.oracle_seconds)
    others = [replace(slow, seconds=0.01), *[replace(slow, verdict=Verdict.OK)] * 4]
    runner._observe = lambda *_: [slow, *others]
    feedback.learn(job, runner.run())
    assert run_job(feedback.applied(job)).counts["subjects"] == 5
    assert not feedback.applied(plan(0, method="run")).too_slow
