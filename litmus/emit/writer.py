"""Print a test's declarations, helpers and threads as C, with no variable left without a value."""

import re
from collections.abc import Mapping, Sequence
from itertools import pairwise

from pycparser import c_ast

from litmus.c_printer import INDENT, POSTFIX
from litmus.condition import split_register
from litmus.ctyping import error_at
from litmus.emit.expressions import Expressions
from litmus.emit.jumps import bypassed
from litmus.emit.memory import Slot
from litmus.layout import part_at, split_path
from litmus.library import FLAG, LIBRARY_NAMES
from litmus.test import Test
from litmus.tree import parameters
from litmus.typed import Function, Variable
from litmus.types import (
    BOOL,
    VOID,
    Array,
    CType,
    Float,
    Int,
    Member,
    Pointer,
    Scalar,
    Struct,
    fields,
    has_odd_size,
    has_variable_length,
    innermost,
    is_aggregate,
    is_complex,
    is_underaligned,
    with_atomic,
    within,
)

_STEP = re.compile(r"\.\w+|\[\d+\]")
#: Up to this many bytes and a layout's ``max_align``, compilers agree on the alignment of a scalar.
_AGREED_ALIGN = 8


def _has_whole(ctype: CType) -> bool:
    """Whether some part is a complex number or an _Atomic struct."""
    if isinstance(ctype, Scalar):
        return False
    return any(isinstance(each, Struct) and (each.atomic or each.complex) for each in within(ctype))


class Writer(Expressions):
    def __init__(self, test: Test, prefix: str) -> None:
        super().__init__(test.typed, prefix)
        self.locations = {location.name: index for index, location in enumerate(test.locations)}
        self.static = {
            decl.name
            for node in test.prelude
            if "static" in getattr(decl := getattr(node, "decl", node), "storage", ())
        }
        self.returns: CType | None = None  # None in a thread
        self.returned = False
        self.keep_const = False
        #: The members that follow one which some compilers make smaller, with the size of that one.
        self._after_odd: dict[c_ast.Node, int] = {}

    def take_text(self) -> str:
        """What was written since the last call."""
        lines, self.lines = self.lines, []
        return "\n".join([*lines, ""])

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
        steps = {match[0] for key in given if key.startswith(path) and (match := _STEP.match(key, len(path)))}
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

    def statement_Switch(self, node: c_ast.Switch) -> None:
        """Clang 14 cannot switch on an atomic."""
        atomic = self.typed.type_of(node.cond).atomic
        self.clause(f"switch ({self.plain(node.cond) if atomic else self.expression(node.cond)})", node.stmt)

    def labelled(self, label: str, items: list[c_ast.Node] | None) -> None:
        """Before C23 a label needs a statement after it."""
        super().labelled(label if items and not isinstance(items[0], c_ast.Decl) else f"{label};", items)

    def statement_Return(self, node: c_ast.Return) -> None:
        if self.returns is not None:
            self.write(f"return {self.converted(node.expr, self.returns)};" if node.expr else "return;")
            return
        self.returned = True
        self.write(f"{{ {self.expression(node.expr)}; goto c4_done; }}" if node.expr else "goto c4_done;")

    def file_scope(self, node: c_ast.Node) -> None:
        decl = getattr(node, "decl", node)
        if isinstance(node, c_ast.Typedef):
            self.statement(node)
        elif isinstance(decl.type, c_ast.FuncDecl):
            if decl.name not in LIBRARY_NAMES:
                self.helper(node, decl)
        elif not decl.name:
            self.write(f"{self.declarator(decl.type, '')};")
        else:
            self.lasting(self.typed.variables[decl])

    def lasting(self, variable: Variable) -> None:
        decl, self.keep_const = variable.decl, True
        head = " ".join([*self.specifiers(decl), self.declarator(decl.type, self.name_of(variable))])
        self.keep_const = False
        self.write(f"{head} = {self.value(decl, variable.type)};")

    def statics(self, function: Function) -> None:
        """They move to file scope, where a new run can give them their first values again."""
        for variable in function.locals:
            if variable.lasts:
                self.lasting(variable)

    def reset(self, variable: Variable) -> None:
        """Give a lasting variable its first value, and leave it as private to its file as it was."""
        name, value = self.name_of(variable), self.value(variable.decl, variable.type)
        if isinstance(variable.type, Scalar) and not variable.type.atomic:
            self.write(f"{INDENT}{name} = {value};")
        else:
            first = f"static __typeof__({name}) const c4_first = {value};"
            copy = f"__builtin_memcpy((void *)&{name}, (const void *)&c4_first, sizeof {name});"
            self.write(f"{INDENT}{{ {first} {copy} }}")

    def head(self, name: str) -> str:
        """Of a function that the harness calls."""
        return f"void {self.prefix}{name}(void *const *c4_loc, void *c4_out) {{"

    def ends(self, slots: Sequence[Slot]) -> None:
        self.write(self.head("start"))
        for variable in self.typed.named_locations:
            self.reset(variable)
        self.write("}")
        self.write(self.head("end"))
        for slot in slots:
            self.record(slot, self.typed.globals)
        self.write("}")

    def helper(self, node: c_ast.Node, decl: c_ast.Decl) -> None:
        # A bare inline function has no definition to link with.
        storage = "static" if decl.name in self.static else "extern"
        head = " ".join([storage, *decl.funcspec, self.declarator(decl.type, self.global_name(decl.name))])
        if decl is node:
            self.write(f"{head};")
            return
        function = self.typed.helpers[decl.name]
        self.statics(function)
        self.write(f"{head} {{")
        self.body(function, function.returns)
        last = (node.body.block_items or [None])[-1]
        if function.returns != VOID and not isinstance(last, c_ast.Return):
            zero = f"({self.spell(function.returns)}){self.zero(function.returns)}"
            self.write(f"{INDENT}return {zero if is_aggregate(function.returns) else 0};")
        self.write("}")

    def thread(self, function: Function, number: int, slots: Sequence[Slot]) -> None:
        self.write(self.head(f"P{number}"))
        for variable in self.typed.lasting:
            if variable.thread_local and variable in self.typed.written:
                self.reset(variable)
        for parameter in parameters(function.node):
            if parameter.name not in self.locations:
                raise error_at(parameter, f"the parameter '{parameter.name}' is not a location")
            self.write(f"{INDENT}{self.parameter(parameter)} = {self.location(parameter)};")
        self.body(function, None)
        if self.returned:
            self.write("c4_done:;")
        for slot in slots:
            self.record(slot, function.outermost)
        self.write("}")

    def location(self, parameter: c_ast.Decl) -> str:
        return f"c4_loc[{self.locations[parameter.name]}]"

    def body(self, function: Function, returns: CType | None) -> None:
        self.returns, self.returned = returns, False
        node = function.node
        passed = bypassed(node.body, returns is None) if function.jumps else ()
        for index, decl in enumerate(each for each in passed if not self.typed.variables[each].lasts):
            name = self.renamed[self.typed.variables[decl]] = f"c4_{index}_{decl.name}"
            ctype, declared = self.typed.type_of(decl), decl.type
            if isinstance(ctype, Array) and isinstance(declared, c_ast.ArrayDecl):
                declared = c_ast.ArrayDecl(declared.type, c_ast.Constant("int", str(ctype.length)), [])
            zero = self.zero(ctype)
            self.write(
                INDENT + " ".join([*self.specifiers(decl), self.declarator(declared, name), f"= {zero};"])
            )
        self.indented(node.body.block_items)

    def record(self, slot: Slot, scope: Mapping[str, Variable]) -> None:
        """A plain store, after a relaxed load or a copy if the variable is atomic: it orders nothing."""
        copy, plain, value = self.final_value(slot, scope)
        index, rest = divmod(slot.offset, slot.size)
        out = f"((char *)c4_out + {rest})" if rest else "c4_out"
        store = f"(({self.spell(Pointer(plain))}){out})[{index}] = {value};"
        self.write(INDENT + (f"{{ {copy}{store} }}" if copy else store))

    def final_value(self, slot: Slot, scope: Mapping[str, Variable]) -> tuple[str, CType, str]:
        """The statements that prepare it, its type and its expression."""
        name, path = split_path(split_register(slot.variable)[1])
        value, outer, copy = self.name_of(scope[name]), scope[name].type, ""
        for step in [*_STEP.findall(path), ""]:
            if outer.atomic and isinstance(outer, Float | Struct):
                copy = f"{self.spell(with_atomic(outer, False))} c4_copy; "
                copy += f"__builtin_memcpy(&c4_copy, (void *)&{value}, sizeof c4_copy); "
                value = "c4_copy"
            if step and is_complex(outer):
                value = f"__{step[1:]}__ {value}"
            elif step:
                value += f".{self.local_name(step[1:])}" if step[0] == "." else step
            outer = (part_at(outer, step) or Member("", outer, 0)).type
        ctype = slot.type
        if isinstance(ctype, Int):
            plain: CType = BOOL if ctype.is_bool else self.types.integer(8 * slot.size, ctype.signed)
        else:
            plain = Pointer(VOID) if isinstance(ctype, Pointer) else with_atomic(ctype, False)
        if ctype.atomic and not copy:
            value = f"__atomic_load_n(({self.spell(Pointer(plain))})&{value}, __ATOMIC_RELAXED)"
        elif isinstance(ctype, Pointer):
            value = f"(void *){value}"
        return copy, plain, value
