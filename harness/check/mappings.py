"""What each atomic operation compiles to, at each order and width."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from harness.check.listing import listing
from litmus.atomics import CAS_ORDERS, FETCH_OPERATORS, LOAD_ORDERS, STORE_ORDERS, UPDATE_ORDERS, Order
from litmus.data_layout import DataLayout
from litmus.emit import header_for
from litmus.errors import InputError
from litmus.oracle.graph import NO_THREAD, Access
from litmus.types import LONG, declare, integer
from litmus.unknown import TooLarge
from litmus.widths import WIDTHS
from targets.code.binary import Binary
from targets.code.cpu import Interpreter
from targets.code.passes import Thread
from targets.code.program import MachineProgram
from targets.code.sharing import Region
from targets.compilers.batch import compile_batch
from targets.compilers.compiler import Compiler
from targets.compilers.dialect import language_of
from targets.isa.calls import Call

_UPDATES = ("exchange", *(f"fetch_{word}" for word in FETCH_OPERATORS))
_COMPARISONS = ("compare_exchange_strong", "compare_exchange_weak")
OPERATIONS = ("load", "store", *_UPDATES, *_COMPARISONS, "fence")
#: That the arguments of an operation take.
_MOST_WORDS = 4


@dataclass(frozen=True)
class Use:
    """A compiler may choose other instructions for an update whose result is unused."""

    operation: str
    orders: tuple[Order, ...]
    bits: int | None = None
    unused: bool = False

    @property
    def order(self) -> str:
        return "/".join(order.name.lower() for order in self.orders)

    @property
    def result_bits(self) -> int:
        """Of the object's value, if its function returns that."""
        return 0 if self.unused or self.operation in ("store", *_COMPARISONS) else self.bits or 0

    def source(self, name: str, layout: DataLayout, cxx: bool = False) -> str:
        head, std = ('extern "C" ', "std::") if cxx else ("", "")
        orders = ", ".join(std + order.c_name for order in self.orders)
        if self.bits is None:
            return f"{head}void {name}(void) {{ {std}atomic_thread_fence({orders}); }}"
        value = declare(integer(self.bits, False, layout=layout))
        parameters, arguments, returns = (
            f"std::atomic<{value}> *p" if cxx else f"_Atomic {value} *p",
            "p",
            value,
        )
        if self.operation in _COMPARISONS:
            parameters, arguments, returns = f"{parameters}, {value} *e", "p, e", "bool" if cxx else "_Bool"
        if self.operation != "load":
            parameters, arguments = f"{parameters}, {value} v", f"{arguments}, v"
        call = f"{std}atomic_{self.operation}_explicit({arguments}, {orders})"
        if self.unused or self.operation == "store":
            return f"{head}void {name}({parameters}) {{ {call}; }}"
        return f"{head}{returns} {name}({parameters}) {{ return {call}; }}"


@dataclass(frozen=True)
class Mapping:
    code: tuple[str, ...]
    #: Its accesses to the object, its fences and its library calls, without their registers.
    essence: tuple[str, ...]
    error: str = ""  # why there is no code


def uses() -> Iterator[Use]:
    for operation in OPERATIONS[:-1]:
        singles = {"load": LOAD_ORDERS, "store": STORE_ORDERS}.get(operation, UPDATE_ORDERS)
        for orders in CAS_ORDERS if operation in _COMPARISONS else zip(singles):
            for bits in WIDTHS:
                yield Use(operation, orders, bits)
                if operation in _UPDATES:
                    yield Use(operation, orders, bits, unused=True)
    yield from (Use("fence", (order,)) for order in UPDATE_ORDERS[1:])


def mappings(compiler: Compiler, wanted: Sequence[Use], seconds: float) -> list[Mapping]:
    possible = [use for use in wanted if (use.bits or 0) <= LONG.bits or compiler.arch.layout.has_int128]
    found = dict(zip(possible, _compiled(compiler, possible, seconds) if possible else (), strict=True))
    return [found.get(use, Mapping((), (), "the target has no integer of this width")) for use in wanted]


def _compiled(compiler: Compiler, wanted: Sequence[Use], seconds: float) -> list[Mapping]:
    sources = [use.source(f"m{at}", compiler.arch.layout, compiler.cxx) for at, use in enumerate(wanted)]
    batch = compile_batch(compiler, header_for(language_of(compiler)), sources, seconds)
    found = {at: Mapping((), (), f"{each.status}: {each.title}") for at, each in batch.failures.items()}
    for unit in batch.units:
        binary = Binary(unit.code, arch=compiler.arch)
        for at in unit.members:
            if (entry := binary.symbols.get(f"m{at}")) is None:
                raise InputError(f"{compiler.text} makes no machine code, as with -flto and no linker for it")
            code, essence = listing(binary, entry), _essence(binary, entry, wanted[at])
            # RISC-V builds a call's address in two steps, neither of which names it.
            called = [word for word in essence if word in binary.symbols and word not in "".join(code)]
            found[at] = Mapping((*code, *(f"(calls {name})" for name in called)), essence)
    return [found[at] for at in range(len(wanted))]


def _essence(binary: Binary, entry: int, use: Use) -> tuple[str, ...]:
    """The instructions' own semantics say which of them matter, so no architecture needs a list."""
    processors: list[Interpreter] = []
    address = binary.space.locations[0]

    def start(cpu: Interpreter) -> None:
        processors.append(cpu)
        arguments = [cpu.space.above_frame] * _MOST_WORDS
        arguments[Call.giving(cpu, use.result_bits).skip()] = address
        cpu.enter(entry, arguments)

    widest = integer(max(WIDTHS), False)
    region = Region("p", address, bytes(widest.size), widest)
    try:
        graph = MachineProgram([Thread(binary, entry, start)], [region], [], literal=True).unfold({})
    except TooLarge:
        return tuple(listing(binary, entry))
    special = {fact.source for fact in graph.facts if fact.target is None or fact.name == "rmw"}
    special |= {fact.target for fact in graph.facts if fact.name == "rmw" and fact.target is not None}
    words = dict(binary.externals)
    for number, event in enumerate(graph.events):
        if event.thread == NO_THREAD or event.origin in binary.externals:
            continue
        text = binary.fetch(event.origin).text
        if event.access is Access.FENCE or number in special:
            words[event.origin] = text if event.access is Access.FENCE else _mnemonic(text)
        else:  # whichever way it extends its value
            words.setdefault(event.origin, f"plain {event.access.name.lower()}")
    return tuple(words[at] for at in processors[-1].visited if at in words)


def _mnemonic(text: str) -> str:
    words = text.split()
    return " ".join(words[:2]) if words[0] == "lock" else words[0]
