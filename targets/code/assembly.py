"""Read herd7's assembly tests."""

import re
from dataclasses import dataclass, replace
from functools import cache, partial

from litmus.cat import Model, built_in_models, load_model
from litmus.cat.terms import Role
from litmus.condition import Condition, Equals, map_atoms, split_register
from litmus.errors import InputError
from litmus.layout import address_name, part_at, split_path
from litmus.library import TYPEDEFS, basic_type
from litmus.limits import MAX_ARRAY_LENGTH, MAX_LOCATIONS
from litmus.syntax.conditions import VALUE, value_of
from litmus.syntax.frame import Frame, Init, parse_frame
from litmus.types import INT, VOID, Array, CType, Int, Pointer, Scalar, fields, integer
from targets.arch import ARCHS
from targets.code.listing import Listing, entry_of
from targets.code.passes import Thread
from targets.code.processor import Processor
from targets.code.program import MachineProgram, Observed
from targets.code.sharing import Region
from targets.isa.base import Register
from targets.isa.cpu import Cpu

#: By the first word of a file.
LANGUAGES = {arch.herd_name: arch for arch in ARCHS if arch.herd_name}
#: herd7 lets an ``int`` hold an address, so these fit in one.
_FIRST_LOCATION, _SPACING = 0x5A50_0000, 1 << 17
#: An access may be wider than the location's type, which is ``int`` unless it is declared.
_LEAST_BYTES = 16
_INIT = re.compile(
    r"""(?P<type>(?:[A-Za-z_]\w*\s+)*?(?:[A-Za-z_]\w*\s*\*+\s*)?)
    (?:P?(?P<thread>\d{1,9})\s*:\s*(?P<register>[%$]?\w+) | (?P<symbolic>%\w+)
      | \[\s*(?P<boxed>[A-Za-z_]\w*)\s*] | (?P<name>[A-Za-z_]\w*)(?:\s*\[\s*(?P<length>\d{1,9})\s*])?)
    \s*(?:=\s*(?P<value>.+))?""",
    re.VERBOSE | re.DOTALL | re.ASCII,
)
_VALUE = re.compile(VALUE, re.ASCII)
_LABEL = re.compile(r"P?(\d{1,9})\s*:\s*(\w+)")
#: Those of herd7 that only turn on what is always on here.
_VARIANTS = frozenset({"mixed", "neon", "unaligned"})
_WIDE = {"int128_t": integer(128, True), "uint128_t": integer(128, False)}


@dataclass(frozen=True)
class AssemblyTest:
    """Its ``condition`` names registers as herd7 prints them, such as ``0:X1`` for ``0:W1``."""

    name: str
    condition: Condition
    program: MachineProgram

    def model_for(self, name: str) -> Model:
        """``sc`` or a cat file. C's own models do not apply, and stand for the processor's."""
        code = self.program.threads[0].code
        if name not in built_in_models():
            return load_model(name, code.isa.tags, code.arch.folder / "herd7-names.cat")
        if name != "sc":
            return self.program.model
        return _without_races(load_model(name))


@cache
def _without_races(model: Model) -> Model:
    return replace(model, checks=tuple(check for check in model.checks if check.role is Role.AXIOM))


def parse_assembly(text: str, file: str = "") -> AssemblyTest:
    frame = parse_frame(text, file)
    if frame.language not in LANGUAGES:
        raise InputError(
            f"cannot read {frame.language} tests, only C, {', '.join(sorted(LANGUAGES))}", file, 1
        )
    reader = _Reader(frame)
    try:
        return reader.read()
    except InputError as error:
        raise InputError(error.cause, file, error.line or reader.line) from None


def _type_of(text: str, pointer: Pointer) -> Scalar:
    words = tuple(word for word in text.split() if word not in ("volatile", "const"))
    found = pointer if "*" in text else (TYPEDEFS | _WIDE).get(" ".join(words)) or basic_type(words)
    if not isinstance(found, Int | Pointer):
        raise InputError(f"the type '{text.strip()}' is not supported")
    return found


class _Reader:
    def __init__(self, frame: Frame) -> None:
        self.frame, self.arch, self.line = frame, LANGUAGES[frame.language], frame.body_line
        self.pointer = Pointer(VOID, size=self.arch.layout.pointer_size)
        self.addresses: dict[str, int] = {}
        #: By variable, as the condition will name them.
        self.types: dict[str, CType] = {}
        self.values: dict[str, list[int]] = {}

    def read(self) -> AssemblyTest:
        frame = self.frame
        variants = " ".join(value for key, value in frame.info if key.lower() == "variant")
        if foreign := set(re.findall(r"[\w-]+", variants.lower())) - _VARIANTS:
            raise InputError(f"the variant '{min(foreign)}' is not supported", line=1)
        self.code = Listing(self.arch, frame, self._address)
        for init in frame.inits:
            self.line = init.line
            self._initialise(init)
        condition = self._condition()
        observed = [self._observed(variable) for variable in condition.observed_variables()]
        threads = [
            Thread(self.code, entry_of(thread), partial(self._start, thread))
            for thread in range(self.code.threads)
        ]
        regions = [self._region(name, address) for name, address in self.addresses.items()]
        return AssemblyTest(
            frame.name, condition, MachineProgram(threads, regions, observed, Processor.having(()), True)
        )

    def _address(self, variable: str) -> int:
        name, path = split_path(variable)
        if name not in self.addresses and len(self.addresses) >= MAX_LOCATIONS:
            raise InputError(f"the test is over the limit of {MAX_LOCATIONS} locations")
        part = part_at(self.types.get(name, INT), path)
        if not part:
            raise InputError(f"'{variable}' is no part of {name}")
        return self.addresses.setdefault(name, _FIRST_LOCATION + _SPACING * len(self.addresses)) + part.offset

    def _register(self, thread: int, name: str) -> tuple[str, Register]:
        if thread >= self.code.threads:
            raise InputError(f"there is no thread {thread}")
        found = self.code.dialect.register(self.code.register_name(name))
        if not found:
            raise InputError(f"'{name}' is not a register of {self.frame.language}")
        return f"{thread}:{found[0]}", found[1]

    def _number(self, text: str) -> tuple[int, bool]:
        """Its value, and whether that is an address."""
        label = _LABEL.fullmatch(text)
        if label and int(label[1]) < self.code.threads and label[2] in self.code.labels[int(label[1])]:
            return self.code.labels[int(label[1])][label[2]], True
        if not _VALUE.fullmatch(text):
            raise InputError(f"cannot read the value {text[:40]!r}")
        value = value_of(text)
        return (value, False) if isinstance(value, int) else (self._address(value), True)

    def _initialise(self, init: Init) -> None:
        found = _INIT.fullmatch(init.text)
        if not found:
            raise InputError(f"cannot read {init.text[:40]!r} in the initial state")
        if location := found["name"] or found["boxed"]:
            self._address(location)
            variables = [location]
        else:
            threads = [int(found["thread"])] if found["thread"] else range(self.code.threads)
            variables = [
                self._register(thread, found["register"] or found["symbolic"])[0] for thread in threads
            ]
        texts = found["value"].strip("{ \t\n}").split(",") if found["value"] else []
        numbers = [self._number(text.strip()) for text in texts]
        ctype: CType | None = _type_of(found["type"], self.pointer) if found["type"] else None
        if not ctype and location and any(is_address for _, is_address in numbers):
            ctype = self.pointer
        length = int(found["length"] or 1)
        if not 0 < length <= MAX_ARRAY_LENGTH or len(numbers) > length:
            raise InputError(f"{variables[0]} has too many values, or a length that is out of range")
        for variable in variables:
            if ctype or found["length"]:
                self.types[variable] = Array(ctype or INT, length) if found["length"] else ctype or INT
            if numbers:
                self.values[variable] = [number for number, _ in numbers]

    def _region(self, name: str, address: int) -> Region:
        ctype = self.types.get(name, INT)
        size = (ctype.element if isinstance(ctype, Array) else ctype).size
        order = self.arch.layout.byte_order
        data = b"".join((number % 256**size).to_bytes(size, order) for number in self.values.get(name, ()))
        # herd7 names an address by its offset in bytes, as if no location were an array.
        return Region(name, address, data.ljust(max(ctype.size, _LEAST_BYTES), b"\0"), INT)

    def _start(self, thread: int, cpu: Cpu) -> None:
        for variable, (number, *_) in self.values.items():
            owner, name = split_register(variable)
            if owner == thread and number:
                cpu.put(self._register(thread, name)[1].slot, cpu.word(number))

    def _observed(self, variable: str) -> Observed:
        thread, name = split_register(variable)
        location, path = (variable, "") if thread is not None else split_path(variable)
        place = self._address(variable) if thread is None else self._register(thread, name)[1].slot
        part = part_at(self.types.get(location, INT), path)
        if not part or not isinstance(part.type, Int | Pointer):
            raise InputError(f"'{variable}' is not a scalar")
        return Observed(variable, thread, place, part.type.size, part.type)

    def _atom(self, atom: Equals) -> Equals:
        self.line = self.frame.atoms.get(atom, self.line)
        thread, name = split_register(atom.variable)
        variable = name if thread is None else self._register(thread, name)[0]
        ctype, value = self._observed(variable).type, atom.value
        if isinstance(value, str):
            value = address_name(
                name := split_path(value)[0], INT, self._address(value) - self._address(name)
            )
        return Equals(
            variable, ctype.convert(value) if isinstance(ctype, Int) and isinstance(value, int) else value
        )

    def _parts(self, variable: str) -> list[str]:
        """An array is shown by its elements."""
        ctype = self.types.get(variable)
        return [variable + field.path for field in fields(ctype)] if isinstance(ctype, Array) else [variable]

    def _condition(self) -> Condition:
        given = self.frame.condition
        return Condition(
            given.quantifier,
            map_atoms(given.proposition, self._atom),
            tuple(
                self._atom(Equals(part, 0)).variable for name in given.locations for part in self._parts(name)
            ),
            given.filter and map_atoms(given.filter, self._atom),
        )
