"""What a new user meets first: the help, the version, and the commonest mistakes."""

import shlex
import shutil
import signal
import subprocess
import sys
from importlib.metadata import version

import click
import pytest

from c4py import cli


@pytest.fixture
def c4py(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(signal, "signal", lambda *_: None)

    def call(line):
        with pytest.raises(SystemExit) as ended:
            cli.main(shlex.split(line))
        return ended.value.code, "".join(capsys.readouterr())

    return call


def test_help_imports_no_command_and_no_library_but_click():
    code = "import atexit, sys, c4py.cli; atexit.register(lambda: print(*sys.modules)); c4py.cli.main(['-h'])"
    *text, modules = subprocess.check_output([sys.executable, "-c", code], text=True).splitlines()
    assert set(cli.COMMANDS) <= {line.split()[0] for line in text if line}
    ours = {name for name in modules.split() if name.startswith(("c4py.", "litmus.", "targets"))}
    assert ours == {"c4py.cli", "c4py.cli.status", "c4py.system", "c4py.system.signals", "litmus.errors"}
    assert not {"numpy", "z3", "rich", "paramiko"} & set(modules.split())


def test_version(c4py):
    assert c4py("--version") == (0, f"c4py {version('c4py')}\n")


@pytest.mark.parametrize("name", cli.COMMANDS)
def test_every_command_has_json_and_explains_each_option(name):
    found = cli.group.get_command(click.Context(cli.group), name)
    for command in getattr(found, "commands", {name: found}).values():
        options = {each.opts[0]: each.help for each in command.params if isinstance(each, click.Option)}
        assert command.help and "--json" in options
        assert [flag for flag, text in options.items() if not (text and text.endswith("."))] == []


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("fuz", "Did you mean 'fuzz'?"),
        ("fuzz --cc gcc -O2", 'as in --cc "gcc -O2"'),
        ("check . --cc clang --target=aarch64-linux-gnu", "go in quotes"),
        ("check . --cc gcc -j 1", "No such option '-j'"),
        ("fuzz --cc gcc --tme 1s", "--time"),
        ("replay . --cc gcc --cc clang", "`c4py replay` takes one compiler"),
        ("fuzz --seed x", "'x' is not a whole number from 0 to"),
        ("fuzz --jobs 0", "'0' is not a whole number from 1 to"),
        ("explain sb.litmus --out why.png", "must end in .txt, .dot or .svg"),
        ("replay campaign", "`c4py findings` lists those"),
        ("replay forbidden-81a4826cd6", "c4py-out/findings/ID"),
        ("toolchain build gcc-coverage --arch vax", "choose from i686"),
    ],
)
def test_a_mistake_comes_with_its_remedy(c4py, tmp_path, line, message):
    (tmp_path / "campaign/findings").mkdir(parents=True)
    status, said = c4py(line)
    assert status == 2 and message in said


@pytest.mark.parametrize(
    ("option", "cause"),
    [("--baseline clang-1", "the baseline fails: cannot run clang-1"), ("--on qemu-aarch64", "qemu-aarch64")],
)
def test_what_stops_every_compiler_on_path_is_named(tmp_path, need, option, cause):
    for name in ("ls", "readlink", "stat", "gcc", "as", "ld"):
        (tmp_path / name).symlink_to(shutil.which(need(name)))
    words = [shutil.which("env"), f"PATH={tmp_path}", sys.executable, "-m", "c4py", "fuzz", "--time", "0.1s"]
    done = subprocess.run([*words, *option.split()], cwd=tmp_path, capture_output=True, text=True)
    assert done.returncode == 3 and cause in done.stderr


@pytest.mark.parametrize("variable", ["C4PY_TRUSTED_CC", "C4PY_HOST_CC"])
def test_a_chosen_compiler_that_does_not_run_is_named(tmp_path, need, variable):
    (tmp_path / "t.litmus").write_text("C t\n{ x = 0; }\nP0(atomic_int* x) { *x = 1; }\nexists (x=1)\n")
    settings = [f"{variable}=absent-cc", f"C4PY_CACHE={tmp_path}/cache"]
    words = ["env", *settings, sys.executable, "-m", "c4py", "run", "t.litmus", "--cc", need("gcc")]
    done = subprocess.run(words, cwd=tmp_path, capture_output=True, text=True)
    assert done.returncode == 3 and f"{variable} is 'absent-cc'" in done.stderr
