"""Put a thread's machine code into one of herd7's languages, which have no calls, stack or relocations."""

import re
from collections.abc import Callable, Iterator, Mapping

from c4py.filing.tables import Herd, Rewrites
from targets.code.binary import Binary
from targets.isa.base import Dialect, Instruction, signed

#: For each call that is open, from the thread's own function on: its entry and the instruction's address.
_Place = tuple[tuple[int, int], ...]
#: The registers, by their slots, that hold an address which is a constant.
_Known = dict[int | str, int]
_END: _Place = ()
_MOST_INSTRUCTIONS = 120
_NUMBER = re.compile(r"\b0x[0-9a-f]+\b")
#: An operand of herd7 has 63 bits.
_TOO_LONG = re.compile(r"\d{19}")
_TARGET = re.compile(r"@\w+")
_WORD = re.compile(r"(?<![\w.@%$])[a-z]\w*")


class Untranslatable(Exception):
    """Its text says why, as a clause."""


def flattened(
    code: Binary,
    entry: int,
    table: Herd,
    dialect: Dialect,
    stack: int,
    name_of: Callable[[int], str],
    label: str,
) -> list[str]:
    """The lines, with what it calls inlined. The stack pointer starts at ``stack``.

    ``name_of`` names the location at an address, and each label starts with ``label``.
    """
    walk = _Walk(code, table, dialect, name_of)
    walk.visit(((entry, entry),), {code.isa.convention.stack_pointer: stack})
    places = sorted(walk.lines, key=lambda place: [(address - start) % 2**64 for start, address in place])
    lines: list[tuple[str, _Place | None]] = []
    for place, following in zip(places, [*places[1:], _END], strict=True):
        own = walk.lines[place]
        lines += [("", place), *(own[:-1] if own[-1:] == [(table.jump, following)] else own)]
    lines.append(("", _END))
    return _labelled(lines, label)


def _labelled(lines: list[tuple[str, _Place | None]], label: str) -> list[str]:
    """A line with no text is the start of its place, and any other may branch to one."""
    wanted = {place for text, place in lines if text}
    names: dict[_Place | None, str] = {}
    last, count = "", 0
    for text, place in lines:
        if text:
            last = ""
        elif place in wanted:
            count += not last
            names[place] = last = f"{label}{count}"
    written = [_TARGET.sub(names.get(place, ""), text) or names.get(place, "") + ":" for text, place in lines]
    return [
        line
        for at, line in enumerate(written)
        if line != ":" and not (line[-1] == ":" and line in written[:at])
    ]


class _Walk:
    def __init__(self, code: Binary, table: Herd, dialect: Dialect, name_of: Callable[[int], str]) -> None:
        self._code, self._table, self._dialect, self._name_of = code, table, dialect, name_of
        #: Each with the place that it may branch to.
        self.lines: dict[_Place, list[tuple[str, _Place | None]]] = {}

    def visit(self, place: _Place, known: _Known) -> None:
        if place == _END or place in self.lines:
            return
        if len(self.lines) >= _MOST_INSTRUCTIONS:
            raise Untranslatable(f"a thread runs over {_MOST_INSTRUCTIONS} instructions")
        instruction = self._code.fetch(place[-1][1])
        known = known | {"pc": instruction.address, "rip": instruction.address + instruction.size}
        lines = self.lines[place] = list(self._translated(instruction, place, known))
        for _, target in reversed(lines):
            if target is not None:
                self.visit(target, known)

    def _translated(
        self, instruction: Instruction, place: _Place, known: _Known
    ) -> Iterator[tuple[str, _Place | None]]:
        jump, meaning, following = self._table.jump, instruction.meaning, self._after(place)
        targets = {"@return": self._after(place[:-1]) if place[:-1] else _END, "@skip": following}
        if meaning.target is not None:
            targets["@target"] = (*place[:-1], (place[-1][0], meaning.target))
        if instruction.text.startswith("(to "):  # from a routine's name to the library that has it
            yield jump, targets["@target"]
            return
        if instruction.address in self._code.externals:
            raise Untranslatable(f"the code calls `{instruction.text}`, whose instructions are not at hand")
        text = (
            re.sub(rf"#?{meaning.target:#x}\b", "@target", instruction.text)
            if meaning.target
            else instruction.text
        )
        for step in _rewritten(text, self._table.steps):
            if (call := re.fullmatch(self._table.call, step)) and (callee := self._value(call, known)):
                tail = (*place[:-1], (place[-1][0], callee))
                yield jump, (*place, (callee, callee)) if meaning.falls_through else tail
                return
            for line in _rewritten(self._folded(step, known, instruction), self._table.spelling):
                target = _TARGET.search(line)
                yield _TARGET.sub("@target", self._checked(line, instruction)), target and targets[target[0]]
        if meaning.falls_through:
            yield jump, following

    def _after(self, place: _Place) -> _Place:
        start, address = place[-1]
        return *place[:-1], (start, address + self._code.fetch(address).size)

    def _slot(self, name: str) -> int | str:
        register = self._dialect.register(name)
        return register[1].slot if register else name

    def _value(self, found: re.Match[str], known: Mapping[int | str, int], times: int = 1) -> int | None:
        groups = found.groupdict()
        base = known.get(self._slot(groups["base"])) if groups.get("base") else 0
        offset = int(re.sub(r"[ +#]", "", groups.get("offset") or "0"), 0) * times
        return None if base is None else base + (signed(offset, 32) if times > 1 else offset)

    def _folded(self, step: str, known: _Known, instruction: Instruction) -> str:
        """With a location's name for an address that is a constant. Empty if it only works one out."""
        for pattern, times in self._table.sums:
            if (found := re.fullmatch(pattern, step)) and (
                value := self._value(found, known, times)
            ) is not None:
                known[self._slot(found["to"])] = value
                return ""
        if (found := re.search(self._table.address, step)) and (address := self._value(found, known)):
            step = step.replace(found[0], self._table.named.format(self._name_of(address)))
        first, _, others = step.partition(" ")[2].partition(",")
        if any(self._slot(word) in known for word in _WORD.findall(others if first.isalnum() else step)):
            raise Untranslatable(
                f"herd7 has no stack or global to take the address of, as in `{instruction.text}`"
            )
        known.pop(self._slot(first), None)
        return step

    def _checked(self, line: str, instruction: Instruction) -> str:
        line = _NUMBER.sub(lambda found: str(int(found[0], 16)), line)
        is_known = any(re.fullmatch(pattern, line) for pattern in self._table.instructions)
        if not is_known or _TOO_LONG.search(line):
            raise Untranslatable(f"herd7 has nothing for `{instruction.text}`")
        if not self._table.renames:
            return line
        mnemonic, space, operands = line.partition(" ")
        return (
            mnemonic + space + _WORD.sub(lambda word: (self._dialect.register(word[0]) or word)[0], operands)
        )


def _rewritten(text: str, rewrites: Rewrites) -> list[str]:
    for pattern, replacement in rewrites:
        text = re.sub(pattern, replacement, text, flags=re.MULTILINE)
    return list(filter(None, text.splitlines()))
