"""Print names and types as C++."""

import re
from collections.abc import Iterator

from pycparser import c_ast

from litmus.c_printer import ASSIGN
from litmus.ctyping import RECORDS
from litmus.emit.writer import Writer
from litmus.library import FLAG
from litmus.test import Test
from litmus.tree import walk
from litmus.typed import Variable
from litmus.types import Array, CType, Pointer, Struct, Void, has_odd_size, is_complex, with_atomic

#: Plain lower-case words that C++ takes for itself, and C does not.
_KEYWORDS = re.compile(
    "and|bitand|bitor|catch|class|compl|concept|consteval|constinit|decltype|delete|explicit|export|friend"
    "|import|module|mutable|namespace|new|noexcept|not|operator|or|private|protected|public|requires|std"
    "|template|this|throw|try|typeid|typename|using|virtual|xor"
)


def holds_atomic(ctype: CType) -> bool:
    """Whether C++ refuses to copy an object of this type."""
    if isinstance(ctype, Array):
        return holds_atomic(ctype.element)
    if isinstance(ctype, Struct) and not ctype.atomic:
        return any(holds_atomic(member.type) for member in ctype.members)
    return ctype.atomic


def _keyword(struct: Struct) -> str:
    return "union" if struct.union else "struct"


class Declarations(Writer):
    def __init__(self, test: Test, prefix: str) -> None:
        super().__init__(test, prefix)
        self.language = test.language
        #: Types say nothing of ``volatile``, so in such a test a pointer's type in C++ is not known exactly.
        self.has_volatile = any(
            "volatile" in (getattr(node, "quals", None) or ())
            for top in (*test.prelude, *test.threads)
            for node in walk(top)
        )
        self._tags: dict[str, str] = {}

    def local_name(self, name: str) -> str:
        return f"u_{name}" if _KEYWORDS.fullmatch(name) else super().local_name(name)

    def name_of(self, variable: Variable) -> str:
        return self.renamed.get(variable) or self.local_name(variable.name)

    def tag(self, struct: Struct) -> str:
        """In C++ a tag shares its scope with typedefs, and a struct cannot be defined where it is used."""
        if struct.spelling not in self._tags:
            name = struct.spelling.split()[-1]
            self._tags[struct.spelling] = f"{self.prefix}S{len(self._tags)}" + (
                "" if name.isdigit() else f"_{name}"
            )
        return self._tags[struct.spelling]

    def declare(self, ctype: CType, name: str = "") -> str:
        if ctype is FLAG:
            base = "std::atomic_flag"
        elif ctype.atomic:
            base = f"std::atomic<{self.held(ctype)}>"
        elif isinstance(ctype, Pointer):
            return self.declare(ctype.target, f"(*{name})" if isinstance(ctype.target, Array) else f"*{name}")
        elif isinstance(ctype, Array):
            return self.declare(ctype.element, f"{name}[{ctype.length}]")
        elif isinstance(ctype, Struct) and not ctype.complex:
            base = self.tag(ctype)
        else:
            base = "void" if isinstance(ctype, Void) else ctype.spelling
            base = "bool" if base in ("_Bool", "atomic_flag") else base
        return f"{base} {name}".rstrip()

    def held(self, ctype: CType) -> str:
        """The type of the value in an object on which an atomic operation works."""
        plain = self.declare(with_atomic(ctype, False))
        return f"c4_boxed<{plain}>" if ctype.atomic and is_complex(ctype) else plain

    def spell(self, ctype: CType) -> str:
        return self.declare(ctype)

    def qualifiers(self, quals: list[str] | None) -> list[str]:
        return ["volatile"] if quals and "volatile" in quals else []

    def declarator(self, node: c_ast.Node, name: str) -> str:
        """The tree is followed for the sake of ``volatile``, as far as the first atomic type."""
        kind = type(node)
        if kind is c_ast.ArrayDecl:
            return self.declarator(node.type, f"{name}[{self.length(node.dim) if node.dim else ''}]")
        if kind not in (c_ast.PtrDecl, c_ast.TypeDecl):
            return self.declare(self.types.of(node), name)
        quals, ctype = self.qualifiers(node.quals), self.types.of(node)
        if kind is c_ast.PtrDecl and not ctype.atomic:
            name = "*" + " ".join([*quals, name]).rstrip()
            return self.declarator(node.type, f"({name})" if type(node.type) is c_ast.ArrayDecl else name)
        word = node.type.names[0] if type(node.type) is c_ast.IdentifierType else ""
        if word in self.types.typedefs and "_Atomic" not in node.quals:
            return " ".join([*quals, self.global_name(word), name]).rstrip()
        return " ".join([*quals, self.declare(ctype, name)])

    def length(self, node: c_ast.Node) -> str:
        known = self.types.constant(node)
        return self.expression(node, ASSIGN) if known is None else str(known)

    def specifiers(self, node: c_ast.Decl) -> list[str]:
        """An alignment goes first, where C++ takes it."""
        alignments = (each.alignment for each in node.align or ())
        numbers = (
            self.types.of(of).align if isinstance(of, c_ast.Typename) else self.types.constant(of)
            for of in alignments
        )
        words = [word for word in super().specifiers(node) if not word.startswith("_Alignas")]
        words = [word.replace("_Thread_local", "thread_local") for word in words]
        return [*(f"alignas({number})" for number in (*numbers, *self.atomic_alignment(node))), *words]

    def _members(self, node: c_ast.Struct | c_ast.Union) -> Iterator[str]:
        """Libraries differ on the size of some atomic structs, so each member asks for the test's place."""
        after_odd = 1
        for decl in node.decls:
            ctype = self.types.of(decl.type)
            text = self.declarator(decl.type, self.local_name(decl.name) if decl.name else "")
            align = max(self.types.alignment(decl, ctype), after_odd)
            if decl.bitsize:
                yield f"{text} : {self.types.constant(decl.bitsize)};"
            elif align > min(ctype.align, self.types.layout.pointer_size) or has_odd_size(ctype):
                yield f"alignas({align}) {text};"
            else:
                yield f"{text};"
            after_odd = ctype.size if has_odd_size(ctype) else 1

    def declare_structs(self) -> None:
        for struct in self.types.structs.values():
            self.write(f"{_keyword(struct)} {self.tag(struct)};")

    def define_types(self, node: c_ast.Node) -> None:
        """The structs and enumerators that a declaration defines, inner ones first."""
        for part in walk(node):
            if isinstance(part, c_ast.Enumerator):
                self.write(
                    f"constexpr int {self.global_name(part.name)} = {self.types.enumerators[part.name]};"
                )
        self._define_structs(node)

    def _define_structs(self, node: c_ast.Node) -> None:
        for child in node:
            self._define_structs(child)
        if isinstance(node, RECORDS) and node.decls is not None:
            struct = self.types.of(node)
            assert isinstance(struct, Struct)
            # Targets differ on whether a bit-field without a name aligns its struct.
            aligned = f"alignas({struct.align}) " if any(not decl.name for decl in node.decls) else ""
            self.write(
                f"{_keyword(struct)} {aligned}{self.tag(struct)} {{ {' '.join(self._members(node))} }};"
            )
