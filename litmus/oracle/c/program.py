"""A C test as a program for the oracle."""

from collections.abc import Callable, Collection, Mapping
from typing import NoReturn

from litmus import reals
from litmus.cat.terms import Model
from litmus.condition import State, Value, split_register
from litmus.ctyping import error_at
from litmus.errors import InputError
from litmus.layout import part_at, split_path
from litmus.oracle.bytecode import fact_names
from litmus.oracle.c import lifetimes
from litmus.oracle.c.arithmetic import Unsupported
from litmus.oracle.c.cells import PLAIN
from litmus.oracle.c.dependencies import RELATIONS
from litmus.oracle.c.expressions import Evaluator
from litmus.oracle.c.memory import Memory
from litmus.oracle.c.objects import BYTE, PAST, Object, Objects, shape
from litmus.oracle.c.shared import Shared
from litmus.oracle.c.steps import Function
from litmus.oracle.c.thread import Thread
from litmus.oracle.c.usage import Scan, Usage, by_everyone, measure
from litmus.oracle.flow import Flow, Path
from litmus.oracle.graph import Graph, Why
from litmus.oracle.guards import ALWAYS
from litmus.oracle.laws import laws_of
from litmus.oracle.values import ZERO, Node, Op, Values
from litmus.test import Test
from litmus.types import Field, Float, Int, Member, Pointer, Scalar, Struct, fields
from litmus.validity import check_language

#: A graph of fewer events is searched sooner than it is built again, unless a loop has passed its bound.
_WORTH_REFINING = 64
#: In a state, a pointer that leads to no location.
STRAY = "?"


def _no_call(name: str, _: object) -> NoReturn:
    raise Unsupported(f"an initial value cannot call '{name}'")


def _wholes(test: Test) -> set[Struct]:
    """The structs that the test accesses atomically."""
    return {each.type for each in test.typed.atomics.values() if isinstance(each.type, Struct)}


class CProgram:
    """With ``literal``, every value that is read is searched for, and none is taken as known."""

    def __init__(self, test: Test, model: Model, literal: bool = False) -> None:
        check_language(test)
        self.test, self.variables = test, test.variables
        self._typed, self._objects = test.typed, Objects(_wholes(test))
        self._dependencies = bool(RELATIONS & fact_names(model).keys())
        self._literal = literal or self._dependencies
        self._coherent = laws_of(model).coherent
        self._initial: dict[int, int] = {}
        self._unfolded: list[Shared] = []
        self._add_lasting()
        objects = self._objects
        objects.escaping |= {owner for value in self._initial.values() if (owner := objects.at(value))}
        self._scan = Scan(test, objects)
        self._storable = self._scan.storable()
        self._publishes_more()
        self._functions: dict[str, Function] = {}
        self._threads = [Function(thread, self._typed, self._objects) for thread in self._typed.threads]
        self._observed = [self._find(variable) for variable in self.variables]
        types = [field.type for _, _, field in self._observed]
        self._as_they_are = all(isinstance(each, Int) and each.bits < 128 for each in types)
        self._usage = self._estimate()

    def _estimate(self) -> Usage:
        return by_everyone(self.test) if self._literal else self._scan.estimate()

    def _add_lasting(self) -> None:
        """Locations and lasting variables. Their values are worked out on a graph that is then dropped."""
        objects, typed = self._objects, self._typed
        owners = [objects.add_location(each.name, each.type) for each in self.test.locations]
        for each in typed.lasting:
            shared = each in typed.written and not each.thread_local
            objects.declared[each] = objects.add(each.name, each.type, shared, local=each.thread_local)
        if not typed.lasting and all(isinstance(each.type, Scalar) for each in owners):
            for owner, location in zip(owners, self.test.locations, strict=True):
                self._initial[owner.address] = self._number(next(iter(location.values), 0))
            return
        graph = Graph()
        memory = Memory(
            Shared(graph, objects, {}, by_everyone(self.test), False, self.test.layout.byte_order),
            0,
            Path(ALWAYS, {}),
        )
        for owner, location in zip(owners, self.test.locations, strict=True):
            given = [
                (
                    Member(each.path, each.type, each.offset, each.unit, each.shift),
                    graph.values.constant(self._number(value)),
                )
                for each, value in zip(fields(location.type), location.values, strict=False)
                if value
            ]
            lifetimes.begin(memory, owner, given, lasting=True)
        evaluator = Evaluator(memory, Flow(graph, {}), self.test, _no_call)
        for variable in (each for each in typed.lasting if not each.thread_local):
            try:
                evaluator.initialise(objects.declared[variable], variable.decl, lasting=True)
            except Unsupported as trouble:
                raise error_at(variable.decl, str(trouble)) from None
            if graph.cuts:
                raise error_at(variable.decl, f"the initial value of '{variable.name}' is undefined")
        self._initial |= {address: graph.values.known[value] for address, value in memory.path.slots.items()}
        memory.close()

    def _function(self, name: str) -> Function:
        if name not in self._functions:
            self._functions[name] = Function(self._typed.helpers[name], self._typed, self._objects)
        return self._functions[name]

    def _find(self, variable: str) -> tuple[int | None, Object, Field]:
        thread, text = split_register(variable)
        name, path = split_path(text)
        if thread is None:
            owner = self._objects.locations.get(name) or self._objects.declared.get(
                self._typed.globals.get(name)
            )
        else:
            owner = self._objects.declared.get(self._typed.threads[thread].outermost.get(name))
        if owner and not path and isinstance(owner.type, Scalar):
            return thread, owner, Field("", owner.type, 0)
        part = owner and part_at(owner.type, path)
        if not owner or not part or not isinstance(part.type, Scalar):
            raise InputError(f"'{variable}' is not a scalar of the test", self.test.file or None)
        return thread, owner, Field(path, part.type, part.offset, part.unit, part.shift)

    def number(self, value: Value, variable: str) -> int:
        """What stands in a graph for a state's value."""
        ctype = self._find(variable)[2].type
        if isinstance(ctype, Float) and isinstance(value, str):
            bits = reals.bits_of(value, ctype)
            return bits if bits is not None and reals.text_of(bits, ctype.format) == value else -1
        return self._number(value)

    def _number(self, value: Value) -> int:
        return self._objects.address_of(value) if isinstance(value, str) else value

    def memory_of(self, graph: Graph) -> Shared | None:
        """What the cells of a graph stand for, if ``unfold`` gave that graph."""
        return next((each for each in self._unfolded if each.graph is graph), None)

    def state(self, outputs: tuple[int, ...]) -> State:
        if self._as_they_are:
            return outputs
        return tuple(
            field.type.convert(number)
            if isinstance(field.type, Int)
            else reals.text_of(number, field.type.format)
            if isinstance(field.type, Float)
            else self._objects.name_of(number) or (number and STRAY)
            for (_, _, field), number in zip(self._observed, outputs, strict=True)
        )

    def stray(self, states: Collection[State]) -> str | None:
        """A variable that may end as a pointer to a local, or out of its location."""
        for index, (_, _, field) in enumerate(self._observed):
            if isinstance(field.type, Pointer) and any(state[index] == STRAY for state in states):
                return self.variables[index]
        return None

    def unfold(self, bounds: Mapping[object, int]) -> Graph:
        self._unfolded.append(shared := self._refined(bounds))
        return shared.graph

    def _refined(self, bounds: Mapping[object, int]) -> Shared:
        """Builds the graph again for as long as that shows more memory to be constant, or one thread's."""
        usage, accepted = self._usage, None
        while True:
            shared = self._build(bounds, usage)
            if self._publishes_more():
                usage, accepted = self._estimate(), None
                self._usage = usage
                continue
            graph = shared.graph
            seen = measure(graph, shared.addresses, self._coherent)
            if not all(
                use.writers <= usage[at].writers and use.users <= usage[at].users for at, use in seen.items()
            ):
                if accepted:
                    return accepted
                usage = self._usage = by_everyone(self.test)
                continue
            accepted = shared
            small = len(graph.events) < _WORTH_REFINING and not (bounds and graph.cuts)
            if self._literal or small or all(use == usage[at] for at, use in seen.items()):
                return shared
            unread = (
                event
                for e, event in enumerate(graph.events)
                if graph.values.nodes[event.value][:2] == (Op.READ, e)
                and shared.addresses[event.cell] not in shared.searched
            )
            # A loop's stores may turn out to be repeats once it is known who else writes there.
            again = usage is self._usage and any(cut.why is Why.BOUND for cut in graph.cuts)
            if not again and not any(
                self._is_known(seen[shared.addresses[event.cell]].writers, event.thread) for event in unread
            ):
                return shared
            usage = seen

    def _publishes_more(self) -> bool:
        """Takes in the addresses that have reached shared memory, and says whether any is new.

        Among locations alone, a pointer that is read may be into any whose address the text passes on.
        Other objects would make that too many, so then only the addresses that were seen to be stored count,
        and none can justify its own store.
        """
        objects = self._objects
        before = objects.published, len(objects.escaped)
        only_locations = len(objects.shared) == len(objects.locations) and not self._typed.allocations
        stored = objects.escaping | self._storable if only_locations else objects.escaping
        objects.published = [each for each in objects.shared if each in stored]
        objects.escaped |= {each for each in objects.escaping if each.local}
        return before != (objects.published, len(objects.escaped))

    def _is_known(self, writers: set[int], reader: int) -> bool:
        return not writers or (self._coherent and writers == {reader})

    def _build(self, bounds: Mapping[object, int], usage: Usage) -> Shared:
        graph = Graph(Values(self._dependencies))
        shared = Shared(
            graph, self._objects, self._initial, usage, self._coherent, self.test.layout.byte_order
        )
        flow, ends, outputs = Flow(graph, bounds), [], {}
        objects = self._objects
        own_copies = [
            (objects.declared[each], each.decl) for each in self._typed.lasting if each.thread_local
        ]
        for index, function in enumerate(self._threads):
            kept = (at for at, number in self._initial.items() if number and self._keeps(shared, at, index))
            memory = Memory(
                shared, index, Path(ALWAYS, {at: graph.values.constant(self._initial[at]) for at in kept})
            )
            thread = Thread(memory, flow, self.test, self._function)
            for variable, decl in own_copies:
                thread.evaluator.initialise(variable, decl, lasting=True)
            addresses = [objects.locations[parameter.name].address for parameter in function.parameters]
            thread.run(function, [graph.values.constant(address) for address in addresses])
            for at, (number, owner, field) in enumerate(self._observed):
                if number == index:
                    outputs[at] = self._register(memory, owner, field)
            lifetimes.release(
                memory, memory.path, [*function.block.variables, *(each for each, _ in own_copies)]
            )
            thread.close()
            ends.append(memory)
        graph.outputs = [
            outputs[at] if at in outputs else self._final(ends, owner, field)
            for at, (_, owner, field) in enumerate(self._observed)
        ]
        shared.finish()
        for memory in ends:
            memory.close()
        return shared

    def _keeps(self, shared: Shared, address: int, thread: int) -> bool:
        owner = self._objects.at(address)
        return bool(owner and owner.shared) and shared.only_writer(address) == thread

    def _register(self, memory: Memory, owner: Object, field: Field) -> Node:
        if not owner.local or owner in self._objects.escaped:
            whole = memory.load(lifetimes.place_of(memory, owner), PLAIN)
            offsets = (unit.offset for unit in self._objects.units(owner.type))
            units = dict(zip(offsets, memory.wholes.split(whole, owner.type), strict=True))
            return self._output(memory, owner, field, units.__getitem__)
        return self._output(memory, owner, field, lambda at: memory.path.slots.get(owner.address + at, ZERO))

    def _final(self, ends: list[Memory], owner: Object, field: Field) -> Node:
        shared, values = ends[0].shared, ends[0].values

        def unit(offset: int) -> Node:
            address = owner.address + offset
            if group := owner.groups.get(address):
                cell = shared.cell(owner, group.address)
                return shared.read_units(cell, values.final(cell, 64, False))[group.units.index(address)]
            if not owner.shared or not shared.usage[address].writers:
                return shared.initial_value(owner, address)
            if (keeper := shared.only_writer(address)) is not None:
                return ends[keeper].path.slots.get(address, ZERO)
            return values.final(shared.cell(owner, address), *shape(owner.units[address].type))

        return self._output(ends[0], owner, field, unit)

    def _output(self, memory: Memory, owner: Object, field: Field, unit: Callable[[int], Node]) -> Node:
        """``unit`` gives the value at an offset."""
        values, address = memory.values, owner.address + field.offset
        if not isinstance(owner.type, Scalar) and any(part.in_union for part in owner.parts_at(address)):
            data = [values.wrap(unit(field.offset + at), *shape(BYTE)) for at in range(field.type.size)]
            value = memory.wholes.from_bytes(data, field.type)
        else:
            value = unit(field.offset)
        if isinstance(field.type, Pointer):
            value = values.apply(Op.AND, value, values.constant(~PAST))
        if field.shift:
            value = values.apply(Op.SHR, value, values.constant(field.shift))
        return values.wrap(value, *shape(field.type))
