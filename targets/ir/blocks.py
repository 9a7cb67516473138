"""Read a function into its blocks, with a name for each value and block that the text leaves without one."""

import re
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

from litmus.errors import InputError
from targets.ir import tree
from targets.ir.integers import SHIFTS
from targets.ir.module import Definition, Module, Statement
from targets.ir.tree import Item, Operation
from targets.ir.values import Register

#: These handle an exception. None is ever thrown, since the routines that do so have no meaning here.
_UNWINDING = re.compile(
    r'(?:%(?:"[^"]*"|\S+)\s*=\s*)?(landingpad|catch(?:switch|pad|ret)|cleanup(?:pad|ret))\b'
)
_TERMINATORS = frozenset(
    {"ret", "br", "switch", "indirectbr", "invoke", "callbr", "resume", "unreachable"}
    | {"catchswitch", "catchret", "cleanupret"}
)
_NEVER_POISON = frozenset({"alloca", "load", "atomicrmw", "cmpxchg", "freeze"})
_MAKES_POISON = frozenset({*SHIFTS, "fptosi", "fptoui", "extractelement", "insertelement", "shufflevector"})
_PROMISES = frozenset({"nsw", "nuw", "exact", "disjoint", "nneg", "samesign"})


class Parsed(NamedTuple):
    statement: Statement
    name: str | None
    operation: Operation


@dataclass
class Block:
    phis: list[Parsed] = field(default_factory=list)
    instructions: list[Parsed] = field(default_factory=list)


class Body:
    """Raises ``InputError``. The first of the ``blocks`` is the entry."""

    def __init__(self, module: Module, function: Definition) -> None:
        self.registers: dict[str, Register] = {}
        self.blocks: dict[str, Block] = {}
        self._next = 0
        with module.reading(function.head.line):
            typed = [item for item in module.parsed(function.head)[1].items[1:] if item.type]
            names = (item.value.name if isinstance(item.value, tree.Local) else None for item in typed)
            self.parameters = [
                (self._define(name, False), item) for name, item in zip(names, typed, strict=True)
            ]
        block, line = None, function.head.line
        for statement in module.statements(function):
            line, parsed = statement.line, _parsed(module, statement)
            with module.reading(line):
                if block and statement.label is not None:
                    raise InputError("the block before this one has no terminator")
                block = block or self._begin(statement.label)
                self._add(block, parsed)
            if parsed.operation.opcode in _TERMINATORS:
                block = None
        if block or not self.blocks:
            raise InputError(f"the function @{function.name} ends with no terminator", module.file, line)

    @cached_property
    def escaping(self) -> set[str]:
        """The values of the entry block that are more than the address of loads and stores."""
        parsed = (each for block in self.blocks.values() for each in (*block.phis, *block.instructions))
        values = (item.value for each in parsed for item in _passed_on(each.operation))
        names = {value.name for value in values if isinstance(value, tree.Local)}
        return names.intersection(each.name for each in next(iter(self.blocks.values())).instructions)

    def _fresh(self, name: str | None) -> str:
        name = str(self._next) if name is None else name
        if name in self.registers or name in self.blocks:
            raise InputError(f"%{name} is defined twice")
        if name.isdigit():
            self._next = int(name) + 1
        return name

    def _define(self, name: str | None, may_be_poison: bool) -> Register:
        return self.registers.setdefault(self._fresh(name), Register(may_be_poison))

    def _begin(self, label: str | None) -> Block:
        return self.blocks.setdefault(self._fresh(label), Block())

    def _add(self, block: Block, parsed: Parsed) -> None:
        is_phi = parsed.operation.opcode == "phi"
        if is_phi and block.instructions:
            raise InputError("a phi must stand at the start of its block")
        (block.phis if is_phi else block.instructions).append(parsed)
        if parsed.name is not None:
            promised = not {"range", "nonnull"}.isdisjoint(parsed.statement.attached)
            self._define(parsed.name, promised or self._may_be_poison(parsed.operation))

    def _may_be_poison(self, operation: Operation) -> bool:
        """A wrong no only turns that poison into ``undef``."""
        if operation.opcode in ("call", "invoke"):
            callee = operation.items[0].value
            return isinstance(callee, tree.Global) and callee.name.startswith("llvm.")
        if operation.opcode in _NEVER_POISON:
            return False
        promises = operation.opcode != "getelementptr" and not _PROMISES.isdisjoint(operation.words)
        return promises or operation.opcode in _MAKES_POISON or any(map(self._brings_poison, operation.items))

    def _brings_poison(self, item: Item) -> bool:
        if isinstance(item.value, tree.Local) and item.type != tree.LABEL:
            return item.value.name not in self.registers or self.registers[item.value.name].may_be_poison
        return item.value == tree.POISON or isinstance(item.value, tree.Aggregate)


def _passed_on(operation: Operation) -> list[Item]:
    callee = operation.items[0].value if operation.opcode == "call" else None
    if isinstance(callee, tree.Global) and callee.name.startswith(("llvm.lifetime.", "llvm.dbg.")):
        return []
    return operation.operands[:-1] if operation.opcode in ("load", "store") else operation.operands


def _parsed(module: Module, statement: Statement) -> Parsed:
    if found := _UNWINDING.match(statement.text):
        statement_as_parsed = statement._replace(text=statement.text[: found.start(1)] + "resume")
        return Parsed(statement, module.parsed(statement_as_parsed)[0], Operation(found[1], ()))
    return Parsed(statement, *module.parsed(statement))
