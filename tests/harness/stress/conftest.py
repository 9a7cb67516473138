"""Small tests from a few lines, and compilers with a fault put in."""

import shlex
import sys
from dataclasses import dataclass
from pathlib import Path

import pytest

from harness.judge import case_of
from harness.observation import Case, Effort
from harness.stress.build import build
from harness.stress.runner import run
from litmus.cat import load_model
from litmus.syntax import parse_test
from targets.compilers.choose import machine_for
from targets.compilers.compiler import Compiler, identify
from targets.machines.machine import Machine


@pytest.fixture(scope="session")
def litmus():
    """``litmus("x", "*x = 1;", "int r0 = *x;", show="1:r0")``; the locations are atomic ints, at first 0."""

    def make(locations, *bodies, show, name="t"):
        parameters = ", ".join(f"atomic_int* {location}" for location in locations.split())
        threads = "".join(f"P{number}({parameters}) {{\n{body}\n}}\n" for number, body in enumerate(bodies))
        start = " ".join(f"{location} = 0;" for location in locations.split())
        shown = " ".join(f"{variable};" for variable in show.split())
        return parse_test(f"C {name}\n{{ {start} }}\n{threads}locations [{shown}]\nexists (true)\n", name)

    return make


@pytest.fixture(scope="session")
def store_buffering(litmus):
    def make(order):
        body = "atomic_store_explicit({}, 1, {order}); int r0 = atomic_load_explicit({}, {order});"
        bodies = (body.format(*names, order=f"memory_order_{order}") for names in ("xy", "yx"))
        return litmus("x y", *bodies, show="0:r0 1:r0")

    return make


@dataclass
class Batch:
    """Built tests, with the compiler and the machine."""

    tests: list
    compiler: Compiler
    machine: Machine

    def run(self, iterations=None, seconds=None, **more):
        return run(self.tests, self.compiler, self.machine, Effort(iterations, seconds, **more))


@pytest.fixture(scope="session")
def batch(need):
    """A test that is not given as a case is held to C11."""

    def make(tests, cc="gcc -O2"):
        need(shlex.split(cc)[0])
        compiler = identify(cc)
        machine = machine_for(compiler)
        cases = [each if isinstance(each, Case) else case_of(each, load_model("c11")) for each in tests]
        return Batch(build(cases, compiler, machine, 10.0), compiler, machine)

    return make


@pytest.fixture
def faulty(tmp_path, need):
    """A compiler that first rewrites its input by a table. "CRASH" in the result makes it crash."""

    def make(replacements, cc="gcc -O2"):
        program, flags = cc.split(" ", 1)
        script = Path(tmp_path, "faulty-cc")
        script.write_text(
            f"#!{sys.executable} -IS\n"
            "import os, sys\n"
            "for name in [word for word in sys.argv if word.endswith('.c')]:\n"
            "    text = open(name).read()\n"
            f"    for old, new in {replacements!r}.items():\n"
            "        text = text.replace(old, new)\n"
            "    if 'CRASH' in text:\n"
            "        os.kill(os.getpid(), 11)\n"
            "    open(name, 'w').write(text)\n"
            f"os.execvp({need(program)!r}, [{program!r}, *sys.argv[1:]])\n"
        )
        script.chmod(0o755)
        return f"{script} {flags}"

    return make
