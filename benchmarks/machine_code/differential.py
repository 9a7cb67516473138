"""Run compiled single-thread programs on a processor or qemu, and through our semantics, and compare."""

import signal
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from benchmarks.machine_code.programs import program
from litmus.cat import load_model
from litmus.condition import State
from litmus.data_layout import DataLayout
from litmus.emit import HEADER, Emitted, emit
from litmus.oracle.c.program import CProgram
from litmus.oracle.solve import Outcomes, solve
from litmus.syntax import parse_test
from litmus.test import Test
from litmus.unknown import Cause, Unknown
from targets.code.binary import Binary
from targets.code.compiled import compiled_program
from targets.compilers.batch import compile_batch
from targets.compilers.choose import machine_for
from targets.compilers.compiler import Compiler
from targets.compilers.link import linker_for
from targets.machines.machine import Machine

#: Reads a test's number and its locations' bytes, runs it on them, and writes them back, followed by its
#: registers. A test that crashes or hangs ends the program.
_DRIVER = """
#if __STDC_HOSTED__
#include <signal.h>
#include <time.h>
#include <unistd.h>
#endif
extern void (*const c4_tests[])(void *const *, void *);
static _Alignas(128) unsigned char memory[16][128];
void c4_missing(const char *name) { _exit(9); }
int main(void) {
    void *locations[15];
    timer_t timer;
    for (int i = 0; i < 15; i++) locations[i] = memory[i];
    timer_create(CLOCK_PROCESS_CPUTIME_ID, &(struct sigevent){.sigev_signo = SIGALRM}, &timer);
    for (;;) {
        for (long got = 0, more; got < 16 * 128; got += more)
            if ((more = read(0, (char *)memory + got, 16 * 128 - got)) <= 0) return 0;
        timer_settime(timer, 0, &(struct itimerspec){.it_value.tv_sec = 2}, 0);
        c4_tests[memory[15][126] << 8 | memory[15][127]](locations, memory[15]);
        if (write(1, memory, 16 * 128) != 16 * 128) return 1;
    }
}
"""
_ROWS, _ROW = 16, 128
_BLOCK = _ROWS * _ROW
_CALLED_A_MISSING_ROUTINE = 9


class Subject(NamedTuple):
    test: Test
    emitted: Emitted
    source: str
    #: Whether the oracle is to explore its C, in place of the checker its code.
    for_oracle: bool = False


@dataclass
class Tally:
    agreed: int = 0
    #: Each with the compiler, the seed and the variables that differ.
    wrong: list[str] = field(default_factory=list)
    #: Code that crashes or hangs when it is run, each with our reason to give no answer.
    faulty: list[str] = field(default_factory=list)
    unknown: Counter[str] = field(default_factory=Counter)


def _executable(machine: Machine, code: bytes, names: Sequence[str]) -> bytes:
    table = "".join(f"void {name}(void *const *, void *);\n" for name in names)
    table += f"void (*const c4_tests[])(void *const *, void *) = {{{', '.join(names)}}};"
    linker = linker_for(machine)
    return linker.link_with_stubs([code, linker.compile(table + _DRIVER)], "c4_missing")


def _really(compiler: Compiler, code: bytes, tests: dict[str, Emitted]) -> dict[str, State | None]:
    """None for a test that crashes or hangs. One that needs a routine or an instruction which no library
    or emulator has is left out."""
    machine = machine_for(compiler)
    executable = _executable(machine, code, [f"{prefix}P0" for prefix in tests])
    blocks = {
        prefix: b"".join(image.data.ljust(_ROW, b"\0") for image in test.images).ljust(_BLOCK - 2, b"\0")
        + number.to_bytes(2, "big")
        for number, (prefix, test) in enumerate(tests.items())
    }
    states: dict[str, State | None] = {}
    while blocks:
        done = machine.run(["./program"], b"".join(blocks.values()), 600, {"program": executable})
        ended = len(done.stdout) // _BLOCK
        for index, prefix in enumerate(list(blocks)[: ended + 1]):
            del blocks[prefix]
            if index < ended:
                states[prefix] = _state(tests[prefix], done.stdout[index * _BLOCK : (index + 1) * _BLOCK])
            elif done.signal:
                if done.signal != signal.SIGILL or not machine.facts().emulated:
                    states[prefix] = None
            elif done.status != _CALLED_A_MISSING_ROUTINE:
                raise RuntimeError(f"the programs of {compiler.text} failed: {done.ending} {done.messages}")
    return states


def _state(test: Emitted, block: bytes) -> State:
    rows = [_ROWS - 1 if slot.location is None else slot.location for slot in test.slots]
    starts = [row * _ROW + slot.offset for row, slot in zip(rows, test.slots, strict=True)]
    return tuple(slot.decode(block[at : at + slot.size]) for slot, at in zip(test.slots, starts, strict=True))


def integers(layout: DataLayout, atomics: Sequence[str], seed: int) -> Subject:
    test = parse_test(program(seed, tuple(atomics), layout.has_int128), layout=layout)
    emitted = emit(test, f"t{seed}_")
    return Subject(test, emitted, emitted.source)


def _explored(subject: Subject, seed: int, binary: Binary) -> Outcomes:
    """With one thread every value is known as the code is read. So every other program has its reads searched
    for instead, which leaves the arithmetic to the engine."""
    literal = seed % 2 == 1
    if subject.for_oracle:
        model = load_model("c11")
        return solve(CProgram(subject.test, model, literal=literal), model, 10)
    return compiled_program(subject.test, subject.emitted, f"t{seed}_", binary, literal=literal).outcomes()


def _is_open(reason: Unknown, subject: Subject) -> bool:
    """Whether the state that is listed beside this reason is only one of many."""
    return subject.for_oracle or reason.cause is Cause.UNWRITTEN


def compare(compiler: Compiler, seeds: Iterable[int], tally: Tally, make: Callable[[int], Subject]) -> None:
    """``make`` gives the subject of a seed. One that does not compile or link is left out."""
    subjects = {seed: make(seed) for seed in seeds}
    emitted = {seed: subject.emitted for seed, subject in subjects.items()}
    order = list(subjects)
    for unit in compile_batch(compiler, HEADER, [each.source for each in subjects.values()]).units:
        binary, members = Binary(unit.code), [order[member] for member in unit.members]
        states = _really(compiler, unit.code, {f"t{seed}_": emitted[seed] for seed in members})
        for seed in (seed for seed in members if f"t{seed}_" in states):
            state = states[f"t{seed}_"]
            found = _explored(subjects[seed], seed, binary)
            if state is None:
                if found.unknown:
                    tally.faulty.append(f"{compiler.text}, seed {seed}: {found.unknown}")
                else:
                    tally.wrong.append(f"{compiler.text}, seed {seed}: it crashes or hangs")
            elif found.unknown and (found.states <= {state} or _is_open(found.unknown, subjects[seed])):
                tally.unknown[found.unknown.gist] += 1
            elif found.states == {state}:
                tally.agreed += 1
            else:
                differences = {
                    f"{variable} is {real}, not {value}"
                    for other in found.states
                    for variable, real, value in zip(found.variables, state, other, strict=True)
                    if real != value
                }
                tally.wrong.append(
                    f"{compiler.text}, seed {seed}: {'; '.join(sorted(differences)) or 'no state'}"
                )
