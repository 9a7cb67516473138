"""RV32GC and RV64GC, with Zba, Zbb, Zbs, Zcb, Zcmp, Zfa, Zicond, Zilsd, Zabha, Zacas, Zalasr and Ztso."""

import re
from collections.abc import Mapping
from dataclasses import replace
from functools import cache, lru_cache, partial
from pathlib import Path

from targets.arch.riscv.abi import Abi
from targets.arch.riscv.decode import disassemble, reusing_extensions
from targets.arch.riscv.floating import FLOATS
from targets.arch.riscv.frames import ROUTINES, ZCMP
from targets.arch.riscv.registers import FIRST_FLOAT, REGISTERS
from targets.arch.riscv.relocations import relocate
from targets.arch.riscv.semantics import BRANCHES, SEMANTICS, TAGS, Address, call, jump
from targets.arch.row import Arch
from targets.isa.base import (
    Decoder,
    Dialect,
    Isa,
    Meaning,
    Parser,
    Register,
    Semantics,
    Unsupported,
    VectorArithmetic,
    nothing,
    number,
    requiring,
    split_operands,
    trap,
)
from targets.isa.cpu import Cpu
from targets.isa.decoding import by_text

_ZERO, _LINK, _THREAD = (REGISTERS[name] for name in ("zero", "ra", "tp"))
_ADDRESS = re.compile(r"(.*)\(\s*(\w+)\s*\)")
_EF_RISCV_TSO = 0x10
#: The extensions of the atomic instructions, each with a pattern for its mnemonics.
_EXTENSIONS = {"zacas": r"amocas", "zabha": r"amo\w+\.[bh]", "zalasr": r"[ls][bhwd]\.(aq|rl)"}

#: Pseudo-instructions and compressed ones, by their mnemonics and how many operands they have.
_EXPANSIONS = {
    ("not", 2): "xori {0}, {1}, -1",
    ("neg", 2): "sub {0}, zero, {1}",
    ("negw", 2): "subw {0}, zero, {1}",
    ("seqz", 2): "sltiu {0}, {1}, 1",
    ("snez", 2): "sltu {0}, zero, {1}",
    ("sltz", 2): "slt {0}, {1}, zero",
    ("sgtz", 2): "slt {0}, zero, {1}",
    **{(f"b{test}z", 2): f"b{test} {{0}}, zero, {{1}}" for test in ("eq", "ne", "lt", "ge")},
    ("bgtz", 2): "blt zero, {0}, {1}",
    ("blez", 2): "bge zero, {0}, {1}",
    **{(f"bgt{u}", 3): f"blt{u} {{1}}, {{0}}, {{2}}" for u in ("", "u")},
    **{(f"ble{u}", 3): f"bge{u} {{1}}, {{0}}, {{2}}" for u in ("", "u")},
    ("j", 1): "jal zero, {0}",
    ("jal", 1): "jal ra, {0}",
    ("ret", 0): "jal zero, (ra)",
    ("jr", 1): "jal zero, ({0})",
    ("jalr", 1): "jal ra, ({0})",
    ("jalr", 2): "jal {0}, {1}",
    ("jalr", 3): "jal {0}, {2}({1})",
    ("addi4spn", 3): "addi {0}, {1}, {2}",
    ("addi16sp", 2): "addi {0}, {0}, {1}",
    **{
        (f"{name}sp", 2): f"{name} {{0}}, {{1}}"
        for name in ("lw", "ld", "sw", "sd", "flw", "fld", "fsw", "fsd")
    },
    **{
        (name, 2): f"{name} {{0}}, {{0}}, {{1}}"
        for name in (
            "add",
            "addi",
            "addiw",
            "addw",
            "and",
            "andi",
            "or",
            "slli",
            "srai",
            "srli",
            "sub",
            "subw",
            "xor",
        )
    },
}


def _operand(text: str) -> object:
    if found := _ADDRESS.fullmatch(text):
        if found[2] not in REGISTERS:
            raise Unsupported("unsupported address")
        return Address(number(found[1].strip() or "0"), REGISTERS[found[2]])
    if text.startswith("{"):
        return [REGISTERS[name] for name in split_operands(text[1:-1])]
    return REGISTERS.get(text) or (text if text.isalpha() else number(text))


def _parse(table: Mapping[str, Semantics], mnemonic: str, text: str) -> Meaning:
    name, texts = mnemonic.removeprefix("c.").replace(".aq.rl", ".aqrl"), split_operands(text)
    if expansion := _EXPANSIONS.get((name, len(texts))):
        name, _, text = expansion.format(*texts).partition(" ")
        texts = split_operands(text)
    operands = tuple(map(_operand, texts))
    match name, operands:
        case "jal", (link, _) if link != _ZERO:
            return Meaning(call, operands)
        case "jal", (_, target) if target == Address(0, _LINK):
            return Meaning(lambda cpu: cpu.leave(cpu.get(_LINK.slot)), falls_through=False)
        case "jal", (_, target):
            return Meaning(jump, (target,), False, target if isinstance(target, int) else None)
        case _, (_, _, int() as target) if name in BRANCHES:
            return Meaning(BRANCHES[name], operands, target=target)
        case "ebreak" | "unimp", _:
            return Meaning(trap, falls_through=False)
        case "nop" | "pause" | "fence.i", _:
            return Meaning(nothing)
    if name not in table:
        raise VectorArithmetic if name == "vector" else Unsupported
    run = table[name]
    for feature, pattern in _EXTENSIONS.items():
        run = requiring(feature, run) if re.match(pattern, name) else run
    return Meaning(run, operands, falls_through=not name.startswith("cm.popret"))


def _register(name: str) -> tuple[str, Register] | None:
    register = REGISTERS.get(name.lower())
    return (f"x{register.slot}", register) if register and register.slot < FIRST_FLOAT else None


def _enter(cpu: Cpu, address: int) -> None:
    for register, value in ((_ZERO, 0), (_LINK, 0), (_THREAD, cpu.thread_pointer)):
        cpu.put(register.slot, cpu.word(value))


def _decoder(xlen: int, parse: Parser) -> Decoder:
    @lru_cache
    def with_extensions(extensions: tuple[str, ...]) -> Decoder:
        return by_text(partial(disassemble, xlen, extensions), parse)

    return lambda code, address, mode: with_extensions(mode.extensions)(code, address, mode)


def isa_for(arch: Arch) -> Isa:
    xlen = arch.layout.pointer_bits
    parse, usual = partial(_parse, SEMANTICS[xlen] | FLOATS | ZCMP), Abi(xlen)

    @cache
    def with_abi(elf_flags: int) -> Isa:
        abi = Abi.of(xlen, elf_flags)
        return replace(isa, convention=abi.convention, floats=abi.floats)

    isa = Isa(
        model_file=Path(__file__).with_name("rvwmo.cat"),
        tags=TAGS,
        decode=_decoder(xlen, parse),
        extensions=lru_cache(reusing_extensions),
        relocate=relocate,
        convention=usual.convention,
        dialect=Dialect(
            _register,
            spare=tuple(f"x{index}" for index in range(31, 4, -1)),
            parse=lambda mnemonic, text: parse(mnemonic.lower(), text.lower()),
        ),
        barrier=("PR", "PW", "SR", "SW"),
        update_tags=("X",),
        enter=_enter,
        routines=ROUTINES,
        floats=usual.floats,
        fragile_reservations=True,
        other_models={_EF_RISCV_TSO: Path(__file__).with_name("rvtso.cat")},
        other_abi=with_abi,
    )
    return isa
