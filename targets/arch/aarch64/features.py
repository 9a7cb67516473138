"""Which of AArch64's extensions an instruction needs, and which a command promises."""

import re
from functools import lru_cache

from targets.arch.acle import arm_profile
from targets.isa.base import Command, announced

#: For each feature, the mnemonics that need it and one such instruction.
_EXTENSIONS = {
    "lse128": (r"(?:swp|ldclr|ldset)p(?:a|l|al)?", "swpp x0, x1, [x2]"),
    "atomics": (r"(?:casp?|swp|(?:ld|st)(?:add|clr|eor|set|[su]max|[su]min))a?l?[bh]?", "swp x0, x1, [x2]"),
    "lrcpc": (r"ldapr[bh]?", "ldapr x0, [x1]"),
    "ilrcpc": (r"(?:ldapur|stlur)s?[bhw]?", "ldapur x0, [x1]"),
    "lrcpc3": (r"ldiapp|stilp|ldap1|stl1", "ldiapp x0, x1, [x2]"),
    "lsfe": (r"(?:ld|st)f(?:add|max|min)(?:nm)?a?l?", "ldfadd s0, s1, [x2]"),
    "flagm": (r"cfinv|rmif|setf(?:8|16)", "cfinv"),
}
#: What RCpc3 adds to older mnemonics: a base that moves, and floating-point registers.
_RCPC3_FORMS = re.compile(r"(?:ldapr|stlr) .*(?:!|\], #\w+)|(?:ldapur|stlur) [bhsdq]\d.*")
#: Armv8.4 brought it, and no ``+name`` of the compilers adds it to an earlier level.
_OF_ARMV8_4 = "tlbi vmalle1os"


def feature_of(mnemonic: str, operands: str) -> str | None:
    if _RCPC3_FORMS.fullmatch(f"{mnemonic} {operands}"):
        return "lrcpc3"
    return _extension_of(mnemonic)


@lru_cache(maxsize=1024)
def _extension_of(mnemonic: str) -> str | None:
    return next((name for name, (pattern, _) in _EXTENSIONS.items() if re.fullmatch(pattern, mnemonic)), None)


def promises(command: Command, feature: str) -> bool | None:
    """Several features have no macro, or none in older compilers. The assembler knows the same processor."""
    if feature == "uscat":
        return _promises_lse2(command)
    return announced(command, feature) or command.assembles(_EXTENSIONS[feature][1])


def _promises_lse2(command: Command) -> bool | None:
    """LSE2 has no macro and no instruction, but is part of Armv8.4-A.

    It is optional from Armv8.2, as RCpc2 is. The earlier processors for which compilers use it have both.
    """
    if any(re.search(r"\+lse2\b", word) for word in command.words):
        return True
    rcpc2 = promises(command, "ilrcpc")
    if rcpc2 is False and command.assembles(_OF_ARMV8_4) is False:
        return False
    if rcpc2 and arm_profile(command.macros) != "R" and command.assembles(_OF_ARMV8_4):
        return True
    return None
