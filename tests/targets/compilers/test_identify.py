"""Finding out what a command is, and which compilers a machine has."""

import os
import shlex
import shutil
import subprocess

import pytest

from litmus.errors import EnvironmentFailure, InputError
from targets import memo
from targets.compilers.command import anchor_arguments
from targets.compilers.compile import compile_source
from targets.compilers.compiler import Compiler, identify
from targets.compilers.diagnosis import Status
from targets.compilers.discover import find_compilers, survey
from tests.samples import HOSTED_ARCHS

SOURCE = "int f(int *p) { return __atomic_load_n(p, __ATOMIC_ACQUIRE); }"


def test_gcc(gcc):
    assert gcc.family.name == "gcc"
    assert gcc.version == subprocess.getoutput("gcc -dumpfullversion")
    assert gcc.banner == subprocess.getoutput("gcc --version").splitlines()[0]


@pytest.mark.parametrize("arch", HOSTED_ARCHS, ids=str)
def test_cross_compilers(need, arch):
    assert identify(need(arch.cross_gcc)).arch == arch
    clang = identify(f"{need('clang-14')} --target={arch.triple} --sysroot=/nonexistent")
    assert (clang.family.name, clang.arch, clang.version[:3]) == ("clang", arch, "14.")


@pytest.mark.parametrize("quote", [shlex.quote, str, lambda path: f"X=1 {shlex.quote(path)}"])
def test_a_wrapper_at_a_path_with_spaces(script, gcc, quote):
    path = script('exec gcc "$@"', "my tools/the cc")
    wrapped = identify(f"{quote(path)} -O2 -DNAME='a b'")
    assert wrapped.command[-3:] == (path, "-O2", "-DNAME=a b")
    assert (wrapped.family, wrapped.version) == (gcc.family, gcc.version)
    assert identify(wrapped.text) == wrapped


@pytest.mark.parametrize(
    ("command", "cxx"), [("clang++-14", True), ("gcc -x c++", True), ("g++ -x c", False)]
)
def test_the_macros_tell_a_cplusplus_compiler(need, command, cxx):
    need(command.split()[0])
    assert identify(command).cxx == cxx


def test_shell_syntax_in_a_command_stays_text(script, gcc, tmp_path):
    path = script('exec gcc "$@"', "it's $(touch made); `x`")
    assert identify(path).command == (path,)
    assert compile_source(identify([path]), SOURCE).status is Status.OK


def test_relative_paths_work_from_any_folder(script, gcc, tmp_path, monkeypatch):
    script('exec gcc "$@"', "wrap.sh")
    (tmp_path / "extra.h").write_text("typedef int from_header;")
    (tmp_path / "flags").write_text("-DFROM_FILE=1")
    monkeypatch.chdir(tmp_path)
    compilers = [identify(f"{start} -include extra.h @flags") for start in ("./wrap.sh", "sh wrap.sh")]
    monkeypatch.chdir("/")
    for compiler in compilers:
        assert compile_source(compiler, "from_header x = FROM_FILE;").status is Status.OK


def test_a_triple_is_no_path_though_a_folder_has_its_name(tmp_path, monkeypatch):
    (tmp_path / "bpf").mkdir()
    monkeypatch.chdir(tmp_path)
    words = anchor_arguments(["clang", "-cc1", "-triple", "bpf", "-I", "bpf"])
    assert words[3:] == ("bpf", "-I", str(tmp_path / "bpf"))


def test_what_a_script_runs_can_change(script, need, tmp_path):
    path = script(f'exec "$(cat {tmp_path}/which)" "$@"')
    seen = []
    for name in ("gcc", "clang-14"):
        (tmp_path / "which").write_text(need(name))
        seen.append(identify(path))
    assert [compiler.family.name for compiler in seen] == ["gcc", "clang"]
    assert seen[0].key != seen[1].key


def test_a_wrapper_that_only_compiles_is_generic(script, gcc):
    compiler = identify(script('case " $* " in *" -c "*) exec gcc "$@";; esac; exit 1'))
    assert (compiler.family.name, compiler.arch, compiler.version) == ("generic", gcc.arch, "unknown")


@pytest.mark.parametrize(
    ("command", "cause"),
    [
        ("", "names no program"),
        ("-O2", "names no program"),
        ("gcc '-O2", "no closing quotation"),
        ("gcc -fno-such-flag", "refuses its flags.*no-such-flag"),
        ("gcc -march=nothing", "refuses its flags.*nothing"),
        ("gcc -fsyntax-only", "refuses its flags: it writes no object"),
    ],
)
def test_bad_commands(need, command, cause):
    need("gcc")
    with pytest.raises(InputError, match=cause):
        identify(command)


def test_broken_programs(script):
    for command in ("c4py-no-such-cc", "true", "false", "/", script("exec c4py-no-such-cc")):
        with pytest.raises(EnvironmentFailure):
            identify(command)


@pytest.fixture
def own_path(tmp_path, monkeypatch, need):
    """A PATH with no compiler, in an empty folder. Gives the real places of gcc and Clang."""
    real = [os.path.realpath(shutil.which(need(name))) for name in ("gcc", "clang-14")]
    (tmp_path / "tools").mkdir()
    for tool in ("as", "ls", "readlink", "stat"):
        (tmp_path / "tools" / tool).symlink_to(shutil.which(tool))
    monkeypatch.setenv("PATH", f"{tmp_path}:{tmp_path}/tools:{tmp_path}/absent:{tmp_path}")
    return real


def test_each_compiler_is_found_once(own_path, script, tmp_path):
    gcc, clang = own_path
    assert find_compilers() == []
    os.link(script(f'exec {gcc} "$@"', "gcc"), tmp_path / "x86_64-pc-linux-gnu-gcc-12.2.0")
    (tmp_path / "cc").symlink_to("gcc")
    for name in ("clang-14", "clang", "aarch64-linux-gnu-clang", "arm64-linux-gnu-clang", "clang-format"):
        (tmp_path / name).symlink_to(clang)
    script("echo 'licence expired' >&2; exit 1", "gcc-9")
    assert [compiler.text for compiler in find_compilers()] == ["gcc", "clang", "arm64-linux-gnu-clang"]
    assert "licence expired" in survey()["gcc-9"]


def test_ccache_stands_for_several_compilers(own_path, script, tmp_path):
    gcc, clang = own_path
    script(f'case $0 in */clang) exec {clang} "$@";; esac; exec {gcc} "$@"', "ccache")
    for name in ("gcc", "cc", "clang"):
        (tmp_path / name).symlink_to("ccache")
    (tmp_path / "gcc-12").symlink_to(gcc)
    assert [name for name, found in survey().items() if isinstance(found, Compiler)] == ["gcc", "clang"]


def test_probes_outlive_the_process_and_a_damaged_cache(tmp_path, monkeypatch):
    monkeypatch.setenv("C4PY_CACHE", str(tmp_path))

    def in_a_new_process(value):
        monkeypatch.setattr(memo, "_seen", {})
        return memo.remember(("key",), lambda: value)

    assert [in_a_new_process([1]), in_a_new_process([2])] == [[1], [1]]
    (entry,) = tmp_path.glob("probes-*/*")
    for number, damage in enumerate(("", "[]", entry.read_text().replace("[1]", "[7]")), 10):
        entry.write_text(damage)
        assert in_a_new_process([number]) == [number]


def test_what_was_missing_is_looked_for_again(tmp_path, monkeypatch):
    monkeypatch.setenv("C4PY_CACHE", str(tmp_path))

    def in_a_new_process(path):
        monkeypatch.setattr(memo, "_seen", {})
        return memo.remember(("library",), lambda: path, if_found=True)

    assert list(map(in_a_new_process, ["", "/installed", "/other"])) == ["", "/installed", "/installed"]


@pytest.mark.parametrize("flags", ["-B{0}/gone/", "-B {0}/gone", "-Bgone -B{0}/gone"])
def test_a_folder_of_programs_that_is_gone_does_not_test_the_systems_compiler(gcc, tmp_path, flags):
    with pytest.raises(EnvironmentFailure, match=r"there is nothing at -B.*gone"):
        identify(f"gcc {flags.format(tmp_path)}")


@pytest.mark.parametrize("flags", ["-B{0} -B{0}/gone/", "-B{0}/my-", "-Bstatic"])
def test_other_uses_of_the_prefix_flag_stand(gcc, tmp_path, flags):
    (tmp_path / "my-as").symlink_to(shutil.which("as"))
    assert identify(f"gcc {flags.format(tmp_path)}").version == gcc.version
