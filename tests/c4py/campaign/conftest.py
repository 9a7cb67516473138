"""Run the real command, on real compilers behind wrappers that give them faults."""

import json
import os
import shlex
import subprocess
import sys
import time
from dataclasses import dataclass

import pytest

from c4py.campaign.store import FILE, StoreReader
from tests.samples import STORE_BUFFERING

WEAKENING = """#include <stdatomic.h>
#undef atomic_store_explicit
#define atomic_store_explicit(p, v, order) ({ \\
  __auto_type c4_to = (p); \\
  __typeof__((void)0, *c4_to) c4_new = (v); \\
  __atomic_store(c4_to, &c4_new, (order) == memory_order_seq_cst ? memory_order_relaxed : (order)); })
"""
CRASHING = """if grep -qs atomic_exchange test.c; then
    echo "test.c:1:1: internal compiler error: in swap_it, at expand.cc:12" >&2
    exit 4
fi
exec gcc "$@"
"""


@dataclass
class Ended:
    status: int
    stdout: str
    stderr: str

    @property
    def records(self):
        return [json.loads(line) for line in self.stdout.splitlines()]

    @property
    def summary(self):
        return self.records[-1]


class Command:
    def start(self, *arguments, before=(), env=None, **options):
        options = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True, **options}
        words = [*before, sys.executable, "-m", "c4py", *arguments]
        return subprocess.Popen(list(map(str, words)), env={**os.environ, **(env or {})}, **options)

    def end(self, process):
        try:
            stdout, stderr = process.communicate(timeout=300)
        finally:
            process.kill()
        assert "Traceback" not in stderr
        assert "internal error" not in stderr
        return Ended(process.returncode, stdout, stderr)

    def __call__(self, *arguments, **options):
        return self.end(self.start(*arguments, **options))


@pytest.fixture(scope="session")
def c4py(need):
    need("gcc")
    return Command()


@pytest.fixture(scope="session")
def tools(tmp_path_factory):
    """Its name would do harm in any shell that read it."""
    return tmp_path_factory.mktemp("tools") / 'it\'s "a" $(touch pwned) <b>[red]'


def _wrapper(path, body):
    path.parent.mkdir(exist_ok=True)
    path.write_text(f"#!/bin/sh\n{body}")
    path.chmod(0o755)
    return shlex.quote(str(path))


@pytest.fixture(scope="session")
def weakening_cc(tools):
    """Makes seq_cst stores relaxed."""
    if len(os.sched_getaffinity(0)) < 2:
        pytest.skip("one core shows no reordering")
    cc = _wrapper(tools / "weakening", 'exec gcc -include "$0.h" "$@"\n')
    (tools / "weakening.h").write_text(WEAKENING)
    return cc


@pytest.fixture(scope="session")
def crashing_cc(tools):
    """Crashes on any exchange."""
    return _wrapper(tools / "crashing", CRASHING)


@pytest.fixture(scope="session")
def litmus(tools):
    """A folder of two tests: ``stores`` and ``swaps``."""
    folder = tools / "litmus"
    folder.mkdir(parents=True)
    for name, write in (("stores", "atomic_store_explicit"), ("swaps", "atomic_exchange_explicit")):
        (folder / f"{name}.litmus").write_text(STORE_BUFFERING.format(name=name, write=write))
    return folder


@pytest.fixture
def config(tmp_path):
    """Writes a config whose jobs are small, whose triage is short, and which isolates nothing."""

    def write(text=""):
        path = tmp_path / "c4py.toml"
        path.write_text(f'{text}\n[limits]\nbatch = 4\ntriage_time = "2s"\n[isolate]\nenabled = false\n')
        return path

    return write


@pytest.fixture(scope="session")
def until_jobs():
    """Waits until a running campaign has recorded so many jobs."""

    def wait(process, out, count):
        while True:
            assert process.poll() is None, process.communicate()
            if (out / FILE).exists():
                with StoreReader(out) as store:
                    if (jobs := store.totals()["jobs"]) >= count:
                        return jobs
            time.sleep(0.05)

    return wait


@pytest.fixture(autouse=True)
def _in_own_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
