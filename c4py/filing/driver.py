"""A ``main`` that calls a source's functions, and exits with 1 if they end in a forbidden state."""

from dataclasses import dataclass

from pycparser import c_ast

from c4py.filing.source import END, PlainWriter, Source, result_name, writer_for
from c4py.filing.text import render
from harness.observation import Case, Observation, Verdict
from litmus.condition import Value, sorted_states
from litmus.emit import Image, Slot
from litmus.layout import split_path
from litmus.library import FLAG
from litmus.location import Location
from litmus.test import Test
from litmus.tree import parameters
from litmus.types import Int, Pointer
from targets.compilers.compiler import PROBE_SECONDS, Compiler
from targets.machines.machine import Machine

_MOST_STATES = 32
_INT_BITS = 31
#: The arguments of a function that is written for the harness.
_LOCATIONS, _OUT = "c4_locations", "c4_out"
#: For a program that ends at once, and for one that takes a second or two of CPU time.
_SECONDS, _LONG_SECONDS = 3.0, 15.0
_ENDINGS = {
    Verdict.RUN_CRASH: ("SIGSEGV", "SIGBUS", "SIGABRT", "SIGTRAP", "SIGFPE", "SIGILL"),
    Verdict.RUN_TIMEOUT: ("SIGXCPU",),
}


@dataclass(frozen=True)
class Driver:
    """``text`` is a whole program."""

    text: str
    kind: Verdict
    threaded: bool

    def link_flags(self, compiler: Compiler) -> list[str]:
        """Less libatomic, which not every target has."""
        is_foreign = compiler.arch != compiler.host.facts().arch
        return [*(["-pthread"] if self.threaded else []), *(["-static"] if is_foreign else [])]

    def built(self, compiler: Compiler) -> tuple[bytes, list[str]] | None:
        """The program, and the libraries that it has. Other code than this may need libatomic."""
        argv = [*compiler.command, *self.link_flags(compiler), compiler.source, "-o", "test"]
        inputs = {compiler.source: self.text.encode(errors="replace")}
        for libraries in (["-latomic"], []):
            done = compiler.host.run([*argv, *libraries], b"", PROBE_SECONDS, inputs, ["test"])
            if done.ok and "test" in done.files:
                return done.files["test"], libraries
        return None

    def fails(self, compiler: Compiler, machine: Machine) -> bool | None:
        """None if it cannot be built, if it fails in another way, or if threads may only have been lucky."""
        built = self.built(compiler)
        return self.shows(built[0], machine) if built else None

    def shows(self, program: bytes, machine: Machine) -> bool | None:
        is_long = self.threaded or self.kind is Verdict.RUN_TIMEOUT
        done = machine.run(["./test"], b"", _LONG_SECONDS if is_long else _SECONDS, {"test": program})
        if done.ok:
            return None if self.threaded else False
        return done.ending in _ENDINGS.get(self.kind, ("exit status 1",)) or None


def driver_of(case: Case, source: Source, seen: Observation) -> Driver | None:
    """None for the few tests whose start or whose state it cannot spell."""
    test, emitted, writer = source.test, source.emitted, writer_for(source.test, prefix=source.prefix)
    allowed = sorted_states(case.allowed | seen.gaps)
    starts = [_start(*each) for each in zip(test.locations, emitted.images, strict=True)]
    keeps_own = any(each.thread_local and each in test.typed.written for each in test.typed.lasting)
    if keeps_own or len(allowed) > _MOST_STATES or None in starts:
        return None
    if any(slot.bit_field for slot in emitted.slots):
        return None
    for variable in test.typed.named_locations:
        writer.reset(variable)
    resets = writer.take_text().replace("c4_", "").splitlines()
    has_end = any(slot.thread == len(test.threads) for slot in emitted.slots)
    names = [*source.threads, *([source.prefix + END] if has_end else [])]
    states = [
        " && ".join(_holds(*each) for each in zip(emitted.slots, state, strict=True)) or "1"
        for state in allowed
    ]
    text = render(
        "driver.c.j2",
        source=source.text(),
        objects=_objects(source, writer),
        starts=[*starts, *map(str.strip, resets)],
        names=names,
        calls=[_call(source, writer, number, name) for number, name in enumerate(names)],
        threads=len(test.threads),
        states=states,
        hangs=seen.verdict is Verdict.RUN_TIMEOUT,
    )
    return Driver(text, seen.verdict, len(test.threads) > 1)


def _objects(source: Source, writer: PlainWriter) -> list[str]:
    located = [
        writer.declared(location.type, location.name)
        + (f" __attribute__((aligned({image.align})))" if image.align > location.type.align else "")
        for location, image in zip(source.test.locations, source.emitted.images, strict=True)
    ]
    results = [slot for slot in source.emitted.slots if slot.location is None]
    objects = [*located, *(writer.declared(writer.result_type(slot), _result(slot)) for slot in results)]
    if not source.calls:
        addresses = ", ".join(f"(void *)&{location.name}" for location in source.test.locations)
        objects.append(f"void *const {_LOCATIONS}[] = {{{addresses or 0}}}")
        for number, size in enumerate(source.emitted.out_sizes):
            objects.append(f"char {_OUT}{number}[{size or 1}] __attribute__((aligned(16)))")
    return objects


def _result(slot: Slot) -> str:
    return f"p{slot.thread}_{result_name(slot)}"


def _call(source: Source, writer: PlainWriter, number: int, name: str) -> str:
    results = [slot for slot in source.emitted.slots if slot.thread == number]
    if not source.calls:
        out = f"{_OUT}{number}"
        copies = [
            f"__builtin_memcpy(&{_result(slot)}, {out} + {slot.offset}, {slot.size})" for slot in results
        ]
        return ", ".join([f"call_{name}({_LOCATIONS}, {out})", *copies])
    call = source.calls[number]
    given = list(parameters(source.test.threads[number])) if call.locations else []
    arguments = [_argument(source.test, writer, *each) for each in zip(call.locations, given, strict=True)]
    if call.returns:
        return f"{_result(results[0])} = call_{name}({', '.join(arguments)})"
    return f"call_{name}({', '.join([*arguments, *(f'&{_result(slot)}' for slot in results)])})"


def _argument(test: Test, writer: PlainWriter, index: int, parameter: c_ast.Decl) -> str:
    location = test.locations[index]
    fits = test.typed.variables[parameter].type == Pointer(location.type, size=test.layout.pointer_size)
    return ("" if fits else f"({writer.declarator(parameter.type, '')})") + f"&{location.name}"


def _start(location: Location, image: Image) -> str | None:
    value = location.values[0] if location.values else 0
    if isinstance(location.type, Pointer):
        return f"*(void **)&{location.name} = {_pointer(value)};"
    if isinstance(location.type, Int) and location.type != FLAG and _is_small(value):
        return f"{location.name} = {value};"
    if not any(image.data) and not image.pointers:
        return f"__builtin_memset((void *)&{location.name}, 0, {len(image.data)});"
    copy = f"__builtin_memcpy((void *)&{location.name}, {_bytes(image.data)}, {len(image.data)});"
    return None if image.pointers else copy


def _holds(slot: Slot, value: Value) -> str:
    name = _result(slot) if slot.location is None else split_path(slot.variable)[0]
    is_whole = slot.location is None or name == slot.variable
    # Reading a bool would hide a wrong byte.
    if is_whole and isinstance(slot.type, Int) and not slot.type.is_bool and _is_small(value):
        return f"{name} == {value}"
    address = f"(char *)&{name}" + ("" if is_whole else f" + {slot.offset}")
    if isinstance(slot.type, Pointer):
        return f"*(void **)({address}) == {_pointer(value)}"
    bits = value if isinstance(value, int) else slot.bits_of(value) or 0
    size = slot.format.bits // 8 if slot.format else slot.size
    data = (bits % 256**size).to_bytes(size, slot.layout.byte_order)
    return f"!__builtin_memcmp({address}, {_bytes(data)}, {size})"


def _is_small(value: Value) -> bool:
    return isinstance(value, int) and value.bit_length() <= _INT_BITS


def _pointer(value: Value) -> str:
    return f"(char *)&{value}" if isinstance(value, str) else f"(void *){value}"


def _bytes(data: bytes) -> str:
    return '"' + "".join(f"\\x{byte:02x}" for byte in data) + '"'
