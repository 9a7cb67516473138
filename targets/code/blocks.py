"""Cut a function into blocks, and order them so that only a loop jumps backward."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass

from litmus.oracle.flow import Loop
from targets.isa.base import Instruction


@dataclass(frozen=True)
class Function:
    """A block's position is its index. The first is the entry."""

    blocks: Sequence[Sequence[Instruction]]
    positions: Mapping[int, int]  # by address
    loops: Mapping[int, Loop]


def function_at(
    entry: int,
    fetch: Callable[[int], Instruction],
    jumps: Mapping[int, Iterable[int]],
    describe: Callable[[int], str],
) -> Function:
    """All the code that ``entry`` reaches without a call. ``jumps`` has the targets of indirect jumps."""
    instructions: dict[int, Instruction] = {}
    #: For each instruction that does not simply go on to the next.
    following: dict[int, list[int]] = {}
    starts, pending = {entry}, [entry]
    while pending:
        address = pending.pop()
        while address not in instructions:
            _, size, _, meaning = instructions[address] = fetch(address)
            if meaning.target is None and meaning.falls_through and address not in jumps:
                address += size
                continue
            targets = sorted(jumps.get(address, ())) if meaning.target is None else [meaning.target]
            onward = following[address] = [address + size, *targets] if meaning.falls_through else targets
            pending += onward
            starts.update(onward)
    blocks: dict[int, list[Instruction]] = {}
    edges: dict[int, list[int]] = {}
    for start in starts:
        block = blocks[start] = [last := instructions[start]]
        while last.address not in following and last.address + last.size not in starts:
            block.append(last := instructions[last.address + last.size])
        edges[start] = following.get(last.address, [last.address + last.size])
    order: list[int] = []
    ends: dict[int, int] = {}
    _place([entry], edges, starts, order, ends)
    return Function(
        [blocks[start] for start in order],
        {start: n for n, start in enumerate(order)},
        {position: Loop(last, describe(order[position])) for position, last in ends.items()},
    )


def _place(
    roots: Iterable[int],
    edges: Mapping[int, list[int]],
    inside: set[int],
    order: list[int],
    ends: dict[int, int],
) -> None:
    """Bourdoncle's weak topological order: each loop's blocks stand together, its head first.

    It adds the blocks to ``order``, and each loop's first and last position to ``ends``.
    """
    for head, *body in reversed(_Components(roots, edges, inside).found):
        position = len(order)
        order.append(head)
        if body or head in edges[head]:
            _place(edges[head], edges, set(body), order, ends)
            # A turn ends with the last block, even if an inner loop jumps back from before it.
            ends[position] = len(order) - 1


class _Components:
    """Tarjan's strongly connected components, the last to run first. Each starts where it was entered."""

    def __init__(self, roots: Iterable[int], edges: Mapping[int, list[int]], inside: set[int]) -> None:
        self.found: list[list[int]] = []
        self._edges, self._inside = edges, inside
        self._stack: list[int] = []
        self._lowest: dict[int, int] = {}
        for root in roots:
            if root in inside and root not in self._lowest:
                self._visit(root)

    def _visit(self, block: int) -> None:
        stack, lowest = self._stack, self._lowest
        depth = lowest[block] = len(stack)
        stack.append(block)
        for target in reversed(self._edges[block]):
            if target in self._inside:
                if target not in lowest:
                    self._visit(target)
                lowest[block] = min(lowest[block], lowest[target])
        if lowest[block] == depth:
            self.found.append(stack[depth:])
            lowest.update(dict.fromkeys(stack[depth:], len(self._inside)))
            del stack[depth:]
