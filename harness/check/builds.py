"""Compile a batch with each compiler, and put a test's code together from their objects."""

import functools
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

from harness.check.ir import ir_code, ir_program
from harness.check.linked import Linked
from harness.check.listing import listing
from harness.check.outline import Outlined, outline
from harness.language import in_language
from litmus.emit import Emitted, emit, header_for
from litmus.errors import InputError
from litmus.test import Test
from litmus.types import Scalar
from targets.code.binary import Binary
from targets.code.program import MachineProgram
from targets.code.promises import processor_of
from targets.code.summary import Summaries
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
    """One test in a batch. Its threads are compiled whole and, where C compilers mix, also outlined.

    A thread that stands alone is left out if the batch has it already. The test borrows that function.
    """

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
        #: By the name that a function would have had.
        self._borrowed = batch.borrow(self._emitted, self._prefixes[0])
        own = (
            text
            for at, text in enumerate(self._emitted.threads)
            if f"{self._prefixes[0]}P{at}" not in self._borrowed
        )
        self._whole = batch.add(["".join(own)] if self._borrowed else self._sources)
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

    def summaries(self) -> Summaries | None:
        """For one search of its code, if a thread of it may be met again."""
        if self._borrowed or self._whole in self._batch.lenders:
            return self._batch.summaries
        return Summaries() if len(self.compilers) > 1 else None

    @property
    def is_settled(self) -> bool:
        """Whether its threads are all in one object, or else it failed with all of them."""
        return not self._borrowed or self._batch.together(self._whole, self._borrowed.values())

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
            binaries = self.binaries(mix)
            # Every thread has the library's own code, or none has.
            if mix.by_contract or not all(binary.locks_suffice for binary in binaries):
                processor = replace(processor, libatomic=lambda: None)
            binaries = [binary.with_libraries(processor) for binary in binaries]
            routes = zip(self._outlined.sites, mix.operations, strict=False)
            operations = [site.version(by).removeprefix(prefix) for site, by in routes]
            self._latest = (
                mix,
                Linked(self.test, emitted, prefix, binaries, processor, operations, self._borrowed),
            )
        return self._latest[1]

    def source(self, mix: Mix, compiler: int) -> str:
        """The file that this compiler would be given for the test alone."""
        text = self._outlined.source(compiler) if mix.operations else self._sources[compiler]
        return unit_source(header_for(self._batch.languages[compiler], text), [text])

    def functions(self, mix: Mix) -> list[tuple[str, int, Binary]]:
        """Each function of the mix, with the number of its compiler and the code that holds it."""
        prefix, binaries = self._prefixes[bool(mix.operations)], self.binaries(mix)
        threads = [(f"{prefix}P{at}", by, binaries[at]) for at, by in enumerate(mix.threads)]
        threads = [(self._borrowed.get(name, name), by, binary) for name, by, binary in threads]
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
    first = compilers[0]
    shares = len(compilers) == 1 and not first.emits_ir and not first.reads_ir
    builds = _compiled(dict(enumerate(tests)), _Objects(compilers, shares), seconds)
    if again := {number: each.test for number, each in builds.items() if not each.is_settled}:
        builds |= _compiled(again, _Objects(compilers, shares=False), seconds)
    return list(builds.values())


def _compiled(tests: Mapping[int, Test], batch: "_Objects", seconds: float) -> dict[int, Build]:
    builds = {number: Build(test, number, batch) for number, test in tests.items()}
    batch.compile(seconds)
    return builds


class _Objects:
    """A piece is a source for each compiler, and then what each made of it."""

    def __init__(self, compilers: Sequence[Compiler], shares: bool) -> None:
        self.compilers, self.languages = compilers, list(map(language_of, compilers))
        self._sources: list[Sequence[str]] = []
        self._shares, self.summaries = shares, Summaries()
        #: The names of the threads that stand alone, by their bodies, and the piece that has each name.
        self._threads: dict[str, str] = {}
        self._pieces: dict[str, int] = {}
        self.lenders: set[int] = set()
        self._made: list[dict[int, bytes | Compiled]] = []
        self._link = functools.cache(functools.partial(Binary, arch=compilers[0].arch))
        self._read = functools.cache(functools.partial(ir_code, compiler=compilers[0]))
        #: For the code of the compilers with these numbers.
        self.processor = functools.cache(lambda *numbers: processor_of([compilers[at] for at in numbers]))

    def borrow(self, emitted: Emitted, prefix: str) -> dict[str, str]:
        """Of the test that is added next: each thread that an earlier one has too, with its name there."""
        if not self._shares or emitted.prelude.strip() or emitted.ends:
            return {}
        bodies = {
            f"{prefix}P{at}": text.partition("\n")[2].strip() for at, text in enumerate(emitted.threads)
        }
        borrowed = {name: self._threads[body] for name, body in bodies.items() if body in self._threads}
        for name, body in bodies.items():
            if name in borrowed:
                self.lenders.add(self._pieces[borrowed[name]])
            else:
                self._threads[body], self._pieces[name] = name, len(self._sources)
        return borrowed

    def together(self, piece: int, threads: Iterable[str]) -> bool:
        """Whether the piece compiled, into the object that has these threads."""
        (made,) = self._made
        return isinstance(made[piece], bytes) and all(
            made[self._pieces[name]] is made[piece] for name in threads
        )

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
