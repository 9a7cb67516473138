"""Real compilers behind wrappers that give them faults, and tests that show those faults."""

import json
import os
import shlex
import subprocess
import sys
from dataclasses import replace

import pytest

from c4py.cli import main
from c4py.finding.finding import Finding, Origin
from c4py.finding.signature import UNGROUPED
from harness.bench import open_bench
from harness.judge import case_of
from harness.observation import Effort
from harness.target import Target
from litmus.cat import load_model
from litmus.syntax import parse_test
from transforms import grow


class Lab:
    def __init__(self, folder):
        self.folder = folder

    def wrapper(self, name, script):
        """Its name would do harm in any shell that read it."""
        path = self.folder / f"{name}'s $(touch pwned) `cc`"
        path.write_text(f'#!/bin/sh\n{script}\nexec gcc "$@"\n')
        path.chmod(0o755)
        return shlex.quote(str(path))

    def crashing(self, name, condition, place="swap_it"):
        said = f"test.c:1:1: internal compiler error: in {place}, at expand.cc:12"
        return self.wrapper(name, f'if {condition}; then echo "{said}" >&2; exit 4; fi')

    def redefining(self, name, macro, definition):
        """GCC with another meaning for one function of <stdatomic.h>."""
        header = self.folder / f"{name}.h"
        header.write_text(
            f"#include <stdatomic.h>\n#undef {macro.partition('(')[0]}\n#define {macro} {definition}\n"
        )
        return f"gcc -O1 -include {header}"

    def litmus(self, *threads, observed="", name="t"):
        parameters = "atomic_int* x, atomic_int* y, atomic_int* z"
        code = "\n".join(f"P{number}({parameters}) {{ {body} }}" for number, body in enumerate(threads))
        return parse_test(f"C {name}\n{{ }}\n{code}\nlocations [{observed}]\nforall (true)\n")

    def buffering(self, first, second=None, name="SB"):
        """Store buffering, with these statements between each store and its load."""
        threads = [
            f"atomic_store_explicit({own}, 1, memory_order_relaxed); {middle} "
            f"int r0 = atomic_load_explicit({other}, memory_order_relaxed);"
            for own, middle, other in (("x", first, "y"), ("y", second or first, "x"))
        ]
        return self.litmus(*threads, observed="0:r0; 1:r0;", name=name)

    def failure(self, test, cc, flags=(), steps=0, method="run", seconds=20.0):
        """With ``steps``, that of the first seed whose grown test fails."""
        bench = open_bench(Target(cc, method=method)).with_flags(flags)
        for seed in range(50 if steps else 1):
            origin, subject = Origin(test.name, test.text, flags=tuple(flags)), test
            if steps:
                grown = grow(test, seed, steps)
                subject = grown.test
                origin = replace(origin, grown=subject.text, trace=json.dumps(grown.trace.to_json()))
            case = case_of(subject, load_model("c11"))
            (seen,) = bench.observe(
                [case],
                Effort(seconds=0.1 if steps else seconds, stop_after=10, hang_seconds=Effort.hang_seconds),
            )
            if seen.verdict.failed:
                return Finding(
                    UNGROUPED, case, seen, bench.target, bench.flags, bench.base.banner, "", "c11", origin
                )
        pytest.fail(f"{cc} does not fail {test.name}")

    def c4py(self, *arguments):
        """The exit status, and the JSON Lines or else the errors."""
        argv = [sys.executable, "-m", "c4py", *map(str, arguments), "--json"]
        done = subprocess.run(argv, text=True, capture_output=True, cwd=self.folder)
        assert "Traceback" not in done.stderr
        assert "internal error" not in done.stderr
        assert not list(self.folder.rglob("pwned"))
        return done.returncode, [json.loads(line) for line in done.stdout.splitlines()] or done.stderr


@pytest.fixture
def lab(tmp_path, need):
    need("gcc")
    return Lab(tmp_path)


@pytest.fixture
def cli(lab, monkeypatch, capsys):
    """As ``lab.c4py``, but in this process, which saves most of a short command's time."""
    monkeypatch.setattr("signal.signal", lambda number, handler: None)
    monkeypatch.chdir(lab.folder)

    def run(*arguments):
        with pytest.raises(SystemExit) as stop:
            main([*map(str, arguments), "--json"])
        out, err = capsys.readouterr()
        assert "internal error" not in err
        return stop.value.code, [json.loads(line) for line in out.splitlines()] or err

    return run


@pytest.fixture
def reordering():
    if len(os.sched_getaffinity(0)) < 2 or os.uname().machine != "x86_64":
        pytest.skip("needs two x86-64 cores")


@pytest.fixture
def clang(need, reordering):
    """It makes an unused exchange a store, and an unused fetch of 0 nothing at all."""
    return f"{need('clang-14')} -O2"
