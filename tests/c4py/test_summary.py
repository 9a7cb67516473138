"""The lines with which a campaign ends."""

from c4py.campaign import summary
from c4py.cli.summary import untested_lines


def untested(count):
    subjects = [1, *[0] * count]
    targets = [summary.Tested(f"cc{n}", f"cc{n}", False, each, "", None) for n, each in enumerate(subjects)]
    return [line.removeprefix("Not tested in this session: ") for line in untested_lines(targets)]


def test_a_few_untested_targets_are_all_named():
    assert untested(0) == []
    assert untested(6) == ["cc1", "cc2", "cc3", "cc4", "cc5", "cc6"]


def test_many_untested_targets_are_counted():
    assert untested(60) == ["cc1", "cc2", "cc3", "cc4", "cc5", "55 more (--json names all)"]


def test_a_compiler_that_was_checked_but_not_run_is_not_called_untested():
    targets = [
        summary.Tested(name, "cc", False, count, "", None) for name, count in (("cc (check)", 1), ("cc", 0))
    ]
    assert list(untested_lines(targets)) == ["Not tested in this session: cc (run)"]
