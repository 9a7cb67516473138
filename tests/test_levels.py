"""Every target is tested as far as it can be, and no pass claims more."""

import json
import subprocess
import sys
from dataclasses import replace

import pytest

import c4py
from c4py.campaign.entries import CompilerOptions, choose_entries
from c4py.config import Config
from isolate.passes.files import pass_files
from targets.compilers.compile import attempt
from targets.compilers.compiler import identify

ADD = "C add\n{ x = 3; }\nP0(int* x) { __sync_fetch_and_add(x, 1); }\nexists (~x=4)\n"
NARROW = ADD.replace("{ x", "{ char x").replace("int*", "char*")
#: Clang 19 cannot select this for BPF.
SUBTRACT = ADD.replace("add", "sub").replace("x=4", "x=2")


@pytest.fixture
def clang(need):
    return lambda target: f"{need('clang-19')} --target={target}"


@pytest.fixture
def command(tmp_path):
    def run(*words, test=None):
        if test:
            (tmp_path / "t.litmus").write_text(test)
        argv = [sys.executable, "-m", "c4py", *words, *(["t.litmus"] if test else []), "--json"]
        done = subprocess.run(argv, capture_output=True, text=True, cwd=tmp_path)
        return done.returncode, [json.loads(line) for line in done.stdout.splitlines()]

    return run


@pytest.mark.parametrize(
    ("target", "name", "pointer_size"),
    [
        ("x86_64-linux-gnux32", "x86_64-linux-gnux32", 4),
        ("mips64-linux-gnuabin32", "mips64-linux-gnuabin32", 4),
        ("msp430", "msp430", 2),
        ("nvptx64-nvidia-cuda", "nvptx64-nvidia-cuda", 8),  # has no assembler
        ("amdgcn-amd-amdhsa", "amdgcn-amd-amdhsa", 8),  # asks for a device library
    ],
)
def test_a_target_with_no_row(clang, target, name, pointer_size):
    compiler = identify(clang(target))
    assert (compiler.has_row, compiler.arch.name) == (False, name)
    assert compiler.arch.layout.pointer_size == pointer_size
    assert b"twice" in attempt(compiler, "int twice(int n) { return 2 * n; }", 30).output


@pytest.mark.parametrize(
    ("target", "methods"),
    [
        ("wasm32", ["compile", "check"]),
        ("aarch64-none-elf", ["check"]),
    ],
)
def test_a_campaign_takes_the_methods_that_work(clang, target, methods):
    entries = choose_entries(Config(), CompilerOptions([clang(target)]))
    assert [entry.target.method for entry in entries if not entry.target.partners] == methods


@pytest.mark.parametrize(
    ("target", "said", "status", "declined"),
    [
        ("bpf", "fatal error: error in backend: Unsupported dynamic alloca", "compile-error", True),
        ("bpf", "test.c:1:1: error: unsupported operation\nStack dump:", "compile-error", True),
        (
            "bpf",
            "fatal error: error in backend: Cannot select: t1: ch = AtomicFence",
            "compiler-crash",
            False,
        ),
        ("bpf", 'clang: a.cpp:1: Assertion `0 && "unsupported"` failed.', "compiler-crash", False),
        ("bpf", "error: fixup value out of range", "compile-error", False),
        (
            "aarch64-linux-gnu",
            "fatal error: error in backend: unsupported relocation",
            "compiler-crash",
            False,
        ),
    ],
)
def test_what_counts_as_a_limit_of_the_target(clang, target, said, status, declined):
    compiler = identify(clang(target))
    failing = replace(compiler, command=("sh", "-c", 'echo "$0" >&2; exit 1', said))
    compiled = attempt(failing, "int x;", 30)
    assert (compiled.status, compiled.declined) == (status, declined)


def test_a_clean_compile_is_not_ok(clang):
    tests = [c4py.parse(text) for text in (ADD, NARROW, SUBTRACT)]
    for judge in (c4py.check, c4py.run):
        results = judge(tests, cc=clang("bpf -O2"))
        assert [each.verdict for each in results] == ["compiled", "unknown", "compiler-crash"]
        assert "unsupported atomic operation" in results[1].reason


@pytest.mark.parametrize(("target", "back_end"), [("i686-linux-gnu", "X86"), ("msp430", "")])
def test_isolation_names_no_other_back_end(clang, target, back_end):
    files = pass_files(identify(clang(target)), None).back_end_files()
    assert {file.split("/")[3] for file in files} == {back_end} - {""}


def test_exit_statuses(clang, command):
    statuses = [command("check", "--cc", clang("bpf -O2"), test=text)[0] for text in (ADD, NARROW)]
    assert statuses == [0, 3]


def test_doctor_says_why_the_level_is_not_higher(clang, command):
    status, checks = command("doctor", "--cc", clang("wasm32"))
    (facts,) = (each["facts"] for each in checks if each["check"] == "compiler")
    assert (status, facts["level"], facts["methods"]) == (0, "compile", ["compile"])
    assert "wasm32" in facts["level_limit"]


def test_a_campaign_finds_and_replays_a_crash(clang, command, tmp_path):
    (tmp_path / "c.toml").write_text(
        f'[[compilers]]\ncc = "{clang("bpf -O2")}"\nrandom_flags = false\nmethods = ["compile"]\n'
        "[limits]\nbatch = 1\n"
    )
    options = ("--config", "c.toml", "--steps", "0", "--no-reduce", "--max-findings", "1", "--jobs", "1")
    status, (*_, summary) = command("fuzz", *options, "--seed", "1", test=SUBTRACT)
    (found,) = summary["findings"]
    assert (status, [each["level"] for each in summary["targets"]]) == (1, ["compile"])
    assert command("replay", found["path"])[0] == 1
    assert subprocess.run([tmp_path / found["path"] / "reproduce.sh"], capture_output=True).returncode == 1
