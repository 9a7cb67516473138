from pathlib import Path

import pytest

from c4py.campaign.novelty import Novelty
from c4py.campaign.subjects import files_for, positions


@pytest.mark.parametrize("batch", [1, 13, 48])
def test_jobs_neither_overlap_nor_leave_gaps(batch):
    taken = [position for job in range(9) for position in positions(job, batch)]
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
