"""Run a thread's steps, and those of the functions that it calls."""

from collections.abc import Callable, Iterable, Sequence
from functools import partial

from litmus.ctyping import error_at, promote
from litmus.oracle.c import lifetimes
from litmus.oracle.c.arithmetic import Typed, Unsupported
from litmus.oracle.c.cells import ADDRESS, unset_slot
from litmus.oracle.c.expressions import Evaluator
from litmus.oracle.c.memory import Memory
from litmus.oracle.c.steps import Block, Do, Function, Step
from litmus.oracle.flow import EXIT, Flow, Path, Turn
from litmus.oracle.graph import Access
from litmus.oracle.guards import NEVER, Guard
from litmus.oracle.values import ONE, ZERO, Node
from litmus.test import Test
from litmus.types import Int, Pointer, Struct, Void
from litmus.unknown import Cause, Unknown

_JUMP, _EVALUATE = Do.JUMP, Do.EVALUATE


class Thread:
    def __init__(self, memory: Memory, flow: Flow, test: Test, functions: Callable[[str], Function]) -> None:
        self.memory, self.flow, self.types, self._functions = memory, flow, test.typed.types, functions
        self.evaluator = Evaluator(memory, flow, test, self._call)
        self._calls: list[str] = []
        #: The step that is running, after each that has called its function.
        self._steps: list[Step] = []
        self._called_in_loop = False

    def close(self) -> None:
        """The evaluator refers back to it: see ``Memory.close``."""
        del self.evaluator

    def run(self, function: Function, arguments: Sequence[Node]) -> None:
        memory = self.memory
        for parameter, argument in zip(function.parameters, arguments, strict=True):
            if variable := memory.shared.objects.declared.get(parameter):
                lifetimes.begin_as(memory, variable, argument)
            else:
                self.evaluator.arguments[parameter] = argument, parameter.type
        step, on_idle = partial(self._step, function), partial(self._check_progress, function)
        name = (memory.thread, function.name)
        memory.path = self.flow.run(step, 0, memory.path, function.loops, name, on_idle)

    def _check_progress(self, function: Function, turn: Turn, idle: Guard) -> None:
        """A turn that changes nothing, and has no atomic access, is repeated for ever."""
        if not any(step.must_end for step in (*self._steps, function.steps[turn.head])):
            return
        graph = self.memory.graph
        for name, event, _, _ in graph.facts[turn.facts :]:
            if name == "A" and graph.events[event].access is not Access.FENCE:
                idle = graph.guards.without(idle, graph.events[event].guard)
        for failure in graph.spurious[turn.spurious :]:  # a weak CAS on a private object has no event
            idle = graph.guards.without(idle, graph.guards.truth(failure))
        place = function.loops[turn.head].place
        graph.doubt(idle, Unknown(Cause.LOOP, "may never end, and a compiler may assume that it does", place))

    def _call(self, name: str, arguments: Sequence[Typed]) -> Typed:
        memory, function = self.memory, self._functions(name)
        if memory.path.guard == NEVER:
            return ZERO, function.result_type
        if name in self._calls:
            raise Unsupported(f"'{name}' calls itself: recursion is not supported")
        line, touches, convert = memory.line, memory.touches, self.evaluator.arithmetic.convert
        given = [convert(value, to.type) for value, to in zip(arguments, function.parameters, strict=True)]
        touched = len(touches)
        block, outer = self.evaluator.block, self._called_in_loop
        self._called_in_loop = memory.repeats.in_loop
        self._calls.append(name)
        self.run(function, given)
        self._calls.pop()
        self.evaluator.block, memory.repeats.in_loop = block, self._called_in_loop
        self._called_in_loop = outer
        memory.line = line
        own = {variable for block in function.blocks for variable in block.variables}
        lifetimes.end(memory, memory.path, own)
        result = memory.path.slots.pop(function.result.address, ZERO)
        if isinstance(function.result_type, Pointer):
            memory.check_alive(result)
        elif isinstance(ctype := function.result_type, Struct):
            for unit, value in zip(
                memory.wholes.units(ctype), memory.wholes.split(result, ctype), strict=True
            ):
                if isinstance(unit.type, Pointer):
                    dangles = memory.pointers.into(value, own.__contains__)
                    memory.doubt(dangles, "a struct is returned with a pointer to a local of the function")
        owner = memory.shared.objects.at
        touches[touched:] = [touch for touch in touches[touched:] if owner(touch[ADDRESS]) not in own]
        return result, function.result_type

    def _step(self, function: Function, position: int, path: Path) -> Iterable[tuple[int, Path]]:
        steps = function.steps
        if position == len(steps):
            return ((EXIT, path),)
        step, memory = steps[position], self.memory
        if step.do is _JUMP:
            parts = [(step.target, path)]
        else:
            memory.path = path
            if step.node is not None and step.node.coord:
                memory.line = step.node.coord.line
            self._steps.append(step)
            self.evaluator.block = step.block
            memory.repeats.in_loop = step.in_loop or self._called_in_loop
            try:
                parts = self._perform(function, step, position + 1)
            except Unsupported as trouble:
                raise error_at(step.node, str(trouble)) from None
            self._steps.pop()
        for target, part in parts:
            reached = steps[target].block if target < len(steps) else function.block
            if reached is not step.block and part.guard != NEVER:
                self._leave(step.block, reached, part)
        return parts

    def _leave(self, start: Block, reached: Block, path: Path) -> None:
        for block in start.left_for(reached):
            if block.variables:
                lifetimes.end(self.memory, path, block.variables)
                # The emitted C makes these 0 only once, as their function begins.
                path.slots.update(dict.fromkeys(map(unset_slot, block.skippable), ONE))

    def _perform(self, function: Function, step: Step, following: int) -> list[tuple[int, Path]]:
        memory, evaluator = self.memory, self.evaluator
        if step.variable:
            evaluator.initialise(step.variable, step.node)
        elif step.do is _EVALUATE:
            evaluator.complete(step.node)
        elif step.do is Do.UNLESS:
            condition = evaluator.truth(step.node)
            taken, rest = self.flow.split(memory.path, condition)
            return [(following, taken), (step.target, rest)]
        elif step.do is Do.SWITCH:
            return self._switch(step)
        else:
            if step.node is not None:
                value = evaluator.arithmetic.convert(evaluator.value(step.node), function.result_type)
                if not isinstance(function.result_type, Void):
                    memory.path.slots[function.result.address] = value
            return [(EXIT, memory.path)]
        return [(following, memory.path)]

    def _switch(self, step: Step) -> list[tuple[int, Path]]:
        memory = self.memory
        value, ctype = self.evaluator.value(step.node)
        assert isinstance(ctype, Int)
        if memory.dependencies:
            memory.dependencies.branch(value, memory.path.guard)
        rest, parts = memory.path, []
        for label, target in step.cases:
            number = self.types.constant(label)
            assert number is not None
            matches = memory.guards.equal(
                value, memory.values.constant(promote(ctype, self.types.layout).convert(number))
            )
            taken, rest = self.flow.split(rest, matches)
            parts.append((target, taken))
        return [*parts, (step.target, rest)]
