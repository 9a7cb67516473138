"""Edits of LLVM IR. What one breaks in a function, `mending` puts right."""

import re
from collections.abc import Iterator
from itertools import pairwise

from transforms.shrink.text.brackets import Span, each_element, without
from transforms.shrink.text.ir.mending import zero_of
from transforms.shrink.text.ir.reading import TERMINATORS, Function, Module
from transforms.shrink.text.search import Edit, Splice, short_names

#: Words that cannot be left out, besides types and opcodes.
_NEEDED = re.compile(
    r"x|to|unwind|call|asm|global|constant|external|type|opaque|triple|datalayout|any|alias|personality|cleanup"
    r"|catch|null|undef|poison|zeroinitializer|true|false|[usof]?(eq|ne|[lg][te])|ord|uno|vscale|getelementptr"
    r"|bitcast|ptrtoint|inttoptr|monotonic|acquire|release|acq_rel|seq_cst|unordered|atomic|align"
)
_NEEDED_FIELD = re.compile(r"language|file|filename|directory|scope|unit|tag|var|expr|baseType|types")


def delete_unreferenced(code: Module) -> Iterator[Edit]:
    """Declarations, variables, types, attributes and metadata that no function reaches."""
    lines = {_defined(code, line): line for line in code.globals if _defined(code, line)}
    waiting = [(function.header[0], function.end) for function in code.functions]
    waiting += [line for line in code.globals if not _defined(code, line)]
    for start, end in waiting:
        for word in code.words[start:end]:
            # A comdat goes by the name of its function.
            names = (word, "$" + word[1:]) if word[0] == "@" and "$" + word[1:] in lines else (word,)
            waiting += [lines.pop(name) for name in names if name in lines]
    yield [Splice(*line) for line in lines.values()]


def _defined(code: Module, line: Span) -> str:
    first = code.words[line[0]]
    if first == "declare":
        return next((word for word in code.words[line[0] : line[1]] if word[0] == "@"), "")
    is_named_metadata = first[0] == "!" and not first[1:].isdigit()
    if first == "attributes":
        return code.words[line[0] + 1]
    return first if first[0] in "@%!$" and not is_named_metadata else ""


def delete_bodies(code: Module) -> Iterator[Edit]:
    for function in reversed(code.functions):
        declared = code.text(code.returned(function)[0], code.after(function.name + 1))
        yield [Splice(function.header[0], function.end, f"declare {declared}\n")]


def delete_globals(code: Module) -> Iterator[Edit]:
    """The target stays, or else the failure would depend on the host."""
    for line in reversed(code.globals):
        name = _defined(code, line)
        if code.word(line[0] + 1) != "triple" and len(code.places.get(name, ())) < 2:
            yield [Splice(*line)]
        elif kind := next((at for at in range(*line) if code.words[at] in ("global", "constant")), 0):
            declared = code.text(kind, code.type_end(kind + 1))
            yield [Splice(line[0] + 2, line[1], f" external {declared}\n")]


def delete_decoration(code: Module) -> Iterator[Edit]:
    """All uses of a kind of metadata, of an attribute or of a flag at once."""
    edits: dict[str, list[Splice]] = {}
    headers = [function.header for function in code.functions]
    for line in (*code.globals, *headers, *(line for each in code.functions for line in each.lines)):
        first, opcode = code.words[line[0]], code.opcode(line)
        if first.startswith("#dbg_") or (first != "declare" and "@llvm.dbg." in code.text(*line)):
            edits.setdefault("!dbg", []).append(Splice(*line))
        elif first[0] != "!":
            for at in range(line[0] + 1, line[1]):
                if (code.words[at] != opcode or first[0] == "@") and (
                    end := _decoration_end(code, at, first)
                ):
                    start = at - (code.words[at - 1] == ",")
                    edits.setdefault(code.words[at], []).append(Splice(start, end))
    return iter(edits.values())


def _decoration_end(code: Module, at: int, first: str) -> int | None:
    word, following = code.words[at], code.word(at + 1)
    if word in ("align", "section") or (word[0] == "!" and following[:1] == "!" and word[1:2].isalpha()):
        return at + 2
    if word[0] == "#" and first != "attributes":
        return at + 1
    if word[0] == '"' and first == "attributes":
        return at + (3 if following == "=" else 1)
    if word.isidentifier() and not _NEEDED.fullmatch(word) and code.type_end(at) == at:
        return code.after(at + 1) if following == "(" else at + (3 if following == "=" else 1)
    return None


def delete_instructions(code: Module) -> Iterator[Edit]:
    for function in reversed(code.functions):
        yield from (
            [Splice(*line)] for line in reversed(function.lines) if code.opcode(line) not in TERMINATORS
        )


def delete_branches(code: Module) -> Iterator[Edit]:
    for function in reversed(code.functions):
        yield from ([Splice(*line)] for line in reversed(function.lines) if len(code.successors(line)) > 1)


def join_blocks(code: Module) -> Iterator[Edit]:
    """A block that only its neighbour branches to joins it, and one that only branches is passed by."""
    for function in code.functions:
        targets = _targets(code, function)
        for block, following in reversed(list(pairwise(function.blocks))):
            last = block.lines[-1]
            if code.successors(last) == [following.label] and len(targets[following.label]) == 1:
                yield [Splice(last[0], following.lines[0][0])]
            elif len(following.lines) == 1 and len(onward := code.successors(following.lines[0])) == 1:
                yield [Splice(at, at + 1, f" {onward[0]}") for at in targets.get(following.label, ())]


def _targets(code: Module, function: Function) -> dict[str, list[int]]:
    found: dict[str, list[int]] = {}
    for at in range(function.header[1], function.end):
        if code.words[at - 1] == "label":
            found.setdefault(code.words[at], []).append(at)
    return found


def choose_branches(code: Module) -> Iterator[Edit]:
    for line in (line for function in code.functions for line in function.lines):
        if successors := code.successors(line):
            yield [Splice(*line, "ret void\n")]
        if len(successors) > 1:
            yield from ([Splice(*line, f"br label {each}\n")] for each in dict.fromkeys(successors))
        if code.opcode(line) == "switch":
            cases = [at for at in range(*line) if code.words[at] == "label"][1:]
            yield from ([Splice(at - 3, at + 2)] for at in cases)


def return_early(code: Module) -> Iterator[Edit]:
    """A function returns nothing, or an earlier value, which keeps that alive without its users."""
    for function in code.functions:
        header = (function.header[0], function.name)
        yield [Splice(*header, "define void")]
        types = _types(code, function)
        for line in function.lines:
            if written := types.get(name := code.result(line)):
                yield [
                    Splice(*header, f"define {written}"),
                    Splice(line[1] - 1, line[1], f"\nret {written} {name}\n"),
                ]


def _types(code: Module, function: Function) -> dict[str, str]:
    """Of the values that are used."""
    used = (operand for line in function.lines for operand in code.operands(line))
    return {code.words[at]: written for at, written in used if written != "label"}


def replace_values(code: Module) -> Iterator[Edit]:
    """By an operand of the same type, by the parameter before, or by a constant."""
    for function in code.functions:
        types, uses = _types(code, function), dict[str, list[int]]()
        for at, _ in (operand for line in function.lines for operand in code.operands(line)):
            uses.setdefault(code.words[at], []).append(at)
        parameters = code.elements(function.name + 1)
        names = [code.words[end - 1] for _, end in parameters]
        choices = [
            (code.result(line), Splice(*line), [code.words[at] for at, _ in code.operands(line)])
            for line in function.lines
        ]
        choices += [(name, without(parameters, at), names[:at]) for at, name in enumerate(names)]
        for name, deletion, others in reversed(choices):
            if name in types:
                alike = [other for other in others if other != name and types.get(other) == types[name]]
                for text in (zero_of(types[name]), *alike[-2:]):
                    yield [deletion, *(Splice(at, at + 1, f" {text}") for at in uses[name])]


def delete_parameters(code: Module) -> Iterator[Edit]:
    """With the argument in every call."""
    for name, places in code.places.items():
        if name[0] == "@" and not name.startswith("@llvm."):
            lists = [
                code.elements(at + 1) for at in places if code.word(at + 1) == "(" and at + 1 in code.pairs
            ]
            for index in reversed(range(min(map(len, lists), default=0))):
                uses = (code.places[code.words[parts[index][1] - 1]] for parts in lists)
                if len(lists) > 1 or not _is_used(code, places[0], next(uses)):
                    yield [without(parts, index) for parts in lists]


def _is_used(code: Module, name: int, places: list[int]) -> bool:
    function = next((each for each in code.functions if each.name == name), None)
    return function is not None and any(function.header[1] <= at < function.end for at in places)


def delete_debug_fields(code: Module) -> Iterator[Edit]:
    """Each field of each kind of node at once. A field that cannot go loses its text."""
    edits: dict[tuple[str, str], list[Splice]] = {}
    for opener in code.pairs:
        if (node := code.word(opener - 1)).startswith("!DI"):
            parts = [part for part in code.elements(opener) if code.word(part[0] + 1) == ":"]
            kept = [part for part in parts if _NEEDED_FIELD.fullmatch(code.words[part[0]])]
            for start, end in parts:
                if (start, end) not in kept:
                    precedes = not kept or start < kept[0][0]
                    splice = (
                        Splice(start, end + (code.words[end] == ",")) if precedes else Splice(start - 1, end)
                    )
                elif code.words[end - 1][0] == '"':
                    splice = Splice(end - 1, end, ' "a"')
                else:
                    continue
                edits.setdefault((node, code.words[start]), []).append(splice)
    return iter(edits.values())


def delete_elements(code: Module) -> Iterator[Edit]:
    """Of lists of metadata, and of types."""
    for start, end in code.globals:
        if code.words[start][0] in "!%":
            yield from (
                edit
                for at in range(start, end)
                if at in code.pairs and code.words[at] == "{"
                for edit in each_element(code, at)
            )


def shorten_names(code: Module) -> Iterator[Edit]:
    def renamed(at: int, name: str) -> Splice:
        sigil = "" if code.is_label(at) else code.words[at][0]
        return Splice(at, at + 1, code.tokens[at].replace(code.words[at], sigil + name))

    for function in code.functions:
        local: dict[str, list[int]] = {}
        for at in range(function.name, function.end):
            if code.is_local(at) or code.is_label(at):
                local.setdefault(code.words[at].removeprefix("%"), []).append(at)
        fresh = (name for name in short_names() if f"%{name}" not in code.types)
        yield [
            renamed(at, name) for places, name in zip(local.values(), fresh, strict=False) for at in places
        ]
    fresh = (name for name in short_names() if code.places.keys().isdisjoint([f"@{name}", f"%{name}"]))
    for word, places in code.places.items():
        if (word[0] == "@" and not word.startswith("@llvm.")) or word in code.types:
            name = next(fresh)
            yield [renamed(at, name) for at in places]
