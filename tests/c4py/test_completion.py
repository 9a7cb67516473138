"""Tab completes commands, options, choices and paths in real shells."""

import os
import pty
import shutil
import subprocess
import sys

import pytest


@pytest.fixture
def home(tmp_path, monkeypatch):
    """A folder with a few files, and a PATH that has c4py and a compiler's name."""
    (programs := tmp_path / "bin").mkdir()
    (programs / "c4py").write_text(f'#!/bin/sh\nexec "{sys.executable}" -m c4py "$@"\n')
    for name in ("c4py", "clang-77", "clang-format"):
        (programs / name).touch()
        (programs / name).chmod(0o755)
    for name in filter(shutil.which, ("env", "ls", "bash", "fish")):
        (programs / name).symlink_to(shutil.which(name))
    (tmp_path / "my campaign").mkdir()
    for name in ("my config.toml", "sb.litmus", "tso.cat"):
        (tmp_path / name).touch()
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.setenv("C4PY_CACHE", str(tmp_path / ".cache"))
    monkeypatch.setenv("PATH", str(programs))
    return tmp_path


def offered(line):
    """What c4py tells bash's script, and its stderr."""
    asked = {"_C4PY_COMPLETE": "bash_complete", "COMP_WORDS": line, "COMP_CWORD": str(line.count(" "))}
    done = subprocess.run(
        [sys.executable, "-m", "c4py"], env=os.environ | asked, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stderr
    return done.stdout.split(), done.stderr


@pytest.mark.slow
def test_tab_in_bash(home):
    lines = {
        "redu\t--meth\tch\t--cc clang-\t": "reduce|--method|check|--cc|clang-77",
        "reduce --on qemu-riscv6\t--model rc\t": "reduce|--on|qemu-riscv64|--model|rc11",
        "reduce sb\t--model ts\t--out my\t": "reduce|sb.litmus|--model|tso.cat|--out|my campaign/",
        "toolchain b\tgcc\t": "toolchain|build|gcc-coverage",
    }
    # The function takes the command's place when a line is entered; completion goes through env.
    (home / "rc").write_text(
        'eval "$(_C4PY_COMPLETE=bash_source c4py)"\nc4py() { local IFS="|"; echo "$*" >>entered; }\n'
    )
    terminal, line = pty.openpty()
    words = ["bash", "--rcfile", "rc", "-i"]
    with subprocess.Popen(words, stdin=line, stdout=line, stderr=line, start_new_session=True) as shell:
        os.write(terminal, "".join([*(f"c4py {keys}\n" for keys in lines), "exit\n"]).encode())
        try:
            shell.wait(200)
        finally:
            shell.kill()
            os.close(terminal)
            os.close(line)
    assert (home / "entered").read_text().splitlines() == list(lines.values())


def test_fish_gets_words_with_their_help_and_paths(home, need):
    need("fish")
    asks = "; ".join(f"complete -C 'c4py {line}'" for line in ("rep", "init --f", "init s"))
    script = f"_C4PY_COMPLETE=fish_source c4py | source; {asks}"
    rows = subprocess.run(["fish", "-c", script], capture_output=True, text=True).stdout.splitlines()
    assert [row.split("\t")[0] for row in rows] == ["replay", "report", "--force", "sb.litmus"]
    assert rows[0].startswith("replay\tReproduce a finding")


def test_an_option_is_offered_and_nothing_is_written(home):
    assert offered("c4py init --f") == (["plain,--force"], "")
    assert not (home / ".cache").exists()


def test_an_unknown_command_is_no_error(home):
    assert offered("c4py nothing --js") == ([], "")
