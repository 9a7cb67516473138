"""``c4py bisect`` on the history of a small compiler, and ``c4py isolate`` on its result."""

import json
import signal
import subprocess
from pathlib import Path

import pytest

import c4py
from c4py.finding.folder import save_finding
from c4py.system.signals import Stopped

#: GCC behind a script. It crashes where the source that it was built from says so.
DRIVER = """#!/bin/sh
if grep -qs "$1" test.c; then echo "test.c:1:1: internal compiler error: in $2, at fold.cc:$3" >&2; exit 4; fi
shift 3; exec gcc "$@"
"""
BUILD = r"""git rev-parse HEAD >> "$BUILDS"
! grep -q BROKEN src/fold.cc || { echo no good; exit 1; }
fault=$(sed -n 's/.*crash (\(.*\), \(.*\));.*/\1 \2/p' src/fold.cc)
mkdir -p out
printf '#!/bin/sh\nexec sh "$(dirname "$0")/../driver" %s %s "$@"\n' \
    "${fault:-nothing none}" "$(wc -l < src/fold.cc)" > out/cc
chmod +x out/cc
"""
FAULT = "crash (exchange, fold);"
#: It exits with another status when it is optimised, and overflows.
UNDEFINED = """volatile int exchange = 2147483647;
int main(void) {
  exchange = exchange + 1;
#ifdef __OPTIMIZE__
  return 1;
#endif
}
"""


class Repository:
    def __init__(self, folder):
        self.folder, self.ids = folder, []
        (folder / "src").mkdir(parents=True)
        (folder / "driver").write_text(DRIVER)
        (folder / "build.sh").write_text(BUILD)
        self.git("init", "-q", "-b", "trunk")

    def git(self, *arguments):
        who = ("-c", "user.name=A", "-c", "user.email=a@example.org")
        return subprocess.check_output(["git", *who, *arguments], cwd=self.folder, text=True).strip()

    def commit(self, *bodies):
        """One commit for each body of ``fold``. Each also moves it down a line."""
        for body in bodies:
            comments = "// More.\n" * len(self.ids)
            (self.folder / "src/fold.cc").write_text(
                f"{comments}void fold () {{ {body} }}\nvoid other () {{}}\n"
            )
            self.git("add", ".")
            self.git("commit", "-qm", f"Step {len(self.ids)}")
            self.ids.append(self.git("rev-parse", "HEAD"))

    def options(self, good=None, build="sh build.sh"):
        good = good or self.ids[0]
        return "--checkout", self.folder, "--good-commit", good, "--build", build, "--cc", "out/cc -O1"

    def state(self):
        asked = ("status --porcelain --branch", "diff", "for-each-ref", "reflog", "worktree list")
        return [self.git(*each.split()) for each in asked]


@pytest.fixture
def repository(lab, need, monkeypatch):
    need("git")
    monkeypatch.setenv("C4PY_CACHE", str(lab.folder / "cache"))
    monkeypatch.setenv("BUILDS", str(lab.folder / "builds"))
    (lab.folder / "in.c").write_text("int exchange;\n")
    return Repository(lab.folder / "my compiler's $(source)")


def test_the_commit_of_a_finding_is_found_kept_and_used_and_the_checkout_left_alone(repository, lab, cli):
    repository.commit("", "", "BROKEN", "", FAULT)
    (repository.folder / "src/fold.cc").write_text("BROKEN, and not yet committed")
    test = lab.litmus("int r0 = atomic_exchange(x, 2);", observed="0:r0;")
    folder = save_finding(lab.failure(test, lab.crashing("bad", "grep -qs exchange test.c")), lab.folder)
    before, guilty = repository.state(), repository.ids[4]
    status, (*tried, last) = cli("bisect", folder, *repository.options())
    assert (status, last["commit"], last["last_good"]) == (1, guilty, repository.ids[3])
    assert (last["subject"], last["changes"], last["candidates"]) == (
        "Step 4",
        ["src/fold.cc:fold"],
        [guilty],
    )
    (skipped,) = (each for each in tried if each["result"] == "unknown")
    assert skipped["commit"] == repository.ids[2]
    assert Path(skipped["reason"].partition("see ")[2]).read_text() == "no good\n"
    assert repository.state() == before
    _, (found,) = cli("isolate", folder, "--level", "function", "--no-coverage", "--time", "1ms")
    assert found["ranking"][0]["evidence"] == [f"commit {guilty[:12]} changed it"]
    (folder / "commit.json").write_text(json.dumps({"version": 1, "id": 7}))
    status, said = cli("isolate", folder)
    assert (status, "commit.json: the commit's record is damaged" in said) == (2, True)


def test_a_commit_that_is_broken_or_fails_otherwise_is_never_blamed(repository, cli):
    repository.commit("", "BROKEN", "crash (exchange, elsewhere);", "crash (int, fold);", FAULT)
    status, (*_, last) = cli("bisect", "in.c", *repository.options())
    assert (status, last["commit"], last["candidates"]) == (1, None, repository.ids[:0:-1])


def test_the_source_of_a_crash_is_not_run_at_a_good_commit(repository, lab, cli):
    (lab.folder / "in.c").write_text(UNDEFINED)
    repository.commit("", FAULT)
    status, (*_, last) = cli("bisect", "in.c", *repository.options())
    assert (status, last["commit"]) == (1, repository.ids[1])


def test_a_long_broken_range_is_not_built_whole(repository, cli, monkeypatch):
    monkeypatch.setattr("isolate.commits.search.MOST_SKIPPED", 2)
    repository.commit("", *["BROKEN"] * 4, FAULT)
    _, (*tried, last) = cli("bisect", "in.c", *repository.options())
    assert (len(tried), len(last["candidates"])) == (4, 5)


@pytest.fixture
def stoppable():
    def stop(number, _):
        raise Stopped(number)

    install = signal.signal  # which `cli` replaces
    before = install(signal.SIGUSR1, stop)
    yield
    install(signal.SIGUSR1, before)


def test_a_search_that_is_stopped_goes_on(stoppable, repository, lab, cli):
    repository.commit("", FAULT, FAULT)
    build = 'sh build.sh; if [ $(wc -l < "$BUILDS") = 3 ]; then kill -USR1 $PPID; sleep 60; fi'
    options = (*repository.options(build=build), "--work-dir", "work")
    assert cli("bisect", "in.c", *options)[0] == 128 + signal.SIGUSR1
    assert cli("bisect", "in.c", *options)[1][-1]["commit"] == repository.ids[1]
    builds = (lab.folder / "builds").read_text().split()
    assert builds[2] == builds[3] and len(builds) == len(set(builds)) + 1
    assert (lab.folder / "work/tree/out/cc").exists()


def test_a_release_on_its_own_branch_stands_for_where_it_branched_off(repository, lab):
    repository.commit("")
    repository.git("checkout", "-qb", "release")
    repository.commit("")
    repository.git("checkout", "-q", "trunk")
    repository.commit(FAULT)
    given = {"cc": "out/cc", "checkout": repository.folder / "src", "build": "sh build.sh"}
    found = c4py.bisect(lab.folder / "in.c", good_commit="release", **given)
    assert (found.commit, found.last_good) == (repository.ids[2], repository.ids[0])
    with pytest.raises(c4py.InputError, match="needs checkout, good_commit, build and one cc"):
        c4py.bisect(lab.folder / "in.c", **given)
    bad = lab.crashing("bad", "grep -qs exchange test.c")
    ranked = c4py.isolate(
        lab.folder / "in.c", cc=bad, coverage=False, time=0.001, checkout=repository.folder, commit="trunk"
    )
    assert ranked.ranking[0].file == "src/fold.cc"


def test_ends_that_are_not_as_they_were_said_to_be_blame_nothing(repository, lab, cli):
    repository.commit("BROKEN", FAULT, FAULT, "")
    broken, bad, worse, fixed = repository.ids

    def ending(good, last, *more):
        status, said = cli("bisect", "in.c", *repository.options(good), "--bad-commit", last, *more)
        return status, [each.get("result") for each in said] if isinstance(said, list) else said

    assert ending(bad, fixed) == (0, ["good", None])
    assert ending(bad, worse) == (2, ["bad", "bad"])
    assert ending(broken, bad) == (3, ["bad", "unknown"])
    for arguments, cause in [
        ((fixed, bad), "must be newer"),
        (("--help", bad), "names no commit"),
        ((bad, fixed, "--work-dir", repository.folder), "a new or empty one"),
        ((bad, fixed, "--checkout", "absent"), "cannot use it as a checkout"),
        ((bad, fixed, "--cc", "gcc"), "one --cc"),
    ]:
        status, said = ending(*arguments)
        assert (status, cause in said) == (2, True)


def test_one_run_of_threads_calls_no_commit_good(repository, lab, cli):
    repository.commit("", "")
    start = "pthread_t t; pthread_create(&t, 0, run, 0); return pthread_join(t, 0);"
    (lab.folder / "in.c").write_text(
        f"#include <pthread.h>\nvoid *run(void *p) {{ return p; }}\nint main(void) {{ {start} }}\n"
    )
    status, (tried,) = cli("bisect", "in.c", *repository.options())
    assert (status, tried["result"], "it has threads" in tried["reason"]) == (3, "unknown", True)
