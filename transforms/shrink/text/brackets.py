"""Tokens whose brackets are paired, which is all the structure that C and IR have in common."""

from collections.abc import Collection, Iterator, Sequence

from transforms.shrink.text.search import Edit, Splice

Span = tuple[int, int]
CLOSERS = {"(": ")", "[": "]", "{": "}", "<": ">"}


class Bracketed:
    """``angles`` are the positions at which a ``<`` may be a bracket."""

    def __init__(self, words: Sequence[str], angles: Collection[int]) -> None:
        self.words = words
        pairs, opened = {}, list[int]()
        for at, word in enumerate(words):
            if word in CLOSERS:
                if word != "<" or at in angles:
                    opened.append(at)
            elif word[-1] in ")]};>" and len(word.strip()) == 1:
                while word[-1] != ">" and opened and words[opened[-1]] == "<":
                    opened.pop()
                if opened and word[-1] == CLOSERS[words[opened[-1]]]:
                    pairs[opened.pop()] = at
        #: From each opening bracket to its closing one, the outer ones first.
        self.pairs = dict(sorted(pairs.items()))
        self.openers = {closer: opener for opener, closer in pairs.items()}

    def word(self, at: int) -> str:
        return self.words[at] if 0 <= at < len(self.words) else ""

    def after(self, at: int) -> int:
        """The position after this token, or after all that it brackets."""
        return self.pairs.get(at, at) + 1

    def outer(self, start: int, end: int) -> Iterator[int]:
        """The positions that are in no bracket."""
        while start < end:
            yield start
            start = self.after(start)

    def elements(self, opener: int) -> list[Span]:
        """Those of a bracketed list."""
        end = self.pairs[opener]
        commas = [at for at in self.outer(opener + 1, end) if self.words[at] == ","]
        return between(opener + 1, commas, end) if opener + 1 < end else []


def between(start: int, separators: Sequence[int], end: int) -> list[Span]:
    return list(zip([start, *(at + 1 for at in separators)], [*separators, end], strict=True))


def without(parts: Sequence[Span], index: int) -> Splice:
    """Deletes one of the parts, with a separator."""
    start, end = parts[index]
    return Splice(start - 1, end) if index else Splice(start, end + (len(parts) > 1))


def each_element(code: Bracketed, opener: int) -> Iterator[Edit]:
    parts = code.elements(opener)
    return ([without(parts, index)] for index in reversed(range(len(parts))))
