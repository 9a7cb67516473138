"""Calls of the built-in routines whose operands a front end spells in another way for each ABI.

A wide or complex value may be split, packed into an integer or a vector, or passed by its address. The
routines take each value directly, and give a result as its parts.
"""

import re
from collections.abc import Sequence
from functools import partial

from targets.ir import tree
from targets.ir.calls import pass_arguments, take
from targets.ir.layout import Layout, Scalar
from targets.ir.memory import address_in, load_scalar, store_scalar
from targets.ir.parser import parse_type
from targets.ir.tree import Item
from targets.ir.values import RESULTS, Lane, Reader, Register, frame_of
from targets.isa.base import Semantics
from targets.isa.cpu import Cpu
from targets.isa.word import concatenate

_COMPLEX = re.compile(r"__(?:mul|div)([sdxtk])c3")
_PARTS = {"s": "float", "d": "double", "x": "x86_fp80", "t": "fp128", "k": "fp128"}
_WIDE = re.compile(r"__atomic_(?:fetch_\w+|\w+_fetch)_16")


def runtime_call(name: str, arguments: list[Item], result: Item, layout: Layout) -> Semantics | None:
    """It takes the operands of ``calls.call``. None for any other routine."""
    hidden = any(word.startswith("sret") for word in arguments[0].words) if arguments else False
    pointers = {
        at for at, each in enumerate(arguments) if isinstance(each.type, tree.Pointer) and at >= hidden
    }
    if found := _COMPLEX.fullmatch(name):
        parts = layout.scalars(tree.Array(2, parse_type(_PARTS[found[1]])))
    elif _WIDE.fullmatch(name):
        parts, pointers = layout.scalars(tree.Int(128)), pointers - {hidden}
    else:
        return None
    return partial(_call, parts, hidden, pointers, layout.widths(result.type))


def _call(
    parts: Sequence[Scalar],
    hidden: bool,
    by_address: set[int],
    widths: tuple[int, ...],
    cpu: Cpu,
    callee: Reader,
    arguments: Sequence[Reader],
    result: Register | None,
) -> None:
    """The result has these ``parts``, and each value that is passed ``by_address`` is like the first."""
    frame, order = frame_of(cpu), cpu.layout.byte_order
    values = [read(cpu, frame) for read in arguments]
    for at in sorted(by_address):
        values[at] = [Lane(load_scalar(cpu, address_in(cpu, values[at]), parts[0]))]

    def returned() -> None:
        lanes = take(cpu, iter(RESULTS), [part.bits for part in parts])
        if hidden:
            for part, lane in zip(parts, lanes, strict=True):
                store_scalar(cpu, address_in(cpu, values[0]), part, lane.word)
        elif result:
            words = concatenate([lane.word for lane in lanes], order).lanes(widths[0])
            result.write(cpu, frame, list(map(Lane, words if order == "little" else words[::-1])))

    pass_arguments(cpu, values[hidden:])
    cpu.call(address_in(cpu, callee(cpu, frame)), returned)
