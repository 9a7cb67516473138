import math
from pathlib import Path

import pytest

from c4py.campaign.job import plan_job
from c4py.campaign.novelty import Novelty
from c4py.campaign.runner import Runner
from c4py.campaign.subjects import Recipe, Sampler, files_for, positions
from c4py.config import Config, Entry
from harness.target import Target
from litmus.capabilities import Capabilities


@pytest.mark.parametrize("batch", [1, 13, 96])
def test_jobs_neither_overlap_nor_leave_gaps(batch):
    taken = [position for job in range(20) for position in positions(job, batch)]
    assert taken == list(range(len(taken)))


def test_every_file_comes_once_before_any_comes_again():
    files = [Path(str(number)) for number in range(10)]
    first, second = (list(files_for(files, 1, span)) for span in (range(10), range(10, 20)))
    assert sorted(first) == sorted(second) == files
    assert first != second


def test_new_code_is_favoured_and_old_code_ever_less(tmp_path):
    here, there = (Novelty(tmp_path / "seen", machine) for machine in ("here", "there"))
    assert [sight for sight in range(1, 21) if here.favours("old")] == [1, 2, 4, 8, 16]
    assert there.favours("old")
    assert all(here.favours(f"new {number}") for number in range(2000))
    assert (tmp_path / "seen").stat().st_size <= 1 << 20


def test_any_compiler_that_has_what_a_subject_requires_takes_it(need):
    recipe = Recipe("c11", (), 200, variants=True, steps=10, weights={}, oracle_seconds=10)
    drawn = list(Sampler(recipe, 1, 0, Capabilities(extremes=True)).subjects())
    subjects = sorted(drawn, key=lambda each: each.required.extremes)
    subjects = subjects[:10] + subjects[-2:]
    beyond_gcc = sum(each.required.extremes for each in subjects)
    assert 0 < beyond_gcc < len(subjects) == 12
    for cc, lacking in ((need("gcc"), beyond_gcc), (f"{need('clang-16')} --target=x86_64-linux-gnu", 0)):
        entry = Entry(Target(cc, method="check"), random_flags=False)
        result = Runner(plan_job(Config(seed=1), entry, 0, [], math.inf)).judge(subjects)
        assert (result.counts["subjects"], result.counts["ok"]) == (12, 12 - lacking)
        assert result.reasons["the compiler lacks what the test requires"] == lacking
