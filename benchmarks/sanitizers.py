"""Run tests on plain POSIX threads under sanitizers, with nothing of the stress harness in between."""

import os
import platform
import re
import subprocess
from collections.abc import Iterator, Sequence
from pathlib import Path

from litmus.atomics import EXTREMES, OPERATIONS, Kind
from litmus.emit import HEADER, Emitted, emit
from litmus.test import Test
from targets.arch import arch_named

CLEAN = "clean"
#: TSan knows no fences. With this option every atomic access synchronises, which covers what a fence does.
_AS_IF_FENCED = "force_seq_cst_atomics=1"
_SECONDS = 60
#: Nor does it instrument a minimum or a maximum, so it is told that these synchronise.
_ANNOTATED = """
void __tsan_acquire(void *), __tsan_release(void *);
#define c4_annotated(update, object, ...) ({ \\
  __auto_type c4_object = (object); __tsan_release((void *)c4_object); \\
  __auto_type c4_result = update(c4_object, __VA_ARGS__); __tsan_acquire((void *)c4_object); c4_result; })
""" + "".join(
    f"#define {name}(...) c4_annotated({name}, __VA_ARGS__)\n"
    for name, operation in OPERATIONS.items()
    if operation.operator in EXTREMES
)
_MAIN = """
typedef void c4_body(void *const *, void *);
struct c4_thread { c4_body *body; void *const *loc; unsigned long id; _Alignas(64) char out[4096]; };
int pthread_create(unsigned long *, const void *, void *(*)(void *), void *);
int pthread_join(unsigned long, void **), atoi(const char *);

static void *c4_enter(void *given) {
  struct c4_thread *thread = given;
  thread->body(thread->loc, thread->out);
  return 0;
}

static void c4_run(c4_body **bodies, int count, void *const *loc, int first) {
  struct c4_thread threads[count];
  for (int n = 0; n < count; n++) {
    struct c4_thread *thread = &threads[(first + n) % count];
    thread->body = bodies[(first + n) % count], thread->loc = loc;
    if (pthread_create(&thread->id, 0, c4_enter, thread)) __builtin_abort();
  }
  for (int n = 0; n < count; n++) pthread_join(threads[n].id, 0);
}
"""


def _driver(emitted: Emitted, prefix: str) -> str:
    """A function that runs the test once with each thread as the first to start, on new locations."""
    count, lines = len(emitted.threads), [f"void *loc[{len(emitted.images) + 1}];"]
    for index, image in enumerate(emitted.images):
        data, size = "".join(f"\\{byte:o}" for byte in image.data), len(image.data)
        lines.append(f'_Alignas({image.align}) char l{index}[{size}] = "{data}"; loc[{index}] = l{index};')
    for index, image in enumerate(emitted.images):
        lines += [f"*(void **)(l{index} + {at}) = l{to} + {offset};" for at, to, offset in image.pointers]
    if emitted.ends:
        lines.append(f"{prefix}start(loc, 0);")
    bodies = ", ".join(f"{prefix}P{number}" for number in range(count))
    lines.append(f"c4_run((c4_body *[]){{{bodies}}}, {count}, loc, first);")
    turn = "\n".join(lines)
    return (
        f"static void {prefix}run(void) {{ for (int first = 0; first < {count}; first++) {{\n{turn}\n}} }}\n"
    )


def _source(tests: Sequence[Test], sanitizers: str) -> str:
    parts = [HEADER, _ANNOTATED if "thread" in sanitizers else "", _MAIN]
    for number, test in enumerate(tests):
        emitted = emit(test, f"t{number}_", target=arch_named(platform.machine()).layout)
        parts += [f'#line 1 "t{number}"\n', emitted.source, _driver(emitted, f"t{number}_")]
    runs = ", ".join(f"t{number}_run" for number in range(len(tests)))
    return f"{''.join(parts)}int main(int n, char **v) {{ (void (*[])(void)){{{runs}}}[atoi(v[1])](); }}\n"


def _run(program: Path, number: int, option: str = "") -> str:
    options = {"ASAN_OPTIONS": "detect_leaks=0", "TSAN_OPTIONS": f"atexit_sleep_ms=0 {option}"}
    try:
        done = subprocess.run(
            [program, str(number)],
            capture_output=True,
            env=os.environ | options,
            timeout=_SECONDS,
            check=False,
        )
    except subprocess.TimeoutExpired:
        return f"not ended after {_SECONDS} s"
    return f"status {done.returncode}\n{done.stderr.decode(errors='replace')}" if done.returncode else CLEAN


def reports(
    compilers: Sequence[str], sanitizers: str, tests: Sequence[Test], program: Path
) -> Iterator[tuple[Test, str]]:
    """Each test with what went wrong, or else with words that start with ``CLEAN``.

    A test that one compiler refuses goes to the next. All is built at -O0, so that no check is optimised
    away and no bug of an optimiser counts against the tests.
    """
    if not tests:
        return
    flags = ["-O0", "-w", "-pthread", f"-fsanitize={sanitizers}", "-fno-sanitize-recover=all"]
    flags += ["-mcx16"] if platform.machine() == "x86_64" else []
    command = [compilers[0], *flags, "-xc", "-", "-o", str(program), "-latomic"]
    built = subprocess.run(
        command, input=_source(tests, sanitizers), capture_output=True, text=True, check=False
    )
    if built.returncode:
        blamed = [
            tests[int(number)] for number in re.findall(r"^t(\d+):.* error:", built.stderr, re.MULTILINE)
        ]
        refused = list(dict.fromkeys(blamed or tests))
        yield from reports(compilers, sanitizers, [each for each in tests if each not in refused], program)
        if compilers[1:]:
            yield from reports(compilers[1:], sanitizers, refused, program)
        else:
            yield from ((test, f"not compiled\n{built.stderr}") for test in refused)
        return
    for number, test in enumerate(tests):
        report = _run(program, number)
        fenced = any(each.kind is Kind.FENCE for each in test.typed.atomics.values())
        if "data race" in report and fenced and _run(program, number, _AS_IF_FENCED) == CLEAN:
            report = f"{CLEAN} once its accesses stand in for its fences"
        yield test, f"{report} ({compilers[0]})" if report.startswith(CLEAN) else report
