"""Print a test's statements, helpers and threads as C++."""

import re
from collections.abc import Mapping, Sequence

from pycparser import c_ast

from litmus.c_printer import INDENT, POSTFIX, UNARY
from litmus.ctyping import error_at, promote
from litmus.emit.cxx.atomics import Atomics
from litmus.emit.cxx.declarations import holds_atomic
from litmus.emit.jumps import bypassed
from litmus.emit.memory import Slot
from litmus.library import LIBRARY_NAMES
from litmus.test import Test
from litmus.tree import parameters, walk
from litmus.typed import Function, Variable
from litmus.types import VOID, Array, CType, Int, Pointer, with_atomic

_WORD = re.compile(r"[A-Za-z_]\w*")
#: C++ may assume that a loop ends if it has no side effect. This is one, and makes no instruction.
_PROGRESS = '__asm__ volatile("");'


class CxxWriter(Atomics):
    def __init__(self, test: Test, prefix: str) -> None:
        super().__init__(test, prefix)
        self._switches: list[Int] = []
        self._labels: set[str] = set()
        self._endless: set[c_ast.Node] = set()  # the bodies of loops that C lets run for ever
        self.declare_structs()

    def expression_FuncCall(self, node: c_ast.FuncCall) -> tuple[str, int]:
        name, arguments = node.name.name, node.args.exprs if node.args else []
        if name == "kill_dependency":
            return f"std::kill_dependency({self.plain(arguments[0])})", POSTFIX
        if name == "getenv":
            return super().expression_FuncCall(node)
        if helper := self.typed.helpers.get(name):
            name, wanted = self.global_name(name), [each.type for each in helper.parameters]
        else:
            wanted = list(self.types.library.functions[name].parameters)
        return f"{name}({', '.join(map(self.converted, arguments, wanted))})", POSTFIX

    def variable(self, node: c_ast.Decl, name: str) -> str:
        """A variable's declaration, less its initialiser."""
        ctype, declared = self.typed.type_of(node), node.type
        if isinstance(ctype, Array) and isinstance(declared, c_ast.ArrayDecl):
            declared = c_ast.ArrayDecl(declared.type, c_ast.Constant("int", str(ctype.length)), [])
        return " ".join([*self.specifiers(node), self.declarator(declared, name)])

    def declaration(self, node: c_ast.Decl) -> str:
        variable = self.typed.variables[node]
        ctype, name = variable.type, self.name_of(variable)
        if variable in self.renamed and (
            isinstance(ctype, Array) or holds_atomic(ctype) or self.has_volatile
        ):
            return self.renewal(node, ctype, name)
        value, copies = self.initialiser(node, ctype, name)
        head = name if variable in self.renamed else self.variable(node, name)
        return "; ".join([f"{head} = {value}", *copies])

    def statement_For(self, node: c_ast.For) -> None:
        if isinstance(node.init, c_ast.DeclList):
            # C lets the body hide these names, and a declaration may be several statements here.
            self.clause(
                "", c_ast.Compound([*node.init.decls, c_ast.For(None, node.cond, node.next, node.stmt)])
            )
        else:
            self._note_loop(node)
            super().statement_For(node)

    def statement_While(self, node: c_ast.While) -> None:
        self._note_loop(node)
        super().statement_While(node)

    def statement_DoWhile(self, node: c_ast.DoWhile) -> None:
        self._note_loop(node)
        super().statement_DoWhile(node)

    def _note_loop(self, node: c_ast.Node) -> None:
        constant = node.cond is None or self.types.constant(node.cond)
        if constant and self.typed.atomics.keys().isdisjoint(walk(node.stmt)):
            self._endless.add(node.stmt)

    def clause(self, head: str, body: c_ast.Node, braces: bool = False) -> bool:
        if body not in self._endless:
            return super().clause(head, body, braces)
        self.write(f"{head} {{")
        self.write(INDENT + _PROGRESS)
        self.block(body.block_items if isinstance(body, c_ast.Compound) else [body])
        self.write("}")
        return True

    def statement_Label(self, node: c_ast.Label) -> None:
        self._labels.add(node.name)
        super().statement_Label(node)

    def statement_Goto(self, node: c_ast.Goto) -> None:
        jump = f"goto {self.local_name(node.name)};"
        self.write(f"{{ {_PROGRESS} {jump} }}" if node.name in self._labels else jump)

    def statement_Switch(self, node: c_ast.Switch) -> None:
        ctype = self.value_type(node.cond)
        assert isinstance(ctype, Int)
        self._switches.append(promote(ctype, self.types.layout))
        self.clause(f"switch ({self.plain(node.cond)})", node.stmt)
        self._switches.pop()

    def statement_Case(self, node: c_ast.Case) -> None:
        """C converts a label to the type of the switch, and C++ refuses one that does not fit it."""
        ctype, value = self._switches[-1], self.types.constant(node.expr)
        fits = value is not None and ctype.convert(value) == value
        self.labelled(
            f"case {self.expression(node.expr, UNARY) if fits else self.cast(node.expr, ctype)}:", node.stmts
        )

    def file_scope(self, node: c_ast.Node) -> None:
        decl = getattr(node, "decl", node)
        self.define_types(decl.type)
        if isinstance(node, c_ast.Typedef):
            self.statement(node)
        elif isinstance(decl.type, c_ast.FuncDecl):
            if decl.name not in LIBRARY_NAMES:
                self.helper(node, decl)
        elif decl.name:
            name = self.global_name(decl.name)
            value, _ = self.initialiser(decl, self.typed.type_of(decl), name)
            self.write(f"{self.variable(decl, name)} = {value};")

    def helper(self, node: c_ast.Node, decl: c_ast.Decl) -> None:
        """What cannot be copied is passed as a value, from which the helper makes its own object."""
        passed, made = [], []
        for parameter in parameters(decl):
            ctype = self.types.of(parameter)
            if isinstance(ctype, Array) or not holds_atomic(ctype):
                passed.append(self.parameter(parameter))
                continue
            name = self.local_name(parameter.name or "unnamed")
            passed.append(self._as_value(ctype, f"c4_{len(passed)}"))
            given = f"c4_{len(passed) - 1}"
            copy = (
                f"{{}}; c4_put({name}, {given})"
                if holds_atomic(with_atomic(ctype, False))
                else f"{{{given}}}"
            )
            made.append(f"{INDENT}{self.parameter(parameter)} = {copy};")
        returns, signature = self.types.of(decl), f"{self.global_name(decl.name)}({', '.join(passed)})"
        pointer = isinstance(returns, Pointer) and not returns.atomic
        declared = (
            self.declarator(decl.type.type, signature) if pointer else self._as_value(returns, signature)
        )
        head = " ".join(["static" if decl.name in self.static else 'extern "C"', *decl.funcspec, declared])
        if decl is node:
            self.write(f"{head};")
            return
        self.write(f"{head} {{")
        self.lines += made
        self.body(self.typed.helpers[decl.name], returns)
        if returns != VOID and not isinstance((node.body.block_items or [None])[-1], c_ast.Return):
            self.write(f"{INDENT}return {{}};")
        self.write("}")

    def _as_value(self, ctype: CType, name: str) -> str:
        plain = with_atomic(ctype, False)
        return f"c4_bytes<{self.spell(plain)}> {name}" if holds_atomic(plain) else self.declare(plain, name)

    def thread(self, function: Function, number: int, slots: Sequence[Slot]) -> None:
        self.write(f'extern "C" void {self.prefix}P{number}(void *const *c4_loc, void *c4_out) {{')
        for parameter in parameters(function.node):
            if parameter.name not in self.locations:
                raise error_at(parameter, f"the parameter '{parameter.name}' is not a location")
            address = f"({self.declarator(parameter.type, '')})c4_loc[{self.locations[parameter.name]}]"
            self.write(f"{INDENT}{self.parameter(parameter)} = {address};")
        self.body(function, None)
        if self.returned:
            self.write("c4_done:;")
        for slot in slots:
            self.record(slot, function.outermost)
        self.write("}")

    def body(self, function: Function, returns: CType | None) -> None:
        """No jump may pass an initialiser in C++, so what one could pass is declared first."""
        self.returns, self.returned, self._labels = returns, False, set()
        node = function.node
        for index, decl in enumerate(bypassed(node.body, returns is None) if function.jumps else ()):
            name = self.renamed[self.typed.variables[decl]] = f"c4_{index}_{decl.name}"
            self.write(f"{INDENT}{self.variable(decl, name)} = {{}};")
        for literal in walk(node.body):
            if isinstance(literal, c_ast.CompoundLiteral) and literal in self.typed.node_types:
                name = self.literals[literal] = f"c4_literal{len(self.literals)}"
                self.write(f"{INDENT}{self.declare(self.typed.type_of(literal), name)} = {{}};")
        self.indented(node.body.block_items)

    def record(self, slot: Slot, scope: Mapping[str, Variable]) -> None:
        register = slot.variable.partition(":")[2]
        names = iter([self.name_of(scope[_WORD.findall(register)[0]])])
        value = _WORD.sub(lambda word: next(names, None) or self.local_name(word[0]), register)
        ctype = with_atomic(slot.type, False)
        if isinstance(ctype, Pointer):
            ctype = Pointer(VOID)
        if slot.type.atomic:
            value = f"__atomic_load_n(({self.spell(Pointer(ctype))})&{value}, __ATOMIC_RELAXED)"
        elif isinstance(ctype, Pointer):
            value = f"(void *){value}"
        self.write(f"{INDENT}(({self.spell(Pointer(ctype))})c4_out)[{slot.offset // slot.size}] = {value};")
