"""Cut a text to a number of bytes."""

from itertools import zip_longest

from isolate.llm.chat import size_of

#: Starts each line of a function that the evidence points to.
MARK = ">>"
_GAP = "..."
_MARKS = (MARK, "-", "+")  # also the two sides of a diff, which take turns


def clip(text: str, size: int) -> str:
    """At most ``size`` bytes, with a mark where it was cut."""
    data, mark = text.encode(errors="replace"), "\n[cut]"
    if len(data) <= size:
        return text
    return data[: size - len(mark)].decode(errors="ignore") + mark if size > len(mark) else ""


def around_marks(text: str, size: int) -> str:
    """The first line, the marked ones, and as many of their neighbours as fit."""
    lines = text.split("\n")
    kinds = ([at for at, line in enumerate(lines) if line.startswith(mark)] for mark in _MARKS)
    marked = [at for turn in zip_longest(*kinds) for at in turn if at is not None]
    if size_of(text) <= size or not marked:
        return clip(text, size)
    nearest_first = (at + side * step for step in range(len(lines)) for at in marked for side in (-1, 1))
    kept, left = {0}, size - size_of(f"{lines[0]}\n{_GAP}")
    for at in nearest_first:
        if 0 <= at < len(lines) and at not in kept:
            left -= size_of(f"{lines[at]}\n" if kept & {at - 1, at + 1} else f"{lines[at]}\n{_GAP}\n")
            if left < 0:
                break
            kept.add(at)
    shown = (line if at in kept else _GAP for at, line in enumerate(lines) if kept & {at - 1, at})
    return clip("\n".join(shown), size)
