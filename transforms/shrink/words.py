"""The words that titles have for types, operators and the places of objects."""

from pycparser import c_ast

from litmus.atomics import Kind
from litmus.test import Test
from litmus.tree import STEPS
from litmus.typed import Atomic, Storage, Variable
from litmus.types import INT, CType, Float, Int, Pointer, Struct, real_type, with_atomic, within
from transforms.shrink.parts import all_nodes, base_of, is_varying, operand_type, record_class

_GLOBAL, _STATIC, _THREAD_LOCAL = "global variable", "static variable", "thread-local variable"
HEAP, _LENT, _VARYING = "heap object", "lent local", "variable-length array"


def places(test: Test) -> list[str]:
    """One for each object that is neither a location nor an ordinary local."""
    typed = test.typed
    varying = [each for function in typed.functions for each in function.locals if is_varying(each)]
    return [
        *(_storage(each) for each in typed.lasting if each in typed.written),
        *[HEAP] * len(typed.allocations),
        *[_VARYING] * len(varying),
        *[_LENT] * len(_lent(test)),
    ]


def places_hold_plain_data(test: Test) -> bool:
    """There are such objects, and no atomic operation can be on one."""
    typed = test.typed
    varying = [each for function in typed.functions for each in function.locals if is_varying(each)]
    types = [*(each.type for each in (*typed.written, *varying, *_lent(test))), *typed.allocations.values()]
    builtins = any(each.operation.gnu and each.type for each in typed.atomics.values())
    return bool(types) and not builtins and not any(part.atomic for each in types for part in within(each))


def _storage(variable: Variable) -> str:
    if variable.thread_local:
        return _THREAD_LOCAL
    return _STATIC if "static" in variable.decl.storage else _GLOBAL


def _lent(test: Test) -> set[Variable]:
    """The locals whose address an atomic write publishes, at once or from a pointer that starts with it."""
    typed, found = test.typed, set[Variable]()
    for atomic in typed.atomics.values():
        if isinstance(atomic.type, Pointer) and len(atomic.operands) > 1 and not atomic.operation.by_pointer:
            value = atomic.operands[-1]
            value = holder.decl.init if (holder := typed.variables.get(value)) else value
            if isinstance(value, c_ast.UnaryOp) and value.op == "&":
                owner = typed.variables.get(base_of(value))
                if owner and owner.storage is Storage.LOCAL and not isinstance(owner.type, Pointer):
                    found.add(owner)
    return found


def type_word(ctype: CType) -> str:
    """A struct is told by the class of its size, since compilers treat those of a class alike."""
    ctype = with_atomic(ctype, False)
    if real := real_type(ctype):
        return real.spelling if isinstance(ctype, Float) else f"complex {real.spelling}"
    if isinstance(ctype, Struct):
        size = record_class(ctype) or ("" if ctype.size == INT.size else f"{8 * ctype.size}-bit")
        return f"{size} {'union' if ctype.union else 'struct'}".strip()
    if isinstance(ctype, Int):
        return "bool" if ctype.is_bool else "int" if ctype.bits == INT.bits else f"{ctype.bits}-bit int"
    return "pointer"


def beyond_integers(test: Test, atomic: Atomic) -> bool:
    """Its object is floating, a struct or a union, or else its operand is floating."""
    return isinstance(atomic.type, Float | Struct) or bool(real_type(operand_type(test, atomic) or INT))


def operator_term(test: Test, atomic: Atomic) -> str:
    """Such as ``int += double``."""
    target, operand = type_word(atomic.type or INT), operand_type(test, atomic)
    if atomic.kind is Kind.LOAD:
        return f"{target} read"
    if atomic.name in STEPS:
        return f"{target} {atomic.name.removeprefix('p')}"
    return f"{target} {atomic.name} {type_word(operand or INT)}"


def has_floats(test: Test) -> bool:
    types = test.typed.node_types
    return any(real_type(types[node]) for node in all_nodes(test) if node in types)
