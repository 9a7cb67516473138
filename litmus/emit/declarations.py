"""Print types and declarations so that compilers lay them out alike, and no variable lacks a value."""

import re
from collections.abc import Mapping
from itertools import pairwise

from pycparser import c_ast

from litmus.c_printer import POSTFIX
from litmus.emit.expressions import Expressions
from litmus.library import FLAG
from litmus.typed import TypedTree
from litmus.types import (
    Array,
    CType,
    Pointer,
    Scalar,
    Struct,
    fields,
    has_odd_size,
    has_variable_length,
    innermost,
    is_aggregate,
    is_underaligned,
    with_atomic,
    within,
)

#: One member or index of a path.
STEP = re.compile(r"\.\w+|\[\d+\]")
#: Up to this many bytes and a layout's ``max_align``, compilers agree on the alignment of a scalar.
_AGREED_ALIGN = 8


def _has_whole(ctype: CType) -> bool:
    """Whether some part is a complex number or an _Atomic struct."""
    if isinstance(ctype, Scalar):
        return False
    return any(isinstance(each, Struct) and (each.atomic or each.complex) for each in within(ctype))


class Declarations(Expressions):
    def __init__(self, typed: TypedTree, prefix: str) -> None:
        super().__init__(typed, prefix)
        self.keep_const = False
        #: The members that follow one which some compilers make smaller, with the size of that one.
        self._after_odd: dict[c_ast.Node, int] = {}

    def qualifiers(self, quals: list[str] | None) -> list[str]:
        """``restrict`` and ``const`` make promises that the oracle does not check."""
        if not quals:
            return []
        return [qual for qual in quals if qual != "restrict" and (qual != "const" or self.keep_const)]

    def base_type(self, node: c_ast.Node) -> str:
        if type(node) is c_ast.IdentifierType:
            return self.type_words(node)
        for before, after in pairwise(getattr(node, "decls", None) or ()):
            if has_odd_size(ctype := self.types.of(before.type)):
                self._after_odd[after] = ctype.size
        text = super().base_type(node)
        if isinstance(node, c_ast.Struct) and any(not decl.name for decl in node.decls or ()):
            # Targets differ on whether a bit-field without a name aligns its struct.
            return f"{text} __attribute__((aligned({self.types.of(node).align})))"
        return text

    def member(self, node: c_ast.Decl) -> str:
        """Where compilers or targets differ on its place, a member asks for the test's."""
        text, ctype = super().member(node), self.types.of(node.type)
        whole = isinstance(inner := innermost(ctype), Struct) and inner.atomic and inner.align == inner.size
        agreed = ctype.align <= min(_AGREED_ALIGN, self.types.layout.max_align)
        if node.bitsize or (agreed and not whole and node not in self._after_odd):
            return text
        return f"_Alignas({max(ctype.align, self._after_odd.get(node, 1))}) {text}"

    def zero(self, ctype: CType) -> str:
        if ctype is FLAG:
            return "ATOMIC_FLAG_INIT"
        if _has_whole(ctype):
            return self.braces(ctype, "", {})
        first = next(fields(ctype)).type
        # Clang 14 does not take a bare 0 for an atomic pointer.
        text = f"({self.spell(Pointer(first.target))})0" if isinstance(first, Pointer) else "0"
        return text if isinstance(ctype, Scalar) else f"{{{text}}}"

    def braces(self, ctype: CType, path: str, given: Mapping[str, c_ast.Node]) -> str:
        """An initialiser that names each part. Clang takes no bare list for an _Atomic struct."""
        if path in given:
            return self.converted(given[path], ctype)
        if not is_aggregate(ctype):
            return (
                self.zero(ctype)
                if isinstance(ctype, Scalar)
                else f"({self.spell(with_atomic(ctype, False))})0"
            )
        if isinstance(ctype, Struct):
            parts = [(f".{each.name}", f".{self.local_name(each.name)}", each.type) for each in ctype.members]
        else:
            assert isinstance(ctype, Array)
            parts = [(f"[{at}]", f"[{at}]", ctype.element) for at in range(ctype.length)]
        steps = {match[0] for key in given if key.startswith(path) and (match := STEP.match(key, len(path)))}
        chosen = [part for part in parts if part[0] in steps] or parts[:1]
        items = ", ".join(
            f"{name} = {self.braces(inner, path + step, given)}" for step, name, inner in chosen
        )
        return f"({self.spell(with_atomic(ctype, False))}){{{items}}}" if ctype.atomic else f"{{{items}}}"

    def value(self, node: c_ast.Decl, ctype: CType) -> str:
        """The initialiser of a variable. One that has none is 0."""
        initials = self.typed.initials.get(node)
        if _has_whole(ctype):
            return self.braces(ctype, "", {part.name: value for part, value in initials or ()})
        if isinstance(node.init, c_ast.InitList) and not isinstance(ctype, Scalar):
            self.type_elements(node)
            return self.expression(node.init)
        return (
            self.converted(initials[0].value, ctype) if initials and ctype is not FLAG else self.zero(ctype)
        )

    def specifiers(self, node: c_ast.Decl) -> list[str]:
        words = [word for word in super().specifiers(node) if word not in ("auto", "register", "extern")]
        return [*words, *(f"_Alignas({align})" for align in self.atomic_alignment(node))]

    def atomic_alignment(self, node: c_ast.Decl) -> list[int]:
        """What a variable must ask for. GCC accesses a struct as if it were aligned as an _Atomic one, but
        aligns neither a plain one so, nor an array of _Atomic ones. So it is with i686's long long."""
        if not (variable := self.typed.variables.get(node)):
            return []
        inner = innermost(variable.type)
        if is_underaligned(inner) and (inner is not variable.type or variable in self.typed.addressed):
            sizes = (each.type.size for each in self.typed.atomics.values() if each.type)
            return [inner.size] if inner.size in sizes else []
        if not isinstance(inner, Struct):
            return []
        accessed = inner.atomic or any(each.type == inner for each in self.typed.atomics.values())
        align = with_atomic(inner, True).align
        lacks = inner is not variable.type if inner.atomic else align > inner.align
        return [align] if accessed and lacks else []

    def declaration(self, node: c_ast.Decl) -> str:
        variable = self.typed.variables[node]
        ctype, name = variable.type, self.name_of(variable)
        if variable.lasts:
            return ""
        head = " ".join([*self.specifiers(node), self.declarator(node.type, name)])
        if has_variable_length(ctype):
            return f"{head}; __builtin_memset((void *){name}, 0, sizeof {name})"
        value = self.value(node, ctype)
        if variable not in self.renamed:
            return f"{head} = {value}"
        if isinstance(ctype, Scalar) and not ctype.atomic:
            return f"{name} = {value}"
        # An array cannot be assigned to, and an assignment to an atomic would add ordering.
        return f"__builtin_memcpy((void *)&{name}, (__typeof__({name})[1]){{{value}}}, sizeof {name})"

    def expression_CompoundLiteral(self, node: c_ast.CompoundLiteral) -> tuple[str, int]:
        if not _has_whole(ctype := self.typed.type_of(node)):
            return super().expression_CompoundLiteral(node)
        text = self.braces(ctype, "", {part.name: value for part, value in self.typed.initials[node]})
        return f"({self.spell(ctype)}){text if is_aggregate(ctype) else f'{{{text}}}'}", POSTFIX

    def statement_For(self, node: c_ast.For) -> None:
        """Not every declaration is printed as one."""
        decls = getattr(node.init, "decls", ())
        if any(has_variable_length(self.typed.type_of(decl)) for decl in decls):
            self.clause("", c_ast.Compound([*decls, c_ast.For(None, node.cond, node.next, node.stmt)]))
        else:
            super().statement_For(node)

    def parameter(self, node: c_ast.Node) -> str:
        return self.declarator(node.type, self.local_name(node.name) if node.name else "")
