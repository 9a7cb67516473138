"""Emitted C compiles everywhere, and means to a compiler what the test means to the oracle."""

import ctypes
import subprocess
from dataclasses import replace
from pathlib import Path

import pytest

from litmus.cat import load_model
from litmus.condition import TRUE, Condition, Quantifier
from litmus.data_layout import LP64
from litmus.emit import HEADER, emit
from litmus.emit.cxx.writer import CxxWriter
from litmus.emit.writer import Writer
from litmus.floats import Format
from litmus.language import Language
from litmus.layout import address_name
from litmus.oracle import outcomes
from litmus.syntax import find_tests, parse_test, read_test
from litmus.types import Pointer
from tests.samples import DATA, rows

SAMPLES = Path(__file__).with_name("samples")
#: The samples that have one thread.
ALONE = ("integers", "objects", "control", "reals", "wholes", "places")
COMPILERS = [
    "gcc",
    "gcc -std=c11",
    "gcc -std=c2x",
    "clang-14",
    "clang-19",
    "aarch64-linux-gnu-gcc",
    "clang-14 --target=aarch64-linux-gnu -nostdlibinc",
    "clang-16 --target=powerpc64le-linux-gnu -nostdlibinc",
    "clang-19 --target=riscv64-linux-gnu -nostdlibinc",
]
#: Errors in GCC 14 and Clang 16.
STRICT = [
    "-Werror=incompatible-pointer-types",
    "-Werror=int-conversion",
    "-Werror=implicit-function-declaration",
]


def compile_c(command, source, *flags):
    done = subprocess.run(
        [*command.split(), *STRICT, "-xc", "-", *flags], input=HEADER + source, text=True, capture_output=True
    )
    assert done.returncode == 0, done.stderr[-3000:]


def unit(tests):
    return "".join(emit(test, f"t{number}_").source for number, test in enumerate(tests))


def run_in_turn(test, command, folder):
    """The final state after the compiled threads have run one after another."""
    emitted = emit(test, "t_", target=replace(LP64, long_double=Format.EXTENDED))
    compile_c(command, emitted.source, "-shared", "-fPIC", "-o", folder / "t.so", "-latomic")
    library = ctypes.CDLL(str(folder / "t.so"))
    # ctypes aligns a long double to 16 bytes, which suits every type here.
    memory = [(ctypes.c_longdouble * 16)() for _ in emitted.images]
    outs = [(ctypes.c_longdouble * 256)() for _ in emitted.out_sizes]
    addresses = list(map(ctypes.addressof, memory))
    for address, image in zip(addresses, emitted.images, strict=True):
        ctypes.memmove(address, image.data, len(image.data))
        for offset, target, within in image.pointers:
            ctypes.c_void_p.from_address(address + offset).value = addresses[target] + within
    functions = [*(f"t_P{number}" for number in range(len(test.threads))), "t_end"]
    for function, out in zip(functions, outs, strict=False):
        library[function]((ctypes.c_void_p * len(addresses))(*addresses), out)
    names = {
        address + offset: address_name(location.name, location.type, offset)
        for address, location in zip(addresses, test.locations, strict=True)
        for offset in range(location.type.size)
    }
    state = []
    for slot in emitted.slots:
        data = bytes(memory[slot.location] if slot.thread is None else outs[slot.thread])
        value = slot.decode(data[slot.offset : slot.offset + slot.size])
        state.append(names[value] if value and isinstance(slot.type, Pointer) else value)
    return tuple(state)


@pytest.mark.parametrize("command", ["gcc -O0", "gcc -O2 -funsigned-char", "clang-14 -O2"])
@pytest.mark.parametrize("name", ALONE)
def test_one_thread_computes_what_the_oracle_does(name, command, need, tmp_path):
    need(command.split()[0])
    test = read_test(SAMPLES / f"{name}.litmus")
    expected = outcomes(test, load_model("c11"), 60)
    assert not expected.unknown
    assert set(expected.states) == {run_in_turn(test, command, tmp_path)}


def test_a_register_that_a_jump_passes_over_is_zero(need, tmp_path):
    assert run_in_turn(read_test(SAMPLES / "control.litmus"), need("gcc"), tmp_path) == (5, 11, 0, 0, 13)


def test_a_helper_that_ends_without_return_gives_zero(need, tmp_path):
    text = "C t\n{}\nint f(int a) { if (a) return 1; }\nP0(int* x) { *x = f(*x); }\nlocations [x;]"
    assert run_in_turn(parse_test(text), f"{need('clang-14')} -O2", tmp_path) == (0,)


@pytest.mark.parametrize("command", COMPILERS)
def test_samples_compile_twice_over_in_one_unit(command, need, tmp_path):
    need(command.split()[0])
    tests = [read_test(SAMPLES / f"{name}.litmus") for name in ("herd", *ALONE)]
    compile_c(command, unit(tests * 2), "-S", "-o", tmp_path / "t.s")


@pytest.fixture(scope="module")
def reference_source():
    tests = [parse_test(row["text"]) for row in rows("drawn") + rows("reported")]
    return unit([*tests, *map(read_test, find_tests([DATA / "known-bugs"]))])


@pytest.mark.parametrize("command", COMPILERS)
def test_reference_tests_compile(command, need, reference_source):
    need(command.split()[0])
    compile_c(command, reference_source, "-fsyntax-only")


def test_names_and_descriptions_never_reach_the_c():
    body = "{}\nP0(int* x) { *x = 1; }"
    hostile = parse_test(f'C a*/;$(id)\\\n"*/\n#error \\"\nKey=??/\n{body}')
    assert hostile.name == "a*/;$(id)\\"
    assert emit(hostile, "t_") == emit(parse_test(f"C t\n{body}"), "t_")


@pytest.mark.parametrize(("order", "data"), [("little", "02010000"), ("big", "00000102")])
def test_initial_values_are_in_the_byte_order_of_the_target(order, data):
    test = parse_test("C t\n{ x = 258; }\nP0(atomic_int* x) { *x = 1; }\nexists (x=1)")
    assert emit(test, "t_", target=replace(LP64, byte_order=order)).images[0].data.hex() == data


@pytest.mark.parametrize("name", ALONE)
def test_a_test_is_printed_once_for_all_prefixes_but_again_for_another_language_or_condition(
    name, monkeypatch
):
    test = read_test(SAMPLES / f"{name}.litmus")
    unobserved = replace(test, condition=Condition(Quantifier.FORALL, TRUE))
    cxx = replace(test, language=Language(2020))
    assert unobserved.typed is cxx.typed is test.typed
    wanted = [emit(test, "t7_", Writer(test, "t7_")), emit(cxx, "t7_", CxxWriter(cxx, "t7_"))]
    wanted.append(emit(unobserved, "t7_", Writer(unobserved, "t7_")))
    for each in (test, cxx, unobserved):
        emit(each, "t0_")
    monkeypatch.delattr(Writer, "take_text")
    assert [emit(each, "t7_") for each in (test, cxx, unobserved)] == wanted
