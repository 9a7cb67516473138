"""Digests each test's machine code, so that subjects that compile to the same instructions are known."""

import bisect
import hashlib
from collections import defaultdict
from collections.abc import Iterator

from litmus.errors import InputError
from targets.objects import read_object
from targets.objects.file import FUNCTION, ObjectFile, Symbol


def code_digests(code: bytes) -> dict[str, str]:
    """By the prefix of each test's names. It covers the test's functions and the names that they refer to,
    not its data. Empty for an object with no machine code, such as one for link-time optimisation."""
    parts: defaultdict[str, list[bytes]] = defaultdict(list)
    for prefix, name, text in sorted(functions_of(code)):
        parts[prefix] += (name.encode(), text)
    return {prefix: hashlib.sha256(repr(found).encode()).hexdigest()[:24] for prefix, found in parts.items()}


def functions_of(code: bytes) -> Iterator[tuple[str, str, bytes]]:
    """Each one's prefix, the rest of its name, and its bytes followed by what they refer to."""
    try:
        file = read_object(code)
    except InputError:
        return
    references = {index: sorted(section.relocations) for index, section in file.sections.items()}
    for named in file.symbols:
        owner, _, name = named.name.partition("_")
        prefix = f"{owner}_"
        if named.kind != FUNCTION or named.section not in file.sections:
            continue
        symbol = _at_its_code(named, file)
        text = file.sections[symbol.section].data[symbol.value : symbol.value + symbol.size]
        listed = references[symbol.section]
        first, last = (bisect.bisect_left(listed, (symbol.value + at,)) for at in (0, symbol.size))
        for offset, kind, target, _ in listed[first:last]:
            # The assembler numbers its labels through the whole batch, so a label counts by where it is.
            to = file.symbols[target]
            inside = to.section == symbol.section and 0 <= to.value - symbol.value < symbol.size
            label = str(to.value - symbol.value) if inside else to.name.removeprefix(prefix)
            text += f" {offset - symbol.value} {kind} {label}".encode()
        yield prefix, name, text


def _at_its_code(symbol: Symbol, file: ObjectFile) -> Symbol:
    """A function's symbol may stand at a descriptor, which starts with the address of its code."""
    section = file.sections[symbol.section]
    for offset, _, target, addend in section.relocations if section.descriptors else ():
        if offset == symbol.value:
            code = file.symbols[target]
            return symbol._replace(section=code.section, value=code.value + (addend or 0))
    return symbol
