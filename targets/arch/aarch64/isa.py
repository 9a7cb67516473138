"""AArch64, with LSE, LSE2, LSE128, LSFE and RCpc to RCpc3."""

import re
from dataclasses import replace
from pathlib import Path

from targets.arch.aarch64.atomics import ATOMICS, TAGS
from targets.arch.aarch64.blocks import BLOCKS
from targets.arch.aarch64.decode import disassemble
from targets.arch.aarch64.features import feature_of, promises
from targets.arch.aarch64.floating import FLOAT_ABI, FLOATS, LSFE
from targets.arch.aarch64.helpers import DISPATCH, FEATURE_FLAGS, HELPERS, resolver_arguments
from targets.arch.aarch64.integer import BRANCHES, ENDS, INTEGER
from targets.arch.aarch64.memory import MEMORY
from targets.arch.aarch64.operands import (
    FIRST_VECTOR,
    LINK,
    REGISTERS,
    SCRATCH,
    SP,
    WIDTHS,
    ZR,
    Vector,
    parse_operand,
)
from targets.arch.aarch64.relocations import relocate, relocate_big_endian
from targets.arch.aarch64.vector import VECTORS
from targets.arch.row import Arch
from targets.isa.base import (
    Dialect,
    Isa,
    Meaning,
    Register,
    Unsupported,
    VectorArithmetic,
    requiring,
    split_operands,
)
from targets.isa.convention import Convention, Preserved
from targets.isa.cpu import Cpu
from targets.isa.decoding import by_text

#: An operand of SVE, or an instruction of it that has only general registers.
_SCALABLE = re.compile(r"\b[zp]\d+\b|^(?:addvl|addpl|rdvl|(?:cnt|inc|dec)[bhwd]) ")
#: A constant in a register of SVE, of which only the 128 bits that SIMD shares can be read here.
#: Capstone loses the sign of a ``mov``'s byte, so that must be below 128.
_SCALABLE_CONSTANT = re.compile(r"z(\d+)\.([bhsd]), (#(?:\d|0x[1-7]?\w|-?\d+\.\d+)|[#wx]\w+, [#wx]\w+)")
_SPLATS = {"mov": "movi", "fmov": "fmov", "index": "index"}


def _parse(mnemonic: str, text: str) -> Meaning:
    if mnemonic in _SPLATS and (found := _SCALABLE_CONSTANT.fullmatch(text)):
        mnemonic, text = _SPLATS[mnemonic], f"v{found[1]}.{128 // WIDTHS[found[2]]}{found[2]}, {found[3]}"
    if _SCALABLE.search(f"{mnemonic} {text}"):
        raise VectorArithmetic
    if mnemonic in BLOCKS:
        return Meaning(BLOCKS[mnemonic], tuple(map(parse_operand, split_operands(text.replace("!", "")))))
    operands = tuple(map(parse_operand, split_operands(text)))
    if access := MEMORY.get(mnemonic) or ATOMICS.get(mnemonic) or LSFE.get(mnemonic):
        return Meaning(requiring(feature_of(mnemonic, text), access), operands)
    if mnemonic in FLOATS:
        return Meaning(FLOATS[mnemonic], operands)
    if any(
        isinstance(operand, list) or (isinstance(operand, Register | Vector) and operand.slot >= FIRST_VECTOR)
        for operand in operands
    ):
        if mnemonic not in VECTORS:
            raise VectorArithmetic
        return Meaning(VECTORS[mnemonic], operands)
    if mnemonic in BRANCHES and operands and isinstance(operands[-1], int):
        return Meaning(BRANCHES[mnemonic], operands, mnemonic != "b", operands[-1])
    if mnemonic in ENDS:
        return Meaning(ENDS[mnemonic], operands, falls_through=False)
    if mnemonic in INTEGER:
        return Meaning(INTEGER[mnemonic], operands)
    raise Unsupported


def _register(name: str) -> tuple[str, Register] | None:
    register = REGISTERS.get(name.lower())
    if register is None or register.slot > ZR:
        return None
    return {SP: "SP", ZR: "XZR"}.get(register.slot, f"X{register.slot}"), Register(register.slot, 64)


def _parse_litmus(mnemonic: str, operands: str) -> Meaning:
    """In herd7 an exclusive pair is never torn, even if its store fails."""
    name = mnemonic.lower()
    return _parse(f"{name}.whole" if name in ("ldxp", "ldaxp") else name, operands.lower())


def _enter(cpu: Cpu, address: int) -> None:
    for slot in (ZR, LINK):
        cpu.put(slot, cpu.word(0))


CONVENTION = Convention(
    arguments=tuple(range(8)),
    results=(0, 1),
    stack_pointer=SP,
    scratch=SCRATCH,
    preserved={
        "sp": Preserved(SP, 64),
        **{f"x{n}": Preserved(n, 64) for n in range(19, 30)},
        **{f"d{n}": Preserved(FIRST_VECTOR + n, 64) for n in range(8, 16)},
    },
    even_pairs=True,
)
ISA = Isa(
    model_file=Path(__file__).with_name("aarch64.cat"),
    tags=TAGS,
    decode=by_text(disassemble, _parse),
    relocate=relocate,
    convention=CONVENTION,
    dialect=Dialect(
        _register, spare=tuple(f"X{index}" for index in reversed(range(29))), parse=_parse_litmus
    ),
    barrier=("DMB.SY",),
    dispatch=DISPATCH,
    resolver_arguments=resolver_arguments,
    enter=_enter,
    helpers=HELPERS,
    floats=FLOAT_ABI,
    feature_flags=FEATURE_FLAGS,
    promises=promises,
    fragile_reservations=True,
    atomic_block=lambda cpu: 16 if cpu.has("uscat") else 1,
)


def isa_for(arch: Arch) -> Isa:
    return ISA if arch.layout.byte_order == "little" else replace(ISA, relocate=relocate_big_endian)
