"""What the functions of the C library do, other than the atomic ones."""

from collections.abc import Sequence

from pycparser import c_ast

from litmus.library import library_name
from litmus.limits import MAX_VALUE_BYTES
from litmus.oracle.c.arithmetic import Arithmetic, Typed, Unsupported
from litmus.oracle.c.cells import PLAIN
from litmus.oracle.c.memory import Memory, Place
from litmus.oracle.c.objects import Object
from litmus.oracle.guards import ALWAYS, NEVER
from litmus.oracle.values import ZERO, Node, Op
from litmus.typed import TypedTree
from litmus.types import Array, CType, Pointer, Struct, with_atomic

_MAX_BLOCK = 16 * MAX_VALUE_BYTES


class Library:
    def __init__(self, memory: Memory, arithmetic: Arithmetic, typed: TypedTree) -> None:
        self.memory, self.arithmetic, self.typed = memory, arithmetic, typed

    def call(self, node: c_ast.FuncCall, arguments: Sequence[Typed]) -> Typed:
        memory, name, result = self.memory, library_name(node.name.name), self.typed.type_of(node)
        if name in ("expect", "kill_dependency"):
            return self.arithmetic.convert(arguments[0], result), result
        if memory.path.guard == NEVER:
            return ZERO, result
        wanted = self.typed.types.library.functions[node.name.name].parameters
        given = [self.arithmetic.convert(*pair) for pair in zip(arguments, wanted, strict=True)]
        value = ZERO
        match name:
            case "unreachable" | "trap":
                memory.doubt(ALWAYS, f"{node.name.name} is reached")
            case "malloc" | "calloc" | "aligned_alloc":
                value = self._allocate(node, name, [self._size(each, name) for each in given])
            case "free":
                memory.release(given[0], from_heap=True)
            case "memset":
                value, byte = given[0], memory.values.wrap(given[1], 8, False)
                for place in self._places(arguments[0], self._size(given[2], name)):
                    memory.store(place, memory.wholes.from_bytes([byte] * place.type.size, place.type), PLAIN)
            case "memcpy":
                value = given[0]
                self._copy(arguments[0], arguments[1], self._size(given[2], name))
            case _ if name.startswith("CMPLX"):
                value = memory.wholes.join(given, result)
            case _:
                value = memory.wholes.split(given[0], wanted[0])[name.startswith("cimag")]
        return value, result

    def _size(self, value: Node, name: str) -> int:
        size = self.memory.values.known.get(value)
        if size is None or not 0 < size <= _MAX_BLOCK:
            raise Unsupported(
                f"the size for {name} must be the same in every execution, from 1 to {_MAX_BLOCK}"
            )
        return size

    def _allocate(self, node: c_ast.FuncCall, name: str, sizes: list[int]) -> Node:
        """It never fails."""
        memory, element = self.memory, self.typed.allocations[node]
        size = sizes[0] * sizes[1] if name == "calloc" else sizes[-1]
        align = sizes[0] if name == "aligned_alloc" else self.typed.types.layout.heap_align
        # No compiler aligns an _Atomic struct beyond what its target's malloc does.
        needed = (element.plain or element if isinstance(element, Struct) else element).align
        if (
            not element.size <= size <= _MAX_BLOCK
            or align < (element.align if name == "aligned_alloc" else needed)
            or align & align - 1
        ):
            memory.doubt(ALWAYS, f"{name} is given a size or an alignment that does not suit the type")
        elif name == "aligned_alloc" and size % align:
            memory.doubt(ALWAYS, "the size for aligned_alloc is no multiple of the alignment")
        count = min(size, _MAX_BLOCK) // element.size
        callees = (callee for each in self.typed.functions for callee in each.callees)

        def make() -> Object:
            ctype = Array(element, count) if count > 1 else element
            made = memory.shared.objects.add(f"memory from {name}", ctype, shared=True)
            made.on_heap, made.indeterminate = True, name != "calloc"
            made.mortal = any(library_name(callee) == "free" for callee in callees)
            return made

        return memory.allocate((node, count), make)

    def _places(self, pointer: Typed, size: int) -> list[Place]:
        """The objects of the type that it points to which make up so many bytes."""
        address, ctype = pointer
        assert isinstance(ctype, Pointer)
        element = ctype.target
        if size % element.size:
            self.memory.doubt(ALWAYS, "a block of memory ends within an object")
        steps = map(self.memory.values.constant, range(element.size, size - element.size + 1, element.size))
        addresses = [address, *(self.memory.pointers.move(address, step, element) for step in steps)]
        return [Place(each, element) for each in addresses[: size // element.size]]

    def _copy(self, target: Typed, source: Typed, size: int) -> None:
        memory, values, wholes = self.memory, self.memory.values, self.memory.wholes
        apart = values.apply(Op.SUB, memory.pointers.address(target[0]), memory.pointers.address(source[0]))
        near = values.apply(
            Op.ULT, values.apply(Op.ADD, apart, values.constant(size - 1)), values.constant(2 * size - 1)
        )
        memory.doubt(memory.guards.truth(near), "memcpy is given blocks that overlap")
        loaded = [(memory.load(place, PLAIN), place.type) for place in self._places(source, size)]
        places = self._places(target, size)
        if [_plain(ctype) for _, ctype in loaded] == [_plain(place.type) for place in places]:
            copied = [value for value, _ in loaded]
        else:
            data = [byte for value in loaded for byte in wholes.to_bytes(*value)] + wholes.unspecified(size)
            copied = [
                wholes.from_bytes(data[at * each.type.size :], each.type) for at, each in enumerate(places)
            ]
        for place, value in zip(places, copied, strict=True):
            memory.store(place, value, PLAIN)


def _plain(ctype: CType) -> CType:
    return with_atomic(ctype, False)
