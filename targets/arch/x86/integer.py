"""x86's moves, arithmetic, stack and branches."""

from collections.abc import Callable
from functools import partial

from targets.arch.x86 import flags
from targets.arch.x86.flags import CARRY, CONDITIONS, LESS, RESULT, SIGN, ZERO, Condition
from targets.arch.x86.identity import require
from targets.arch.x86.operands import (
    RAX,
    RBP,
    RCX,
    RDI,
    RDX,
    RSI,
    RSP,
    HighByte,
    Memory,
    Operand,
    Place,
    address_of,
    read,
    write,
)
from targets.arch.x86.updates import bit_test
from targets.isa.base import Register, Semantics, Unsupported, nothing
from targets.isa.cpu import Cpu
from targets.isa.word import Word

_MAX_REPEATS = 1 << 13


def _unary(operation: Callable[[Word], Word]) -> Semantics:
    return lambda cpu, target, source: write(cpu, target, operation(read(cpu, source, target.bits)))


def _extend_sign(cpu: Cpu, target: Register, source: Place) -> None:
    write(cpu, target, read(cpu, source).resize(target.bits, signed=True))


def _spread_sign(bits: int, cpu: Cpu) -> None:
    write(cpu, Register(RDX, bits), cpu.get(RAX, bits).shift_signed(bits - 1))


def _compare(cpu: Cpu, left: Place, right: Operand) -> None:
    flags.compare(cpu, read(cpu, left), read(cpu, right, left.bits))


def _test(cpu: Cpu, left: Place, right: Operand) -> None:
    flags.logical(cpu, read(cpu, left) & read(cpu, right, left.bits))


def _clear(cpu: Cpu, target: Place) -> None:
    write(cpu, target, flags.logical(cpu, cpu.word(0, target.bits)))


def _spread_carry(cpu: Cpu, target: Place) -> None:
    zero = cpu.word(0, target.bits)
    write(cpu, target, flags.subtract_with_borrow(cpu, zero, zero))


def _halves(bits: int) -> tuple[Place, Place]:
    """Where a product or a dividend of twice the width lies."""
    return Register(RAX, bits), HighByte(RAX) if bits == 8 else Register(RDX, bits)


def _product(signed: bool, cpu: Cpu, a: Word, b: Word) -> Word:
    """Sets the carry and the overflow if it does not fit the width of its factors."""
    product = a.resize(2 * a.bits, signed) * b.resize(2 * a.bits, signed)
    overflow = ~product.equals(product.resize(a.bits).resize(product.bits, signed))
    cpu.put(CARRY, overflow)
    flags.only_overflow(cpu, overflow)
    cpu.forget(ZERO)
    return product


def _multiply(signed: bool, cpu: Cpu, first: Place, *factors: Operand) -> None:
    if factors:
        a, b = (read(cpu, factor, first.bits) for factor in (first, *factors)[-2:])
        _product(signed, cpu, a, b)
        write(cpu, first, a * b)
        return
    product = _product(signed, cpu, cpu.get(RAX, first.bits), read(cpu, first))
    for place, half in zip(_halves(first.bits), product.lanes(first.bits), strict=True):
        write(cpu, place, half)


def _multiply_without_flags(cpu: Cpu, high: Register, low: Register, source: Place) -> None:
    a, b = cpu.get(RDX, source.bits), read(cpu, source)
    write(cpu, low, a * b)
    write(cpu, high, a.multiply_high(b, signed=False))


def _divide(signed: bool, cpu: Cpu, source: Place) -> None:
    low, high = _halves(source.bits)
    dividend = read(cpu, low).below(read(cpu, high))
    divisor = read(cpu, source).resize(dividend.bits, signed)
    quotient = dividend.divide(divisor, signed)
    fits = quotient.equals(quotient.resize(source.bits).resize(quotient.bits, signed))
    cpu.doubt(divisor.equals(0) | ~fits, "a division may trap")
    write(cpu, low, quotient)
    write(cpu, high, dividend.remainder(divisor, signed))
    cpu.forget(ZERO, SIGN, CARRY, LESS, RESULT)


def _count(cpu: Cpu, source: Operand, bits: int) -> Word:
    return read(cpu, source).resize(8) & max(bits, 32) - 1


def _flags_of_shift(cpu: Cpu, count: Word, result: Word, carry: Word, overflow: Word) -> None:
    """A count of zero changes no flag, and only a count of one defines the overflow."""
    if count.known != 1:
        overflow = count.equals(1).choose(overflow, cpu.undefined(1))
    old = {} if count.known else {slot: cpu.get(slot, 8) for slot in (ZERO, SIGN, CARRY, LESS, RESULT)}
    flags.set_flags(cpu, result, carry, result.sign ^ overflow)
    for slot, word in old.items():
        cpu.put(slot, count.choose(cpu.get(slot, 8), word))


def _shift_left(cpu: Cpu, target: Place, source: Operand = 1) -> None:
    count = _count(cpu, source, target.bits)
    wide = read(cpu, target).resize(target.bits + 1) << count
    result, carry = wide.resize(target.bits), wide.bit(target.bits)
    _flags_of_shift(cpu, count, result, carry, result.sign ^ carry)
    write(cpu, target, result)


def _shift_right(signed: bool, cpu: Cpu, target: Place, source: Operand = 1) -> None:
    a, count = read(cpu, target), _count(cpu, source, target.bits)
    shift = a.shift_signed if signed else a.__rshift__
    result = shift(count)
    _flags_of_shift(cpu, count, result, shift(count - 1 & 63).bit(0), cpu.word(0, 1) if signed else a.sign)
    write(cpu, target, result)


def _shift_double(left: bool, cpu: Cpu, target: Place, fill: Register, source: Operand) -> None:
    a, b, count, bits = read(cpu, target), read(cpu, fill), _count(cpu, source, target.bits), target.bits
    if bits == 16:
        cpu.doubt(count.like(bits).less(count), "the result is undefined")
    rest = count.like(bits) - count
    result, out = (a << count | b >> rest, rest) if left else (a >> count | b << rest, count - 1 & 63)
    _flags_of_shift(cpu, count, result, (a >> out).bit(0), result.sign ^ a.sign)
    write(cpu, target, result)


def _rotate(left: bool, cpu: Cpu, target: Place, source: Operand = 1) -> None:
    count = _count(cpu, source, target.bits)
    result = read(cpu, target).rotate_right(-count if left else count)
    carry = result.bit(0) if left else result.sign
    overflow = count.equals(1).choose(
        result.sign ^ result.bit(0 if left else result.bits - 2), cpu.undefined(1)
    )
    for slot, flag in ((CARRY, carry), (LESS, cpu.get(SIGN, 1) ^ overflow)):
        cpu.put(slot, flag if count.known else count.choose(flag, cpu.get(slot, 1)))
    write(cpu, target, result)


def _rotate_through_carry(left: bool, cpu: Cpu, target: Place, count: Operand = 1) -> None:
    """Compilers use it to shift a pair of registers by one."""
    if count != 1:
        raise Unsupported
    a, carry = read(cpu, target), cpu.get(CARRY, 1)
    result = carry.below(a).field(0, a.bits) if left else a.below(carry).field(1, a.bits)
    cpu.put(CARRY, a.sign if left else a.bit(0))
    cpu.put(LESS, cpu.get(SIGN, 1) ^ result.sign ^ a.sign)
    write(cpu, target, result)


def _shift_without_flags(shift: Callable[[Word, Word], Word]) -> Semantics:
    return lambda cpu, target, source, count: write(
        cpu, target, shift(read(cpu, source), _count(cpu, count, target.bits))
    )


def _scan(position: Callable[[Word], Word], cpu: Cpu, target: Register, source: Place) -> None:
    """Every processor leaves the target alone if the source is zero, and compilers count on that."""
    a = read(cpu, source)
    cpu.put(ZERO, a.equals(0))
    cpu.forget(SIGN, CARRY, LESS, RESULT)
    if target.bits == 16:
        write(cpu, target, a.choose(position(a), read(cpu, target)))
    else:
        cpu.put(target.slot, a.choose(position(a).resize(cpu.layout.pointer_bits), cpu.get(target.slot)))


def _bits(
    value: Callable[..., Word],
    carry: Callable[..., Word] | None = None,
    undefined: tuple[int, ...] = (RESULT,),
) -> Semantics:
    """The bit manipulations. Both functions take the sources."""

    def run(cpu: Cpu, target: Register, *sources: Place) -> None:
        words = [read(cpu, source) for source in sources]
        write(cpu, target, flags.set_flags(cpu, value(*words), carry(*words) if carry else cpu.word(0, 1)))
        cpu.forget(*undefined)

    return run


def _low_bits(word: Word, count: Word) -> Word:
    return count.less(word.bits, signed=False).choose(word & (word.like(1) << (count & 63)) - 1, word)


def _extract_field(word: Word, control: Word) -> Word:
    start = control.resize(8)
    shifted = start.less(word.bits, signed=False).choose(word >> (start & 63), 0)
    return _low_bits(shifted, control.field(8, 8))


def _move_if(condition: Condition, cpu: Cpu, target: Register, source: Place) -> None:
    write(cpu, target, condition(cpu).choose(read(cpu, source), read(cpu, target)))


def _set_if(condition: Condition, cpu: Cpu, target: Place) -> None:
    write(cpu, target, condition(cpu))


def _jump_if(condition: Condition, cpu: Cpu, target: int) -> None:
    cpu.branch(condition(cpu), target)


def push(cpu: Cpu, source: Operand) -> None:
    word = read(cpu, source)
    top = cpu.get(RSP) - word.bits // 8
    cpu.store(top, word)
    cpu.put(RSP, top)


def _pop(cpu: Cpu, target: Place) -> None:
    top = cpu.get(RSP)
    cpu.put(RSP, top + target.bits // 8)
    write(cpu, target, cpu.load(top, target.bits))


def _drop_frame(cpu: Cpu) -> None:
    cpu.put(RSP, cpu.get(RBP))
    _pop(cpu, Register(RBP, cpu.layout.pointer_bits))


def _call(cpu: Cpu, target: Operand) -> None:
    address = read(cpu, target)
    push(cpu, cpu.next_address)
    if target != cpu.next_address:  # which 32-bit code calls to learn where it is
        cpu.call(address)


def jump(cpu: Cpu, target: Operand) -> None:
    cpu.jump(target if isinstance(target, int) else read(cpu, target))


def leave(cpu: Cpu, argument_bytes: int = 0) -> None:
    top = cpu.get(RSP)
    cpu.put(RSP, top + (top.bits // 8 + argument_bytes))
    cpu.leave(cpu.load(top, top.bits))


def _fence(tag: str, feature: str, cpu: Cpu) -> None:
    require(cpu, feature)
    cpu.fence(tag)


def string(repeated: bool, cpu: Cpu, target: Memory, source: Memory | Register) -> None:
    """``movs`` and ``stos``. They run upward: the ABI keeps the direction flag clear.

    The accesses of one such instruction may be seen in any order.
    """
    count = cpu.get(RCX).known if repeated else 1
    if count is None or count > _MAX_REPEATS:
        raise Unsupported("a block of memory has a size that is not known")
    step, to = target.bits // 8, cpu.get(RDI)
    offsets = range(0, count * step, step)
    if isinstance(source, Memory):
        start = cpu.get(RSI)
        if count > 1:
            cpu.doubt((to - start - 1).less(offsets.stop - 1, signed=False), "a string may overlap its copy")
        with cpu.unordered():
            words = [cpu.load(start + offset, target.bits) for offset in offsets]
        cpu.put(RSI, start + offsets.stop)
    else:
        words = [read(cpu, source)] * count
    with cpu.unordered():
        for offset, word in zip(offsets, words, strict=True):
            cpu.store(to + offset, word)
    cpu.put(RDI, to + offsets.stop)
    if repeated:
        cpu.put(RCX, cpu.word(0))


BRANCHES: dict[str, Semantics] = {
    **{f"j{name}": partial(_jump_if, condition) for name, condition in CONDITIONS.items()},
    "jrcxz": partial(_jump_if, lambda cpu: cpu.get(RCX).equals(0)),
    "jecxz": partial(_jump_if, lambda cpu: cpu.get(RCX, 32).equals(0)),
}
#: These ignore a register that is both operands. If they read it, a dead value would seem live to a loop.
IDIOMS: dict[str, Semantics] = {"xor": _clear, "sub": _clear, "sbb": _spread_carry}
INTEGER: dict[str, Semantics] = {
    **dict.fromkeys(("mov", "movabs", "movzx"), _unary(lambda word: word)),
    **dict.fromkeys(("movsx", "movsxd"), _extend_sign),
    "movbe": _unary(lambda word: word.reverse(8)),
    "bswap": lambda cpu, target: write(cpu, target, read(cpu, target).reverse(8)),
    "lea": lambda cpu, target, source: write(cpu, target, address_of(cpu, source)),
    **{
        name: partial(_extend_sign, target=Register(RAX, 2 * bits), source=Register(RAX, bits))
        for name, bits in (("cbw", 8), ("cwde", 16), ("cdqe", 32))
    },
    **{name: partial(_spread_sign, bits) for name, bits in (("cwd", 16), ("cdq", 32), ("cqo", 64))},
    "cmp": _compare,
    "test": _test,
    "bt": bit_test,
    "mul": partial(_multiply, False),
    "imul": partial(_multiply, True),
    "mulx": _multiply_without_flags,
    "div": partial(_divide, False),
    "idiv": partial(_divide, True),
    **dict.fromkeys(("shl", "sal"), _shift_left),
    "shr": partial(_shift_right, False),
    "sar": partial(_shift_right, True),
    "shld": partial(_shift_double, True),
    "shrd": partial(_shift_double, False),
    "rol": partial(_rotate, True),
    "ror": partial(_rotate, False),
    "rcl": partial(_rotate_through_carry, True),
    "rcr": partial(_rotate_through_carry, False),
    "shlx": _shift_without_flags(Word.__lshift__),
    "shrx": _shift_without_flags(Word.__rshift__),
    "sarx": _shift_without_flags(Word.shift_signed),
    "rorx": _shift_without_flags(Word.rotate_right),
    "bsf": partial(_scan, Word.trailing_zeros),
    "bsr": partial(_scan, lambda a: a.leading_zeros() ^ a.bits - 1),
    "tzcnt": _bits(Word.trailing_zeros, lambda a: a.equals(0), (SIGN, LESS, RESULT)),
    "lzcnt": _bits(Word.leading_zeros, lambda a: a.equals(0), (SIGN, LESS, RESULT)),
    "popcnt": _bits(Word.count_ones, undefined=()),
    "andn": _bits(lambda a, b: ~a & b),
    "blsi": _bits(lambda a: a & -a, lambda a: ~a.equals(0)),
    "blsr": _bits(lambda a: a & a - 1, lambda a: a.equals(0)),
    "blsmsk": _bits(lambda a: a ^ a - 1, lambda a: a.equals(0)),
    "bzhi": _bits(lambda a, b: _low_bits(a, b.resize(8)), lambda a, b: ~b.resize(8).less(a.bits, False)),
    "bextr": _bits(_extract_field, undefined=(SIGN, LESS, RESULT)),
    **{f"cmov{name}": partial(_move_if, condition) for name, condition in CONDITIONS.items()},
    **{f"set{name}": partial(_set_if, condition) for name, condition in CONDITIONS.items()},
    "stc": lambda cpu: cpu.put(CARRY, cpu.word(1, 1)),
    "clc": lambda cpu: cpu.put(CARRY, cpu.word(0, 1)),
    "cmc": lambda cpu: cpu.put(CARRY, ~cpu.get(CARRY, 1)),
    "sahf": lambda cpu: flags.set_from_byte(cpu, read(cpu, HighByte(RAX))),
    "push": push,
    "pop": _pop,
    "leave": _drop_frame,
    "call": _call,
    **{
        name: partial(_fence, name.upper(), feature)
        for name, feature in (("mfence", "sse2"), ("lfence", "sse2"), ("sfence", "sse"))
    },
    **dict.fromkeys(("nop", "pause", "endbr32", "endbr64", "cld", "prefetchw", "prefetcht0"), nothing),
}
