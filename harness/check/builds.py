"""Compile a batch with each compiler, and put a test's code together from their objects."""

import functools
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

from harness.check.ir import ir_code, ir_program
from harness.check.linked import Linked
from harness.check.listing import listing
from harness.check.outline import Outlined, outline
from harness.language import in_language
from litmus.emit import emit, header_for
from litmus.errors import InputError
from litmus.test import Test
from litmus.types import Scalar
from targets.code.binary import Binary
from targets.code.program import MachineProgram
from targets.code.promises import processor_of
from targets.compilers.batch import compile_batch, unit_source
from targets.compilers.compile import Compiled
from targets.compilers.compiler import Compiler
from targets.compilers.dialect import language_of
from targets.machines import cores

if TYPE_CHECKING:
    from targets.ir.code import IrCode


@dataclass(frozen=True)
class Mix:
    """Which compiler, by its number, supplies each part of a test.

    With ``operations``, one compiler makes all the threads, which call a function for each atomic operation.
    """

    threads: tuple[int, ...]
    operations: tuple[int, ...] = ()
    #: Whether libatomic is taken by its contract, even if its code is at hand.
    by_contract: bool = False

    @property
    def compilers(self) -> list[int]:
        return sorted({*self.threads, *self.operations})


class Build:
    """One test in a batch. Its threads are compiled whole and, where C compilers mix, also outlined."""

    def __init__(self, test: Test, number: int, batch: "_Objects") -> None:
        self.test, self.compilers, self._batch = test, batch.compilers, batch
        self._prefixes = f"t{number}_", f"t{number}m_"
        target = self.compilers[0].arch.layout
        printed = {
            each: emit(in_language(test, each), self._prefixes[0], target=target)
            for each in set(batch.languages)
        }
        self._emitted = printed[batch.languages[0]]
        self._sources = [printed[each].source for each in batch.languages]
        self._whole = batch.add(self._sources)
        self._outlined = Outlined(self._emitted, ())
        self._latest: tuple[Mix, Linked] | None = None
        if len(self.compilers) > 1 and not any(each.cxx for each in self.compilers):
            self._outlined = outline(test, self._prefixes[1], target)
            self._parted = batch.add(list(map(self._outlined.source, range(len(self.compilers)))))

    @property
    def names_variables(self) -> bool:
        """Whether threads from two compilers could tell that each has its own copy of a variable."""
        typed = self.test.typed
        constants = (each for each in typed.lasting if each.const and not each.thread_local)
        return bool(self._emitted.ends) or any(
            each in typed.addressed or not isinstance(each.type, Scalar) for each in constants
        )

    def failure(self) -> tuple[Compiler, Compiled] | None:
        """Of the first compiler that did not compile the test."""
        return self._batch.failure(self._whole)

    def versions(self) -> list[list[int]]:
        """For each operation, the compilers that translate it unlike any before them."""
        if not self._outlined.sites:
            return []
        if failed := self._batch.failure(self._parted):
            raise InputError(f"{failed[0].text} fails on the operations as functions: {failed[1].title}")
        binary, numbers = self._batch.linked(self._parted, 0), range(len(self.compilers))
        codes = (
            [listing(binary, binary.symbols[site.version(number)]) for number in numbers]
            for site in self._outlined.sites
        )
        return [[number for number in numbers if code.index(code[number]) == number] for code in codes]

    def binaries(self, mix: Mix) -> list[Binary]:
        """One for each thread."""
        if not mix.operations:
            return [self._batch.alone(self._whole, number) for number in mix.threads]
        routes = zip(self._outlined.sites, mix.operations, strict=True)
        binary = self._batch.linked(self._parted, mix.threads[0])
        return [binary.redirected({site.symbol: site.version(by) for site, by in routes})] * len(mix.threads)

    def program(self, mix: Mix) -> MachineProgram:
        """Raises ``InputError`` where the compiler left no machine code, as with ``-flto``."""
        if self.compilers[0].emits_ir:
            return ir_program(self.test, self._emitted, self._prefixes[0], self._batch.module(self._whole))
        return self.linked(mix).program()

    def linked(self, mix: Mix) -> Linked:
        """Of compilers that give machine code."""
        if not self._latest or self._latest[0] != mix:
            emitted = self._outlined.emitted if mix.operations else self._emitted
            prefix, processor = self._prefixes[bool(mix.operations)], self._batch.processor(*mix.compilers)
            if mix.by_contract:
                processor = replace(processor, libatomic=lambda: None)
            binaries = [binary.with_libraries(processor) for binary in self.binaries(mix)]
            routes = zip(self._outlined.sites, mix.operations, strict=False)
            operations = [site.version(by).removeprefix(prefix) for site, by in routes]
            self._latest = mix, Linked(self.test, emitted, prefix, binaries, processor, operations)
        return self._latest[1]

    def source(self, mix: Mix, compiler: int) -> str:
        """The file that this compiler would be given for the test alone."""
        text = self._outlined.source(compiler) if mix.operations else self._sources[compiler]
        return unit_source(header_for(self._batch.languages[compiler], text), [text])

    def functions(self, mix: Mix) -> list[tuple[str, int, Binary]]:
        """Each function of the mix, with the number of its compiler and the code that holds it."""
        prefix, binaries = self._prefixes[bool(mix.operations)], self.binaries(mix)
        threads = [(f"{prefix}P{at}", by, binaries[at]) for at, by in enumerate(mix.threads)]
        sites = zip(self._outlined.sites, mix.operations, strict=False)
        return threads + [(site.version(by), by, binaries[0]) for site, by in sites]

    def describe(self, mix: Mix) -> str:
        """A line for each part, which names its compiler."""
        parts = [f"P{at}" for at in range(len(mix.threads))]
        parts += [f"{site.symbol}, {site.call}," for site in self._outlined.sites[: len(mix.operations)]]
        makers = (self.compilers[number].text for number in (*mix.threads, *mix.operations))
        return "\n".join(f"{part} from {cc}" for part, cc in zip(parts, makers, strict=True))


def build(tests: Sequence[Test], compilers: Sequence[Compiler], seconds: float) -> list[Build]:
    """One compile for each compiler, unless a test breaks it. ``seconds`` limits a compiler."""
    batch = _Objects(compilers)
    builds = [Build(test, number, batch) for number, test in enumerate(tests)]
    batch.compile(seconds)
    return builds


class _Objects:
    """A piece is a source for each compiler, and then what each made of it."""

    def __init__(self, compilers: Sequence[Compiler]) -> None:
        self.compilers, self.languages = compilers, list(map(language_of, compilers))
        self._sources: list[Sequence[str]] = []
        self._made: list[dict[int, bytes | Compiled]] = []
        self._link = functools.cache(functools.partial(Binary, arch=compilers[0].arch))
        self._read = functools.cache(functools.partial(ir_code, compiler=compilers[0]))
        #: For the code of the compilers with these numbers.
        self.processor = functools.cache(lambda *numbers: processor_of([compilers[at] for at in numbers]))

    def add(self, sources: Sequence[str]) -> int:
        self._sources.append(sources)
        return len(self._sources) - 1

    def compile(self, seconds: float) -> None:
        for number, compiler in enumerate(self.compilers):
            header = header_for(self.languages[number])
            with cores.working(compiler.host.name):
                batch = compile_batch(compiler, header, [each[number] for each in self._sources], seconds)
            objects = {piece: unit.code for unit in batch.units for piece in unit.members}
            self._made.append({**objects, **batch.failures})

    def failure(self, piece: int) -> tuple[Compiler, Compiled] | None:
        results = zip(self.compilers, (made[piece] for made in self._made), strict=True)
        return next(((compiler, made) for compiler, made in results if isinstance(made, Compiled)), None)

    def alone(self, piece: int, compiler: int) -> Binary:
        return self._link(self._object(piece, compiler))

    def module(self, piece: int) -> "IrCode":
        """From a compiler that stops at IR. Such a one is never mixed."""
        return self._read(self._object(piece, 0))

    def linked(self, piece: int, first: int) -> Binary:
        """Every compiler's object. Where all define a function, that of ``first`` counts."""
        order = sorted(range(len(self.compilers)), key=lambda number: number != first)
        return self._link(*(self._object(piece, number) for number in order))

    def _object(self, piece: int, compiler: int) -> bytes:
        made = self._made[compiler][piece]
        assert isinstance(made, bytes)
        return made
