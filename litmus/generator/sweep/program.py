"""Put an operation's object in a place, and the operation in its surroundings."""

import functools
from dataclasses import dataclass, field

from litmus.atomics import OPERATIONS, UPDATE_ORDERS
from litmus.generator.sweep.features import Row
from litmus.generator.sweep.objects import (
    POOL,
    POOL_LENGTH,
    Sort,
    aligned_for_builtins,
    as_expression,
    draw_sort,
    initialiser,
    sort_of,
)
from litmus.generator.sweep.operations import Action, Writer, draw_action
from litmus.generator.sweep.text import Text, Thread
from litmus.library import FLAG
from litmus.types import BOOL, LONG, Float, Int, Pointer, Struct, has_odd_size, with_atomic

_LOCATIONS = ("parameter", "parameter", "member", "element")
_NAMED = ("extern", "static")
_PRIVATE = ("function-static", "thread-local", "heap", "local", "lent", "varying")
_CALLEES = {
    "inlined": "static inline __attribute__((always_inline))",
    "called": "static __attribute__((noinline))",
    "foreign": "__attribute__((weak, noinline))",  # as unknown to a compiler as one in another unit
}
#: More values than any target has registers that a call preserves.
_PRESSURE = 20


@dataclass
class _Object:
    sort: Sort
    declared: str  # its type, with _Atomic and volatile
    initial: str
    place: str
    lvalue: str = "x"
    #: What a thread does before the operation.
    setup: list[str] = field(default_factory=list)


def program(row: Row) -> str:
    """The text of a test."""
    text, sort = Text(row), draw_sort(row)
    action = draw_action(row, sort.type)
    has_bits = isinstance(sort.type, Struct) and any(member.unit for member in sort.type.members)
    sort = aligned_for_builtins(sort, row.layout) if action.gnu and not has_bits else sort
    text.prelude += filter(None, [sort.prelude])
    subject = _place(text, sort, action)
    shared = subject.place in (*_LOCATIONS, *_NAMED) and action.name != "atomic_init"
    company = row.choose("company", ("alone", "alone", "rival", "watcher") if shared else ("alone",))
    bodies = [_acting(Thread(text, 0), subject, action, company == "alone")]
    if company == "rival" or (company == "watcher" and action.name.startswith("__sync")):
        bodies.append(_acting(Thread(text, 1), subject, action, False))
    elif company == "watcher":
        watcher = Thread(text, 1)
        bodies.append(_declared(watcher, [_look(watcher, subject, action) for _ in range(2)]))
    parameters = ", ".join(text.parameters.values())
    threads = [f"P{at}({parameters}) {{ {' '.join(body)} }}" for at, body in enumerate(bodies)]
    prelude = "\n".join(text.prelude).replace(
        "PARAMETERS", "".join(f"{each}, " for each in text.parameters.values())
    )
    code = "\n".join(threads).replace("ARGUMENTS", "".join(f"{name}, " for name in text.parameters))
    word = action.name.strip("_").removesuffix("_explicit") if action.name in OPERATIONS else "operator"
    name = f"{word}+{subject.place}+v{row.rng.getrandbits(32):08x}"
    return (
        f"C {name}\n{{ {' '.join(text.inits)} }}\n{prelude}\n{code}\nlocations [{'; '.join(text.observed)}]\n"
    )


def _place(text: Text, sort: Sort, action: Action) -> _Object:
    row, ctype = text.row, sort.type
    places = [*_LOCATIONS, *_NAMED, *_PRIVATE]
    if not action.gnu and has_odd_size(with_atomic(ctype, True)):
        places = [each for each in places if each not in ("element", "varying")]
    can = row.capabilities
    offered = {
        "heap": can.gnu_builtins and can.heap,
        "lent": can.gnu_builtins,
        "varying": can.gnu_builtins and can.varying_arrays,
        "thread-local": can.thread_locals,
    }
    places = [each for each in places if offered.get(each, True)]
    place = row.choose("place", places)
    qualifier = row.choose("qualifier", ("", "", "", "volatile", "aligned"))
    declared = sort.spelling if action.gnu or ctype is FLAG else f"_Atomic({sort.spelling})"
    declared += " volatile" * (qualifier == "volatile")
    flagged = "test_and_set" in action.name or action.name == "__atomic_clear"
    initial = initialiser(row, BOOL if flagged and not isinstance(ctype, Pointer) else ctype)
    if ctype is FLAG and place not in _LOCATIONS:
        initial = "ATOMIC_FLAG_INIT"
    if isinstance(ctype, Pointer):
        text.named_pool = place not in _LOCATIONS
        if text.named_pool:
            text.prelude.append(f"static {sort_of(ctype.target).spelling} {POOL}[{POOL_LENGTH}];")
        else:
            text.location(sort_of(ctype.target).spelling, "{0}", POOL, f"[{POOL_LENGTH}]")
    made = _Object(sort, declared, initial, place)
    _define(text, made, "_Alignas(64) " * (qualifier == "aligned"))
    return made


def _define(text: Text, made: _Object, aligned: str) -> None:
    declared, initial, row = made.declared, made.initial, text.row
    definition, variable = f"{aligned}{declared} x = {initial};", "x"
    match made.place:
        case "parameter":
            made.lvalue = f"(*{text.location(declared, initial, 'x')})"
        case "member":
            before = row.rng.choice(("signed char", "short", "long long"))
            aligned = aligned or _as_for_atomic(made)
            text.prelude.append(
                f"struct holder {{ {before} before; {aligned}{declared} x; signed char after; }};"
            )
            text.location("struct holder", f"{{-1, {initial}, -1}}", "s")
            text.observed += ["s.before", "s.after"]
            made.lvalue, variable = "s->x", "s.x"
        case "element":
            text.location(declared, f"{{{initial}, {initial}, {initial}}}", "v", "[3]")
            text.observe("v[2]", made.sort)
            made.lvalue, variable = f"v[{text.opaque(1)}]", "v[1]"
        case "extern" | "static" | "thread-local":
            storage = {
                "extern": "",
                "static": "static ",
                "thread-local": "static " * row.chance() + "_Thread_local ",
            }
            text.prelude.append(storage[made.place] + definition)
        case "function-static" | "local":
            made.setup.append("static " * (made.place != "local") + definition)
        case "lent":
            text.prelude.append(f"{_CALLEES['foreign']} void lend({declared} *lent) {{}}")
            made.setup += [definition, "lend(&x);"]
        case _:
            size = with_atomic(made.sort.type, True).size
            # On some targets malloc aligns to only 8 bytes.
            wanted = 64 if aligned else size if "_Alignas(16)" in made.sort.prelude else 0
            heap = f"{declared} *x = {f'aligned_alloc({wanted}, {wanted})' if wanted else f'malloc({size})'};"
            made.lvalue = "(*x)" if made.place == "heap" else "x[1]"
            made.setup.append(heap if made.place == "heap" else f"{declared} x[{text.opaque(2)}];")
            made.setup.append(_first_store(made))
    if made.place in _LOCATIONS or (made.place in _NAMED and not text.named_pool):
        text.observe(variable, made.sort)


def _as_for_atomic(made: _Object) -> str:
    """What a member must ask for, since some targets align a wide plain scalar less than its atomics need."""
    ctype = made.sort.type
    lacks = "_Atomic" not in made.declared and isinstance(ctype, Int | Float) and ctype.size >= LONG.size
    return f"_Alignas({ctype.size}) " if lacks else ""


def _first_store(made: _Object) -> str:
    value = as_expression(made.sort, made.initial)
    if made.sort.type is FLAG:
        return f"atomic_flag_clear(&{made.lvalue});"
    return (
        f"atomic_init(&{made.lvalue}, {value});"
        if "_Atomic" in made.declared
        else f"{made.lvalue} = {value};"
    )


def _look(thread: Thread, subject: _Object, action: Action) -> str:
    """Record what the object holds."""
    sort, address = subject.sort, f"&{subject.lvalue}"
    if sort.type is FLAG:
        return thread.keep(
            sort_of(BOOL), f"atomic_flag_test_and_set_explicit({address}, memory_order_relaxed)"
        )
    if not action.gnu:
        return thread.keep(sort, f"atomic_load_explicit({address}, memory_order_relaxed)")
    load = f"{sort.spelling} now; __atomic_load({address}, &now, __ATOMIC_RELAXED);"
    return f"{{ {load} {thread.keep(sort, 'now')} }}"


def _acting(thread: Thread, subject: _Object, action: Action, alone: bool) -> list[str]:
    text, row = thread.text, thread.text.row
    choices = ["none", "none", "none", "loop", "branch", "pressure", *_CALLEES]
    surroundings = row.choose("surroundings", choices if row.capabilities.gnu_builtins else choices[:6])
    named = subject.place in (*_LOCATIONS, *_NAMED, "thread-local")
    thread.by_pointer = surroundings in _CALLEES
    lvalue = "(*object)" if thread.by_pointer and not named else subject.lvalue
    lines = _fenced(row, Writer(thread, subject.sort, lvalue, subject.initial).write(action))
    block = f"{{ {' '.join(lines)} }}"
    if thread.by_pointer:
        thread.by_pointer, name = False, f"act{thread.number}"
        given = {f"{spelling} *{register}": f"&{register}" for register, spelling in thread.registers.items()}
        given |= {"int unused": "0"} if named else {f"{subject.declared} *object": f"&{subject.lvalue}"}
        text.prelude.append(f"{_CALLEES[surroundings]} void {name}(PARAMETERS{', '.join(given)}) {block}")
        lines = [f"{name}(ARGUMENTS{', '.join(given.values())});"]
    elif surroundings == "loop":
        turns = text.opaque(row.rng.randint(1, 1 + alone)) if row.chance() else 1 + alone
        # As it is printed, so that a trace finds the same statements in the stored text.
        lines = [f"{{ int i = 0; int n = {turns}; for (; i < n; i++) {block} }}"]
    elif surroundings == "branch":
        lines = [f"if ({text.opaque(1)}) {block}"]
    elif surroundings == "pressure":
        lines = _under_pressure(thread, block)
    if subject.place in _PRIVATE or (text.named_pool and alone):
        # A wide __sync builtin may not work with libatomic's loads, and needs none.
        lines.append(
            thread.keep(subject.sort, subject.lvalue) if action.gnu else _look(thread, subject, action)
        )
    return _declared(thread, [*subject.setup, *lines])


def _fenced(row: Row, lines: list[str]) -> list[str]:
    order = row.rng.choice(UPDATE_ORDERS)
    fences = [f"atomic_thread_fence({order.c_name});", f"atomic_signal_fence({order.c_name});"]
    if row.capabilities.gnu_builtins:
        fences += ["__sync_synchronize();", f"__atomic_signal_fence({order.gnu_name});"]
    fence = row.choose("fence", [*[""] * 12, *fences])
    return [fence, *lines] if row.chance() else [*lines, fence]


def _under_pressure(thread: Thread, block: str) -> list[str]:
    source = thread.text.location("volatile long long", "3")
    live = [f"v{at}" for at in range(_PRESSURE)]
    loads = [f"long long {name} = *{source};" for name in live]
    # What is read afterwards comes first, so that no part of the sum can be worked out sooner.
    total = functools.reduce(lambda earlier, name: f"({earlier} ^ {name}) * 3", live, f"*{source}")
    return [*loads, block, thread.keep(sort_of(LONG), total)]


def _declared(thread: Thread, lines: list[str]) -> list[str]:
    return [*(f"{spelling} {name};" for name, spelling in thread.registers.items()), *lines]
