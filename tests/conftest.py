"""Fixtures for every test: real tools, and a cache of the run's own."""

import contextlib
import os
import shutil
import signal

import pytest


def pytest_configure():
    """Under nohup or in a shell's background these are ignored, and children that tests stop inherit that."""
    for number, handler in ((signal.SIGINT, signal.default_int_handler), (signal.SIGHUP, signal.SIG_DFL)):
        if signal.getsignal(number) is signal.SIG_IGN:
            signal.signal(number, handler)


@pytest.fixture(scope="session", autouse=True)
def _own_cache(tmp_path_factory):
    """The workers of one run share it, as a campaign's do."""
    base = tmp_path_factory.getbasetemp()
    cache = (base.parent if "PYTEST_XDIST_WORKER" in os.environ else base) / "cache"
    cache.mkdir(exist_ok=True)
    with pytest.MonkeyPatch.context() as patch:
        if "C4PY_CACHE" not in os.environ:
            patch.setenv("C4PY_CACHE", str(cache))
        yield


@pytest.fixture(scope="session")
def need():
    """``need("clang-14")`` returns the name, or skips where the tool is missing. In CI it fails instead."""

    def check(tool):
        if not shutil.which(tool):
            (pytest.fail if os.environ.get("CI") else pytest.skip)(f"{tool} is not on PATH")
        return tool

    return check


@pytest.fixture
def start_sshd(tmp_path_factory, need):
    """``start_sshd(name)`` gives a running `tests.sshd.Sshd`, which is killed after the test."""
    from tests.sshd import Sshd, find_sshd

    for tool in ("ssh", find_sshd() or "sshd"):
        need(tool)
    with contextlib.ExitStack() as servers:
        yield lambda name="box", **how: servers.enter_context(
            Sshd(tmp_path_factory.mktemp(name), name, **how)
        )


@pytest.fixture
def sshd(start_sshd):
    return start_sshd()
