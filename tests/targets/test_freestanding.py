"""Our small C library works on each kind of processor, and a lack in it costs only the code that meets it."""

from pathlib import Path

import pytest

from targets.arch import arch_named
from targets.compilers.compile import compile_source
from targets.compilers.compiler import identify
from targets.compilers.link import LinkError, freestanding_linkers
from targets.machines.machine import Qemu

CHECKS = Path(__file__).with_name("freestanding.c").read_text()
PIC = ("-O1", "-fPIC", "-ftls-model=global-dynamic")


@pytest.fixture
def linker_and_run(need):
    def make(name):
        arch = arch_named(name)
        need("clang-19"), need("ld.lld-19"), need(arch.qemu)
        return next(freestanding_linkers(arch)), lambda program: Qemu(arch).run(
            ["./p"], inputs={"p": program}
        )

    return make


#: The rows that have no C library in Debian, and one with helpers of its own.
@pytest.mark.parametrize("name", ["aarch64_be", "loongarch64", "riscv32", "arm"])
def test_threads_signals_and_arithmetic_work(linker_and_run, name):
    linker, run = linker_and_run(name)
    done = run(linker.link([linker.compile(f"\n#line 1\n{CHECKS}", PIC)]))
    assert done.ok, done.ending


def test_a_missing_routine_is_named_only_when_it_is_called(linker_and_run):
    linker, run = linker_and_run("riscv32")
    code = linker.compile(
        "_Atomic long long x; void report(const char *name) { write(1, name, strlen(name)); _exit(3); }"
        'int main(void) { write(1, "ran ", 4); return (int)x; }'
    )
    with pytest.raises(LinkError):
        linker.link([code])
    done = run(linker.link_with_stubs([code], "report"))
    assert done.status == 3 and done.stdout.startswith(b"ran __atomic_load")


def test_a_program_that_would_need_a_loader_is_refused(linker_and_run):
    linker, _ = linker_and_run("aarch64_be")
    source = 'static void *pick(void) { return abort; } void f(void) __attribute__((ifunc("pick")));'
    with pytest.raises(LinkError, match="loader"):
        linker.link([linker.compile(source + "int main(void) { f(); }", ["-O0"])])


def test_function_descriptors_are_refused_although_lld_takes_them(need):
    need("ld.lld-19")
    (linker,) = freestanding_linkers(arch_named("ppc64"))
    older = identify(f"{need('clang-19')} --target=powerpc64-linux-gnu -mabi=elfv1")
    with pytest.raises(LinkError, match="function descriptors"):
        linker.link([compile_source(older, "int main(void) { return 0; }", 60).output])
