"""Measure what flags do, by the code that they give for ``probe.c``."""

import base64
import functools
from collections import Counter
from dataclasses import dataclass
from pathlib import Path

from litmus.errors import InputError
from targets.code.binary import Binary
from targets.compilers.acceptance import objections
from targets.compilers.compile import attempt
from targets.compilers.compiler import PROBE_SECONDS, Compiler
from targets.compilers.diagnosis import Status
from targets.isa.decoding import Refusal
from targets.memo import digest, remember
from targets.objects import read_object
from targets.objects.file import FUNCTION, UNDEFINED

PROBE = Path(__file__).with_name("probe.c").read_text()
#: The level at which flags are compared, unless their effect depends on it.
OPTIMISED = ("-O2",)


@dataclass(frozen=True)
class Effect:
    """Two commands are compared by their digests, which are empty if the probe did not compile.

    A crash is a change to the atomics too, so its title stands for their digest.
    """

    status: Status  # a warning about the flags counts as an error
    messages: str
    atomics: str = ""  # of the instructions that each atomic operation uses, in any order and registers
    code: str = ""  # of all the code
    unreadable: frozenset[str] = frozenset()  # the functions in which `check` would meet no semantics


@functools.lru_cache(maxsize=1024)
def effect_of(plain: Compiler, flags: tuple[str, ...], surroundings: bool = True) -> Effect:
    """Without ``surroundings`` only the atomics are compiled, which is quicker."""
    compiler = plain.with_flags(flags)
    source = ("#define SURROUNDINGS\n" if surroundings else "") + PROBE

    def probe() -> list[str]:
        compiled = attempt(compiler.crashing_quickly(), source, PROBE_SECONDS)
        said = objections(plain, compiled) or ""
        status = Status.ERROR if said and compiled.status is Status.OK else compiled.status
        return [status.value, said, compiled.title, base64.b64encode(compiled.output).decode()]

    # The object is kept, and not what is read from it, since a newer checker may read more.
    status, messages, title, encoded = remember(("effect of flags", compiler.key, source), probe)
    if Status(status) is not Status.OK:
        return Effect(Status(status), messages, title if Status(status) is Status.CRASH else "")
    try:
        return _read(compiler, base64.b64decode(encoded))
    except InputError:  # no machine code, or a format in which any change must count
        whole = "" if compiler.has_row else digest(encoded)
        return Effect(Status.OK, "", whole, whole)


def _read(compiler: Compiler, code: bytes) -> Effect:
    file = read_object(code)
    functions = {
        symbol.name: file.sections[symbol.section].data[symbol.value : symbol.value + symbol.size]
        for symbol in file.symbols
        if symbol.kind == FUNCTION and symbol.exported and symbol.section != UNDEFINED
    }
    uses = {name: Counter([body.hex()]) for name, body in functions.items()}
    whole, unreadable = digest(sorted((name, body.hex()) for name, body in functions.items())), set[str]()
    if compiler.arch.checked:
        binary = Binary(code)
        for name, body in functions.items():
            entry = binary.symbols[name]
            blocks = binary.function(entry).blocks
            inside = [each for block in blocks for each in block if 0 <= each.address - entry < len(body)]
            uses[name] = Counter(_operation(each.text) for each in inside)
            unreadable.update(name for each in inside if isinstance(each.meaning.run, Refusal))
    always = next((used for name, used in uses.items() if "empty" in name), Counter[str]())
    atomics = digest(sorted((name, sorted(used - always)) for name, used in uses.items() if "atomic" in name))
    return Effect(Status.OK, "", atomics, whole, frozenset(unreadable))


def _operation(instruction: str) -> str:
    """The mnemonic, and a second word that is no operand in a list: as in ``dmb ish`` or ``lock inc``."""
    first, *rest = instruction.split()
    return f"{first} {rest[0]}" if rest and rest[0].isalnum() and rest[0][0].isalpha() else first
