"""Whole campaigns through a real sshd."""

import json
import signal
from pathlib import Path

import pytest

from targets.arch import arch_named
from tests.sshd import eventually


def remote(sshd, cc="gcc", where="there", address="ssh:box"):
    return f"""
    [machines.far]
    address = "{address}"
    ssh_config = "{sshd.config}"
    [[compilers]]
    cc = {json.dumps(cc)}
    machine = "far"
    compile = "{where}"
    methods = ["run"]
    """


@pytest.fixture
def start(c4py, litmus):
    """Starts a campaign that runs until it is stopped."""
    started = []

    def start(config, *more):
        arguments = ("--config", config, "--time", "5m", "--seed", 1, "--steps", 5, "--out", "out", "--json")
        started.append(c4py.start("fuzz", litmus, *arguments, *more))
        return started[-1]

    yield start
    for process in started:
        process.kill()


def interrupted(c4py, process, sshd):
    """The summary of a campaign that found nothing, and left nothing on the host after Ctrl-C."""
    process.send_signal(signal.SIGINT)
    ended = c4py.end(process)
    assert (ended.status, ended.summary["findings"]) == (0, [])
    assert ended.summary["subjects"] > 0 and ended.summary["iterations"] > 0
    assert sshd.leftovers() == []
    return ended


def test_a_hosts_compiler_is_caught_and_the_finding_replays(c4py, start, config, sshd, weakening_cc):
    ended = c4py.end(start(config(remote(sshd, weakening_cc)), "--max-findings", 1, "--no-reduce"))
    assert ended.status == 1
    finding = ended.summary["findings"][0]
    assert finding["kind"] == "forbidden"
    assert sshd.leftovers() == []
    assert c4py("replay", finding["path"]).status == 1
    sshd.kill()
    assert c4py("replay", finding["path"]).status == 3


@pytest.mark.slow
def test_through_a_jump_host(c4py, start, config, start_sshd, until_jobs):
    gate, box = start_sshd("gate"), start_sshd()
    box.config.write_text(box.stanza("ProxyJump gate") + gate.stanza())
    process = start(config(remote(box, where="here")))
    until_jobs(process, Path("out"), 2)
    interrupted(c4py, process, box)
    assert "Accepted publickey" in gate.log.read_text()


@pytest.mark.parametrize("name", ["aarch64", "ppc64le"])
@pytest.mark.slow
def test_under_qemu_on_the_far_side(c4py, start, config, sshd, until_jobs, need, name):
    arch = arch_named(name)
    need(arch.qemu)
    process = start(config(remote(sshd, need(arch.cross_gcc), "here", f"ssh:box+qemu-{name}")))
    assert eventually(lambda: any(f"{arch.qemu} " in line and "stress" in line for line in sshd.programs()))
    until_jobs(process, Path("out"), 2)
    interrupted(c4py, process, sshd)


@pytest.mark.slow
def test_sshd_killed_and_restarted(c4py, start, config, sshd, until_jobs):
    process = start(config(remote(sshd)))
    until_jobs(process, Path("out"), 2)
    sshd.kill()
    assert any("is down" in line for line in iter(process.stderr.readline, ""))
    assert sshd.leftovers() == []
    before = until_jobs(process, Path("out"), 0)
    sshd.start()
    until_jobs(process, Path("out"), before + 3)
    interrupted(c4py, process, sshd)


def test_a_host_that_never_answers_fails_the_campaign(c4py, start, config, sshd):
    sshd.kill()
    ended = c4py.end(start(config(remote(sshd))))
    assert ended.status == 3 and "ssh:box is down" in ended.stderr


def test_a_host_with_an_unknown_key_is_refused(c4py, start, config, sshd):
    sshd.known_hosts.write_text("")
    ended = c4py.end(start(config(remote(sshd))))
    assert ended.status == 3 and "check the fingerprint" in ended.stderr
