"""Run a thread's steps, and those of the functions that it calls."""

from collections.abc import Callable, Iterable, Sequence
from functools import partial

from litmus.ctyping import Types, error_at, promote
from litmus.oracle.c.arithmetic import Typed, Unsupported
from litmus.oracle.c.expressions import Evaluator
from litmus.oracle.c.memory import Memory
from litmus.oracle.c.objects import Object
from litmus.oracle.c.steps import Do, Function, Step
from litmus.oracle.flow import EXIT, Flow, Path
from litmus.oracle.guards import NEVER
from litmus.oracle.values import ZERO
from litmus.types import Int, Void


class Thread:
    def __init__(
        self, memory: Memory, flow: Flow, types: Types, functions: Callable[[str], Function]
    ) -> None:
        self.memory, self.flow, self.types, self._functions = memory, flow, types, functions
        self.evaluator = Evaluator(memory, flow, types, self._call)
        self._calls: list[str] = []

    def run(self, function: Function, arguments: Sequence[Typed]) -> None:
        memory = self.memory
        for parameter, argument in zip(function.parameters, arguments, strict=True):
            memory.path.slots[parameter.address] = self.evaluator.arithmetic.convert(argument, parameter.type)
        name = (memory.thread, function.name)
        memory.path = self.flow.run(partial(self._step, function), 0, memory.path, function.loops, name)

    def _call(self, name: str, arguments: Sequence[Typed]) -> Typed:
        memory, function = self.memory, self._functions(name)
        if len(arguments) != len(function.parameters):
            raise Unsupported(f"{name} takes {len(function.parameters)} arguments, not {len(arguments)}")
        if memory.path.guard == NEVER:
            return ZERO, function.result_type
        if name in self._calls:
            raise Unsupported(f"'{name}' calls itself: recursion is not supported")
        scope, line, written = self.evaluator.scope, memory.line, len(memory.slots_written)
        self._calls.append(name)
        self.run(function, arguments)
        self._calls.pop()
        self.evaluator.scope, memory.line = scope, line
        result = memory.path.slots.get(function.result.address, ZERO)
        self._forget(function.locals)
        first, last = function.locals[0], function.locals[-1]
        own = range(first.address, last.address + last.type.size)
        memory.slots_written[written:] = [slot for slot in memory.slots_written[written:] if slot not in own]
        return result, function.result_type

    def _forget(self, objects: Iterable[Object]) -> None:
        for item in objects:
            for address in item.units:
                self.memory.path.slots.pop(address, None)

    def _step(self, function: Function, position: int, path: Path) -> Iterable[tuple[int, Path]]:
        if position == len(function.steps):
            return ((EXIT, path),)
        step, memory = function.steps[position], self.memory
        if step.do is Do.JUMP:
            return ((step.target, path),)
        memory.path, self.evaluator.scope = path, step.scope
        if step.node is not None and step.node.coord:
            memory.line = step.node.coord.line
        try:
            return self._perform(function, step, position + 1)
        except Unsupported as trouble:
            raise error_at(step.node, str(trouble)) from None

    def _perform(self, function: Function, step: Step, following: int) -> Iterable[tuple[int, Path]]:
        memory, evaluator = self.memory, self.evaluator
        match step.do:
            case Do.EVALUATE:
                evaluator.value(step.node)
            case Do.UNLESS:
                condition = evaluator.truth(step.node)
                return zip((following, step.target), self.flow.split(memory.path, condition), strict=True)
            case Do.SWITCH:
                return self._switch(step)
            case Do.RETURN:
                if step.node is not None:
                    value = evaluator.arithmetic.convert(evaluator.value(step.node), function.result_type)
                    if not isinstance(function.result_type, Void):
                        memory.path.slots[function.result.address] = value
                return ((EXIT, memory.path),)
            case _:
                self._forget(step.objects)
                if step.node is not None:
                    evaluator.initialise(step.objects[0], step.node)
        return ((following, memory.path),)

    def _switch(self, step: Step) -> Iterable[tuple[int, Path]]:
        memory = self.memory
        value, ctype = self.evaluator.value(step.node)
        if not isinstance(ctype, Int):
            raise Unsupported("a switch needs an integer")
        if memory.dependencies:
            memory.dependencies.branch(value, memory.path.guard)
        rest, parts = memory.path, []
        for label, target in step.cases:
            number = self.types.constant(label)
            if number is None:
                raise Unsupported("a case label must be a constant")
            matches = memory.guards.equal(value, memory.values.constant(promote(ctype).convert(number)))
            taken, rest = self.flow.split(rest, matches)
            parts.append((target, taken))
        return [*parts, (step.target, rest)]
