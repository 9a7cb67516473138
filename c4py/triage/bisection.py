"""Find the first bad compiler of a list."""

import functools
from collections.abc import Callable

from isolate.blame import Answer

#: A list of releases may hold a fix as well as the fault, so a short one is tried whole.
_TRIED_WHOLE = 8


def first_bad(count: int, ask: Callable[[int], Answer]) -> int | None:
    """The first position that is bad. A long list that ends badly is taken to turn bad once."""
    ask = functools.cache(ask)
    left = list(range(count))
    if count <= _TRIED_WHOLE:
        return min((at for at in left if ask(at) is Answer.BAD), default=None)
    if ask(left[-1]) is not Answer.BAD:
        return next((at for at in left if ask(at) is Answer.BAD), None)
    while len(left) > 1:
        middle = (len(left) - 1) // 2
        match ask(left[middle]):
            case Answer.BAD:
                left = left[: middle + 1]
            case Answer.GOOD:
                left = left[middle + 1 :]
            case Answer.UNKNOWN:
                del left[middle]
    return left[0]
