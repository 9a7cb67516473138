"""The preloaded tracer, in a program that has as much of GCC's shape as it looks for."""

import subprocess

import pytest

from isolate.coverage.gcov import GcovMeter
from isolate.coverage.profile import FRONT_END, OTHER_PASSES, Invocation
from targets.toolchains.record import Toolchain

PROGRAM = """#include <signal.h>
#include <stdlib.h>
#include <sys/times.h>
struct pass { void *methods; int type; const char *name; } passes[] = {{0, 0, "fre"}, {0, 1, "rtl pre"}};
struct pass *current_pass;
void parse(void) {}
void number(void) {}
void hoist(int crash) { if (crash) exit(4); }
int main(int argc, char **argv) {
  struct tms now;
  signal(SIGSEGV, SIG_DFL);
  parse();
  current_pass = passes, times(&now), number(), number();
  current_pass = passes + 1, times(&now), hoist(argv[1][0] == 'c');
}
"""


@pytest.fixture(scope="module")
def meter(tmp_path_factory, need):
    folder = tmp_path_factory.mktemp("traced")
    (folder / "cc1.c").write_text(PROGRAM)
    subprocess.run([need("gcc"), "--coverage", "-rdynamic", "cc1.c", "-o", "cc1"], cwd=folder, check=True)
    return GcovMeter(Toolchain("toy", f"{folder}/cc1", "gcc", "1", (), str(folder), str(folder), "gcov"))


def calls(profile):
    return {function.name: count for function, count in profile.functions.items() if function.name != "main"}


def test_a_compile_is_counted_once(meter, tmp_path):
    done, profile = meter.measure(Invocation(["fine"], tmp_path, 60))
    assert done.ok and calls(profile) == {"parse": 1, "number": 2, "hoist": 1}
    assert profile.lines["cc1.c"][7] == 2


def test_a_pass_that_is_asked_for_is_told_from_the_rest(meter, tmp_path):
    trace = meter.trace(Invocation(["crash"], tmp_path, 60), ["tree-fre3"])
    assert {name: calls(each) for name, each in trace.passes.items()} == {
        FRONT_END: {"parse": 1},
        "tree-fre": {"number": 2},
        OTHER_PASSES: {"hoist": 1},
    }
    assert trace.stack[:2] == ("hoist", "main")
