"""The memory that threads share, as cells of a graph."""

from collections.abc import Sequence

from litmus.data_layout import ByteOrder
from litmus.oracle.c.objects import Object, Objects, shape
from litmus.oracle.c.usage import Usage
from litmus.oracle.graph import Graph
from litmus.oracle.values import ZERO, Node, Op
from litmus.types import Int

#: What allocated memory holds until it is written.
INDETERMINATE = 0x5D << 120


class Shared:
    """A cell is made when it is first accessed.

    A struct that is accessed atomically is one cell, which holds the number of the event that wrote it.
    What a read finds in each unit is defined by ``finish``, once all the writes are known.
    """

    def __init__(
        self,
        graph: Graph,
        objects: Objects,
        initial: dict[int, int],
        usage: Usage,
        coherent: bool,
        byte_order: ByteOrder,
    ):
        self.graph, self.objects, self.initial, self.usage = graph, objects, initial, usage
        self.coherent, self.byte_order = coherent, byte_order
        self.addresses: list[int] = []
        self._cells: dict[int, int] = {}
        #: For the cells of structs: by cell, and then by the number that stands for it, what is written.
        self.written: dict[int, dict[int, Sequence[Node]]] = {}
        #: The addresses of the cells whose every read is searched for, whoever writes them.
        self.searched: set[int] = set()
        self._reads: list[tuple[int, Node, Sequence[Node]]] = []

    def initial_value(self, owner: Object, address: int) -> Node:
        unset = owner.indeterminate and address != owner.life
        return self.graph.values.constant(INDETERMINATE if unset else self.initial.get(address, 0))

    def cell(self, owner: Object, address: int) -> int:
        if address not in self._cells:
            path, bits, value = " (its lifetime)", 1, self.initial_value(owner, address)
            if group := owner.groups.get(address):
                path, value = group.path, ZERO
                self.written[len(self.addresses)] = {0: [self.initial_value(owner, at) for at in group.units]}
            elif unit := owner.units.get(address):
                path, bits = unit.path, 8 * unit.type.size if type(unit.type) is Int else shape(unit.type)[0]
            if group or owner.indeterminate:
                bits = 128
                self.searched.add(address)
            self._cells[address] = self.graph.add_cell(owner.name + path, bits, value, ("NA",))
            self.addresses.append(address)
        return self._cells[address]

    def only_writer(self, address: int) -> int | None:
        """The thread that keeps this unit's value in a slot, since no other can change it."""
        writers = self.usage[address].writers
        return next(iter(writers)) if len(writers) == 1 and self.coherent else None

    def write_units(self, cell: int, units: Sequence[Node]) -> Node:
        """The value for the next event, which writes these to a struct's cell."""
        number = len(self.graph.events)
        self.written[cell][number] = units
        return self.graph.values.constant(number)

    def read_units(self, cell: int, read: Node) -> Sequence[Node]:
        units = [self.graph.values.stand_in(read) for _ in self.written[cell][0]]
        self._reads.append((len(self.graph.events), read, units))
        return units

    def finish(self) -> None:
        graph, values = self.graph, self.graph.values
        for _, read, units in self._reads:
            op, source = values.nodes[read][:2]
            (_, initial), *later = self.written[
                graph.events[source].cell if op is Op.READ else source
            ].items()
            for index, unit in enumerate(units):
                found = initial[index]
                for number, written in later:
                    takes = values.apply(Op.EQ, read, values.constant(number))
                    found = values.select(takes, written[index], found)
                values.define(unit, found)

    def forget_after(self, events: int) -> None:
        """Follow the graph back to when it had this many events."""
        while self.graph.cells and self.graph.cells[-1].initial_write >= events:
            self.graph.cells.pop()
            self.written.pop(len(self.graph.cells), None)
            del self._cells[self.addresses.pop()]
        self._reads = [read for read in self._reads if read[0] < events]
        for cell, writes in self.written.items():
            self.written[cell] = {
                number: units for number, units in writes.items() if number < max(events, 1)
            }
