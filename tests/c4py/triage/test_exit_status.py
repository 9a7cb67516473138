"""Exit status 0 only where the failure could have shown, and no blame for an undefined program."""

import os
import subprocess
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

import pytest

from c4py.finding.folder import save_finding
from c4py.triage.retrial import retrial_of
from harness.check.verdicts import Checked
from harness.observation import Effort, Observation, Verdict
from harness.target import Partner
from isolate.judging.programs import UndefinedProgram, failure_of
from litmus.errors import EnvironmentFailure
from targets.compilers.compiler import identify
from targets.compilers.options import not_overridden, options_of, words_of

MISCOMPILED = Path(__file__).resolve().parents[3] / "examples/provenance.c"
NEUTRAL = "atomic_fetch_add_explicit(z, 0, memory_order_acq_rel);"
FENCE = "atomic_thread_fence(memory_order_seq_cst);"
BRIEF = Effort(seconds=0.05, stop_after=1)


@contextmanager
def one_core():
    before = os.sched_getaffinity(0)
    os.sched_setaffinity(0, [min(before)])
    try:
        yield
    finally:
        os.sched_setaffinity(0, before)


def saved(lab, finding):
    return save_finding(finding.with_reproducer(finding.bench()), lab.folder)


def script(folder, **variables):
    done = subprocess.run([folder / "reproduce.sh"], capture_output=True, env={**os.environ, **variables})
    return done.returncode


def as_if_run(finding):
    """As a run on two cores records it, which a busy machine may take long to do."""
    seen = replace(
        finding.seen, histogram=dict.fromkeys(finding.seen.forbidden, 10), iterations=100, seconds=0.001
    )
    return replace(finding, seen=seen, target=replace(finding.target, method="run", machine=""))


@pytest.mark.parametrize(
    ("old", "new", "kept"),
    [
        ("--target=aarch64 -O2", "-g", "--target=aarch64 -O2"),
        ("-target aarch64 -O2 -g", "-Os --target=riscv64", "-g"),
        ("-fno-plt -march=a -mtune=b -mno-avx", "-fplt -march=c -mavx", "-mtune=b"),
        ("-DA=1 -DB -I a", "-U A -I b", "-DB -I a"),
        ("--param a=1 --param b=1 -mllvm -x=1 -mllvm -y", "--param=a=2 -mllvm -x=0", "--param b=1 -mllvm -y"),
        ("-fsanitize=address", "-fsanitize=undefined", "-fsanitize=address"),
    ],
)
def test_only_the_same_option_overrides(old, new, kept):
    assert words_of(not_overridden(options_of(old.split()), options_of(new.split()))) == kept.split()


def test_a_flag_of_its_own_drops_none_of_the_finding_s(cli, lab, need):
    clang = need("clang-14")
    finding = lab.failure(
        lab.buffering(NEUTRAL), f"{clang} --target=x86_64-linux-gnu", ["-O2"], method="check"
    )
    folder = saved(lab, finding)
    status, (record,) = cli("replay", folder, "--cc", f"{clang} -Wall")
    assert (status, record["cc"]) == (1, f"{clang} --target=x86_64-linux-gnu -O2 -Wall")
    assert cli("bisect", folder, "--cc", f"{clang} -Wall")[0] == 1
    assert cli("isolate", folder, "--cc", f"{clang} -Wall", "--no-coverage", "--time", "1s")[0] == 1
    assert retrial_of(finding, f"{clang} -O0").observe(BRIEF).verdict is Verdict.OK
    assert [script(folder, CC=f"{clang} -Wall"), script(folder, CC=f"{clang} -O0")] == [1, 3]


def test_a_compiler_for_another_architecture_does_not_pass(cli, lab, need):
    cross = need("aarch64-linux-gnu-gcc")
    crash = 'grep -qs fence test.c && { echo "test.c:1:1: internal compiler error: x" >&2; exit 4; }'
    cc = lab.wrapper("cross", f'{crash}\nexec {cross} "$@"')
    finding = replace(lab.failure(lab.buffering(FENCE), cc, method="check"), architecture="aarch64")
    folder = saved(lab, finding)
    for command in ("replay", "bisect", "isolate"):
        assert cli(command, folder, "--cc", "gcc")[0] == 3
    assert cli("bisect", folder, "--cc", cross, "--cc", "gcc")[0] == 3
    assert [script(folder), script(folder, CC="gcc"), script(folder, CC=cross)] == [1, 3, 0]
    of_clang = replace(finding, target=replace(finding.target, cc="gone --target=aarch64-linux-gnu -O1"))
    retrial = retrial_of(of_clang, cross)
    assert (retrial.finding.cc, retrial.observe(Effort()).verdict) == (f"{cross} -O1", Verdict.OK)


@pytest.mark.parametrize(("needs", "verdict"), [("-fno-ipa-sra", Verdict.UNKNOWN), ("-O1", Verdict.OK)])
def test_a_refused_flag_bars_a_pass_only_if_the_failure_needs_it(lab, need, needs, verdict):
    cc = lab.crashing("bad", f'grep -qs fence test.c && echo "$*" | grep -q -e {needs}')
    finding = lab.failure(lab.buffering(FENCE), cc, ["-O1", "-fno-ipa-sra"], method="check")
    retrial = retrial_of(finding, need("clang-19"))
    assert (retrial.refused, retrial.observe(Effort()).verdict) == (("-fno-ipa-sra",), verdict)


def test_the_script_of_a_partner_s_crash_runs_that_partner(lab):
    bad = lab.crashing("bad", "grep -qs fence test.c")
    finding = lab.failure(lab.buffering(FENCE), bad, method="check")
    mixed = replace(finding, target=replace(finding.target, cc="gcc", partners=(Partner(bad),)))
    assert script(saved(lab, mixed)) == 1


def test_on_one_core_the_machine_code_decides(cli, lab, clang):
    folder = saved(lab, as_if_run(lab.failure(lab.buffering(NEUTRAL), clang, method="check")))
    with one_core():
        assert cli("replay", folder, "--time", "0.05s")[0] == 1
        assert cli("replay", folder, "--time", "0.05s", "--cc", "gcc")[0] == 0
        assert cli("reduce", folder, "--time", "2s")[0] == 1
        assert cli("reduce", folder / "test.litmus", "--cc", clang, "--method=run", "--time=0.1s")[0] == 3


def test_a_run_that_had_no_chance_is_unknown_if_the_machine_code_is_too(lab, clang, monkeypatch):
    finding = as_if_run(lab.failure(lab.buffering(NEUTRAL), clang, method="check"))
    monkeypatch.setattr(
        "harness.check.verdicts.check", lambda *given: [Checked(Observation(Verdict.UNKNOWN), None)]
    )
    retrial = retrial_of(finding, "gcc")
    assert retrial.observe(Effort(iterations=1000, seconds=30)).verdict is Verdict.OK
    rare = retrial_of(replace(finding, seen=replace(finding.seen, iterations=10**9)), "gcc")
    assert "too few" in rare.observe(Effort(iterations=1000, seconds=30)).message
    with one_core():
        seen = retrial.observe(Effort(iterations=100, seconds=30))
    assert (seen.verdict, "1 usable core" in seen.message) == (Verdict.UNKNOWN, True)


def test_a_miscompiled_file_is_bad(cli, lab, need):
    good = f"{need('clang-14')} -O1"
    status, (first, second, last) = cli("bisect", MISCOMPILED, "--cc", good, "--cc", "gcc -O1")
    assert (status, first["result"], second["verdict"]) == (1, "good", "wrong-code")
    assert (last["last_good"], last["first_bad"]) == (good, "gcc -O1")
    assert [cli(command, MISCOMPILED, "--cc", good)[0] for command in ("reduce", "bisect")] == [0, 0]


def test_a_compiler_that_is_wrong_at_every_level_is_held_to_the_oldest(cli, lab):
    (lab.folder / "in.c").write_text('int puts(const char *);\nint main(void) { puts("right"); }\n')
    wrong = lab.wrapper("wrong", "sed -i s/right/wrong/ test.c 2>/dev/null")
    status, records = cli("bisect", "in.c", "--cc", "gcc", "--cc", wrong)
    assert (status, records[-1]["first_bad"]) == (1, wrong)
    status, (record,) = cli("reduce", "in.c", "--cc", wrong, "--good", "gcc", "--time=0.1s")
    assert (status, record["kind"]) == (1, "wrong-code")
    assert "gcc: exit status 0\nright" in (lab.folder / record["path"] / "report.md").read_text()


@pytest.mark.parametrize("command", ["bisect", "reduce"])
def test_a_program_that_fails_everywhere_is_not_judged(cli, lab, command):
    (lab.folder / "in.c").write_text("int main(void) { return 5; }\n")
    assert cli(command, "in.c", "--cc", "gcc -O2")[0] == 3


OPAQUE = (
    "__attribute__((noinline)) int f(int n) { %s }\nint main(void) { volatile int n = %s; return f(n); }\n"
)
OVERFLOW = OPAQUE % ("int sum = n + 1; return sum > n;", 2**31 - 1)
#: Each differs between the levels, whatever its undefined part happens to do.
DIFFERS = "\n#ifdef __OPTIMIZE__\nreturn 9;\n#endif\n"


@pytest.mark.parametrize(
    ("cc", "source", "objection"),
    [
        ("gcc", OVERFLOW, "signed integer overflow"),
        ("aarch64-linux-gnu-gcc", OVERFLOW, "signed integer overflow|traps"),
        (
            "gcc",
            OPAQUE % (DIFFERS + "int *p = __builtin_malloc(4); __builtin_free(p); p[n] = 1; return 0;", 0),
            "use-after-free",
        ),
        ("gcc", OPAQUE % (DIFFERS + "int unset; if (n) unset = 1; return unset != 0;", 0), "never set"),
        ("gcc", OPAQUE % (DIFFERS + "return (int)(n * 1e30) == 7;", 1), "outside the range"),
    ],
    ids=["overflow", "emulated", "freed", "unset", "conversion"],
)
def test_an_undefined_program_blames_no_compiler(need, cc, source, objection):
    with pytest.raises(UndefinedProgram, match=objection):
        failure_of(source, identify(f"{need(cc)} -O2"))


@pytest.mark.parametrize("command", ["isolate", "bisect", "reduce"])
def test_an_undefined_file_is_bad_input(cli, lab, command):
    (lab.folder / "in.c").write_text(OVERFLOW)
    status, said = cli(command, "in.c", "--cc", "gcc -O2")
    assert (status, "in.c: the program has undefined behaviour" in said) == (2, True)


def test_an_exit_status_of_0_is_wrong_if_the_reference_gives_another(need):
    compiler = identify(f"{need('gcc')} -O1")
    assert failure_of(MISCOMPILED.read_text().replace("x != 1", "x"), compiler)
    with pytest.raises(EnvironmentFailure, match="no result to compare with"):
        failure_of(MISCOMPILED.read_text().replace("return x != 1", "if (x) __builtin_abort()"), compiler)
