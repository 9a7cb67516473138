"""Print names and expressions as C that means to every compiler what the test means to the oracle."""

import re
from collections.abc import Sequence
from functools import lru_cache

from pycparser import c_ast

from litmus.atomics import ORDER_NAMES, Kind, Operation
from litmus.c_printer import ASSIGN, POSTFIX, UNARY, Printer
from litmus.ctyping import promote
from litmus.data_layout import DataLayout
from litmus.library import FLAG, library_name
from litmus.typed import TypedTree, Variable
from litmus.typed.calls import operand_types
from litmus.types import (
    BOOL,
    INT,
    VOID,
    Array,
    CType,
    Int,
    Pointer,
    Scalar,
    Struct,
    base_of,
    decay,
    declare,
    integer,
    with_atomic,
)
from litmus.widths import WIDTHS

#: Plain lower-case words that a header, a target or a later C takes for itself.
_TAKEN = re.compile(
    "alignas|alignof|asm|assert|bool|constexpr|errno|false|getenv|i386|linux|mips|noreturn|nullptr|offsetof"
    "|complex|pixel|powerpc|sparc|stderr|stdin|stdout|true|typeof|unix|unreachable|vector"
)
_MACROS = {"NAN": '__builtin_nanf("")', "INFINITY": "__builtin_inff()", "I": "__builtin_complex(0.0f, 1.0f)"}
_PLAIN = re.compile(r"[a-z][a-z0-9]*")


@lru_cache(maxsize=4096)
def _local_name(name: str) -> str:
    """Every name of ours has an underscore, and none starts with ``u_``."""
    return name if _PLAIN.fullmatch(name) and not _TAKEN.fullmatch(name) else f"u_{name}"


class Expressions(Printer):
    def __init__(self, typed: TypedTree, prefix: str) -> None:
        super().__init__()
        self.typed = typed
        self.types = typed.types
        self.prefix = prefix
        self._int_is_short = typed.types.layout.int_size < INT.size
        self._spelled: dict[tuple[str, ...], str] = {}
        self.char = typed.types.library.char.spelling
        #: The variables that ``local_name`` does not name.
        self.renamed: dict[Variable, str] = {
            each: self.global_name(name) for name, each in typed.globals.items()
        }
        for number, each in enumerate(typed.lasting[len(typed.globals) :]):
            self.renamed[each] = f"{prefix}s{number}_{each.name}"
        #: What each item of a list in braces initialises.
        self.element_types: dict[c_ast.Node, CType] = {}

    def name_of(self, variable: Variable) -> str:
        return self.renamed.get(variable) or _local_name(variable.name)

    def pointee(self, node: c_ast.Node) -> CType | None:
        ctype = self.typed.node_types[node]
        return ctype.target if type(ctype) is Pointer else ctype.element if type(ctype) is Array else None

    def local_name(self, name: str) -> str:
        return _local_name(name)

    def global_name(self, name: str) -> str:
        return f"{self.prefix}g_{name}"

    def type_words(self, node: c_ast.IdentifierType) -> str:
        words = tuple(node.names)
        if words not in self._spelled:
            own = words[0] in self.types.typedefs
            self._spelled[words] = self.global_name(words[0]) if own else self._declare(self.types.of(node))
        return self._spelled[words]

    def _declare(self, ctype: CType) -> str:
        text = declare(ctype)
        return re.sub(r"\bint\b", "long", text) if self._int_is_short else text

    def spell(self, ctype: CType) -> str:
        base, text = base_of(ctype), self._declare(ctype)
        if isinstance(base, Struct) and not base.complex:
            *keyword, name = base.spelling.split()
            return text.replace(base.spelling, " ".join([*keyword, self.global_name(name)]), 1)
        return text

    def converted(self, node: c_ast.Node, target: CType) -> str:
        """The expression, with a cast if it is a pointer that differs from ``target`` in sign or _Atomic."""
        if type(target) is Pointer and self.pointee(node) != target.target:
            return f"({self.spell(Pointer(target.target))}){self.expression(node, UNARY)}"
        return self.expression(node, ASSIGN)

    def plain(self, node: c_ast.Node) -> str:
        """The value, cast to its own type so that it is neither _Atomic nor a bit-field."""
        ctype = with_atomic(decay(self.typed.type_of(node)), False)
        ctype = _promoted_field(ctype, self.types.layout) or ctype
        return f"({self.spell(ctype)}){self.expression(node, UNARY)}"

    def expression_UnaryOp(self, node: c_ast.UnaryOp) -> tuple[str, int]:
        text, level = super().expression_UnaryOp(node)
        # GCC promotes the result of a bit-field's postfix step as it does the field, and Clang does not.
        if node.op[0] == "p" and (promoted := _promoted_field(self.typed.type_of(node), self.types.layout)):
            return f"({self.spell(promoted)}){text}", UNARY
        return text, level

    def type_elements(self, owner: c_ast.Decl | c_ast.CompoundLiteral) -> None:
        self.element_types.update((value, part.type) for part, value in self.typed.initials[owner])

    def element(self, node: c_ast.Node) -> str:
        return self.converted(node, self.element_types.get(node, VOID))

    def expression_CompoundLiteral(self, node: c_ast.CompoundLiteral) -> tuple[str, int]:
        self.type_elements(node)
        return super().expression_CompoundLiteral(node)

    def expression_ID(self, node: c_ast.ID) -> tuple[str, int]:
        name = node.name
        if variable := self.typed.variables.get(node):
            return self.name_of(variable), POSTFIX
        if name in ORDER_NAMES or name == "ATOMIC_FLAG_INIT":
            return name, POSTFIX
        if name in self.types.enumerators:
            return self.global_name(name), POSTFIX
        if name in _MACROS:
            return _MACROS[name], POSTFIX
        if name == "NULL":
            return "(void *)0", UNARY
        value, ctype = self.types.library.constants[name]
        suffix = ("" if ctype.signed else "U") + "L" * ctype.spelling.count("long")
        return f"({value + 1}{suffix} - 1)" if value < 0 else f"{value}{suffix}", POSTFIX

    def expression_Constant(self, node: c_ast.Constant) -> tuple[str, int]:
        if node.value.startswith("'\\"):
            return f"(int)({self.char}){node.value}", UNARY
        if node.type == "string":
            return f"({self.char} *){node.value}", UNARY
        text, level = super().expression_Constant(node)
        is_int = self._int_is_short and node.type.endswith("int") and "l" not in text.lower()
        return f"{text}L" if is_int else text, level

    def expression_Assignment(self, node: c_ast.Assignment) -> tuple[str, int]:
        ctype = self.typed.type_of(node.lvalue)
        if node.op == "=":
            return f"{self.expression(node.lvalue, UNARY)} = {self.converted(node.rvalue, ctype)}", ASSIGN
        if not (isinstance(ctype, Pointer) and ctype.atomic):
            return super().expression_Assignment(node)
        # Clang has no += or -= for an atomic pointer. The builtin counts in bytes.
        address = f"({self.spell(Pointer(Pointer(ctype.target)))})&{self.expression(node.lvalue, UNARY)}"
        step = f"{node.op[0]}{ctype.target.size}L * (long){self.expression(node.rvalue, UNARY)}"
        return f"__atomic_add_fetch({address}, {step}, __ATOMIC_SEQ_CST)", POSTFIX

    def expression_FuncCall(self, node: c_ast.FuncCall) -> tuple[str, int]:
        name, arguments = node.name.name, node.args.exprs if node.args else []
        wanted: Sequence[CType] = ()
        if name == "getenv":
            return f"({self.char} *)getenv((char *){self.expression(arguments[0], UNARY)})", UNARY
        if name == "kill_dependency":
            return f"kill_dependency(({self.plain(arguments[0])}))", POSTFIX
        if atomic := self.typed.atomics.get(node):
            wanted = self.operands(atomic.operation, arguments[0]) if atomic.operands else ()
        elif helper := self.typed.helpers.get(name):
            name, wanted = self.global_name(name), [each.type for each in helper.parameters]
        elif library_name(name) not in ("", "expect", "trap", "unreachable"):
            return self.library_call(name, arguments)
        texts = [self.converted(argument, ctype) for argument, ctype in zip(arguments, wanted, strict=False)]
        texts += [self.expression(argument, ASSIGN) for argument in arguments[len(texts) :]]
        if name[0] != "_":
            # The standard functions are macros, whose arguments a comma between braces would split.
            texts = [f"({text})" if "{" in text or "[" in text else text for text in texts]
        return f"{name}({', '.join(texts)})", POSTFIX

    def library_call(self, name: str, arguments: Sequence[c_ast.Node]) -> tuple[str, int]:
        """By the compiler's own names, which need no header."""
        wanted, name = self.types.library.functions[name].parameters, library_name(name)
        texts = [
            f"({self.spell(ctype)}){self.expression(argument, UNARY)}"
            for argument, ctype in zip(arguments, wanted, strict=True)
        ]
        if name.startswith(("creal", "cimag")):
            return f"__{name[1:5]}__ {texts[0]}", UNARY
        if name == "aligned_alloc":  # of which Clang has no builtin
            return f"aligned_alloc({', '.join(texts)})", POSTFIX
        return f"__builtin_{'complex' if name.startswith('CMPLX') else name}({', '.join(texts)})", POSTFIX

    def operands(self, operation: Operation, address: c_ast.Node) -> list[CType]:
        """The standard functions want an _Atomic object and GCC's builtins a plain one, whatever it is."""
        target = self.pointee(address)
        assert isinstance(target, Scalar | Struct)
        if operation.kind in (Kind.TEST_AND_SET, Kind.CLEAR) and not operation.gnu:
            return [Pointer(FLAG)]
        if operation.gnu and operation.kind is Kind.FETCH and not operation.orders:
            # Clang wants the operand of a __sync builtin to be a pointer if the object is one.
            return [Pointer(with_atomic(target, False)), target]
        target = BOOL if target == FLAG else target
        return [
            Pointer(with_atomic(target, not operation.gnu)),
            *operand_types(operation, target, self.types),
        ]


def _promoted_field(ctype: CType, layout: DataLayout) -> Int | None:
    """The type in which the value of a bit-field is used, if this is the type of one."""
    if not isinstance(ctype, Int) or ctype.is_bool:
        return None
    whole = (
        ctype.bits in WIDTHS and integer(ctype.bits, ctype.signed, False, layout).spelling == ctype.spelling
    )
    return None if whole else promote(ctype, layout)
