"""Every candidate execution of one shape, as the inputs of a circuit."""

from collections import defaultdict
from collections.abc import Iterator
from itertools import accumulate, combinations, pairwise, permutations, product

from litmus.atomics import Order
from litmus.generator.circuit import FALSE, TRUE, Circuit, Literal, Matrix
from litmus.generator.execution import NONE, Access, Event, Execution, Shape, acquires, order_with, releases

Clause = list[Literal]
#: In place of the slot that a read takes its value from.
INITIAL = -1


class Candidates:
    """Each event has a slot, numbered along the threads. ``rules`` hold of exactly the candidates."""

    def __init__(self, circuit: Circuit, shape: Shape) -> None:
        self._circuit = circuit
        ends = list(accumulate(shape))
        self._threads = [range(end - length, end) for end, length in zip(ends, shape, strict=True)]
        self._slots = slots = range(ends[-1])
        # A slot that neither reads nor writes is a fence.
        self._reads, self._writes, self._acquires, self._releases, self._seq_cst = (
            [circuit.input() for _ in slots] for _ in range(5)
        )
        self._fence = [circuit.both(-self._reads[a], -self._writes[a]) for a in slots]
        self._same = {(a, a): -self._fence[a] for a in slots}
        for a, b in combinations(slots, 2):
            self._same[a, b] = self._same[b, a] = circuit.input()
        self._co = {pair: circuit.input() for pair in permutations(slots, 2)}
        self._rf = {(a, b): circuit.input() for a in (INITIAL, *slots) for b in slots if a != b}

    def rules(self) -> Iterator[Clause]:
        reads, writes, same, co, rf = self._reads, self._writes, self._same, self._co, self._rf
        for a in self._slots:
            acquire, release, seq_cst = self._acquires[a], self._releases[a], self._seq_cst[a]
            yield [-acquire, reads[a], -writes[a]]
            yield [-release, writes[a], -reads[a]]
            yield [reads[a], writes[a], acquire, release]
            yield from ([-seq_cst, -reads[a], acquire], [-seq_cst, writes[a], acquire])
            yield from ([-seq_cst, -writes[a], release], [-seq_cst, reads[a], release])
            sources = [wire for (_, reader), wire in rf.items() if reader == a]
            yield [-reads[a], *sources]
            yield from ([-wire, reads[a]] for wire in sources)
            yield from ([-one, -other] for one, other in combinations(sources, 2))
        for a, b in permutations(self._slots, 2):
            yield [-same[a, b], reads[a], writes[a]]
            yield from ([-rf[a, b], needed] for needed in (writes[a], same[a, b]))
            yield from ([-co[a, b], needed] for needed in (writes[a], writes[b], same[a, b], -co[b, a]))
            yield [-same[a, b], -writes[a], -writes[b], co[a, b], co[b, a]]
        for a, b, c in permutations(self._slots, 3):
            yield [-same[a, b], -same[b, c], same[a, c]]
            yield [-co[a, b], -co[b, c], co[a, c]]

    def symmetry(self) -> Iterator[Clause]:
        """Of the ways to order threads of one length, these keep those that are sorted by their accesses."""
        for one, other in pairwise(self._threads):
            equal = TRUE if len(one) == len(other) else FALSE
            for (a, b), wires in product(zip(one, other, strict=False), (self._reads, self._writes)):
                yield [-equal, -wires[a], wires[b]]
                equal = self._circuit.both(equal, self._circuit.either(wires[a], -wires[b]))

    def base(self) -> dict[str, Matrix]:
        """The base terms.

        Slot ``a`` has three nodes: ``3a``, the initial write of its location if it is the first slot there;
        ``3a + 1``, its read or fence; and ``3a + 2``, its write.
        """
        both, every = self._circuit.both, self._circuit.all
        slots = self._slots
        base: defaultdict[str, Matrix] = defaultdict(dict)
        present: dict[int, Literal] = {}
        accesses: dict[int, Literal] = {}
        for a in slots:
            initial, read, write = 3 * a, 3 * a + 1, 3 * a + 2
            reads, writes, update = self._reads[a], self._writes[a], both(self._reads[a], self._writes[a])
            first = every([self._same[a, a], *(-self._same[b, a] for b in slots if b < a)])
            present |= {read: self._circuit.either(reads, -writes), write: writes}
            accesses |= {initial: first, read: reads, write: writes}
            for name in ("_", "W", "IW", "NA"):
                base[name][initial, initial] = first
            base["R"][read, read], base["F"][read, read], base["W"][write, write] = (
                reads,
                self._fence[a],
                writes,
            )
            base["rmw"][read, write] = base["amo"][read, write] = update
            base["si"][read, write] = base["si"][write, read] = update
            for node in (read, write):
                base["RMW"][node, node] = update
                base["_"][node, node] = base["A"][node, node] = base["si"][node, node] = present[node]
                for order, wire in self._orders(a).items():
                    base[order.tag][node, node] = both(present[node], wire)
        for thread in self._threads:
            for x, y in product([node for node in present if node // 3 in thread], repeat=2):
                base["int"][x, y] = both(present[x], present[y])
                if x < y:
                    base["po"][x, y] = base["int"][x, y]
        for x, y in product(accesses, repeat=2):
            # Only the first slot at a location has an initial write.
            if not ((x % 3 == 0 and y < x) or (y % 3 == 0 and x < y)):
                base["loc"][x, y] = every([accesses[x], accesses[y], self._same[x // 3, y // 3]])
        for a, b in product(slots, repeat=2):
            if a <= b:
                base["co"][3 * a, 3 * b + 2] = base["loc"][3 * a, 3 * b + 2]
                base["rf"][3 * a, 3 * b + 1] = both(base["loc"][3 * a, 3 * b + 1], self._rf[INITIAL, b])
            if a != b:
                base["co"][3 * a + 2, 3 * b + 2] = self._co[a, b]
                base["rf"][3 * a + 2, 3 * b + 1] = self._rf[a, b]
        return base

    def _orders(self, a: int) -> dict[Order, Literal]:
        acquire, release, seq_cst = self._acquires[a], self._releases[a], self._seq_cst[a]
        return {Order.SEQ_CST: seq_cst} | {
            order_with(x > 0, y > 0): self._circuit.all([x * acquire, y * release, -seq_cst])
            for x, y in product((1, -1), repeat=2)
        }

    def execution(self, true: set[Literal]) -> Execution:
        """The candidate in which exactly these inputs are true."""
        slots = self._slots
        value = {INITIAL: 0} | {a: 1 + sum(self._co.get((b, a)) in true for b in slots) for a in slots}

        def event(a: int) -> Event:
            reads, writes = self._reads[a] in true, self._writes[a] in true
            order = order_with(self._acquires[a] in true, self._releases[a] in true)
            return Event(
                ((Access.FENCE, Access.STORE), (Access.LOAD, Access.UPDATE))[reads][writes],
                next(b for b in slots if b == a or self._same[a, b] in true) if reads or writes else NONE,
                next((value[b] for b in value if self._rf.get((b, a)) in true), NONE),
                value[a] if writes else NONE,
                Order.SEQ_CST if self._seq_cst[a] in true else order,
            )

        return tuple(tuple(map(event, thread)) for thread in self._threads)

    def excluding(self, pattern: Execution) -> Iterator[Clause]:
        """Clauses that rule out every candidate which some reductions turn into the pattern."""
        events = [event for thread in pattern for event in thread]
        unary: list[tuple[list[Literal], int, int]] = []
        binary: list[tuple[dict[tuple[int, int], Literal], int, int, int]] = []
        first_at: dict[int, int] = {}
        writer = {(e.location, e.written): i for i, e in enumerate(events) if e.written != NONE}
        for i, (access, location, read, written, order) in enumerate(events):
            if access is Access.FENCE:
                unary += [(self._reads, i, -1), (self._writes, i, -1)]
            elif location in first_at:
                binary.append((self._same, first_at[location], i, 1))
            else:
                binary += [(self._same, other, i, -1) for other in first_at.values()]
                first_at[location] = i
            if read != NONE:
                binary.append((self._rf, writer.get((location, read), INITIAL), i, 1))
            elif access in (Access.LOAD, Access.UPDATE):
                unary.append((self._reads, i, 1))
            if written > 1:
                binary.append((self._co, writer[location, written - 1], i, 1))
            if written != NONE:
                unary.append((self._writes, i, 1))
            if order is Order.SEQ_CST:
                unary.append((self._seq_cst, i, 1))
            else:
                unary += [(self._acquires, i, 1)] * acquires(order) + [(self._releases, i, 1)] * releases(
                    order
                )
        for threads in permutations(self._threads, len(pattern)):
            for choice in product(*map(combinations, threads, map(len, pattern))):
                slot = [*(a for part in choice for a in part), INITIAL]
                yield [
                    *(-sign * wires[slot[i]] for wires, i, sign in unary),
                    *(-sign * table[slot[i], slot[j]] for table, i, j, sign in binary),
                ]
