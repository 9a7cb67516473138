"""Make IR valid again after an edit, so that a pass may delete any instruction or label."""

import re
from functools import lru_cache

from transforms.shrink.text.brackets import Span
from transforms.shrink.text.ir.reading import TERMINATORS, Block, Function, Module, named_types

_DEFINITION = re.compile(r'^define [^@\n]*(@(?:"[^"]*"|[^\s(]+)).*\{\n(?:(?!\}\n).*\n)*\}\n', re.MULTILINE)
_GLOBAL = re.compile(r'@(?:"[^"]*"|[-\w$.]+)')
_NO_PARAMETER = ("", "label", "metadata", "token", "void")


def mended(tokens: list[str]) -> str:
    text = "".join(tokens)
    types, seen, used = named_types(text), set[str](), set[str]()
    for name in _GLOBAL.findall(text):
        (used if name in seen else seen).add(name)
    return _DEFINITION.sub(lambda found: _function(found[0], types, found[1] in used), text)


def zero_of(written: str) -> str:
    return "0" if re.fullmatch(r"i\d+", written) else "null" if written.endswith(("*", "ptr")) else "undef"


@lru_cache(4096)
def _function(text: str, types: frozenset[str], is_called: bool) -> str:
    """A value that has lost its definition becomes a parameter, since a constant would be folded away."""
    code = Module(text, types)
    if not code.functions:
        return text
    code = Module(_with_sound_flow(code, code.functions[0]), types)
    function, tokens = code.functions[0], list(code.tokens)
    closer = code.pairs[function.name + 1]
    defined = {*code.words[function.name : closer], *map(code.result, function.lines)}
    defined |= {block.label for block in function.blocks}
    parameters = {}
    for line in function.lines:
        for at, written in code.operands(line):
            if code.words[at] in defined:
                continue
            if is_called or written in _NO_PARAMETER or code.words[closer - 1] == "...":
                tokens[at] = " undef"
            else:
                parameters[code.words[at]] = f"{written} {code.words[at]}"
    tokens[function.name + 2] = tokens[function.name + 2].lstrip()
    if parameters:
        tokens[closer] = (", " if closer > function.name + 2 else "") + ", ".join(parameters.values()) + ")"
    return "".join(tokens)


def _with_sound_flow(code: Module, function: Function) -> str:
    """A block with no terminator goes on to the next, one that is not reached goes, and phis follow suit."""
    returned = code.text(*code.returned(function))
    leave = "ret void" if returned == "void" else f"ret {returned} {zero_of(returned)}"
    blocks = function.blocks or [Block("", 0, [])]
    bodies: dict[str, list[Span]] = {}
    endings: dict[str, str] = {}
    successors: dict[str, list[str]] = {}
    for block, following in zip(blocks, [*(each.label for each in blocks[1:]), ""], strict=True):
        last = next((line for line in block.lines if code.opcode(line) in TERMINATORS), None)
        bodies[block.label] = block.lines[: block.lines.index(last)] if last else block.lines
        if last:
            ending, successors[block.label] = code.text(*last), code.successors(last)
        else:
            ending, successors[block.label] = (
                (f"br label {following}", [following]) if following else (leave, [])
            )
        returns_another = ending.startswith("ret ") and not re.match(
            rf"ret {re.escape(returned)}( |,|$)", ending
        )
        endings[block.label] = leave if returns_another else ending
    predecessors: dict[str, list[str]] = {blocks[0].label: []}
    waiting = [blocks[0].label]
    for label in waiting:
        for each in successors.get(label, ()):
            waiting += [] if each in predecessors else [each]
            predecessors.setdefault(each, []).append(label)
    lines = [code.text(*function.header)]
    for label in (block.label for block in blocks if block.label in predecessors):
        body = [
            _phi(code, line, predecessors[label]) if code.opcode(line) == "phi" else code.text(*line)
            for line in bodies[label]
        ]
        is_named = predecessors[label] or any(code.opcode(line) == "phi" for line in function.lines)
        lines += [f"{label[1:]}:"] if label and is_named else []
        lines += [f"  {line}" for line in (*body, endings[label]) if line]
    return "\n".join([*lines, "}\n"])


def _phi(code: Module, line: Span, predecessors: list[str]) -> str:
    """A new predecessor takes the value of one that has gone."""
    entries = [at for at in code.outer(*line) if code.words[at] == "[" and code.word(at + 2) != "x"]
    values = {code.word(code.after(at) - 2): code.text(at + 1, code.after(at) - 3) for at in entries}
    if not entries or not predecessors:
        return ""
    spare = [value for label, value in values.items() if label not in predecessors]
    for label in predecessors:
        values[label] = values.get(label) or (spare.pop() if spare else "undef")
    # The order of the entries is kept, as a failure may depend on it.
    listed = (f"[ {values[label]}, {label} ]" for label in sorted(predecessors, key=list(values).index))
    return f"{code.text(line[0], entries[0])} {', '.join(listed)}"
