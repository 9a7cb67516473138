"""Check the declarations and statements of a test, so that no compiler is blamed for refusing bad C."""

import re
from collections.abc import Iterable, Mapping, Sequence
from itertools import islice

from pycparser import c_ast

from litmus.atomics import OPERATIONS
from litmus.ctyping import Types, error_at, promote, require_complete
from litmus.data_layout import LP64, DataLayout
from litmus.library import LIBRARY_NAMES, OWN_NAMES, Signature
from litmus.limits import MAX_CALL_DEPTH, MAX_VARIABLE_BYTES, allow_deep_trees
from litmus.tree import parameters, walk
from litmus.typed.expressions import Expressions
from litmus.typed.view import Function, Storage, TypedTree, Variable, called_from
from litmus.types import VOID, Array, CType, Int, Pointer, Struct, declare, has_variable_length, real_type


def resolve(
    prelude: Sequence[c_ast.Node], threads: Iterable[c_ast.FuncDef], layout: DataLayout = LP64
) -> TypedTree:
    """Raises ``InputError`` if the C is invalid."""
    return Checker(prelude, layout).finish(threads)


def _volatile_levels(decl: c_ast.Decl) -> list[set[int]]:
    """Where ``volatile`` stands in a function's type, as far as its declarations must agree on that."""

    def levels(declarator: c_ast.Node) -> set[int]:
        return {
            at
            for at, part in enumerate(walk(declarator))
            if "volatile" in (getattr(part, "quals", None) or ())
        }

    return [levels(decl.type.type), *(levels(each.type) - {0} for each in parameters(decl))]


class Checker(Expressions):
    """Checks the prelude when it is made, and then the threads."""

    def __init__(self, prelude: Sequence[c_ast.Node], layout: DataLayout = LP64) -> None:
        super().__init__(Types((), layout))
        allow_deep_trees()
        self.prelude = prelude
        #: All that is declared at file scope, but for enumerators.
        self.file_names: set[str] = set()
        self._helpers: dict[str, Function] = {}
        self._volatile: dict[str, list[set[int]]] = {}
        self._specifiers: dict[str, set[str]] = {}
        self._called: dict[str, c_ast.Node] = {}
        #: The names of the innermost block, each with the variable that it hides.
        self._block: dict[str, Variable | None] = {}
        self._locals: list[Variable] = []
        self._statements: set[c_ast.Node] = set()
        self._returns: CType | None = None  # None in a thread, whose result nobody reads
        self._labels: set[str] = set()
        self._gotos: list[c_ast.Goto] = []
        self._switches: list[tuple[Int, set[int | None], int]] = []
        self._loops = self._bytes = 0
        self._jumps = False
        for node in prelude:
            decl = getattr(node, "decl", node)
            defines = decl is not node or not isinstance(getattr(decl, "type", None), c_ast.FuncDecl)
            if defines and getattr(decl, "name", None) in OWN_NAMES:
                self.library_functions.pop(decl.name, None)
        for node in prelude:
            self._file_scope(node)

    def finish(self, threads: Iterable[c_ast.FuncDef]) -> TypedTree:
        functions = tuple(self._function(node, None) for node in threads)
        for name, call in self._called.items():
            if name not in self._helpers and name not in LIBRARY_NAMES:
                raise error_at(call, f"the function '{name}' is declared but never defined")
        self._check_call_chains()
        for call in self.allocators:
            if call not in self.allocations:
                raise error_at(call, f"convert the result of {call.name.name} at once to the pointer's type")
        return TypedTree(
            self.types,
            self.prelude,
            functions,
            self._helpers,
            self.visible,
            self.node_types,
            self.variables,
            self.initials,
            self.assigned,
            self.addressed,
            {each for each in self.assigned if each.lasts} | set(self.exposed.values()),
            self.allocations,
            self._statements,
        )

    def undeclared(self, thread: c_ast.FuncDef, candidates: Mapping[str, c_ast.Decl]) -> list[str]:
        """Those of ``candidates`` that the thread uses where no declaration is in scope, in that order."""
        assumed = {
            name: Variable(name, self.types.of(decl), decl, Storage.LOCAL)
            for name, decl in candidates.items()
        }
        self.variables.clear()
        self.visible |= assumed
        self._function(thread, None)
        for name in assumed:
            del self.visible[name]
        used = (each.name for each in self.variables.values() if assumed.get(each.name) is each)
        return list(dict.fromkeys(used))

    def _check_call_chains(self) -> None:
        depths: dict[str, int] = {}
        for name, helper in self._helpers.items():
            depths[name] = 1 + max((depths.get(callee, 0) for callee in helper.callees), default=0)
            if depths[name] > MAX_CALL_DEPTH:
                raise error_at(helper.node, f"calls are over the nesting limit of {MAX_CALL_DEPTH} helpers")
            if "always_inline" in self._specifiers[name] and name in called_from([helper], self._helpers):
                raise error_at(helper.node, f"'{name}' is recursive, so it cannot be always_inline")

    def _is_reserved(self, name: str) -> bool:
        return name in OPERATIONS or name in self.types.library.constants

    def _file_scope(self, node: c_ast.Node) -> None:
        if not isinstance(node, c_ast.Decl | c_ast.Typedef | c_ast.FuncDef):
            raise error_at(node, f"{type(node).__name__} is not supported")
        decl = getattr(node, "decl", node)
        is_function = isinstance(decl.type, c_ast.FuncDecl)
        if is_function:
            self.refuse_new_types(decl)
            self._check_attributes(decl)
        name, enumerators = decl.name, self.types.enumerators
        known = len(enumerators)
        self.types.add(node)
        for enumerator in islice(reversed(enumerators), len(enumerators) - known):
            if enumerator in self.file_names or self._is_reserved(enumerator):
                raise error_at(node, f"'{enumerator}' is declared twice")
        if name in enumerators or (name in self.file_names and not (is_function and name in self.signatures)):
            raise error_at(node, f"'{name}' is declared twice")
        builtin = (
            name in self.library_functions
            or name == "kill_dependency"
            or (name or "").startswith(("__builtin_", "__atomic_", "__sync_"))
        )
        declares = is_function and decl is node and name in self.library_functions
        if self._is_reserved(name) or (builtin and not declares):
            raise error_at(node, f"'{name}' belongs to the C library")
        allowed = {
            "static",
            "extern",
            "typedef" if is_function or "typedef" in decl.storage else "_Thread_local",
        }
        if set(decl.storage) - allowed or "_Noreturn" in getattr(decl, "funcspec", ()):
            raise error_at(node, "at file scope, only static, extern, _Thread_local and inline are supported")
        if isinstance(node, c_ast.Typedef):
            if is_function:
                raise error_at(node, "function types are not supported")
        elif is_function:
            self._declare_function(node, decl)
        elif decl.name:
            self._declare_global(decl)
        if decl.name:
            self.file_names.add(decl.name)

    def _check_attributes(self, decl: c_ast.Node) -> None:
        written = " ".join([*decl.storage, *getattr(decl, "funcspec", ())])
        words = self._specifiers.setdefault(decl.name, set())
        words.update(word.strip("_") for word in re.findall(r"\w+", written))
        for one, other in (("static", "weak"), ("hot", "cold")):
            if one in words and other in words:
                raise error_at(decl, f"'{decl.name}' cannot be both {one} and {other}")

    def _declare_global(self, decl: c_ast.Decl) -> None:
        if "extern" in decl.storage and not decl.init:
            raise error_at(decl, f"'{decl.name}' is extern, but a test is linked with nothing")
        self._declare(decl, Storage.FILE)

    def _require_constant(self, decl: c_ast.Decl) -> None:
        for _, value in self.initials.get(decl, ()):
            constant = self.types.constant(value) is not None or self._is_floating_constant(value)
            if not constant and not self._is_static_address(value):
                raise error_at(decl, f"the initialiser of '{decl.name}' must be constant")

    def _is_floating_constant(self, node: c_ast.Node) -> bool:
        parts = list(walk(node))
        calls = [part for part in parts if type(part) is c_ast.FuncCall]
        return (
            any(real_type(self.node_types.get(part, VOID)) for part in parts)
            and all(call.name.name.startswith("CMPLX") for call in calls)
            and sum(type(part) is c_ast.ExprList for part in parts) == len(calls)
            and not any(part in self.variables or type(part) is c_ast.CompoundLiteral for part in parts)
        )

    def _is_static_address(self, node: c_ast.Node) -> bool:
        if isinstance(node, c_ast.Cast):
            to_pointer = isinstance(self.node_types[node], Pointer)
            return to_pointer and (self.is_null(node.expr) or self._is_static_address(node.expr))
        taken = isinstance(node, c_ast.UnaryOp) and node.op == "&"
        if not taken and not isinstance(self.node_types[node], Array):
            return isinstance(node, c_ast.Constant)
        node = node.expr if taken else node
        while (isinstance(node, c_ast.StructRef) and node.type == ".") or (
            isinstance(node, c_ast.ArrayRef)
            and self.types.constant(node.subscript) is not None
            and isinstance(self.node_types[node.name], Array)
        ):
            node = node.name
        variable = self.variables.get(node)
        return bool(variable and variable.lasts and not variable.thread_local)

    def _declare_function(self, node: c_ast.Node, decl: c_ast.Decl) -> None:
        named = (c_ast.Decl,) if decl is not node else (c_ast.Decl, c_ast.Typename)
        if decl.init or not all(isinstance(parameter, named) for parameter in parameters(decl)):
            raise error_at(node, f"each parameter of '{decl.name}' needs a type and a name")
        for parameter in parameters(decl):
            self.refuse_new_types(parameter)
        function = Signature(self.types.of(decl), tuple(map(self._parameter_type, parameters(decl))))
        if isinstance(function.returns, Array) or isinstance(decl.type.type, c_ast.FuncDecl):
            raise error_at(node, f"'{decl.name}' cannot return an array or a function")
        names = [parameter.name for parameter in parameters(decl) if parameter.name]
        if VOID in function.parameters or len(set(names)) < len(names):
            raise error_at(
                node, f"each parameter of '{decl.name}' needs an object's type and a name of its own"
            )
        if function.returns != VOID:
            require_complete(function.returns, node)
        for ctype in (function.returns, *function.parameters):
            if ctype.atomic and isinstance(ctype, Struct):
                raise error_at(node, f"'{declare(ctype)}' cannot be passed by value: pass a plain one")
        earlier = self.library_functions.get(decl.name, function)
        volatile = _volatile_levels(decl)
        same = self._volatile.setdefault(decl.name, volatile) == volatile
        if self.signatures.setdefault(decl.name, earlier) != function or not same:
            raise error_at(node, f"'{decl.name}' is declared with two types")
        if decl is not node:
            if decl.name in self._helpers:
                raise error_at(node, f"'{decl.name}' is defined twice")
            self._helpers[decl.name] = self._function(node, function.returns)

    def _parameter_type(self, node: c_ast.Node) -> CType:
        ctype = self.types.of(node)
        return self.types.pointer(ctype.element, self.types.is_const(node)) if type(ctype) is Array else ctype

    def _function(self, node: c_ast.FuncDef, returns: CType | None) -> Function:
        self._returns, self._labels, self._gotos, self._jumps = returns, set(), [], False
        self._locals, self.atomics, self.calls = [], {}, {}
        outer, self._block = self._block, {}
        own = tuple([self._local(parameter, Storage.PARAMETER) for parameter in parameters(node)])
        for item in node.body.block_items or ():
            self._statement(item)
        outermost = {name: self.visible[name] for name in self._block}
        self._leave(outer)
        for name, call in self.calls.items():
            self._called.setdefault(name, call)
        for goto in self._gotos:
            if goto.name not in self._labels:
                raise error_at(goto, f"there is no label '{goto.name}'")
        found = tuple(self._locals[len(own) :]), self.atomics, frozenset(self.calls)
        self.atomics = {}
        return Function(node, returns or VOID, own, outermost, *found, self._jumps)

    def _local(self, decl: c_ast.Node, storage: Storage = Storage.LOCAL) -> Variable:
        self.refuse_new_types(decl)
        if not decl.name or isinstance(decl.type, c_ast.FuncDecl):
            raise error_at(decl, "only variables can be declared inside a function")
        if decl.storage and storage is Storage.LOCAL and set(decl.storage) - {"_Thread_local"} == {"static"}:
            storage = Storage.STATIC
        elif decl.storage and set(decl.storage) - {"auto", "register"}:
            raise error_at(decl, f"{decl.storage[0]} variables inside a function are not supported")
        if self._is_reserved(decl.name):
            raise error_at(decl, f"'{decl.name}' belongs to the C library")
        if decl.name in self.types.enumerators:
            raise error_at(decl, f"'{decl.name}' hides an enumerator: give it another name")
        variable = self._declare(decl, storage)
        self._locals.append(variable)
        return variable

    def _declare(self, decl: c_ast.Decl, storage: Storage) -> Variable:
        is_parameter = storage is Storage.PARAMETER
        ctype = self.types.of(decl)
        if isinstance(decl.type, c_ast.ArrayDecl) and not isinstance(ctype, Array) and not is_parameter:
            raise error_at(decl, f"the array '{decl.name}' needs a length")
        require_complete(ctype, decl)
        if decl.funcspec:
            raise error_at(decl, f"'{decl.name}' is not a function")
        if decl.align and self.types.alignment(decl, ctype) and is_parameter:
            raise error_at(decl, f"'{decl.name}' cannot have this alignment")
        if has_variable_length(ctype):
            self._variable_length(decl, storage)
        name, const = decl.name, self.types.is_const(decl)
        if name in self._block:
            raise error_at(decl, f"'{name}' is declared twice")
        if is_parameter and (type(ctype) is Array or type(decl.type) is c_ast.ArrayDecl):
            ctype, const = self._parameter_type(decl), False
        self._bytes += ctype.size
        if self._bytes > MAX_VARIABLE_BYTES:
            raise error_at(decl, f"the variables are over the limit of {MAX_VARIABLE_BYTES} bytes in all")
        hidden = self._block[name] = self.visible.get(name)
        variable = self.visible[name] = self.variables[decl] = Variable(name, ctype, decl, storage, const)
        self.node_types[decl] = ctype
        if decl.init:
            self.initialise(variable)
            # Even under & or sizeof, herd7 would mean the outer variable here, and C the new one.
            if hidden and any(self.variables.get(part) is variable for part in walk(decl.init)):
                raise error_at(decl, f"'{name}' is used in its own initialiser")
            if variable.lasts:
                self._require_constant(decl)
        return variable

    def _variable_length(self, decl: c_ast.Decl, storage: Storage) -> None:
        if storage is not Storage.LOCAL or decl.init:
            raise error_at(decl, f"the length of '{decl.name}' must be a constant")
        self.number(self.full_expression(decl.type.dim))
        if self._returns is None and self._jumps:
            raise error_at(decl, f"declare the variable-length array '{decl.name}' before the thread's jumps")

    def _refuse_jump_into_scope(self, label: c_ast.Node, outside: int = 0) -> None:
        """The first ``outside`` locals are declared before any jump to the label."""
        for variable in self._locals[outside:]:
            if has_variable_length(variable.type) and self.visible.get(variable.name) is variable:
                raise error_at(
                    label,
                    f"a label in the scope of the variable-length array '{variable.name}' is not supported",
                )

    def _leave(self, outer: dict[str, Variable | None]) -> None:
        for name, hidden in self._block.items():
            if hidden:
                self.visible[name] = hidden
            else:
                del self.visible[name]
        self._block = outer

    def _compound(self, items: Iterable[c_ast.Node]) -> None:
        outer, self._block = self._block, {}
        for item in items:
            self._statement(item)
        self._leave(outer)

    def _body(self, node: c_ast.Node) -> None:
        """What an ``if``, a loop or a ``switch`` governs is a block, with or without braces."""
        self._compound(node.block_items or () if type(node) is c_ast.Compound else (node,))

    def _loop(self, test: c_ast.Node | None, body: c_ast.Node) -> None:
        if test:
            self.scalar(self.full_expression(test))
        self._loops += 1
        self._body(body)
        self._loops -= 1

    def _case(self, node: c_ast.Node) -> None:
        if not self._switches:
            raise error_at(node, "this label is outside any switch")
        ctype, seen, outside = self._switches[-1]
        self._refuse_jump_into_scope(node, outside)
        value = None
        if isinstance(node, c_ast.Case):
            self.number(self.full_expression(node.expr))
            if (value := self.types.constant(node.expr)) is None:
                raise error_at(node, "a case label must be a constant")
            value = ctype.convert(value)
        if value in seen:
            raise error_at(node, "the switch has this label twice")
        seen.add(value)
        for item in node.stmts or ():
            self._statement(item)

    def _statement(self, node: c_ast.Node) -> None:
        match type(node).__name__:
            case "Assignment" | "FuncCall":
                self._statements.add(self.full_expression(node))
            case "Decl" | "Typedef":
                self._local(node)
            case "If":
                self.scalar(self.full_expression(node.cond))
                self._body(node.iftrue)
                if node.iffalse:
                    self._body(node.iffalse)
            case "Compound":
                self._body(node)
            case "While" | "DoWhile":
                self._loop(node.cond, node.stmt)
            case "For":
                outer, self._block = self._block, {}
                for part in (*getattr(node.init, "decls", [node.init]), node.next):
                    if part:
                        self._statement(part)
                self._loop(node.cond, node.stmt)
                self._leave(outer)
            case "Switch":
                self._jumps = True
                ctype = promote(self.number(self.full_expression(node.cond)), self.types.layout)
                self._switches.append((ctype, set(), len(self._locals)))
                self._body(node.stmt)
                self._switches.pop()
            case "Case" | "Default":
                self._case(node)
            case "Label":
                if node.name in self._labels:
                    raise error_at(node, f"the label '{node.name}' is defined twice")
                self._refuse_jump_into_scope(node)
                self._labels.add(node.name)
                if node.stmt:
                    self._statement(node.stmt)
            case "Goto":
                self._jumps = True
                self._gotos.append(node)
            case "Break" | "Continue" as word:
                if not self._loops and not (word == "Break" and self._switches):
                    raise error_at(node, f"this {word.lower()} is outside any loop")
            case "Return":
                self._return(node)
            case "StaticAssert":
                raise error_at(node, "_Static_assert is not supported")
            case "EmptyStatement":
                pass
            case _:
                self.full_expression(node)

    def _return(self, node: c_ast.Return) -> None:
        self._jumps = True
        if node.expr:
            self.full_expression(node.expr)
        if self._returns is None:
            return
        if (self._returns == VOID) != (node.expr is None):
            raise error_at(node, "this return does not match the function's type")
        if node.expr:
            self.convert(node.expr, self._returns)
