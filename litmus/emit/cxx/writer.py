"""Print a test's statements, helpers and threads as C++."""

from collections.abc import Sequence

from pycparser import c_ast

from litmus.c_printer import INDENT, POSTFIX, UNARY
from litmus.ctyping import promote
from litmus.emit.cxx.atomics import Atomics
from litmus.emit.cxx.declarations import holds_atomic
from litmus.emit.jumps import bypassed
from litmus.library import LIBRARY_NAMES, library_name
from litmus.test import Test
from litmus.tree import parameters, walk
from litmus.typed import Function, Variable
from litmus.types import VOID, Array, CType, Int, Pointer, has_variable_length, with_atomic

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
        elif library_name(name) not in ("expect", "trap", "unreachable"):
            return self.library_call(name, arguments)
        else:
            wanted = list(self.types.library.functions[name].parameters)
        return f"{name}({', '.join(map(self.converted, arguments, wanted))})", POSTFIX

    def library_call(self, name: str, arguments: Sequence[c_ast.Node]) -> tuple[str, int]:
        texts = list(map(self.exact, arguments, self.types.library.functions[name].parameters))
        name = library_name(name)
        if name.startswith(("creal", "cimag")):
            return f"__{name[1:5]}__ {texts[0]}", UNARY
        if name.startswith("CMPLX"):
            name = "c4_complex"
        elif name.startswith("mem"):
            name = f"__builtin_{name}"
        return f"{name}({', '.join(texts)})", POSTFIX

    def variable(self, node: c_ast.Decl, name: str) -> str:
        """A variable's declaration, less its initialiser."""
        ctype, declared = self.typed.type_of(node), node.type
        if isinstance(ctype, Array) and isinstance(declared, c_ast.ArrayDecl):
            declared = c_ast.ArrayDecl(declared.type, c_ast.Constant("int", str(ctype.length)), [])
        return " ".join([*self.specifiers(node), self.declarator(declared, name)])

    def declaration(self, node: c_ast.Decl) -> str:
        variable = self.typed.variables[node]
        ctype, name = variable.type, self.name_of(variable)
        if variable.lasts or has_variable_length(ctype):
            return super().declaration(node)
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
            if decl.name in self.typed.helpers or decl.name not in LIBRARY_NAMES:
                self.helper(node, decl)
        elif decl.name:
            self.lasting(self.typed.variables[decl])

    def lasting(self, variable: Variable) -> None:
        head = self.variable(variable.decl, self.name_of(variable))
        self.write(f"{head} = {self.value(variable.decl, variable.type)};")

    def value(self, node: c_ast.Decl, ctype: CType) -> str:
        """Of a lasting variable, which is a constant."""
        return self.initialiser(node, ctype, "")[0]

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
        self.statics(self.typed.helpers[decl.name])
        self.write(f"{head} {{")
        self.lines += made
        self.body(self.typed.helpers[decl.name], returns)
        if returns != VOID and not isinstance((node.body.block_items or [None])[-1], c_ast.Return):
            self.write(f"{INDENT}return {{}};")
        self.write("}")

    def _as_value(self, ctype: CType, name: str) -> str:
        plain = with_atomic(ctype, False)
        return f"c4_bytes<{self.spell(plain)}> {name}" if holds_atomic(plain) else self.declare(plain, name)

    def head(self, name: str) -> str:
        return f'extern "C" {super().head(name)}'

    def location(self, parameter: c_ast.Decl) -> str:
        return f"({self.declarator(parameter.type, '')}){super().location(parameter)}"

    def body(self, function: Function, returns: CType | None) -> None:
        """No jump may pass an initialiser in C++, so what one could pass is declared first."""
        self.returns, self.returned, self._labels = returns, False, set()
        node = function.node
        passed = bypassed(node.body, returns is None) if function.jumps else ()
        for index, decl in enumerate(each for each in passed if not self.typed.variables[each].lasts):
            name = self.renamed[self.typed.variables[decl]] = f"c4_{index}_{decl.name}"
            self.write(f"{INDENT}{self.variable(decl, name)} = {{}};")
        for literal in walk(node.body):
            if isinstance(literal, c_ast.CompoundLiteral) and literal in self.typed.node_types:
                name = self.literals[literal] = f"c4_literal{len(self.literals)}"
                self.write(f"{INDENT}{self.declare(self.typed.type_of(literal), name)} = {{}};")
        self.indented(node.body.block_items)
