"""Lower a function's statements to a list of steps and jumps."""

from collections.abc import Callable
from dataclasses import dataclass, field
from enum import Enum, auto

from pycparser import c_ast

from litmus.oracle.c.objects import Object, Objects
from litmus.oracle.flow import Loop
from litmus.typed import TypedTree, view
from litmus.types import Scalar


class Do(Enum):
    EVALUATE = auto()
    DECLARE = auto()
    UNLESS = auto()  # jump if the expression is 0
    JUMP = auto()
    SWITCH = auto()
    RETURN = auto()


@dataclass(eq=False, slots=True)
class Block:
    """Its variables and compound literals live until it is left. ``skippable`` are those of them whose
    declaration a jump can pass over."""

    outer: "Block | None" = None
    depth: int = 0
    variables: list[Object] = field(default_factory=list)
    skippable: list[Object] = field(default_factory=list)

    def left_for(self, reached: "Block") -> list["Block"]:
        """Those that a jump from this one leaves, innermost first."""
        left, block = [], self
        while block is not reached:
            if reached.depth > block.depth:
                assert reached.outer
                reached = reached.outer
            else:
                assert block.outer
                left.append(block)
                block = block.outer
        return left


@dataclass(slots=True)
class Step:
    do: Do
    node: c_ast.Node | None
    block: Block
    #: It is in a loop that a compiler may assume to end: one whose condition is no constant (C11 6.8.5p6).
    must_end: bool
    target: int = -1
    variable: Object | None = None
    cases: tuple[tuple[c_ast.Node, int], ...] = ()
    in_loop: bool = False


class Function:
    """A position is an index into ``steps``, and the one after the last step is the function's end.

    A scalar parameter that keeps its value has no object.
    """

    def __init__(self, source: view.Function, typed: TypedTree, objects: Objects) -> None:
        self.name, self.result_type = source.name, source.returns
        self.steps: list[Step] = []
        self.loops: dict[int, Loop] = {}
        self._typed, self._objects = typed, objects
        self._labels: dict[str, int] = {}
        self._gotos: list[tuple[int, c_ast.Goto]] = []
        self._breaks: list[list[Step]] = []
        self._continues: list[list[Step]] = []
        self._switches: list[Step] = []
        self._must_end = False
        self.block = self._block = Block()
        self.blocks = [self.block]
        self.result = objects.add("", self.result_type, local=True)
        self.parameters = source.parameters
        for each in source.parameters:
            if each in typed.assigned or each in typed.addressed or not isinstance(each.type, Scalar):
                self._declare(each)
        self._statements(source.node.body.block_items)
        for position, goto in self._gotos:
            self._aim(position, self._labels[goto.name], goto)

    def _declare(self, variable: view.Variable) -> Object:
        found = self._objects.declared[variable] = self._objects.add(variable.name, variable.type, local=True)
        found.pointed_to = variable in self._typed.addressed or not isinstance(variable.type, Scalar)
        self._block.variables.append(found)
        return found

    def _add(self, do: Do, node: c_ast.Node | None = None) -> Step:
        self.steps.append(step := Step(do, node, self._block, self._must_end))
        return step

    def _aim(self, position: int, target: int, node: c_ast.Node) -> None:
        self.steps[position].target = target
        if target <= position:
            place = f"line {node.coord.line}" if node.coord else f"step {target} of {self.name}"
            self.loops[target] = Loop(position, place, position + 1)
            for step in self.steps[target : position + 1]:
                step.in_loop = True

    def _in_block(self, lower: Callable[[c_ast.Node], None], node: c_ast.Node) -> None:
        outer = self._block
        self._block = Block(outer, outer.depth + 1, [], [])
        self.blocks.append(self._block)
        lower(node)
        self._block = outer

    def _substatement(self, node: c_ast.Node) -> None:
        """The body of an ``if``, a loop or a ``switch`` is a block even without braces."""
        self._in_block(self._statements, node.block_items if isinstance(node, c_ast.Compound) else [node])

    def _label(self, origin: Block) -> None:
        """A jump from ``origin``, or from any block inside it, may come here."""
        for block in self._block.left_for(origin):
            block.skippable = list(block.variables)

    def _land(self, *jumps: Step) -> None:
        for jump in jumps:
            jump.target = len(self.steps)

    def _statements(self, items: list[c_ast.Node] | None) -> None:
        for item in items or ():
            self._statement(item)

    def _statement(self, node: c_ast.Node) -> None:
        match type(node):
            case c_ast.Decl:
                if (variable := self._typed.variables.get(node)) and not variable.lasts:
                    self._add(Do.DECLARE, node).variable = self._declare(variable)
            case c_ast.Assignment | c_ast.FuncCall:
                self._add(Do.EVALUATE, node)
            case c_ast.If:
                self._in_block(self._if, node)
            case c_ast.Compound:
                self._substatement(node)
            case c_ast.DeclList:
                self._statements(node.decls)
            case c_ast.For | c_ast.While | c_ast.DoWhile:
                self._in_block(self._loop, node)
            case c_ast.Switch:
                self._in_block(self._switch, node)
            case c_ast.Case | c_ast.Default:
                self._label(self._switches[-1].block)
                if isinstance(node, c_ast.Case):
                    self._switches[-1].cases += ((node.expr, len(self.steps)),)
                else:
                    self._land(self._switches[-1])
                self._statements(node.stmts)
            case c_ast.Label:
                self._labels[node.name] = len(self.steps)
                self._label(self.block)
                self._stay()
                self._statement(node.stmt)
            case c_ast.Goto:
                self._gotos.append((len(self.steps), node))
                self._add(Do.JUMP)
            case c_ast.Break | c_ast.Continue:
                enclosing = self._breaks if isinstance(node, c_ast.Break) else self._continues
                enclosing[-1].append(self._add(Do.JUMP))
            case c_ast.Return:
                self._add(Do.RETURN, node.expr)
            case c_ast.Typedef | c_ast.EmptyStatement | c_ast.Pragma | c_ast.StaticAssert:
                pass
            case _:
                self._add(Do.EVALUATE, node)

    def _stay(self) -> None:
        """A step that does nothing, so that a jump to here has a position and a block of its own."""
        self._land(self._add(Do.JUMP))

    def _if(self, node: c_ast.If) -> None:
        skip = self._add(Do.UNLESS, node.cond)
        self._substatement(node.iftrue)
        if node.iffalse:
            other, skip = skip, self._add(Do.JUMP)
            self._land(other)
            self._substatement(node.iffalse)
        self._land(skip)

    def _loop(self, node: c_ast.For | c_ast.While | c_ast.DoWhile) -> None:
        if getattr(node, "init", None):
            self._statement(node.init)
        head, must_end = len(self.steps), self._must_end
        self._must_end |= node.cond is not None and self._typed.types.constant(node.cond) is None
        if node.cond is None or isinstance(node, c_ast.DoWhile):
            self._stay()  # or else a loop that begins the body would have the same head
        self._breaks.append(breaks := [])
        self._continues.append([])
        if node.cond and not isinstance(node, c_ast.DoWhile):
            breaks.append(self._add(Do.UNLESS, node.cond))
        self._substatement(node.stmt)
        self._land(*self._continues.pop())
        if isinstance(node, c_ast.DoWhile):
            breaks.append(self._add(Do.UNLESS, node.cond))
        elif getattr(node, "next", None):
            self._add(Do.EVALUATE, node.next)
        self._add(Do.JUMP)
        self._aim(len(self.steps) - 1, head, node)
        self._land(*self._breaks.pop())
        self._must_end = must_end

    def _switch(self, node: c_ast.Switch) -> None:
        self._switches.append(self._add(Do.SWITCH, node.cond))
        self._breaks.append([])
        self._substatement(node.stmt)
        step = self._switches.pop()
        self._land(*self._breaks.pop(), *([step] if step.target < 0 else []))
