"""The wrong machine code as an assembly litmus test, with which herd7 confirms the state."""

import itertools
import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import partial

from c4py.filing.code import SECONDS, MachineCode
from c4py.filing.flatten import Untranslatable, flattened
from c4py.filing.source import result_name
from c4py.filing.tables import table_of
from litmus.condition import State, Value
from litmus.emit import Slot
from litmus.errors import InputError
from litmus.layout import part_at, split_path
from litmus.types import Int, Pointer
from targets.arch import Arch
from targets.code.assembly import LANGUAGES, parse_assembly
from targets.code.binary import Binary

#: Far from all code and data.
_STACK = 1 << 56
_STACK_BYTES = 1 << 16
#: herd7 tries every write for each read, even of a stack slot.
_MOST_SLOTS = 8


def assembly_test(code: MachineCode, name: str) -> str:
    """Its condition is the first wrong state. Raises ``Untranslatable``.

    The test is read back. It must reach that state, and none that the machine code does not.
    """
    writer, state = _Writer(code), code.wrong_states[0]
    columns = writer.columns()
    wrong, *possible = (frozenset(writer.values(each).items()) for each in (state, *code.outcomes.states))
    reached = _states(writer.text(name, columns, state))
    if wrong not in reached:
        raise Untranslatable("the state does not show with instructions and registers as herd7 has them")
    if not reached.issubset(possible) and not code.outcomes.unknown:
        raise Untranslatable("herd7's instructions would give the code states that it does not have")
    # herd7 goes round each loop twice, which with several loops can take it many minutes.
    straight = [_without_loops(column, writer.table.jump) for column in columns]
    loops = sum(len(_backward(column)) for column in columns)
    once = loops > 1 and wrong in _states(writer.text(name, straight, state), whole=False)
    return writer.text(name, columns, state, once)


def _states(text: str, whole: bool = True) -> set[frozenset[tuple[str, Value]]]:
    try:
        program = parse_assembly(text).program
        found = program.outcomes(seconds=SECONDS)
    except InputError as error:
        raise Untranslatable(f"the code does not fit herd7's notation ({error.cause})") from None
    if found.unknown and whole:
        raise Untranslatable(f"c4py cannot check it ({found.unknown.gist})")
    return {frozenset(zip(program.variables, state, strict=True)) for state in found.states}


def _backward(lines: Sequence[str]) -> list[int]:
    return [at for at, line in enumerate(lines) if f"{line.split()[-1]}:" in lines[:at]]


def _without_loops(lines: Sequence[str], jump: str) -> list[str]:
    """An execution that would branch backwards never ends."""
    backward = _backward(lines)
    kept = [f"{line.rpartition(' ')[0]} Stuck" if at in backward else line for at, line in enumerate(lines)]
    return [*kept, jump.replace("@target", "End"), "Stuck:", jump.replace("@target", "Stuck"), "End:"]


def _row_for(arch: Arch) -> Arch:
    """herd7 has one language for most families, whatever their width and byte order."""
    rows = [row for row in LANGUAGES.values() if row.family == arch.family]
    if not rows:
        raise Untranslatable(f"herd7 has no model of {arch}")
    return min(rows, key=lambda row: row.layout.pointer_size != arch.layout.pointer_size)


def _integer(size: int, signed: bool = False) -> str:
    return f"{'' if signed else 'u'}int{8 * size}_t"


def _number(value: Value) -> str:
    """herd7 reads a decimal number as signed."""
    return f"{value:#x}" if isinstance(value, int) and value >= 1 << 31 else str(value)


@dataclass
class _Writer:
    code: MachineCode
    #: What the initial state says of each location and register.
    inits: dict[str, str] = field(default_factory=dict)
    #: For each location, the size of its elements, and how many it has.
    shapes: dict[str, tuple[int, int]] = field(default_factory=dict)
    #: The locations that stand for stack slots and for variables, by address.
    extras: dict[tuple[int, int], str] = field(default_factory=dict)

    def __post_init__(self) -> None:
        self.source, self.layout = self.code.source, self.code.arch.layout
        self.row = _row_for(self.code.arch)
        self.table = table_of(self.row).herd7[str(self.row.herd_name)]
        if not self.source.calls:
            raise Untranslatable("the fault shows only in code that finds its locations through the harness")
        if self.source.emitted.ends:
            raise Untranslatable("the state has a variable at file scope")

    def columns(self) -> list[list[str]]:
        for index in range(len(self.source.test.locations)):
            self._declare_location(index)
        return [[f"P{number}", *self._thread(number)] for number in range(len(self.source.threads))]

    def text(self, name: str, columns: Sequence[Sequence[str]], state: State, once: bool = False) -> str:
        widths = [max(map(len, column)) for column in columns]
        rows = itertools.zip_longest(*columns, fillvalue="")
        is_mixed = any(count > 1 for _, count in self.shapes.values())
        if is_mixed and not self.table.mixed:
            raise Untranslatable(f"herd7 has no accesses of several sizes for {self.row.herd_name}")
        condition = " /\\ ".join(
            f"{variable}={_number(value)}" for variable, value in self.values(state).items()
        )
        lines = [f"{self.row.herd_name} {name}", *(["Variant=mixed"] if is_mixed else [])]
        lines += ["Unroll=0", "{"] if once else ["{"]
        lines += [*(f"  {each};" for each in self.inits.values()), "}"]
        lines += [" " + " | ".join(map(str.ljust, row, widths)) + " ;" for row in rows]
        return "\n".join([*lines, f"exists ({condition})", ""])

    def values(self, state: State) -> dict[str, Value]:
        """The state in the test's own variables."""
        slots = zip(self.source.emitted.slots, state, strict=True)
        return dict(pair for slot, value in slots for pair in self._parts(slot, value))

    def _returns(self, slot: Slot) -> bool:
        return slot.thread is not None and self.source.calls[slot.thread].returns

    def _home(self, slot: Slot) -> str:
        if slot.location is not None:
            return self.source.test.locations[slot.location].name
        return (
            f"{slot.thread}:{self.table.result}"
            if self._returns(slot)
            else f"p{slot.thread}_{result_name(slot)}"
        )

    def _parts(self, slot: Slot, value: Value) -> Iterator[tuple[str, Value]]:
        home = self._home(slot)
        if slot.bit_field:
            raise Untranslatable("the state has a bit-field")
        if isinstance(slot.type, Pointer):
            yield home, self._pointer(value)
        elif home not in self.shapes:
            yield home, value
        else:
            size, count = self.shapes[home]
            bits = value if isinstance(value, int) else slot.bits_of(value) or 0
            data = (bits % 256**slot.size).to_bytes(slot.size, self.layout.byte_order)
            first = slot.offset // size if slot.location is not None else 0
            for at, number in enumerate(self._elements(data, size), first):
                yield home if count == 1 else f"{home}[{at}]", number

    def _pointer(self, value: Value) -> Value:
        if not isinstance(value, str):
            return value
        name, path = split_path(value.partition("+")[0])
        ctype = next(each.type for each in self.source.test.locations if each.name == name)
        if "+" in value or ((part := part_at(ctype, path)) and part.offset):
            raise Untranslatable("a pointer leads into the middle of an object")
        return name

    def _elements(self, data: bytes, size: int) -> list[int]:
        return [
            int.from_bytes(data[at : at + size], self.layout.byte_order) for at in range(0, len(data), size)
        ]

    def _declare(self, name: str, data: bytes, size: int) -> None:
        numbers = list(map(_number, self._elements(data, size)))
        self.shapes[name] = size, len(numbers)
        given = f" = {numbers[0]}" if len(numbers) == 1 else f"[{len(numbers)}] = {{{', '.join(numbers)}}}"
        self.inits[name] = f"{_integer(size)} {name}{given}"

    def _declare_location(self, index: int) -> None:
        location, image = self.source.test.locations[index], self.source.emitted.images[index]
        if isinstance(location.type, Pointer):
            self.inits[location.name] = f"int *{location.name} = {self._pointer((*location.values, 0)[0])}"
            return
        if image.pointers:
            raise Untranslatable("an array or a struct holds a pointer")
        parts = [
            number
            for slot in self.source.emitted.slots
            if slot.location == index
            for number in (slot.offset, slot.size)
        ]
        self._declare(location.name, image.data, math.gcd(self.layout.pointer_size, len(image.data), *parts))

    def _thread(self, number: int) -> list[str]:
        thread, call = self.code.program.threads[number], self.source.calls[number]
        assert isinstance(thread.code, Binary)
        arguments = [self.source.test.locations[index].name for index in call.locations]
        for slot in (each for each in self.source.emitted.slots if each.thread == number):
            home = self._home(slot)
            if call.returns:
                assert isinstance(slot.type, Int)
                self.inits[f"type of {home}"] = f"{_integer(slot.size, slot.type.signed)} {home}"
                continue
            arguments.append(home)
            if isinstance(slot.type, Pointer):
                self.inits[home] = f"int *{home} = 0"
            else:
                self._declare(home, bytes(slot.size), math.gcd(self.layout.pointer_size, slot.size))
        convention = thread.code.isa.convention
        dialect = self.row.isa.dialect
        assert dialect
        names = {found[1].slot: name for name in self.table.arguments if (found := dialect.register(name))}
        registers = [names[slot] for slot in convention.arguments if slot in names]
        for register, argument in zip(registers, arguments, strict=False):
            self._pass(f"{number}:{register}", argument)
        first = _STACK + convention.stack_arguments
        stacked = {
            first + at * self.layout.pointer_size: each for at, each in enumerate(arguments[len(registers) :])
        }
        name_of = partial(self._extra, thread.code, number, stacked)
        return flattened(thread.code, thread.entry, self.table, dialect, _STACK, name_of, f"L{number}")

    def _pass(self, register: str, location: str) -> None:
        """A register may hold both an argument and the result."""
        declared = self.inits.pop(f"type of {register}", register)
        self.inits[register] = f"{declared} = {location}"

    def _extra(self, code: Binary, thread: int, stacked: dict[int, str], address: int) -> str:
        on_stack = abs(address - _STACK) < _STACK_BYTES
        key = thread if on_stack else -1, address
        name = self.extras.get(key) or self._new_extra(code, key, stacked)
        if "%" not in self.table.named:
            return name
        # A symbolic register belongs to one thread.
        self.inits[f"%{name}p{thread}"] = f"%{name}p{thread} = {name}"
        return f"{name}p{thread}"

    def _new_extra(self, code: Binary, key: tuple[int, int], stacked: dict[int, str]) -> str:
        on_stack, address = key[0] >= 0, key[1]
        if len(self.extras) >= _MOST_SLOTS:
            raise Untranslatable(f"the code uses over {_MOST_SLOTS} stack slots and variables")
        name = self.extras[key] = f"{'stack' if on_stack else 'global'}{len(self.extras)}"
        word = self.layout.pointer_size
        if on_stack and address in stacked:
            self.inits[name] = f"int *{name} = {stacked[address]}"
        elif on_stack:
            self._declare(name, bytes(word), word)
        else:
            extent = code.extent(address) or range(0)
            size = 1 if address in code.feature_flags else math.gcd(word, extent.stop - address)
            if (value := code.constant(address, size)) is None:
                raise Untranslatable("the code reads data that only a linker supplies")
            self._declare(name, value.to_bytes(size, self.layout.byte_order), size)
        return name
