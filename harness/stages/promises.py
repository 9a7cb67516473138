"""Find what a module promises of memory, and may not keep.

A wrong promise adds no state itself. It lets a later pass, which is right to believe it, add one.
"""

import re

_FUNCTION = re.compile(r"^define [^@\n]*(@[^(\n]+)\(.* #(\d+).*\n((?:(?!\}).*\n)*)", re.MULTILINE)
_GROUP = re.compile(r"^attributes #(\d+) = \{(.*)\}", re.MULTILINE)
_FENCE = re.compile(r'^\s+fence (?!syncscope\("singlethread)', re.MULTILINE)
_ORDERED = re.compile(r'^(?!.*"singlethread").* (?:acquire|release|acq_rel|seq_cst)\b', re.MULTILINE)
#: To LLVM a fence writes all memory, and an ordered access writes at least its own.
_SPARES_SOME = re.compile(r" memory\((?!readwrite)| (?:argmemonly|inaccessiblemem\w*only|writeonly) ")
_ONLY_READS = re.compile(r" memory\((?![^)]*write)| (?:readnone|readonly|nosync) ")
_INVARIANT = re.compile(r", !invariant\.load !\d+")


def misdescribed(module: str) -> set[str]:
    """The functions that the module calls, and whose attributes deny that they synchronise."""
    groups, found = dict(_GROUP.findall(module)), set()
    for name, number, body in _FUNCTION.findall(module):
        attributes = groups.get(number, "")
        denies = (_FENCE.search(body) and _SPARES_SOME.search(attributes)) or (
            _ORDERED.search(body) and _ONLY_READS.search(attributes)
        )
        if denies and module.count(f"{name}(") > 1:
            found.add(name)
    return found


def has_invariant_loads(module: str) -> bool:
    return bool(_INVARIANT.search(module))


def without_invariant_loads(module: str) -> str:
    return _INVARIANT.sub("", module)
