"""Check that the names of a test are declared."""

from collections.abc import Iterable

from pycparser import c_ast

from litmus.ctyping import Types
from litmus.errors import InputError
from litmus.syntax.tree import walk


class Undeclared(InputError):
    name = ""


class Checker:
    def __init__(self, prelude: Iterable[c_ast.Node]) -> None:
        self.types = Types(prelude)
        self.globals = {getattr(node, "decl", node).name for node in prelude}

    def function(self, node: c_ast.FuncDef, is_thread: bool = False) -> None:
        declared = {part.name for part in walk(node) if isinstance(part, c_ast.Decl)} | self.globals
        for part in walk(node):
            if isinstance(part, c_ast.Assignment) and isinstance(part.lvalue, c_ast.ID):
                if part.lvalue.name not in declared:
                    error = Undeclared(f"'{part.lvalue.name}' is not declared")
                    error.name = part.lvalue.name
                    raise error
