"""A module as code, whose functions are translated as they are asked for."""

from bisect import bisect_right

from litmus.data_layout import DataLayout
from litmus.errors import InputError
from targets.code.address_space import ADDRESS_SPACES
from targets.code.code import Code, Line
from targets.code.library import routine
from targets.ir.debug import source_lines
from targets.ir.functions import translate
from targets.ir.image import Image
from targets.ir.isa import row_of
from targets.ir.module import Definition, Module, Statement
from targets.isa.base import Instruction
from targets.isa.decoding import refusal

#: A pointer to a function leads to one step, which jumps to the others. No pointer need hold their addresses.
_BODIES, _BODY_STEPS = 1 << 40, 1 << 20


class IrCode(Code):
    """Raises ``InputError``. The ``layout`` is that of the module's compiler, if it is known."""

    compiled = True

    def __init__(self, module: Module, layout: DataLayout | None = None) -> None:
        bits = module.layout.pointer_bits, module.layout.address_bits
        if any(each % 8 or each // 8 not in ADDRESS_SPACES for each in bits):
            raise InputError(f"IR with pointers of {min(bits)} bits is not supported", module.file)
        super().__init__(row_of(module, layout))
        self.module, self.space = module, ADDRESS_SPACES[module.layout.address_bits // 8]
        image = self._image = Image(module, self.space)
        self.symbols = image.symbols | image.thread_locals
        self.externals, self.variables = image.externals, image.variables
        self.addresses, self.thread_template = image.addresses, image.thread_template
        self.constructors = image.listed("llvm.global_ctors")
        self.constructs = bool(self.constructors)
        self.destructors = image.listed("llvm.global_dtors")[::-1]
        self._starts = list(image.objects)
        self._definitions = list(module.functions.values())
        self._numbers = {image.symbols[name]: number for number, name in enumerate(module.functions)}
        self._instructions: dict[int, Instruction] = {}
        self._statements: dict[int, Statement] = {}

    def verify(self) -> None:
        """Reads all of the module, and so raises ``InputError`` for damage in any part."""
        for statement in self.module.types.values():
            self.module.parsed(statement)
        for number in self._numbers.values():
            self._translate(number)

    def _number_at(self, address: int) -> int | None:
        """Of the function that an instruction is in."""
        number = (address - _BODIES) // _BODY_STEPS
        return number if 0 <= number < len(self._definitions) else self._numbers.get(address)

    def _translate(self, number: int) -> None:
        function, start = self._definitions[number], _BODIES + number * _BODY_STEPS
        entry = self.symbols[function.name]
        if entry not in self._statements:
            for index, step in enumerate(translate(self.module, function, self._image, start)):
                address = start + index - 1 if index else entry
                self._instructions[address] = Instruction(address, 1, step.text, step.meaning)
                self._statements[address] = step.statement

    def fetch(self, address: int) -> Instruction:
        if address not in self._instructions:
            text, meaning = "", refusal("a jump to what is no function")
            if name := self.externals.get(address):
                text, meaning = name, routine(self.arch, name, in_library=True)
            elif (number := self._number_at(address)) is not None:
                try:
                    self._translate(number)
                except InputError as error:
                    meaning = refusal(f"cannot read the IR ({error})")
            self._instructions.setdefault(address, Instruction(address, 1, text, meaning))
        return self._instructions[address]

    def _place(self, address: int) -> tuple[Definition, Statement] | None:
        if (number := self._number_at(address)) is None:
            return None
        self.fetch(address)
        function = self._definitions[number]
        return function, self._statements.get(address, function.head)

    def lines(self, address: int) -> tuple[Line, ...]:
        """In a user's file with no debug information, the line is the IR's own."""
        if not (place := self._place(address)):
            return ()
        module, statement = self.module, place[1]
        own = (Line(module.file, statement.line),) if module.file else ()
        return source_lines(module.metadata, statement.attached.get("dbg")) or own

    def describe(self, address: int) -> str:
        if place := self._place(address):
            function, statement = place
            lines = self.lines(address)
            if lines:
                return f"{lines[0].file}:{lines[0].number}"
            return f"{function.name}+{statement.line - function.head.line}"
        if address in self.externals:
            return "its entry"
        name, extent = self._object_at(address)
        return f"{name}+{address - extent.start:#x}" if name else f"{address:#x}"

    def _object_at(self, address: int) -> tuple[str, range]:
        """The last that starts at or before it."""
        if address not in self.addresses:
            return "", range(0)
        return self._image.objects[self._starts[bisect_right(self._starts, address) - 1]]

    def constant(self, address: int, size: int) -> int | None:
        if not self.addresses.start <= address <= self.addresses.stop - size:
            return None
        start = address - self.addresses.start
        return int.from_bytes(self._image.data[start : start + size], self.layout.byte_order)

    def extent(self, address: int) -> range | None:
        if address >= _BODIES and self._number_at(address) is not None:
            start = address - address % _BODY_STEPS
            return range(start, start + _BODY_STEPS)
        _, extent = self._object_at(address)
        return extent if address in extent else None
