"""Run compiled single-thread programs on a processor or qemu, and through our semantics, and compare."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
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
from targets.compilers.link import link_flags, link_with, trusted_compiler, trusted_object

#: Reads the locations' bytes, runs a test on them, and writes them back, followed by its registers.
#: The last byte is set if the test crashed or hung.
_DRIVER = """
#include <stdio.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>
extern void (*const c4_tests[])(void *const *, void *);
int main(void) {
    char (*memory)[128] = mmap(0, 16 * 128, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    void *locations[15];
    for (int i = 0; i < 15; i++) locations[i] = memory[i];
    for (int test = 0, status; fread(memory, 128, 16, stdin); test++) {
        if (!fork()) {
            alarm(2);
            c4_tests[test](locations, memory[15]);
            _exit(0);
        }
        wait(&status);
        memory[15][127] = status != 0;
        fwrite(memory, 128, 16, stdout);
    }
}
"""
_ROWS, _ROW = 16, 128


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


def _really(compiler: Compiler, code: bytes, tests: dict[str, Emitted]) -> Iterator[State | None]:
    machine = machine_for(compiler)
    names = [f"{prefix}P0" for prefix in tests]
    table = "".join(f"void {name}(void *const *, void *);\n" for name in names)
    table += f"void (*const c4_tests[])(void *const *, void *) = {{{', '.join(names)}}};"
    objects = [code, trusted_object(machine, table + _DRIVER)]
    executable = link_with(trusted_compiler(machine), objects, [*link_flags(machine), "-lm"])
    memory = b"".join(
        b"".join(image.data.ljust(_ROW, b"\0") for image in test.images).ljust(_ROWS * _ROW, b"\0")
        for test in tests.values()
    )
    done = machine.run(["./program"], memory, 60, {"program": executable})
    if not done.ok:
        raise RuntimeError(f"the programs of {compiler.text} failed: {done.messages}")
    for index, test in enumerate(tests.values()):
        if done.stdout[(index + 1) * _ROWS * _ROW - 1]:
            yield None
            continue
        rows = [_ROWS - 1 if slot.location is None else slot.location for slot in test.slots]
        starts = [
            (index * _ROWS + row) * _ROW + slot.offset for row, slot in zip(rows, test.slots, strict=True)
        ]
        yield tuple(
            slot.decode(done.stdout[at : at + slot.size]) for slot, at in zip(test.slots, starts, strict=True)
        )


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
    """``make`` gives the subject of a seed. One that the compiler refuses or crashes on is left out."""
    subjects = {seed: make(seed) for seed in seeds}
    emitted = {seed: subject.emitted for seed, subject in subjects.items()}
    order = list(subjects)
    for unit in compile_batch(compiler, HEADER, [each.source for each in subjects.values()]).units:
        binary, members = Binary(unit.code), [order[member] for member in unit.members]
        states = _really(compiler, unit.code, {f"t{seed}_": emitted[seed] for seed in members})
        for seed, state in zip(members, states, strict=True):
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
