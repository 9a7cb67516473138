"""Digests each test's machine code, so that subjects that compile to the same instructions are known."""

import bisect
import hashlib
from collections import defaultdict
from collections.abc import Iterator

from litmus.errors import InputError
from targets.objects import read_object
from targets.objects.file import FUNCTION, ObjectFile


def code_digests(code: bytes) -> dict[str, str]:
    """By the prefix of each test's names. It covers the test's functions and the names that they refer to,
    not its data. Empty for an object with no machine code, such as one for link-time optimisation."""
    try:
        file = read_object(code)
    except InputError:
        return {}
    parts: defaultdict[str, list[bytes]] = defaultdict(list)
    for prefix, name, text in sorted(_functions(file)):
        parts[prefix] += (name.encode(), text)
    return {prefix: hashlib.sha256(repr(found).encode()).hexdigest()[:24] for prefix, found in parts.items()}


def _functions(file: ObjectFile) -> Iterator[tuple[str, str, bytes]]:
    references = {index: sorted(section.relocations) for index, section in file.sections.items()}
    for symbol in file.symbols:
        owner, _, name = symbol.name.partition("_")
        prefix = f"{owner}_"
        if symbol.kind != FUNCTION or symbol.section not in file.sections:
            continue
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
