"""Named variables, the heap, locals that escape and thread-local variables, as compilers lay them out."""

import subprocess

import pytest

from litmus.condition import one_of_states
from litmus.emit import emit
from litmus.errors import InputError
from litmus.explain import as_text
from litmus.syntax import parse_test
from targets.code.binary import Binary
from targets.code.compiled import compiled_program
from tests.samples import HOSTED_ARCHS
from tests.targets.code.test_compiled import built

#: Each has the same states in C as on every processor.
PLACES = {
    "named": """{ } static int data = 3; atomic_int flag; static _Atomic int *_Atomic to = &flag;
        static int next(void) { static atomic_int calls = 7; return calls++; }
        P0() { data = 5; flag = 1; int r = next(); } P1() { int r = *to ? data : 0; r += 10 * next(); }
        locations [0:r; 1:r; data; flag]""",
    "an element": """{ } static atomic_int a[3], i; P0() { i = 2; a[2] = 7; }
        P1() { int j = i; int r = a[j]++; } locations [1:r; a[0]; a[2]]""",
    "a list on the heap": """{ } struct node { struct node *next; int v; }; struct node *_Atomic top;
        static void push(struct node *n, int v) { n->v = v; n->next = top;
          while (!atomic_compare_exchange_weak(&top, &n->next, n)) {} }
        P0() { struct node *n = malloc(sizeof *n); push(n, 1); }
        P1() { struct node *n = calloc(1, sizeof *n); push(n, 2); int r = n->next ? n->next->v : 0; }
        locations [1:r]""",
    "a local that is lent": """{ } static atomic_long *_Atomic p; static atomic_int done;
        P0() { _Alignas(64) atomic_long v = 4; p = &v; v += 1; while (!done) {} long r = v; }
        P1() { atomic_long *q; while (!(q = p)) {} long r = atomic_fetch_add(q, 2); done = 1; }
        locations [0:r; 1:r]""",
    "a length that was read": """{ n = 1; }
        __attribute__((noinline)) static int last(int *a, int n) { return a[0] + a[n - 1]; }
        P0(atomic_int* n) { int k = *n; int a[k]; a[0] = 10; a[k - 1] = k; int r = last(a, k); }
        P1(atomic_int* n) { atomic_fetch_add(n, 8); } locations [0:r]""",
}
THREAD_LOCAL = """{ } _Thread_local int t = 3; static _Thread_local long u = 1, v = 2;
    _Thread_local int by = 5; static int *_Atomic p; static atomic_int done;
    __attribute__((noinline)) long step(void) { u += by * v++; return u + t++; }
    P0() { step(); p = &t; while (!done) {} long r = step(); }
    P1() { int *q; while (!(q = p)) {} long r = step(); r += *q; *q = 20; done = 1; }
    locations [0:r; 1:r]"""
ARM, POWER, RISCV = (f"{name}-linux-gnu" for name in ("aarch64", "powerpc64le", "riscv64"))


@pytest.mark.parametrize("arch", HOSTED_ARCHS, ids=str)
@pytest.mark.parametrize(
    "command", ["{0.cross_gcc} -O2 -fstack-clash-protection", "clang-19 --target={0.triple} -O0"]
)
def test_code_has_the_states_of_its_source(differences, arch, command):
    assert differences(command.format(arch), PLACES | {"thread-local": THREAD_LOCAL}) == {}


@pytest.mark.parametrize(
    "command",
    [
        "x86_64-linux-gnu-gcc -fPIC",
        "x86_64-linux-gnu-gcc -fPIC -mtls-dialect=gnu2",
        "x86_64-linux-gnu-gcc -fPIC -ftls-model=initial-exec",
        f"{ARM}-gcc -fPIC",
        f"{ARM}-gcc -fPIC -mtls-dialect=trad",
        f"{ARM}-gcc -fPIC -ftls-model=initial-exec",
        f"clang-19 --target={ARM} -mtls-size=32",
        f"clang-19 --target={ARM} -femulated-tls",
        f"{POWER}-gcc -fPIC -mcmodel=small",
        f"{POWER}-gcc -fPIC -mcpu=power10",
        f"{RISCV}-gcc -fPIC",
        f"clang-19 --target={RISCV} -fPIC -mtls-dialect=desc",
    ],
)
def test_each_model_of_thread_local_storage(differences, command):
    assert differences(f"{command} -O2", {"thread-local": THREAD_LOCAL}) == {}


def _program(need, text, change):
    test = parse_test(f"C t\n{text}")
    emitted = emit(test, "t_")
    assert change[0] in emitted.source
    code = built(f"{need('clang-19')} --target={ARM} -O1", emitted.source.replace(*change))
    return test, compiled_program(test, emitted, "t_", Binary(code))


def test_memory_that_is_published_too_weakly_may_be_read_before_it_is_written(need):
    text = """{ } int *_Atomic p;
        P0() { int *c = malloc(4); *c = 7; atomic_store_explicit(&p, c, memory_order_release); }
        P1() { int *q = p; int r = q ? *q : 7; } locations [1:r]"""
    test, program = _program(need, text, ("memory_order_release", "memory_order_relaxed"))
    found = program.outcomes(seconds=60)
    assert "nothing wrote" in str(found.unknown)
    assert (0,) in found.states
    drawn = as_text(program.picture("t", one_of_states(test.variables, [(0,)]))[1])
    assert "R t_g_p=heap0" in drawn
    assert "R heap0=0 (initial)" in drawn


def test_a_write_past_a_block_has_no_answer(need):
    text = "{ } int *_Atomic p; P0() { int *c = malloc(8); p = c; c[1] = 7; } locations []"
    _, program = _program(need, text, ("malloc(", "malloc(-4 + "))
    assert "past a location" in str(program.outcomes().unknown)


def test_a_variable_that_a_constructor_may_write_has_no_answer(need):
    constructor = "__attribute__((constructor)) void first(void) { t_g_n = 2; }\nvoid t_P0"
    with pytest.raises(InputError, match="constructor"):
        _program(need, "{ } volatile int n; P0() { n++; } locations [n]", ("void t_P0", constructor))


def test_a_weak_definition_gives_way_to_a_later_strong_one(need, tmp_path):
    def compiled(source):
        (tmp_path / "t.c").write_text(source)
        subprocess.run([need("gcc"), "-fcommon", "-c", "t.c"], cwd=tmp_path, check=True)
        return (tmp_path / "t.o").read_bytes()

    weak, common, strong = map(compiled, ["__attribute__((weak)) int n = 1;", "int n;", "int n = 2;"])
    for objects, value in (([weak], 1), ([weak, strong], 2), ([strong, weak], 2), ([common, strong], 2)):
        binary = Binary(*objects)
        assert binary.constant(binary.symbols["n"], 4) == value
