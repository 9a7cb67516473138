"""z/Architecture in its 64-bit mode, from z900 to z16, without decimal and hexadecimal floating point."""

import re
from pathlib import Path

from targets.arch.row import Arch
from targets.arch.s390x.control import COMPARISONS, CONDITIONAL, CONTROL, branch_meaning
from targets.arch.s390x.decode import disassemble
from targets.arch.s390x.floating import FLOAT_ABI, FLOATS
from targets.arch.s390x.integer import INTEGER
from targets.arch.s390x.memory import MEMORY, SERIALISING
from targets.arch.s390x.operands import (
    ALWAYS,
    CONDITION,
    FIRST_LEFT,
    FIRST_RIGHT,
    LINK,
    STACK,
    Address,
    General,
    parse_operand,
)
from targets.arch.s390x.relocations import relocate
from targets.arch.s390x.vector import VECTORS
from targets.isa.base import Command, Isa, Meaning, Unsupported, VectorArithmetic, announced, split_operands
from targets.isa.calls import Call
from targets.isa.convention import Convention, Preserved
from targets.isa.cpu import Cpu
from targets.isa.decoding import by_text

SEMANTICS = INTEGER | MEMORY | CONTROL | FLOATS | VECTORS
#: Instructions on high words, each with its twin on low words, and which of its registers are high ones.
HIGH_WORDS = {
    name: (twin, halves)
    for halves, pairs in {
        "h": """lfh:l lbh:lb lhh:lh llch:llc llhh:llh lfhat:lat stfh:st stch:stc sthh:sth aih:afi alsih:alfi
            cih:cfi clih:clfi chf:c clhf:cl chlr:cr clhlr:clr brcth:brct risbhg:risblg icmh:icm stcmh:stcm
            clmh:clm lmh:lm stmh:stm locfh:loc stocfh:stoc lochhi:lochi""",
        "hh": "chhr:cr clhhr:clr locfhr:locr ahhlr:ark shhlr:srk alhhlr:alrk slhhlr:slrk",
        "hhh": "selfhr:selr ahhhr:ark shhhr:srk alhhhr:alrk slhhhr:slrk",
    }.items()
    for name, twin in (pair.split(":") for pair in pairs.split())
}
#: How a mnemonic spells each mask.
_MASKS = dict(
    enumerate(("o", "h", "nle", "l", "nhe", "lh", "ne", "e", "nlh", "he", "nl", "le", "nh", "no"), 1)
)
_BRANCHES = {"j{}": "brc", "jg{}": "brcl", "b{}": "bc", "b{}r": "bcr"}
#: Where their mask is among their operands, if the mnemonic does not spell it.
_MASKED = {
    **dict.fromkeys(
        (*CONDITIONAL, *(name for name, (twin, _) in HIGH_WORDS.items() if twin in CONDITIONAL)), -1
    ),
    **dict.fromkeys(("clt", "clgt"), 1),
    **{start + end: 2 for start in COMPARISONS for end in "jb"},
}
_SPELLED = {
    **{name + text: (name, mask) for name in _MASKED for mask, text in _MASKS.items()},
    **{
        form.format(text): (name, mask)
        for form, name in _BRANCHES.items()
        for mask, text in (*_MASKS.items(), (ALWAYS, ""))
    },
}
_RELATIVE = re.compile(r"(l|st|c|ex|pfd).*rl")
#: The value of ``__ARCH__`` for the first processor that has what is named after it.
_LEVELS = {"z196": 9, "zec12": 10, "vxe": 12, "vxe2": 13, "vxe3": 15}
_TABLE = 12


def _parse(name: str, text: str) -> Meaning:
    operands: list[object] = list(map(parse_operand, split_operands(text)))
    mask: list[object] = []
    if name in _MASKED:
        mask = [operands.pop(_MASKED[name])]
    elif name in _SPELLED:
        name, *mask = _SPELLED[name]
    name, halves = HIGH_WORDS.get(name, (name, ""))
    for index, operand in enumerate(operands):
        if index < len(halves) and isinstance(operand, General):
            operands[index] = General(operand.slot, 32)
    if _RELATIVE.fullmatch(name) and isinstance(operands[-1], int):
        operands[-1] = Address(operands[-1], relative=True)
    if branch := branch_meaning(name, (*mask, *operands)):
        return branch
    if name not in SEMANTICS:
        raise VectorArithmetic if name == ".vector" else Unsupported
    return Meaning(SEMANTICS[name], (*mask, *operands))


def _promises(command: Command, feature: str) -> bool | None:
    if feature == "fpu":  # for which there is no macro
        chosen = [word for word in command.words if word in ("-msoft-float", "-mhard-float")]
        return chosen[-1:] != ["-msoft-float"]
    if feature not in _LEVELS:
        return announced(command, feature)
    level = command.macros.get("__ARCH__")
    return None if level is None else int(level) >= _LEVELS[feature]


def _thread_local_offset(cpu: Cpu) -> None:
    """It gets the offset of an entry in the global offset table."""
    Call(cpu).give(cpu.load(cpu.get(_TABLE) + cpu.argument(0), 64))


_CONVENTION = Convention(
    arguments=tuple(range(2, 7)),
    results=(2, 3),
    stack_pointer=STACK,
    scratch=(
        *range(6),
        *CONDITION,
        *(FIRST_LEFT + n for n in (*range(8), *range(16, 32))),
        *range(FIRST_RIGHT, FIRST_RIGHT + 32),
    ),
    preserved={
        **{f"r{n}": Preserved(n, 64) for n in (*range(6, LINK), STACK)},
        **{f"f{n}": Preserved(FIRST_LEFT + n, 64) for n in range(8, 16)},
    },
    stack_arguments=160,
    caller_frame=160,  # where it saves registers
    pairs_by_address=True,
)


def isa_for(arch: Arch) -> Isa:
    return Isa(
        model_file=Path(__file__).with_name("s390x.cat"),
        tags=frozenset(SERIALISING),
        decode=by_text(disassemble, _parse),
        relocate=relocate,
        convention=_CONVENTION,
        barrier=SERIALISING,
        update_tags=SERIALISING,
        enter=lambda cpu, address: cpu.put(LINK, cpu.word(0)),
        routines={"__tls_get_offset": _thread_local_offset},
        floats=FLOAT_ABI,
        promises=_promises,
        narrowest_swap=4,
    )
