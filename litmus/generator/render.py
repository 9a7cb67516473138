"""Write a draft as a C test, and work out the final state of its forbidden execution."""

import operator
from collections import Counter
from dataclasses import replace

from pycparser import c_ast

from litmus.atomics import OPERATIONS, Kind, Order
from litmus.condition import Condition, State, in_state_order
from litmus.generator.draft import OPERATOR, Cell, Draft, Step, Style
from litmus.generator.spelling import function_of, orders_of, result_of
from litmus.syntax.literals import number
from litmus.syntax.tree import declaration, type_node
from litmus.test import Location, Test
from litmus.types import INT, VOID, Array, CType, Int, Pointer, with_atomic

_ARRAY = "v"
_PROBES = {"==": operator.eq, "!=": operator.ne, "<": operator.lt, ">": operator.gt, "&": operator.and_}


def render(draft: Draft, name: str) -> tuple[Test, State]:
    """The test's condition only names its variables."""
    memory = _Memory(draft)
    threads = tuple(_Thread(memory, index).function(steps) for index, steps in enumerate(draft.threads))
    variables = in_state_order(memory.state)
    test = Test(name, tuple(memory.locations.values()), threads, Condition(locations=variables))
    return test, tuple(memory.state[variable] for variable in variables)


def _declared_type(cell: Cell) -> CType:
    return with_atomic(cell.type, cell.style is Style.ATOMIC)


def _call(function: str, *arguments: c_ast.Node) -> c_ast.Node:
    return c_ast.FuncCall(c_ast.ID(function), c_ast.ExprList(list(arguments)) if arguments else None)


def _address(name: str) -> c_ast.Node:
    return c_ast.UnaryOp("&", c_ast.ID(name))


class _Memory:
    """The test's locations, and the recorded variables with their values in the forbidden execution."""

    def __init__(self, draft: Draft) -> None:
        self.packed = draft.packed
        self.locations: dict[str, Location] = {}
        self.state = {f"{_ARRAY}[{index}]": cell.final for index, cell in enumerate(draft.packed)}
        self._counts = Counter[str]()
        if draft.packed:
            ctype = Array(_declared_type(draft.packed[0]), len(draft.packed))
            self.locations[_ARRAY] = Location(_ARRAY, ctype, tuple(cell.initial for cell in draft.packed))
        for cell in draft.cells:
            if cell not in draft.packed:
                self.locations[cell.name] = Location(cell.name, _declared_type(cell), (cell.initial,))
                if cell.recorded:
                    self.state[cell.name] = cell.final

    def add(self, prefix: str, ctype: CType, value: int) -> str:
        """A location that only one step uses."""
        name = f"{prefix}{self._counts[prefix]}"
        self._counts[prefix] += 1
        self.locations[name] = Location(name, ctype, (value,))
        return name


class _Thread:
    def __init__(self, memory: _Memory, index: int) -> None:
        self._memory = memory
        self._index = index
        self._used: set[str] = set()
        self._counts = Counter[str]()
        #: The declarations of registers that are set inside a branch.
        self._hoisted: list[c_ast.Node] = []
        self._body: list[c_ast.Node] = []
        self._block = self._body
        #: The registers of the step in hand, which both arms of a branch set, with the execution's values.
        self._results: dict[str, tuple[str, int]] = {}
        self._late: list[c_ast.Node] = []
        self._consumed: list[str] = []

    def function(self, steps: list[Step]) -> c_ast.FuncDef:
        for step in steps:
            self._step(step)
        if self._late:
            self._block.append(c_ast.If(self._opaque("c", 1), c_ast.Compound(self._late), None))
        parameters = [
            declaration(Pointer(each.type.element if isinstance(each.type, Array) else each.type), name)
            for name, each in self._memory.locations.items()
            if name in self._used
        ]
        name = f"P{self._index}"
        signature = c_ast.FuncDecl(c_ast.ParamList(parameters), type_node(VOID, name))
        head = c_ast.Decl(name, [], [], [], [], signature, None, None)
        return c_ast.FuncDef(head, None, c_ast.Compound(self._hoisted + self._body))

    def _step(self, step: Step) -> None:
        self._results = {}
        values = {role: self._supplied(step, *supply) for role, supply in step.supplies.items()}
        if step.kind is Kind.CAS and step.expected_in_memory:
            values["shared"] = self._location("e", step.cell.type, step.expected)
            if step.keeps_value:
                self._memory.state[values["shared"]] = step.read
        if step.twin:
            twin, twin_first = step.twin
            outer, arms = self._block, []
            for each in (step, twin):
                self._block = []
                self._access(each, values)
                arms.append(c_ast.Compound(self._block))
            self._block = outer
            selector = self._opaque("c", int(not twin_first))
            outer.append(c_ast.If(selector, arms[twin_first], arms[not twin_first]))
        else:
            self._access(step, values)
        if step.consumes and self._results:
            self._consumed.append(self._results["value"][0])
        if step.guards and self._results:
            register, value = self._results.get("value") or self._results["success"]
            inner: list[c_ast.Node] = []
            condition = c_ast.BinaryOp("==", c_ast.ID(register), number(value))
            self._block.append(c_ast.If(condition, c_ast.Compound(inner), None))
            self._block = inner

    def _location(self, prefix: str, ctype: CType, value: int) -> str:
        self._used.add(name := self._memory.add(prefix, ctype, value))
        return name

    def _opaque(self, prefix: str, value: int) -> c_ast.Node:
        return c_ast.UnaryOp("*", c_ast.ID(self._location(prefix, INT, value)))

    def _fresh(self, prefix: str) -> str:
        self._counts[prefix] += 1
        return f"{prefix}{self._counts[prefix] - 1}"

    def _local(self, ctype: Int, value: c_ast.Node) -> str:
        self._block.append(declaration(ctype, name := self._fresh("t"), value))
        return name

    def _supplied(self, step: Step, ctype: Int, value: int) -> str:
        """The load is atomic so that the compiler converts in a register, and does not narrow the load."""
        source = c_ast.ID(self._location("k", with_atomic(ctype, True), value))
        loaded = _call("atomic_load_explicit", source, c_ast.ID("memory_order_relaxed"))
        return self._local(step.cell.type, loaded)

    def _pointer(self, cell: Cell) -> c_ast.Node:
        if cell in self._memory.packed:
            return c_ast.UnaryOp("&", self._object(cell))
        self._used.add(cell.name)
        return self._dependent(c_ast.ID(cell.name))

    def _dependent(self, address: c_ast.Node) -> c_ast.Node:
        """C carries a dependency through ``r ^ r``, although any compiler folds it."""
        for name in self._consumed:
            address = c_ast.BinaryOp("+", address, c_ast.BinaryOp("^", c_ast.ID(name), c_ast.ID(name)))
        return address

    def _object(self, cell: Cell) -> c_ast.Node:
        if cell not in self._memory.packed:
            return c_ast.UnaryOp("*", self._pointer(cell))
        self._used.add(_ARRAY)
        return c_ast.ArrayRef(c_ast.ID(_ARRAY), self._dependent(number(self._memory.packed.index(cell))))

    def _access(self, step: Step, values: dict[str, str]) -> None:
        operand = c_ast.ID(values["operand"]) if "operand" in values else number(step.operand)
        if function_of(step) == OPERATOR:
            target = self._object(step.cell)
            result = c_ast.Assignment(f"{step.operator}=", target, operand) if step.writes else target
            if step.increments and step.operator in ("+", "-") and step.operand == 1:
                result = c_ast.UnaryOp("p" * (step.read & 1) + 2 * step.operator, target)
        elif step.kind is Kind.CAS:
            return self._compare_exchange(step, operand, values)
        elif OPERATIONS[function_of(step)].by_pointer:
            ctype = step.cell.type
            given = [self._local(ctype, operand)] if step.writes else []
            taken = [self._local(ctype, number(0))] if step.reads else []
            self._block.append(self._apply(step, *map(_address, given + taken)))
            if taken and step.keeps_value:
                self._keep_value(step, c_ast.ID(taken[0]))
            return None
        else:
            result = self._apply(step, *[operand][: OPERATIONS[function_of(step)].operands == 2])
        if step.reads and step.keeps_value:
            return self._keep_value(step, result)
        return self._block.append(result)

    def _apply(self, step: Step, *operands: c_ast.Node) -> c_ast.Node:
        function = function_of(step)
        form = OPERATIONS[function]
        arguments = [] if step.kind is Kind.FENCE else [self._pointer(step.cell), *operands]
        if form.weak_argument:
            arguments.append(number(int(step.weak)))
        if form.orders:
            arguments += [self._order(step, order, form.gnu) for order in orders_of(step)]
        return _call(function, *arguments)

    def _order(self, step: Step, order: Order, gnu: bool) -> c_ast.Node:
        if step.late_orders:
            return c_ast.ID(self._local(INT, self._opaque("o", int(order))))
        return c_ast.ID(order.gnu_name if gnu else order.c_name)

    def _compare_exchange(self, step: Step, desired: c_ast.Node, values: dict[str, str]) -> None:
        form, ctype = OPERATIONS[function_of(step)], step.cell.type
        expected = c_ast.ID(values["expected"]) if "expected" in values else number(step.expected)
        local = None
        if "shared" in values:
            expected = c_ast.ID(values["shared"])
        elif not form.expected_by_value:
            expected = _address(local := self._local(ctype, expected))
        call = self._apply(
            step, expected, _address(self._local(ctype, desired)) if form.by_pointer else desired
        )
        if step.retries:
            self._block.append(c_ast.While(c_ast.UnaryOp("!", call), c_ast.Compound([])))
        elif form.returns_old and step.keeps_value:
            self._keep_value(step, call)
        elif step.keeps_success and not form.returns_old:
            self._keep("success", INT, call, int(not step.fails))
        else:
            self._block.append(call)
        if local and step.keeps_value:
            self._keep_value(step, c_ast.ID(local))

    def _keep_value(self, step: Step, result: c_ast.Node) -> None:
        value = result_of(step)
        if step.probe:
            symbol, constant = step.probe
            result = c_ast.BinaryOp(symbol, result, number(constant))
            if symbol == "&":
                result = c_ast.BinaryOp("!=", result, number(0))
            self._keep("value", INT, result, int(bool(_PROBES[symbol](value, constant))))
        else:
            ctype = step.result_type or (
                INT if step.cell.type.is_bool else replace(step.cell.type, atomic=False)
            )
            if step.late_use:
                self._hoisted.append(declaration(ctype, held := self._fresh("t"), number(0)))
                self._block.append(c_ast.Assignment("=", c_ast.ID(held), result))
                outer, self._block = self._block, self._late
                self._keep("value", ctype, c_ast.ID(held), ctype.convert(value))
                self._block = outer
            else:
                self._keep("value", ctype, result, ctype.convert(value))

    def _keep(self, role: str, ctype: Int, result: c_ast.Node, value: int) -> None:
        if role not in self._results:
            register = self._fresh("r")
            self._results[role] = register, value
            self._memory.state[f"{self._index}:{register}"] = value
            if self._block is self._body:
                self._body.append(declaration(ctype, register, result))
                return
            self._hoisted.append(declaration(ctype, register, number(0)))
        self._block.append(c_ast.Assignment("=", c_ast.ID(self._results[role][0]), result))
