"""Copy a test into a ``GrowingTest``, and work out what may safely be done to each part of it."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import replace

from pycparser import c_ast

from litmus import typed
from litmus.atomics import Kind, Order, Spelling
from litmus.capabilities import Capabilities
from litmus.test import Test
from litmus.tree import children, clone, parameters, walk
from litmus.types import Array, CType, Int, Pointer
from litmus.widths import atomic_widths
from transforms.grow import sharing
from transforms.grow.nodes import Node
from transforms.grow.state import Access, Block, GrowingTest, Role, Site, Thread, Variable

_JUMPS = {c_ast.Break, c_ast.Continue, c_ast.Goto, c_ast.Return, c_ast.Label, c_ast.Case, c_ast.Default}
_LOOPS = (c_ast.For, c_ast.While, c_ast.DoWhile)
_EXPRESSIONS = (c_ast.FuncCall, c_ast.Assignment, c_ast.UnaryOp, c_ast.Cast)
_STATEMENTS = (*_EXPRESSIONS, *_LOOPS, c_ast.If, c_ast.Switch, c_ast.Compound)


def take_in(source: Test, capabilities: Capabilities) -> GrowingTest:
    test = GrowingTest(
        source, capabilities, {each.name: each for each in source.locations}, list(source.prelude)
    )
    outer = _names(node for root in source.prelude for node in walk(root))
    readers = [_ThreadReader(test, each, outer) for each in source.typed.threads]
    test.taken.update(outer, test.locations, *(thread.names for thread in test.threads))
    _classify_locations(test, readers)
    without_seq_cst = not source.typed.helpers and not any(reader.may_use_seq_cst() for reader in readers)
    for thread in test.threads:
        thread.without_seq_cst = without_seq_cst
    return test


def _names(nodes: Iterable[Node]) -> set[str]:
    return {name for node in nodes if isinstance(name := getattr(node, "name", None), str)}


class _ThreadReader:
    """Indexes one thread, and counts how it uses each name."""

    def __init__(self, test: GrowingTest, function: typed.Function, outer: set[str]) -> None:
        self.test, self.typed, self.outer = test, test.source.typed, outer
        definition = clone(function.node)
        self.everything = everything = list(walk(definition))
        self.position = {node: at for at, node in enumerate(everything)}
        #: The typed tree knows the nodes of the source, and steps change their copies.
        self.source_of = dict(zip(everything, walk(function.node), strict=True))
        atomics = {
            node: function.atomics[source]
            for node, source in self.source_of.items()
            if source in function.atomics
        }
        self.calls = {node: each.operation for node, each in atomics.items() if type(node) is c_ast.FuncCall}
        kinds = set(map(type, everything))
        listed = {each.name: each for each in parameters(definition)}
        self.thread = thread = Thread(test, len(test.threads), definition, listed)
        test.threads.append(thread)
        thread.names.update(_names(everything))
        thread.shared = sharing.shared_names(test.source, function)
        thread.varying = any(isinstance(each.type, Array) and each.type.variable for each in function.locals)
        #: The atomic operations, if memory may be shared that no parameter leads to.
        self.indirect = function.atomics if thread.shared or self.typed.allocations else {}
        #: The nodes that may be accesses to shared memory, or lead to one.
        self.touching = {
            node
            for node in everything
            if type(node) is c_ast.ID and (node.name in listed or node.name in thread.shared)
        }.union(atomics if self.indirect else ())
        self.declared = Counter(each.name for each in function.locals)
        thread.jumps = function.jumps or c_ast.Label in kinds
        thread.locals = {each.name: each.decl for each in function.locals}
        thread.pinned = {each.name for each in (*function.parameters, *function.locals) if self._pinned(each)}
        self._count_uses(everything)
        self.has_goto = c_ast.Goto in kinds
        self.variables = {each.name: found for each in function.parameters if (found := self._location(each))}
        self.named = {each.name: found for each in self.typed.named_locations if (found := self._named(each))}
        thread.originals = [*self.variables.values(), *self.named.values()]
        thread.local_types = {
            each.name: ctype for each in function.locals if (ctype := self._local_type(each))
        }
        self.sites: list[tuple[Site, bool]] = []
        body = Block(thread, definition.body, spins=self.has_goto and _jumps_back(everything))
        self._read_block(body)
        thread.first_sites = list(body.sites)
        touching = [index for index, (_, touches) in enumerate(self.sites) if touches]
        for site, _ in self.sites[touching[0] + 1 : touching[-1] + 1] if touching else ():
            site.in_window = True
        if c_ast.Return not in kinds:
            shown = test.source.condition.shown_variables()
            observed = (each for each in thread.registers if f"{thread.index}:{each.name}" in shown)
            thread.witness = next((each for each in observed if not each.type.is_bool), None)
        thread.reports = test.capabilities.gnu_builtins or thread.witness is not None

    def may_use_seq_cst(self) -> bool:
        """Any use of a parameter that we cannot follow may be a plain access to an atomic, which is one."""
        if any(each.spelling is Spelling.OPERATOR for each in self.indirect.values()):
            return True
        for name in self.thread.parameters:
            variable = self.variables.get(name)
            plain = self.dereferenced[name] if variable and not variable.type.atomic else 0
            if self.uses[name] != self.as_object[name] + plain:
                return True
        return any(Order.SEQ_CST in each.orders or not each.orders for each in self.thread.first_accesses)

    def _pinned(self, variable: typed.Variable) -> bool:
        """A parameter is passed on by value, an array as a pointer, and another local by its address."""
        name, node = variable.name, variable.decl
        if variable.storage is typed.Storage.PARAMETER:
            return variable in self.typed.assigned or variable in self.typed.addressed
        ambiguous = self.declared[name] > 1 or name in self.outer or name in self.thread.parameters
        hidden_array = isinstance(variable.type, Array) and not isinstance(node.type, c_ast.ArrayDecl)
        return ambiguous or hidden_array or bool(node.storage)

    def _count_uses(self, everything: list[Node]) -> None:
        self.uses = Counter([node.name for node in everything if type(node) is c_ast.ID])
        self.as_object: Counter[str] = Counter()
        self.dereferenced: Counter[str] = Counter()
        self.escaped: Counter[str] = Counter()
        for node in everything:
            if node in self.calls and node.args:
                kind, arguments = self.calls[node].kind, node.args.exprs
                if isinstance(arguments[0], c_ast.ID) and kind is not Kind.INIT:
                    self.as_object[arguments[0].name] += 1
                if kind is Kind.CAS and (expected := _applied("&", arguments[1])):
                    self.escaped[expected] -= 1
            elif type(node) is not c_ast.UnaryOp:
                continue
            elif pointer := _applied("*", node):
                self.dereferenced[pointer] += 1
            elif node.op == "&":
                self.escaped.update(each.name for each in walk(node.expr) if isinstance(each, c_ast.ID))

    def _integer(self, declarator: Node) -> bool:
        """Spelled as a built-in type, so that no typedef can hide a qualifier."""
        return (
            isinstance(declarator, c_ast.TypeDecl)
            and isinstance(declarator.type, c_ast.IdentifierType)
            and "const" not in declarator.quals
            and self.typed.types.typedefs.keys().isdisjoint(declarator.type.names)
        )

    def _location(self, parameter: typed.Variable) -> Variable | None:
        """The integer that a parameter points to, if its name means that throughout the thread."""
        name, ctype, pointer = parameter.name, parameter.type, parameter.decl.type
        unstable = self.declared[name] or parameter in self.typed.assigned or self.escaped[name] > 0
        if unstable or not isinstance(pointer, c_ast.PtrDecl) or not self._integer(pointer.type):
            return None
        if not isinstance(ctype, Pointer) or not (target := self._updatable(ctype.target)):
            return None
        volatile = "volatile" in pointer.type.quals
        return Variable(name, target, Role.ORIGINAL, pointee=target, volatile=volatile)

    def _named(self, variable: typed.Variable) -> Variable | None:
        """An integer at file scope that the thread uses, if its name means that throughout the thread."""
        name, declarator, ctype = variable.name, variable.decl.type, self._updatable(variable.type)
        if variable.storage is not typed.Storage.FILE or not self.uses[name] or not self._integer(declarator):
            return None
        if not ctype or self.declared[name] or name in self.test.locations:
            return None
        volatile, atomic_only = "volatile" in declarator.quals, sharing.atomic_only(self.typed, variable)
        return Variable(name, ctype, Role.ORIGINAL, volatile=volatile, atomic_only=atomic_only)

    def _updatable(self, ctype: CType) -> Int | None:
        """The type, if it is an integer of which an added update would build."""
        if not isinstance(ctype, Int) or ctype.is_bool:
            return None
        return None if ctype.atomic and ctype.bits < min(atomic_widths(self.test.capabilities)) else ctype

    def _under(self, root: Node) -> list[Node]:
        """As ``walk`` would give them."""
        last = root
        while inner := children(last):
            last = inner[-1]
        return self.everything[self.position[root] : self.position[last] + 1]

    def _local_type(self, local: typed.Variable) -> Int | None:
        """The type of a plain integer local whose name means nothing else anywhere in the thread."""
        node, ctype = local.decl, local.type
        if node.storage or not self._integer(node.type):
            return None
        if self.declared[node.name] > 1 or node.name in self.outer or node.name in self.thread.parameters:
            return None
        return ctype if isinstance(ctype, Int) and not ctype.atomic and not node.type.quals else None

    def _read_block(self, block: Block) -> None:
        self.test.blocks.append(block)
        thread, deeper = self.thread, replace(block, depth=block.depth + 1)
        for node in [*(block.node.block_items or ()), None]:
            key = f"P{thread.index}.{len(self.sites)}"
            site = self.test.add_site(Site(key, block, node, key, len(thread.registers)))
            block.sites.append(site)
            inside = self._under(node) if node else []
            touches = not self.touching.isdisjoint(inside)
            self.sites.append((site, touches))
            if node is None:
                break
            self._read_statement(site, node, deeper)
            ctype = thread.local_types.get(node.name) if isinstance(node, c_ast.Decl) else None
            kinds = set(map(type, inside))
            pinned = bool(kinds & _JUMPS) or (
                c_ast.CompoundLiteral in kinds and self._keeps_literal(node, inside)
            )
            site.movable = not pinned and (
                isinstance(node, _STATEMENTS) or (ctype is not None and touches and _splits(node))
            )
            site.leaf = site.movable and not site.blocks
            # A goto may jump over the initialiser, and a local whose address escapes may be shared.
            if ctype and not block.depth and not self.has_goto and self.escaped[node.name] <= 0:
                thread.registers.append(Variable(node.name, ctype, Role.REGISTER))

    def _keeps_literal(self, statement: Node, inside: list[Node]) -> bool:
        """A pointer to a compound literal may outlast the statement, and a new block would end its life."""
        literals = {node for node in inside if isinstance(node, c_ast.CompoundLiteral)}
        if not isinstance(statement, (*_EXPRESSIONS, c_ast.Decl)):
            return False  # any other statement is a block already
        for node in inside:
            if node in self.calls and self.calls[node].kind is Kind.CAS:
                literals.discard(getattr(node.args.exprs[1], "expr", None))
            elif isinstance(node, c_ast.Assignment) and node.rvalue in literals:
                copied = not isinstance(self.typed.type_of(self.source_of[node.rvalue]), Array)
                literals -= {node.rvalue} if copied else set()
        return bool(literals)

    def _read_statement(self, site: Site, node: Node, context: Block) -> None:
        """Find the blocks and atomic calls under ``node``. A block there is like ``context``."""
        if isinstance(node, c_ast.Compound):
            inner = replace(context, node=node, sites=[])
            site.blocks += (inner,)
            self._read_block(inner)
            return
        statements: list[Node] = []
        if isinstance(node, _LOOPS):
            context, statements = replace(context, spins=True, in_loop=True), [node.stmt]
        elif isinstance(node, c_ast.If):
            statements = [node.iftrue, node.iffalse]
        elif isinstance(node, c_ast.Label):
            statements = [node.stmt]
        elif isinstance(node, c_ast.Case | c_ast.Default):
            statements = node.stmts or []
        elif isinstance(node, c_ast.Switch):
            self._read_calls(site, node.cond)
            # Code put before the first case would never run, so the body itself is not a block.
            for each in node.stmt.block_items or () if isinstance(node.stmt, c_ast.Compound) else [node.stmt]:
                self._read_statement(site, each, replace(context, in_switch=True))
            return
        if not statements:
            self._read_calls(site, node)
            return
        for _, child in node.children():
            if any(child is each for each in statements):
                self._read_statement(site, child, context)
            else:
                self._read_calls(site, child)

    def _read_calls(self, site: Site, root: Node) -> None:
        for node in self._under(root):
            if operation := self.calls.get(node):
                first = node.args.exprs[0] if node.args else None
                if isinstance(first, c_ast.ID):
                    variable = self.variables.get(first.name)
                else:
                    variable = self.named.get(_applied("&", first))
                volatile = variable is not None and variable.volatile
                key = f"{site.key}@{len(self.test.accesses)}"
                access = Access(key, site, node, operation, variable, original=True, volatile=volatile)
                self.test.add_access(access)
                self.thread.first_accesses.append(access)


def _applied(operator: str, node: Node) -> str:
    """The name in ``*name`` or ``&name``."""
    matches = isinstance(node, c_ast.UnaryOp) and node.op == operator and isinstance(node.expr, c_ast.ID)
    return node.expr.name if matches else ""


def _splits(declaration: Node) -> bool:
    """``T r = e;`` means the same as ``T r = 0; r = e;``."""
    value = declaration.init
    return (
        value is not None
        and not isinstance(value, c_ast.InitList)
        and declaration.name not in _names(walk(value))
    )


def _jumps_back(everything: list[Node]) -> bool:
    labels = set()
    for node in everything:
        if isinstance(node, c_ast.Label):
            labels.add(node.name)
        elif isinstance(node, c_ast.Goto) and node.name in labels:
            return True
    return False


def _classify_locations(test: GrowingTest, readers: list[_ThreadReader]) -> None:
    pointed_to = {
        value.partition("[")[0].partition(".")[0]
        for location in test.locations.values()
        for value in location.values
        if isinstance(value, str)
    }
    for name, location in test.locations.items():
        users = [reader for reader in readers if name in reader.thread.parameters]
        variables = [reader.variables[name] for reader in users if name in reader.variables]
        if name in pointed_to or len(variables) < len(users) or not isinstance(location.type, Int):
            continue
        if any(
            (each.type.bits, each.type.signed) != (location.type.bits, location.type.signed)
            for each in variables
        ):
            continue
        others = [reader.uses[name] - reader.as_object[name] for reader in users]
        atomic_only = all(
            other == (reader.dereferenced[name] if variable.type.atomic else 0)
            for reader, variable, other in zip(users, variables, others, strict=True)
        )
        for variable in variables:
            variable.atomic_only = atomic_only
        if not any(others):
            test.direct[name] = [each for each in test.accesses if each.variable in variables]
