"""How a test's code accesses shared memory, in a form that is the same from test to test."""

import re
from functools import lru_cache

from targets.code.code import Code
from targets.code.libatomic import is_libatomic
from targets.code.program import MachineProgram

#: Up to the end of the first operand. IR names its result before that.
_HEAD = re.compile(r"(?:\S+ = )?([^,;\[({]*)(,?)")
_OPERAND = re.compile(r"\S*[%$#]\S*|0x\w+")


def sequences_of(program: MachineProgram) -> frozenset[str]:
    """The mnemonic of each shared access, fence and atomic routine, between those of its neighbours."""
    found = set()
    for thread, visited, origins in zip(program.threads, program.visited, program.origins, strict=False):
        code = thread.code
        own = [at for at in visited if at in code.addresses] if code.libraries else list(visited)
        marked = origins | {at for at in visited.keys() & code.externals if _is_atomic(code, at)}
        for index in [index for index, at in enumerate(own) if at in marked]:
            near = own[max(0, index - 1) : index + 2]
            found.add("; ".join([_name(code, at, at in marked) for at in near]))
    return frozenset(found)


def _is_atomic(code: Code, external: int) -> bool:
    name = code.externals[external]
    return name in code.isa.helpers or is_libatomic(name)


def _name(code: Code, address: int, in_full: bool) -> str:
    return code.externals.get(address) or _mnemonic(code.fetch(address).text, in_full)


@lru_cache(maxsize=1 << 13)
def _mnemonic(text: str, in_full: bool) -> str:
    """In full it has its prefixes, its size and a fence's kind."""
    head = _HEAD.match(text)
    assert head
    words = head[1].split()[: (-1 if head[2] else None) if in_full else 1]
    return " ".join(word for word in words if not _OPERAND.fullmatch(word))
