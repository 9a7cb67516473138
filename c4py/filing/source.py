"""Print a test as plain functions, whose parameters are its locations and which give back their results."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import PurePath

from pycparser import c_ast

from harness.check.outline import Outlined, Outliner, Site
from litmus.c_printer import INDENT
from litmus.condition import split_register
from litmus.data_layout import DataLayout
from litmus.emit import Emitted, Slot, emit, header_for
from litmus.emit.cxx.writer import CxxWriter
from litmus.emit.writer import Writer
from litmus.test import Test
from litmus.tree import parameters
from litmus.typed import Function, Variable
from litmus.types import Array, CType, Int, Pointer
from targets.code.compiled import Call
from targets.compilers.compiler import Compiler

STEM = "repro"
#: The function that gives back the final values of the variables which threads name directly.
END = "end"
#: What a C source starts with if it has the pattern.
_C_HEADER = {
    r"\b(atomic_|memory_order|ATOMIC_FLAG|kill_dependency)": "#include <stdatomic.h>",
    r"\bgetenv\b": "char *getenv(const char *);",
    r"\baligned_alloc\b": "void *aligned_alloc(__SIZE_TYPE__, __SIZE_TYPE__);",
}


@dataclass(frozen=True)
class Source:
    """With no ``calls``, its functions are those of ``litmus.emit``, which only the harness calls."""

    test: Test
    outlined: Outlined
    calls: tuple[Call, ...] = ()
    prefix: str = ""

    @property
    def emitted(self) -> Emitted:
        return self.outlined.emitted

    @property
    def sites(self) -> tuple[Site, ...]:
        return self.outlined.sites

    @property
    def threads(self) -> list[str]:
        """The names of their functions."""
        return [f"{self.prefix}P{number}" for number in range(len(self.test.threads))]

    @property
    def functions(self) -> list[str]:
        """The threads, and then their helpers."""
        return [
            *self.threads,
            *(f"{self.prefix}g_{name}" if self.prefix else name for name in self.test.typed.helpers),
        ]

    def text(self, number: int = 0) -> str:
        """As the compiler of this number in a mix is given it."""
        body = self.outlined.source(number)
        if not self.calls:
            return header_for(self.test.language, body) + body
        if self.test.language.cxx:
            head = re.sub(r"(?m)^/\*.*\n", "", header_for(self.test.language, body))
        else:
            head = "".join(f"{line}\n" for pattern, line in _C_HEADER.items() if re.search(pattern, body))
        return _unprefixed(head + body)

    def file(self, compiler: Compiler, number: int = 0) -> str:
        stem = STEM if self.calls else "test"
        return f"{stem}{f'-{number + 1}' if number else ''}{PurePath(compiler.source).suffix}"


class PlainWriter(Writer):
    """With ``returning``, a thread whose one result fits a register returns it."""

    def __init__(self, test: Test, returning: bool = False, prefix: str = "") -> None:
        super().__init__(test, prefix)
        self.calls: list[Call] = []
        self._order, self._returning = test.variables, returning
        self._linkage = 'extern "C" ' if test.language.cxx else ""
        self._has_results = False

    def global_name(self, name: str) -> str:
        return super().global_name(name) if self.prefix else self.local_name(name)

    def declared(self, ctype: CType, name: str) -> str:
        if isinstance(ctype, Array):
            return self.declared(ctype.element, f"{name}[{ctype.length}]")
        spelled = self.spell(ctype)
        return spelled + name if spelled.endswith("*") else f"{spelled} {name}"

    def result_type(self, slot: Slot) -> CType:
        return self.final_value(slot, self._scope(slot))[1]

    def statement_Return(self, node: c_ast.Return) -> None:
        if self.returns is None and not self._has_results and not node.expr:
            self.write("return;")
        else:
            super().statement_Return(node)

    def thread(self, function: Function, number: int, slots: Sequence[Slot]) -> None:
        given = list(parameters(function.node))
        returns = self._returning and len(slots) == 1 and self._fits_a_register(slots[0])
        self.calls.append(Call(tuple(self.locations[each.name] for each in given), returns))
        self._open(f"P{number}", list(map(self.parameter, given)), slots, returns)
        self._has_results = bool(slots)
        self.body(function, None)
        if self.returned:
            self.write("c4_done:;")
        self._close(slots, returns)

    def ends(self, slots: Sequence[Slot]) -> None:
        if slots:
            self.calls.append(Call(()))
            self._open(END, [], slots, False)
            self._close(slots, False)

    def _fits_a_register(self, slot: Slot) -> bool:
        return isinstance(slot.type, Int) and slot.size <= self.types.layout.pointer_size

    def _scope(self, slot: Slot) -> dict[str, Variable]:
        owner = split_register(slot.variable)[0]
        return dict(self.typed.globals if owner is None else self.typed.threads[owner].outermost)

    def _in_order(self, slots: Sequence[Slot]) -> list[Slot]:
        return sorted(slots, key=lambda slot: self._order.index(slot.variable))

    def _open(self, name: str, given: list[str], slots: Sequence[Slot], returns: bool) -> None:
        outs = [] if returns else self._in_order(slots)
        given += [self.declared(Pointer(self.result_type(each)), f"{result_name(each)}_out") for each in outs]
        result = self.spell(self.result_type(slots[0])) if returns else "void"
        self.write(f"{self._linkage}{result} {name}({', '.join(given) or 'void'}) {{")

    def _close(self, slots: Sequence[Slot], returns: bool) -> None:
        for slot in self._in_order(slots):
            copy, _, value = self.final_value(slot, self._scope(slot))
            statement = f"return {value};" if returns else f"*{result_name(slot)}_out = {value};"
            self.write(INDENT + (f"{{ {copy}{statement} }}" if copy else statement))
        self.write("}")


class _PlainCxxWriter(PlainWriter, CxxWriter):
    pass


class _PlainOutliner(PlainWriter, Outliner):
    pass


def writer_for(test: Test, returning: bool = False, prefix: str = "") -> PlainWriter:
    return (_PlainCxxWriter if test.language.cxx else PlainWriter)(test, returning, prefix)


def result_name(slot: Slot) -> str:
    """``r0_a_3`` for ``0:r0.a[3]``."""
    return "_".join(re.findall(r"\w+", split_register(slot.variable)[1]))


def plain_source(test: Test, target: DataLayout, returning: bool) -> Source:
    writer = writer_for(test, returning)
    return Source(test, Outlined(emit(test, "", writer, target), ()), tuple(writer.calls))


def outlined_source(test: Test, target: DataLayout) -> Source:
    """With each atomic operation in a function of its own, for any compiler of a mix to supply."""
    writer = _PlainOutliner(test, returning=True)
    emitted = emit(test, "", writer, target)
    return Source(test, Outlined(emitted, tuple(writer.sites)), tuple(writer.calls))


def harnessed_source(test: Test, target: DataLayout) -> Source:
    return Source(test, Outlined(emit(test, "t0_", target=target), ()), prefix="t0_")


def _unprefixed(text: str) -> str:
    """The printers' own names start with ``c4_``, so that they meet none of any test."""
    return re.sub(r"\bc4_", "", re.sub(r"\bc4_(\d+)_(\w+)", r"\2_\1", text))
