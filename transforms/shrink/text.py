"""Shrink C as text, which needs no parser and so takes any file that a compiler does."""

import re
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from itertools import compress, count, islice

from transforms.shrink.structure import runs

_TOKEN = re.compile(
    r"""/\*.*?\*/|//[^\n]*|^[ \t]*\#(?:\\\n|[^\n])*"""
    r"""|(?:u8|[LuU])?(?:"(?:\\.|[^"\\\n])*"|'(?:\\.|[^'\\\n])*')"""
    r"|\.?\d(?:[eEpP][+-]|[\w.])*|[\w$]+|\.\.\.|<<=?|>>=?|->|\+\+|--|&&|\|\||::|[-+*/%&|^!=<>]=|\S",
    re.DOTALL | re.MULTILINE,
)
_CLOSERS = {"(": ")", "[": "]", "{": "}"}
_UNEMITTED = re.compile(r"static|(__)?inline(__)?")
_LONGEST_RUN = 4
_LONGEST_KEYWORD = len("continue")

Tokens = list[str]


def shrink_text(
    source: str, fails: Callable[[Sequence[str]], Sequence[bool]], width: int = 1
) -> Iterator[str]:
    """Ever shorter sources that fail. ``fails`` gets ``width`` at a time at most."""
    best = [token.strip() for token in _TOKEN.findall(source) if not token.startswith(("/*", "//"))]
    if not fails([_text(best)])[0]:
        return
    yield _text(best)
    tried = {hash(tuple(best))}
    stage = 0
    while stage < len(_PASSES):
        before, done = best, 0
        while True:
            candidates = (
                (position, each)
                for position, each in islice(enumerate(_PASSES[stage](best)), done, None)
                if _size(each) < _size(best) and hash(tuple(each)) not in tried
            )
            good: list[tuple[int, Tokens]] = []
            while not good and (batch := list(islice(candidates, width))):
                answers = fails([_text(each) for _, each in batch])
                tried.update(
                    hash(tuple(each)) for (_, each), bad in zip(batch, answers, strict=True) if not bad
                )
                good = list(compress(batch, answers))
            if not good:
                break
            done, best = good[0]
            yield _text(best)
        stage = stage + 1 if best is before else 0


def _size(tokens: Tokens) -> tuple[int, int]:
    return len(tokens), sum(map(len, tokens))


def _text(tokens: Tokens) -> str:
    """A statement a line."""
    lines, line, depth, open_parentheses = [], "", 0, 0
    for before, token in zip(["", *tokens], tokens, strict=False):
        open_parentheses += (token == "(") - (token == ")")
        if token.startswith("#"):
            lines += [line, token]
            line = ""
            continue
        depth -= token == "}"
        tight = (
            token in (";", ",", ")", "[", "]")
            or before in ("(", "[")
            or (token == "(" and before.isidentifier())
        )
        line += ("" if tight else " ") + token if line else "  " * depth + token
        depth += token == "{"
        if token in ("{", "}", ";") and open_parentheses <= 0:
            lines.append(line)
            line = ""
    return re.sub(r"(?m)^( *\})\n *;$", r"\1;", "".join(f"{each}\n" for each in (*lines, line) if each))


def _pairs(tokens: Tokens) -> dict[int, int]:
    """From each opening bracket to its closing one, the outer ones first."""
    found, opened = {}, []
    for at, token in enumerate(tokens):
        if token in _CLOSERS:
            opened.append(at)
        elif opened and token == _CLOSERS[tokens[opened[-1]]]:
            found[opened.pop()] = at
    return dict(sorted(found.items()))


def _keep_needed(tokens: Tokens) -> Iterator[Tokens]:
    """One function, or all, with what they name. Most of a preprocessed file is headers that nothing uses."""
    items = [tokens[start:end] for start, end in _items(tokens, _pairs(tokens), 0, len(tokens))]
    # With no parser, a name belongs to the item that has it first, and to those that give it a body.
    owners: dict[str, list[int]] = {}
    for at, item in enumerate(items):
        for name in filter(str.isidentifier, item):
            owners.setdefault(name, [at])
        for name in item[: item.index("{")] if "{" in item else ():
            if name.isidentifier() and _defines(item, name):
                owners[name].append(at)
    bodies = [at for at, item in enumerate(items) if item[-1] == "}"]
    exported = [at for at in bodies if not any(_UNEMITTED.fullmatch(token) for token in items[at][:4])]
    for roots in (exported, *([at] for at in reversed(exported))):
        kept, waiting = set(roots), list(roots)
        while waiting:
            needed = {at for name in items[waiting.pop()] for at in owners.get(name, ())} - kept
            kept |= needed
            waiting += needed
        yield [token for at, item in enumerate(items) if at in kept or item[0][0] == "#" for token in item]


def _defines(item: Tokens, name: str) -> bool:
    """As a function, a tag or a variable with an initialiser. ``item`` has a brace after the name."""
    return not name.startswith("__attribute") and item[item.index(name) + 1] in ("(", "{", "=", "[")


def _delete_items(tokens: Tokens) -> Iterator[Tokens]:
    """Runs of declarations and statements, the longest first. A use goes before what it uses."""
    pairs = _pairs(tokens)
    blocks = [(0, len(tokens)), *((start + 1, end) for start, end in pairs.items() if tokens[start] == "{")]
    spans = [run for start, end in blocks for run in runs(_items(tokens, pairs, start, end))]
    for run in sorted(spans, key=lambda run: (-len(run), -run[0][0])):
        yield tokens[: run[0][0]] + tokens[run[-1][1] :]


def _items(tokens: Tokens, pairs: dict[int, int], start: int, end: int) -> list[tuple[int, int]]:
    items, at = [], start
    while at < end:
        is_body = tokens[at] == "{" and (at == start or tokens[at - 1] in (")", "else"))
        at = pairs.get(at, at) + 1
        if is_body or at >= end or tokens[at - 1] == ";" or tokens[at - 1].startswith("#"):
            items.append((start, at))
            start = at
    return items


def _open_brackets(tokens: Tokens) -> Iterator[Tokens]:
    """A bracketed part goes, with the word before it or without, or loses its contents or its brackets."""
    for start, end in _pairs(tokens).items():
        head, inside, tail = tokens[:start], tokens[start + 1 : end], tokens[end + 1 :]
        yield head[:-1] + tail
        yield head + tail
        yield [*head, tokens[start], tokens[end], *tail]
        yield [*head, ";" if tokens[start] == "{" else "0", *tail]
        yield head + inside + tail


def _delete_tokens(tokens: Tokens) -> Iterator[Tokens]:
    for start in range(len(tokens)):
        for length in range(_LONGEST_RUN, 0, -1):
            run = Counter(tokens[start : start + length])
            if all(run[opener] == run[closer] for opener, closer in _CLOSERS.items()):
                yield tokens[:start] + tokens[start + length :]


def _shorten_names(tokens: Tokens) -> Iterator[Tokens]:
    taken = set(tokens)
    short = next(name for name in (f"v{number}" for number in count()) if name not in taken)
    for name in dict.fromkeys(tokens):
        if name.isidentifier() and len(name) > _LONGEST_KEYWORD:
            yield [short if token == name else token for token in tokens]


_PASSES = (_keep_needed, _delete_items, _open_brackets, _delete_tokens, _shorten_names)
