"""IR as an instruction set, with a row for each module."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path

from litmus.atomics import Order
from litmus.data_layout import ILP32, LP64, DataLayout
from litmus.floats import Format
from targets.arch import Arch
from targets.ir.calls import in_words
from targets.ir.memory import ORDER_TAGS, SINGLE_THREAD, UNORDERED
from targets.ir.module import Module
from targets.ir.values import ARGUMENTS, RESULTS, STACK
from targets.isa.base import Isa
from targets.isa.calls import Call
from targets.isa.convention import Convention
from targets.isa.floating import IEEE_MODES, FloatAbi
from targets.isa.word import Word

#: Sets of reads: see ``ir.cat``.
UNUSED, KEPT = "UNUSED", "KEPT"
_TAGS = frozenset({SINGLE_THREAD, UNUSED, KEPT}.union(*ORDER_TAGS.values()))
_CONVENTION = Convention(tuple(ARGUMENTS), tuple(RESULTS), STACK, scratch=(), preserved={})


@dataclass(frozen=True, repr=False, eq=False)
class IrRow(Arch):
    """It is in no table of targets."""

    has_unordered: bool = False
    has_pairs: bool = False

    @property
    def isa(self) -> Isa:
        return _isa(self.has_unordered, self.has_pairs)


def row_of(module: Module, layout: DataLayout | None) -> IrRow:
    """The ``layout`` of C's types is that of the module's compiler. Without it, a likely one is taken."""
    size, order = module.layout.pointer_bits // 8, module.layout.byte_order
    layout = replace(
        layout or (LP64 if size == LP64.pointer_size else ILP32), pointer_size=size, byte_order=order
    )
    return IrRow(
        name=f"LLVM IR for {module.triple or 'no target'}",
        family="",
        macro="",
        elf_machine=0,
        triple=module.triple,
        layout=layout,
        qemu="",
        qemu_cpu="",
        has_unordered=bool(re.search(r"\sunordered\b", module.text)),
        has_pairs="ppc_fp128" in module.text,
    )


def _turned(call: Call, format: Format, word: Word) -> Word:
    return word.reverse(64) if format is Format.PAIR and call.cpu.layout.byte_order == "big" else word


def _float_arguments(call: Call, format: Format, count: int) -> list[Word]:
    return [_turned(call, format, call.words(format.bits)) for _ in range(count)]


def _float_results(call: Call, format: Format, words: Sequence[Word]) -> Mapping[int, Word]:
    return dict(
        zip(RESULTS, in_words(call.cpu, [_turned(call, format, word) for word in words]), strict=False)
    )


@cache
def _isa(has_unordered: bool, has_pairs: bool) -> Isa:
    """Without unordered accesses the model is coherent, and so far quicker to search."""
    pairs = {"tf": Format.PAIR, "kf": Format.QUAD} if has_pairs else {}
    return Isa(
        model_file=Path(__file__).with_name("ir.cat"),
        tags=_TAGS | {UNORDERED} if has_unordered else _TAGS,
        decode=lambda code, address, mode: (),
        relocate=lambda relocation: None,
        convention=_CONVENTION,
        barrier=ORDER_TAGS[Order.SEQ_CST],
        update_tags=ORDER_TAGS[Order.RELAXED],
        order_tags=ORDER_TAGS,
        floats=FloatAbi(IEEE_MODES | {"xf": Format.EXTENDED} | pairs, _float_arguments, _float_results),
        atomic_block=lambda cpu: 1 << 64,
    )
