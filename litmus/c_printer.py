"""Print C syntax trees: one statement a line, and parentheses only where C or a reader needs them."""

from collections.abc import Iterable

from pycparser import c_ast

from litmus.ctyping import error_at
from litmus.limits import allow_deep_trees

COMMA, ASSIGN, CHOICE, UNARY, POSTFIX = 0, 1, 2, 13, 14
_LEVELS = ("||", "&&", "|", "^", "&", "== !=", "< <= > >=", "<< >>", "+ -", "* / %")
_BINARY = {op: level for level, ops in enumerate(_LEVELS, CHOICE + 1) for op in ops.split()}
#: The least precedence that an operand of these has without parentheses, as -Wparentheses would have it.
_CLEAR = (
    dict.fromkeys(("|", "^", "&", "<<", ">>"), UNARY)
    | dict.fromkeys(("==", "!=", "<", "<=", ">", ">="), _BINARY["<<"])
    | dict.fromkeys(("||", "&&"), _BINARY["=="])
)
_CHAINS = ("|", "^", "&", "||", "&&")
INDENT = "  "


def print_c(node: c_ast.Node) -> str:
    """The text of an expression or type name, or the lines of a statement, declaration or function."""
    allow_deep_trees()
    printer = Printer()
    kind = type(node).__name__
    if hasattr(printer, f"expression_{kind}"):
        return printer.expression(node)
    if kind in ("Typename", "TypeDecl", "PtrDecl", "ArrayDecl"):
        return printer.declarator(getattr(node, "type", node) if kind == "Typename" else node, "")
    printer.statement(node)
    return "\n".join(printer.lines)


def _ends_in_open_if(node: c_ast.Node) -> bool:
    """Whether an ``else`` after this statement would attach to an ``if`` inside it."""
    while True:
        if isinstance(node, c_ast.If):
            if node.iffalse is None:
                return True
            node = node.iffalse
        elif isinstance(node, c_ast.While | c_ast.For | c_ast.Label | c_ast.Switch):
            node = node.stmt
        else:
            return isinstance(node, c_ast.Case | c_ast.Default)


class Printer:
    """``statement`` adds to ``lines``; the other methods return text. The emitter overrides the names."""

    def __init__(self) -> None:
        self.lines: list[str] = []
        self.indent = ""

    def local_name(self, name: str) -> str:
        """The spelling of a label or a member."""
        return name

    def global_name(self, name: str) -> str:
        """The spelling of a tag or an enumerator."""
        return name

    def qualifiers(self, quals: list[str] | None) -> list[str]:
        return quals or []

    def type_words(self, node: c_ast.IdentifierType) -> str:
        return " ".join(node.names)

    def expression(self, node: c_ast.Node, least: int = COMMA) -> str:
        method = getattr(self, "expression_" + type(node).__name__, None)
        if method is None:
            raise error_at(node, f"{type(node).__name__} is not supported in an expression")
        text, level = method(node)
        return f"({text})" if level < least else str(text)

    def arguments(self, nodes: Iterable[c_ast.Node]) -> str:
        return ", ".join([self.expression(node, ASSIGN) for node in nodes])

    def expression_ID(self, node: c_ast.ID) -> tuple[str, int]:
        return node.name, POSTFIX

    def expression_Constant(self, node: c_ast.Constant) -> tuple[str, int]:
        return node.value, UNARY if node.value[0] == "-" else POSTFIX

    def expression_FuncCall(self, node: c_ast.FuncCall) -> tuple[str, int]:
        arguments = self.arguments(node.args.exprs if node.args else ())
        return f"{self.expression(node.name, POSTFIX)}({arguments})", POSTFIX

    def expression_ArrayRef(self, node: c_ast.ArrayRef) -> tuple[str, int]:
        return f"{self.expression(node.name, POSTFIX)}[{self.expression(node.subscript)}]", POSTFIX

    def expression_StructRef(self, node: c_ast.StructRef) -> tuple[str, int]:
        return f"{self.expression(node.name, POSTFIX)}{node.type}{self.local_name(node.field.name)}", POSTFIX

    def expression_UnaryOp(self, node: c_ast.UnaryOp) -> tuple[str, int]:
        op = node.op
        if op[0] == "p":
            return self.expression(node.expr, POSTFIX) + op[1:], POSTFIX
        if op in ("sizeof", "_Alignof"):
            if isinstance(node.expr, c_ast.Typename):
                return f"{op}({self.declarator(node.expr.type, '')})", UNARY
            return f"{op}({self.expression(node.expr)})", UNARY
        operand = self.expression(node.expr, UNARY)
        would_merge = operand[0] == op[-1] and op[-1] in "+-&"
        return f"{op}({operand})" if would_merge else op + operand, UNARY

    def expression_Cast(self, node: c_ast.Cast) -> tuple[str, int]:
        return f"({self.declarator(node.to_type.type, '')}){self.expression(node.expr, UNARY)}", UNARY

    def expression_BinaryOp(self, node: c_ast.BinaryOp) -> tuple[str, int]:
        op = node.op
        level = _BINARY[op]
        chained = op in _CHAINS and isinstance(node.left, c_ast.BinaryOp) and node.left.op == op
        left = self.expression(node.left, level if chained else _CLEAR.get(op, level))
        return f"{left} {op} {self.expression(node.right, _CLEAR.get(op, level + 1))}", level

    def expression_TernaryOp(self, node: c_ast.TernaryOp) -> tuple[str, int]:
        test, yes = self.expression(node.cond, CHOICE + 1), self.expression(node.iftrue, CHOICE + 1)
        return f"{test} ? {yes} : {self.expression(node.iffalse, CHOICE)}", CHOICE

    def expression_Assignment(self, node: c_ast.Assignment) -> tuple[str, int]:
        target = self.expression(node.lvalue, UNARY)
        return f"{target} {node.op} {self.expression(node.rvalue, ASSIGN)}", ASSIGN

    def expression_ExprList(self, node: c_ast.ExprList) -> tuple[str, int]:
        return self.arguments(node.exprs), COMMA

    def expression_InitList(self, node: c_ast.InitList) -> tuple[str, int]:
        return f"{{{', '.join(map(self.element, node.exprs))}}}", POSTFIX

    def element(self, node: c_ast.Node) -> str:
        """An item of an initialiser list."""
        return self.expression(node, ASSIGN)

    def expression_NamedInitializer(self, node: c_ast.NamedInitializer) -> tuple[str, int]:
        path = "".join(
            f"[{self.expression(step.expr)}]"
            if isinstance(step, c_ast.ArrayDesignator)
            else f".{self.local_name(step.name)}"
            for step in node.name
        )
        return f"{path} = {self.element(node.expr)}", POSTFIX

    def expression_CompoundLiteral(self, node: c_ast.CompoundLiteral) -> tuple[str, int]:
        return f"({self.declarator(node.type.type, '')}){self.expression(node.init)}", POSTFIX

    def declarator(self, node: c_ast.Node, name: str) -> str:
        """The declaration of ``name`` with the type ``node``."""
        while True:
            kind = type(node)
            if kind is c_ast.PtrDecl:
                name = "*" + " ".join([*self.qualifiers(node.quals), name]).rstrip()
                if isinstance(node.type, c_ast.ArrayDecl | c_ast.FuncDecl):
                    name = f"({name})"
            elif kind is c_ast.ArrayDecl:
                name += f"[{self.expression(node.dim, ASSIGN) if node.dim else ''}]"
            elif kind is c_ast.FuncDecl:
                name += f"({', '.join(map(self.parameter, node.args.params if node.args else ()))})"
            elif kind is c_ast.TypeDecl:
                return " ".join([*self.qualifiers(node.quals), self.base_type(node.type), name]).rstrip()
            else:
                return f"{self.base_type(node)} {name}".rstrip()
            node = node.type

    def parameter(self, node: c_ast.Node) -> str:
        return self.declarator(node.type, node.name or "")

    def base_type(self, node: c_ast.Node) -> str:
        if isinstance(node, c_ast.IdentifierType):
            return self.type_words(node)
        if not isinstance(node, c_ast.Struct | c_ast.Union | c_ast.Enum):
            raise error_at(node, f"{type(node).__name__.lower()} types are not supported")
        head = type(node).__name__.lower() + (f" {self.global_name(node.name)}" if node.name else "")
        if isinstance(node, c_ast.Struct | c_ast.Union) and node.decls is not None:
            return f"{head} {{ {' '.join(map(self.member, node.decls))} }}"
        if isinstance(node, c_ast.Enum) and node.values:
            items = (
                self.global_name(item.name)
                + (f" = {self.expression(item.value, CHOICE)}" if item.value else "")
                for item in node.values.enumerators
            )
            return f"{head} {{ {', '.join(items)} }}"
        return head

    def member(self, node: c_ast.Decl) -> str:
        width = f" : {self.expression(node.bitsize, CHOICE)}" if node.bitsize else ""
        name = self.local_name(node.name) if node.name else ""
        return " ".join([*self.specifiers(node), f"{self.declarator(node.type, name)}{width};"])

    def specifiers(self, node: c_ast.Decl) -> list[str]:
        words = [*(node.storage or ()), *(node.funcspec or ())]
        for align in node.align or ():
            of = align.alignment
            text = self.declarator(of.type, "") if isinstance(of, c_ast.Typename) else self.expression(of)
            words.append(f"_Alignas({text})")
        return words

    def declaration(self, node: c_ast.Decl) -> str:
        text = " ".join([*self.specifiers(node), self.declarator(node.type, node.name or "")])
        return f"{text} = {self.expression(node.init, ASSIGN)}" if node.init else text

    def write(self, text: str) -> None:
        self.lines.append(self.indent + text)

    def statement(self, node: c_ast.Node) -> None:
        method = getattr(self, "statement_" + type(node).__name__, None)
        if method:
            method(node)
        else:
            self.write(self.expression(node) + ";")

    def indented(self, items: Iterable[c_ast.Node] | None) -> None:
        outer = self.indent
        self.indent += INDENT
        for item in items or ():
            self.statement(item)
        self.indent = outer

    def block(self, items: list[c_ast.Node] | None) -> None:
        """What stands between a pair of braces."""
        self.indented(items)

    def clause(self, head: str, body: c_ast.Node, braces: bool = False) -> bool:
        """Write ``head`` and the statement that it governs. True if that ends in a line of just ``}``."""
        if isinstance(body, c_ast.Compound):
            items = body.block_items
        elif braces or isinstance(body, c_ast.Decl) or len(getattr(body, "stmts", "1")) != 1:
            items = [body]
        else:
            self.write(head)
            self.indented([body])
            return False
        self.write(f"{head} {{".lstrip())
        self.block(items)
        self.write("}")
        return True

    def after(self, closed: bool, word: str) -> str:
        """``word``, drawn up onto the line of the closing brace if there is one."""
        if closed:
            self.lines.pop()
        return f"}} {word}" if closed else word

    def statement_FileAST(self, node: c_ast.FileAST) -> None:
        for item in node.ext:
            self.statement(item)

    def statement_FuncDef(self, node: c_ast.FuncDef) -> None:
        self.clause(self.declaration(node.decl), node.body)

    def statement_Decl(self, node: c_ast.Decl) -> None:
        self.write(self.declaration(node) + ";")

    def statement_Typedef(self, node: c_ast.Typedef) -> None:
        self.write(f"typedef {self.declarator(node.type, self.global_name(node.name))};")

    def statement_Compound(self, node: c_ast.Compound) -> None:
        self.clause("", node)

    def statement_If(self, node: c_ast.If) -> None:
        lead = ""
        while True:
            dangles = node.iffalse is not None and _ends_in_open_if(node.iftrue)
            closed = self.clause(f"{lead}if ({self.expression(node.cond)})", node.iftrue, dangles)
            if node.iffalse is None:
                return
            if not isinstance(node.iffalse, c_ast.If):
                self.clause(self.after(closed, "else"), node.iffalse)
                return
            lead, node = self.after(closed, "else "), node.iffalse

    def statement_While(self, node: c_ast.While) -> None:
        self.clause(f"while ({self.expression(node.cond)})", node.stmt)

    def statement_DoWhile(self, node: c_ast.DoWhile) -> None:
        closed = self.clause("do", node.stmt)
        self.write(self.after(closed, f"while ({self.expression(node.cond)});"))

    def statement_For(self, node: c_ast.For) -> None:
        if isinstance(node.init, c_ast.DeclList) and len(node.init.decls) > 1:
            # Each declarator carries its own base type, so they cannot share one declaration.
            self.clause(
                "", c_ast.Compound([*node.init.decls, c_ast.For(None, node.cond, node.next, node.stmt)])
            )
            return
        first = node.init.decls[0] if isinstance(node.init, c_ast.DeclList) else node.init
        init = (
            self.declaration(first)
            if isinstance(first, c_ast.Decl)
            else self.expression(first)
            if first
            else ""
        )
        test, step = (f" {self.expression(part)}" if part else "" for part in (node.cond, node.next))
        self.clause(f"for ({init};{test};{step})", node.stmt)

    def statement_Switch(self, node: c_ast.Switch) -> None:
        self.clause(f"switch ({self.expression(node.cond)})", node.stmt)

    def statement_Case(self, node: c_ast.Case) -> None:
        self.labelled(f"case {self.expression(node.expr, CHOICE)}:", node.stmts)

    def statement_Default(self, node: c_ast.Default) -> None:
        self.labelled("default:", node.stmts)

    def labelled(self, label: str, items: list[c_ast.Node] | None) -> None:
        self.write(label)
        self.indented(items)

    def statement_Label(self, node: c_ast.Label) -> None:
        self.write(f"{self.local_name(node.name)}:")
        if node.stmt is None or isinstance(node.stmt, c_ast.Decl):
            self.write(";")
        if node.stmt is not None:
            self.statement(node.stmt)

    def statement_Goto(self, node: c_ast.Goto) -> None:
        self.write(f"goto {self.local_name(node.name)};")

    def statement_Return(self, node: c_ast.Return) -> None:
        self.write(f"return {self.expression(node.expr)};" if node.expr else "return;")

    def statement_Break(self, _: c_ast.Break) -> None:
        self.write("break;")

    def statement_Continue(self, _: c_ast.Continue) -> None:
        self.write("continue;")

    def statement_EmptyStatement(self, _: c_ast.EmptyStatement) -> None:
        self.write(";")
