"""opt, llc and clang -cc1 as compilers."""

from dataclasses import replace

import pytest

from litmus.errors import EnvironmentFailure, InputError
from targets.arch import arch_of_object
from targets.compilers.compile import attempt, attempt_file, compile_source, input_of, require_working
from targets.compilers.compiler import for_module, identify, macros_of
from targets.compilers.diagnosis import Status
from targets.compilers.llvm_commands import TRIVIAL_IR, named_triple
from targets.compilers.options import apart, experimental_options, together
from targets.compilers.release import tool_of
from targets.compilers.weakening import Weakening

SOURCE = """#undef __STDC_HOSTED__
#include <stdatomic.h>
int f(atomic_int *x) {
  atomic_store_explicit(x, 1, memory_order_relaxed);
  atomic_thread_fence(memory_order_seq_cst);
  atomic_store_explicit(x, 2, memory_order_relaxed);
  int first = atomic_load_explicit(x, memory_order_relaxed);
  atomic_thread_fence(memory_order_acquire);
  return first + atomic_load_explicit(x, memory_order_relaxed) + atomic_fetch_add(x, 1);
}
"""


@pytest.mark.parametrize("release", [14, 19])
def test_opt_is_given_the_unoptimised_ir_of_its_own_release(need, release):
    opt = identify(f"{need(f'opt-{release}')} -passes=sroa -S -o out.ll")
    assert (opt.family.name, opt.command[1:], tool_of(opt, "clang")) == (
        "opt",
        ("-passes=sroa",),
        f"clang-{release}",
    )
    name, given = input_of(opt, SOURCE)
    assert (name, b"alloca" in given, b"optnone" in given) == ("test.ll", True, False)
    assert b"alloca" not in compile_source(opt, SOURCE).output


def test_llc_takes_its_target_from_the_command_or_else_from_the_input(need):
    llc = identify(f"{need('llc-19')} -march=aarch64 -mattr=+lse -filetype=asm")
    assert llc.arch.name == "aarch64"
    assert "__ARM_FEATURE_ATOMICS" in macros_of(llc)
    assert arch_of_object(compile_source(llc, SOURCE).output) == llc.arch
    assert b"ldaddal" in compile_source(llc, SOURCE, assembly=True).output
    module = 'target triple = "riscv64-unknown-linux-gnu"\n' + TRIVIAL_IR
    assert for_module(llc, module) == llc
    assert for_module(identify("llc-19"), module).arch.name == "riscv64"


@pytest.mark.parametrize(
    ("words", "triple"),
    [
        ("-O2", ""),
        ("--mtriple bpfel", "bpfel"),
        ("-march=x86-64", "x86_64-linux-gnu"),
        ("-march=arm -mtriple=armv7-linux-gnueabihf", "armv7-linux-gnueabihf"),
        ("-march=x86 -mtriple=x86_64-apple-darwin", "i686-apple-darwin"),
    ],
)
def test_the_triple_of_a_command(words, triple):
    assert named_triple(words.split()) == triple


def test_cc1_finds_its_headers_and_has_one_action(need):
    cc1 = identify(f"{need('clang-19')} -cc1 -triple aarch64-linux-gnu -emit-obj -O2")
    assert (cc1.family.name, cc1.arch.name, cc1.version[:3]) == ("clang-cc1", "aarch64", "19.")
    assert b"dmb" in compile_source(cc1, SOURCE, assembly=True).output


@pytest.mark.parametrize("passes", ["no-such-pass", "loop(licm)"])
def test_a_pipeline_that_opt_refuses_is_the_users_mistake(need, passes):
    with pytest.raises(InputError, match="refuses its flags"):
        identify([need("opt-19"), f"-passes={passes}"])


def test_a_crash_is_the_tools_and_a_rejection_of_the_c_is_not(need):
    crashing = identify(f"{need('opt-19')} -passes=trigger-crash-function")
    assert attempt_file(crashing, "test.ll", TRIVIAL_IR.encode(), 10).status is Status.CRASH
    assert attempt(crashing, "int f( {", 10).declined


def test_a_wrapped_tool_with_no_clang_still_takes_ir(need, script):
    path = script(
        f'[ "$1" = --version ] && echo "LLVM version 99.1.0" || exec {need("opt-19")} "$@"', "my-opt"
    )
    opt = identify([path, "-passes=dse"])
    require_working(opt)
    assert attempt(replace(opt, takes_ir=True), TRIVIAL_IR, 10).status is Status.OK
    with pytest.raises(EnvironmentFailure, match="there is no Clang 99"):
        attempt(opt, SOURCE, 10)


def test_each_weakening_gives_other_valid_ir(need):
    opt = identify(need("opt-19"))
    modules = {compile_source(replace(opt, weakenings=(each,)), SOURCE).output for each in Weakening}
    assert len(modules - {b"", compile_source(opt, SOURCE).output}) == len(Weakening)


def test_a_pipeline_comes_apart_at_its_outermost_commas():
    options = [["-O2"], ["-passes=function(sroa,newgvn),default<O2>,gvn<pre;no-memdep>"]]
    parts = apart(options, "")
    assert parts[1:] == [
        ["-passes=function(sroa,newgvn)"],
        ["-passes=default<O2>"],
        ["-passes=gvn<pre;no-memdep>"],
    ]
    assert together(parts, "") == options
    assert experimental_options(["opt", *options[1]]) == ["-passes=newgvn"]


def test_the_link_falls_back_from_global_isel_as_a_compile_does(need):
    need("ld.lld-19")
    flags = "--target=armv7a-linux-gnueabihf -fuse-ld=lld -O2 -fglobal-isel -flto=thin"
    assert compile_source(identify(f"{need('clang-19')} {flags}"), SOURCE).output.startswith(b"\x7fELF")


def test_invalid_ir_from_clang_is_no_fault_of_the_tool(need):
    """Clang 19 compares these doubles with ``icmp``."""
    source = "double f(double *x) { return __atomic_max_fetch(x, 2.5, __ATOMIC_RELAXED); }"
    assert all(attempt(identify(need(tool)), source, 10).declined for tool in ("opt-19", "llc-19"))
