"""What an instruction set supplies, so that its code can be read and explored."""

import re
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

from litmus.atomics import Order
from litmus.cat import Model, load_model
from litmus.oracle.values import wrapped
from litmus.unknown import Cause
from targets.isa.convention import Convention
from targets.isa.cpu import Cpu, Tags
from targets.isa.floating import FloatAbi
from targets.isa.word import Word

MISALIGNED = "a misaligned access may trap"


class Unsupported(Exception):
    """Executions that get here have no answer. The core adds the instruction to the message."""

    def __init__(self, detail: str = "unsupported instruction", cause: Cause = Cause.UNSUPPORTED) -> None:
        super().__init__(detail)
        self.cause = cause


class VectorArithmetic(Unsupported):
    def __init__(self) -> None:
        super().__init__("vector arithmetic", Cause.VECTOR)


#: Takes a ``Cpu``, then an instruction's operands.
Semantics = Callable[..., None]


class Meaning(NamedTuple):
    """An instruction after parsing, wherever it stands. A branch's operand is its target's address."""

    run: Semantics
    operands: tuple[Any, ...] = ()
    #: Whether the next instruction may follow it, as it does a call.
    falls_through: bool = True
    #: Where else it may jump, if the instruction says. Not for a call.
    target: int | None = None


class Instruction(NamedTuple):
    address: int
    size: int
    text: str
    meaning: Meaning


class Mode(NamedTuple):
    """What an object file says of how some of its code is to be read."""

    #: Those of its ELF header.
    flags: int = 0
    #: The letter of the last mapping symbol before the code, such as ``t`` for Arm's ``$t``.
    mark: str = ""
    #: Those that its build attributes name, and that change what some bytes mean.
    extensions: tuple[str, ...] = ()


#: The first instructions in some bytes at an address. It gives none if it knows no such instruction.
Decoder = Callable[[bytes, int, Mode], Iterable[Instruction]]
#: From a mnemonic and operands. Raises ``Unsupported``.
Parser = Callable[[str, str], Meaning]


class Relocation(NamedTuple):
    """In the terms of the ABIs: ``target`` is S + A, and ``place`` is P.

    A thread-local symbol is its offset from the thread pointer, where its module's block begins too.
    The entry that ``__tls_get_addr`` is given holds just that offset.
    """

    kind: int
    place: int
    symbol: int
    addend: int
    #: The address of a new or shared entry in the global offset table that holds this address.
    got: Callable[[int], int]
    #: Likewise, of a descriptor for the thread-local variable at this offset.
    descriptor: Callable[[int], int]
    #: The address of that table, which is also that of ``.TOC.`` and ``_GLOBAL_OFFSET_TABLE_``.
    table: int
    #: The first relocation at another place.
    at: Callable[[int], "Relocation"]
    #: Where a call of the symbol goes: without the bit that marks Thumb code, and past a function descriptor.
    code: int
    #: Whether the symbol is its object file's own.
    local: bool
    #: The number in so many bytes at a place of the section, before any relocation. It may be an addend.
    original: Callable[[int, int], int]
    #: Those that come after it in the section's table and have its symbol.
    later: Callable[[], Iterable["Relocation"]]

    @property
    def target(self) -> int:
        return self.symbol + self.addend


class Patch(NamedTuple):
    """``change`` maps the number in the ``size`` bytes at the place to its new value."""

    size: int
    change: Callable[[int], int]
    #: How many of those bytes lie before the place, as an opcode does when a linker rewrites it.
    before: int = 0


def signed(number: int, bits: int) -> int:
    """The low bits of a number, with the highest of them as its sign."""
    return wrapped(number, bits, signed=True)


def data_patch(size: int, value: int) -> Patch:
    return Patch(size, lambda _: value)


def added_patch(size: int, value: int) -> Patch:
    return Patch(size, lambda old: old + value)


def both_patches(first: Patch, second: Patch) -> Patch:
    return Patch(first.size, lambda old: second.change(first.change(old)))


def field_patch(low: int, bits: int, value: int) -> Patch:
    """Put the low bits of a value into a field of a 32-bit instruction."""
    mask = (1 << bits) - 1 << low
    return Patch(4, lambda old: old & ~mask | value << low & mask)


class Register(NamedTuple):
    """The low ``bits`` of a slot. Slots are numbered from 0 to 999 as the instruction set likes."""

    slot: int
    bits: int


@dataclass(frozen=True)
class Dialect:
    """How herd7's litmus files spell an instruction set."""

    #: From a name in a test's initial state or condition, to the name that herd7 prints and the register.
    register: Callable[[str], tuple[str, Register] | None]
    #: Registers that may stand in for symbolic ones such as ``%x0``.
    spare: tuple[str, ...]
    #: Its operands have addresses in place of labels and locations.
    parse: Parser
    #: The model for these files, if herd7 departs from the architecture's.
    model_file: Path | None = None


class Command(NamedTuple):
    """What can be learned of a compiler's command."""

    words: tuple[str, ...]
    macros: Mapping[str, str]
    #: The features that those macros announce.
    features: set[str]
    #: Whether it takes this instruction as inline assembly. None if it takes none.
    assembles: Callable[[str], bool | None]


def announced(command: Command, feature: str) -> bool | None:
    """Whether a predefined macro promises the feature."""
    return feature in command.features if command.macros else None


def need_float_registers(cpu: Cpu) -> None:
    if not cpu.has("fpu"):
        raise Unsupported("a library routine is called with the soft-float ABI")


@dataclass(frozen=True, eq=False)
class Isa:
    model_file: Path
    #: The sets, beside the base ones, that its events may be in.
    tags: frozenset[str]
    decode: Decoder
    #: None leaves the place as it is. Raises ``Unsupported``.
    relocate: Callable[[Relocation], Patch | None]
    convention: Convention
    #: The tags of a fence that orders everything.
    barrier: Tags
    #: The tags of both halves of an update that is atomic, and orders no more than it must.
    update_tags: Tags = ()
    #: The tags of an atomic access with each of C's orders. A processor has none, and needs barriers.
    order_tags: Mapping[Order, Tags] = field(default_factory=dict)
    #: None if herd7 has no files for it.
    dialect: Dialect | None = None
    #: The processors between which the resolver of an indirect function may choose, beside the least.
    #: Each has all the features of those before it.
    dispatch: tuple[frozenset[str], ...] = ()
    #: Gives such a resolver its arguments. It may use the memory at the address.
    resolver_arguments: Callable[[Cpu, Word], None] = lambda cpu, address: None
    #: From an object file's section of build attributes, the ``extensions`` of its ``Mode``.
    extensions: Callable[[bytes], tuple[str, ...]] = lambda attributes: ()
    #: Sets up what else a function at this address expects of its caller.
    enter: Callable[[Cpu, int], None] = lambda cpu, address: None
    #: Returns from a library routine, whose results are in place.
    leave: Callable[[Cpu], None] = lambda cpu: cpu.leave()
    #: The prologues and epilogues that the linker supplies, by name. They keep every other register.
    routines: Mapping[str, Semantics] = field(default_factory=dict)
    #: The runtime library's atomic operations, by name, for when the library's own code is not at hand.
    #: None stands for a ``__sync`` routine's usual contract.
    helpers: Mapping[str, Semantics | None] = field(default_factory=dict)
    #: The ABI's own names for routines of libc and libgcc, each with the usual name.
    aliases: Mapping[str, str] = field(default_factory=dict)
    #: For some of those names, what first puts the arguments where the usual routine takes them.
    adapters: Mapping[str, Semantics] = field(default_factory=dict)
    #: None if calls of that library's floating-point routines have no answer.
    floats: FloatAbi | None = None
    #: The variables in which that library notes that the processor has a feature, each with the feature.
    feature_flags: Mapping[str, str] = field(default_factory=dict)
    #: Whether every processor that a command compiles for has a feature. None if that cannot be told.
    promises: Callable[[Command, str], bool | None] = announced
    #: A misaligned access is single-copy atomic if it lies within an aligned block of this many bytes.
    atomic_block: Callable[[Cpu], int] = lambda cpu: 1
    #: Whether an update or an ordered access works at any address. If not, it may trap outside such a block.
    locks_anywhere: bool = False
    #: Whether a store-conditional may fail every time if the thread accesses memory after the reserving load.
    fragile_reservations: bool = False
    #: The bytes of the narrowest compare-and-swap. A smaller object is compared with the bytes beside it.
    narrowest_swap: int = 1
    #: Whether the lowest bit of a function's address chooses an instruction set, and is no part of it.
    odd_functions: bool = False
    #: Whether a pointer to a function may lead to a descriptor, which starts with the address of the code.
    function_descriptors: bool = False
    #: Bits of an ELF header's flags which say that the code is for a stronger model, each with its file.
    other_models: Mapping[int, Path] = field(default_factory=dict)
    #: Likewise features of the processor.
    feature_models: Mapping[str, Path] = field(default_factory=dict)
    #: From those flags, the same with another ``convention`` and ``floats``, if they name another ABI.
    other_abi: Callable[[int], "Isa | None"] = lambda elf_flags: None

    def model(
        self,
        litmus: bool = False,
        elf_flags: int = 0,
        promises: Callable[[str], bool | None] = lambda _: False,
    ) -> Model:
        """With ``litmus``, the one for herd7's files."""
        usual = (litmus and self.dialect and self.dialect.model_file) or self.model_file
        asked = (file for bit, file in self.other_models.items() if elf_flags & bit)
        promised = (file for feature, file in self.feature_models.items() if promises(feature))
        return _model(next(asked, None) or next(promised, usual), self.tags)


#: Unlike a user's models, ours do not change while we run.
_model = cache(load_model)
_OPERAND = re.compile(r"(?:[^,\[({]|\[[^]]*]|\([^)]*\)|\{[^}]*})+")


def split_operands(text: str) -> list[str]:
    """At the commas that stand outside brackets."""
    operands = _OPERAND.findall(text)
    if ",".join(operands) != text:
        raise Unsupported("malformed operands")
    return [operand.strip() for operand in operands]


def number(text: str) -> int:
    try:
        return int(text, 16 if "x" in text else 10)
    except ValueError:
        raise Unsupported("unsupported operand") from None


def requiring(feature: str | None, run: Semantics) -> Semantics:
    """The semantics of an instruction that belongs to an extension, if one is named."""
    if feature is None:
        return run

    def checked(cpu: Cpu, *operands: object) -> None:
        cpu.require(feature)
        run(cpu, *operands)

    return checked


def aligned(cpu: Cpu, address: Word, bits: int) -> Word:
    """The address, for an instruction that traps unless it is aligned to this width."""
    cpu.doubt(~(address & bits // 8 - 1).equals(0), MISALIGNED)
    return address


def refuse_registers_if(cpu: Cpu, invalid: bool) -> None:
    """For a choice of registers that the manual calls unpredictable or invalid. herd7 runs it."""
    if invalid and cpu.compiled:
        raise Unsupported("the instruction is unpredictable with these registers")


def nothing(cpu: Cpu, *operands: object) -> None:
    """The semantics of a hint."""


def trap(cpu: Cpu, *operands: object) -> None:
    raise Unsupported("the code may trap", Cause.UNDEFINED)
