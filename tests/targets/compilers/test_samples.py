"""Samples that are compiled together give what each would give alone."""

import pytest

from targets.compilers.compiler import identify
from targets.compilers.link import linker_for
from targets.compilers.samples import Built, build_samples
from targets.machines.machine import Local

PLAIN = "int a; int SAMPLE(void) { return __atomic_load_n(&a, 5); }"
LARGE = "ATOMIC struct s { char a[24]; } b, c; void SAMPLE(void) { STORE(b, c); }"
INVALID = "int SAMPLE(void) { return nowhere; }"
UNLINKED = "void __sync_nothing(void); void SAMPLE(void) { __sync_nothing(); }"
EXPECTED = {PLAIN: Built(True), LARGE: Built(True, calls_atomic=True), INVALID: Built()}


def test_a_refusal_a_call_and_a_missing_routine_are_put_down_to_their_own_samples(script, need, tmp_path):
    compiler = identify([script(f'echo >> "{tmp_path}/log"; exec {need("gcc")} "$@"')])
    (tmp_path / "log").unlink()
    built = build_samples(compiler, linker_for(Local()), [[PLAIN, LARGE], [INVALID], [UNLINKED]])
    assert built == {**EXPECTED, UNLINKED: Built(False, calls_sync=True)}
    assert (tmp_path / "log").read_text().count("\n") == 2


def test_they_are_compiled_singly_where_the_output_does_not_tell_who_calls(need):
    compiler = identify([need("clang-19"), "-emit-llvm"])
    assert build_samples(compiler, None, [[PLAIN, LARGE], [INVALID]]) == EXPECTED


@pytest.mark.parametrize(("action", "works"), [("kill -SEGV $$", True), ("exit 1", False)])
def test_a_failure_with_no_line_is_found_and_a_crash_is_no_lack(faulty, action, works):
    poisoned = "int POISON; void SAMPLE(void) {}"
    built = build_samples(faulty(action), None, [[poisoned], [LARGE]])
    assert built == {poisoned: Built(works), LARGE: EXPECTED[LARGE]}
