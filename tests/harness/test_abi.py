import pytest

from harness.bench import open_bench
from harness.judge import case_of
from harness.observation import Effort, Verdict
from harness.target import Target
from litmus.cat import load_model
from litmus.syntax import parse_test

STRUCT = """C s
{ struct s v = {1, 2, -1}; }
struct s { char c; long l; int b : 3; };
P0(struct s* v) { v->l += 1; int r = v->b; }
locations [0:r; v.c; v.l]"""
ENUM = "C e\n{ x = 0; }\nenum e { A };\nP0(int* x) { *x = sizeof(enum e); }\nlocations [x]"
REAL = "C r\n{ x = 1.5; }\nP0(long double* x) { *x += 1; }\nlocations [x]"
PLAIN = "C p\n{ x = 0; }\nP0(atomic_int* x) { *x = 1; }\nlocations [x]"


def observed(cc, method, *texts):
    cases = [case_of(parse_test(text), load_model("c11")) for text in texts]
    return open_bench(Target(cc, method=method)).observe(cases, Effort(iterations=10, seconds=10))


@pytest.mark.parametrize("method", ["check", "run"])
@pytest.mark.parametrize(
    ("flag", "affected"),
    [
        ("-O2", None),
        ("-fpack-struct", STRUCT),
        ("-mms-bitfields", STRUCT),
        ("-funsigned-bitfields", STRUCT),
        ("-fsso-struct=big-endian", STRUCT),
        ("-fshort-enums", ENUM),
        ("-mlong-double-64", REAL),
        ("-ffast-math", REAL),
    ],
)
def test_a_flag_that_changes_a_layout_leaves_only_such_tests_unknown(need, method, flag, affected):
    texts = STRUCT, ENUM, REAL, PLAIN
    verdicts = [seen.verdict for seen in observed(f"{need('gcc')} {flag}", method, *texts)]
    assert verdicts == [Verdict.UNKNOWN if text == affected else Verdict.OK for text in texts]


@pytest.mark.parametrize("cc", ["gcc", "clang-16"])
@pytest.mark.parametrize("value", ["v.g++", "v.g--", "++v.g", "kill_dependency(v.g)", "(0, v.g++)", "v.l++"])
def test_compilers_promote_a_bit_field_as_the_oracle_does(need, cc, value):
    text = f"""C b
    {{ x = 0; }}
    struct s {{ unsigned g : 3; unsigned long l : 16; }};
    P0(int* x) {{ struct s v = {{1, 1}}; *x = {value} - 4 < 0; }}
    locations [x]"""
    (seen,) = observed(need(cc), "check", text)
    assert (seen.verdict, list(seen.histogram)) == (Verdict.OK, [(1,)])
