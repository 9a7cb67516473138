"""LLVM's intrinsic functions, and inline assembly that does nothing."""

import re
from collections.abc import Callable
from functools import partial, reduce

from litmus.unknown import Cause
from targets.code.executor import Executor
from targets.code.strings import pieces, read_block, write_block
from targets.ir import floating, integers
from targets.ir.floating import Real
from targets.ir.layout import Layout
from targets.ir.memory import address_in, in_memory, load_scalar, store_scalar
from targets.ir.operations import PURE, Builder, always
from targets.ir.tree import Assembly, Item, Operation
from targets.ir.values import STACK, Compute, Lane, Lanes, any_of, chosen, defined, lanewise, settled
from targets.isa.base import Unsupported
from targets.isa.cpu import Cpu
from targets.isa.word import Word, concatenate

#: The types that end an overloaded name.
_TYPES = re.compile(r"\.(?:[ipvfa]\d|bf16|ppcf128|nxv\d|sl?_).*")
_STRICT = "experimental.constrained."
#: What a spin loop tells a processor, in the words of x86, Arm and POWER.
_ONLY_WAITS = re.compile(rb"(?:[\s;]|pause|rep[\s;]+nop|yield|or (\d+), ?\1, ?\1)*", re.IGNORECASE)
_HINTS = (
    *("invariant.end", "experimental.noalias.scope.decl", "prefetch"),
    *("donothing", "sideeffect", "fake.use", "pseudoprobe", "var.annotation", "codeview.annotation"),
    *("x86.sse2.pause", "aarch64.hint", "arm.hint", "riscv.pause"),
)
_IDENTITIES = (
    *("expect", "expect.with.probability", "annotation", "ptr.annotation", "threadlocal.address", "ssa.copy"),
    *("launder.invariant.group", "strip.invariant.group", "arithmetic.fence"),
)


def _zero(call: Operation, layout: Layout) -> Compute:
    widths = layout.widths(call.items[-1].type)
    return lambda cpu, *_: [Lane(cpu.word(0, bits)) for bits in widths]


def _object_size(call: Operation, layout: Layout) -> Compute:
    """It is never known, which is 0 if a least size is asked for."""
    bits = layout.bits(call.items[-1].type)
    return lambda cpu, pointer, least, *_: [Lane(least[0].word.choose(cpu.word(0, bits), -1))]


def _assume(cpu: Cpu, condition: Lanes) -> Lanes:
    cpu.doubt(~defined(cpu, condition[0]), "an assumption may be false")
    return ()


def _trap(cpu: Cpu, *_: Lanes) -> Lanes:
    raise Unsupported("the code may trap", Cause.UNDEFINED)


def _save_stack(call: Operation, layout: Layout) -> Compute:
    bits = layout.bits(call.items[-1].type)
    return lambda cpu: [Lane(cpu.get(STACK).resize(bits))]


def _set_scope(is_open: bool, cpu: Executor, *arguments: Lanes) -> Lanes:
    cpu.set_scope(arguments[-1][0].word, is_open)
    return ()


def _restore_stack(cpu: Cpu, pointer: Lanes) -> Lanes:
    cpu.put(STACK, address_in(cpu, pointer))
    return ()


def _write_bytes(cpu: Executor, target: Lanes, count: Lanes, words: Callable[[int], list[Word]]) -> Lanes:
    def run(size: int) -> Word:
        if size:
            write_block(cpu, address_in(cpu, target), words(size))
        return cpu.word(0)

    cpu.for_each(defined(cpu, count[0]), run)
    return ()


def _copy(cpu: Executor, target: Lanes, source: Lanes, count: Lanes, *_: Lanes) -> Lanes:
    return _write_bytes(cpu, target, count, lambda size: read_block(cpu, address_in(cpu, source), size))


def _fill(cpu: Executor, target: Lanes, byte: Lanes, count: Lanes, *_: Lanes) -> Lanes:
    pattern = concatenate([settled(cpu, byte[0])] * cpu.layout.pointer_size)
    return _write_bytes(
        cpu, target, count, lambda size: [pattern.resize(bits) for _, bits in pieces(cpu, size)]
    )


def _load_relative(cpu: Cpu, table: Lanes, offset: Lanes) -> Lanes:
    start = address_in(cpu, table)
    return [Lane(start + cpu.load(start + defined(cpu, offset[0]), 32).resize(start.bits, True))]


def _masked_load(call: Operation, layout: Layout) -> Compute:
    """Older releases have the alignment as an operand, in the middle."""
    scalars = in_memory(call.items[-1].type, layout)

    def compute(cpu: Cpu, pointer: Lanes, *rest: Lanes) -> Lanes:
        lanes = []
        for scalar, wanted, other in zip(scalars, *rest[-2:], strict=True):
            word = other.word
            if wanted.word.known != 0:
                with cpu.only_if(defined(cpu, wanted)):
                    word = load_scalar(cpu, address_in(cpu, pointer), scalar)
            lanes.append(chosen(wanted, Lane(word), other))
        return lanes

    return compute


def _masked_store(call: Operation, layout: Layout) -> Compute:
    scalars = in_memory(call.items[0].type, layout)

    def compute(cpu: Cpu, value: Lanes, pointer: Lanes, *rest: Lanes) -> Lanes:
        for scalar, lane, wanted in zip(scalars, value, rest[-1], strict=True):
            if wanted.word.known != 0:
                with cpu.only_if(defined(cpu, wanted)):
                    store_scalar(cpu, address_in(cpu, pointer), scalar, settled(cpu, lane))
        return ()

    return compute


def _poison_if(operation: Callable[[Word], Word], excluded: Callable[[Word], Word]) -> Builder:
    """Of an intrinsic whose second operand says that one value of the first gives poison."""

    def compute(cpu: Cpu, value: Lanes, strict: Lanes) -> Lanes:
        return [Lane(operation(a), any_of((poison, strict[0].word & excluded(a)))) for a, poison in value]

    return always(compute)


def _funnel(left: bool, high: Word, low: Word, count: Word) -> Word:
    count = count.remainder(high.bits, False)
    rest = count.like(high.bits) - count
    shifted = high << count | low >> rest if left else high << rest | low >> count
    return count.equals(0).choose(high if left else low, shifted)


def _with_overflow(opcode: str, flag: str, cpu: Cpu, left: Lanes, right: Lanes) -> Lanes:
    results = lanewise(integers.BINARY[opcode])(cpu, left, right)
    return [*results, *lanewise(integers.BREACHES[opcode, flag])(cpu, left, right, results)]


def _three_way(signed: bool, call: Operation, layout: Layout) -> Compute:
    bits = layout.bits(call.items[-1].type)
    return lanewise(lambda a, b: b.less(a, signed).resize(bits) - a.less(b, signed).resize(bits))


def _reduce(operation: integers.Binary, cpu: Cpu, vector: Lanes) -> Lanes:
    return [Lane(reduce(operation, (lane.word for lane in vector)), any_of(lane.poison for lane in vector))]


def _real(make: Callable[[Real], Compute]) -> Builder:
    return lambda call, layout: make(Real(call.items[0].type, layout))


def _fused(real: Real) -> Compute:
    return lambda cpu, *operands: real.lanewise(lambda fpu, *words: fpu.fused(cpu, *words))(cpu, *operands)


def _saturated(call: Operation, layout: Layout) -> Compute:
    return floating.to_integer(Operation(call.opcode.removesuffix(".sat"), call.items, ("sat",)), layout)


def _table() -> dict[str, Builder]:
    simple: dict[str, Compute] = {
        **dict.fromkeys(_HINTS, lambda cpu, *_: ()),
        **dict.fromkeys(_IDENTITIES, lambda cpu, value, *_: value),
        **dict.fromkeys(("trap", "ubsantrap", "debugtrap"), _trap),
        **dict.fromkeys(("memcpy", "memcpy.inline", "memmove"), _copy),
        **dict.fromkeys(("memset", "memset.inline"), _fill),
        **{name: lanewise(extreme) for name, extreme in integers.EXTREMES.items()},
        "assume": _assume,
        "bpf.passthrough": lambda cpu, number, value: value,
        "lifetime.start": partial(_set_scope, True),
        "lifetime.end": partial(_set_scope, False),
        "stackrestore": _restore_stack,
        "load.relative": _load_relative,
        "ptrmask": lanewise(lambda pointer, mask: pointer & ~(~mask).resize(pointer.bits)),
        "ctpop": lanewise(lambda a: a.count_ones()),
        "bswap": lanewise(lambda a: a.reverse(8)),
        "bitreverse": lanewise(lambda a: a.reverse(1)),
        "fshl": lanewise(partial(_funnel, True)),
        "fshr": lanewise(partial(_funnel, False)),
    }
    for sign, flag in (("s", "nsw"), ("u", "nuw")):
        for opcode in ("add", "sub", "mul"):
            simple[f"{sign}{opcode}.with.overflow"] = partial(_with_overflow, opcode, flag)
        for opcode in ("add", "sub"):
            simple[f"{sign}{opcode}.sat"] = lanewise(partial(integers.saturating, opcode, sign == "s"))
    for name, operation in (integers.BINARY | integers.EXTREMES).items():
        simple[f"vector.reduce.{name}"] = partial(_reduce, operation)
    return {
        **{name: always(compute) for name, compute in simple.items()},
        **dict.fromkeys(floating.FORMULAS, floating.arithmetic),
        **dict.fromkeys(("is.constant", "invariant.start"), _zero),
        **dict.fromkeys(("fptosi.sat", "fptoui.sat"), _saturated),
        "objectsize": _object_size,
        "stacksave": _save_stack,
        "masked.load": _masked_load,
        "masked.store": _masked_store,
        "abs": _poison_if(lambda a: a.sign.choose(-a, a), lambda a: a.equals(1 << a.bits - 1)),
        "ctlz": _poison_if(lambda a: a.leading_zeros(), lambda a: a.equals(0)),
        "cttz": _poison_if(lambda a: a.trailing_zeros(), lambda a: a.equals(0)),
        "scmp": partial(_three_way, True),
        "ucmp": partial(_three_way, False),
        "fabs": _real(lambda real: lanewise(lambda a: real.with_sign(a, a.like(0).bit(0)))),
        "copysign": _real(lambda real: lanewise(lambda a, b: real.with_sign(a, real.sign(b)))),
        "trunc": _real(lambda real: real.lanewise(lambda fpu, a: fpu.whole(a))),
        "fma": _real(_fused),
    }


#: Each is given the arguments as items, and then one that has the type of the result.
_INTRINSICS = _table()


def intrinsic(name: str, arguments: list[Item], result: Item, layout: Layout) -> Compute:
    """The function takes those arguments that are no metadata."""
    name, items = (
        _TYPES.sub("", name.removeprefix("llvm.")),
        (*(each for each in arguments if each.type), result),
    )
    if name.startswith(_STRICT):
        # Nothing that is explored changes the rounding mode, so these are the usual operations.
        name = name.removeprefix(_STRICT).replace("fcmps", "fcmp")
        if name in PURE and name != "trunc":
            predicate = [word.split('"')[1] for each in arguments if not each.type for word in each.words][:1]
            return PURE[name](Operation(name, items, tuple(predicate)), layout)
    if name not in _INTRINSICS:
        raise Unsupported(f"unsupported intrinsic llvm.{name}")
    return _INTRINSICS[name](Operation(name, items), layout)


def assembly(code: Assembly, result: Item, layout: Layout) -> Compute:
    """One that does nothing gives each output the input that is tied to it."""
    constraints = [each for each in code.constraints.split(",") if each and not each.startswith(("~", "!"))]
    outputs = [at for at, each in enumerate(constraints) if each.startswith("=") and "*" not in each]
    inputs = [each for at, each in enumerate(constraints) if at not in outputs]
    tied = {int(each): at for at, each in enumerate(inputs) if each.isdigit()}
    if not _ONLY_WAITS.fullmatch(code.template) or tied.keys() != set(outputs):
        raise Unsupported("inline assembly")
    widths = layout.widths(result.type)

    def compute(cpu: Cpu, *arguments: Lanes) -> Lanes:
        lanes = [lane for output in outputs for lane in arguments[tied[output]]]
        return [Lane(settled(cpu, lane).resize(bits)) for lane, bits in zip(lanes, widths, strict=True)]

    return compute
