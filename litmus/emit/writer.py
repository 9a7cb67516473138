"""Print a test's file scope, its helpers, and its threads with the code that records their results."""

from collections.abc import Mapping, Sequence

from pycparser import c_ast

from litmus.c_printer import INDENT
from litmus.condition import split_register
from litmus.ctyping import error_at
from litmus.emit.declarations import STEP, Declarations
from litmus.emit.jumps import bypassed
from litmus.emit.memory import Slot
from litmus.layout import part_at, split_path
from litmus.library import LIBRARY_NAMES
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
    is_aggregate,
    is_complex,
    with_atomic,
)


class Writer(Declarations):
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

    def take_text(self) -> str:
        """What was written since the last call."""
        lines, self.lines = self.lines, []
        return "\n".join([*lines, ""])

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
        for step in [*STEP.findall(path), ""]:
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
