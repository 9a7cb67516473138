"""Assertions and aborts, the functions that verifiers define, and routines that only let time pass."""

from functools import partial
from typing import NoReturn

from targets.code.code import Line
from targets.stepping.cpu import Stepper
from targets.stepping.ends import Fault, FaultKind
from targets.stepping.library.calls import INT_BITS, Routine, decoded, read_text, succeed

_ABORTS = {
    "abort": "the program aborts",
    "_ZSt9terminatev": "the program calls std::terminate",
    "__cxa_pure_virtual": "a pure virtual function is called",
    "__stack_chk_fail": "the stack is overwritten",
    "reach_error": "reach_error is called",
    "__VERIFIER_error": "__VERIFIER_error is called",
}
_PAUSES = ("sched_yield", "pthread_yield", "thrd_yield", "sleep", "usleep", "nanosleep", "thrd_sleep")
_LIBCXX_SLEEP = "_ZNSt3__111this_thread9sleep_forERKNS_6chrono8durationIxNS_5ratioILl1ELl1000000000EEEEE"
_HINTS = ("loop_begin", "loop_bound", "spin_start", "spin_end", "annotate_begin", "annotate_end", "opt_begin")


def _abort(text: str, cpu: Stepper) -> NoReturn:
    cpu.fail(Fault(FaultKind.ABORT, text))


def _assertion_fails(text: int, file: int, line: int, cpu: Stepper) -> NoReturn:
    """The numbers are those of the arguments."""
    condition, name = (decoded(read_text(cpu, cpu.argument(index))) for index in (text, file))
    cpu.fail(Fault(FaultKind.ASSERTION, condition, Line(name, cpu.argument(line, INT_BITS).node)))


def _holds(cpu: Stepper) -> bool:
    """Of a bool or an int. Only the low byte of a bool need be set."""
    word = cpu.argument(0, INT_BITS)
    return bool(cpu.number((word.resize(8) if word.undefined else word).equals(0)) == 0)


def _assert(cpu: Stepper) -> None:
    if not _holds(cpu):
        cpu.fail(Fault(FaultKind.ASSERTION, "__VERIFIER_assert"))


def _assume(cpu: Stepper) -> None:
    if not _holds(cpu):
        cpu.exclude()


def _time(place: int, result: int | None, cpu: Stepper) -> int | None:
    """A program whose course depends on the time has no answer."""
    if cpu.number(address := cpu.argument(place)):
        for index in range(1 if result is None else 2):
            cpu.store(address + index * cpu.layout.pointer_size, cpu.undefined(address.bits))
    return result


CHECKS: dict[str, Routine] = {
    **{name: partial(_abort, text) for name, text in _ABORTS.items()},
    **dict.fromkeys((*_PAUSES, _LIBCXX_SLEEP, "srand", *(f"__VERIFIER_{name}" for name in _HINTS)), succeed),
    "__assert_fail": partial(_assertion_fails, 0, 1, 2),
    "_ZSt21__glibcxx_assert_failPKciS0_S0_": partial(_assertion_fails, 3, 0, 1),
    "__VERIFIER_assert": _assert,
    "__VERIFIER_assume": _assume,
    "__VERIFIER_nondet_bool": lambda cpu: cpu.choice(2),
    "__errno_location": lambda cpu: cpu.heap.own("errno", bytes(INT_BITS // 8)),
    "time": partial(_time, 0, None),
    "gettimeofday": partial(_time, 0, 0),
    "clock_gettime": partial(_time, 1, 0),
}
