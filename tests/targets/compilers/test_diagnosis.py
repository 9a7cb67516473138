"""Verdicts and titles: from real compilers, and from the words of those that are not here."""

import pytest

from litmus.errors import EnvironmentFailure, InputError
from targets.compilers.compile import compile_source
from targets.compilers.compiler import identify
from targets.compilers.diagnosis import Status
from targets.compilers.family import define_family, families


def test_a_real_gcc_crash_has_one_title(need, script):
    wrapper = script('case $1 in *cc1) grep -qs POISON test.c && kill -SEGV $$;; esac; exec "$@"')
    compiler = identify([need("gcc"), "-wrapper", wrapper])
    one, two = (compile_source(compiler, source) for source in ("int POISON;", "\n\nlong t9_POISON = 4;"))
    assert (one.status, one.title) == (Status.CRASH, two.title)
    assert "Segmentation fault" in one.title


def test_a_real_clang_crash_is_told_by_its_frames(need):
    clang = identify(need("clang-14"))
    one, two = (
        compile_source(clang.with_flags([level]), f"void {name}(void) {{\n#pragma clang __debug crash\n}}")
        for level, name in (("-O0", "t0_P0"), ("-O2", "t31_P1"))
    )
    assert (one.status, one.title) == (Status.CRASH, two.title)
    assert " in clang::" in one.title


@pytest.mark.parametrize("linker", ["/usr/bin/ld: error: LLVM gold plugin:", "ld.lld: error:"])
def test_bitcode_that_a_linker_of_the_same_release_refuses_is_the_compilers_fault(script, need, linker):
    def refused_by(reader):
        words = f"{linker} Invalid record (Producer: 'LLVM19.1.7' Reader: 'LLVM {reader}')"
        fail = f'grep -qs POISON test.c && {{ echo "{words}" >&2; exit 1; }}'
        return compile_source(identify(script(f'{fail}\nexec {need("clang-19")} "$@"')), "int POISON;")

    compiled = refused_by("19.1.7")
    assert (compiled.status, compiled.title) == (Status.ERROR, "Invalid record")
    with pytest.raises(EnvironmentFailure, match="Invalid record"):
        refused_by("14.0.6")


@pytest.fixture
def says(script, need, tmp_path):
    """The result of a compile by a member of ``family`` that prints ``words`` and exits with ``status``."""

    def compile_(family, words, status=1):
        (tmp_path / "words").write_text(words)
        fail = f"grep -qs POISON test.c && {{ cat {tmp_path}/words >&2; exit {status}; }}"
        compiler = identify(script(f'{fail}\nexec {need("gcc")} "$@"'), family=family)
        return compile_source(compiler, "void t7_P1(int *POISON) { int r0; }")

    return compile_


@pytest.mark.parametrize(
    ("family", "words", "status", "title"),
    [
        (
            "gcc",
            "during RTL pass: expand\ntest.c: In function 't7_P1':\n"
            "test.c:9:3: internal compiler error: in expand_insn, at ../../src/gcc/optabs.cc:7869",
            1,
            "in expand_insn, at optabs.cc",
        ),
        (
            "gcc",
            "during GIMPLE pass: pre\ntest.c:1:6: internal compiler error: Segmentation fault\n"
            "0xd0a3af crash_signal\n\t../toplev.cc:322\n0x7f12 ???\n0xe1 fold_it(tree_node*)\n0xe2 run_pre\n",
            1,
            "Segmentation fault in fold_it < run_pre during pre",
        ),
        (
            "clang",
            'clang: /src/llvm/lib/X.cpp:81: void f(): Assertion `N < 4 && "bad"\' failed.\nStack dump:',
            134,
            'Assertion `N < N && "bad"\' failed',
        ),
        (
            "clang",
            "fatal error: error in backend: Cannot select: 0x55d0: i64,ch = AtomicLoadAdd<(load %ir.r0)>",
            70,
            "Cannot select: i64,ch = AtomicLoadAdd",
        ),
        ("icx", 'PLEASE append the compiler options "-save-temps -v", rebuild the application', 1, "crash"),
        ("icc", "test.c(77) (col. 17): internal error: 04010002_12229", 4, "internal error: 04010002_12229"),
        (
            "icc",
            '": internal error: ** The compiler has encountered an unexpected problem.\n'
            "** Segmentation violation signal raised. **",
            1,
            "Segmentation violation signal raised",
        ),
        (
            "xlc",
            "    1500-004: (U) INTERNAL COMPILER ERROR while compiling t7_P1.  Compilation ended.",
            1,
            "1500-004: (U) INTERNAL COMPILER ERROR",
        ),
        ("xlc", "", 251, "crash"),
        ("ibm-clang", "LLVM ERROR: ran out of registers", 1, "ran out of registers"),
        ("gcc", "internal compiler error: in \x1b[2Jf\a", 1, "in f"),
        ("generic", "", 139, "SIGSEGV"),
        ("generic", "", 256 - 6, "SIGABRT"),
    ],
)
def test_crash_titles(says, family, words, status, title):
    compiled = says(family, words, status)
    assert (compiled.status, compiled.title) == (Status.CRASH, title)


@pytest.mark.parametrize(
    ("family", "words", "status"),
    [
        ("icc", "icc: error #10106: Fatal error in /opt/bin/mcpcom, terminated by kill signal", 1),
        ("icc", "Error: A license for Comp-CL could not be obtained. FLEXlm error: -10", 1),
        ("xlc", "", 250),
        ("clang", "LLVM ERROR: out of memory\nStack dump:", 134),
    ],
)
def test_troubles(says, family, words, status):
    with pytest.raises(EnvironmentFailure):
        says(family, words, status)


@pytest.mark.parametrize(
    ("macro", "family"),
    [
        ("__INTEL_LLVM_COMPILER", "icx"),
        ("__INTEL_COMPILER", "icc"),
        ("__open_xl__", "ibm-clang"),
        ("__ibmxl__", "xlc"),
    ],
)
def test_a_vendors_macro_outranks_clangs(need, macro, family):
    assert identify(f"{need('clang-14')} -D{macro}").family.name == family


def test_a_users_family(says):
    mine = define_family("mine", {"base": "gcc", "crashes": ["PANIC: (.*)"], "trouble_statuses": [9]})
    assert says(mine, "PANIC: no register for 'r0' in t7_P1").title == "no register for '_' in _"
    assert says(mine, "internal compiler error: in f, at g.cc:1").status is Status.CRASH
    assert says(mine, "error: no").status is Status.ERROR
    with pytest.raises(EnvironmentFailure):
        says(mine, "", 9)


@pytest.mark.parametrize(
    ("values", "cause"),
    [
        ({"level": []}, "did you mean 'levels'"),
        ({"base": "clag"}, "did you mean 'clang'"),
        ({"levels": "-O2"}, "list of strings"),
        ({"switches": ["-a|'b"]}, "closing quotation"),
        ({"switches": ["-a|"]}, "empty"),
        ({"crash_statuses": ["4"]}, "list of numbers"),
        ({"optimises": 1}, "true or false"),
        ({"crashes": ["("]}, "bad pattern"),
    ],
)
def test_bad_families(values, cause):
    with pytest.raises(InputError, match=cause):
        define_family("mine", values)


def test_no_built_in_flag_changes_the_rules():
    banned = (
        "Ofast store-data-races thread-model wrapv trapv alias short- pack signed- fast-math lto ipo ipa="
    )
    for family in families():
        for flag in (*family.levels, *family.switches, *family.quiet_flags):
            assert not [word for word in banned.split() if word in flag], flag
