"""A small made-up compiler with an isolation of it, and stub servers to show it to."""

import contextlib
from dataclasses import dataclass, replace
from types import SimpleNamespace

import pytest

from isolate.coverage.profile import Profile
from isolate.failure import Configuration, Failure, Kind, Outcome, Ruling
from isolate.llm import chat, dossier
from isolate.llm.dumps import guilty_change
from isolate.llm.refine import refine
from isolate.llm.settings import KEY_VARIABLE, Settings
from isolate.ranking.results import Isolation, Rankings, Suspect
from isolate.settings import Level
from targets.compilers.compiler import identify
from targets.toolchains.record import SourceFunction
from tests.model_server import ModelServer

PROGRAM = "int marker(int n) { int s = 0; while (n--) s += n; return s; }\n"


@dataclass(frozen=True)
class Bug:
    """The files are src/f0.cc to src/f4.cc, and src/fN.cc has the functions fn_N_0 to fn_N_4."""

    isolation: Isolation
    failure: Failure
    meter: object

    def refine(self, server, level=Level.FILE, **settings):
        settings = Settings(**{"url": server.url, **settings})
        return refine(self.isolation, self.failure, self.meter, level, settings)

    def with_program(self, source):
        return replace(self, failure=replace(self.failure, source=source))


@pytest.fixture(scope="module")
def gcc(need):
    return identify(f"{need('gcc')} -O2")


@pytest.fixture(scope="module")
def change(gcc):
    """Made once, since a compile with every dump would take most of each test's time."""
    return guilty_change(Failure(PROGRAM, gcc, Kind.WRONG_CODE, None), None, "vrp")


@pytest.fixture
def bug(tmp_path, monkeypatch, gcc, change):
    monkeypatch.setattr(dossier, "guilty_change", lambda *_: change)
    monkeypatch.setenv("C4PY_CACHE", str(tmp_path / "cache"))
    monkeypatch.delenv(KEY_VARIABLE, raising=False)
    root, functions = tmp_path / "compiler", []
    (root / "src").mkdir(parents=True)
    for number in range(5):
        lines = [f"/* The title of part {number}.", "   Copyright (C) Nobody. */"]
        for index in range(5):
            body = [f"  step ({number}, {index});"] * (1 + index)
            name, first = f"fn_{number}_{index}", len(lines) + 1
            lines += [f"void {name} ()", "{", *body, "}"]
            functions.append(SourceFunction(f"src/f{number}.cc", name, first, len(lines)))
        (root / f"src/f{number}.cc").write_text("\n".join(lines))
    files = tuple(Suspect(f"src/f{n}.cc", None, 5.0 - n, (f"clue {n}",)) for n in range(5))
    rows = tuple(Suspect(each.file, each.name, 25.0 - n) for n, each in enumerate(functions))
    isolation = Isolation(
        rankings={
            Level.FILE: Rankings(files, files[::-1], files[2:]),
            Level.FUNCTION: Rankings(rows, rows[::-1]),
        },
        profile=Profile(dict.fromkeys(functions, 1), {}),
        configurations=(
            Configuration((), Ruling(Outcome.FAIL, "exit status 7")),
            Configuration(("-fno-tree-vrp",), Ruling(Outcome.PASS)),
        ),
        guilty_pass="vrp",
        stack=("fn_0_1", "fn_0_0"),
        witnesses=0,
        notes=("an earlier note",),
        seconds=1.0,
    )
    meter = SimpleNamespace(
        toolchain=SimpleNamespace(source=str(root)),
        # A binary tree, by place in the list.
        callees=lambda each: functions[2 * functions.index(each) + 1 :][:2],
    )
    return Bug(isolation, Failure(PROGRAM, gcc, Kind.WRONG_CODE, lambda *_: Ruling(Outcome.FAIL)), meter)


@pytest.fixture
def serve():
    with contextlib.ExitStack() as servers:
        yield lambda *script, **how: servers.enter_context(ModelServer(*script, **how))


@pytest.fixture(autouse=True)
def pauses(monkeypatch):
    """The waits between tries, which are noted and not made."""
    noted = []
    monkeypatch.setattr(chat, "time", SimpleNamespace(sleep=noted.append, monotonic=chat.time.monotonic))
    return noted
