"""Run single instructions on a real processor or qemu, and through our semantics."""

import random
import struct
import subprocess

import pytest

from litmus.data_layout import LP64
from litmus.emit import emit
from litmus.syntax import parse_test
from targets.code.binary import Binary
from targets.code.compiled import compiled_program
from targets.code.processor import Processor

WORDS = 24
EDGES = (
    0,
    1,
    2,
    31,
    32,
    63,
    64,
    0x80,
    0xFF,
    0x8000,
    2**31 - 1,
    2**31,
    2**32 - 1,
    2**63,
    2**64 - 2,
    2**64 - 1,
)
DRIVER = """
long read(int, void *, unsigned long), write(int, const void *, unsigned long);
extern void (*const cases[])(void *const *);
int main(void) {
    static _Alignas(64) long state[%d];
    void *locations[] = {state};
    for (long index; read(0, &index, 8) > 0 && read(0, state, sizeof state) > 0;) {
        cases[index](locations);
        write(1, state, sizeof state);
    }
}
"""


def _input(rng, edgy, edges, layout):
    words = [rng.choice(edges) if rng.random() < edgy else rng.getrandbits(64) for _ in range(WORDS)]
    shown = "; ".join(f"s[{index}]" for index in range(WORDS))
    initial = ", ".join(map(str, words))
    test = parse_test(
        f"C t\n{{ uint64_t s[{WORDS}] = {{{initial}}}; }} P0(uint64_t* s) {{ }} locations [{shown}]",
        layout=layout,
    )
    return words, test, emit(test, "t_")


@pytest.fixture
def disagreements(tmp_path):
    """Each of ``cases`` goes in the ``{}`` of ``frame``: a thread's code, which loads registers from its one
    location of 24 words and stores them back. An input on which a case has no answer is passed over, as when
    it divides by zero, but each case must answer on some input.
    """

    def compare(gcc, launcher, header, frame, cases, inputs=2, edges=EDGES, layout=LP64):
        bodies = (f".globl t{n}_P0\nt{n}_P0:\n{frame.format(case)}\n" for n, case in enumerate(cases))
        table = "".join(f".quad t{n}_P0\n" for n in range(len(cases)))
        (tmp_path / "cases.s").write_text(f"{header}\n{''.join(bodies)}.data\n.globl cases\ncases:\n{table}")
        (tmp_path / "driver.c").write_text(DRIVER % WORDS)
        subprocess.run([*gcc, "-c", "cases.s"], cwd=tmp_path, check=True)
        subprocess.run(
            [*gcc, "-static", "-Wl,-znoexecstack", "driver.c", "cases.o"], cwd=tmp_path, check=True
        )
        binary, rng = Binary((tmp_path / "cases.o").read_bytes()), random.Random(0)
        pool = [_input(rng, index % 3 / 2, edges, layout) for index in range(12 * inputs)]
        wrong, answers = [], []
        for n, case in enumerate(cases):
            before = len(answers)
            for words, test, emitted in rng.sample(pool, len(pool)):
                found = compiled_program(test, emitted, f"t{n}_", binary).outcomes()
                if not found.unknown:
                    ours = [dict(zip(found.variables, state, strict=True)) for state in found.states]
                    answers.append((n, words, ours))
                if len(answers) == before + inputs:
                    break
            if len(answers) == before:
                wrong.append(f"{case}: {found.unknown}")
        order = "<" if layout.byte_order == "little" else ">"
        given = tmp_path / "given"
        given.write_bytes(b"".join(struct.pack(f"{order}{WORDS + 1}Q", n, *words) for n, words, _ in answers))
        with given.open("rb") as file:
            done = subprocess.run(
                [*launcher, tmp_path / "a.out"], stdin=file, capture_output=True, check=True
            )
        for (n, words, ours), real in zip(
            answers, struct.iter_unpack(f"{order}{WORDS}Q", done.stdout), strict=True
        ):
            state = {f"s[{index}]": word for index, word in enumerate(real)}
            if state not in ours:
                differing = {
                    key: (hex(word), hex(ours[0][key])) for key, word in state.items() if word != ours[0][key]
                }
                wrong.append(f"{cases[n]}: {differing} from {[hex(word) for word in words[:5]]}")
        return wrong

    return compare


@pytest.fixture
def in_assembly(need, tmp_path):
    """The outcomes of two threads, each put in the ``{}`` of ``frame``. They share 16 bytes, and the state is
    the ``long`` that the second leaves in its results. The processor has just the ``features``.
    """

    def explore(arch, flags, frame, threads, features=()):
        text = (
            "C t\n{ int a[4] = {0}; } P0(int* a) { a[0] = 1; } P1(int* a) { long r = a[0]; } locations [1:r]"
        )
        test = parse_test(text, layout=arch.layout)
        lines = (f".globl t_P{n}; t_P{n}: {frame.format(code)}\n" for n, code in enumerate(threads))
        (tmp_path / "t.s").write_text("".join(lines))
        command = [need("clang-19"), f"--target={arch.triple}", *flags.split(), "-c", "t.s"]
        subprocess.run(command, cwd=tmp_path, check=True)
        binary, processor = Binary((tmp_path / "t.o").read_bytes()), Processor.having(features)
        return compiled_program(test, emit(test, "t_"), "t_", binary, processor).outcomes(seconds=60)

    return explore
