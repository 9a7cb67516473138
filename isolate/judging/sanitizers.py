"""Build and run a C program under the sanitizers, to see whether it is itself undefined."""

import re
import signal
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

from isolate.judging.building import is_driver, libraries
from litmus.errors import EnvironmentFailure
from targets.compilers.choose import machine_for
from targets.compilers.compiler import Compiler
from targets.machines.machine import Qemu
from targets.machines.process import Completed

STOP = "-fno-sanitize-recover=all"
#: Gives a variable that was never set an unlikely value.
POISON = "-ftrivial-auto-var-init=pattern"
#: For a target that has no sanitizer library.
TRAPPING = ("-fsanitize=undefined", "-fsanitize-undefined-trap-on-error")
REPORT = re.compile(
    r"runtime error: .*|AddressSanitizer: (?!CHECK|failed|out.of.memory)[\w-]+"
    r"|MemorySanitizer: use-of-uninitialized-value|ThreadSanitizer: data race"
)
#: The best first. Not all work with every compiler and target.
SANITIZERS = (
    ("-fsanitize=address,undefined", STOP, POISON),
    ("-fsanitize=address,undefined", STOP),
    ("-fsanitize=undefined", STOP),
    TRAPPING,
)
WARNINGS = ("-Wall", "-Wextra", "-Wno-error")
_DOUBT = re.compile(
    r"\[-W((?:maybe-|sometimes-)?uninitialized|return-type|sequence-point|unsequenced|div(?:ision)?-by-zero"
    r"|shift-[\w-]+|array-bounds|(?:integer-)?overflow|strict-aliasing|aggressive-loop-optimizations"
    r"|incompatible-[\w-]+|discarded-[\w-]+|int-conversion|return-(?:local-addr|stack-address)|restrict"
    r"|dangling[\w-]*|stringop-[\w-]+|format[\w-]*|nonnull|null-dereference|infinite-recursion|main[\w-]*"
    r"|implicit-(?:int|function-declaration)|builtin-declaration-mismatch|deprecated-non-prototype"
    r"|int-to-pointer-cast|pointer-to-int-cast|invalid-noreturn|use-after-free|tentative-definition-array"
    r"|excess-initializers|missing-parameter-type)=?\d*\]"
)
_UNDEFINED = "-fsanitize=undefined,float-cast-overflow"
#: Leaks are not undefined. LeakSanitizer also fails wherever it may not trace its own process.
_OPTIONS = """
#ifdef __cplusplus
extern "C"
#endif
const char *__asan_default_options(void) {
  return "detect_leaks=0:detect_stack_use_after_return=1:allocator_may_return_null=1";
}
"""


def undefined_behaviour(source: str, compiler: Compiler, seconds: float) -> str | None:
    """What the sanitizers of ``compiler`` have against the program, if anything."""

    def run(*flags: str) -> Completed | None:
        return build_and_run(source, compiler, ["-O0", "-w", *flags], seconds, seconds)[1]

    checked = run("-fsanitize=address", _UNDEFINED, STOP)
    runs = [checked if checked and checked.ok else run(_UNDEFINED, STOP), checked, run("-fsanitize=memory")]
    if re.search(r"\b(pthread|thrd)_create\b", source):
        runs.append(run("-fsanitize=thread"))
    if report := next(filter(None, (REPORT.search(each.messages) for each in runs if each)), None):
        return report[0]
    if not runs[0] and _traps(run(*TRAPPING)) and not _traps(run()):
        return "a check of -fsanitize=undefined traps"
    poisoned, zeroed = run(POISON), run("-ftrivial-auto-var-init=zero")
    if poisoned and zeroed and not (poisoned.timed_out or zeroed.timed_out or same_result(poisoned, zeroed)):
        return "its result depends on a variable that was never set"
    return None


def build_and_run(
    source: str, compiler: Compiler, flags: Sequence[str], compile_seconds: float, run_seconds: float
) -> tuple[str, Completed | None]:
    """What the compiler said, and the run unless the program cannot be built."""
    if compiler.takes_ir or not is_driver(compiler):
        return "", None
    try:
        machine = machine_for(compiler)
    except EnvironmentFailure:
        return "", None
    static = ["-static"] if isinstance(machine, Qemu) else []
    argv = [*compiler.command, *flags, *static, compiler.source, "-o", "test", *libraries(compiler)]
    files = {compiler.source: (source + _OPTIONS).encode(errors="surrogateescape")}
    built = compiler.host.run(argv, b"", compile_seconds, files, ["test"])
    ran = machine.run(["./test"], b"", run_seconds, built.files) if built.ok and built.files else None
    return built.messages, ran


def with_warnings(compiler: Compiler) -> Compiler:
    return replace(compiler, command=tuple(word for word in compiler.command if word != "-w"))


def doubts_in(messages: str) -> Counter[str]:
    """The warnings that point to undefined behaviour."""
    return Counter(_DOUBT.findall(re.sub(r"\x1b\[[\d;]*[mK]", "", messages)))


def same_result(one: Completed, other: Completed) -> bool:
    return (one.ending, one.stdout) == (other.ending, other.stdout)


def _traps(done: Completed | None) -> bool:
    return done is not None and done.signal in (signal.SIGILL, signal.SIGTRAP)
